//! Finds the blank nodes that can be reached only through statements that a filter dropped.
//!
//! Sorts gather the facts of nodes that refer to each other, and one such group is in memory at a time.

use crate::dataset::component_roots;
use crate::resources::Share;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::{Resources, Result};
use foldhash::HashSet;
use twox_hash::XxHash3_128;

/// The hash of a label. Its first half finds its group, where a collision does no harm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node([u64; 2]);

impl Node {
    pub fn of(label: &[u8]) -> Self {
        Self(bytemuck::cast(XxHash3_128::oneshot(label)))
    }
}

/// What is known of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fact {
    /// It stays only if something that stays refers to it.
    Cut,
    /// A statement that was passed on refers to it.
    Anchored,
    RefersTo(Node),
    /// The statement at this place goes if the node does.
    Owns([u64; 2]),
}

/// A node, the kind of a fact, and its content.
type Row = [u64; 5];

fn encode(Node([high, low]): Node, fact: Fact) -> Row {
    let (kind, [first, second]) = match fact {
        Fact::Cut => (0, [0; 2]),
        Fact::Anchored => (1, [0; 2]),
        Fact::RefersTo(node) => (2, node.0),
        Fact::Owns(place) => (3, place),
    };
    [high, low, kind, first, second]
}

fn decode([high, low, kind, content @ ..]: Row) -> (Node, Fact) {
    let fact = match kind {
        0 => Fact::Cut,
        1 => Fact::Anchored,
        2 => Fact::RefersTo(Node(content)),
        _ => Fact::Owns(content),
    };
    (Node([high, low]), fact)
}

/// One thread's facts.
pub(super) struct Facts {
    rows: Sorter<Row>,
    links: Sorter<[u64; 2]>,
    has_cuts: bool,
}

impl Facts {
    pub fn new(resources: &Resources) -> Self {
        Self {
            rows: Sorter::new(resources, Share::SideSort),
            links: Sorter::new(resources, Share::SideSort),
            has_cuts: false,
        }
    }

    pub fn add(&mut self, label: &[u8], fact: Fact) -> Result<()> {
        let node = Node::of(label);
        self.has_cuts |= fact == Fact::Cut;
        if let Fact::RefersTo(other) = fact {
            self.links.push([node.0[0], other.0[0]])?;
            self.links.push([other.0[0], node.0[0]])?;
        }
        self.rows.push(encode(node, fact))
    }

    pub fn has_cuts(&self) -> bool {
        self.has_cuts
    }

    /// The places of the statements that orphans own.
    pub fn orphaned(
        all: impl Iterator<Item = Self>,
        resources: &Resources,
    ) -> Result<Sorted<[u64; 2]>> {
        let (rows, links): (Vec<_>, Vec<_>) = all.map(|it| (it.rows, it.links)).unzip();
        let roots = component_roots(Sorted::join(resources, links)?, resources)?;
        let grouped = by_group(Sorted::join(resources, rows)?, roots, resources)?;
        let mut grouped = Peeker::new(grouped.cursor());
        let (mut places, mut group) = (Sorter::new(resources, Share::SideSort), Vec::new());
        while let Some([root, ..]) = grouped.peek()? {
            group.clear();
            while let Some([_, row @ ..]) = grouped.next_if(|next| next[0] == root)? {
                group.push(decode(row));
            }
            orphaned_in(&group).try_for_each(|place| places.push(place))?;
        }
        places.finish()
    }
}

/// Puts the root of its node's group before each row.
fn by_group(
    rows: Sorted<Row>,
    roots: Sorted<[u64; 2]>,
    resources: &Resources,
) -> Result<Sorted<[u64; 6]>> {
    let (mut rows, mut roots) = (Peeker::new(rows.cursor()), Peeker::new(roots.cursor()));
    let mut grouped = Sorter::new(resources, Share::SideSort);
    while let Some([high, low, kind, first, second]) = rows.next()? {
        while roots.next_if(|[node, _]| *node < high)?.is_some() {}
        let own = roots.peek()?.filter(|[node, _]| *node == high);
        let root = own.map_or(high, |[_, root]| root);
        grouped.push([root, high, low, kind, first, second])?;
    }
    grouped.finish()
}

/// `group` is in the order of its nodes.
fn orphaned_in(group: &[(Node, Fact)]) -> impl Iterator<Item = [u64; 2]> {
    let doubtful = reached(group, |_, fact| fact == Fact::Cut);
    let safe = reached(group, |node, fact| {
        fact == Fact::Anchored || !doubtful.contains(&node)
    });
    group.iter().filter_map(move |(node, fact)| match fact {
        Fact::Owns(place) if !safe.contains(node) => Some(*place),
        _ => None,
    })
}

/// The nodes that `is_start` accepts, and all that they lead to.
fn reached(group: &[(Node, Fact)], is_start: impl Fn(Node, Fact) -> bool) -> HashSet<Node> {
    let starts = group.iter().filter(|(node, fact)| is_start(*node, *fact));
    let (mut left, mut found) = (Vec::from_iter(starts.map(|it| it.0)), HashSet::default());
    while let Some(node) = left.pop() {
        if found.insert(node) {
            let own = &group[group.partition_point(|(other, _)| *other < node)..];
            for (_, fact) in own.iter().take_while(|(other, _)| *other == node) {
                if let Fact::RefersTo(next) = fact {
                    left.push(*next);
                }
            }
        }
    }
    found
}
