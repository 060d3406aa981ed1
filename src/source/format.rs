//! The formats and compressions, and the names that they go by.

use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// An RDF syntax, or a way to write entities.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// N-Triples.
    NTriples,
    /// N-Quads.
    NQuads,
    /// Turtle, and N3 that holds ordinary RDF.
    Turtle,
    /// TriG.
    TriG,
    /// RDF/XML.
    RdfXml,
    /// JSON-LD.
    JsonLd,
    /// Entities in a JSON array. With an `@context`, the document is read as JSON-LD.
    Json,
    /// Entities as JSON, one on each line.
    JsonLines,
    /// Entities as the rows of a table, with commas or semicolons.
    Csv,
    /// Entities as the rows of a table, with tabs.
    Tsv,
}

/// Each format's title, extensions and media types. The usual ones come first.
#[rustfmt::skip]
const FORMATS: &[(Format, &str, &[&str], &[&str])] = &[
    (Format::NTriples, "N-Triples", &["nt", "ntriples"], &["application/n-triples"]),
    (Format::NQuads, "N-Quads", &["nq", "nquads"], &["application/n-quads", "text/x-nquads"]),
    (Format::Turtle, "Turtle", &["ttl", "turtle", "n3"], &["text/turtle", "text/n3"]),
    (Format::TriG, "TriG", &["trig"], &["application/trig", "application/x-trig"]),
    (Format::RdfXml, "RDF/XML", &["rdf", "rdfxml", "rdfs", "owl", "xml"], &["application/rdf+xml"]),
    (Format::JsonLd, "JSON-LD", &["jsonld"], &["application/ld+json"]),
    (Format::Json, "JSON", &["json"], &["application/json"]),
    (Format::JsonLines, "JSON Lines", &["jsonl", "ndjson", "jsonlines"], &["application/jsonl", "application/x-ndjson"]),
    (Format::Csv, "CSV", &["csv"], &["text/csv"]),
    (Format::Tsv, "TSV", &["tsv"], &["text/tab-separated-values"]),
];

impl Format {
    pub(crate) fn holds_entities(self) -> bool {
        matches!(self, Self::Json | Self::JsonLines | Self::Csv | Self::Tsv)
    }

    fn from_extension(extension: &str) -> Option<Self> {
        let found = FORMATS.iter().find(|row| is_among(extension, row.2));
        found.map(|row| row.0)
    }

    /// The format of a `Content-Type`, with or without parameters.
    pub(crate) fn from_media_type(content_type: &str) -> Option<Self> {
        let media_type = content_type.split(';').next()?.trim();
        let found = FORMATS.iter().find(|row| is_among(media_type, row.3));
        found.map(|row| row.0)
    }

    /// The usual media type of each RDF syntax.
    pub(crate) fn media_types() -> impl Iterator<Item = &'static str> {
        let rdf = FORMATS.iter().filter(|row| !row.0.holds_entities());
        rdf.map(|row| row.3[0])
    }

    /// What `--format` takes, for messages.
    pub(crate) fn choices() -> String {
        let usual: Vec<_> = FORMATS.iter().map(|row| row.2[0]).collect();
        usual.join(", ")
    }
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Takes an extension, a title such as `N-Triples`, or a media type.
impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::from_extension(&name.replace(['-', '/', '.', ' '], ""))
            .or_else(|| Self::from_media_type(name))
            .ok_or_else(|| {
                let choices = Self::choices();
                Error::Usage(format!("{name} is not a format; use one of {choices}"))
            })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut own = FORMATS.iter().filter(|row| row.0 == *self);
        own.try_for_each(|row| f.write_str(row.1))
    }
}

/// A compression around a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.zst`
    Zstd,
    /// `.bz2`
    Bzip2,
    /// `.xz`
    Xz,
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
        })
    }
}

/// What the extensions of a name such as `dump.NT.gz` say.
pub(crate) fn split_extensions(name: &str) -> (Option<Format>, Option<Compression>) {
    let Some((stem, last)) = name.rsplit_once('.') else {
        return (None, None);
    };
    let compression = match last.to_ascii_lowercase().as_str() {
        "gz" | "gzip" => Compression::Gzip,
        "zst" | "zstd" => Compression::Zstd,
        "bz2" | "bzip2" => Compression::Bzip2,
        "xz" => Compression::Xz,
        _ => return (Format::from_extension(last), None),
    };
    let inner = stem.rsplit_once('.').map(|(_, extension)| extension);
    (inner.and_then(Format::from_extension), Some(compression))
}

/// Whether a name has this extension, before that of its compression if it has one.
pub(crate) fn has_extension(name: &str, extension: &str) -> bool {
    let compression = usize::from(split_extensions(name).1.is_some());
    (name.rsplit('.').nth(compression)).is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extensions_in_any_letter_case() {
        let gzipped = (Some(Format::NTriples), Some(Compression::Gzip));
        assert_eq!(split_extensions("v1.2/DUMP.NT.Gz"), gzipped);
        assert_eq!(split_extensions("a.n3"), (Some(Format::Turtle), None));
        assert_eq!(split_extensions("nt.xz"), (None, Some(Compression::Xz)));
        assert_eq!(split_extensions("a.nt/ttl"), (None, None));
    }

    #[test]
    fn titles_and_media_types_name_their_format() {
        for (format, title, _, media_types) in FORMATS {
            assert_eq!(title.parse::<Format>().unwrap(), *format);
            assert_eq!(media_types[0].parse::<Format>().unwrap(), *format);
        }
    }
}
