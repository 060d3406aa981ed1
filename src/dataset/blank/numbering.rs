//! Numbers the nodes of a group by their place in it.

use std::ops::Range;

/// Statement visits, beyond a few for each statement, after which ties are left to input order.
const REFINEMENT_BUDGET: usize = 1 << 22;
const NO_PARENT: u32 = u32::MAX;

/// A statement of a group.
pub(super) struct Fact {
    pub member: usize,
    /// Of its text without labels.
    pub hash: u64,
    pub bare: Range<usize>,
    /// Its blank nodes, from left to right, as a range of the group's list.
    pub nodes: Range<usize>,
}

#[derive(Default)]
pub(super) struct Numbering {
    /// For each node, a hash of all that is known of its surroundings.
    colours: Vec<u64>,
    /// The nodes, by their new number.
    order: Vec<u32>,
    numbers: Vec<u32>,
    parents: Vec<u32>,
    children: Vec<Range<usize>>,
}

fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9E37_79B9_7F4A_7C15) * u128::from(b ^ 0xD1B5_4A32_D192_ED03);
    (product >> 64) as u64 ^ product as u64
}

impl Numbering {
    /// The new number of each of `count` connected nodes. The facts are sorted by their nodes.
    pub fn number(&mut self, count: usize, facts: &[Fact], nodes: &[u32]) -> &[u32] {
        self.colours.clear();
        self.colours.resize(count, 0);
        self.order.clear();
        match self.tree_root(count, facts, nodes) {
            Some(root) => self.order_tree(root, facts, nodes),
            None => self.order_by_refinement(facts, nodes),
        }
        self.numbers.resize(count, 0);
        for (number, node) in self.order.iter().enumerate() {
            self.numbers[*node as usize] = number as u32;
        }
        &self.numbers
    }

    fn tree_root(&mut self, count: usize, facts: &[Fact], nodes: &[u32]) -> Option<u32> {
        self.parents.clear();
        self.parents.resize(count, NO_PARENT);
        self.children.clear();
        self.children.resize(count, 0..0);
        for (index, fact) in facts.iter().enumerate() {
            match nodes[fact.nodes.clone()] {
                [_] => {}
                [parent, child] if self.parents[child as usize] == NO_PARENT => {
                    self.parents[child as usize] = parent;
                    let edges = &mut self.children[parent as usize];
                    let start = if edges.end == 0 { index } else { edges.start };
                    *edges = start..index + 1;
                }
                _ => return None,
            }
        }
        let root = self.parents.iter().position(|parent| *parent == NO_PARENT);
        root.map(|root| root as u32)
    }

    /// Nested brackets and lists make trees, where one pass up and one down is exact at any size.
    fn order_tree(&mut self, root: u32, facts: &[Fact], nodes: &[u32]) {
        let child = |fact: &Fact| nodes[fact.nodes.end - 1];
        let edges = |parent: u32| &facts[self.children[parent as usize].clone()];
        for fact in facts.iter().filter(|fact| fact.nodes.len() == 1) {
            let colour = &mut self.colours[child(fact) as usize];
            *colour = colour.wrapping_add(fact.hash);
        }
        let breadth_first = |order: &mut Vec<u32>, colours: &[u64]| {
            order.clear();
            order.push(root);
            let mut visited = 0;
            while let Some(parent) = order.get(visited).copied() {
                visited += 1;
                let siblings = order.len();
                order.extend(edges(parent).iter().map(child));
                order[siblings..].sort_unstable_by_key(|node| colours[*node as usize]);
            }
        };

        breadth_first(&mut self.order, &self.colours);
        for parent in self.order.iter().rev() {
            for edge in edges(*parent) {
                let below = &mut self.colours[child(edge) as usize];
                *below = mix(*below, edge.hash);
                let below = *below;
                let colour = &mut self.colours[*parent as usize];
                *colour = colour.wrapping_add(below);
            }
        }
        breadth_first(&mut self.order, &self.colours);
    }

    /// Tells nodes apart by their neighbours until that changes nothing, then singles out one of
    /// those that still look alike, and so on. This is canonical unless nodes look alike without
    /// being interchangeable, which takes a highly regular graph.
    fn order_by_refinement(&mut self, facts: &[Fact], nodes: &[u32]) {
        self.order.extend(0..self.colours.len() as u32);
        let mut classes = 0;
        for round in 0..(REFINEMENT_BUDGET / facts.len() + 16) as u64 {
            let mut refined: Vec<_> = self.colours.iter().map(|c| mix(*c, 1)).collect();
            for fact in facts {
                let nodes = &nodes[fact.nodes.clone()];
                let colour_of = |node: &u32| self.colours[*node as usize];
                let context = nodes.iter().map(colour_of).fold(fact.hash, mix);
                for (position, node) in (0..).zip(nodes) {
                    let colour = &mut refined[*node as usize];
                    *colour = colour.wrapping_add(mix(context, position));
                }
            }
            self.colours = refined;
            let colour = |node: &u32| self.colours[*node as usize];
            self.order
                .sort_unstable_by_key(|node| (colour(node), *node));
            let mut alike = self.order.chunk_by(|a, b| colour(a) == colour(b));
            let before = std::mem::replace(&mut classes, alike.clone().count());
            match alike.find(|class| class.len() > 1) {
                None => return,
                Some(class) if classes == before => {
                    let chosen = class[0] as usize;
                    self.colours[chosen] = mix(self.colours[chosen], round + 2);
                }
                Some(_) => {}
            }
        }
    }
}
