//! What a publish is to do.

use crate::dataset::{GraphRules, Labels};
use crate::parse::ReadOptions;
use crate::statement::Graph;
use crate::{Error, Result};
use std::str::FromStr;

/// How a publish treats what the target holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// What is safest for the destination: a graph store gains the statements, or takes entities
    /// as under [`Self::ReplaceSubjects`].
    #[default]
    Auto,
    /// Each graph gains the statements.
    Merge,
    /// Each graph in the input ends up holding exactly the input.
    Overwrite,
    /// The same, and every other graph is removed.
    Truncate,
    /// Each subject in the input ends up with exactly its new statements. Other subjects stay.
    ReplaceSubjects,
}

impl Mode {
    pub(crate) fn replaces(self) -> bool {
        matches!(self, Self::Overwrite | Self::Truncate)
    }
}

/// What becomes of blank nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlankNodes {
    /// They stay blank nodes.
    Keep,
    /// Each gets an IRI that depends only on the statements around it.
    Skolemize,
}

/// The most that a publish may remove from any one graph.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MaxDelete {
    /// A number of statements.
    Statements(u64),
    /// A share of what the graph holds, from 0 to 100.
    Percent(f64),
}

impl MaxDelete {
    pub(super) fn allows(self, removed: u64, held: u64) -> bool {
        match self {
            Self::Statements(most) => removed <= most,
            Self::Percent(most) => removed as f64 * 100.0 <= most * held as f64,
        }
    }
}

/// Reads `1000` or `2.5%`.
impl FromStr for MaxDelete {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let limit = match text.strip_suffix('%') {
            Some(share) => (share.parse().ok())
                .filter(|share| (0.0..=100.0).contains(share))
                .map(Self::Percent),
            None => text.parse().ok().map(Self::Statements),
        };
        let expected = "expected a number of statements, or a share from 0% to 100%";
        limit.ok_or_else(|| Error::Usage(expected.into()))
    }
}

/// The options of [`publish`](crate::publish). The default adds the input to the target, atomically.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// How to read the sources.
    pub read: ReadOptions,
    /// Which graphs to take, and what to call them.
    pub graphs: GraphRules,
    /// How to treat what the target holds.
    pub mode: Mode,
    /// With [`Mode::Overwrite`]: remove the graphs that were published earlier and are now missing.
    pub prune: bool,
    /// Go in bounded steps straight into the target, which is not atomic.
    pub batch: bool,
    /// The most statements that one atomic commit may hold, in place of the store's known limit.
    pub commit_limit: Option<u64>,
    /// Ignore the snapshot and send everything.
    pub full: bool,
    /// Keep only a digest of each graph.
    pub no_snapshot: bool,
    /// Compare with what the target holds now, by reading it.
    pub diff_remote: bool,
    /// Report what would change, and change nothing.
    pub dry_run: bool,
    /// Accept an input without statements.
    pub allow_empty: bool,
    /// Go on although the start of the input suggests that the disk cannot hold the run.
    pub no_disk_check: bool,
    /// Refuse to remove more than this from any graph.
    pub max_delete: Option<MaxDelete>,
    /// By default they are kept, wherever the destination can hold them.
    pub blank_nodes: Option<BlankNodes>,
    /// What skolem IRIs start with, before `/.well-known/genid/`.
    pub skolem_base: Option<String>,
    /// When subjects are replaced, give changed entities no SDShare `lastmodified`.
    pub no_sdshare: bool,
    /// With [`Mode::Merge`]: take blank nodes as new, even where the graph has their like.
    pub(crate) append: bool,
}

pub(crate) const SKOLEM_BASE: &str = "https://rdfship.invalid";

impl PublishOptions {
    pub(crate) fn check(&self) -> Result<()> {
        self.graphs.check()?;
        let wrong = |message: &str| Err(Error::Usage(message.into()));
        if self.prune && !self.mode.replaces() {
            return wrong("--prune needs --overwrite");
        }
        if self.full && self.diff_remote {
            return wrong("--full sends everything, so it cannot go with --diff-remote");
        }
        match &self.skolem_base {
            Some(base) if Graph::named(base).is_err() => {
                wrong("--skolem-base takes an absolute IRI, such as https://example.org")
            }
            _ => Ok(()),
        }
    }

    /// `kept` is how the destination wants blank nodes that stay blank.
    pub(crate) fn labels(&self, kept: Labels) -> Labels {
        match self.blank_nodes {
            Some(BlankNodes::Skolemize) => self.skolem_labels(),
            Some(BlankNodes::Keep) | None => kept,
        }
    }

    pub(super) fn skolem_labels(&self) -> Labels {
        let base = self.skolem_base.as_deref().unwrap_or(SKOLEM_BASE);
        Labels::Skolem(base.trim_end_matches('/').to_owned())
    }
}
