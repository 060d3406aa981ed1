//! Writes groups with their new labels, and fingerprints them.

use super::groups::Group;
use super::lines::{BLANK_GRAPH, Line};
use super::shape::Shaper;
use crate::dataset::intake::{Collector, Intake};
use crate::dataset::{Item, spool};
use crate::resources::Share;
use crate::sort::Sorter;
use crate::statement::{Graph, triple};
use crate::{Resources, Result};

/// What becomes of blank nodes. A node's name is `SHAPE-COPY-NODE`: the shape of its group, which
/// of the groups of that shape it is in, and its number there.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Labels {
    /// They keep their labels, which is enough where nothing is compared across files.
    #[default]
    AsWritten,
    /// They get the label `g` plus their name.
    Canonical,
    /// They become the IRI of this base plus `/.well-known/genid/` plus their name.
    Skolem(String),
}

/// What the canonically labelled triples of one group, and no others, have in common.
pub(crate) fn group_of(triple: &[u8]) -> Option<&[u8]> {
    let label = &triple[triple::blank_nodes(triple).next()?];
    Some(&label[..memchr::memrchr(b'-', label).unwrap_or(label.len())])
}

/// The start of the names in a group.
pub(super) fn push_group_name(out: &mut Vec<u8>, shape: u128, copy: u64) {
    let digits = shape.to_be_bytes().map(|byte| [byte >> 4, byte & 15]);
    let hex = |digit: &u8| b"0123456789abcdef"[usize::from(*digit)];
    out.extend(digits.as_flattened().iter().map(hex));
    out.push(b'-');
    out.extend_from_slice(itoa::Buffer::new().format(copy).as_bytes());
    out.push(b'-');
}

/// `[high half of the shape, low half, place, length]` of a labelled group.
pub(super) type ShapeRecord = [u64; 4];

/// One thread's writer of labelled groups.
pub(super) struct Labeller<'a> {
    intake: &'a Intake,
    graphs: &'a [Graph],
    collector: Collector,
    shapes: Sorter<ShapeRecord>,
    shaper: Shaper,
    /// What stands before and after a node's name.
    brackets: (String, &'static str),
    group_name: Vec<u8>,
    /// The lines of the block being written.
    pub block: Vec<u8>,
}

impl<'a> Labeller<'a> {
    pub fn new(
        intake: &'a Intake,
        graphs: &'a [Graph],
        collector: Collector,
        resources: &Resources,
    ) -> Self {
        Self {
            intake,
            graphs,
            collector,
            shapes: Sorter::new(resources, Share::SideSort),
            shaper: Shaper::default(),
            brackets: match &intake.form.labels {
                Labels::Skolem(base) => (format!("<{base}/.well-known/genid/"), ">"),
                Labels::AsWritten | Labels::Canonical => ("_:g".into(), ""),
            },
            group_name: Vec::new(),
            block: Vec::new(),
        }
    }

    /// Writes a whole group as the first of its shape. Further ones then fall away as duplicates,
    /// and come back as copies.
    pub fn label(&mut self, sequence: u32, group: &Group<'_, '_>) -> Result<()> {
        let mut shaper = std::mem::take(&mut self.shaper);
        let shape = shaper.shape(group, self.graphs);
        let start = self.block.len();
        self.begin_group(shape);
        for (index, numbers) in shaper.statements() {
            let member = &group.members[index];
            let slots = group.slots(member).iter().map(|slot| slot.at.clone());
            self.write(member.line, slots.zip(numbers.iter().copied()));
            self.note_graphs(group.members[0].line.graph, member.line.graph);
        }
        self.shaper = shaper;
        let len = (self.block.len() - start) as u64;
        self.note_size(len);
        let place = spool::place(sequence, start);
        (self.shapes).push([(shape >> 64) as u64, shape as u64, place, len])
    }

    pub fn begin_group(&mut self, shape: u128) {
        self.group_name.clear();
        (self.group_name).extend_from_slice(self.brackets.0.as_bytes());
        push_group_name(&mut self.group_name, shape, 0);
    }

    /// Writes a line of the current group, given the place and the number of each node.
    pub fn write<N: itoa::Integer>(
        &mut self,
        line: Line<'_>,
        nodes: impl Iterator<Item = (std::ops::Range<usize>, N)>,
    ) {
        Line::write(&mut self.block, line.graph, |out| {
            let mut copied = 0;
            for (at, number) in nodes {
                out.extend_from_slice(&line.text[copied..at.start]);
                out.extend_from_slice(&self.group_name);
                out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
                out.extend_from_slice(self.brackets.1.as_bytes());
                copied = at.end;
            }
            out.extend_from_slice(&line.text[copied..]);
        });
    }

    pub fn graph_term(&self, line: Line<'_>) -> &'a [u8] {
        let graph = self.graphs.get(line.graph as usize);
        graph.map_or("", Graph::term).as_bytes()
    }

    pub fn note_size(&mut self, group_bytes: u64) {
        let largest = &mut self.collector.blank.largest_group;
        *largest = group_bytes.max(*largest);
    }

    pub fn note_graphs(&mut self, a: u32, b: u32) {
        if a != b
            && let (Some(a), Some(b)) = (self.graphs.get(a as usize), self.graphs.get(b as usize))
        {
            (self.collector.blank.shared_by).get_or_insert_with(|| [a.clone(), b.clone()]);
        }
    }

    pub fn end_block(&mut self, sequence: u32) -> Result<()> {
        let stays_blank = self.intake.form.labels == Labels::Canonical;
        let mut offset = 0;
        for line in Line::all(&self.block) {
            let text = line.triple();
            let (graph, blank) = if line.graph == BLANK_GRAPH {
                let name = String::from_utf8_lossy(&line.text[text.len() + 1..]);
                let graph = self.intake.graphs.number(&Graph::from_term(&name));
                (graph, triple::blank_nodes(text).next().is_some())
            } else {
                (line.graph, stays_blank)
            };
            let fingerprint =
                (self.intake.key).fingerprint(text, triple::object_start(text), blank);
            let place = spool::place(sequence, offset + Line::HEADER);
            (self.collector.items).push(Item::new(graph, fingerprint, place, text.len() as u32))?;
            offset += Line::HEADER + line.text.len();
        }
        if !self.block.is_empty() {
            self.collector.spool.keep(sequence, &self.block, None)?;
            self.block.clear();
        }
        Ok(())
    }

    pub fn finish(self) -> (Collector, Sorter<ShapeRecord>) {
        (self.collector, self.shapes)
    }
}
