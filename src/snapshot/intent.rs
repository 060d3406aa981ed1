//! What a run is about to do, on disk before it does it, so that another run can finish the job.

use super::database::Table;
use super::{Generation, Passage, Segment, Snapshot};
use crate::Result;
use crate::dataset::random_bytes;
use crate::statement::Graph;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// An unfinished run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Intent {
    /// 32 random hex digits, which name the run wherever it leaves a trace.
    pub token: String,
    pub started_at: jiff::Timestamp,
    pub purpose: Purpose,
    pub batch: bool,
    /// Equal for two runs that would send the same change.
    pub change: u128,
    /// Whether the target's graphs may have been touched. From then on the run must be finished.
    pub irrevocable: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Publish,
    /// The target is said to hold the statements already.
    Adopt,
    Rollback,
}

pub(crate) fn new_token() -> Result<String> {
    Ok(hex::encode(random_bytes::<16>()?))
}

/// How a graph was brought up to date.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Nothing was sent.
    #[default]
    Unchanged,
    /// Only the difference was sent.
    Delta,
    /// All statements were sent.
    Full,
}

/// What goes from a graph before anything is removed by name or inserted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Clear {
    #[default]
    Nothing,
    /// Every statement whose subject or object is a blank node.
    BlankNodes,
    Everything,
    /// The blank nodes, to this depth, of the subjects for which the removals hold an order.
    Nested {
        depth: u8,
    },
}

/// The change to one graph: clear, then remove, then insert.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Shipment {
    pub graph: Graph,
    pub clear: Clear,
    /// Under [`Clear::BlankNodes`], its statements with blank nodes are gone already.
    pub remove: Passage,
    /// No statement is in two of these, and a group of blank nodes is consecutive in one.
    pub insert: Vec<Passage>,
    /// What the target said of the graph just before. A change that does not clear everything
    /// holds only for that state.
    pub before: super::Evidence,
    /// How many of the statements to remove the target may have merged with others.
    pub mergeable_before: u64,
    /// The generation that becomes current with the commit.
    pub next: Generation,
    pub strategy: Strategy,
    pub reason: String,
    pub added: Option<u64>,
    pub removed: Option<u64>,
}

impl Shipment {
    /// By name, but no graph is to be removed before all others have their data.
    pub fn sort(shipments: &mut [Self]) {
        shipments.sort_by(|a, b| (a.empties(), &a.graph).cmp(&(b.empties(), &b.graph)));
    }

    /// Whether the graph is to end up without statements.
    pub fn empties(&self) -> bool {
        self.next.exact && self.next.statements.total() == 0
    }

    /// The number of statements to insert.
    pub fn insertions(&self) -> crate::dataset::Tally {
        let mut total = crate::dataset::Tally::default();
        for passage in &self.insert {
            total += passage.lines;
        }
        total
    }

    /// The number of statements to remove by name.
    pub fn removals(&self) -> crate::dataset::Tally {
        match self.clear {
            Clear::BlankNodes => self.remove.lines.without_blank(),
            _ => self.remove.lines,
        }
    }

    pub(super) fn segments(&self) -> impl Iterator<Item = Segment> {
        let passages = self.insert.iter().chain([&self.remove]);
        (passages.map(|passage| passage.segment)).chain(self.next.segments())
    }
}

impl Snapshot {
    pub fn intent(&self) -> Result<Option<Intent>> {
        self.database.get(Table::Target, "intent")
    }

    /// The graphs that the intent has not committed yet, in the order in which to commit them.
    pub fn shipments(&self) -> Result<Vec<Shipment>> {
        let records = self.database.all(Table::Shipments)?.into_iter();
        let mut shipments: Vec<_> = records.map(|(_, shipment)| shipment).collect();
        Shipment::sort(&mut shipments);
        Ok(shipments)
    }

    /// Makes all segments written so far durable, then records the intent.
    pub fn begin(&self, intent: &Intent, shipments: &[Shipment]) -> Result<()> {
        self.database.flush()?;
        let mut batch = self.database.batch();
        batch.set(Table::Target, "intent", Some(intent));
        for shipment in shipments {
            batch.set(Table::Shipments, shipment.graph.term(), Some(shipment));
        }
        batch.write_durably()
    }

    pub fn update_intent(&self, intent: &Intent) -> Result<()> {
        let mut batch = self.database.batch();
        batch.set(Table::Target, "intent", Some(intent));
        batch.write_durably()
    }

    /// Makes these generations current, now that the target has them.
    pub fn promote(&self, committed: &[(&Graph, Generation)]) -> Result<()> {
        let mut batch = self.database.batch();
        for (graph, generation) in committed {
            batch.set(Table::Generations, graph.term(), Some(generation));
            batch.remove(Table::Shipments, graph.term());
        }
        batch.write_durably()
    }

    /// Forgets the intent, with whatever it has not committed.
    pub fn end(&self) -> Result<()> {
        let mut batch = self.database.batch();
        batch.remove(Table::Target, "intent");
        batch.clear(Table::Shipments);
        batch.clear(Table::Journal);
        batch.write_durably()
    }

    /// What the destination recorded under this name since the intent began.
    pub fn recall<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.database.get(Table::Journal, name)
    }

    /// Records progress. It survives the process; after a power cut the newest records may be gone.
    pub fn record(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let mut batch = self.database.batch();
        batch.set(Table::Journal, name, Some(value));
        batch.write()
    }

    /// Records what must be known after any failure, before the step that depends on it.
    pub fn record_durably(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let mut batch = self.database.batch();
        batch.set(Table::Journal, name, Some(value));
        batch.write_durably()
    }
}
