//! Finds the nested nodes that an edit cuts loose, and that nothing else leads to.
//!
//! Each fact is attached to stand-in blank nodes, one for each nested node that it names. Building
//! a dataset of those brings connected facts together, in bounded memory and at any depth.

use super::gather::for_each_group;
use super::held::{Held, is_skolem_iri, nested_nodes};
use crate::dataset::{Dataset, Feed, Intake};
use crate::statement::{Graph, triple};
use crate::{Resources, Result};
use foldhash::HashSet;

/// What is known of a triple. It is the first byte of a fact's literal.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Fact {
    /// The graph holds it.
    Held = b'h',
    /// The edit removes it.
    Cut = b'c',
    /// The input has it, so its nodes stay.
    Wanted = b'w',
}

/// What becomes of a triple that is held and not cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Stays,
    Goes,
}

pub(super) struct Orphans<'a> {
    facts: Feed<'a>,
    intake: &'a Intake,
    graphs: &'a [Graph],
    resources: &'a Resources,
    /// Whether the input may name the same nodes as the graph, which blank nodes cannot.
    has_skolem_iris: bool,
}

impl<'a> Orphans<'a> {
    /// `intake` must give canonical labels, and number the graphs as `graphs` does.
    pub fn new(intake: &'a Intake, graphs: &'a [Graph], resources: &'a Resources) -> Self {
        Self {
            facts: Feed::new(intake, resources),
            intake,
            graphs,
            resources,
            has_skolem_iris: false,
        }
    }

    /// Notes a triple of the graph. All that name a node which may go must be noted; others are
    /// ignored.
    pub fn hold(&mut self, graph: usize, triple: &[u8]) -> Result<()> {
        self.note(graph, Fact::Held, triple)
    }

    /// Notes a triple that the edit removes.
    pub fn cut(&mut self, graph: usize, triple: &[u8]) -> Result<()> {
        self.note(graph, Fact::Cut, triple)
    }

    fn note(&mut self, graph: usize, fact: Fact, triple: &[u8]) -> Result<()> {
        let mut first = None;
        for node in nested_nodes(triple) {
            self.has_skolem_iris |= is_skolem_iri(node);
            let stand_in = format!("_:n{graph}x{:x}", self.intake.key.hash(node));
            let line = match &first {
                None => [stand_in.as_bytes(), b" <:> \"", &[fact as u8], triple].concat(),
                Some(first) => format!("{first} <:> {stand_in}").into_bytes(),
            };
            self.facts.push(&self.graphs[graph], &line)?;
            first.get_or_insert(stand_in);
        }
        Ok(())
    }

    /// Gives each triple that was held and not cut once, with its graph.
    pub fn finish(
        mut self,
        input: &Dataset,
        mut each: impl FnMut(usize, &[u8], Fate) -> Result<()>,
    ) -> Result<()> {
        if self.has_skolem_iris {
            for_each_group(input, self.resources, |items, text| {
                let named = |triple: &&[u8]| nested_nodes(triple).any(is_skolem_iri);
                (triple::lines(text).filter(named))
                    .try_for_each(|triple| self.note(items[0].graph as usize, Fact::Wanted, triple))
            })?;
        }
        for_each_group(&self.facts.finish()?, self.resources, |items, text| {
            (fates(text).into_iter())
                .try_for_each(|(triple, fate)| each(items[0].graph as usize, triple, fate))
        })
    }
}

/// Judges one group of connected facts.
fn fates(facts: &[u8]) -> Vec<(&[u8], Fate)> {
    let [mut held, cut, wanted] = [Fact::Held, Fact::Cut, Fact::Wanted].map(|fact| {
        let literals = triple::lines(facts).map(|line| triple::terms(line)[2]);
        Vec::from_iter(literals.filter_map(|literal| literal.strip_prefix(&[b'"', fact as u8])))
    });
    let is_cut: HashSet<_> = cut.iter().collect();
    held.retain(|triple| !is_cut.contains(triple));
    let links = Held::new(held.iter().copied());

    let targets = |triple| nested_nodes(triple::terms(triple)[2]);
    let loose = links.reach(cut.iter().copied().flat_map(targets));
    let is_firm = |triple: &&[u8]| !loose.contains(triple::terms(triple)[0]);
    let anchors = held.iter().copied().filter(is_firm).flat_map(targets);
    let needed = links.reach(anchors.chain(wanted.iter().copied().flat_map(nested_nodes)));
    let fate = |triple| match is_firm(&triple) || needed.contains(triple::terms(triple)[0]) {
        true => (triple, Fate::Stays),
        false => (triple, Fate::Goes),
    };
    held.iter().copied().map(fate).collect()
}
