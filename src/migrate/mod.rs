//! Copies a dataset, or all that an account has, from one TriplyDB instance to another.

mod assets;
mod dataset;
mod graphs;
mod report;
mod run;
mod saved;
mod selection;

pub use report::{Item, MigrateReport, Outcome, Part};

use crate::source::as_input;
use crate::triplydb::{Address, Journal};
use crate::{Error, Resources, Result};
use run::Run;
use selection::Selection;
use std::time::Duration;

/// What a migration may do.
#[derive(Debug, Clone)]
pub struct MigrateOptions {
    /// Report what would be copied, and write nothing.
    pub dry_run: bool,
    /// Also replace what someone else wrote on the target.
    pub overwrite: bool,
    /// Remove the graphs and assets that were copied earlier and that the source no longer has.
    pub prune: bool,
    /// Parts such as `graphs`, and globs for the names of datasets, queries and stories.
    pub only: Vec<String>,
    /// What to leave out, written as for `only`.
    pub exclude: Vec<String>,
    /// How long to wait for each service.
    pub service_timeout: Duration,
}

impl Default for MigrateOptions {
    fn default() -> Self {
        Self {
            dry_run: false,
            overwrite: false,
            prune: false,
            only: Vec::new(),
            exclude: Vec::new(),
            service_timeout: crate::triplydb::SERVICE_TIMEOUT,
        }
    }
}

/// Copies what has changed since the last migration from `from` to `to`.
///
/// One item's failure does not stop the others, so [`MigrateReport::check`] has the last word.
pub fn migrate(
    from: &Address,
    to: &Address,
    options: &MigrateOptions,
    resources: &Resources,
) -> Result<MigrateReport> {
    if from.assets.is_some() || to.assets.is_some() {
        let advice = "name a dataset or an account; --only assets copies just the assets";
        return Err(Error::Usage(advice.into()));
    }
    if from.dataset.is_none() && to.dataset.is_some() {
        let advice = format!("{from} is a whole account, so write the target as REMOTE:ACCOUNT/");
        return Err(Error::Usage(advice));
    }
    let selection = Selection::new(&options.only, &options.exclude)?;
    let (source, target) = (from.open_account().map_err(as_input)?, to.open_account()?);
    let (source_info, target_info) = (source.info().map_err(as_input)?, target.info()?);
    let same_account = source.client().identity() == target.client().identity()
        && source_info.account_name == target_info.account_name;
    if same_account && (to.dataset.is_none() || to.dataset == from.dataset) {
        return Err(Error::Usage(format!("{from} and {to} are the same place")));
    }
    let listed = match &from.dataset {
        Some(name) => (source.dataset(name).info()).map(|only| (vec![only], vec![], vec![])),
        None => (source.datasets()).and_then(|all| Ok((all, source.queries()?, source.stories()?))),
    };
    let (datasets, queries, stories) = listed.map_err(as_input)?;
    let names = (datasets.iter().map(|dataset| &dataset.name))
        .chain(queries.iter().map(|query| &query.name))
        .chain(stories.iter().map(|story| &story.name));
    selection.check_names(&names.collect::<Vec<_>>())?;

    let subject = format!("migration to {}", target_info.account_name);
    let run = Run {
        journal: Journal::open(target.client(), &subject, resources, options.dry_run)?,
        source,
        target,
        options,
        resources,
        selection,
        report: Default::default(),
    };
    let copy_all = || {
        for dataset in (datasets.iter()).filter(|dataset| run.selection.takes(&dataset.name)) {
            dataset::copy(&run, dataset, to.dataset.as_ref().unwrap_or(&dataset.name))?;
        }
        if from.dataset.is_none() {
            saved::copy(&run, &queries, &stories)?;
            run.copy_account_avatar(&source_info, &target_info)?;
        }
        Ok(())
    };
    let stopped = copy_all().err();
    let mut report = run.report.into_inner();
    (report.dry_run, report.stopped) = (options.dry_run, stopped);
    Ok(report)
}
