//! RDF/XML, through oxrdfxml.

use super::xml_feed::{Shared, XmlFeed};
use super::{Converter, Input, Lines, bad_base, owned};
use crate::Result;
use crate::source::read_error;
use oxrdf::GraphNameRef;
use oxrdfxml::{RdfXmlParseError, RdfXmlParser, ReaderRdfXmlParser};
use parking_lot::Mutex;
use std::sync::Arc;

pub(super) struct RdfXml {
    parser: ReaderRdfXmlParser<XmlFeed>,
    shared: Arc<Mutex<Shared>>,
    has_declared: bool,
}

impl RdfXml {
    pub fn new(input: Input<'_>) -> Result<Self> {
        let mut parser = RdfXmlParser::new();
        if !input.options.strict {
            parser = parser.lenient();
        }
        if let Some(base) = input.base {
            parser = parser.with_base_iri(base).map_err(bad_base)?;
        }
        let feed = XmlFeed::new(input);
        Ok(Self {
            shared: feed.shared.clone(),
            parser: parser.for_reader(feed),
            has_declared: false,
        })
    }
}

impl Converter for RdfXml {
    fn advance(&mut self, lines: &mut Lines) -> Result<bool> {
        let Some(triple) = self.parser.next() else {
            return Ok(false);
        };
        let shared = &mut *self.shared.lock();
        let triple = triple.map_err(|error| match error {
            RdfXmlParseError::Io(error) => read_error(&shared.name, &error),
            RdfXmlParseError::Syntax(error) => shared.error(&error.to_string()),
        })?;
        if !std::mem::replace(&mut self.has_declared, true) {
            lines.prefixes.extend(owned(self.parser.prefixes()));
        }
        let quad = triple.as_ref().in_graph(GraphNameRef::DefaultGraph);
        lines.push(quad, shared.place, &mut shared.nodes);
        Ok(true)
    }
}
