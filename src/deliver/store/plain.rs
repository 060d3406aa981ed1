//! A store with only the Graph Store Protocol. It cannot remove single statements or keep markers,
//! so a graph is checked by reading it, and changed by one PUT or POST.

use super::GraphStore;
use super::pieces::pieces;
use super::run::Run;
use super::upload::{Action, Flow, Uploader};
use crate::dataset::{Dataset, Intake, Key};
use crate::deliver::{Abilities, Delivery, Destination, Finding, Receipt, Setback, SubjectAccess};
use crate::diff::GraphDiff;
use crate::http::Method;
use crate::progress::Unit;
use crate::snapshot::{Clear, Generation, Shipment, Snapshot};
use crate::statement::{Graph, triple};
use crate::store::{WriteError, sparql};
use crate::{Error, Resources, Result};

pub(super) struct PlainGraphStore(pub GraphStore);

impl Destination for PlainGraphStore {
    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }

    fn identity(&self) -> Result<Option<String>> {
        self.establish().map(Some)
    }

    fn establish(&self) -> Result<String> {
        Ok(self.0.address.clone())
    }

    fn inspect(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        resources: &Resources,
    ) -> Result<Vec<Finding>> {
        resources.progress.begin("checking", Unit::Statements, None);
        let key = snapshot.map_or_else(Key::random, |snapshot| Ok(snapshot.key().clone()))?;
        let names: Vec<_> = graphs.iter().map(|(graph, _)| (*graph).clone()).collect();
        let surveys = self
            .0
            .survey(&names, &key, resources)?
            .into_iter()
            .zip(graphs);
        let findings = surveys.map(|(evidence, (_, generation))| Finding {
            doubt: generation
                .filter(|old| evidence.digest.is_none() || old.evidence != evidence)
                .map(|_| "its statements were edited since the last publish".into()),
            evidence,
            check: "digest".into(),
        });
        Ok(findings.collect())
    }

    fn obstacle_to_removing(&self, _: &GraphDiff, _: bool) -> Option<String> {
        Some("the store has no SPARQL Update, so it cannot remove single statements".into())
    }

    fn subject_access(&self) -> SubjectAccess {
        SubjectAccess::None
    }

    fn graphs(&self) -> Result<Vec<Graph>> {
        self.0.graphs()
    }

    fn read(&self, graphs: &[Graph], intake: &Intake, resources: &Resources) -> Result<Dataset> {
        self.0.read(graphs, intake, resources)
    }

    fn deliver(&self, delivery: &Delivery<'_>) -> Result<(), Setback> {
        if !delivery.intent.batch && !self.0.store.dialect.atomic_put {
            return Err(Setback::for_good(Error::Refused(
                "this store cannot change a graph atomically without SPARQL Update. Give --update-url, or --batch".into(),
            )));
        }
        let run = Run::new(&self.0, delivery);
        delivery.point_of_no_return()?;
        for (index, shipment) in delivery.shipments.iter().enumerate() {
            if delivery.intent.batch {
                self.send_in_steps(&run, index)?;
            } else {
                self.send_whole(delivery, index)?;
            }
            let graph = std::slice::from_ref(&shipment.graph);
            let evidence = self
                .0
                .survey(graph, delivery.snapshot.key(), delivery.resources)?
                .remove(0);
            let next = &shipment.next;
            let doubt = match evidence.count {
                Some(count) => (self.0).check_count(
                    &shipment.graph,
                    count,
                    next.statements,
                    next.mergeable(),
                    next.exact,
                )?,
                None => Some("the store does not give it back as N-Triples".into()),
            };
            delivery.committed(vec![(index, Receipt { evidence, doubt })])?;
        }
        Ok(())
    }

    fn withdraw(&self, _: &Delivery<'_>) -> Result<()> {
        Ok(())
    }
}

impl PlainGraphStore {
    fn send_whole(&self, delivery: &Delivery<'_>, index: usize) -> Result<(), Setback> {
        let (store, shipment) = (&self.0.store, &delivery.shipments[index]);
        let statements = shipment.insertions();
        (delivery.resources.progress).begin(
            "uploading",
            Unit::Statements,
            Some(statements.total()),
        );
        let mut body = Vec::new();
        for piece in pieces(delivery.snapshot, &shipment.insert, false) {
            triple::lines(&piece?.text).for_each(|line| sparql::push_upload_line(&mut body, line));
            if body.len() > delivery.resources.memory / 3 {
                return Err(Setback::for_good(Error::Refused(format!(
                    "{} must go in one request, and is too large for that. Give --batch, or more --memory",
                    shipment.graph
                ))));
            }
        }
        let replaces = shipment.clear == Clear::Everything;
        if body.is_empty() {
            return if replaces {
                self.delete(shipment)
            } else {
                Ok(())
            };
        }
        delivery.sent(index, body.len());
        let method = if replaces { Method::PUT } else { Method::POST };
        let request = store.upload_request(method, &shipment.graph, body)?;
        let request = request.timeout(store.patience(statements.total()));
        if replaces || statements.blank() == 0 {
            return Ok(store.write(&request.repeatable())?);
        }
        once(delivery, shipment, "whole", || store.write(&request))
    }

    fn send_in_steps(&self, run: &Run<'_>, index: usize) -> Result<(), Setback> {
        let (shipment, journal) = (run.shipment(index), run.delivery.snapshot);
        let cleared = format!("{}-cleared", run.name_of(index));
        if shipment.clear == Clear::Everything && journal.recall::<bool>(&cleared)?.is_none() {
            self.delete(shipment)?;
            journal.record_durably(&cleared, &true)?;
        }
        Uploader::new(run).upload(&[&Flow::of(run, index, Action::Insert)])
    }

    fn delete(&self, shipment: &Shipment) -> Result<(), Setback> {
        let store = &self.0.store;
        let request = store
            .graph_request(Method::DELETE, &shipment.graph)?
            .repeatable();
        match store.write(&request.timeout(store.patience(shipment.before.count.unwrap_or(0)))) {
            Err(error) if error.status() == Some(404) => Ok(()),
            deleted => Ok(deleted?),
        }
    }
}

/// Adds blank nodes to a live graph, which must not happen twice. If the outcome is unknown the
/// run is given up, and the next one reads the graph to see which groups it has.
pub(super) fn once(
    delivery: &Delivery<'_>,
    shipment: &Shipment,
    step: &str,
    send: impl FnOnce() -> Result<(), WriteError>,
) -> Result<(), Setback> {
    let (journal, entry) = (
        delivery.snapshot,
        format!("{} once {step}", shipment.graph.term()),
    );
    match journal.recall(&entry)? {
        Some(true) => return Ok(()),
        Some(false) => {
            let unknown = format!(
                "it is unknown whether some blank nodes reached {}",
                shipment.graph
            );
            return Err(Setback::for_good(Error::Destination(unknown)));
        }
        None => journal.record_durably(&entry, &false)?,
    }
    send().map_err(|error| Setback::for_good(error.into()))?;
    Ok(journal.record(&entry, &true)?)
}
