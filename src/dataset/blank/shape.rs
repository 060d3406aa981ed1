//! The shape of a group: a hash of its statements that ignores their labels and their order.
//!
//! The hash covers the whole renumbered group, so different groups never share a shape. If the
//! numbering is not canonical, equal groups get different shapes and merely count as changed.
//! Snapshots and skolem IRIs hold shapes, so the calculation is part of both formats.

use super::groups::{Group, Groups};
use super::lines::Line;
use super::numbering::{Fact, Numbering};
use crate::dataset::respell::{Respell, push_respelt};
use crate::statement::Graph;
use sha2::{Digest, Sha256};
use twox_hash::XxHash3_64;

/// Works out shapes, reusing its buffers.
#[derive(Default)]
pub(super) struct Shaper {
    facts: Vec<Fact>,
    nodes: Vec<u32>,
    /// The facts' text with `_` for each label, and the graph's name.
    bare: Vec<u8>,
    hashed: Vec<u8>,
    numbering: Numbering,
}

impl Shaper {
    pub fn shape(&mut self, group: &Group<'_, '_>, graphs: &[Graph]) -> u128 {
        self.strip_labels(group, graphs);
        self.sort_facts();
        let (nodes, bare) = (&self.nodes, &self.bare);
        (self.facts).dedup_by(|a, b| a.sort_key(nodes, bare) == b.sort_key(nodes, bare));
        if group.nodes > 1 {
            let numbers = self.numbering.number(group.nodes, &self.facts, &self.nodes);
            for node in &mut self.nodes {
                *node = numbers[*node as usize];
            }
            self.sort_facts();
        }

        self.hashed.clear();
        for fact in &self.facts {
            self.hashed.extend_from_slice(&self.bare[fact.bare.clone()]);
            self.hashed.push(b'\n');
            for node in &self.nodes[fact.nodes.clone()] {
                self.hashed.extend_from_slice(&node.to_le_bytes());
            }
        }
        truncated_sha256(&self.hashed)
    }

    /// The distinct statements of the last group in canonical order: each one's index among the
    /// members, and the numbers of its nodes.
    pub fn statements(&self) -> impl Iterator<Item = (usize, &[u32])> {
        (self.facts.iter()).map(|fact| (fact.member, &self.nodes[fact.nodes.clone()]))
    }

    fn strip_labels(&mut self, group: &Group<'_, '_>, graphs: &[Graph]) {
        self.facts.clear();
        self.nodes.clear();
        self.bare.clear();
        for (index, member) in group.members.iter().enumerate() {
            let (bare, nodes) = (self.bare.len(), self.nodes.len());
            let mut copied = 0;
            for slot in group.slots(member) {
                (self.bare).extend_from_slice(&member.line.text[copied..=slot.at.start]);
                self.nodes.push(slot.node);
                copied = slot.at.end;
            }
            self.bare.extend_from_slice(&member.line.text[copied..]);
            if let Some(graph) = graphs.get(member.line.graph as usize) {
                self.bare.push(b' ');
                self.bare.extend_from_slice(graph.term().as_bytes());
            }
            self.facts.push(Fact {
                member: index,
                hash: XxHash3_64::oneshot(&self.bare[bare..]),
                bare: bare..self.bare.len(),
                nodes: nodes..self.nodes.len(),
            });
        }
    }

    fn sort_facts(&mut self) {
        let (nodes, bare) = (&self.nodes, &self.bare);
        (self.facts).sort_unstable_by(|a, b| a.sort_key(nodes, bare).cmp(&b.sort_key(nodes, bare)));
    }
}

impl Fact {
    fn sort_key<'a>(&self, nodes: &'a [u32], bare: &'a [u8]) -> (&'a [u32], u64, &'a [u8]) {
        let bare = &bare[self.bare.clone()];
        (&nodes[self.nodes.clone()], self.hash, bare)
    }
}

pub(super) fn truncated_sha256(bytes: &[u8]) -> u128 {
    let digest: [u8; 32] = Sha256::digest(bytes).into();
    let [front, _]: [[u8; 16]; 2] = bytemuck::cast(digest);
    u128::from_be_bytes(front)
}

/// The shape that one group has once a store has respelt its literals.
pub(crate) fn shape_by_value<'a>(
    triples: impl Iterator<Item = &'a [u8]>,
    respell: Respell,
) -> u128 {
    let mut lines = Vec::new();
    for triple in triples {
        Line::write(&mut lines, 0, |out| push_respelt(out, triple, respell));
    }
    let mut shaper = Shaper::default();
    let groups = Groups::find(&lines);
    let shapes = groups.iter().map(|group| shaper.shape(&group, &[]));
    shapes.fold(0, u128::wrapping_add)
}
