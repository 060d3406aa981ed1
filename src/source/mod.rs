//! Where input comes from. A source lists streams of bytes, and knows nothing of their grammar.

mod counted;
mod files;
mod format;
mod provider;
mod reader;
mod web;

pub(crate) use counted::Counted;
pub use format::{Compression, Format};
pub(crate) use format::{has_extension, split_extensions};
pub(crate) use provider::{Body, Listing, Provider, Stream, as_input, read_error};
pub(crate) use web::download;

use crate::http::HttpOptions;
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use url::Url;

/// Something to read statements from. Nothing is opened until a run reads it.
///
/// [`Addresses::source`](crate::Addresses::source) makes one from the command line's notation.
#[derive(Clone)]
pub struct Source(Arc<dyn Provider>);

impl Source {
    pub(crate) fn standard_input() -> Self {
        Self::custom(Arc::new(reader::Once::standard_input()))
    }

    pub(crate) fn download(url: Url, options: HttpOptions) -> Self {
        Self::custom(Arc::new(web::Web(url, options)))
    }

    /// A file, or all RDF files in a folder and below it.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::custom(Arc::new(files::Files(path.into())))
    }

    /// Any bytes, compressed or not. They can be read once; `name` stands for them in messages.
    pub fn reader(
        name: impl Into<String>,
        format: Format,
        reader: impl Read + Send + 'static,
    ) -> Self {
        let mut stream = Stream::new(name, reader);
        stream.format = Some(format);
        Self::stream(stream)
    }

    pub(crate) fn stream(stream: Stream) -> Self {
        Self::custom(Arc::new(reader::Once::new(stream)))
    }

    pub(crate) fn custom(provider: Arc<dyn Provider>) -> Self {
        Self(provider)
    }

    pub(crate) fn provider(&self) -> &dyn Provider {
        &*self.0
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}
