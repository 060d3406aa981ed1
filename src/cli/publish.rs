//! `publish` and `adopt`.

use super::global_flags::{Context, sources};
use super::outcome::Outcome;
use super::summary;
use rdfship::flags::{GraphFlags, PublishFlags, ReadFlags, TargetFlags};
use rdfship::{PublishOptions, Result, Target};

#[derive(clap::Args)]
pub struct Publish {
    /// Files, folders, - for standard input, URLs, store:URL, triplydb:DATASET or REMOTE:
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    #[command(flatten)]
    flags: PublishFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Publish {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let (mut options, addresses, targets) = self.flags.resolve(&context.addresses)?;
        options.read = self.read.options(&context.addresses)?;
        let sources = sources(&addresses, &self.sources, &options.graphs.only)?;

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
    /// Go on although the start of the input suggests that the disk cannot hold the run
    #[arg(long)]
    no_disk_check: bool,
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
        options.read = self.read.options(&context.addresses)?;
        options.dry_run = self.dry_run;
        options.no_disk_check = self.no_disk_check;
        self.graphs.apply(&mut options);
        let addresses = self.target.addresses(&context.addresses);
        let sources = sources(&addresses, &self.sources, &options.graphs.only)?;
        let target = addresses.target(&self.to)?;
        let adopted = rdfship::adopt(&sources, &target, &options, &context.resources);
        Ok(summary::of_publish(adopted))
    }
}
