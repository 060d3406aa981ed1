//! A TriplyDB dataset as a destination.
//!
//! A job can add to a graph or replace it, but cannot remove single statements. Only SPARQL Update
//! can, where the instance has it.

mod afterwards;
mod checks;
mod jobs;
mod run;
mod updates;

use super::{
    Abilities, BlankNodeSupport, Connector, Delivery, Destination, Finding, Setback, Target,
};
use crate::dataset::{Dataset, Intake};
use crate::diff::GraphDiff;
use crate::parse::{ReadOptions, ReadSummary};
use crate::snapshot::{Generation, Snapshot};
use crate::statement::Graph;
use crate::triplydb::{self, AccessLevel, Address};
use crate::{Error, Resources, Result, StoreOptions};
use checks::Stamps;
use parking_lot::Mutex;
use run::Run;
use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

/// How to publish to TriplyDB, and what to do after a publish has succeeded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TriplyDbOptions {
    /// Up to this many statements, a graph is read whole to check it before a delta.
    pub audit_limit: u64,
    /// Add the input's prefixes to the dataset.
    pub upload_prefixes: bool,
    /// Bring these services up to date; all of them if the list is empty.
    pub sync_services: Option<Vec<String>>,
    /// How long to wait for each service.
    pub service_timeout: Duration,
    /// Submit the dataset to the NDE Dataset Register.
    pub submit_to_nde: bool,
    /// Where to submit it, if not to NDE's own address.
    pub nde_url: Option<String>,
}

impl Default for TriplyDbOptions {
    fn default() -> Self {
        Self {
            audit_limit: StoreOptions::default().audit_limit,
            upload_prefixes: false,
            sync_services: None,
            service_timeout: triplydb::SERVICE_TIMEOUT,
            submit_to_nde: false,
            nde_url: None,
        }
    }
}

impl Target {
    /// A TriplyDB dataset. If it is missing, the first publish creates it, private.
    pub fn triplydb(address: Address, options: TriplyDbOptions) -> Result<Self> {
        let wrong = |why| Err(Error::Usage(format!("{address} {why}")));
        if address.assets.is_some() {
            return wrong("names assets. Upload those with `rdfship asset put`");
        } else if address.dataset.is_none() {
            return wrong("names an account; add a dataset");
        } else if address.instance.token.is_none() {
            return wrong("needs a token. Set TRIPLYDB_TOKEN, or the remote's token_env");
        }
        (options.nde_url.as_deref().map(crate::http::parse_url)).transpose()?;
        Ok(Self::tracked(TriplyDbTarget { address, options }))
    }
}

struct TriplyDbTarget {
    address: Address,
    options: TriplyDbOptions,
}

impl fmt::Display for TriplyDbTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl Connector for TriplyDbTarget {
    fn connect(&self) -> Result<Box<dyn Destination>> {
        let written = self.address.open_dataset()?;
        let (owner, found) = (written.account().info()?, written.find()?);
        // The server's spelling, so that the default graph's name does not depend on the user's.
        let name = found.as_ref().map_or(written.name(), |found| &found.name);
        let dataset = (written.client().account(&owner.account_name)).dataset(name);
        Ok(Box::new(TriplyDb {
            default_graph: Graph::named(&dataset.default_graph())?,
            id: found.map_or_else(OnceLock::new, |found| found.id.into()),
            dataset,
            options: self.options.clone(),
            last_seen: Mutex::default(),
        }))
    }

    fn address(&self) -> String {
        let instance = self.address.instance.address();
        let instance = instance.map(|url| format!(" at {}", crate::http::shown(&url)));
        format!("{self}{}", instance.unwrap_or_default())
    }
}

struct TriplyDb {
    dataset: triplydb::Dataset,
    /// Empty while the dataset does not exist.
    id: OnceLock<String>,
    default_graph: Graph,
    options: TriplyDbOptions,
    /// The time of the dataset, as long as nobody else has moved it since this process checked the graphs.
    last_seen: Mutex<Option<String>>,
}

impl TriplyDb {
    fn stamps(&self) -> Result<Stamps> {
        (self.id.get()).map_or(Ok(Stamps::new()), |_| self.dataset.stamps())
    }

    fn has_update(&self) -> bool {
        self.dataset.client().info().has_sparql_update()
    }

    fn identity_of(&self, id: &str) -> String {
        // A copy of an instance has the same ids.
        format!("triplydb:{id} at {}", self.dataset.client().identity())
    }
}

/// Every graph on TriplyDB has an IRI.
fn iri(graph: &Graph) -> &str {
    graph.iri().unwrap_or_default()
}

impl Destination for TriplyDb {
    fn abilities(&self) -> Abilities {
        Abilities {
            default_graph: Some(self.default_graph.clone()),
            blank_nodes: BlankNodeSupport::None,
            respell: Some(crate::store::spelling::by_value),
            can_clear: true,
            commit_limit: None,
            keeps_taken_graphs: true,
        }
    }

    fn identity(&self) -> Result<Option<String>> {
        Ok(self.id.get().map(|id| self.identity_of(id)))
    }

    fn establish(&self) -> Result<String> {
        if let Some(identity) = self.identity()? {
            return Ok(identity);
        }
        let created = self.dataset.create(AccessLevel::Private)?;
        tracing::info!("created the private dataset {}", self.dataset.page());
        Ok(self.identity_of(self.id.get_or_init(|| created.id)))
    }

    fn inspect(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        resources: &Resources,
    ) -> Result<Vec<Finding>> {
        self.check_before(snapshot, graphs, resources)
    }

    fn obstacle_to_removing(&self, change: &GraphDiff, batch: bool) -> Option<String> {
        if change.result.total() == 0 {
            None
        } else if !self.has_update() {
            Some("statements were removed, and this instance has no SPARQL Update".into())
        } else {
            let size = change.added.total() + change.removed.total();
            (!batch && size > updates::MOST_STATEMENTS).then(|| updates::TOO_LARGE.into())
        }
    }

    fn graphs(&self) -> Result<Vec<Graph>> {
        let names = self.stamps()?.into_keys();
        let graphs = names.map(|iri| Graph::from_term(&format!("<{iri}>")));
        Ok(graphs.filter(|graph| !graph.is_reserved()).collect())
    }

    fn read(&self, graphs: &[Graph], intake: &Intake, resources: &Resources) -> Result<Dataset> {
        let names: Vec<_> = graphs.iter().map(iri).collect();
        let exists = self.id.get().is_some() && !names.is_empty();
        let source = exists.then(|| self.dataset.graphs_source(&names));
        match Dataset::read(
            source.as_slice(),
            &ReadOptions::default(),
            intake,
            resources,
        ) {
            Err(Error::Input(message)) => Err(Error::Destination(message)),
            read => Ok(read?.0),
        }
    }

    fn deliver(&self, delivery: &Delivery<'_>) -> Result<(), Setback> {
        Run { to: self, delivery }.deliver()
    }

    fn withdraw(&self, delivery: &Delivery<'_>) -> Result<()> {
        Run { to: self, delivery }.load().close()
    }

    fn conclude(&self, input: &ReadSummary, warnings: &mut Vec<String>) -> Result<()> {
        (self.id.get()).map_or(Ok(()), |_| {
            afterwards::run(&self.dataset, &self.options, input, warnings)
        })
    }
}
