//! `publish` and `adopt`.

use super::global_flags::{Context, sources};
use super::outcome::Outcome;
use super::publish_flags::{CommitFlags, GraphFlags, TargetFlags};
use super::read_flags::ReadFlags;
use super::summary;
use super::triplydb_flags::TriplyDbFlags;
use rdfship::{Mode, PublishOptions, Result, Target};

#[derive(clap::Args)]
pub struct Publish {
    /// Files, folders, - for standard input, URLs, store:URL, triplydb:DATASET or REMOTE:
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// A store's URL, triplydb:DATASET, REMOTE:, patches:DIR, a file, or -. May be repeated
    #[arg(long, value_name = "DEST", required = true)]
    to: Vec<String>,
    /// Add to the graphs of the same name. For a graph store this is the default
    #[arg(long, group = "mode")]
    merge: bool,
    /// Make each graph in the input hold exactly the input
    #[arg(long, group = "mode")]
    overwrite: bool,
    /// Overwrite, and remove every other graph
    #[arg(long, group = "mode")]
    truncate: bool,
    /// With --overwrite, remove the graphs that were published earlier and are now missing
    #[arg(long)]
    prune: bool,
    /// Ignore the snapshot and send everything
    #[arg(long)]
    full: bool,
    /// Keep only a digest of each graph: skip it if unchanged, else send it whole
    #[arg(long)]
    no_snapshot: bool,
    /// Compare with what the target holds now, by reading it
    #[arg(long)]
    diff_remote: bool,
    /// Report what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept an input without statements, which with --overwrite empties the graph
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    graphs: GraphFlags,
    #[command(flatten)]
    commit: CommitFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    triplydb: TriplyDbFlags,
}

impl Publish {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut options = self.commit.options();
        options.read = self.read.options(context)?;
        options.mode = match (self.merge, self.overwrite, self.truncate) {
            (true, ..) => Mode::Merge,
            (_, true, _) => Mode::Overwrite,
            (.., true) => Mode::Truncate,
            _ => Mode::Auto,
        };
        options.prune = self.prune;
        options.full = self.full;
        options.no_snapshot = self.no_snapshot;
        options.diff_remote = self.diff_remote;
        options.dry_run = self.dry_run;
        options.allow_empty = self.allow_empty;
        self.graphs.apply(&mut options);

        let mut addresses = self.target.addresses(context);
        self.triplydb.apply(&mut addresses, &self.to)?;
        let sources = sources(&addresses, &self.sources, &options.graphs.only)?;
        let targets = self.to.iter().map(|name| addresses.target(name));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        if targets.iter().any(Target::is_standard_output) {
            context.claim_standard_output()?;
        }
        let published = rdfship::publish(&sources, &targets, &options, &context.resources);
        Ok(summary::of_publish(published))
    }
}

#[derive(clap::Args)]
pub struct Adopt {
    /// The dump that the destination holds
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// The destination
    #[arg(long, value_name = "DEST")]
    to: String,
    /// Check, and record nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    graphs: GraphFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    target: TargetFlags,
}

impl Adopt {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut options = PublishOptions::default();
        options.read = self.read.options(context)?;
        options.dry_run = self.dry_run;
        self.graphs.apply(&mut options);
        let addresses = self.target.addresses(context);
        let sources = sources(&addresses, &self.sources, &options.graphs.only)?;
        let target = addresses.target(&self.to)?;
        let adopted = rdfship::adopt(&sources, &target, &options, &context.resources);
        Ok(summary::of_publish(adopted))
    }
}
