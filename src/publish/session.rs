//! A destination together with its snapshot, and the life of an intent between them.

use super::{Change, DestinationReport, GraphReport};
use crate::deliver::{Delivery, Destination, Setback, Target};
use crate::snapshot::{
    About, Access, Generation, Intent, Purpose, Shipment, Snapshot, StateFolder, new_token,
};
use crate::statement::Graph;
use crate::{Error, Resources, Result};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Session {
    pub destination: Box<dyn Destination>,
    /// Absent until the first publish.
    pub snapshot: Option<Snapshot>,
    address: String,
    access: Access,
    resources: Resources,
}

impl Session {
    /// For writing, this takes the target's lock.
    pub fn open(target: &Target, access: Access, resources: &Resources) -> Result<Self> {
        let connector = target.connector()?;
        let (destination, address) = (connector.connect()?, connector.address());
        let snapshot = match destination.identity()? {
            Some(identity) => {
                let address = address.clone();
                StateFolder::new(resources).open(&About { identity, address }, access)?
            }
            None => None,
        };
        Ok(Self {
            destination,
            snapshot,
            address,
            access,
            resources: resources.clone(),
        })
    }

    pub fn generations(&self) -> Result<BTreeMap<Graph, Generation>> {
        let generations = self.snapshot.as_ref().map(Snapshot::generations);
        Ok(generations.transpose()?.unwrap_or_default())
    }

    /// The snapshot, after giving the target an identity and a snapshot if it has none.
    pub fn establish(&mut self) -> Result<&Snapshot> {
        let snapshot = match self.snapshot.take() {
            Some(snapshot) => snapshot,
            None => StateFolder::new(&self.resources).create(&About {
                identity: self.destination.establish()?,
                address: self.address.clone(),
            })?,
        };
        Ok(self.snapshot.insert(snapshot))
    }

    pub fn established(&self) -> &Snapshot {
        (self.snapshot.as_ref()).expect("`establish` comes before anything is written")
    }

    /// Finishes an earlier run that may have touched the target, so that the snapshot is true again.
    /// `leave_batch` spares finishing a load that is about to be redone: [`Self::resume`] decides.
    /// Says whether it finished one.
    pub fn settle(&mut self, leave_batch: bool, line: &mut DestinationReport) -> Result<bool> {
        let Some((snapshot, intent)) = self.unfinished()? else {
            return Ok(false);
        };
        let started = intent.started_at.strftime("%F %T UTC");
        if !intent.irrevocable || leave_batch && intent.batch {
            return Ok(false);
        } else if self.access == Access::Read {
            (line.warnings).push(format!(
                "the run of {started} is unfinished, and would be finished first"
            ));
            return Ok(false);
        }
        let shipments = snapshot.shipments()?;
        let delivery = Delivery::new(snapshot, &intent, &shipments, true, &self.resources);
        let outcome = self.deliver(&delivery, line);
        line.graphs.retain(|graph| graph.committed);
        let finished = outcome.is_ok();
        line.warnings.push(match outcome {
            Ok(()) => format!("finished the interrupted run of {started} first"),
            Err(setback) if setback.resumable => return Err(setback.error),
            Err(setback) => format!(
                "gave up the interrupted run of {started}: {}",
                setback.error
            ),
        });
        Ok(finished)
    }

    /// Whether [`Self::settle`] has a run with this purpose to finish.
    pub fn is_finishing(&self, purpose: Purpose) -> Result<bool> {
        let unfinished = self.unfinished()?;
        Ok(unfinished.is_some_and(|(_, intent)| intent.irrevocable && intent.purpose == purpose))
    }

    fn unfinished(&self) -> Result<Option<(&Snapshot, Intent)>> {
        let Some(snapshot) = &self.snapshot else {
            return Ok(None);
        };
        Ok(snapshot.intent()?.map(|intent| (snapshot, intent)))
    }

    /// Goes on with an earlier run if it was uploading the same `change`, and returns true.
    /// Any other earlier run is withdrawn.
    pub fn resume(&self, change: u128, line: &mut DestinationReport) -> Result<bool> {
        let Some((snapshot, intent)) = self.unfinished()? else {
            return Ok(false);
        };
        let shipments = snapshot.shipments()?;
        let delivery = Delivery::new(snapshot, &intent, &shipments, true, &self.resources);
        if intent.change != change {
            return self.withdraw(&delivery).map(|()| false);
        }
        line.warnings.push("resumed an interrupted upload".into());
        self.deliver(&delivery, line).map_err(|s| s.error)?;
        Ok(true)
    }

    /// Records the intent, then carries it out.
    pub fn ship(
        &self,
        shipments: &[Shipment],
        purpose: Purpose,
        batch: bool,
        change: u128,
        line: &mut DestinationReport,
    ) -> Result<()> {
        let intent = Intent {
            token: new_token()?,
            started_at: jiff::Timestamp::now(),
            purpose,
            batch,
            change,
            irrevocable: false,
        };
        let snapshot = self.established();
        snapshot.begin(&intent, shipments)?;
        let delivery = Delivery::new(snapshot, &intent, shipments, false, &self.resources);
        self.deliver(&delivery, line)
            .map_err(|setback| setback.error)
    }

    fn deliver(
        &self,
        delivery: &Delivery<'_>,
        line: &mut DestinationReport,
    ) -> Result<(), Setback> {
        let outcome = self.destination.deliver(delivery);
        let mut doubt = None;
        for (index, shipment) in delivery.shipments.iter().enumerate() {
            let receipt = delivery.receipt(index);
            let count = receipt.as_ref().and_then(|receipt| receipt.evidence.count);
            let growth = count
                .zip(shipment.before.count)
                .map(|(a, b)| a.saturating_sub(b));
            let (strategy, reason) = delivery.way(index);
            let only_adds = shipment.removed == Some(0);
            line.graphs.push(GraphReport {
                graph: shipment.graph.clone(),
                change: Change {
                    strategy,
                    added: shipment.added.or(growth.filter(|_| only_adds)),
                    removed: shipment.removed,
                    statements: count,
                    bytes_sent: delivery.bytes_sent(index),
                },
                reason,
                committed: receipt.is_some(),
            });
            let own_doubt = receipt.and_then(|receipt| receipt.doubt);
            doubt = doubt.or(own_doubt.map(|doubt| (&shipment.graph, doubt)));
        }

        match outcome {
            Ok(()) => {
                delivery.snapshot.end()?;
                super::compaction::compact(delivery.snapshot, delivery.shipments, &self.resources)?;
                delivery.snapshot.tidy()?;
            }
            Err(setback) if setback.resumable => return Err(setback),
            Err(setback) => {
                let withdrawn = self.withdraw(delivery);
                if let Err(error) = withdrawn.and_then(|()| delivery.snapshot.collect_garbage()) {
                    line.warnings
                        .push(format!("the next run must clean up: {error}"));
                }
                return Err(setback);
            }
        }
        doubt.map_or(Ok(()), |(graph, doubt)| {
            Err(Setback::for_good(Error::Destination(format!(
                "{graph} was committed, but {doubt}. The snapshot is no longer trusted, so the \
                 next run sends the whole graph"
            ))))
        })
    }

    /// Takes back an unfinished run, as far as that is possible.
    pub fn abandon(&self) -> Result<()> {
        let Some((snapshot, intent)) = self.unfinished()? else {
            return Ok(());
        };
        let shipments = snapshot.shipments()?;
        self.withdraw(&Delivery::new(
            snapshot,
            &intent,
            &shipments,
            true,
            &self.resources,
        ))?;
        snapshot.collect_garbage()
    }

    /// The garbage is left for later: this run may have written segments that no record names yet.
    fn withdraw(&self, delivery: &Delivery<'_>) -> Result<()> {
        let snapshot = delivery.snapshot;
        if delivery.is_irrevocable() && delivery.intent.batch {
            let mut generations = snapshot.generations()?;
            let touched: BTreeSet<_> = snapshot.shipments()?.into_iter().map(|s| s.graph).collect();
            generations.retain(|graph, _| touched.contains(graph));
            for generation in generations.values_mut() {
                generation.doubt = Some("a --batch run stopped halfway".into());
            }
            snapshot.set_generations(&generations)?;
        }
        self.destination.withdraw(delivery)?;
        snapshot.end()
    }
}
