//! Where `publish` sends its input, and how.

use super::triplydb::TriplyDbFlags;
use super::{CommitFlags, GraphFlags, TargetFlags};
use crate::{Addresses, Mode, PublishOptions, Result, Target};

#[derive(clap::Args)]
pub struct PublishFlags {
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
    /// Give each subject in the input exactly its new statements. For entities this is the default
    #[arg(long, group = "mode")]
    replace_subjects: bool,
    /// Give changed entities no SDShare lastmodified time
    #[arg(long, help_heading = "Entities")]
    no_sdshare: bool,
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
    /// Go on although the start of the input suggests that the disk cannot hold the run
    #[arg(long)]
    no_disk_check: bool,
    #[command(flatten)]
    graphs: GraphFlags,
    #[command(flatten)]
    commit: CommitFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    triplydb: TriplyDbFlags,
}

impl PublishFlags {
    /// The options but for those of reading, `addresses` with these flags, and the targets.
    pub fn resolve(
        self,
        addresses: &Addresses,
    ) -> Result<(PublishOptions, Addresses, Vec<Target>)> {
        let mut options = self.commit.options();
        options.mode = match (self.merge, self.overwrite, self.truncate) {
            (true, ..) => Mode::Merge,
            (_, true, _) => Mode::Overwrite,
            (.., true) => Mode::Truncate,
            _ if self.replace_subjects => Mode::ReplaceSubjects,
            _ => Mode::Auto,
        };
        options.prune = self.prune;
        options.no_sdshare = self.no_sdshare;
        options.full = self.full;
        options.no_snapshot = self.no_snapshot;
        options.diff_remote = self.diff_remote;
        options.dry_run = self.dry_run;
        options.allow_empty = self.allow_empty;
        options.no_disk_check = self.no_disk_check;
        self.graphs.apply(&mut options);

        let mut addresses = self.target.addresses(addresses);
        self.triplydb.apply(&mut addresses, &self.to)?;
        let targets = self.to.iter().map(|name| addresses.target(name));
        let targets = targets.collect::<Result<_>>()?;
        Ok((options, addresses, targets))
    }
}
