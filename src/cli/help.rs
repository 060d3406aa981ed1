//! What `--help` and the manual say besides the flags.

use clap::Command;

/// A heading, and terms with their explanations.
pub type Section = (&'static str, Vec<(String, String)>);

/// How many of the examples `rdfship --help` shows.
const FIRST_EXAMPLES: usize = 4;

/// A subcommand shows those that start with its name.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &str)] = &[
    ("Replace a graph; from the second night on, only the change is sent",
     "publish dump.nt.gz --to http://127.0.0.1:7878/store --graph urn:example:g --overwrite"),
    ("See what a publish to the remote prod of rdfship.toml would change", "publish dump.nq.gz --to prod: --overwrite --dry-run"),
    ("Convert and deduplicate", "publish a.ttl b.nq.zst --to all.nq.gz"),
    ("Compare two dumps", "diff monday.nt.gz tuesday.nt.gz -o change.rdfp"),
    ("Publish to TriplyDB, and bring its services up to date", "publish dump.nq.gz --to triplydb:acme/people --overwrite --sync-services"),
    ("Load a dump that is too large for one commit", "publish huge.nq.zst --to prod: --overwrite --batch"),
    ("Publish the rows of a table", "publish people.csv --to prod: --base https://example.org/ --vocab http://schema.org/"),
    ("Compare a store with a dump", "diff store:http://127.0.0.1:7878/store dump.nq.gz"),
    ("Validate a dump and a folder", "check dump.nt.gz ontologies/"),
    ("Collect all faulty statements", "check dump.nt.gz --strict --skip-invalid --rejects faulty.nt"),
    ("List all destinations", "status"),
    ("Show one destination, for a script", "status prod: --json"),
    ("Look for changes that others made", "verify prod:"),
    ("Undo such changes in one graph", "verify prod: --graph https://example.org/g --repair"),
    ("Go back to the dump before; a second rollback returns", "rollback prod:"),
    ("Send only changes from now on, after a bulk load", "adopt dump.nt.gz --to prod: --graph https://example.org/g"),
    ("Free the disk space of a destination that is no longer published to", "forget http://127.0.0.1:7878/store"),
    ("Copy a dataset from the remote old to the remote new", "migrate old:acme/people new:acme/people"),
    ("See what copying a whole account would do", "migrate old:acme/ new:acme/ --dry-run"),
    ("List the assets of a dataset", "asset list triplydb:acme/people"),
    ("Download the tables of a dataset into a folder", "asset get 'triplydb:acme/people/assets/*.csv' -o tables/"),
    ("Upload two files", "asset put logo.png notes.txt --to triplydb:acme/people"),
    ("Check a workflow and draw its plan", "run flow.ttl --dry-run"),
    ("Run one path of a workflow", "run flow.ttl --path nightly"),
    ("Serve a workflow to those who have the token in RDFSHIP_SERVE_TOKEN", "serve flow.ttl --bind 127.0.0.1:8183"),
    ("Install completion for bash", "completions bash > ~/.local/share/bash-completion/completions/rdfship"),
    ("Read the main page", "man | man -l -"),
    ("Install all pages", "man ~/.local/share/man/man1"),
];

#[rustfmt::skip]
const EXIT_CODES: &[(&str, &str)] = &[
    ("0", "Done"),
    ("1", "diff or verify found differences"),
    ("2", "Wrong usage or configuration"),
    ("3", "Bad or unreadable input"),
    ("4", "A destination or the state folder failed"),
    ("5", "Refused by a guard: empty input, --max-delete, --commit-limit, or another run's lock"),
    ("130, 143", "Stopped by SIGINT, SIGTERM"),
];

/// Those that stand for no flag.
#[rustfmt::skip]
const VARIABLES: &[(&str, &str)] = &[
    ("RDFSHIP_PASSWORD", "The password for --user"),
    ("RDFSHIP_TOKEN", "A bearer token for a store that is given by its URL"),
    ("RDFSHIP_SERVE_TOKEN", "The bearer token that serve asks for"),
    ("TRIPLYDB_TOKEN", "The token for triplydb:, which also gives the instance and the account"),
    ("TRIPLYDB_URL", "The instance, in place of the token's"),
    ("http_proxy, https_proxy", "The proxy; all_proxy and no_proxy count too"),
];

/// Each example of the subcommand with this path, such as `asset get`. The empty path has all.
pub fn examples(path: &str) -> Section {
    let own = EXAMPLES.iter().filter(|(_, line)| line.starts_with(path));
    let entries = own.map(|(what, line)| (format!("{what}:"), format!("rdfship {line}")));
    ("Examples", entries.collect())
}

/// The sections that hold for all subcommands.
pub fn reference(root: &Command) -> [Section; 2] {
    let owned = |(term, text): &(&str, &str)| ((*term).to_owned(), (*text).to_owned());
    let mut variables: Vec<_> = VARIABLES.iter().map(owned).collect();
    let commands = std::iter::once(root).chain(root.get_subcommands());
    for flag in commands.flat_map(Command::get_arguments) {
        if let (Some(variable), Some(long)) = (flag.get_env(), flag.get_long()) {
            variables.push((
                variable.display().to_string(),
                format!("The default for --{long}"),
            ));
        }
    }
    variables.sort();
    variables.dedup();
    [
        ("Exit codes", EXIT_CODES.iter().map(owned).collect()),
        ("Environment", variables),
    ]
}

/// Adds the sections to the help of the command and of all its subcommands.
pub fn complete(root: Command) -> Command {
    let mut first = examples("");
    first.1.truncate(FIRST_EXAMPLES);
    let [codes, variables] = reference(&root).map(in_columns);
    let text = format!("{}\n{codes}\n{variables}", in_pairs(first));
    (root.after_help(text)).mut_subcommands(|command| with_examples(command, ""))
}

fn with_examples(command: Command, parent: &str) -> Command {
    let path = format!("{parent}{}", command.get_name());
    (command.after_help(in_pairs(examples(&path))))
        .mut_subcommands(|inner| with_examples(inner, &format!("{path} ")))
}

fn in_pairs((heading, entries): Section) -> String {
    let lines = entries
        .iter()
        .map(|(term, text)| format!("  {term}\n    {text}\n"));
    format!("{heading}:\n{}", lines.collect::<String>())
}

fn in_columns((heading, entries): Section) -> String {
    let width = entries.iter().map(|it| it.0.len()).max().unwrap_or(0);
    let lines = entries
        .iter()
        .map(|(term, text)| format!("  {term:width$}  {text}\n"));
    format!("{heading}:\n{}", lines.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    #[test]
    fn every_example_is_a_valid_command_line() {
        for (_, line) in examples("").1 {
            let words = line
                .split(' ')
                .take_while(|word| !["|", ">"].contains(word));
            if let Err(error) = crate::cli::Arguments::try_parse_from(words) {
                panic!("{line}: {error}");
            }
        }
    }
}
