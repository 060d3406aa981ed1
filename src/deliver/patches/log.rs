//! The files of a patch log.

use crate::deliver::encode::Encoding;
use crate::source::{Compression, split_extensions};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const EXTENSION: &str = ".rdfp";

pub(super) struct Log {
    folder: PathBuf,
    pub patches: BTreeMap<u64, PathBuf>,
}

impl Log {
    pub fn list(folder: &Path) -> Result<Self> {
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            entries => (entries.and_then(Iterator::collect)).map_err(|e| unusable(folder, e))?,
        };
        let numbered = entries.iter().filter_map(|entry: &fs::DirEntry| {
            let name = entry.file_name();
            let (number, rest) = name.to_str()?.split_once(EXTENSION)?;
            let encodings = [Encoding::Plain, Encoding::Gzip, Encoding::Zstd];
            encodings.iter().find(|known| known.extension() == rest)?;
            Some((number.parse().ok()?, entry.path()))
        });
        Ok(Self {
            folder: folder.to_owned(),
            patches: numbered.collect(),
        })
    }

    /// The id of the newest patch, as 32 hex digits.
    pub fn head(&self) -> Result<Option<String>> {
        let Some(path) = self.patches.values().next_back() else {
            return Ok(None);
        };
        let mut line = String::new();
        (open(path)?.take(100).read_line(&mut line)).map_err(|error| unusable(path, error))?;
        let id = id_in(&line, "id").ok_or_else(|| unusable(path, "rdfship did not write it"));
        id.map(Some)
    }

    pub fn next_path(&self, encoding: Encoding) -> PathBuf {
        let number = self.patches.keys().next_back().map_or(1, |last| last + 1);
        (self.folder).join(format!("{number:06}{EXTENSION}{}", encoding.extension()))
    }
}

pub(super) fn header(id: &str, previous: Option<&str>) -> String {
    let row = |field: &str, id: &str| {
        let parts = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &id[range]);
        format!("H {field} <uuid:{}> .\n", parts.join("-"))
    };
    row("id", id) + &previous.map(|id| row("prev", id)).unwrap_or_default()
}

/// The id in a header row for this field.
pub(super) fn id_in(row: &str, field: &str) -> Option<String> {
    let uuid = row.strip_prefix(&format!("H {field} <uuid:"))?;
    let id = uuid.split_once('>')?.0.replace('-', "");
    (id.len() == 32 && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(id)
}

pub(super) fn open(path: &Path) -> Result<impl BufRead + use<>> {
    let file = File::open(path).map_err(|error| unusable(path, error))?;
    let text: Box<dyn Read> = match split_extensions(&path.to_string_lossy()).1 {
        Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some(_) => Box::new(zstd::Decoder::new(file).map_err(|error| unusable(path, error))?),
        None => Box::new(file),
    };
    Ok(BufReader::with_capacity(64 << 10, text))
}

/// Keeps runs with other state folders out while a patch is appended.
pub(super) fn lock(folder: &Path) -> Result<File> {
    let locked = fs::create_dir_all(folder).and_then(|()| {
        let folder = File::open(folder)?;
        folder.lock().map(|()| folder)
    });
    locked.map_err(|error| unusable(folder, error))
}

pub(super) fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Destination(format!("cannot use {}: {cause}", path.display()))
}
