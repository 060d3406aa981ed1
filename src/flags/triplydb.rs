//! The flags that only TriplyDB has a use for.

use super::http::parse_duration;
use crate::triplydb::{Address, SERVICE_TIMEOUT};
use crate::{Addresses, Error, Result};
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "TriplyDB, after a successful publish")]
pub struct TriplyDbFlags {
    /// Bring all services up to date, or with =NAME only that one, and wait for it. May be repeated
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    sync_services: Vec<String>,
    #[command(flatten)]
    services: ServiceTimeout,
    /// Add the prefixes of the input and of --prefix to the dataset
    #[arg(long)]
    upload_prefixes: bool,
    /// Submit the dataset, which must be public, to the NDE Dataset Register
    #[arg(long)]
    submit_to_nde: bool,
    /// Where to submit it, in place of NDE's own /api/datasets
    #[arg(
        long,
        value_name = "URL",
        env = "RDFSHIP_NDE_URL",
        hide_env_values = true
    )]
    nde_url: Option<String>,
}

#[derive(clap::Args)]
pub struct ServiceTimeout {
    /// How long to wait for each service [default: 6h]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    service_timeout: Option<Duration>,
}

impl ServiceTimeout {
    pub fn get(&self) -> Duration {
        self.service_timeout.unwrap_or(SERVICE_TIMEOUT)
    }
}

impl TriplyDbFlags {
    /// Fails if a flag asks for something that none of the destinations can do.
    pub fn apply(self, addresses: &mut Addresses, destinations: &[String]) -> Result<()> {
        let parse = |text: &String| Address::parse(text, &addresses.config, &addresses.http);
        let asked = self.upload_prefixes || self.submit_to_nde || !self.sync_services.is_empty();
        if asked
            && destinations
                .iter()
                .all(|text| matches!(parse(text), Ok(None)))
        {
            return Err(Error::Usage(
                "--sync-services, --upload-prefixes and --submit-to-nde need a TriplyDB destination".into(),
            ));
        }
        let options = &mut addresses.triplydb_options;
        options.sync_services = match &self.sync_services[..] {
            [] => None,
            names if names.contains(&String::new()) => Some(Vec::new()),
            names => Some(names.to_vec()),
        };
        options.service_timeout = self.services.get();
        options.upload_prefixes = self.upload_prefixes;
        (options.submit_to_nde, options.nde_url) = (self.submit_to_nde, self.nde_url);
        Ok(())
    }
}
