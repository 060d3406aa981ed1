//! The command line: flags become the library's options, and its reports become text or JSON.

mod asset;
mod console;
mod global_flags;
mod help;
mod inspect;
mod manage;
mod manual;
mod migrate;
mod outcome;
mod publish;
mod summary;
mod workflow;

use clap::{CommandFactory, FromArgMatches, Parser};
use console::Console;
use global_flags::{Context, GlobalFlags};
use outcome::Outcome;
use rdfship::{Error, Result};
use std::process::ExitCode;

#[derive(Parser)]
#[command(version, about, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalFlags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Send what changed; to a file, convert and deduplicate
    Publish(publish::Publish),
    /// Validate and count, and send nothing
    Check(inspect::Check),
    /// Write the difference between two dumps as an RDF Patch
    Diff(inspect::Diff),
    /// Show what was published where and when, and unfinished runs
    Status(manage::Status),
    /// Compare a whole destination with its snapshot
    Verify(manage::Verify),
    /// Undo the last publish that changed something
    Rollback(manage::Rollback),
    /// Take a dump that was loaded by other means as the snapshot, after checking it
    Adopt(publish::Adopt),
    /// Drop a snapshot, and leave its destination alone
    Forget(manage::Forget),
    /// Copy a dataset, or all that an account has, to another TriplyDB instance
    Migrate(migrate::Migrate),
    /// List, download and upload the assets of a TriplyDB dataset
    Asset(asset::Asset),
    /// Run a workflow
    Run(workflow::Run),
    /// Serve a workflow's endpoints
    Serve(workflow::Serve),
    /// Write a completion script for a shell
    Completions {
        /// The shell that is to load the script
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write all pages into a folder
    Man(manual::Manual),
}

impl Command {
    fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Publish(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::Diff(command) => command.run(context),
            Self::Status(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Rollback(command) => command.run(context),
            Self::Adopt(command) => command.run(context),
            Self::Forget(command) => command.run(context),
            Self::Migrate(command) => command.run(context),
            Self::Asset(command) => command.run(context),
            Self::Run(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Man(command) => command.run(Arguments::command(), context),
            Self::Completions { shell } => {
                context.claim_standard_output()?;
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "rdfship", &mut script);
                Ok(Outcome::default().listing(String::from_utf8_lossy(&script)))
            }
        }
    }
}

pub fn run() -> ExitCode {
    let matches = help::complete(Arguments::command()).try_get_matches();
    let Arguments { command, global } = match matches
        .and_then(|it| Arguments::from_arg_matches(&it))
    {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let message = error.render().to_string();
            let usage = Error::Usage(message.trim_start_matches("error: ").trim_end().into());
            return Outcome::from(usage).show(true, false);
        }
        Err(error) => error.exit(),
    };
    let resources = global.resources();
    let console = Console::start(&global, resources.progress.clone());
    let outcome = global
        .context(resources)
        .and_then(|context| command.run(&context));
    drop(console);
    outcome
        .unwrap_or_else(Outcome::from)
        .show(global.json, global.quiet)
}
