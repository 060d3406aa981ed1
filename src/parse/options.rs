//! How to read.

use super::EntityOptions;
use crate::http::HttpOptions;
use crate::source::{Format, Source};
use crate::{Error, Result};
use oxiri::Iri;
use std::path::PathBuf;

/// How to read the sources. By default every syntax error stops the run.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The format of the sources, whatever their extensions say.
    pub format: Option<Format>,
    /// The IRI that relative IRIs are resolved against. A download has its address by default.
    pub base: Option<String>,
    /// How to read JSON, JSON Lines, CSV and TSV.
    pub entities: EntityOptions,
    /// Makes errors of terms that fit the grammar, but not RFC 3987 or BCP 47.
    pub strict: bool,
    /// Passes over statements with errors, and counts them.
    pub skip_invalid: bool,
    /// A file for the text that `skip_invalid` passes over.
    pub rejects: Option<PathBuf>,
    /// Lets a blank node label mean the same node in all files.
    pub shared_blank_nodes: bool,
    /// Lets JSON-LD documents fetch the contexts that they name.
    pub remote_contexts: bool,
    /// How to reach the servers of those contexts.
    pub http: HttpOptions,
    /// The number of the first document, so that several reads keep their blank nodes apart.
    #[doc(hidden)]
    pub first_document: u64,
    /// The bytes in a chunk, so that tests can put boundaries everywhere.
    #[doc(hidden)]
    pub chunk_size: Option<usize>,
}

impl ReadOptions {
    /// Fails on options that cannot work with these sources.
    pub fn validate(&self, sources: &[Source]) -> Result<()> {
        let iris = (self.base.iter().map(|iri| ("--base", iri)))
            .chain(self.entities.vocab.iter().map(|iri| ("--vocab", iri)))
            .chain(self.entities.prefixes.values().map(|iri| ("--prefix", iri)));
        for (flag, iri) in iris {
            if let Err(error) = Iri::parse(iri.as_str()) {
                let message = format!("{flag} needs an absolute IRI, not {iri}: {error}");
                return Err(Error::Usage(message));
            }
        }
        if let Some(path) = &self.rejects
            && let Some(source) = sources.iter().find(|source| source.provider().holds(path))
        {
            return Err(Error::Usage(format!(
                "--rejects {} would overwrite input from {source}; choose another place",
                path.display()
            )));
        }
        Ok(())
    }
}
