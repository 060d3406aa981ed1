//! The record of one graph after one publish.

use super::Segment;
use crate::dataset::{Kind, Tally};
use serde::{Deserialize, Serialize};

/// What a graph holds after a publish, and how to tell that it still does.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Generation {
    /// The token of the run that made it.
    pub version: String,
    pub published_at: jiff::Timestamp,
    /// Whether the graph holds nothing besides; otherwise this is a subset.
    pub exact: bool,
    /// Why the target is known not to match it.
    pub doubt: Option<String>,
    pub statements: Tally,
    /// How many typed literals share their subject and predicate with an earlier one.
    pub siblings: u64,
    /// The sum of all fingerprints.
    pub digest: u128,
    pub blank_nodes_in_triple_terms: bool,
    pub evidence: Evidence,
    /// Absent under `--no-snapshot`.
    pub contents: Option<Contents>,
}

impl Generation {
    /// By how much a store's count may fall short, as it may merge literals.
    pub fn mergeable(&self) -> u64 {
        self.siblings + self.statements.of(Kind::BlankTyped).saturating_sub(1)
    }

    pub(super) fn segments(&self) -> impl Iterator<Item = Segment> {
        self.contents.iter().flat_map(|contents| {
            let layers = [contents.base, contents.overlay].into_iter().flatten();
            let removed = contents.last_change.map(|change| change.removed);
            let passages = contents.text.iter().copied().chain(removed);
            (layers.map(|layer| layer.segment)).chain(passages.map(|passage| passage.segment))
        })
    }
}

/// What the target said right after the commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub count: Option<u64>,
    /// Of the statements as the target returns them.
    pub digest: Option<u128>,
    /// Whatever else reveals a foreign change. Only the destination reads it.
    pub stamp: String,
}

/// The statements of a generation: an index from fingerprints to line numbers, and the lines.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub base: Option<Layer>,
    /// All additions and removals since `base` was written, which spares rewriting it every night.
    pub overlay: Option<Layer>,
    /// The lines in the order of their arrival, dead ones too; a passage for each publish.
    pub text: Vec<Passage>,
    /// Present if the generation before was exact.
    pub last_change: Option<LastChange>,
}

impl Contents {
    /// The number of lines, dead or alive.
    pub fn lines(&self) -> u64 {
        self.text.last().map_or(0, Passage::end)
    }
}

/// Sorted index entries.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Layer {
    pub segment: Segment,
    pub entries: u64,
}

/// Consecutive lines of one graph.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Passage {
    pub segment: Segment,
    /// The number of the first line.
    pub start: u64,
    pub lines: Tally,
}

impl Passage {
    pub fn end(&self) -> u64 {
        self.start + self.lines.total()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.total() == 0
    }
}

/// What it takes to get the generation before back.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct LastChange {
    /// This many lines at the end of the text were added.
    pub added: u64,
    pub removed: Passage,
}
