//! The stand-in as a destination of the behaviour suite.

use super::{Dataset, StandIn, jobs};
use crate::support::place::{Holder, Place};
use crate::support::proxy::Proxy;
use parking_lot::{MappedMutexGuard, MutexGuard};

/// The dataset that tests publish to, unless they name another.
pub const DATASET: &str = "me/data";

impl Place<StandIn> {
    pub fn triplydb(sparql_update: bool) -> Self {
        let mut place = Self::new(StandIn::start(), "triplydb:data".into());
        place.holder.state().quirks.sparql_update = sparql_update;
        place.scratch.set("TRIPLYDB_TOKEN", &place.holder.token());
        place.removing = if sparql_update { "delta" } else { "full" };
        place.keeps_blank_nodes = false;
        place
    }

    /// Sends all further commands through a new proxy.
    pub fn proxy(&mut self) -> Proxy {
        let proxy = Proxy::start(self.holder.url());
        self.scratch.set("TRIPLYDB_URL", proxy.url());
        proxy
    }

    pub fn dataset(&self) -> MappedMutexGuard<'_, Dataset> {
        MutexGuard::map(self.holder.state(), |state| state.dataset(DATASET))
    }
}

impl Holder for StandIn {
    fn export(&self, graph: &str) -> String {
        let state = self.state();
        let graph = (state.datasets.get(DATASET)).and_then(|dataset| dataset.graphs.get(graph));
        let triples = graph.into_iter().flat_map(|graph| &graph.triples);
        triples.map(|triple| format!("{triple} .\n")).collect()
    }

    fn leftovers(&self) -> Vec<String> {
        let state = self.state();
        let all = state.datasets.values().flat_map(|dataset| &dataset.jobs);
        all.filter(|(_, job)| jobs::is_open(job))
            .map(|(id, _)| format!("job {id}"))
            .collect()
    }
}
