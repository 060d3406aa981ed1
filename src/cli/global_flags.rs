//! The flags of every command, and what they add up to.

use bytesize::ByteSize;
use rdfship::config::Config;
use rdfship::flags::HttpFlags;
use rdfship::triplydb::Address;
use rdfship::{Addresses, Error, Graph, Resources, Result, Source};
use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;

const LEAST_MEMORY: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Everywhere")]
pub struct GlobalFlags {
    /// The folder of the snapshots, which must be kept between runs [default: the user's state folder]
    #[arg(long, value_name = "DIR", env = "RDFSHIP_STATE", global = true)]
    state: Option<PathBuf>,
    /// The folder for spill files [default: inside the state folder]
    #[arg(long, value_name = "DIR", global = true)]
    temp_dir: Option<PathBuf>,
    /// The memory to stay near
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = parse_memory, global = true)]
    memory: usize,
    /// The number of working threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), global = true)]
    threads: Option<u16>,
    /// The file with the remotes [default: rdfship.toml here, or in the user's config folder]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// Print one JSON object on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Show errors only
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Show each step; twice, each request
    #[arg(short, long, action = clap::ArgAction::Count, global = true)]
    pub verbose: u8,
    #[command(flatten)]
    http: HttpFlags,
}

fn parse_memory(text: &str) -> Result<usize, String> {
    let size = text
        .parse::<ByteSize>()
        .ok()
        .filter(|size| size.0 >= LEAST_MEMORY);
    (size.and_then(|size| size.0.try_into().ok()))
        .ok_or_else(|| "expected a size with its unit, such as 256MiB or 4GiB".into())
}

impl GlobalFlags {
    pub fn resources(&self) -> Resources {
        let mut resources = Resources::default();
        resources.memory = self.memory;
        resources.temp_dir.clone_from(&self.temp_dir);
        resources.state = self.state.clone().unwrap_or(resources.state);
        let threads = self
            .threads
            .and_then(|threads| NonZero::new(threads.into()));
        resources.threads = threads.unwrap_or(resources.threads);
        resources
    }

    pub fn context(&self, resources: Resources) -> Result<Context> {
        let mut addresses = Addresses::default();
        addresses.config = Config::load(self.config.as_deref())?;
        addresses.http = self.http.options();
        Ok(Context {
            resources,
            addresses,
            json: self.json,
        })
    }
}

pub struct Context {
    pub resources: Resources,
    pub addresses: Addresses,
    json: bool,
}

impl Context {
    /// For a command that is about to write data there.
    pub fn claim_standard_output(&self) -> Result<()> {
        if self.json {
            let message =
                "--json and the data cannot both go to standard output. Write the data to a file";
            return Err(Error::Usage(message.into()));
        }
        Ok(())
    }
}

pub fn sources(
    addresses: &Addresses,
    names: &[String],
    only: &BTreeSet<Graph>,
) -> Result<Vec<Source>> {
    names
        .iter()
        .map(|name| addresses.source(name, only))
        .collect()
}

/// An address that has to be on TriplyDB.
pub fn address(text: &str, context: &Context) -> Result<Address> {
    Address::parse(text, &context.addresses.config, &context.addresses.http)?.ok_or_else(|| {
        Error::Usage(
            "expected triplydb:ACCOUNT/DATASET, or the name of a TriplyDB remote from rdfship.toml \
             in place of triplydb"
                .into(),
        )
    })
}
