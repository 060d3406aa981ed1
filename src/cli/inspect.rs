//! `check` and `diff`, which only read.

use super::global_flags::{Context, sources};
use super::outcome::Outcome;
use super::summary::statements;
use indicatif::HumanCount;
use rdfship::flags::{GraphFlags, ReadFlags, StoreFlags};
use rdfship::{PatchOutput, PublishOptions, Result};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Check {
    /// Files, folders, - for standard input, URLs, store:URL, triplydb:DATASET or REMOTE:
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    store: StoreFlags,
}

impl Check {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let sources = sources(
            &self.store.addresses(&context.addresses),
            &self.sources,
            &BTreeSet::new(),
        )?;
        let input = rdfship::check(
            &sources,
            &self.read.options(&context.addresses)?,
            &context.resources,
        )?;
        let mut outcome = Outcome::of(&input);
        outcome.warnings = input.warnings();
        outcome.summary = vec![format!("Read {}.", statements(input.read))];
        Ok(outcome)
    }
}

#[derive(clap::Args)]
pub struct Diff {
    /// The earlier dump, or any other source
    old: String,
    /// The later one
    new: String,
    /// Write the patch here, compressed if the name ends in .gz or .zst [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    graphs: GraphFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    store: StoreFlags,
}

impl Diff {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let output = match self.output.filter(|path| path.as_os_str() != "-") {
            Some(path) => PatchOutput::File(path),
            None => context
                .claim_standard_output()
                .map(|()| PatchOutput::StandardOutput)?,
        };
        let mut options = PublishOptions::default();
        options.read = self.read.options(&context.addresses)?;
        self.graphs.apply(&mut options);
        let dumps = sources(
            &self.store.addresses(&context.addresses),
            &[self.old, self.new],
            &options.graphs.only,
        )?;
        let report = rdfship::diff(&dumps[0], &dumps[1], &output, &options, &context.resources)?;

        let mut outcome = Outcome::of(&report);
        outcome.found_differences = report.added + report.removed > 0;
        outcome.warnings = [report.old.warnings(), report.new.warnings()].concat();
        let (added, removed) = (HumanCount(report.added), HumanCount(report.removed));
        outcome.summary = vec![format!("{added} added, {removed} removed.")];
        Ok(outcome)
    }
}
