//! One delivery's presence in a store: its lease, its seals and its staging graphs.

use super::GraphStore;
use super::ledger::{Entry, Ledger, WINDOW};
use crate::deliver::{Delivery, Setback};
use crate::snapshot::Shipment;
use crate::statement::Graph;
use crate::store::{Store, WriteError, sparql};
use crate::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

const STAGE_PREFIX: &str = "urn:rdfship:stage:";
/// How long after its lease an unfinished run's staging graphs are kept for it to resume.
const RESUME_WITHIN: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Two runs that seal at the same moment both step back, and one soon gets through.
const SEAL_TRIES: u32 = 5;
const DROPS_PER_REQUEST: usize = 16;

pub(super) struct Run<'a> {
    pub target: &'a GraphStore,
    pub store: &'a Store,
    pub delivery: &'a Delivery<'a>,
    pub token: &'a str,
    /// Without markers the records go into a staging graph, or nowhere if a batch can do without.
    pub ledger: Option<Ledger<'a>>,
    leased_until: Mutex<Timestamp>,
    /// The staging graphs that this process has named and not dropped.
    staging: Mutex<BTreeSet<Graph>>,
    /// The most statements that one shipment stages.
    largest_staging: u64,
}

impl<'a> Run<'a> {
    pub fn new(target: &'a GraphStore, delivery: &'a Delivery<'a>) -> Self {
        let staged = delivery.shipments.iter().filter(|_| !delivery.intent.batch);
        let sizes = staged.map(|s| s.insertions().total() + s.removals().total());
        let mut run = Self {
            target,
            store: &target.store,
            delivery,
            token: &delivery.intent.token,
            ledger: target.ledger(),
            leased_until: Mutex::new(Timestamp::MIN),
            staging: Mutex::default(),
            largest_staging: sizes.max().unwrap_or(0),
        };
        let needs_records = !delivery.intent.batch || run.writes_default_graph();
        if run.ledger.is_none() && needs_records && run.store.has_update() {
            run.ledger = Some(Ledger::within(run.store, run.staging_graph("state")));
        }
        run
    }

    fn writes_default_graph(&self) -> bool {
        (self.delivery.shipments.iter()).any(|shipment| shipment.graph.is_default())
    }

    pub fn shipment(&self, index: usize) -> &'a Shipment {
        &self.delivery.shipments[index]
    }

    pub fn graphs(&self, indexes: &[usize]) -> Vec<&'a Graph> {
        indexes
            .iter()
            .map(|index| &self.shipment(*index).graph)
            .collect()
    }

    /// A short name for a shipment, which is the same in every process.
    pub fn name_of(&self, index: usize) -> String {
        hex::encode(&Sha256::digest(self.shipment(index).graph.term())[..12])
    }

    pub fn staging_graph(&self, name: &str) -> Graph {
        let graph = Graph::from_term(&format!("<{STAGE_PREFIX}{}:{name}>", self.token));
        self.staging.lock().insert(graph.clone());
        graph
    }

    pub fn scratch_graph(&self) -> Graph {
        self.staging_graph(&format!("scratch-{:016x}", fastrand::u64(..)))
    }

    /// The marker of a graph that a batch is working on.
    pub fn dirty_marker(&self) -> String {
        format!("dirty-{}", self.token)
    }

    /// Announces the run, and reports what an earlier process of it has committed.
    /// Returns the shipments that remain.
    pub fn open(&self) -> Result<Vec<usize>, Setback> {
        let all: Vec<_> = (0..self.delivery.shipments.len()).collect();
        let Some(ledger) = self.ledger.as_ref().filter(|_| !all.is_empty()) else {
            return Ok(all);
        };
        self.renew_lease(0)?;
        if self.writes_default_graph() && ledger.shows_in_default_graph(self.token)? {
            return Err(Setback::for_good(Error::Usage(
                "this store's default graph is the union of all its graphs. Name one with --graph IRI".into(),
            )));
        }
        if !self.delivery.is_irrevocable() {
            return Ok(all);
        }
        let entries = ledger.entries(&self.graphs(&all))?;
        let (committed, pending): (Vec<_>, _) =
            (all.into_iter()).partition(|index| entries[*index].marker() == self.token);
        self.confirm(&committed)?;
        Ok(pending)
    }

    /// Makes the lease outlast a request that works on this many statements.
    pub fn renew_lease(&self, statements: u64) -> Result<(), WriteError> {
        let Some(ledger) = &self.ledger else {
            return Ok(());
        };
        let patience = self.store.patience(statements);
        let after = |time: Duration| {
            Timestamp::now()
                .saturating_add(time)
                .unwrap_or(Timestamp::MAX)
        };
        let mut leased_until = self.leased_until.lock();
        if *leased_until < after(patience) {
            let until = after(2 * patience);
            ledger.lease(self.token, until)?;
            *leased_until = until;
        }
        Ok(())
    }

    /// Becomes the only run that may change these graphs, and checks that none has since they
    /// were inspected.
    pub fn seal(&self, indexes: &[usize]) -> Result<(), Setback> {
        let Some(ledger) = &self.ledger else {
            return Ok(());
        };
        let entries = self.take_lock(ledger, &self.graphs(indexes))?;
        let own_markers = [self.token.to_owned(), self.dirty_marker()];
        for (index, entry) in indexes.iter().zip(entries) {
            let Shipment { graph, before, .. } = self.shipment(*index);
            let own = |marker: &str| own_markers.iter().any(|own| own == marker);
            if entry.marker() != before.stamp && !entry.marker().split(' ').any(own) {
                return Err(Setback::for_good(Error::Refused(format!(
                    "another run published to {graph} while this one was preparing. Run again"
                ))));
            }
        }
        Ok(())
    }

    /// Returns the graphs' records once each has this run's seal and no other.
    fn take_lock(&self, ledger: &Ledger<'_>, graphs: &[&Graph]) -> Result<Vec<Entry>, Setback> {
        let (mut sealed, mut tries) = (false, 0);
        loop {
            // Looking first spares the holder a second seal, which would make its commit do nothing.
            let entries = ledger.entries(graphs)?;
            let seals = (graphs.iter().zip(&entries))
                .flat_map(|(graph, entry)| entry.seals.iter().map(move |seal| (seal, *graph)));
            let rivals: BTreeMap<_, _> = seals.filter(|(seal, _)| *seal != self.token).collect();
            if rivals.is_empty() && sealed {
                return Ok(entries);
            }
            sealed = rivals.is_empty();
            if sealed {
                self.renew_lease(0)?;
                (graphs.chunks(WINDOW)).try_for_each(|graphs| ledger.seal(self.token, graphs))?;
                continue;
            }

            tries += 1;
            let leases = ledger.leases()?;
            for (rival, graph) in rivals {
                let lease = leases.get(rival).copied();
                let breakable = |until| until < Timestamp::now() || self.target.options.break_lock;
                if tries > SEAL_TRIES {
                    return Err(locked(graph, lease.unwrap_or_else(Timestamp::now)));
                } else if lease.is_none_or(breakable) {
                    tracing::warn!("taking over from run {rival}, which left {graph} sealed");
                    self.sweep(rival, lease.is_some())?;
                } else {
                    ledger.unseal(self.token)?;
                    std::thread::sleep(Duration::from_millis(fastrand::u64(20..100 << tries)));
                }
            }
        }
    }

    pub fn drop_staging(&self, graphs: &[Graph]) -> Result<(), WriteError> {
        for graphs in graphs.chunks(DROPS_PER_REQUEST) {
            let drops: Vec<_> = graphs.iter().map(sparql::drop_graph).collect();
            self.store.update(drops.join(" ; "), self.largest_staging)?;
            let mut staging = self.staging.lock();
            for graph in graphs {
                staging.remove(graph);
            }
        }
        Ok(())
    }

    /// Removes every trace of the run, and of runs that were given up long ago.
    pub fn close(&self, failed: bool) -> Result<()> {
        // The seals go first: with them, a late commit would act on emptied staging graphs.
        if let Some(ledger) = &self.ledger {
            ledger.unseal(self.token)?;
        }
        let mut staging = self.staging.lock().clone();
        if failed || self.delivery.resumed {
            staging.extend(self.staging_graphs_of(self.token)?);
        }
        let staging = Vec::from_iter(staging);
        (self.empty_large(&staging, self.largest_staging)).map_err(|setback| setback.error)?;
        self.drop_staging(&staging)?;
        let Some(ledger) = self.target.ledger() else {
            return Ok(());
        };
        ledger.end_lease(self.token)?;
        for (token, until) in ledger.leases()? {
            if Timestamp::now().duration_since(until) > RESUME_WITHIN {
                self.sweep(&token, true)?;
            }
        }
        Ok(())
    }

    /// Removes another run's seals and, if it is known by its lease, all else of it.
    fn sweep(&self, token: &str, has_lease: bool) -> Result<()> {
        let ledger = Ledger::shared(self.store);
        ledger.unseal(token)?;
        if has_lease {
            self.drop_staging(&self.staging_graphs_of(token)?)?;
            ledger.end_lease(token)?;
        }
        Ok(())
    }

    fn staging_graphs_of(&self, token: &str) -> Result<Vec<Graph>> {
        self.store.named_graphs(&format!("{STAGE_PREFIX}{token}:"))
    }
}

fn locked(graph: &Graph, until: Timestamp) -> Setback {
    Setback::for_good(Error::Refused(format!(
        "another run holds the lock on {graph}. If that run is dead, the lock ends at {}, or now \
         with --break-lock",
        until.strftime("%F %T UTC")
    )))
}
