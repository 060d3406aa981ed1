//! One thread's round: parse a chunk, enter it in the ledger, pass the turn on, deliver.

use super::batch::{Batch, Graphs};
use super::chunks::{Chunk, Chunks, Opened};
use super::ledger::Ledger;
use super::tasks::Task;
use super::{entities, lines, turtle};
use crate::Result;
use crate::parallel::Ticket;
use crate::statement::{Block, BlockSink, Origin, Statement};
use std::ops::Range;

/// The text after which parsed Turtle starts another block.
const BLOCK: u32 = 1 << 20;

pub(super) struct Worker<'a> {
    sink: &'a mut dyn BlockSink,
    batch: Batch,
}

/// A task's turn at the ledger.
struct Turn<'t, 'r> {
    ticket: &'t mut Ticket<'r, Ledger>,
    /// Whether the task has no chunks after this one.
    is_ending: bool,
    /// Set when an earlier task has failed, which makes this one pointless.
    is_void: bool,
}

impl<'r> Turn<'_, 'r> {
    fn wait(&mut self, chunk: &Chunk) -> Option<parking_lot::MutexGuard<'r, Ledger>> {
        let mut ledger = self.ticket.wait();
        self.is_void = ledger.is_none();
        if let (Some(ledger), true) = (&mut ledger, chunk.is_first) {
            ledger.begin_document();
        }
        ledger
    }

    fn end(&mut self, ledger: parking_lot::MutexGuard<'_, Ledger>) {
        drop(ledger);
        if self.is_ending {
            self.ticket.pass();
        }
    }
}

impl<'a> Worker<'a> {
    pub fn new(sink: &'a mut dyn BlockSink) -> Self {
        let batch = Batch::default();
        Self { sink, batch }
    }

    pub fn run(&mut self, task: Task<'_>, ticket: &mut Ticket<'_, Ledger>) -> Result<()> {
        let mut turn = Turn {
            ticket,
            is_ending: true,
            is_void: false,
        };
        match task {
            Task::Chunk(chunk) => self.process(&chunk, &mut turn)?,
            Task::Whole(opening) => {
                let Opened::Chunks(mut chunks) = Chunks::open(opening)? else {
                    unreachable!("entities are opened where the tasks are lined up");
                };
                turn.is_ending = false;
                while !turn.is_ending && !turn.is_void {
                    let chunk = chunks.next_chunk()?;
                    turn.is_ending = chunk.is_last;
                    self.process(&chunk, &mut turn)?;
                }
            }
            Task::Ignored(name) => {
                if let Some(mut ledger) = turn.ticket.wait() {
                    ledger.summary.ignored_files.push(name);
                    turn.end(ledger);
                }
            }
        }
        Ok(())
    }

    fn process(&mut self, chunk: &Chunk, turn: &mut Turn<'_, '_>) -> Result<()> {
        let result = if let Some(records) = &chunk.records {
            self.process_records(chunk, records, turn)
        } else if chunk.document.rules.is_terse() {
            self.process_turtle(chunk, turn)
        } else {
            self.process_lines(chunk, turn)
        };
        // A change to the file is the true cause of any error that it led to.
        chunk.check_file().and(result)
    }

    fn process_lines(&mut self, chunk: &Chunk, turn: &mut Turn<'_, '_>) -> Result<()> {
        let (document, batch) = (&*chunk.document, &mut self.batch);
        let end = lines::parse(&chunk.text, &document.rules, batch);
        let Some(mut ledger) = turn.wait(chunk) else {
            return Ok(());
        };
        ledger.enter(chunk, &chunk.text, end, batch)?;
        let has_statements = !batch.statements.is_empty();
        let sequence = ledger.number_blocks(has_statements.into());
        turn.end(ledger);
        if !has_statements {
            return Ok(());
        }
        let origin = document.file.as_ref().filter(|_| document.is_origin);
        let offset = chunk.offset;
        self.sink.take(&Block {
            sequence,
            text: &chunk.text,
            rebuilt: &batch.built,
            origin: origin.map(|file| Origin { file, offset }),
            statements: &batch.statements,
            graphs: &batch.graphs.names,
        })
    }

    fn process_records(
        &mut self,
        chunk: &Chunk,
        records: &entities::Records,
        turn: &mut Turn<'_, '_>,
    ) -> Result<()> {
        let (rules, batch) = (&chunk.document.rules, &mut self.batch);
        let end = entities::parse(&chunk.text, chunk.offset, records, rules, batch);
        let Some(mut ledger) = turn.wait(chunk) else {
            return Ok(());
        };
        ledger.enter(chunk, &chunk.text, end, batch)?;
        let sequence = ledger.number_blocks(1);
        let has_only_entities = ledger.summary.read == ledger.summary.from_entities;
        turn.end(ledger);
        if has_only_entities {
            (self.sink).expect_only_entities(batch.statements.is_empty().then_some(sequence))?;
        }
        self.sink.take_entities(sequence, &batch.roll)?;
        if batch.statements.is_empty() {
            return Ok(());
        }
        self.sink.take(&Block {
            sequence,
            text: &batch.built,
            rebuilt: &[],
            origin: None,
            statements: &batch.statements,
            graphs: &batch.graphs.names,
        })
    }

    /// Parses on a guess before the turn, and again during the turn if the guess was wrong.
    fn process_turtle(&mut self, chunk: &Chunk, turn: &mut Turn<'_, '_>) -> Result<()> {
        let guess = turtle::Guess::parse(chunk, &mut self.batch);
        let Some(mut ledger) = turn.wait(chunk) else {
            return Ok(());
        };
        let Some(mut pending) = ledger.carry.resume(chunk, guess) else {
            turn.end(ledger);
            return Ok(());
        };
        loop {
            let step = pending.step(&mut ledger.carry, &mut self.batch);
            ledger.enter(chunk, step.text, step.end, &self.batch)?;
            let blocks = block_ranges(&self.batch.statements);
            let sequence = ledger.number_blocks(blocks.len());
            if step.is_final {
                if chunk.is_last {
                    ledger.declare(chunk.document.context.lock().prefixes());
                }
                turn.end(ledger);
                return self.deliver_built(blocks, sequence);
            }
            self.deliver_built(blocks, sequence)?;
        }
    }

    /// Hands on triples that were all built, each block with only the graphs that it uses.
    fn deliver_built(&mut self, blocks: Vec<Range<usize>>, first_sequence: u64) -> Result<()> {
        let mut graphs = Graphs::default();
        for (range, sequence) in blocks.into_iter().zip(first_sequence..) {
            let statements = &mut self.batch.statements[range];
            let start = statements[0].triple.start;
            let end = statements[statements.len() - 1].triple.range().end + 1;
            graphs.clear();
            for run in statements.chunk_by_mut(|a, b| a.graph == b.graph) {
                let name = &self.batch.graphs.names[run[0].graph as usize];
                let graph = graphs.number(name.as_bytes());
                for statement in run {
                    statement.graph = graph;
                    statement.triple.start -= start;
                    statement.written = statement.triple;
                }
            }
            self.sink.take(&Block {
                sequence,
                text: &self.batch.built[start as usize..end],
                rebuilt: &[],
                origin: None,
                statements,
                graphs: &graphs.names,
            })?;
        }
        Ok(())
    }
}

fn block_ranges(statements: &[Statement]) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    while let Some(first) = statements.get(start) {
        let limit = first.triple.start + BLOCK;
        let end = statements.partition_point(|statement| statement.triple.start < limit);
        ranges.push(start..end);
        start = end;
    }
    ranges
}
