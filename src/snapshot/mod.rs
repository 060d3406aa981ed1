//! Remembers what each graph of a target holds, and what a run is about to do to it.
//!
//! Bulk data lies in immutable *segments*. Small records point at them, so a new generation becomes
//! current by one write, and whatever no record points at is garbage. docs/architecture.md has the
//! format.

mod database;
mod edits;
mod folder;
mod generation;
mod index;
mod intent;
mod page;
mod text;
mod view;

pub(crate) use database::{Access, Segment};
pub(crate) use edits::Edits;
pub(crate) use folder::{About, StateFolder};
pub(crate) use generation::{Contents, Evidence, Generation, LastChange, Passage};
pub(crate) use index::Rewrite;
pub use intent::Strategy;
pub(crate) use intent::{Clear, Intent, Purpose, Shipment, new_token};
pub(crate) use page::REMOVED;
pub(crate) use text::{Frame, Unpacker};
pub(crate) use view::View;

use crate::Result;
use crate::dataset::Key;
use crate::statement::Graph;
use database::{Database, Table};
use std::collections::BTreeMap;

/// The local record of one target.
pub(crate) struct Snapshot {
    database: Database,
    key: Key,
    /// Held until the database is closed.
    _lock: Option<std::fs::File>,
}

impl Snapshot {
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The current generation of every graph that was published.
    pub fn generations(&self) -> Result<BTreeMap<Graph, Generation>> {
        let records = self.database.all(Table::Generations)?.into_iter();
        Ok(records
            .map(|(term, generation)| (Graph::from_term(&term), generation))
            .collect())
    }

    pub fn generation(&self, graph: &Graph) -> Result<Option<Generation>> {
        self.database.get(Table::Generations, graph.term())
    }

    /// Replaces the generations of these graphs, all at once.
    pub fn set_generations<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a Graph, &'a Generation)>,
    ) -> Result<()> {
        let mut batch = self.database.batch();
        for (graph, generation) in changes {
            batch.set(Table::Generations, graph.term(), Some(generation));
        }
        batch.write_durably()
    }

    /// Drops a graph, and says whether it was there.
    pub fn forget(&self, graph: &Graph) -> Result<bool> {
        if self.generation(graph)?.is_none() {
            return Ok(false);
        }
        let mut batch = self.database.batch();
        batch.remove(Table::Generations, graph.term());
        batch.set(Table::Target, "forgot", Some(&true));
        batch.write_durably()?;
        self.collect_garbage().map(|()| true)
    }

    /// Whether a graph that was published may be unknown here.
    pub fn has_forgotten(&self) -> Result<bool> {
        Ok(self.database.get(Table::Target, "forgot")?.unwrap_or(false))
    }

    /// What the destination noted about the target as a whole.
    pub fn note<T: serde::de::DeserializeOwned>(&self) -> Result<Option<T>> {
        self.database.get(Table::Target, "note")
    }

    pub fn set_note(&self, note: &impl serde::Serialize) -> Result<()> {
        let mut batch = self.database.batch();
        batch.set(Table::Target, "note", Some(note));
        batch.write_durably()
    }

    /// Collects the garbage if there can be enough of it to repay a pass over all records.
    pub fn tidy(&self) -> Result<()> {
        if self.database.has_grown()? {
            self.collect_garbage()?;
        }
        Ok(())
    }

    /// Gives back the space of all segments that no record points at.
    pub fn collect_garbage(&self) -> Result<()> {
        let (generations, shipments) = (self.generations()?, self.shipments()?);
        let current = generations.values().flat_map(Generation::segments);
        let live = current.chain(shipments.iter().flat_map(Shipment::segments));
        self.database.keep_only(live.collect())
    }

    /// The error for content that contradicts itself.
    pub fn damaged(&self, cause: &str) -> crate::Error {
        self.database.damaged(cause)
    }
}
