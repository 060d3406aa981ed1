//! Spill files. They have no name, so the system removes them however the process ends.

use crate::{Error, Resources, Result};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// An append-only temporary file, created on the first write.
pub(crate) struct ScratchFile {
    folder: PathBuf,
    file: Option<File>,
    len: u64,
}

impl ScratchFile {
    pub fn new(resources: &Resources) -> Self {
        Self {
            folder: resources.scratch_folder(),
            file: None,
            len: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Returns the offset at which the bytes start.
    pub fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        let offset = self.len;
        let written = self.open().and_then(|f| f.write_all_at(bytes, offset));
        written.map_err(|error| failure(&self.folder, &error))?;
        self.len += bytes.len() as u64;
        Ok(offset)
    }

    pub fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let read = match &self.file {
            Some(file) => file.read_exact_at(into, offset),
            None => Err(io::ErrorKind::UnexpectedEof.into()),
        };
        read.map_err(|error| failure(&self.folder, &error))
    }

    fn open(&mut self) -> io::Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => {
                fs::create_dir_all(&self.folder)?;
                tempfile::tempfile_in(&self.folder)?
            }
        };
        Ok(self.file.insert(file))
    }
}

fn failure(folder: &Path, error: &io::Error) -> Error {
    Error::State(format!(
        "cannot use the temporary folder {}: {error}. Free some space there, or choose another with --temp-dir",
        folder.display()
    ))
}
