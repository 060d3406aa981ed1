//! `man`, which makes the manual pages from the same definitions as `--help`.

use super::global_flags::Context;
use super::help;
use super::outcome::Outcome;
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use rdfship::{Error, Result};
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(clap::Args)]
pub struct Manual {
    /// Write rdfship.1 and a page for each subcommand into this folder [default: print the main page]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Manual {
    pub fn run(self, root: Command, context: &Context) -> Result<Outcome> {
        let mut root = root.disable_help_subcommand(true);
        root.build();
        let failed = |error| Error::Destination(format!("cannot write the manual: {error}"));
        let Some(folder) = self.folder else {
            context.claim_standard_output()?;
            let (_, text) = page(&root).map_err(failed)?;
            return Ok(Outcome::default().listing(String::from_utf8_lossy(&text)));
        };
        let written = fs::create_dir_all(&folder).and_then(|()| write_pages(&root, &folder));
        written
            .map_err(|error| failed(io::Error::other(format!("{}: {error}", folder.display()))))?;
        Ok(Outcome::default())
    }
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let (name, text) = page(command)?;
    fs::write(folder.join(name), text)?;
    (command.get_subcommands()).try_for_each(|inner| write_pages(inner, folder))
}

/// The name of the file, and its content.
fn page(command: &Command) -> io::Result<(String, Vec<u8>)> {
    // The generated synopsis would list every flag, and without its value.
    let usage = command.clone().render_usage().to_string();
    let usage = usage.trim_start_matches("Usage: ").to_owned();
    let man = Man::new(command.clone().override_usage(usage))
        .date(" ")
        .source(concat!("rdfship ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    man.render_title(&mut text)?;
    man.render_name_section(&mut text)?;
    man.render_synopsis_section(&mut text)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut text)?;
    }
    man.render_options_section(&mut text)?;

    let path = (command.get_bin_name()).and_then(|name| name.strip_prefix("rdfship "));
    let mut sections = vec![help::examples(path.unwrap_or_default())];
    if path.is_none() {
        sections.extend(help::reference(command));
    }
    let mut roff = Roff::new();
    for (heading, entries) in sections {
        roff.control("SH", [&*heading.to_uppercase()]);
        // Commands and names must be neither hyphenated nor stretched.
        roff.control("nh", []).control("na", []);
        for (term, explanation) in entries {
            roff.control("TP", [])
                .text([bold(term)])
                .text([roman(explanation)]);
        }
    }
    if path.is_some() {
        roff.control("SH", ["SEE ALSO"]);
        roff.text([
            bold("rdfship"),
            roman("(1), for exit codes and the environment"),
        ]);
    }
    roff.to_writer(&mut text)?;
    Ok((man.get_filename(), text))
}
