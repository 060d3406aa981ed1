//! Names the cause when a file is not what its name says, before a parser trips over it.

use crate::source::{Format, has_extension};
use crate::{Error, Result};
use memchr::memmem;

/// How many bytes are looked at.
pub(super) const HEAD: usize = 1024;

/// The length of the UTF-8 byte order mark at the start of a text.
pub(super) fn byte_order_mark(head: &[u8]) -> usize {
    const MARK: &[u8] = "\u{FEFF}".as_bytes();
    if head.starts_with(MARK) {
        MARK.len()
    } else {
        0
    }
}

/// The format to read a document in, given the one that it claims and its first bytes.
pub(super) fn confirm(name: &str, format: Format, head: &[u8]) -> Result<Format> {
    let start = head.trim_ascii_start().to_ascii_lowercase();
    let starts = |openings: &[&str]| openings.iter().any(|s| start.starts_with(s.as_bytes()));
    let holds = |part: &str| memmem::find(&start, part.as_bytes()).is_some();
    let is_xml = starts(&[
        "<?xml",
        "<!doctype ",
        "<!-- ",
        "<!--\n",
        "<!--\r",
        "<rdf:rdf ",
    ]);

    let cause = if let [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] =
        head
        && head.iter().any(|&byte| byte != 0)
    {
        "is UTF-16 or UTF-32, not UTF-8. Save it as UTF-8, or convert it with iconv".to_owned()
    } else if starts(&["<!doctype html", "<html>", "<html "])
        || (is_xml && holds("<html") && !holds("<rdf:rdf"))
    {
        "is an HTML page, not RDF. A download may have saved an error or login page".to_owned()
    } else if head.starts_with(b"PK\x03\x04") || head.get(257..263) == Some(b"ustar\0") {
        match format {
            Format::Csv | Format::Tsv => "is a workbook or an archive. Save the sheet as CSV",
            _ => "is a zip or tar archive. Unpack it, and name the folder",
        }
        .to_owned()
    } else if starts(&["version https://git-lfs"]) {
        "is a Git LFS pointer, not the data. Fetch it with `git lfs pull`".to_owned()
    } else if is_xml && format != Format::RdfXml {
        format!("is XML, not {format}. If it is RDF/XML, add --format rdf")
    } else if format != Format::RdfXml {
        return Ok(format);
    } else if (starts(&["<"]) && holds("<ontology ") && !holds("<rdf:rdf"))
        || starts(&["prefix(", "ontology(", "prefix: ", "ontology: "])
    {
        "is in a syntax of OWL's own, not RDF. Save the ontology as RDF/XML or Turtle".to_owned()
    } else if has_extension(name, "owl") && !is_xml && !holds("xmlns:") && !holds("xmlns=") {
        // `.owl` says what a file is about, and editors save Turtle under it too.
        return Ok(Format::Turtle);
    } else if starts(&["@prefix", "@base", "prefix ", "base "]) {
        "is Turtle, not RDF/XML. Add --format ttl".to_owned()
    } else {
        return Ok(format);
    };
    Err(Error::Input(format!("{name} {cause}")))
}
