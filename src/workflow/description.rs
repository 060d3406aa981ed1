//! The statements of a workflow's file, by subject, and how messages name its terms.

use crate::source::{Format, Source};
use crate::statement::{Block, BlockSink, triple};
use crate::{Error, ReadOptions, Resources, Result, parse};
use oxrdf::{Term, Triple};
use std::collections::HashMap;
use std::path::Path;
use url::Url;

pub(super) const LARKC: &str = "http://larkc.eu/schema#";
pub(super) const SHIP: &str = "urn:rdfship:";
const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const RDFS: &str = "http://www.w3.org/2000/01/rdf-schema#";
/// Other spellings of the vocabulary's properties.
const ALIASES: [(&str, &str); 3] = [
    ("larkc:pluginConnectsTo", "larkc:connectsTo"),
    ("larkc:hasParameters", "larkc:hasParameter"),
    ("larkc:sparqlQuery", "larkc:query"),
];

/// A subject, with its properties by their [`short`] names, in the order of the file.
pub(super) struct Resource {
    pub term: Term,
    pub properties: Vec<(String, Term)>,
}

impl Resource {
    pub fn values<'a>(&'a self, property: &'a str) -> impl Iterator<Item = &'a Term> {
        let matching = self
            .properties
            .iter()
            .filter(move |(name, _)| name == property);
        matching.map(|(_, value)| value)
    }

    pub fn types(&self) -> Vec<String> {
        self.values("rdf:type").map(shown).collect()
    }
}

pub(super) struct Description {
    pub resources: Vec<Resource>,
    places: HashMap<Term, usize>,
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::Usage(format!("cannot read {}: {error}", path.display()));
        let text = std::fs::read(path).map_err(unreadable)?;
        let options = ReadOptions {
            base: (Url::from_file_path(std::path::absolute(path).map_err(unreadable)?).ok())
                .map(String::from),
            ..ReadOptions::default()
        };
        let source = Source::reader(
            path.display().to_string(),
            Format::Turtle,
            std::io::Cursor::new(text),
        );
        let mut lines = [Lines(Vec::new())];
        parse::read(&[source], &options, &Resources::default(), &mut lines)
            .map_err(|error| Error::Usage(error.to_string()))?;

        let (mut resources, mut places) = (Vec::new(), HashMap::new());
        for statement in oxttl::NTriplesParser::new()
            .lenient()
            .for_slice(&lines[0].0)
        {
            let Triple {
                subject,
                predicate,
                object,
            } = statement.map_err(|error| Error::Usage(error.to_string()))?;
            let place = *places
                .entry(subject.into())
                .or_insert_with_key(|term: &Term| {
                    let (term, properties) = (term.clone(), Vec::new());
                    resources.push(Resource { term, properties });
                    resources.len() - 1
                });
            let name = short(predicate.as_str());
            let alias = ALIASES.iter().find(|(other, _)| *other == name);
            let property = (alias.map_or(name, |(_, name)| (*name).into()), object);
            if !resources[place].properties.contains(&property) {
                resources[place].properties.push(property);
            }
        }
        Ok(Self { resources, places })
    }

    pub fn about(&self, term: &Term) -> Option<&Resource> {
        Some(&self.resources[*self.places.get(term)?])
    }
}

struct Lines(Vec<u8>);

impl BlockSink for Lines {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        (block.statements.iter())
            .for_each(|it| triple::push_line(&mut self.0, block.triple(it), ""));
        Ok(())
    }
}

/// An IRI with the usual prefix, or else in angle brackets.
pub(super) fn short(iri: &str) -> String {
    [
        ("larkc", LARKC),
        ("ship", SHIP),
        ("rdf", RDF),
        ("rdfs", RDFS),
    ]
    .iter()
    .find_map(|(prefix, start)| Some(format!("{prefix}:{}", iri.strip_prefix(start)?)))
    .unwrap_or_else(|| format!("<{iri}>"))
}

pub(super) fn shown(term: &Term) -> String {
    match term {
        Term::NamedNode(iri) => short(iri.as_str()),
        Term::Literal(literal) => literal.value().to_owned(),
        other => other.to_string(),
    }
}

/// A label, or the last part of an IRI. A node in square brackets has none.
pub(super) fn name(term: &Term) -> Option<&str> {
    match term {
        Term::NamedNode(iri) => iri
            .as_str()
            .rsplit(['/', '#', ':', '.'])
            .find(|part| !part.is_empty()),
        Term::BlankNode(node) => Some(node.as_str()).filter(|label| !label.starts_with("z_")),
        Term::Literal(literal) => Some(literal.value()),
        Term::Triple(_) => None,
    }
}

/// The error for a word that is none of `known`, with the nearest of those.
pub(super) fn unknown(
    what: &str,
    word: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Error {
    let plain = |text: &str| {
        text.rsplit([':', '#', '/'])
            .next()
            .unwrap_or_default()
            .to_lowercase()
    };
    let distance = |other: &str| strsim::damerau_levenshtein(&plain(word), &plain(other));
    let nearest = known
        .into_iter()
        .min_by_key(|other| distance(other.as_ref()));
    Error::Usage(match nearest {
        Some(nearest) => format!("unknown {what} {word}; the nearest is {}", nearest.as_ref()),
        None => format!("unknown {what} {word}; there is none"),
    })
}

/// Says where an error arose.
pub(super) fn within(place: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Usage(message) => Error::Usage(format!("{place}: {message}")),
        other => other,
    }
}
