//! Finds the statements that blank nodes connect, among lines that fit in memory.

use super::lines::Line;
use foldhash::{HashMap, HashMapExt};
use std::ops::Range;

/// A blank node in a line.
#[derive(Clone)]
pub(super) struct Slot {
    pub at: Range<usize>,
    /// Counted from 0 within the group, in order of appearance.
    pub node: u32,
}

pub(super) struct Member<'a> {
    pub line: Line<'a>,
    slots: Range<usize>,
    root: u32,
}

/// Lines, sorted into their groups.
pub(super) struct Groups<'a> {
    members: Vec<Member<'a>>,
    slots: Vec<Slot>,
    /// By root.
    sizes: Vec<u32>,
}

pub(super) struct Group<'g, 'a> {
    pub members: &'g [Member<'a>],
    pub nodes: usize,
    slots: &'g [Slot],
}

impl Group<'_, '_> {
    pub fn slots(&self, member: &Member<'_>) -> &[Slot] {
        &self.slots[member.slots.clone()]
    }

    /// Each use of a label.
    pub fn labels(&self) -> impl Iterator<Item = &[u8]> {
        self.members.iter().flat_map(|member| {
            (self.slots(member).iter()).map(|slot| &member.line.text[slot.at.clone()])
        })
    }
}

impl<'a> Groups<'a> {
    pub fn find(lines: &'a [u8]) -> Self {
        let expected = lines.len() / 100;
        let mut members = Vec::with_capacity(expected);
        let mut slots: Vec<Slot> = Vec::with_capacity(2 * expected);
        let mut nodes = HashMap::with_capacity(expected / 2);
        let mut parents: Vec<u32> = Vec::new();
        for line in Line::all(lines) {
            let first = slots.len();
            for at in line.blank_nodes() {
                let node = *nodes.entry(&line.text[at.clone()]).or_insert_with(|| {
                    parents.push(parents.len() as u32);
                    parents.len() as u32 - 1
                });
                if let Some(first) = slots.get(first) {
                    let (a, b) = (root(&mut parents, first.node), root(&mut parents, node));
                    parents[a.max(b) as usize] = a.min(b);
                }
                slots.push(Slot { at, node });
            }
            members.push(Member {
                line,
                slots: first..slots.len(),
                root: 0,
            });
        }

        let mut sizes = vec![0; parents.len()];
        let mut within_group = Vec::with_capacity(parents.len());
        for node in 0..parents.len() as u32 {
            let size = &mut sizes[root(&mut parents, node) as usize];
            within_group.push(*size);
            *size += 1;
        }
        for member in &mut members {
            member.root = root(&mut parents, slots[member.slots.start].node);
        }
        for slot in &mut slots {
            slot.node = within_group[slot.node as usize];
        }
        members.sort_by_key(|member| member.root);
        Self {
            members,
            slots,
            sizes,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Group<'_, 'a>> {
        let groups = self.members.chunk_by(|a, b| a.root == b.root);
        groups.map(|members| Group {
            members,
            nodes: self.sizes[members[0].root as usize] as usize,
            slots: &self.slots,
        })
    }
}

fn root(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}
