//! The flags of every command that reads sources.

use crate::{Addresses, Format, ReadOptions, Result};
use std::path::PathBuf;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadFlags {
    /// The format of the sources, in place of their extensions: nt, nq, ttl, trig, rdf or jsonld
    #[arg(long)]
    format: Option<Format>,
    /// Resolve relative IRIs against this one
    #[arg(long, value_name = "IRI")]
    base: Option<String>,
    /// Refuse IRIs and language tags that break RFC 3987 or BCP 47
    #[arg(long)]
    strict: bool,
    /// Pass over statements with syntax errors, and count them
    #[arg(long)]
    skip_invalid: bool,
    /// Keep the text that --skip-invalid passes over in this file
    #[arg(long, value_name = "FILE", requires = "skip_invalid")]
    rejects: Option<PathBuf>,
    /// Let a blank node label mean the same node in all files
    #[arg(long)]
    shared_blank_nodes: bool,
    /// Let JSON-LD documents fetch the contexts that they name
    #[arg(long)]
    remote_contexts: bool,
}

impl ReadFlags {
    pub fn options(&self, addresses: &Addresses) -> Result<ReadOptions> {
        let options = ReadOptions {
            format: self.format,
            base: self.base.clone(),
            strict: self.strict,
            skip_invalid: self.skip_invalid,
            rejects: self.rejects.clone(),
            shared_blank_nodes: self.shared_blank_nodes,
            remote_contexts: self.remote_contexts,
            http: addresses.http.clone(),
            chunk_size: None,
        };
        options.validate(&[])?;
        Ok(options)
    }
}
