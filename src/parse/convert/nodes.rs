//! Gives the blank nodes of Oxigraph's parsers labels that are the same in every run.
//!
//! Those parsers label an anonymous node with a random 128-bit number in hexadecimal. Documents
//! that Oxigraph wrote have such labels too, so the text is searched for them beforehand.

use crate::parse::terms::Labels;
use foldhash::{HashMap, HashSet};
use oxrdf::BlankNodeRef;

/// A random label has more digits than this, but for a chance of 2^-64.
const SHORT: usize = 16;

pub(super) struct Nodes {
    labels: Labels,
    written: HashSet<u128>,
    anonymous: HashMap<u128, u64>,
    count: u64,
}

impl Nodes {
    pub fn new(labels: Labels) -> Self {
        Self {
            labels,
            written: HashSet::default(),
            anonymous: HashMap::default(),
            count: 0,
        }
    }

    /// Starts on a part of the document that shares no anonymous node with those before it.
    pub fn begin_part(&mut self) {
        self.written.clear();
        self.anonymous.clear();
    }

    /// Takes note of a label, or of anything that could be one, before the parser meets it.
    pub fn expect(&mut self, label: &str) {
        if label.len() > SHORT {
            self.written.extend(u128::from_str_radix(label, 16));
        }
    }

    pub fn write(&mut self, node: BlankNodeRef<'_>, out: &mut Vec<u8>) {
        let label = node.as_str();
        match node.unique_id() {
            Some(id) if label.len() > SHORT && !self.written.contains(&id) => {
                let number = self.anonymous.entry(id).or_insert_with(|| {
                    self.count += 1;
                    self.count
                });
                self.labels.fresh(*number, 0, out);
            }
            _ => self.labels.foreign(label, out),
        }
    }
}
