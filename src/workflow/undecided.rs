//! Statements that passed a filter, but go if a blank node in them turns out to be an orphan.
//!
//! What refers to a node may lie anywhere in the input, so they wait on disk until its end. Most
//! need not: a node is safe once a statement that was passed on has referred to it.

use super::orphans::{Fact, Facts, Node};
use crate::dataset::{PartWriter, Parts};
use crate::sort::{Peeker, Sorted};
use crate::statement::{Block, BlockSink, Statement, triple};
use crate::{Resources, Result};

/// The blank nodes that the current block has shown to be safe.
pub(super) type Anchored<'a> = foldhash::HashSet<&'a [u8]>;

/// One thread's share, for one filter.
pub(super) struct Undecided {
    held: PartWriter,
    facts: Facts,
    keeps_loose_nodes: bool,
}

/// The blank nodes that a statement is about, its subject first, and the one that it refers to.
fn blank_nodes<'a>(
    block: &Block<'a>,
    statement: &Statement,
) -> (impl Iterator<Item = &'a [u8]> + use<'a>, Option<&'a [u8]>) {
    let (triple, start) = (block.triple(statement), statement.object as usize);
    let graph = block.graphs[statement.graph as usize].as_bytes();
    let object = Some(&triple[start..]).filter(|object| object.starts_with(b"_"));
    // Only a triple term makes it worth looking past the subject.
    let searched = match triple {
        _ if triple[start..].starts_with(b"<<") => triple,
        [b'_', ..] => &triple[..start],
        _ => &[],
    };
    let owners = triple::blank_nodes(searched).map(|range| &searched[range]);
    (
        owners.chain(graph.starts_with(b"_").then_some(graph)),
        object,
    )
}

impl Undecided {
    pub fn new(keeps_loose_nodes: bool, resources: &Resources) -> Self {
        Self {
            held: PartWriter::new(resources),
            facts: Facts::new(resources),
            keeps_loose_nodes,
        }
    }

    /// Takes note of the object of a statement that was dropped.
    pub fn cut(&mut self, object: &[u8]) -> Result<()> {
        match object {
            [b'_', ..] => self.facts.add(object, Fact::Cut),
            _ => Ok(()),
        }
    }

    /// Says whether a statement that passed can go on now, and holds it if not.
    pub fn admit<'a>(
        &mut self,
        block: &Block<'a>,
        statement: &Statement,
        anchored: &mut Anchored<'a>,
    ) -> Result<bool> {
        let (mut owners, object) = blank_nodes(block, statement);
        if owners.all(|node| anchored.contains(node)) {
            if let Some(object) = object
                && anchored.insert(object)
            {
                self.facts.add(object, Fact::Anchored)?;
            }
            return Ok(true);
        }
        let triple = block.triple(statement);
        if !self.keeps_loose_nodes {
            self.cut(triple::terms(triple)[0])?;
        }
        self.held.begin_block(block.sequence)?;
        (self.held).push(0, triple, &block.graphs[statement.graph as usize]);
        Ok(false)
    }

    /// At the end of the filter's input: gives the sinks what all threads held, but for orphans.
    pub fn release(
        shares: Vec<Self>,
        sinks: &mut [impl BlockSink],
        resources: &Resources,
    ) -> Result<()> {
        let (held, mut surveys): (Vec<_>, Vec<_>) = (shares.into_iter())
            .map(|share| (share.held, Survey(share.facts)))
            .unzip();
        let held = Parts::join(held, resources)?;
        if held.bytes(0)? == 0 || !surveys.iter().any(|survey| survey.0.has_cuts()) {
            return held.play(0, sinks);
        }
        held.play(0, &mut surveys)?;
        let facts = surveys.into_iter().map(|survey| survey.0);
        let orphaned = Facts::orphaned(facts, resources)?;
        let mut sinks: Vec<_> = (sinks.iter_mut())
            .map(|sink| Without(&orphaned, sink))
            .collect();
        held.play(0, &mut sinks)
    }
}

/// Adds the facts of the held statements.
struct Survey(Facts);

impl BlockSink for Survey {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        for (statement, index) in block.statements.iter().zip(0..) {
            let (owners, mut object) = blank_nodes(block, statement);
            for owner in owners {
                self.0.add(owner, Fact::Owns([block.sequence, index]))?;
                if let Some(object) = object.take() {
                    self.0.add(owner, Fact::RefersTo(Node::of(object)))?;
                }
            }
        }
        Ok(())
    }
}

/// Leaves out the statements at these places.
struct Without<'a, S>(&'a Sorted<[u64; 2]>, &'a mut S);

impl<S: BlockSink> BlockSink for Without<'_, S> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        let bounds = (Some([block.sequence, 0]), Some([block.sequence + 1, 0]));
        let mut places = Peeker::new(self.0.range(&bounds)?);
        let mut kept = Vec::new();
        for (statement, index) in block.statements.iter().zip(0..) {
            while places.next_if(|place| place[1] < index)?.is_some() {}
            if places.peek()?.is_none_or(|place| place[1] != index) {
                kept.push(*statement);
            }
        }
        let statements = &kept;
        self.1.take(&Block {
            statements,
            ..*block
        })
    }
}
