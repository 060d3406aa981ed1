//! What parsing one chunk gives. A worker keeps one batch and fills it again and again.

use super::document::Rules;
use super::fault::{Fault, Kind, Tally};
use crate::statement::{Span, Statement};
use foldhash::HashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Batch {
    /// The triples that could not be borrowed from the input.
    pub built: Vec<u8>,
    pub statements: Vec<Statement>,
    pub graphs: Graphs,
    /// The ids of entities, as [`BlockSink`](crate::statement::BlockSink) takes them.
    pub roll: Vec<u8>,
    pub entities: u64,
    pub doubts: Tally,
    pub rejects: Tally,
    pub rejected_text: Vec<u8>,
    /// The error that stopped the parser.
    pub error: Option<Box<Fault>>,
}

impl Batch {
    pub fn clear(&mut self) {
        self.built.clear();
        // One giant statement must not keep its memory for the rest of the run.
        self.built.shrink_to(8 << 20);
        self.statements.clear();
        self.statements.shrink_to(1 << 17);
        self.graphs.clear();
        self.roll.clear();
        self.entities = 0;
        self.doubts.truncate(0);
        self.rejects.truncate(0);
        self.rejected_text.clear();
        self.error = None;
    }

    pub fn enrol(&mut self, subject: &[u8], is_present: bool) {
        self.entities += 1;
        self.roll.push(if is_present { b'+' } else { b'-' });
        self.roll.extend_from_slice(subject);
        self.roll.push(b'\n');
    }

    /// Passes over the text of a faulty statement where the rules allow it, and says so.
    pub fn reject(&mut self, fault: Box<Fault>, text: &[&[u8]], rules: &Rules) -> bool {
        if !rules.skips(&fault) {
            self.error = Some(fault);
            return false;
        }
        self.rejects.add(*fault);
        (text.iter()).for_each(|part| self.rejected_text.extend_from_slice(part));
        self.rejected_text.push(b'\n');
        true
    }
}

impl Rules {
    pub fn skips(&self, fault: &Fault) -> bool {
        self.skip_invalid && fault.kind != Kind::Fatal
    }
}

/// Numbers the graph names of a block.
#[derive(Default)]
pub(super) struct Graphs {
    pub names: Vec<String>,
    numbers: HashMap<Box<[u8]>, u32>,
    latest: u32,
}

impl Graphs {
    #[inline(always)]
    pub fn number(&mut self, name: &[u8]) -> u32 {
        let is_same = |latest: &String| {
            latest.len() == name.len() && (name.is_empty() || latest.as_bytes() == name)
        };
        if !self.names.get(self.latest as usize).is_some_and(is_same) {
            self.latest = self.look_up(name);
        }
        self.latest
    }

    fn look_up(&mut self, name: &[u8]) -> u32 {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let number = self.names.len() as u32;
        self.names.push(String::from_utf8_lossy(name).into_owned());
        self.numbers.insert(name.into(), number);
        number
    }

    pub fn clear(&mut self) {
        self.names.clear();
        self.numbers.clear();
    }
}

#[inline(always)]
pub(super) fn span(range: Range<usize>) -> Span {
    Span {
        start: range.start as u32,
        len: (range.end - range.start) as u32,
    }
}
