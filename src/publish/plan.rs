//! For one graph: how far the snapshot can be trusted, and so what to send.

use super::{Change, GraphReport, PublishOptions};
use crate::deliver::{Abilities, BlankNodeSupport, Destination, Finding};
use crate::diff::GraphDiff;
use crate::snapshot::{Clear, Contents, Generation, Purpose, Strategy};
use crate::statement::Graph;

/// What the input is compared with.
pub(super) enum Base {
    /// The snapshot, which passed its checks.
    Snapshot(Generation),
    /// What the target holds, just read. In a dry run it is not stored.
    Remote(Generation),
    /// Only the digest of a generation that passed its checks.
    Digest(Generation),
    /// Nothing, as the graph is empty.
    Empty,
    /// Nothing, although the graph may hold something.
    Unknown,
}

pub(super) struct Plan {
    pub graph: Graph,
    pub finding: Finding,
    pub base: Base,
    /// Whether the graph is to end up with nothing but the input.
    pub replaces: bool,
    pub diff: GraphDiff,
    pub strategy: Strategy,
    pub clear: Clear,
    pub reason: String,
}

impl Plan {
    pub fn new(
        graph: Graph,
        generation: Option<Generation>,
        finding: Finding,
        options: &PublishOptions,
    ) -> Self {
        let replaces = options.mode.replaces();
        let doubt = (generation.as_ref().and_then(|g| g.doubt.clone())).or(finding.doubt.clone());
        let (base, reason) = match (generation, doubt) {
            _ if options.full => (None, "--full was given".into()),
            (None, _) => (None, "there is no snapshot of it".into()),
            (_, Some(doubt)) => (None, doubt),
            (Some(generation), None) if replaces && !generation.exact => {
                (None, "the snapshot has only what was added to it".into())
            }
            (Some(generation), None) => (Some(generation), format!("checked {}", finding.check)),
        };
        let base = match base {
            Some(kept) if kept.contents.is_some() && !options.no_snapshot => Base::Snapshot(kept),
            Some(digest) => Base::Digest(digest),
            None if finding.evidence.count == Some(0) => Base::Empty,
            None => Base::Unknown,
        };
        Self {
            graph,
            finding,
            base,
            replaces,
            diff: GraphDiff::default(),
            strategy: Strategy::Full,
            clear: Clear::Nothing,
            reason,
        }
    }

    /// The generation that `diff` starts from.
    pub fn compared_with(&self) -> Option<&Generation> {
        match &self.base {
            Base::Snapshot(generation) | Base::Remote(generation) => Some(generation),
            Base::Digest(_) | Base::Empty | Base::Unknown => None,
        }
    }

    pub fn contents(&self) -> Option<&Contents> {
        self.compared_with()?.contents.as_ref()
    }

    /// Whether `diff` starts from all that the graph holds.
    pub fn knows_graph(&self) -> bool {
        matches!(self.base, Base::Empty) || self.compared_with().is_some_and(|base| base.exact)
    }

    pub fn decide(
        &mut self,
        diff: GraphDiff,
        destination: &dyn Destination,
        options: &PublishOptions,
        purpose: Purpose,
    ) {
        self.diff = diff;
        let abilities = destination.abilities();
        self.strategy = match &self.base {
            _ if purpose == Purpose::Adopt => {
                self.reason = "adopted".into();
                Strategy::Unchanged
            }
            Base::Digest(old) if (old.statements, old.digest) == (diff.result, diff.digest) => {
                Strategy::Unchanged
            }
            Base::Digest(_) => {
                self.reason = "it changed, and only a digest of it was kept".into();
                Strategy::Full
            }
            Base::Empty if diff.is_empty() => Strategy::Unchanged,
            Base::Empty | Base::Unknown => Strategy::Full,
            _ if options.full => Strategy::Full,
            _ if diff.is_empty() => Strategy::Unchanged,
            _ => match self.obstacle_to_delta(destination, &abilities, options) {
                Some(obstacle) => {
                    self.reason = obstacle;
                    Strategy::Full
                }
                None => Strategy::Delta,
            },
        };
        let anonymous = abilities.blank_nodes != BlankNodeSupport::Labelled;
        let emptied = diff.result.total() == 0;
        self.clear = match self.strategy {
            Strategy::Unchanged => Clear::Nothing,
            _ if !self.replaces || !abilities.can_clear => Clear::Nothing,
            Strategy::Full => Clear::Everything,
            Strategy::Delta if emptied => Clear::Everything,
            Strategy::Delta if anonymous && diff.removed.blank() > 0 => Clear::BlankNodes,
            Strategy::Delta => Clear::Nothing,
        };
    }

    fn obstacle_to_delta(
        &self,
        destination: &dyn Destination,
        abilities: &Abilities,
        options: &PublishOptions,
    ) -> Option<String> {
        if self.diff.removed.total() == 0 {
            return None;
        }
        let out_of_reach = self.diff.removed.blank() > 0
            && abilities.blank_nodes != BlankNodeSupport::Labelled
            && self.compared_with()?.blank_nodes_in_triple_terms;
        if out_of_reach {
            return Some("no update can remove a blank node inside a triple term".into());
        }
        destination.obstacle_to_removing(&self.diff, options.batch)
    }

    /// Whether a generation is to be recorded, even if no statement is sent.
    pub fn needs_commit(&self, purpose: Purpose) -> bool {
        self.strategy != Strategy::Unchanged
            || purpose == Purpose::Adopt
            || matches!(self.base, Base::Remote(_))
    }

    /// The statements that the commit removes and inserts, but for merged spellings.
    pub fn commit_size(&self) -> u64 {
        let GraphDiff {
            added,
            removed,
            result,
            distinct,
            ..
        } = self.diff;
        match self.clear {
            _ if self.strategy == Strategy::Unchanged => 0,
            Clear::Everything if distinct == 0 => 0,
            Clear::Everything => self.finding.evidence.count.unwrap_or(0) + distinct,
            Clear::BlankNodes => {
                added.total() + removed.total() + 2 * (result.blank() - added.blank())
            }
            Clear::Nothing | Clear::Nested { .. } => added.total() + removed.total(),
        }
    }

    /// The change as far as it is known beforehand.
    pub fn change(&self) -> Change {
        let (added, removed) = (self.diff.added.total(), self.diff.removed.total());
        let held = self.finding.evidence.count;
        let (added, removed, statements) = match self.strategy {
            Strategy::Unchanged => (Some(0), Some(0), held),
            _ if self.knows_graph() => (Some(added), Some(removed), Some(self.diff.result.total())),
            _ if !self.replaces => (None, Some(0), None),
            _ if self.diff.distinct == 0 => (Some(0), held, Some(0)),
            _ => (None, None, Some(self.diff.distinct)),
        };
        Change {
            strategy: self.strategy,
            added,
            removed,
            statements,
            bytes_sent: 0,
        }
    }

    pub fn report(&self) -> GraphReport {
        GraphReport {
            graph: self.graph.clone(),
            change: self.change(),
            reason: self.reason.clone(),
            committed: false,
        }
    }
}
