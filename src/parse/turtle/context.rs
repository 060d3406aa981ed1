//! The prefixes and base in force at some point of a document.

use foldhash::HashMap;
use oxiri::Iri;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::parse) struct Context {
    pub(super) base: Option<Iri<String>>,
    pub(super) prefixes: HashMap<Box<[u8]>, Namespace>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Namespace {
    /// The start of every term in it: `<` and the IRI.
    pub opening: String,
    /// Whether any local name in plain ASCII makes a valid IRI of it.
    pub is_safe: bool,
}

impl Namespace {
    pub fn new(iri: &str) -> Self {
        let ends_after_host = |iri: Iri<&str>| {
            let tail = iri.query().or(iri.fragment());
            iri.authority().is_none() || !iri.path().is_empty() || tail.is_some()
        };
        Self {
            opening: format!("<{iri}"),
            is_safe: Iri::parse(iri).is_ok_and(ends_after_host),
        }
    }

    pub fn iri(&self) -> &str {
        &self.opening[1..]
    }
}

impl Context {
    pub fn new(base: Option<String>) -> Self {
        Self {
            base: base.and_then(|base| Iri::parse(base).ok()),
            prefixes: HashMap::default(),
        }
    }

    pub fn prefixes(&self) -> impl Iterator<Item = (String, String)> {
        (self.prefixes.iter())
            .map(|(name, space)| (String::from_utf8_lossy(name).into(), space.iri().into()))
    }
}
