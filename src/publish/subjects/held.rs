//! Follows nested nodes through some triples: blank nodes, and the skolem IRIs that stand for them.

use crate::statement::triple;
use crate::{Error, Result};
use foldhash::{HashMap, HashSet};
use memchr::{memchr, memmem::Finder};
use std::sync::LazyLock;

/// Each level makes the queries longer, by more than the one before. Virtuoso refuses 32.
pub(super) const MAX_DEPTH: u8 = 16;

/// Triples by subject.
#[derive(Default)]
pub(super) struct Held<'a> {
    by_subject: HashMap<&'a [u8], Vec<&'a [u8]>>,
    /// Only where the object is a nested node.
    by_object: HashMap<&'a [u8], Vec<&'a [u8]>>,
}

/// The triples of some subjects and of their blank nodes.
#[derive(Default)]
pub(super) struct Closure<'a> {
    pub triples: Vec<&'a [u8]>,
    pub nodes: HashSet<&'a [u8]>,
    /// The links between a subject and its farthest blank node.
    pub depth: usize,
}

impl<'a> Held<'a> {
    pub fn new(triples: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let (mut held, mut seen) = (Self::default(), HashSet::default());
        for triple in triples {
            let [subject, _, object] = triple::terms(triple);
            if nested_nodes(triple).next().is_some() && !seen.insert(triple) {
                continue;
            }
            held.by_subject.entry(subject).or_default().push(triple);
            if is_nested(object) {
                held.by_object.entry(object).or_default().push(triple);
            }
        }
        held
    }

    pub fn about(&self, subject: &[u8]) -> &[&'a [u8]] {
        self.by_subject.get(subject).map_or(&[], Vec::as_slice)
    }

    pub fn links_to(&self, node: &[u8]) -> &[&'a [u8]] {
        self.by_object.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn closure(&self, subjects: &[&[u8]]) -> Closure<'a> {
        let mut closure = Closure::default();
        let of = |subject: &[u8]| self.about(subject);
        closure.triples.extend(subjects.iter().flat_map(|s| of(s)));
        let mut followed = 0;
        loop {
            let objects = closure.triples[followed..].iter();
            let objects = objects.map(|triple| triple::terms(triple)[2]);
            let level: Vec<_> = objects
                .filter(|object| object.starts_with(b"_") && closure.nodes.insert(object))
                .collect();
            if level.is_empty() {
                return closure;
            }
            followed = closure.triples.len();
            closure.depth += 1;
            closure.triples.extend(level.into_iter().flat_map(of));
        }
    }

    /// These nodes, and the nested nodes of either kind that they lead to.
    pub fn reach(&self, nodes: impl Iterator<Item = &'a [u8]>) -> HashSet<&'a [u8]> {
        let (mut reached, mut pending) = (HashSet::default(), Vec::from_iter(nodes));
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                let objects = self.about(node).iter().map(|it| triple::terms(it)[2]);
                pending.extend(objects.flat_map(nested_nodes));
            }
        }
        reached
    }
}

pub(super) fn is_skolem_iri(term: &[u8]) -> bool {
    static MARK: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("/.well-known/genid/"));
    term.starts_with(b"<") && !term.starts_with(b"<<") && MARK.find(term).is_some()
}

fn is_nested(term: &[u8]) -> bool {
    term.starts_with(b"_") || is_skolem_iri(term)
}

/// Those of a triple or of its object, from left to right, also inside a triple term.
pub(super) fn nested_nodes(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let before_literal = &text[..memchr(b'"', text).unwrap_or(text.len())];
    (before_literal.split(|byte| *byte == b' ')).filter(|term| is_nested(term))
}

pub(super) fn check_depth(subject: &[u8], depth: usize) -> Result<u8> {
    (depth.try_into().ok().filter(|depth| *depth <= MAX_DEPTH)).ok_or_else(|| {
        Error::Refused(format!(
            "the blank nodes of {} nest deeper than the {MAX_DEPTH} levels that can be replaced \
             by subject. Give --overwrite, or --blank-nodes skolemize from the start",
            String::from_utf8_lossy(subject)
        ))
    })
}
