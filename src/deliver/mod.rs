//! Takes a change to where it is wanted. A destination says what it can do and what it holds;
//! what to send is decided above it, in `publish`.

mod delivery;
pub(crate) mod dynamic;
pub(crate) mod encode;
pub(crate) mod file;
pub(crate) mod output;
pub(crate) mod patches;
pub(crate) mod store;
pub(crate) mod triplydb;
mod write_behind;

pub(crate) use delivery::{Delivery, Receipt, Setback};

use crate::dataset::{Dataset, Intake, Respell};
use crate::diff::GraphDiff;
use crate::parse::ReadSummary;
use crate::snapshot::{Evidence, Generation, Snapshot};
use crate::source::Compression;
use crate::statement::Graph;
use crate::{Error, Resources, Result};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

/// Somewhere to publish to. Nothing is opened until a run needs it.
///
/// [`Addresses::target`](crate::Addresses::target) makes one from any notation of the command line.
#[derive(Clone)]
pub struct Target(pub(crate) Endpoint);

#[derive(Clone)]
pub(crate) enum Endpoint {
    /// Written whole each time.
    File(file::FileTarget),
    /// Kept up to date by changes, with a snapshot.
    Tracked(Arc<dyn Connector>),
    /// Stands for others, which the data chooses.
    Dynamic(dynamic::Dynamic),
}

impl Target {
    /// One file, in the format and compression that its extensions name.
    pub fn file(path: impl Into<PathBuf>) -> Result<Self> {
        Ok(Self(Endpoint::File(file::FileTarget::new(path.into())?)))
    }

    /// N-Quads on standard output.
    pub fn standard_output() -> Self {
        Self(Endpoint::File(file::FileTarget::STANDARD_OUTPUT))
    }

    /// A folder that gains one RDF Patch file for each publish that changes something.
    pub fn patches(folder: impl Into<PathBuf>, compression: Option<Compression>) -> Result<Self> {
        let log = patches::PatchFolder::new(folder.into(), compression)?;
        Ok(Self::tracked(log))
    }

    /// Whether the data goes to standard output.
    pub fn is_standard_output(&self) -> bool {
        matches!(&self.0, Endpoint::File(file) if file.path.is_none())
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(
            self.0,
            Endpoint::File(_)
                | Endpoint::Dynamic(dynamic::Dynamic {
                    only_files: true,
                    ..
                })
        )
    }

    pub(crate) fn connector(&self) -> Result<&dyn Connector> {
        match &self.0 {
            Endpoint::Tracked(connector) => Ok(&**connector),
            Endpoint::Dynamic(_) => Err(Error::Usage(format!(
                "{self} stands for several destinations; name one of them"
            ))),
            Endpoint::File(_) => Err(Error::Usage(format!(
                "{self} is a file, which has no snapshot"
            ))),
        }
    }

    pub(crate) fn tracked(connector: impl Connector + 'static) -> Self {
        Self(Endpoint::Tracked(Arc::new(connector)))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Endpoint::File(file) => file.fmt(f),
            Endpoint::Tracked(connector) => connector.fmt(f),
            Endpoint::Dynamic(dynamic) => f.write_str(&dynamic.name),
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}

/// The address of a destination. Its `Display` form holds no secret.
pub(crate) trait Connector: fmt::Display + Send + Sync {
    /// Finds out what is there, and changes nothing.
    fn connect(&self) -> Result<Box<dyn Destination>>;

    /// The address in a form that means the same from any working folder.
    fn address(&self) -> String {
        self.to_string()
    }
}

/// Something that holds graphs from one run to the next.
pub(crate) trait Destination: Sync {
    fn abilities(&self) -> Abilities;

    /// What the target calls itself, however it is addressed; nothing before its first publish.
    fn identity(&self) -> Result<Option<String>>;

    /// The identity, after making one if need be. No destination is changed before this call.
    fn establish(&self) -> Result<String>;

    /// The state of each graph, held against the generation that it should have.
    fn inspect(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        resources: &Resources,
    ) -> Result<Vec<Finding>>;

    /// Why this change, which removes something, cannot be sent as a delta.
    fn obstacle_to_removing(&self, _change: &GraphDiff, _batch: bool) -> Option<String> {
        None
    }

    fn subject_access(&self) -> SubjectAccess {
        SubjectAccess::WholeGraph
    }

    /// All graphs that hold users' data.
    fn graphs(&self) -> Result<Vec<Graph>>;

    /// Reads the graphs whole, or fails.
    fn read(&self, graphs: &[Graph], intake: &Intake, resources: &Resources) -> Result<Dataset>;

    /// Carries out the shipments, and leaves nothing else behind. After a failure of any kind it
    /// is called again with those that were not reported as committed, and must finish them.
    fn deliver(&self, delivery: &Delivery<'_>) -> Result<(), Setback>;

    /// Removes all traces of a delivery that will not be finished.
    fn withdraw(&self, delivery: &Delivery<'_>) -> Result<()>;

    /// Runs once the destination holds the input, whether anything had to be sent or not.
    fn conclude(&self, _input: &ReadSummary, _warnings: &mut Vec<String>) -> Result<()> {
        Ok(())
    }
}

/// What planning must know about a destination.
#[derive(Debug, Clone)]
pub(crate) struct Abilities {
    /// Where statements without a graph go; nowhere if the destination has no such graph.
    pub default_graph: Option<Graph>,
    pub blank_nodes: BlankNodeSupport,
    /// How it respells typed literals, if it does. It may then also hold two spellings as one.
    pub respell: Option<Respell>,
    /// Whether it can empty a graph without being told each statement.
    pub can_clear: bool,
    /// The most statements that one commit may remove and insert.
    pub commit_limit: Option<u64>,
    /// Whether, without a mode, a graph whose name is taken is stored under another.
    pub keeps_taken_graphs: bool,
}

/// How a destination lets single subjects be replaced.
pub(crate) enum SubjectAccess {
    /// They can be read from this store, and it takes [`Clear::Nested`](crate::snapshot::Clear).
    Direct(Box<store::GraphStore>),
    /// Their graph must be read whole.
    WholeGraph,
    None,
}

/// What a destination does with blank nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlankNodeSupport {
    /// A label means the same node in every change.
    Labelled,
    /// A label holds for one request to one graph, of at most this many bytes.
    Anonymous { largest_group: u64 },
    /// It stores none, so they are given IRIs first.
    None,
}

/// What a destination found in a graph.
#[derive(Debug, Clone, Default)]
pub(crate) struct Finding {
    pub evidence: Evidence,
    /// Why the graph may not be what its generation says.
    pub doubt: Option<String>,
    /// What was compared, such as `marker, count and sample`.
    pub check: String,
}
