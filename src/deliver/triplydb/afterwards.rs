//! What follows a successful publish: prefixes, services and the NDE register.

use super::TriplyDbOptions;
use crate::parse::ReadSummary;
use crate::triplydb::{Dataset, Prefix};
use crate::{Error, Result};

/// Runs after an unchanged publish too, so that running again makes up for a failure here.
pub(super) fn run(
    dataset: &Dataset,
    options: &TriplyDbOptions,
    input: &ReadSummary,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut outcomes = Vec::new();
    if options.upload_prefixes {
        outcomes.push(upload_prefixes(dataset, input, warnings));
    }
    if let Some(named) = &options.sync_services {
        let mut names = named.clone();
        if names.is_empty() {
            names.extend(dataset.services()?.into_iter().map(|service| service.name));
        }
        outcomes.extend(names.iter().map(|name| {
            let was_behind = dataset.sync_service(name, options.service_timeout)?;
            tracing::info!(
                "service {name} {}",
                if was_behind {
                    "is in sync again"
                } else {
                    "was in sync"
                }
            );
            Ok(())
        }));
    }
    if options.submit_to_nde {
        let submitted = dataset.submit_to_nde(options.nde_url.as_deref());
        outcomes.push(
            submitted
                .inspect(|()| tracing::info!("submitted {dataset} to the NDE Dataset Register")),
        );
    }
    let failures: Vec<_> = (outcomes.into_iter().filter_map(Result::err))
        .map(|error| error.to_string())
        .collect();
    if failures.is_empty() {
        return Ok(());
    }
    Err(Error::Destination(format!(
        "the data was published, but {}",
        failures.join("; and ")
    )))
}

fn upload_prefixes(
    dataset: &Dataset,
    input: &ReadSummary,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut wanted = input.prefixes.clone();
    if let Some(iri) = wanted.remove("") {
        warnings.push(format!(
            "the prefix for <{iri}> has no name, so it was not uploaded. Give it one with --prefix"
        ));
    }
    let present = dataset.prefixes()?;
    let prefixes = wanted.into_iter().map(|(label, iri)| Prefix { label, iri });
    let new: Vec<_> = prefixes
        .filter(|prefix| !present.contains(prefix))
        .collect();
    if new.is_empty() {
        return Ok(());
    }
    dataset.add_prefixes(&new)
}
