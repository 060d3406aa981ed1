//! A plugin's parameters. Those of the built-in plugins are the command line's flags.

use super::description::{SHIP, short, unknown};
use crate::{Error, Result};
use clap::{Arg, ArgAction, Command};
use oxrdf::Term;
use std::path::{Path, PathBuf};
use url::Url;

const QUERY: &str = "larkc:query";

/// The parameters that a workflow gives a plugin.
#[derive(Debug, Clone, Default)]
pub struct Parameters {
    /// By short name, in the order of the file.
    given: Vec<(String, String)>,
    folder: PathBuf,
}

impl Parameters {
    pub(super) fn new(given: Vec<(String, Term)>, folder: &Path) -> Result<Self> {
        let text = |(name, value): (String, Term)| {
            let text = match value {
                Term::Literal(literal) => literal.value().to_owned(),
                // `<dump.nt>` is resolved against the file's own address.
                Term::NamedNode(iri)
                    if matches!(&*name, "ship:from" | "ship:to" | "ship:rejects") =>
                {
                    let file = Url::parse(iri.as_str())
                        .ok()
                        .filter(|url| url.scheme() == "file");
                    let path = file.and_then(|url| url.to_file_path().ok());
                    path.map_or(iri.into_string(), |path| path.display().to_string())
                }
                Term::NamedNode(iri) => iri.into_string(),
                _ => {
                    return Err(Error::Usage(format!(
                        "{name} takes text or an IRI. For several, divide them by commas"
                    )));
                }
            };
            Ok((name, text))
        };
        Ok(Self {
            given: given.into_iter().map(text).collect::<Result<_>>()?,
            folder: folder.to_owned(),
        })
    }

    /// The values of a parameter, named as it was registered: the text of each literal, or its IRI.
    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.with_name(full_name(name))
    }

    /// The query of an endpoint's request, or else that of `larkc:query`.
    pub fn query(&self) -> Option<&str> {
        self.with_name(QUERY.into()).next()
    }

    /// Where relative paths start.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn with_name(&self, name: String) -> impl Iterator<Item = &str> {
        let matching = self.given.iter().filter(move |(other, _)| *other == name);
        matching.map(|(_, value)| value.as_str())
    }

    pub(super) fn set_query(&mut self, query: &str) {
        self.given.retain(|(name, _)| name != QUERY);
        self.given.push((QUERY.into(), query.into()));
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.given.iter().map(|(name, _)| name.as_str())
    }

    /// Fails on a parameter that is not among `known`, which are short names.
    pub(super) fn check(&self, mut known: Vec<String>, takes_query: bool) -> Result<()> {
        known.extend(takes_query.then(|| QUERY.into()));
        if self.with_name(QUERY.into()).count() > 1 {
            return Err(Error::Usage("it has more than one query".into()));
        }
        match self
            .names()
            .find(|name| !known.iter().any(|other| other == name))
        {
            Some(name) => Err(unknown("parameter", name, known)),
            None => Ok(()),
        }
    }

    /// Reads the parameters as flags: `ship:maxDelete 5` is `--max-delete=5`.
    pub(super) fn flags<A: clap::Args>(&self, takes_query: bool) -> Result<A> {
        let command = Command::new("")
            .no_binary_name(true)
            .disable_help_flag(true);
        let mut command = A::augment_args(command);
        command.build();
        let mut flags: Vec<_> = (command.get_arguments().cloned())
            .filter_map(|flag| Some((format!("--{}", flag.get_long()?), flag)))
            .collect();
        // So that no flag is taken for the start of a longer one.
        flags.sort_by_key(|(long, _)| std::cmp::Reverse(long.len()));
        self.check(
            flags.iter().map(|(long, _)| parameter_for(long)).collect(),
            takes_query,
        )?;

        let mut words = Vec::new();
        for (name, value) in &self.given {
            if let Some((long, flag)) = flags.iter().find(|(long, _)| parameter_for(long) == *name)
            {
                words.extend(self.word(long, flag, value)?);
            }
        }
        let parsed =
            (command.try_get_matches_from(words)).and_then(|matches| A::from_arg_matches(&matches));
        parsed.map_err(|error| {
            let text = error.render().to_string();
            let cause = text
                .trim_start_matches("error: ")
                .split("\n\n")
                .next()
                .unwrap_or_default();
            let cause = cause
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .replace("argument", "parameter");
            Error::Usage((flags.iter()).fold(cause, |text, (long, _)| {
                text.replace(long, &parameter_for(long))
            }))
        })
    }

    fn word(&self, long: &str, flag: &Arg, value: &str) -> Result<Option<String>> {
        let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
        let may_be_bare = flag
            .get_num_args()
            .is_some_and(|count| count.min_values() == 0);
        let is_path = matches!(flag.get_value_names(), Some([name]) if name == "FILE");
        Ok(match value {
            "true" if may_be_bare => Some(long.into()),
            "false" if may_be_bare => None,
            _ if is_switch => {
                return Err(Error::Usage(format!(
                    "{} is true or false",
                    parameter_for(long)
                )));
            }
            _ if is_path => Some(format!("{long}={}", self.folder.join(value).display())),
            _ => Some(format!("{long}={value}")),
        })
    }
}

/// A registered name is an IRI, or a word in the namespace of `ship:`.
pub(super) fn full_name(name: &str) -> String {
    match name.contains(':') {
        true => short(name),
        false => short(&format!("{SHIP}{name}")),
    }
}

fn parameter_for(flag: &str) -> String {
    let mut words = flag.trim_start_matches('-').split('-');
    let first = words.next().unwrap_or_default();
    let rest: String = words
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect();
    format!("ship:{first}{rest}")
}
