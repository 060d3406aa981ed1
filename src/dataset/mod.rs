//! Turns the parsed input into a sorted set of fingerprints, each of which can find its text again.

mod blank;
mod feed;
mod fingerprint;
mod graphs;
mod intake;
mod respell;
mod spool;
mod tally;

pub(crate) use blank::{BlankFacts, Labels, group_of, shape_by_value};
pub(crate) use feed::Feed;
pub(crate) use fingerprint::{Fetch, Fingerprint, Item, Key, Kind, Pick, random_bytes};
pub use graphs::GraphRules;
pub(crate) use graphs::GraphTable;
pub(crate) use intake::{Form, Intake};
pub(crate) use respell::Respell;
pub(crate) use tally::Tally;

use crate::parse::{self, ReadOptions, ReadSummary};
use crate::sort::Sorted;
use crate::source::Source;
use crate::statement::{Block, BlockSink};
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
}

impl Dataset {
    /// Reads the sources into one dataset.
    pub fn read(
        sources: &[Source],
        options: &ReadOptions,
        intake: &Intake,
        resources: &Resources,
    ) -> Result<(Self, ReadSummary)> {
        let intakes = std::slice::from_ref(intake);
        let (mut datasets, summary) = Self::read_each(sources, options, intakes, resources)?;
        Ok((datasets.remove(0), summary))
    }

    /// Reads the sources once, into a dataset for each intake.
    pub fn read_each(
        sources: &[Source],
        options: &ReadOptions,
        intakes: &[Intake],
        resources: &Resources,
    ) -> Result<(Vec<Self>, ReadSummary)> {
        let share = resources.divided_by(intakes.len());
        let mut sinks = resources.workers(|| {
            let sinks = intakes.iter().map(|intake| intake.sink(&share));
            sinks.collect::<Vec<_>>()
        });
        let summary = parse::read(sources, options, resources, &mut sinks)?;
        let finish = |intake: &Intake| {
            let own = sinks.iter_mut().map(|of_thread| of_thread.remove(0));
            intake.finish(own.collect(), &share)
        };
        Ok((intakes.iter().map(finish).collect::<Result<_>>()?, summary))
    }

    /// A way back from this dataset's items to their text.
    pub fn reader(&self) -> TextReader<'_> {
        TextReader::new(&self.text, &self.key)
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
}
