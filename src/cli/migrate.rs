//! `migrate`.

use super::global_flags::{Context, address};
use super::outcome::Outcome;
use indicatif::HumanBytes;
use rdfship::Result;
use rdfship::flags::ServiceTimeout;
use rdfship::migrate::{self, MigrateOptions};

#[derive(clap::Args)]
pub struct Migrate {
    /// REMOTE:ACCOUNT/DATASET, or REMOTE:ACCOUNT/ for all that the account has
    from: String,
    /// Where it goes, written in the same way. The account must exist
    to: String,
    /// Report what would be copied, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Also replace what someone else wrote on the target
    #[arg(long)]
    overwrite: bool,
    /// Remove the graphs and assets that were copied earlier and that the source no longer has
    #[arg(long)]
    prune: bool,
    /// Copy only these parts (graphs, metadata, avatar, prefixes, assets, services, queries, stories), or
    /// the datasets, queries and stories whose names match a glob
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave these out; written as for --only
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    exclude: Vec<String>,
    #[command(flatten)]
    services: ServiceTimeout,
}

impl Migrate {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        use migrate::Outcome::{Copied, Removed, Skipped, Unchanged};
        let (from, to) = (address(&self.from, context)?, address(&self.to, context)?);
        let options = MigrateOptions {
            dry_run: self.dry_run,
            overwrite: self.overwrite,
            prune: self.prune,
            only: self.only,
            exclude: self.exclude,
            service_timeout: self.services.get(),
        };
        let report = migrate::migrate(&from, &to, &options, &context.resources)?;
        let mut outcome = Outcome::of(&report);
        outcome
            .warnings
            .extend(report.with(Skipped).map(ToString::to_string));
        let changes = report.with(Copied).chain(report.with(Removed));
        outcome
            .summary
            .extend(changes.map(|item| format!("  {item}")));
        outcome.summary.push(format!(
            "{from} to {to}: {} copied, {} unchanged, {}",
            report.with(Copied).count(),
            report.with(Unchanged).count(),
            match report.dry_run {
                true => "but this was a dry run".to_owned(),
                false => format!("{} sent", HumanBytes(report.bytes_sent)),
            }
        ));
        outcome.errors.extend(report.check().err());
        Ok(outcome)
    }
}
