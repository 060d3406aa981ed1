//! A file, or the files of a folder in the order of their names.

use super::{Body, Format, Listing, Provider, Stream, read_error, split_extensions};
use crate::{Error, Result};
use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::{fmt, io};

pub(super) struct Files(pub PathBuf);

/// A file and its size, which a pipe does not have.
type Found = (PathBuf, Option<u64>);

impl Provider for Files {
    fn list(&self) -> Result<Listing<'_>> {
        let mut found = Vec::new();
        let is_folder = visit(self.0.clone(), &mut HashSet::new(), &mut found)?.is_dir();
        if found.is_empty() {
            return Err(Error::Input(format!("the folder {self} holds no files")));
        }
        // Entities first, so that stray ones are refused before a huge dump has been read.
        found.sort_by_cached_key(|(path, _)| {
            !(split_extensions(&path.to_string_lossy()).0).is_some_and(Format::holds_entities)
        });
        let size = found.iter().map(|(_, size)| *size).sum();
        let streams = found.into_iter().map(move |(path, size)| {
            let stream = Stream::with_body(path.display().to_string(), Body::File(path));
            Ok(Stream {
                size,
                optional: is_folder,
                ..stream
            })
        });
        Ok(Listing {
            size,
            streams: Box::new(streams),
        })
    }

    fn holds(&self, path: &Path) -> bool {
        matches!((path.canonicalize(), self.0.canonicalize()),
            (Ok(path), Ok(own)) if path.starts_with(&own))
    }
}

/// Follows links, but enters no folder twice. Hidden files and folders are left out.
fn visit(
    path: PathBuf,
    entered: &mut HashSet<PathBuf>,
    found: &mut Vec<Found>,
) -> Result<Metadata> {
    let failed = |error: io::Error| read_error(path.display(), &error);
    let metadata = fs::metadata(&path).map_err(failed)?;
    if !metadata.is_dir() {
        found.push((path, metadata.is_file().then_some(metadata.len())));
    } else if entered.insert(path.canonicalize().map_err(failed)?) {
        let entries = fs::read_dir(&path).map_err(failed)?;
        let names = entries.map(|entry| Ok(entry?.file_name()));
        let mut names: Vec<_> = names.collect::<io::Result<_>>().map_err(failed)?;
        names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
        names.sort_unstable();
        for name in names {
            visit(path.join(name), entered, found)?;
        }
    }
    Ok(metadata)
}

impl fmt::Display for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}
