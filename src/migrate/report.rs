//! What a migration did with each thing.

use crate::{Error, Result};
use serde::Serialize;
use std::fmt;

/// A kind of thing that is copied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// A dataset as such.
    Dataset,
    /// A dataset's name for display, description, licence, topics, tags, examples or access level.
    Metadata,
    /// The picture of a dataset or account.
    Avatar,
    /// A prefix.
    Prefix,
    /// A graph.
    Graph,
    /// An asset with all its versions.
    Asset,
    /// A service.
    Service,
    /// A saved query with all its versions.
    Query,
    /// A story.
    Story,
}

/// What became of a thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// It was written to the target, or would be in a dry run.
    Copied,
    /// The target had it already.
    Unchanged,
    /// The source no longer has it, and it was pruned.
    Removed,
    /// The source no longer has it, or it needs something that was left out.
    Skipped,
    /// Someone else's data is in its place, and overwriting was not allowed.
    Conflict,
    /// The source did not hand it over.
    Unreadable,
    /// The target did not take it.
    Refused,
}

/// One thing, and what became of it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// What it is.
    pub part: Part,
    /// Its name, after that of its dataset on the target if it has one.
    pub name: String,
    /// What became of it.
    pub outcome: Outcome,
    /// Why, if it was not copied.
    pub reason: Option<String>,
}

/// The result of a migration.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct MigrateReport {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Everything that was looked at.
    pub items: Vec<Item>,
    /// The bytes of graphs and assets that went to the target.
    pub bytes_sent: u64,
    #[serde(skip)]
    pub(super) stopped: Option<Error>,
}

impl MigrateReport {
    /// The items with this outcome.
    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Item> {
        (self.items.iter()).filter(move |item| item.outcome == outcome)
    }

    /// Fails if the migration stopped early or left something behind, and lists what.
    pub fn check(&self) -> Result<()> {
        let failures = [Outcome::Refused, Outcome::Unreadable, Outcome::Conflict];
        let failed: Vec<_> = failures.into_iter().flat_map(|it| self.with(it)).collect();
        let lines: String = failed.iter().map(|item| format!("\n  {item}")).collect();
        let message = format!("not everything was migrated:{lines}");
        match (&self.stopped, failed.first().map(|item| item.outcome)) {
            (Some(error), _) => Err(error.clone()),
            (None, None) => Ok(()),
            (None, Some(Outcome::Refused)) => Err(Error::Destination(message)),
            (None, Some(Outcome::Unreadable)) => Err(Error::Input(message)),
            (None, Some(_)) => Err(Error::Refused(message)),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = format!("{:?} {:?}", self.outcome, self.part).to_lowercase();
        write!(
            f,
            "{} {}",
            words.replace("conflict", "conflict at"),
            self.name
        )?;
        (self.reason.iter()).try_for_each(|reason| write!(f, ": {reason}"))
    }
}
