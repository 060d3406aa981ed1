//! `status`, `verify`, `rollback` and `forget`, which start from a snapshot.

use super::global_flags::Context;
use super::outcome::Outcome;
use super::summary;
use rdfship::flags::{CommitFlags, TargetFlags};
use rdfship::{Graph, Result, Target};
use serde_json::json;

/// A destination, or one graph of it.
#[derive(clap::Args)]
struct Selection {
    /// The destination, as it is given to --to
    #[arg(value_name = "DEST")]
    destination: String,
    /// Only this graph; `default` is the default graph
    #[arg(long, value_name = "IRI")]
    graph: Option<Graph>,
    #[command(flatten)]
    flags: TargetFlags,
}

impl Selection {
    fn resolve(self, context: &Context) -> Result<(Target, Option<Graph>)> {
        let target = self
            .flags
            .addresses(&context.addresses)
            .target(&self.destination)?;
        Ok((target, self.graph))
    }
}

#[derive(clap::Args)]
pub struct Status {
    /// Only this destination
    #[arg(value_name = "DEST")]
    destination: Option<String>,
    #[command(flatten)]
    flags: TargetFlags,
}

impl Status {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let addresses = self.flags.addresses(&context.addresses);
        let target = self
            .destination
            .map(|name| addresses.target(&name))
            .transpose()?;
        let targets = rdfship::status(target.as_ref(), &context.resources)?;
        let mut listing: String = targets.iter().map(summary::of_status).collect();
        if targets.is_empty() {
            listing = format!("No snapshots in {}.\n", context.resources.state.display());
        }
        let mut outcome = Outcome::of(&json!({ "destinations": targets })).listing(listing);
        outcome.errors = targets
            .into_iter()
            .filter_map(|target| target.error)
            .collect();
        Ok(outcome)
    }
}

#[derive(clap::Args)]
pub struct Verify {
    /// Publish a graph that differs again, from the snapshot
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    commit: CommitFlags,
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (target, graph) = self.selection.resolve(context)?;
        let repair = self.repair.then(|| self.commit.options());
        let verdict =
            rdfship::verify(&target, graph.as_ref(), repair.as_ref(), &context.resources)?;
        let mut outcome = Outcome::of(&verdict);
        outcome.found_differences = !verdict.matches();
        outcome.summary = verdict.graphs.iter().map(summary::of_verdict).collect();
        outcome.warnings = verdict.warnings;
        Ok(outcome)
    }
}

#[derive(clap::Args)]
pub struct Rollback {
    /// Report what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    commit: CommitFlags,
}

impl Rollback {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (target, graph) = self.selection.resolve(context)?;
        let mut options = self.commit.options();
        options.dry_run = self.dry_run;
        let undone = rdfship::rollback(&target, graph.as_ref(), &options, &context.resources);
        Ok(summary::of_publish(undone))
    }
}

#[derive(clap::Args)]
pub struct Forget {
    #[command(flatten)]
    selection: Selection,
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (target, graph) = self.selection.resolve(context)?;
        let forgotten = rdfship::forget(&target, graph.as_ref(), &context.resources)?;
        let mut outcome = Outcome::of(&json!({ "to": target.to_string(), "forgotten": forgotten }));
        let news = if forgotten {
            "Dropped the snapshot."
        } else {
            "There was no such snapshot."
        };
        outcome.summary = vec![news.into()];
        Ok(outcome)
    }
}
