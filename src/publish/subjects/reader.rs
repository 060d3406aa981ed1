//! Asks a graph store about one batch of subjects, and works out the change to them.

use super::difference::Comparer;
use super::gather::{Subject, push_triple};
use super::held::{Closure, Held, MAX_DEPTH, check_depth, is_skolem_iri, nested_nodes};
use crate::Result;
use crate::dataset::Key;
use crate::statement::{Graph, triple};
use crate::store::{Links, Store};
use foldhash::HashSet;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The subjects in a query, times the square of its depth.
const QUERY_SIZE: usize = 2000;

/// The change to one batch of subjects. Each triple is followed by a line end.
#[derive(Default)]
pub(super) struct Edit {
    /// The subjects' own statements that go.
    pub remove: Vec<u8>,
    /// The statements of the nested nodes that those lead to, and all links to these nodes.
    pub nested: Vec<u8>,
    /// How deep the blank nodes among them go.
    pub depth: u8,
    pub insert: Vec<u8>,
    /// How many of the insertions are new to the graph.
    pub added: u64,
    /// Of the insertions without their stamps, which differ from run to run.
    pub digest: u128,
}

pub(super) struct Reader<'a> {
    store: &'a Store,
    comparer: Comparer,
    key: &'a Key,
    /// The depth to ask for first, as most subjects of an earlier batch needed it.
    depth: AtomicU8,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store, comparer: Comparer, key: &'a Key) -> Self {
        Self {
            store,
            comparer,
            key,
            depth: AtomicU8::new(0),
        }
    }

    /// Without a graph, the subjects are known to be new.
    pub fn edit(&self, graph: Option<&Graph>, subjects: &[Subject]) -> Result<Edit> {
        let mut edit = Edit::default();
        let names: Vec<_> = subjects.iter().map(|subject| &*subject.name).collect();
        self.read(graph, &names, Links::Outgoing, |index, closure, held| {
            self.compare(&subjects[index], closure, held, &mut edit);
        })?;
        self.follow_skolem_iris(graph, &mut edit)?;
        Ok(edit)
    }

    /// Gives each subject, by its index, with all that its blank nodes lead to.
    fn read(
        &self,
        graph: Option<&Graph>,
        names: &[&[u8]],
        links: Links,
        mut each: impl FnMut(usize, &Closure<'_>, &Held<'_>),
    ) -> Result<()> {
        let (mut pending, mut depth) = (Vec::from_iter(0..names.len()), self.depth.load(Relaxed));
        while !pending.is_empty() {
            let mut deeper = Vec::new();
            // A query names its subjects again for each level.
            for indexes in pending.chunks(QUERY_SIZE / usize::from(depth.max(1)).pow(2)) {
                let asked: Vec<_> = indexes.iter().map(|&index| names[index]).collect();
                let text = graph.map(|graph| self.store.describe(graph, &asked, links, depth));
                let text = text.transpose()?.unwrap_or_default();
                let held = Held::new(triple::lines(&text));
                for &index in indexes {
                    let closure = held.closure(&[names[index]]);
                    match check_depth(names[index], closure.depth)? <= depth {
                        true => each(index, &closure, &held),
                        false => deeper.push(index),
                    }
                }
            }
            if deeper.len() > names.len() / 2 {
                self.depth.fetch_max((depth + 1).min(2), Relaxed);
            }
            (pending, depth) = (deeper, (2 * depth).clamp(1, MAX_DEPTH));
        }
        Ok(())
    }

    fn compare(&self, subject: &Subject, closure: &Closure<'_>, held: &Held<'_>, edit: &mut Edit) {
        let Some(difference) = self.comparer.compare(subject, &closure.triples) else {
            return;
        };
        (difference.cut()).for_each(|triple| push_triple(&mut edit.remove, triple));
        if !difference.removed_nested.is_empty() {
            edit.note_blank_nodes(closure, held);
        }
        let added = difference.added.iter().chain(&difference.added_nested);
        for triple in added.clone().copied().chain(difference.endangered()) {
            edit.digest = edit.digest.wrapping_add(self.key.hash(triple));
            push_triple(&mut edit.insert, triple);
        }
        (difference.stamp.iter()).for_each(|stamp| push_triple(&mut edit.insert, stamp));
        edit.added += (added.count() + difference.stamp.iter().len()) as u64;
    }

    /// These can be asked for by name, so they are read level by level, to any depth.
    fn follow_skolem_iris(&self, graph: Option<&Graph>, edit: &mut Edit) -> Result<()> {
        let mut seen = HashSet::default();
        let mut unseen = |triple: &[u8], level: &mut Vec<Vec<u8>>| {
            let iris = nested_nodes(triple::terms(triple)[2]).filter(|node| is_skolem_iri(node));
            level.extend(iris.map(Vec::from).filter(|iri| seen.insert(iri.clone())));
        };
        let mut level = Vec::new();
        (triple::lines(&edit.remove).chain(triple::lines(&edit.nested)))
            .for_each(|triple| unseen(triple, &mut level));
        while !level.is_empty() {
            let names: Vec<_> = level.iter().map(|iri| &iri[..]).collect();
            let mut next = Vec::new();
            self.read(graph, &names, Links::Both, |index, closure, held| {
                (closure.triples.iter()).for_each(|triple| unseen(triple, &mut next));
                edit.note_node(names[index], held);
                edit.note_blank_nodes(closure, held);
            })?;
            level = next;
        }
        Ok(())
    }
}

impl Edit {
    fn note_node(&mut self, node: &[u8], held: &Held<'_>) {
        (held.about(node).iter().chain(held.links_to(node)))
            .for_each(|triple| push_triple(&mut self.nested, triple));
    }

    fn note_blank_nodes(&mut self, closure: &Closure<'_>, held: &Held<'_>) {
        (closure.nodes.iter()).for_each(|node| self.note_node(node, held));
        self.depth = self.depth.max(closure.depth as u8);
    }
}
