//! Joins compressed pieces of N-Quads into gzip files, since tus needs each file's size in advance.

use crate::deliver::encode::{Encoded, Encoding, Piece};
use crate::scratch::ScratchFile;
use crate::{Error, Resources, Result};
use crossbeam::channel::Sender;
use std::io::{self, Read, Write};
use twox_hash::XxHash3_128;

/// With the piece that passes it, a shard of this size still travels in one request.
const SMALLEST_SHARD: u64 = 4 << 20;

/// A shard is closed at a hundredth of all before it. That needs no total in advance, and fits
/// terabytes into the 1,000 files that a job takes.
fn shard_size(bytes_before: u64) -> u64 {
    SMALLEST_SHARD.max(bytes_before / 100)
}

/// A finished gzip file. Equal names mean equal content.
pub(super) struct Shard {
    pub name: String,
    pub file: ScratchFile,
}

impl Shard {
    pub fn read_from(&self, offset: u64) -> impl Read {
        ShardReader {
            file: &self.file,
            offset,
        }
    }
}

struct ShardReader<'a> {
    file: &'a ScratchFile,
    offset: u64,
}

impl Read for ShardReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (self.file.len() - self.offset).min(buffer.len() as u64);
        let part = &mut buffer[..count as usize];
        (self.file.read(self.offset, part)).map_err(io::Error::other)?;
        self.offset += count;
        Ok(part.len())
    }
}

struct HashedFile(ScratchFile, XxHash3_128);

impl Write for HashedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.append(bytes).map_err(io::Error::other)?;
        self.1.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Hands each shard to the uploaders when it is full.
pub(crate) struct ShardWriter<'a> {
    resources: &'a Resources,
    uploaders: Sender<Shard>,
    open: Option<Encoded<HashedFile>>,
    bytes: u64,
    bytes_closed: u64,
    names: Vec<String>,
}

impl<'a> ShardWriter<'a> {
    pub(super) fn new(resources: &'a Resources, uploaders: Sender<Shard>) -> Self {
        Self {
            resources,
            uploaders,
            open: None,
            bytes: 0,
            bytes_closed: 0,
            names: Vec::new(),
        }
    }

    /// Compresses a piece of whole lines, on any thread.
    pub fn compress(piece: &mut Piece) -> Result<()> {
        piece.encode().map_err(failure)
    }

    /// Appends a compressed piece. Pieces in the same order give the same shards, which is what
    /// lets a later run pass over those that have arrived.
    pub fn push(&mut self, piece: &mut Piece) -> Result<()> {
        let shard = match &mut self.open {
            Some(shard) => shard,
            none => {
                let file = HashedFile(ScratchFile::new(self.resources), XxHash3_128::new());
                none.insert(Encoded::new(file, Encoding::Gzip).map_err(failure)?)
            }
        };
        self.bytes += shard.append(piece).map_err(failure)? as u64;
        if self.bytes - self.bytes_closed >= shard_size(self.bytes_closed) {
            self.close_shard()?;
        }
        Ok(())
    }

    /// The size of all pieces so far.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Returns the names of all shards.
    pub(super) fn finish(mut self) -> Result<Vec<String>> {
        self.close_shard()?;
        Ok(self.names)
    }

    fn close_shard(&mut self) -> Result<()> {
        let Some(shard) = self.open.take() else {
            return Ok(());
        };
        let (HashedFile(file, hash), _) = shard.finish().map_err(failure)?;
        self.bytes_closed = self.bytes;
        let name = format!("{:04}-{:032x}.nq.gz", self.names.len(), hash.finish_128());
        self.names.push(name.clone());
        let stopped = |_| Error::Destination("the upload has stopped".into());
        self.uploaders.send(Shard { name, file }).map_err(stopped)
    }
}

fn failure(error: io::Error) -> Error {
    Error::State(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thousand_shards_hold_terabytes() {
        let total = (0..1000).fold(0, |total, _| total + shard_size(total));
        assert!(total > 3_000_000_000_000, "{total}");
    }
}
