//! TriplyDB as a destination of the behaviour suite.

use super::graphs::quads;
use super::place::{Holder, Place};
use super::proxy::Proxy;
use super::triplydb::{Dataset, StandIn, is_open};
use parking_lot::{MappedMutexGuard, MutexGuard};
use rdfship::http::Secret;
use rdfship::triplydb::Instance;
use std::{env, io};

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
        all.filter(|(_, job)| is_open(job))
            .map(|(id, _)| format!("job {id}"))
            .collect()
    }
}

/// A scratch dataset that is seen only through the API, so that it can be on a real instance.
pub struct ByApi {
    pub dataset: rdfship::triplydb::Dataset,
    _stand_in: Option<StandIn>,
}

impl Place<ByApi> {
    /// On the stand-in, unless `scripts/check-triplydb` asks for the instance of the environment.
    pub fn triplydb_by_api() -> Self {
        let stand_in = env::var_os("RDFSHIP_CHECK_REAL_TRIPLYDB")
            .is_none()
            .then(StandIn::start);
        let passed_on =
            |name: &str| name.starts_with("TRIPLYDB_") || name.to_lowercase().ends_with("_proxy");
        let (instance, variables) = match &stand_in {
            Some(stand_in) => (
                instance(stand_in),
                vec![("TRIPLYDB_TOKEN".into(), stand_in.token())],
            ),
            None => (
                Instance::from_env().unwrap(),
                env::vars().filter(|(name, _)| passed_on(name)).collect(),
            ),
        };
        let client = instance.connect().unwrap();
        let name = format!("rdfship-check-{:016x}", fastrand::u64(..));
        let holder = ByApi {
            dataset: client.own_account().unwrap().dataset(&name),
            _stand_in: stand_in,
        };
        let mut place = Self::new(holder, format!("triplydb:{name}"));
        variables
            .iter()
            .for_each(|(name, value)| place.scratch.set(name, value));
        place.removing = if client.info().has_sparql_update() {
            "delta"
        } else {
            "full"
        };
        place.keeps_blank_nodes = false;
        place
    }
}

impl Holder for ByApi {
    fn export(&self, graph: &str) -> String {
        let found = (self.dataset.graphs().unwrap().into_iter()).find(|it| it.graph_name == graph);
        let text =
            found.map(|graph| io::read_to_string(self.dataset.download(&graph).unwrap()).unwrap());
        let statements = quads(&text.unwrap_or_default()).into_iter();
        statements
            .map(|quad| format!("{} .\n", oxrdf::Triple::from(quad)))
            .collect()
    }

    fn leftovers(&self) -> Vec<String> {
        (self.dataset.open_jobs().unwrap().into_iter())
            .map(|job| job.job_id)
            .collect()
    }
}

impl Drop for ByApi {
    fn drop(&mut self) {
        if let Err(error) = self.dataset.delete() {
            eprintln!("delete {} by hand: {error}", self.dataset);
        }
    }
}

pub fn instance(stand_in: &StandIn) -> Instance {
    Instance {
        url: Some(stand_in.url().into()),
        token: Some(Secret::new(stand_in.token())),
        ..Instance::default()
    }
}
