//! All that depends on the order of the input: positions, counts, block numbers and rejects.

use super::batch::Batch;
use super::chunks::Chunk;
use super::fault::{Fault, Tally};
use super::place::{Place, excerpt, printable};
use super::summary::{EXAMPLES, Remark};
use super::{ReadOptions, ReadSummary, turtle};
use crate::{Error, Result, SyntaxError};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) struct Ledger {
    pub summary: ReadSummary,
    /// What the Turtle chunks so far have left for the next one.
    pub carry: turtle::Carry,
    /// How far the current document has been entered.
    place: Place,
    blocks: u64,
    rejects: Option<(File, PathBuf)>,
}

impl Ledger {
    pub fn new(options: &ReadOptions) -> Result<Self> {
        let create = |path: &PathBuf| match File::create(path) {
            Ok(file) => Ok((file, path.clone())),
            Err(error) => Err(Error::Usage(unwritable(path, &error))),
        };
        Ok(Self {
            summary: ReadSummary {
                prefixes: options.entities.prefixes.clone(),
                ..ReadSummary::default()
            },
            carry: turtle::Carry::default(),
            place: Place::default(),
            blocks: 0,
            rejects: options.rejects.as_ref().map(create).transpose()?,
        })
    }

    pub fn begin_document(&mut self) {
        self.place = Place::default();
    }

    /// Enters what was parsed from the start of `text`, up to `end`. Fails with its error, if any.
    pub fn enter(&mut self, chunk: &Chunk, text: &[u8], end: Place, batch: &Batch) -> Result<()> {
        let start = self.place;
        let locate = |fault: &Fault| {
            let inner = Place::after(&text[..fault.at]);
            let converted = chunk.places.get(inner.line as usize).copied();
            let position = converted
                .unwrap_or(start.then(inner))
                .in_source(&chunk.document.name);
            let message = printable(&fault.message);
            Remark { position, message }
        };
        if let Some(fault) = &batch.error {
            let Remark { position, message } = locate(fault);
            let excerpt = excerpt(text, fault.at);
            return Err(SyntaxError {
                position,
                message,
                excerpt,
            }
            .into());
        }
        let add = |tally: &Tally, count: &mut u64, first: &mut Vec<Remark>| {
            *count += tally.count;
            first.extend(tally.first.iter().take(EXAMPLES - first.len()).map(locate));
        };
        let ReadSummary {
            read,
            rejected,
            doubtful,
            first_rejected,
            first_doubtful,
            ..
        } = &mut self.summary;
        *read += batch.statements.len() as u64;
        add(&batch.rejects, rejected, first_rejected);
        add(&batch.doubts, doubtful, first_doubtful);
        if chunk.records.is_some() {
            self.summary.entities += batch.entities;
            self.summary.from_entities += batch.statements.len() as u64;
        }
        self.place = start.then(end);
        self.declare(chunk.prefixes.iter().cloned());
        match &mut self.rejects {
            Some((file, path)) => (file.write_all(&batch.rejected_text))
                .map_err(|error| Error::State(unwritable(path, &error))),
            None => Ok(()),
        }
    }

    pub fn declare(&mut self, prefixes: impl IntoIterator<Item = (String, String)>) {
        for (name, iri) in prefixes {
            self.summary.prefixes.entry(name).or_insert(iri);
        }
    }

    /// Reserves the sequence numbers of `count` blocks, and gives the first.
    pub fn number_blocks(&mut self, count: usize) -> u64 {
        self.blocks += count as u64;
        self.blocks - count as u64
    }

    pub fn close(self) -> Result<ReadSummary> {
        match &self.summary.ignored_files[..] {
            [example, ..] if self.blocks == 0 => Err(Error::Input(format!(
                "no statements were found, and files such as {example} have no RDF extension; \
                 name their format with --format"
            ))),
            _ => Ok(self.summary),
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("cannot write the rejects to {}: {error}", path.display())
}
