//! Compares one subject's new statements with its old ones.

use super::gather::Subject;
use crate::dataset::{Respell, group_of, push_respelt, shape_by_value};
use crate::deliver::Abilities;
use crate::publish::PublishOptions;
use crate::statement::triple;
use crate::store::spelling;
use foldhash::HashSet;
use std::borrow::Cow;

const LAST_MODIFIED: &str = "<http://www.sdshare.org/2012/extension/lastmodified>";

pub(super) struct Comparer {
    respell: Respell,
    /// The predicate and object that a changed entity gets.
    stamp: Option<String>,
    /// Whether all subjects count as changed.
    full: bool,
}

/// How a subject changes.
#[derive(Default)]
pub(super) struct Difference<'a> {
    /// Statements without blank nodes.
    pub removed: Vec<&'a [u8]>,
    pub added: Vec<&'a [u8]>,
    pub kept: Vec<&'a [u8]>,
    /// If the statements with blank nodes differ, all of them go and come.
    pub removed_nested: Vec<&'a [u8]>,
    pub added_nested: Vec<&'a [u8]>,
    pub kept_nested: Vec<&'a [u8]>,
    pub stamp: Option<Vec<u8>>,
}

impl Comparer {
    pub fn new(abilities: &Abilities, options: &PublishOptions) -> Self {
        let now = jiff::Timestamp::now();
        let stamp =
            format!(" {LAST_MODIFIED} \"{now:.3}\"^^<http://www.w3.org/2001/XMLSchema#dateTime>");
        Self {
            // Not the destination's own, which may take `1` for `true` and so miss a change.
            respell: (abilities.respell).map_or(|_, _| None, |_| spelling::by_value),
            stamp: (!options.no_sdshare).then_some(stamp),
            full: options.full,
        }
    }

    /// Nothing if the subject is as it should be.
    pub fn compare<'a>(&self, subject: &'a Subject, old: &[&'a [u8]]) -> Option<Difference<'a>> {
        let stamp = self.stamp.as_ref().filter(|_| subject.is_entity);
        let split = |triples: &mut dyn Iterator<Item = &'a [u8]>| {
            let (mut ground, mut nested, mut stamps) = (Vec::new(), Vec::new(), Vec::new());
            for triple in triples {
                if group_of(triple).is_some() {
                    nested.push(triple);
                } else if stamp.is_some() && triple::terms(triple)[1] == LAST_MODIFIED.as_bytes() {
                    stamps.push(triple);
                } else {
                    ground.push((self.by_value(triple), triple));
                }
            }
            (ground, nested, stamps)
        };
        let (old, old_nested, old_stamps) = split(&mut old.iter().copied());
        let (new, new_nested, _) = split(&mut triple::lines(&subject.new));

        let mut difference = Difference::default();
        let [in_old, in_new] = [&old, &new].map(|side| -> HashSet<_> {
            let values = side.iter().map(|(value, _)| &**value);
            values.filter(|_| !self.full).collect()
        });
        let gone = old.iter().filter(|(value, _)| !in_new.contains(&**value));
        difference.removed.extend(gone.map(|(_, triple)| *triple));
        for (value, triple) in &new {
            match in_old.contains(&**value) {
                true => difference.kept.push(triple),
                false => difference.added.push(triple),
            }
        }
        let shape = |triples: &[&[u8]]| match triples {
            [] => 0,
            _ => shape_by_value(triples.iter().copied(), self.respell),
        };
        if self.full || subject.is_sharing || shape(&old_nested) != shape(&new_nested) {
            (difference.removed_nested, difference.added_nested) = (old_nested, new_nested);
        } else {
            difference.kept_nested = old_nested;
        }
        let changes = [
            &difference.removed,
            &difference.added,
            &difference.removed_nested,
            &difference.added_nested,
        ];
        if changes.iter().all(|triples| triples.is_empty()) && !subject.is_sharing {
            return None;
        }
        difference.removed.extend(old_stamps);
        difference.stamp = stamp.map(|stamp| [&subject.name, stamp.as_bytes()].concat());
        Some(difference)
    }

    fn by_value<'a>(&self, triple: &'a [u8]) -> Cow<'a, [u8]> {
        if !triple::is_typed(triple::terms(triple)[2]) {
            return triple.into();
        }
        let mut respelt = Vec::with_capacity(triple.len());
        push_respelt(&mut respelt, triple, self.respell);
        respelt.into()
    }
}

impl<'a> Difference<'a> {
    /// The subject's own statements that go. Those of its blank nodes may have to stay for others.
    pub fn cut(&self) -> impl Iterator<Item = &'a [u8]> {
        let links = self.removed_nested.iter().filter(|it| it.starts_with(b"<"));
        self.removed.iter().chain(links).copied()
    }

    /// The typed literals that a store may remove along with another of their predicate.
    pub fn endangered(&self) -> impl Iterator<Item = &'a [u8]> {
        let typed_predicate = |triple: &&'a [u8]| {
            let [_, predicate, object] = triple::terms(triple);
            triple::is_typed(object).then_some(predicate)
        };
        let hit: HashSet<_> = self.removed.iter().filter_map(typed_predicate).collect();
        let kept = self.kept.iter().copied();
        kept.filter(move |triple| typed_predicate(triple).is_some_and(|p| hit.contains(p)))
    }
}
