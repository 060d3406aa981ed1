//! What a kind of source has to offer.

use super::Format;
use crate::{Error, Result};
use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A kind of source. Its `Display` form holds no secret.
pub(crate) trait Provider: Display + Send + Sync {
    /// Called for every source before any is read, so connections are left to the iterator.
    fn list(&self) -> Result<Listing<'_>>;

    /// Whether writing to this path would harm the input.
    fn holds(&self, _path: &Path) -> bool {
        false
    }
}

/// The streams of a source.
pub(crate) struct Listing<'a> {
    /// The bytes of all streams together, where that is known beforehand.
    pub size: Option<u64>,
    /// Asked for a stream only when the one before it has been read, unless that is a file.
    pub streams: Box<dyn Iterator<Item = Result<Stream>> + Send + 'a>,
}

impl<'a> Listing<'a> {
    pub fn new(streams: impl Iterator<Item = Result<Stream>> + Send + 'a) -> Self {
        Self {
            size: None,
            streams: Box::new(streams),
        }
    }
}

/// One document, with blank nodes of its own. Compression is recognised by its first bytes.
pub(crate) struct Stream {
    /// For messages, and for its extensions.
    pub name: String,
    /// The format, where it is certain. It outranks `--format`, which outranks the extension.
    pub format: Option<Format>,
    /// The format if nothing else gives one.
    pub fallback_format: Option<Format>,
    /// Whether it was found in a folder rather than named. Without a known format, it is then
    /// passed over with a warning.
    pub optional: bool,
    /// The base IRI, unless `--base` gives one.
    pub base: Option<String>,
    /// Its bytes, before decompression.
    pub size: Option<u64>,
    pub body: Body,
}

pub(crate) enum Body {
    File(PathBuf),
    /// To fail with an [`Error`] of its own, a reader wraps it in [`io::Error::other`].
    Reader(Box<dyn Read + Send>),
}

impl Stream {
    pub fn new(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Self::with_body(name.into(), Body::Reader(Box::new(reader)))
    }

    pub(super) fn with_body(name: String, body: Body) -> Self {
        Self {
            name,
            format: None,
            fallback_format: None,
            optional: false,
            base: None,
            size: None,
            body,
        }
    }
}

/// The [`Error`] that a reader wrapped, or else one that names the stream.
pub(crate) fn read_error(name: impl Display, error: &io::Error) -> Error {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(own) => Error::clone(own),
        None => Error::Input(format!("cannot read {name}: {error}")),
    }
}

/// A client blames a destination for what its server does, but this server is a source.
pub(crate) fn as_input(error: Error) -> Error {
    match error {
        Error::Destination(message) => Error::Input(message),
        other => other,
    }
}
