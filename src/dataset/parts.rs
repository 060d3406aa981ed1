//! Sets statements aside in numbered parts, each of which can be read again as a source.
//! However many parts there are, that takes one spill file for each thread.

use crate::resources::Share;
use crate::scratch::ScratchFile;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::source::{Format, Source};
use crate::statement::triple;
use crate::{Resources, Result};
use foldhash::HashMap;
use std::io::{self, Read};
use std::sync::Arc;

/// The lines that one block has for one part: the part and the block's sequence number, the file,
/// the offset and the length.
type Run = [u64; 4];

/// One thread's share of the parts.
pub(crate) struct PartWriter {
    number: u64,
    file: ScratchFile,
    runs: Sorter<Run>,
    open: HashMap<u32, Vec<u8>>,
}

impl PartWriter {
    pub fn new(resources: &Resources) -> Self {
        Self {
            number: fastrand::u64(..),
            file: ScratchFile::new(resources),
            runs: Sorter::new(resources, Share::Fingerprints),
            open: HashMap::default(),
        }
    }

    pub fn push(&mut self, part: u32, triple: &[u8], graph: &str) {
        triple::push_line(self.open.entry(part).or_default(), triple, graph);
    }

    pub fn end_block(&mut self, sequence: u64) -> Result<()> {
        let mut text = Vec::new();
        for (part, lines) in self.open.drain() {
            let (key, offset) = (
                u64::from(part) << 32 | sequence,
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
    files: Arc<HashMap<u64, ScratchFile>>,
    runs: Sorted<Run>,
}

impl Parts {
    pub fn join(
        writers: impl IntoIterator<Item = PartWriter>,
        resources: &Resources,
    ) -> Result<Self> {
        let writers = writers
            .into_iter()
            .map(|it| ((it.number, it.file), it.runs));
        let (files, sorters): (HashMap<_, _>, Vec<_>) = writers.unzip();
        Ok(Self {
            files: Arc::new(files),
            runs: Sorted::join(resources, sorters)?,
        })
    }

    /// A part's statements in the order of the input, and the bytes that they take.
    pub fn source(&self, part: u32, name: &str) -> Result<(Source, u64)> {
        let start = |part: u32| Some([u64::from(part) << 32, 0, 0, 0]);
        let mut cursor = Peeker::new(self.runs.range(&(start(part), start(part + 1)))?);
        let mut runs: Vec<_> =
            std::iter::from_fn(|| cursor.next().transpose()).collect::<Result<_>>()?;
        runs.reverse();
        let bytes = runs.iter().map(|run| run[3]).sum();
        let files = self.files.clone();
        Ok((
            Source::reader(name, Format::NQuads, PartReader { files, runs }),
            bytes,
        ))
    }
}

struct PartReader {
    files: Arc<HashMap<u64, ScratchFile>>,
    /// What is left, the next one last.
    runs: Vec<Run>,
}

impl Read for PartReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some([_, file, offset, length]) = self.runs.last_mut() else {
            return Ok(0);
        };
        let count = buffer.len().min(*length as usize);
        (self.files[file].read(*offset, &mut buffer[..count])).map_err(io::Error::other)?;
        (*offset, *length) = (*offset + count as u64, *length - count as u64);
        if *length == 0 {
            self.runs.pop();
        }
        Ok(count)
    }
}
