//! Formats that another crate parses. Their statements are written as N-Quads and then read like
//! any others, so terms are judged in one place.

mod json_pieces;
mod jsonld;
mod nodes;
mod rdfxml;
mod xml_entities;
mod xml_feed;

use super::ReadOptions;
use super::place::{Place, printable};
use super::terms::{Labels, write_node, write_triple};
use crate::decode::Supply;
use crate::source::Format;
use crate::{Error, Result, SyntaxError};
use nodes::Nodes;
use oxrdf::{BlankNodeRef, GraphNameRef, NamedOrBlankNodeRef, QuadRef};

/// Reads one document of some format.
pub(super) trait Converter: Send {
    /// Adds at least one statement to `lines`, or says that the document has ended.
    fn advance(&mut self, lines: &mut Lines) -> Result<bool>;
}

/// What a converter starts from.
pub(super) struct Input<'a> {
    pub name: &'a str,
    pub supply: Supply,
    pub base: Option<&'a str>,
    pub labels: Labels,
    pub options: &'a ReadOptions,
    pub threads: usize,
}

/// The converter of a format, or the supply back if the format has a lane of its own.
pub(super) fn open(format: Format, input: Input<'_>) -> Result<Feed> {
    Ok(Feed::Converted(match format {
        Format::RdfXml => Box::new(rdfxml::RdfXml::new(input)?),
        Format::JsonLd => Box::new(jsonld::JsonLd::new(input)?),
        _ => return Ok(Feed::Text(input.supply)),
    }))
}

/// Where the chunks of a document come from.
pub(super) enum Feed {
    Text(Supply),
    Converted(Box<dyn Converter>),
}

/// Statements as N-Quads.
#[derive(Default)]
pub(super) struct Lines {
    pub text: Vec<u8>,
    /// For each line, where the document has its statement.
    pub places: Vec<Place>,
    pub prefixes: Vec<(String, String)>,
}

impl Lines {
    fn push(&mut self, quad: QuadRef<'_>, place: Place, nodes: &mut Nodes) {
        let label = &mut |node: BlankNodeRef<'_>, out: &mut Vec<u8>| nodes.write(node, out);
        write_triple(quad.into(), label, &mut self.text);
        let graph: Option<NamedOrBlankNodeRef<'_>> = match quad.graph_name {
            GraphNameRef::NamedNode(iri) => Some(iri.into()),
            GraphNameRef::BlankNode(node) => Some(node.into()),
            GraphNameRef::DefaultGraph => None,
        };
        if let Some(graph) = graph {
            self.text.push(b' ');
            write_node(graph, label, &mut self.text);
        }
        self.text.extend_from_slice(b" .\n");
        self.places.push(place);
    }
}

fn owned<'p>(
    prefixes: impl Iterator<Item = (&'p str, &'p str)>,
) -> impl Iterator<Item = (String, String)> {
    prefixes.map(|(name, iri)| (name.into(), iri.into()))
}

/// An error in a document's structure. None is skipped, as nothing says where to go on.
fn syntax_error(name: &str, place: Place, message: &str, excerpt: String) -> Error {
    let error = SyntaxError {
        position: place.in_source(name),
        message: printable(message),
        excerpt,
    };
    error.into()
}

fn bad_base(error: oxiri::IriParseError) -> Error {
    Error::Usage(format!(
        "the base IRI is not valid ({error}); give one with --base"
    ))
}
