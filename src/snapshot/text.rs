//! The text of a snapshot: triples, one a line, in small zstd frames under their first line's number.

use super::database::Database;
use super::{Passage, Segment, Snapshot};
use crate::dataset::{Fetch, Item, Pick};
use crate::resources::Share;
use crate::sort::{Sorted, Sorter};
use crate::statement::triple;
use crate::{Error, Resources, Result, parallel};
use foldhash::HashMap;
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{compress_bound, get_frame_content_size};

/// One removed statement costs the unpacking of one frame.
const FRAME_BYTES: usize = 128 << 10;
const LEVEL: i32 = -1;
/// About the length of a line.
const LINE_BYTES: usize = 128;

/// Some lines, still compressed, so that any thread can unpack them.
pub(crate) struct Frame(Vec<u8>);

impl Frame {
    pub fn packed_len(&self) -> usize {
        self.0.len()
    }
}

/// One thread's decompressor.
#[derive(Default)]
pub(crate) struct Unpacker {
    decompressor: Decompressor<'static>,
    pub(super) text: Vec<u8>,
}

impl Unpacker {
    /// The frame's triples, each followed by a line end.
    pub fn unpack(&mut self, frame: &Frame, snapshot: &Snapshot) -> Result<&[u8]> {
        self.unpack_bytes(&frame.0, snapshot)?;
        Ok(&self.text)
    }

    pub(super) fn unpack_bytes(&mut self, frame: &[u8], snapshot: &Snapshot) -> Result<()> {
        let len = get_frame_content_size(frame).ok().flatten();
        self.text.clear();
        self.text.reserve(len.unwrap_or(0) as usize);
        match self
            .decompressor
            .decompress_to_buffer(frame, &mut self.text)
        {
            Ok(_) => Ok(()),
            Err(error) => Err(snapshot.damaged(&error.to_string())),
        }
    }
}

impl Snapshot {
    /// The frames of a passage, in order.
    pub fn frames(
        &self,
        passage: &Passage,
    ) -> impl Iterator<Item = Result<Frame>> + Send + use<'_> {
        let frames = self.frames_of([((), *passage)].into_iter());
        frames.map(|frame| frame.map(|((), frame)| frame))
    }

    /// The frames of passage after passage, each with the tag of its passage.
    pub fn frames_of<T: Copy + Send, I: Iterator<Item = (T, Passage)> + Send>(
        &self,
        mut passages: I,
    ) -> impl Iterator<Item = Result<(T, Frame)>> + Send + use<'_, T, I> {
        let (mut values, mut within) = (self.database.values(), None);
        std::iter::from_fn(move || {
            loop {
                if within.is_some() {
                    values.advance();
                } else {
                    let (tag, passage) = passages.find(|(_, passage)| !passage.is_empty())?;
                    values.seek_at_or_after(passage.segment, 0);
                    within = Some(tag);
                }
                match values.current().transpose().zip(within) {
                    Some((frame, tag)) => return Some(frame.map(|f| (tag, Frame(f.1.to_vec())))),
                    None => within = None,
                }
            }
        })
    }

    pub fn for_each_line(
        &self,
        passage: &Passage,
        mut each: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut unpacker = Unpacker::default();
        (self.frames(passage)).try_for_each(|frame| {
            triple::lines(unpacker.unpack(&frame?, self)?).try_for_each(&mut each)
        })
    }

    /// Stores the text of the picks, in their order, as one passage for each graph. `starts` has
    /// the first line number, by graph. Each thread adds to its own `edits`, if there are any, an
    /// item for each pick, whose place `edit` makes of the line number.
    pub(super) fn write_text<F: Fetch>(
        &self,
        picks: &Sorted<Pick>,
        reader: impl FnMut() -> F,
        starts: &[u64],
        edits: &mut [Sorter<Item>],
        edit: impl Fn(u64) -> u64 + Sync,
        resources: &Resources,
    ) -> Result<Vec<Passage>> {
        let segments = self.database.allocate(starts.len())?;
        let mut passages: Vec<_> = (starts.iter().zip(0..))
            .map(|(start, graph)| Passage {
                segment: segments.of_graph(graph),
                start: *start,
                ..Passage::default()
            })
            .collect();
        let mut next_lines = starts.to_vec();
        // A frame ends with its portion, so graphs that take turns in the input need longer ones.
        let most_open = resources.bytes_per_thread(Share::Buffers).max(FRAME_BYTES);
        let longest = (starts.len().saturating_mul(FRAME_BYTES)).min(most_open / 2) / LINE_BYTES;
        let tasks = picks.portions_up_to(longest, resources).map(|picks| {
            let picks = picks?;
            let number = |Pick(item): &Pick| {
                let graph = item.graph as usize;
                passages[graph].lines.count(item.fingerprint().kind());
                next_lines[graph] += 1;
                next_lines[graph] - 1
            };
            Ok((picks.iter().map(number).collect::<Vec<_>>(), picks))
        });

        let mut sorters = edits.iter_mut();
        let workers = resources.workers(reader).into_iter().map(|reader| {
            Ok((
                reader,
                Packer::new(&self.database, segments, most_open)?,
                sorters.next(),
            ))
        });
        let workers = workers.collect::<Result<Vec<_>>>()?;
        parallel::for_each(
            workers,
            tasks,
            |(reader, packer, sorter), (lines, picks)| {
                let mut lines = lines.into_iter();
                reader.fetch(&picks, |item, triple| {
                    let line = lines.next().unwrap_or_default();
                    if let Some(sorter) = sorter {
                        sorter.push(Item::new(item.graph, item.fingerprint(), edit(line), 0))?;
                    }
                    packer.push(item.graph, line, triple)
                })?;
                resources.progress.advance(picks.len() as u64);
                packer.write_all()
            },
        )?;
        Ok(passages)
    }
}

/// One thread's unfinished frames.
struct Packer<'a> {
    writer: FrameWriter<'a>,
    /// By graph: the number of the first line, and the text.
    open: HashMap<u32, (u64, Vec<u8>)>,
    open_bytes: usize,
    most_open: usize,
}

impl<'a> Packer<'a> {
    fn new(database: &'a Database, segments: Segment, most_open: usize) -> Result<Self> {
        Ok(Self {
            writer: FrameWriter {
                database,
                segments,
                compressor: Compressor::new(LEVEL).map_err(cannot_compress)?,
                packed: Vec::new(),
            },
            open: HashMap::default(),
            open_bytes: 0,
            most_open,
        })
    }

    fn push(&mut self, graph: u32, line: u64, triple: &[u8]) -> Result<()> {
        let (first_line, text) = self.open.entry(graph).or_default();
        if text.is_empty() {
            *first_line = line;
        }
        text.extend_from_slice(triple);
        text.push(b'\n');
        self.open_bytes += triple.len() + 1;
        if text.len() >= FRAME_BYTES {
            self.open_bytes -= text.len();
            self.writer.write(graph, *first_line, text)?;
            text.clear();
        } else if self.open_bytes > self.most_open {
            self.write_all()?;
        }
        Ok(())
    }

    fn write_all(&mut self) -> Result<()> {
        self.open_bytes = 0;
        let mut open: Vec<_> = self.open.drain().collect();
        open.retain(|(_, (_, text))| !text.is_empty());
        // RocksDB takes keys faster in their order.
        open.sort_unstable_by_key(|(graph, _)| *graph);
        (open.iter()).try_for_each(|(graph, (line, text))| self.writer.write(*graph, *line, text))
    }
}

struct FrameWriter<'a> {
    database: &'a Database,
    segments: Segment,
    compressor: Compressor<'static>,
    packed: Vec<u8>,
}

impl FrameWriter<'_> {
    fn write(&mut self, graph: u32, first_line: u64, text: &[u8]) -> Result<()> {
        self.packed.clear();
        self.packed.reserve(compress_bound(text.len()));
        (self.compressor.compress_to_buffer(text, &mut self.packed)).map_err(cannot_compress)?;
        (self.database).put(
            self.segments.of_graph(graph),
            first_line.into(),
            &mut self.packed,
        )
    }
}

fn cannot_compress(error: std::io::Error) -> Error {
    Error::State(format!("cannot compress the snapshot's text: {error}"))
}
