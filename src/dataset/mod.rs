//! Turns the parsed input into a sorted set of fingerprints, each of which can find its text again.

mod blank;
mod feed;
mod fingerprint;
mod graphs;
mod intake;
mod parts;
mod respell;
mod spool;
mod tally;

pub(crate) use blank::{BlankFacts, Labels, component_roots, group_of, shape_by_value};
pub(crate) use feed::Feed;
pub(crate) use fingerprint::{Fetch, Fingerprint, Item, Key, Kind, Pick, random_bytes};
pub use graphs::GraphRules;
pub(crate) use graphs::GraphTable;
pub(crate) use intake::{Form, Intake, IntakeSink};
pub(crate) use parts::{PartWriter, Parts};
pub(crate) use respell::{Respell, push_respelt};
pub(crate) use tally::Tally;

use crate::parse::{self, ReadOptions, ReadSummary};
use crate::sort::Sorted;
use crate::source::Source;
use crate::statement::{Block, BlockSink, triple};
use crate::{Resources, Result};
use spool::{Text, TextReader};

/// All statements of an input.
pub(crate) struct Dataset {
    /// Duplicates are still there, next to each other, the earliest first.
    pub items: Sorted<Item>,
    pub graphs: GraphTable,
    pub blank: BlankFacts,
    pub key: Key,
    text: Text,
    roll: Text,
}

impl Dataset {
    /// Reads the sources into one dataset.
    pub fn read(
        sources: &[Source],
        options: &ReadOptions,
        intake: &Intake,
        resources: &Resources,
    ) -> Result<(Self, ReadSummary)> {
        let mut sinks = resources.workers(|| intake.sink(resources));
        let summary = parse::read(sources, options, resources, &mut sinks)?;
        Ok((intake.finish(sinks, resources)?, summary))
    }

    /// A way back from this dataset's items to their text.
    pub fn reader(&self) -> TextReader<'_> {
        TextReader::new(&self.text, &self.key)
    }

    /// Gives the subject of each entity in the input, and whether it is present or deleted.
    pub fn for_each_entity(&self, mut each: impl FnMut(&[u8], bool) -> Result<()>) -> Result<()> {
        let mut reader = TextReader::new(&self.roll, &self.key);
        self.roll.blocks().try_for_each(|(sequence, len)| {
            let mut lines = triple::lines(reader.read(spool::place(sequence, 0), len)?);
            lines.try_for_each(|line| each(&line[1..], line[0] == b'+'))
        })
    }

    /// Fails if a file that is read again for its text has been written to.
    pub fn check_unchanged(&self) -> Result<()> {
        self.text.check_unchanged()
    }
}

impl<S: BlockSink> BlockSink for Vec<S> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        self.iter_mut().try_for_each(|sink| sink.take(block))
    }

    fn take_entities(&mut self, sequence: u64, roll: &[u8]) -> Result<()> {
        (self.iter_mut()).try_for_each(|sink| sink.take_entities(sequence, roll))
    }
}
