//! Builds a dataset from triples that are canonical already, such as a snapshot's.

use super::intake::IntakeSink;
use super::{Dataset, Fetch, Intake, Pick};
use crate::sort::Sorted;
use crate::statement::{Block, BlockSink, Graph, Span, Statement, triple};
use crate::{Resources, Result};

const BLOCK_BYTES: usize = 512 << 10;

pub(crate) struct Feed<'a> {
    intake: &'a Intake,
    resources: &'a Resources,
    sink: IntakeSink,
    sequence: u64,
    text: Vec<u8>,
    statements: Vec<Statement>,
    graphs: Vec<String>,
}

impl<'a> Feed<'a> {
    pub fn new(intake: &'a Intake, resources: &'a Resources) -> Self {
        Self {
            intake,
            resources,
            sink: intake.sink(resources),
            sequence: 0,
            text: Vec::new(),
            statements: Vec::new(),
            graphs: Vec::new(),
        }
    }

    pub fn push(&mut self, graph: &Graph, triple: &[u8]) -> Result<()> {
        if self.graphs.last().is_none_or(|last| last != graph.term()) {
            self.graphs.push(graph.term().to_owned());
        }
        let span = Span {
            start: self.text.len() as u32,
            len: triple.len() as u32,
        };
        self.statements.push(Statement {
            triple: span,
            written: span,
            object: triple::object_start(triple) as u32,
            graph: self.graphs.len() as u32 - 1,
            rebuilt: false,
            blank: triple::blank_nodes(triple).next().is_some(),
        });
        self.text.extend_from_slice(triple);
        self.text.push(b'\n');
        if self.text.len() >= BLOCK_BYTES {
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
        self.sink.take(&Block {
            sequence: self.sequence,
            text: &self.text,
            rebuilt: &[],
            origin: None,
            statements: &self.statements,
            graphs: &self.graphs,
        })?;
        self.sequence += 1;
        self.text.clear();
        self.statements.clear();
        self.graphs.clear();
        Ok(())
    }
}
