//! Statements with blank nodes, set aside until their groups are known.

use crate::dataset::Key;
use crate::dataset::spool::Spool;
use crate::resources::Share;
use crate::sort::Sorter;
use crate::statement::triple;
use crate::{Resources, Result};
use std::ops::Range;

/// In place of a graph's number: the graph's name is a blank node, and follows the triple.
pub(super) const BLANK_GRAPH: u32 = u32::MAX;

/// A statement as it is set aside: its graph's number and its length, then its text.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub graph: u32,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    pub const HEADER: usize = 8;

    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (header, rest) = bytes.split_first_chunk::<{ Line::HEADER }>()?;
            let [graph, len]: [u32; 2] = bytemuck::cast(*header);
            let text;
            (text, bytes) = rest.split_at(len as usize);
            Some(Self { graph, text })
        })
    }

    /// Appends a line whose text `write` appends.
    pub fn write(out: &mut Vec<u8>, graph: u32, write: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len() + Self::HEADER;
        out.extend_from_slice(&[0; Self::HEADER]);
        write(out);
        let header = [graph, (out.len() - start) as u32];
        out[start - Self::HEADER..start].copy_from_slice(bytemuck::bytes_of(&header));
    }

    pub fn copy_to(&self, out: &mut Vec<u8>) {
        Self::write(out, self.graph, |out| out.extend_from_slice(self.text));
    }

    pub fn triple(&self) -> &'a [u8] {
        let end = match self.graph {
            BLANK_GRAPH => memchr::memrchr(b' ', self.text),
            _ => None,
        };
        &self.text[..end.unwrap_or(self.text.len())]
    }

    /// The place of each blank node in the text.
    pub fn blank_nodes(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let triple = self.triple();
        let name = (self.graph == BLANK_GRAPH).then(|| triple.len() + 1..self.text.len());
        triple::blank_nodes(triple).chain(name)
    }
}

/// Two labels with the same hash merely have their groups looked at together.
pub(super) fn label_hash(label: &[u8], key: &Key) -> u64 {
    key.hash(label) as u64
}

/// One thread's diverted statements, block by block, and which labels each block has.
pub(in crate::dataset) struct Diverted {
    block: Vec<u8>,
    spool: Spool,
    labels: Sorter<[u64; 2]>,
}

impl Diverted {
    pub fn new(resources: &Resources) -> Self {
        Self {
            block: Vec::new(),
            spool: Spool::new(resources),
            labels: Sorter::new(resources, Share::SideSort),
        }
    }

    pub fn push(&mut self, graph: u32, triple: &[u8]) {
        Line {
            graph,
            text: triple,
        }
        .copy_to(&mut self.block);
    }

    pub fn push_in_blank_graph(&mut self, name: &str, triple: &[u8]) {
        Line::write(&mut self.block, BLANK_GRAPH, |out| {
            out.extend_from_slice(triple);
            out.push(b' ');
            out.extend_from_slice(name.as_bytes());
        });
    }

    pub fn end_block(&mut self, sequence: u32, key: &Key) -> Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        // A label's uses mostly follow each other, so a tiny cache spares the sort most repeats.
        let mut recent = [None; 64];
        for line in Line::all(&self.block) {
            for node in line.blank_nodes() {
                let hash = label_hash(&line.text[node], key);
                if recent[hash as usize % 64].replace(hash) != Some(hash) {
                    self.labels.push([hash, sequence.into()])?;
                }
            }
        }
        self.spool.keep(sequence, &self.block, None)?;
        self.block.clear();
        Ok(())
    }

    pub(super) fn finish(self) -> (Spool, Sorter<[u64; 2]>) {
        (self.spool, self.labels)
    }
}
