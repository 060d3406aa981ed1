//! A short cut from entities to one file of lines. No two entities have a statement in common, so
//! their blocks are written as they come, without fingerprints, a sort or a spool.

use super::{BlankNodes, PublishOptions, Report};
use super::{Change, DestinationReport, Failure, GraphReport, Publication, PublicationSink};
use crate::deliver::encode::Piece;
use crate::deliver::file::FileTarget;
use crate::deliver::output::Output;
use crate::deliver::{Endpoint, Target};
use crate::snapshot::Strategy;
use crate::source::Source;
use crate::statement::{Block, BlockSink, Graph, triple};
use crate::{Error, Resources, Result, parse};
use foldhash::{HashSet, HashSetExt};
use parking_lot::Mutex;
use std::collections::BTreeMap;

pub(super) struct EntityFile<'a> {
    file: &'a FileTarget,
    graph: Graph,
    writer: Mutex<Writer>,
}

#[derive(Default)]
struct Writer {
    /// Created with the first statement.
    output: Option<Output>,
    statements: u64,
    /// The sequence number that is to be written next, and the pieces that came before their turn.
    next: u64,
    early: BTreeMap<u64, Piece>,
    spare: Vec<Piece>,
}

impl<'a> EntityFile<'a> {
    /// Nothing unless the short cut would give the same file.
    pub fn new(targets: &'a [Target], options: &PublishOptions) -> Option<Self> {
        let [Target(Endpoint::File(file))] = targets else {
            return None;
        };
        let is_plain = !options.dry_run && options.blank_nodes != Some(BlankNodes::Skolemize);
        Some(Self {
            file,
            graph: (options.graphs.route(&Graph::DEFAULT))
                .filter(|_| is_plain && file.takes_unchecked_lines())?,
            writer: Mutex::default(),
        })
    }

    /// Any input but entities alone takes the usual way, through `publication`.
    pub fn publish(
        self,
        publication: Publication<'_>,
        sources: &[Source],
        options: &PublishOptions,
        resources: &Resources,
    ) -> Result<Report, Failure> {
        let mut sinks = resources.workers(|| Sink {
            usual: publication.sink(),
            file: &self,
            is_direct: false,
        });
        let read = parse::read(sources, &options.read, resources, &mut sinks);
        let usual: Vec<_> = sinks.into_iter().map(|sink| sink.usual).collect();
        let writer = self.writer.into_inner();
        let (input, output) = match (read, writer.output) {
            (Ok(input), Some(output)) => (input, output),
            (read, _) => return publication.finish(read.map(|input| (usual, input))),
        };
        let mut line = DestinationReport::new(self.file);
        match output.commit() {
            Ok(bytes) => {
                line.change.bytes_sent = bytes;
                (line.graphs).push(written_whole(self.graph, writer.statements, options));
            }
            Err(error) => line.error = Some(error),
        }
        let mut report = Report::of(line, options);
        (report.input, report.distinct) = (input, Some(writer.statements));
        report.into_result(None)
    }

    fn write(&self, sequence: u64, block: Option<&Block<'_>>) -> Result<()> {
        let spare = self.writer.lock().spare.pop();
        let mut piece = spare.unwrap_or_else(|| Piece::new(self.file.encoding));
        let mut statements = 0;
        if let Some(block) = block {
            let graph = if self.file.has_graphs() {
                self.graph.term()
            } else {
                ""
            };
            let mut seen = HashSet::with_capacity(block.statements.len());
            let triples = block.statements.iter().map(|it| block.triple(it));
            for triple in triples.filter(|triple| seen.insert(*triple)) {
                triple::push_line(&mut piece.text, triple, graph);
                statements += 1;
            }
        }
        let failed = |error| Error::Destination(format!("cannot write {}: {error}", self.file));
        piece.encode().map_err(failed)?;

        let writer = &mut *self.writer.lock();
        writer.statements += statements;
        writer.early.insert(sequence, piece);
        while let Some(mut piece) = writer.early.remove(&writer.next) {
            writer.next += 1;
            if !piece.text.is_empty() {
                let output = match &mut writer.output {
                    Some(output) => output,
                    none => none.insert(self.file.create()?),
                };
                output.write_piece(&mut piece)?;
            }
            writer.spare.push(piece);
        }
        Ok(())
    }
}

/// The report on one graph of a file.
pub(super) fn written_whole(
    graph: Graph,
    statements: u64,
    options: &PublishOptions,
) -> GraphReport {
    GraphReport {
        graph,
        change: Change {
            strategy: Strategy::Full,
            added: Some(statements),
            removed: Some(0),
            statements: Some(statements),
            bytes_sent: 0,
        },
        reason: "a file is always written whole".into(),
        committed: !options.dry_run,
    }
}

struct Sink<'a, 'p> {
    usual: PublicationSink<'p>,
    file: &'a EntityFile<'a>,
    is_direct: bool,
}

impl BlockSink for Sink<'_, '_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        match self.is_direct {
            true => self.file.write(block.sequence, Some(block)),
            false => self.usual.take(block),
        }
    }

    fn expect_only_entities(&mut self, empty_sequence: Option<u64>) -> Result<()> {
        self.is_direct = true;
        empty_sequence.map_or(Ok(()), |sequence| self.file.write(sequence, None))
    }
}
