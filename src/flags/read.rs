//! The flags of every command that reads sources.

use crate::{Addresses, EntityOptions, Format, ReadOptions, Result};
use std::path::PathBuf;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadFlags {
    #[arg(long, help = format!("The format of the sources, in place of their extensions: {}", Format::choices()))]
    format: Option<Format>,
    /// Resolve relative IRIs against this one, and put it before the bare ids of entities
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
    /// A prefix for the ids and keys of entities, and for --upload-prefixes. May be repeated
    #[arg(long, value_name = "NAME=IRI", value_parser = parse_prefix, help_heading = "Entities")]
    prefix: Vec<(String, String)>,
    /// Put this before bare keys and headers
    #[arg(long, value_name = "IRI", help_heading = "Entities")]
    vocab: Option<String>,
    /// The column of a table that has the ids [default: _id]
    #[arg(long, value_name = "NAME", help_heading = "Entities")]
    id_column: Option<String>,
}

fn parse_prefix(text: &str) -> Result<(String, String), String> {
    let is_label = |label: &str| {
        label.starts_with(char::is_alphabetic)
            && label
                .chars()
                .all(|c| c.is_alphanumeric() || "-_.".contains(c))
    };
    match text.split_once('=') {
        Some((label, iri)) if is_label(label) && crate::Graph::named(iri).is_ok() => {
            Ok((label.into(), iri.into()))
        }
        _ => Err("expected a name and an absolute IRI, as in ex=https://example.org/".into()),
    }
}

impl ReadFlags {
    pub fn options(&self, addresses: &Addresses) -> Result<ReadOptions> {
        let options = ReadOptions {
            entities: EntityOptions {
                prefixes: self.prefix.iter().cloned().collect(),
                vocab: self.vocab.clone(),
                id_column: self.id_column.clone(),
            },
            format: self.format,
            base: self.base.clone(),
            strict: self.strict,
            skip_invalid: self.skip_invalid,
            rejects: self.rejects.clone(),
            shared_blank_nodes: self.shared_blank_nodes,
            remote_contexts: self.remote_contexts,
            http: addresses.http.clone(),
            ..ReadOptions::default()
        };
        options.validate(&[])?;
        Ok(options)
    }
}
