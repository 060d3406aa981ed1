//! Sets the input aside in numbered parts, each of which can be played to sinks later.
//! However many parts there are, that takes one spill file for each thread.
//!
//! A line is a triple, `=` and the graph of those that follow, or a line of a roll of entities.

use crate::resources::Share;
use crate::scratch::ScratchFile;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::statement::{BlockBuilder, BlockSink, triple};
use crate::{Resources, Result, parallel};
use foldhash::HashMap;

const BLOCK_BYTES: u64 = 512 << 10;

/// The lines that one block has for one part: the part and the block's sequence number, the file,
/// the offset and the length.
type Run = [u64; 4];

/// One thread's share of the parts.
pub(crate) struct PartWriter {
    number: u64,
    file: ScratchFile,
    runs: Sorter<Run>,
    sequence: u64,
    /// By part: the block's lines, and the graph of the last.
    open: HashMap<u32, (Vec<u8>, Option<String>)>,
}

impl PartWriter {
    pub fn new(resources: &Resources) -> Self {
        Self {
            number: fastrand::u64(..),
            file: ScratchFile::new(resources),
            runs: Sorter::new(resources, Share::Fingerprints),
            sequence: 0,
            open: HashMap::default(),
        }
    }

    /// Says which block the following lines are of.
    pub fn begin_block(&mut self, sequence: u64) -> Result<()> {
        if sequence != self.sequence {
            self.end_block()?;
        }
        self.sequence = sequence;
        Ok(())
    }

    pub fn push(&mut self, part: u32, triple: &[u8], graph: &str) {
        let (lines, last) = self.open.entry(part).or_default();
        if last.as_deref() != Some(graph) {
            lines.extend(format!("={}\n", last.insert(graph.to_owned())).bytes());
        }
        lines.extend_from_slice(triple);
        lines.push(b'\n');
    }

    pub fn push_entity(&mut self, part: u32, line: &[u8]) {
        let (lines, _) = self.open.entry(part).or_default();
        lines.extend_from_slice(line);
        lines.push(b'\n');
    }

    fn end_block(&mut self) -> Result<()> {
        let mut text = Vec::new();
        for (part, (lines, _)) in self.open.drain() {
            let (key, offset) = (
                u64::from(part) << 32 | self.sequence,
                self.file.len() + text.len() as u64,
            );
            (self.runs).push([key, self.number, offset, lines.len() as u64])?;
            text.extend(lines);
        }
        if text.is_empty() {
            return Ok(());
        }
        self.file.append(&text).map(drop)
    }
}

pub(crate) struct Parts {
    files: HashMap<u64, ScratchFile>,
    runs: Sorted<Run>,
}

impl Parts {
    pub fn join(
        writers: impl IntoIterator<Item = PartWriter>,
        resources: &Resources,
    ) -> Result<Self> {
        let (mut files, mut sorters) = (HashMap::default(), Vec::new());
        for mut writer in writers {
            writer.end_block()?;
            files.insert(writer.number, writer.file);
            sorters.push(writer.runs);
        }
        let runs = Sorted::join(resources, sorters)?;
        Ok(Self { files, runs })
    }

    fn runs(&self, part: u32) -> Result<Vec<Run>> {
        let start = |part: u32| Some([u64::from(part) << 32, 0, 0, 0]);
        let mut cursor = Peeker::new(self.runs.range(&(start(part), start(part + 1)))?);
        std::iter::from_fn(|| cursor.next().transpose()).collect()
    }

    pub fn bytes(&self, part: u32) -> Result<u64> {
        Ok(self.runs(part)?.iter().map(|run| run[3]).sum())
    }

    /// Gives a part to the sinks, one on each thread. Blocks are joined, but never cut.
    pub fn play(&self, part: u32, sinks: &mut [impl BlockSink]) -> Result<()> {
        let (runs, mut bytes) = (self.runs(part)?, 0);
        let blocks = runs.split_inclusive(move |run| {
            bytes = if bytes >= BLOCK_BYTES { 0 } else { bytes } + run[3];
            bytes >= BLOCK_BYTES
        });
        let played =
            parallel::for_each(sinks, blocks.zip(0..).map(Ok), |sink, (runs, sequence)| {
                let (mut text, mut roll, mut builder) =
                    (Vec::new(), Vec::new(), BlockBuilder::default());
                for [_, file, offset, length] in runs {
                    let start = text.len();
                    text.resize(start + *length as usize, 0);
                    self.files[file].read(*offset, &mut text[start..])?;
                }
                let mut graph = String::new();
                for line in triple::lines(&text) {
                    match line {
                        [b'=', name @ ..] => graph = String::from_utf8_lossy(name).into_owned(),
                        [b'+' | b'-', ..] => roll.extend([line, b"\n"].concat()),
                        triple => builder.push(&graph, triple),
                    }
                }
                if !roll.is_empty() {
                    sink.take_entities(sequence, &roll)?;
                }
                sink.take(&builder.block(sequence))
            });
        played.map(drop)
    }
}
