//! Keeps the input's text within reach until the diff has said which lines are wanted.
//!
//! A *place* is a block's sequence number in the high 32 bits and an offset in the low 32, so
//! places sort in the order of the input.

use super::{Fetch, Item, Key, Pick};
use crate::resources::Share;
use crate::scratch::ScratchFile;
use crate::statement::{InputFile, Origin};
use crate::{Error, Resources, Result, parse};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// Set in an item's extent if its text is a whole line that must be made canonical again.
pub(super) const REBUILT: u32 = 1 << 31;

/// Reading over a gap this long costs about as much as a further system call.
const GAP_WORTH_READING: u32 = 4096;
const SPOOL_LEVEL: i32 = -3;

pub(super) fn place(sequence: u32, offset: usize) -> u64 {
    u64::from(sequence) << 32 | offset as u64
}

fn sequence_of(place: u64) -> u32 {
    (place >> 32) as u32
}

struct Stored {
    sequence: u32,
    len: u32,
    /// Which spool holds it; set when spools are joined.
    spool: u32,
    holder: Holder,
}

enum Holder {
    Memory(Box<[u8]>),
    Input(Arc<InputFile>, u64),
    Spool(u64),
    Compressed { offset: u64, len: u32 },
}

/// One thread's blocks: in memory at first, then in a file as they are, and compressed once that
/// file is too large to count on the page cache.
pub(super) struct Spool {
    blocks: Vec<Stored>,
    file: ScratchFile,
    memory_left: usize,
    compress_after: u64,
    compressor: Option<(zstd::bulk::Compressor<'static>, Vec<u8>)>,
}

impl Spool {
    pub fn new(resources: &Resources) -> Self {
        Self {
            blocks: Vec::new(),
            file: ScratchFile::new(resources),
            memory_left: resources.bytes_per_thread(Share::Text),
            compress_after: 2 * (resources.memory / resources.threads) as u64,
            compressor: None,
        }
    }

    /// For text that will be read in small pieces, out of order.
    pub fn never_compressed(resources: &Resources) -> Self {
        Self {
            compress_after: u64::MAX,
            ..Self::new(resources)
        }
    }

    pub fn keep(&mut self, sequence: u32, text: &[u8], origin: Option<Origin<'_>>) -> Result<()> {
        let holder = if let Some(origin) = origin {
            Holder::Input(Arc::clone(origin.file), origin.offset)
        } else if text.len() <= self.memory_left {
            self.memory_left -= text.len();
            Holder::Memory(text.into())
        } else if self.file.len() < self.compress_after {
            Holder::Spool(self.file.append(text)?)
        } else {
            self.compress(text)?
        };
        self.blocks.push(Stored {
            sequence,
            len: text.len() as u32,
            spool: 0,
            holder,
        });
        Ok(())
    }

    fn compress(&mut self, text: &[u8]) -> Result<Holder> {
        let (compressor, packed) = match &mut self.compressor {
            Some(ready) => ready,
            none => {
                let compressor = zstd::bulk::Compressor::new(SPOOL_LEVEL).map_err(damaged)?;
                none.insert((compressor, Vec::new()))
            }
        };
        packed.clear();
        packed.reserve(zstd::zstd_safe::compress_bound(text.len()));
        let len = compressor
            .compress_to_buffer(text, packed)
            .map_err(damaged)?;
        Ok(Holder::Compressed {
            offset: self.file.append(packed)?,
            len: len as u32,
        })
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::State(format!(
        "a spill file is damaged ({cause}). Check the disk of the temporary folder, and run again"
    ))
}

/// The blocks of all threads, for reading.
#[derive(Default)]
pub(super) struct Text {
    blocks: Vec<Stored>,
    spools: Vec<ScratchFile>,
}

impl Text {
    pub fn of(spools: impl IntoIterator<Item = Spool>) -> Self {
        let mut text = Self::default();
        text.add(spools);
        text
    }

    pub fn add(&mut self, spools: impl IntoIterator<Item = Spool>) {
        for Spool { blocks, file, .. } in spools {
            let spool = self.spools.len() as u32;
            let blocks = blocks.into_iter().map(|block| Stored { spool, ..block });
            self.blocks.extend(blocks);
            self.spools.push(file);
        }
        self.blocks.sort_by_key(|block| block.sequence);
    }

    /// The sequence number and length of each block, in order.
    pub fn blocks(&self) -> impl Iterator<Item = (u32, u32)> + Send {
        self.blocks.iter().map(|block| (block.sequence, block.len))
    }

    pub fn check_unchanged(&self) -> Result<()> {
        let mut checked = None;
        for block in &self.blocks {
            if let Holder::Input(file, _) = &block.holder
                && checked.replace(Arc::as_ptr(file)) != Some(Arc::as_ptr(file))
            {
                file.check_unchanged()?;
            }
        }
        Ok(())
    }

    fn block(&self, place: u64) -> Result<&Stored> {
        let found = (self.blocks).binary_search_by_key(&sequence_of(place), |block| block.sequence);
        Ok(&self.blocks[found.map_err(|_| damaged("a block is missing"))?])
    }
}

/// One thread's view of a [`Text`].
pub(crate) struct TextReader<'a> {
    text: &'a Text,
    key: &'a Key,
    buffer: Vec<u8>,
    packed: Vec<u8>,
    /// The compressed block that `buffer` holds whole.
    unpacked: Option<u32>,
    decompressor: zstd::bulk::Decompressor<'static>,
}

impl<'a> TextReader<'a> {
    pub(super) fn new(text: &'a Text, key: &'a Key) -> Self {
        Self {
            text,
            key,
            buffer: Vec::new(),
            packed: Vec::new(),
            unpacked: None,
            decompressor: Default::default(),
        }
    }

    pub(super) fn read(&mut self, place: u64, len: u32) -> Result<&[u8]> {
        let block = self.text.block(place)?;
        let spool = &self.text.spools[block.spool as usize];
        let start = place as u32 as usize;
        let range = start..start + len as usize;
        match &block.holder {
            Holder::Memory(text) => Ok(&text[range]),
            Holder::Input(input, offset) => {
                let into = self.room(range.len());
                if let Err(error) = input.file.read_exact_at(into, offset + start as u64) {
                    input.check_unchanged()?;
                    return Err(Error::Input(format!("cannot read {}: {error}", input.name)));
                }
                Ok(into)
            }
            Holder::Spool(offset) => {
                let into = self.room(range.len());
                spool.read(offset + start as u64, into)?;
                Ok(into)
            }
            Holder::Compressed { offset, len } => {
                if self.unpacked != Some(block.sequence) {
                    self.packed.resize(*len as usize, 0);
                    spool.read(*offset, &mut self.packed)?;
                    self.room(block.len as usize);
                    (self.decompressor)
                        .decompress_to_buffer(&self.packed, self.buffer.as_mut_slice())
                        .map_err(damaged)?;
                    self.unpacked = Some(block.sequence);
                }
                Ok(&self.buffer[range])
            }
        }
    }

    fn room(&mut self, len: usize) -> &mut [u8] {
        self.unpacked = None;
        if self.buffer.len() < len {
            self.buffer.resize(len, 0);
        }
        &mut self.buffer[..len]
    }
}

impl Item {
    /// The length of the text of a dataset's item.
    pub fn text_len(&self) -> u32 {
        self.extent & !REBUILT
    }
}

fn span(Pick(item): &Pick) -> Range<u64> {
    item.place..item.place + u64::from(item.text_len())
}

impl Fetch for TextReader<'_> {
    fn fetch(
        &mut self,
        picks: &[Pick],
        mut each: impl FnMut(&Item, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (text, key) = (self.text, self.key);
        let mut rebuilt = Vec::new();
        let close = |a: &Pick, b: &Pick| {
            sequence_of(a.0.place) == sequence_of(b.0.place)
                && span(b).start <= span(a).end + u64::from(GAP_WORTH_READING)
        };
        for near in picks.chunk_by(close) {
            let start = near[0].0.place;
            let end = span(&near[near.len() - 1]).end;
            let stretch = self.read(start, (end - start) as u32)?;
            for pick in near {
                let span = span(pick);
                let mut triple =
                    &stretch[(span.start - start) as usize..(span.end - start) as usize];
                if pick.0.extent & REBUILT != 0 {
                    rebuilt.clear();
                    parse::canonical_triple(triple, &mut rebuilt);
                    triple = &rebuilt;
                }
                if !pick.0.stands_for(triple, key) {
                    return Err(match &text.block(start)?.holder {
                        Holder::Input(input, _) => input.changed(),
                        _ => damaged("a statement differs from its fingerprint"),
                    });
                }
                each(&pick.0, triple)?;
            }
        }
        Ok(())
    }
}
