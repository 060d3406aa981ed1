//! A SPARQL graph store as a destination.
//!
//! Changes are uploaded into staging graphs, and one guarded operation moves them into the live
//! graph. The guard makes that operation safe to send twice, which MOVE and PUT are not.

mod atomic;
mod batch;
mod checks;
mod clearing;
mod commit;
mod inline;
mod ledger;
mod nested;
mod pieces;
mod plain;
mod run;
mod upload;

pub(crate) use nested::nested_removal;

use super::{
    Abilities, BlankNodeSupport, Connector, Delivery, Destination, Finding, Setback, SubjectAccess,
    Target,
};
use crate::dataset::{Dataset, Intake};
use crate::parse::ReadOptions;
use crate::snapshot::{Generation, Snapshot};
use crate::statement::Graph;
use crate::store::{Store, StoreAddress, WriteError};
use crate::{Resources, Result};
use ledger::Ledger;
use run::Run;
use std::fmt;

/// How to publish to a graph store.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct StoreOptions {
    /// Whether to keep a marker for each graph in `<urn:rdfship:state>`. Without markers, another
    /// publisher is neither kept out nor always noticed.
    pub marker: bool,
    /// Up to this many statements, a graph is read whole to check it before a delta.
    pub audit_limit: u64,
    /// Take over from a run that holds a graph, without waiting for its lease to end.
    pub break_lock: bool,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self {
            marker: true,
            audit_limit: 250_000,
            break_lock: false,
        }
    }
}

impl Target {
    /// A SPARQL graph store.
    pub fn store(address: StoreAddress, options: StoreOptions) -> Self {
        Self::tracked(StoreTarget { address, options })
    }
}

struct StoreTarget {
    address: StoreAddress,
    options: StoreOptions,
}

impl fmt::Display for StoreTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl Connector for StoreTarget {
    fn connect(&self) -> Result<Box<dyn Destination>> {
        let store = GraphStore {
            store: self.address.connect()?,
            address: self.address.to_string(),
            options: self.options.clone(),
        };
        Ok(if store.store.has_update() {
            Box::new(store)
        } else {
            Box::new(plain::PlainGraphStore(store))
        })
    }
}

/// A store with SPARQL Update.
#[derive(Clone)]
pub(crate) struct GraphStore {
    pub store: Store,
    address: String,
    options: StoreOptions,
}

impl GraphStore {
    fn ledger(&self) -> Option<Ledger<'_>> {
        (self.options.marker && self.store.has_update()).then(|| Ledger::shared(&self.store))
    }
}

impl Destination for GraphStore {
    fn abilities(&self) -> Abilities {
        let dialect = self.store.dialect;
        Abilities {
            default_graph: dialect.default_graph.then_some(Graph::DEFAULT),
            blank_nodes: BlankNodeSupport::Anonymous {
                largest_group: dialect.largest_request,
            },
            respell: Some(dialect.respell),
            can_clear: true,
            commit_limit: Some(dialect.commit_limit),
            keeps_taken_graphs: false,
        }
    }

    fn identity(&self) -> Result<Option<String>> {
        (self.ledger()).map_or(Ok(Some(self.address.clone())), |ledger| ledger.store_id())
    }

    fn establish(&self) -> Result<String> {
        (self.ledger()).map_or(Ok(self.address.clone()), |ledger| ledger.create_store_id())
    }

    fn inspect(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        resources: &Resources,
    ) -> Result<Vec<Finding>> {
        self.check_before(snapshot, graphs, resources)
    }

    fn subject_access(&self) -> SubjectAccess {
        SubjectAccess::Direct(Box::new(self.clone()))
    }

    fn graphs(&self) -> Result<Vec<Graph>> {
        self.store.graphs()
    }

    fn read(&self, graphs: &[Graph], intake: &Intake, resources: &Resources) -> Result<Dataset> {
        let sources = self.store.sources(graphs);
        Ok(Dataset::read(&sources, &ReadOptions::default(), intake, resources)?.0)
    }

    fn deliver(&self, delivery: &Delivery<'_>) -> Result<(), Setback> {
        let run = Run::new(self, delivery);
        let pending = run.open()?;
        if delivery.intent.batch {
            batch::deliver(&run, &pending)?;
        } else if !inline::try_commit(&run, &pending)? {
            atomic::deliver(&run, &pending)?;
        }
        Ok(run.close(false)?)
    }

    fn withdraw(&self, delivery: &Delivery<'_>) -> Result<()> {
        Run::new(self, delivery).close(true)
    }
}

impl From<WriteError> for Setback {
    fn from(error: WriteError) -> Self {
        // Wrong credentials say nothing against the change itself.
        let resumable = !error.is_final() || matches!(error.status(), Some(401 | 403));
        Self {
            error: error.into(),
            resumable,
        }
    }
}
