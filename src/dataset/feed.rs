//! Builds a dataset from triples that are canonical already, such as a snapshot's.

use super::intake::IntakeSink;
use super::{Dataset, Fetch, Intake, Pick};
use crate::sort::Sorted;
use crate::statement::{BlockBuilder, BlockSink, Graph};
use crate::{Resources, Result};

pub(crate) struct Feed<'a> {
    intake: &'a Intake,
    resources: &'a Resources,
    sink: IntakeSink,
    sequence: u64,
    builder: BlockBuilder,
}

impl<'a> Feed<'a> {
    pub fn new(intake: &'a Intake, resources: &'a Resources) -> Self {
        Self {
            intake,
            resources,
            sink: intake.sink(resources),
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

    /// Pushes picked statements. `graphs` has their graphs' names, by number.
    pub fn push_picks(
        &mut self,
        picks: &Sorted<Pick>,
        reader: &mut impl Fetch,
        graphs: &[Graph],
    ) -> Result<()> {
        picks.portions(self.resources).try_for_each(|picks| {
            reader.fetch(&picks?, |item, triple| {
                self.push(&graphs[item.graph as usize], triple)
            })
        })
    }

    pub fn finish(mut self) -> Result<Dataset> {
        self.end_block()?;
        self.intake.finish(vec![self.sink], self.resources)
    }

    fn end_block(&mut self) -> Result<()> {
        self.sink.take(&self.builder.block(self.sequence))?;
        self.sequence += 1;
        self.builder.clear();
        Ok(())
    }
}
