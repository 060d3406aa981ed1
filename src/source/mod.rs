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

use crate::{Error, Result, http};
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

/// Something to read statements from. Nothing is opened until a run reads it.
#[derive(Clone)]
pub struct Source(Arc<dyn Provider>);

impl Source {
    /// A source as the command line writes it: a file, a folder, `-` or an HTTP(S) address.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &http::HttpOptions::default())
    }

    pub(crate) fn parse_with(text: &str, http: &http::HttpOptions) -> Result<Self> {
        match text {
            "" => Err(Error::Usage("the name of a source is empty".into())),
            "-" => Ok(Self::custom(Arc::new(reader::Once::standard_input()))),
            _ if is_address(text) => Ok(Self::custom(Arc::new(web::Web(
                http::parse_url(text)?,
                http.clone(),
            )))),
            _ => Ok(Self::path(text)),
        }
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

fn is_address(text: &str) -> bool {
    let scheme = text.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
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
