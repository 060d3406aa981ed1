//! Holds all entities back until it is known which of them a later one replaces.

use super::framing::{Framing, Position};
use super::{Layout, Names, Records, Table};
use crate::decode::{Supply, Text};
use crate::parse::ReadOptions;
use crate::parse::chunks::Chunk;
use crate::parse::document::Document;
use crate::resources::Share;
use crate::scratch::ScratchFile;
use crate::sort::{Peeker, Sorter};
use crate::source::{Format, read_error};
use crate::statement::Span;
use crate::{Resources, Result};
use std::collections::VecDeque;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use twox_hash::XxHash3_128;

/// A record grows about fourfold as it is converted.
const CHUNK: usize = 128 << 10;
/// A table's header is looked for in this many bytes.
const TABLE_HEAD: usize = 1 << 20;

/// The first pass.
pub(in crate::parse) struct Backlog<'a> {
    /// The hash of an id, then the numbers of its chunk and of its record there.
    ids: Sorter<[u64; 3]>,
    seed: u64,
    names: Arc<Names>,
    chunks: VecDeque<Held>,
    shelf: Shelf,
    options: &'a ReadOptions,
    resources: &'a Resources,
}

struct Held {
    document: Arc<Document>,
    layout: Arc<Layout>,
    offset: u64,
    len: usize,
    /// Absent if the document's file can be read again.
    text: Option<Shelved>,
    spans: Shelved,
    flaw: Option<(usize, String)>,
    is_first: bool,
    is_last: bool,
}

impl<'a> Backlog<'a> {
    pub fn new(options: &'a ReadOptions, resources: &'a Resources) -> Self {
        Self {
            ids: Sorter::new(resources, Share::SideSort),
            seed: fastrand::u64(..),
            names: Arc::new(Names::new(options)),
            chunks: VecDeque::new(),
            shelf: Shelf {
                file: ScratchFile::new(resources),
                memory_left: resources.bytes(Share::Text),
            },
            options,
            resources,
        }
    }

    /// Reads the rest of a document, which starts at `offset`.
    pub fn hold(
        &mut self,
        mut document: Document,
        mut supply: Supply,
        mut offset: u64,
    ) -> Result<()> {
        let format = document.rules.format;
        let (mut table, mut skip, mut flaw) = (None, 0, None);
        if let Format::Csv | Format::Tsv = format {
            let id = self.options.entities.id_column.as_deref().unwrap_or("_id");
            let usual = if format == Format::Csv { b',' } else { b'\t' };
            let head = supply.peek(TABLE_HEAD)?;
            match Table::find(head, id.trim(), usual, &self.names) {
                Ok(Some((found, end))) => (table, skip) = (Some(found), end),
                Ok(None) => {}
                Err(fault) => (skip, flaw) = (head.len(), Some((fault.at, fault.message.into()))),
            }
        }
        let names = self.names.clone();
        let layout = Arc::new(Layout { names, table });
        let mut framing = match &layout.table {
            Some(table) => Framing::Rows(table),
            None if format == Format::Json => Framing::Values(Position::Outside),
            None => Framing::Lines,
        };
        // Thousands of small files must not stay open.
        let file = document.file.clone();
        document.file.take_if(|_| !document.is_origin);
        let document = Arc::new(document);
        let size = self.options.chunk_size.unwrap_or(CHUNK).max(1);
        let (mut is_first, mut is_last) = (true, false);
        while !is_last {
            let piece = framing.cut(&mut supply, std::mem::take(&mut skip), size);
            (file.iter()).try_for_each(|file| file.check_unchanged())?;
            let mut piece = piece?;
            if flaw.is_some() {
                (piece.spans, piece.flaw, piece.is_last) = (Vec::new(), flaw.take(), true);
            }
            self.note_ids(&piece.text, &piece.spans, &layout)?;
            is_last = piece.is_last;
            let text = (!document.is_origin).then(|| self.shelf.put(&piece.text));
            self.chunks.push_back(Held {
                document: document.clone(),
                layout: layout.clone(),
                offset,
                len: piece.text.len(),
                text: text.transpose()?,
                spans: self.shelf.put(bytemuck::cast_slice(&piece.spans))?,
                flaw: piece.flaw,
                is_first: std::mem::take(&mut is_first),
                is_last,
            });
            offset += piece.text.len() as u64;
        }
        (file.iter()).try_for_each(|file| file.check_unchanged())
    }

    /// What is wrong with an id is left to the second pass, which knows line numbers.
    fn note_ids(&mut self, text: &[u8], spans: &[Span], layout: &Layout) -> Result<()> {
        let mut subject = Vec::new();
        for (span, number) in spans.iter().zip((self.chunks.len() as u64) << 32..) {
            let range = span.range();
            subject.clear();
            if (layout.subject(&text[..range.end], range.start, &mut subject)).is_ok() {
                let hash = XxHash3_128::oneshot_with_seed(self.seed, &subject);
                self.ids.push([(hash >> 64) as u64, hash as u64, number])?;
            }
        }
        Ok(())
    }

    /// Ends the first pass.
    pub fn replay(mut self) -> Result<Replay> {
        let ids = self.ids.finish()?;
        let mut ids = Peeker::new(ids.cursor());
        let mut superseded = Sorter::new(self.resources, Share::SideSort);
        while let Some([high, low, number]) = ids.next()? {
            if ids.peek()?.is_some_and(|next| next[..2] == [high, low]) {
                superseded.push([number])?;
            }
        }
        let superseded = superseded.finish()?;
        let mut superseded = Peeker::new(superseded.cursor());
        let mut chunks = VecDeque::new();
        for (held, chunk) in self.chunks.into_iter().zip(0..) {
            let mut indexes = Vec::new();
            while let Some([number]) = superseded.next_if(|[number]| number >> 32 == chunk)? {
                indexes.push(number as u32);
            }
            chunks.push_back((held, self.shelf.put(bytemuck::cast_slice(&indexes))?));
        }
        let shelf = self.shelf;
        Ok(Replay { chunks, shelf })
    }
}

/// The chunks for the second pass.
pub(in crate::parse) struct Replay {
    chunks: VecDeque<(Held, Shelved)>,
    shelf: Shelf,
}

impl Replay {
    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let Some((held, superseded)) = self.chunks.pop_front() else {
            return Ok(None);
        };
        let mut text = Vec::new();
        if let Some(shelved) = held.text {
            text = self.shelf.take(shelved)?;
        } else if let Some(input) = &held.document.file {
            text = vec![0; held.len];
            let read = input.file.read_exact_at(&mut text, held.offset);
            input.check_unchanged()?;
            read.map_err(|error| read_error(&input.name, &error))?;
        }
        let records = Records {
            layout: held.layout,
            spans: bytemuck::pod_collect_to_vec(&self.shelf.take(held.spans)?),
            superseded: bytemuck::pod_collect_to_vec(&self.shelf.take(superseded)?),
            flaw: held.flaw,
        };
        Ok(Some(Chunk {
            document: held.document,
            text: Text::Owned(text),
            offset: held.offset,
            is_first: held.is_first,
            is_last: held.is_last,
            starts_clean: true,
            places: Vec::new(),
            prefixes: Vec::new(),
            records: Some(records),
        }))
    }
}

/// Keeps bytes for one more reading: in memory while there is room.
struct Shelf {
    file: ScratchFile,
    memory_left: usize,
}

enum Shelved {
    Memory(Vec<u8>),
    File { offset: u64, len: usize },
}

impl Shelf {
    fn put(&mut self, bytes: &[u8]) -> Result<Shelved> {
        let len = bytes.len();
        if len > self.memory_left {
            let offset = self.file.append(bytes)?;
            return Ok(Shelved::File { offset, len });
        }
        self.memory_left -= len;
        Ok(Shelved::Memory(bytes.to_vec()))
    }

    fn take(&self, shelved: Shelved) -> Result<Vec<u8>> {
        match shelved {
            Shelved::Memory(bytes) => Ok(bytes),
            Shelved::File { offset, len } => {
                let mut bytes = vec![0; len];
                self.file.read(offset, &mut bytes).map(|()| bytes)
            }
        }
    }
}
