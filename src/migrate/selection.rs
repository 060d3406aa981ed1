//! `--only` and `--exclude`, which take both parts and names.

use super::Part;
use crate::{Error, Result};
use globset::{Glob, GlobMatcher};

const PARTS: [(&str, Part); 8] = [
    ("graphs", Part::Graph),
    ("metadata", Part::Metadata),
    ("avatar", Part::Avatar),
    ("prefixes", Part::Prefix),
    ("assets", Part::Asset),
    ("services", Part::Service),
    ("queries", Part::Query),
    ("stories", Part::Story),
];

pub(super) struct Selection {
    only: List,
    exclude: List,
}

#[derive(Default)]
struct List {
    parts: Vec<Part>,
    names: Vec<GlobMatcher>,
}

impl List {
    fn new(words: &[String]) -> Result<Self> {
        let mut list = Self::default();
        for word in words {
            match PARTS.iter().find(|(name, _)| name == word) {
                Some(&(_, part)) => list.parts.push(part),
                None => {
                    let glob = Glob::new(word).map_err(|error| Error::Usage(error.to_string()))?;
                    list.names.push(glob.compile_matcher());
                }
            }
        }
        Ok(list)
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|glob| glob.is_match(name))
    }
}

impl Selection {
    pub fn new(only: &[String], exclude: &[String]) -> Result<Self> {
        Ok(Self {
            only: List::new(only)?,
            exclude: List::new(exclude)?,
        })
    }

    /// A slip of the finger must not copy what was meant to stay behind.
    pub fn check_names(&self, names: &[&String]) -> Result<()> {
        let mut globs = self.only.names.iter().chain(&self.exclude.names);
        match globs.find(|glob| !names.iter().any(|name| glob.is_match(name))) {
            None => Ok(()),
            Some(glob) => Err(Error::Usage(format!(
                "{:?} matches no dataset, query or story of the source, and is none of {}",
                glob.glob().glob(),
                PARTS.map(|(name, _)| name).join(", ")
            ))),
        }
    }

    pub fn takes_part(&self, part: Part) -> bool {
        (self.only.parts.is_empty() || self.only.parts.contains(&part))
            && !self.exclude.parts.contains(&part)
    }

    pub fn takes(&self, name: &str) -> bool {
        (self.only.names.is_empty() || self.only.has(name)) && !self.excludes(name)
    }

    pub fn excludes(&self, name: &str) -> bool {
        self.exclude.has(name)
    }
}
