//! Follows blank nodes through some triples.

use crate::statement::triple;
use crate::{Error, Result};
use foldhash::{HashMap, HashSet};

/// Each level makes the queries longer, by more than the one before. Virtuoso refuses 32.
pub(super) const MAX_DEPTH: u8 = 16;

/// Triples by subject.
#[derive(Default)]
pub(super) struct Held<'a> {
    by_subject: HashMap<&'a [u8], Vec<&'a [u8]>>,
    /// By blank node: the subjects that link to it.
    referrers: HashMap<&'a [u8], Vec<&'a [u8]>>,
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
            let links = object.starts_with(b"_");
            if (links || subject.starts_with(b"_")) && !seen.insert(triple) {
                continue;
            }
            held.by_subject.entry(subject).or_default().push(triple);
            if links {
                held.referrers.entry(object).or_default().push(subject);
            }
        }
        held
    }

    pub fn closure(&self, subjects: &[&[u8]]) -> Closure<'a> {
        let mut closure = Closure::default();
        let of = |subject: &[u8]| self.by_subject.get(subject).into_iter().flatten();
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

    /// For each subject that is to lose its blank nodes, whether something that stays links to one.
    pub fn shared(&self, losers: &[(&'a [u8], &Closure<'a>)]) -> Vec<bool> {
        let mut shared = vec![false; losers.len()];
        loop {
            let mut going: HashSet<&[u8]> = HashSet::default();
            for ((subject, closure), is_shared) in losers.iter().zip(&shared) {
                going.insert(subject);
                going.extend(closure.nodes.iter().filter(|_| !is_shared));
            }
            let is_needed = |node: &&[u8]| self.referrers[node].iter().any(|s| !going.contains(s));
            let now = (losers.iter().zip(&shared))
                .map(|((_, closure), was)| *was || closure.nodes.iter().any(is_needed));
            let now: Vec<_> = now.collect();
            if now == shared {
                return shared;
            }
            shared = now;
        }
    }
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
