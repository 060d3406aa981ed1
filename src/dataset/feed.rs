//! Builds a dataset from triples that are canonical already, such as a snapshot's.

use super::intake::IntakeSink;
use super::{Dataset, Fetch, Intake, Pick};
use crate::parallel::{self, Relay};
use crate::sort::Sorted;
use crate::statement::{BlockBuilder, BlockSink, Graph};
use crate::{Resources, Result};

/// A portion of picks is one block, unless it is longer than this.
const LONGEST_BLOCK: usize = 4 << 20;

pub(crate) struct Feed<'a> {
    intake: &'a Intake,
    resources: &'a Resources,
    /// One at first, and one for each thread once picks have been pushed.
    sinks: Vec<IntakeSink>,
    sequence: u64,
    builder: BlockBuilder,
}

impl<'a> Feed<'a> {
    pub fn new(intake: &'a Intake, resources: &'a Resources) -> Self {
        Self {
            intake,
            resources,
            sinks: vec![intake.sink(resources)],
            sequence: 0,
            builder: BlockBuilder::default(),
        }
    }

    pub fn push(&mut self, graph: &Graph, triple: &[u8]) -> Result<()> {
        self.builder.push(graph.term(), triple);
        if self.builder.is_full() {
            self.end_block()?;
        }
        Ok(())
    }

    /// Pushes picked statements, on all threads. `graphs` has their graphs' names, by number.
    pub fn push_picks<F: Fetch>(
        &mut self,
        picks: &Sorted<Pick>,
        mut reader: impl FnMut() -> F,
        graphs: &[Graph],
    ) -> Result<()> {
        self.end_block()?;
        let (intake, resources) = (self.intake, self.resources);
        (self.sinks).resize_with(resources.threads.get(), || intake.sink(resources));
        let workers = (self.sinks.iter_mut()).map(|sink| (sink, reader(), BlockBuilder::default()));
        // Blocks are numbered in the order of the picks, which keeps blank node groups together.
        let sequence = Relay::new(self.sequence);
        let portions = picks.portions(resources).enumerate().map(Ok);
        parallel::for_each(
            workers,
            portions,
            |(sink, reader, builder), (index, picks)| {
                let mut ticket = sequence.ticket(index);
                let mut end_block = |builder: &mut BlockBuilder, is_last: bool| {
                    // Without a number, an earlier portion has failed, and with it the whole feed.
                    let number = ticket.wait().map(|mut next| {
                        *next += 1;
                        *next - 1
                    });
                    if is_last && number.is_some() {
                        ticket.pass();
                    }
                    let taken = number.map_or(Ok(()), |number| sink.take(&builder.block(number)));
                    builder.clear();
                    taken
                };
                reader.fetch(&picks?, |item, triple| {
                    if builder.text_len() >= LONGEST_BLOCK {
                        end_block(builder, false)?;
                    }
                    builder.push(graphs[item.graph as usize].term(), triple);
                    Ok(())
                })?;
                end_block(builder, true)
            },
        )?;
        self.sequence = sequence.into_inner();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Dataset> {
        self.end_block()?;
        self.intake.finish(self.sinks, self.resources)
    }

    fn end_block(&mut self) -> Result<()> {
        self.sinks[0].take(&self.builder.block(self.sequence))?;
        self.sequence += 1;
        self.builder.clear();
        Ok(())
    }
}
