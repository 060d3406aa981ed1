//! The name of a graph.

use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// A named graph, or the default graph.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Graph(Option<Arc<str>>);

impl Graph {
    /// The default graph.
    pub const DEFAULT: Self = Self(None);

    /// The graph with this absolute IRI.
    pub fn named(iri: &str) -> Result<Self> {
        let forbidden = |c: char| c <= ' ' || "<>\"{}|^`\\".contains(c);
        let scheme = iri.split_once(':').map_or("", |(scheme, _)| scheme);
        let has_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && (scheme.chars()).all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        if !has_scheme || iri.contains(forbidden) {
            return Err(Error::Usage(format!(
                "{iri:?} is no graph name. Give an absolute IRI, such as https://example.org/graph, \
                 without angle brackets or spaces"
            )));
        }
        Ok(Self::from_term(&format!("<{iri}>")))
    }

    /// The IRI, unless this is the default graph or a blank node names it.
    pub fn iri(&self) -> Option<&str> {
        self.term().strip_prefix('<')?.strip_suffix('>')
    }

    /// Whether this is the default graph.
    pub fn is_default(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn from_term(term: &str) -> Self {
        Self((!term.is_empty()).then(|| term.into()))
    }

    /// The canonical N-Quads term; empty for the default graph.
    pub(crate) fn term(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    /// The first few names, for a message.
    pub(crate) fn list(graphs: &[Self]) -> String {
        const SHOWN: usize = 10;
        let mut names: Vec<_> = graphs.iter().map(Self::to_string).collect();
        names.sort();
        if names.len() > SHOWN {
            names.truncate(SHOWN);
            names.push(format!("and {} more", graphs.len() - SHOWN));
        }
        names.join(", ")
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.term().starts_with('_')
    }

    /// Whether rdfship keeps its own records in this graph.
    pub(crate) fn is_reserved(&self) -> bool {
        self.term().starts_with("<urn:rdfship:")
    }
}

/// Reads an IRI, or the word `default`.
impl FromStr for Graph {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "default" => Ok(Self::DEFAULT),
            iri => Self::named(iri),
        }
    }
}

/// As its IRI, its blank node's label, or null for the default graph.
impl serde::Serialize for Graph {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = (!self.is_default()).then(|| self.iri().unwrap_or(self.term()));
        name.serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Graph {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Option::<String>::deserialize(deserializer)? {
            None => Ok(Self::DEFAULT),
            Some(label) if label.starts_with("_:") => Ok(Self::from_term(&label)),
            Some(iri) => Self::named(&iri).map_err(serde::de::Error::custom),
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_default() {
            "the default graph"
        } else {
            self.term()
        })
    }
}
