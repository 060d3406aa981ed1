//! Feeds oxrdfxml one tag at a time, and does what XML asks of a reader but it leaves undone.
//!
//! On its own it takes a cut-off document for a whole one, keeps CRLF in literals, refuses text
//! that a comment or CDATA section divides, and has no limits and no line numbers.

use super::nodes::Nodes;
use super::xml_entities::Entities;
use super::{Input, syntax_error};
use crate::decode::SupplyReader;
use crate::parse::fault::{NOT_UTF8, too_long};
use crate::parse::place::{Place, excerpt};
use crate::parse::{MAX_NESTING, MAX_STATEMENT};
use crate::source::read_error;
use crate::{Error, Result};
use memchr::{memchr, memmem};
use parking_lot::Mutex;
use quick_xml::events::{BytesStart, Event};
use std::io::{self, Read, Take};
use std::sync::Arc;

/// What the feed knows about the tag that the parser is at.
pub(super) struct Shared {
    pub name: String,
    pub place: Place,
    pub nodes: Nodes,
    /// The tag, after the text that stands before it.
    piece: Vec<u8>,
}

impl Shared {
    pub fn error(&self, message: &str) -> Error {
        let tag = memchr(b'<', &self.piece).unwrap_or(0);
        syntax_error(&self.name, self.place, message, excerpt(&self.piece, tag))
    }
}

pub(super) struct XmlFeed {
    pub shared: Arc<Mutex<Shared>>,
    /// How much of the piece the parser has had.
    fed: usize,
    tags: Tags,
}

impl XmlFeed {
    pub fn new(input: Input<'_>) -> Self {
        let shared = Shared {
            name: input.name.to_owned(),
            place: Place::default(),
            nodes: Nodes::new(input.labels),
            piece: Vec::new(),
        };
        let tags = Tags {
            reader: quick_xml::Reader::from_reader(SupplyReader::new(input.supply).take(0)),
            buffer: Vec::new(),
            place: Place::default(),
            depth: 0,
            has_root: false,
            is_node_list: false,
            entities: Entities::default(),
        };
        Self {
            shared: Arc::new(Mutex::new(shared)),
            fed: 0,
            tags,
        }
    }
}

impl Read for XmlFeed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let shared = &mut *self.shared.lock();
        if self.fed == shared.piece.len() {
            self.fed = 0;
            self.tags.next_piece(shared).map_err(io::Error::other)?;
        }
        let len = (&shared.piece[self.fed..]).read(buffer)?;
        self.fed += len;
        Ok(len)
    }
}

struct Tags {
    reader: quick_xml::Reader<Take<SupplyReader>>,
    buffer: Vec<u8>,
    place: Place,
    depth: usize,
    has_root: bool,
    /// Whether the root is `rdf:RDF`, whose children share no anonymous node.
    is_node_list: bool,
    entities: Entities,
}

impl Tags {
    /// Reads the next tag with the text before it. Only the end of the document gives nothing.
    fn next_piece(&mut self, shared: &mut Shared) -> Result<()> {
        shared.piece.clear();
        self.reader.get_mut().set_limit(MAX_STATEMENT as u64);
        let mut buffer = std::mem::take(&mut self.buffer);
        loop {
            buffer.clear();
            shared.place = self.place;
            let event = self.reader.read_event_into(&mut buffer);
            if self.reader.get_ref().limit() == 0 {
                return Err(shared.error(&too_long("this element")));
            }
            let event = event.map_err(|error| match error {
                quick_xml::Error::Io(error) => read_error(&shared.name, &error),
                error => shared.error(&error.to_string()),
            })?;
            match self.take(&event, shared) {
                Ok(true) => break,
                Ok(false) => {}
                Err(message) => return Err(shared.error(&message)),
            }
        }
        self.buffer = buffer;
        let read = self.reader.buffer_position();
        (self.entities.count_uses(&shared.piece, read)).map_err(|message| shared.error(&message))
    }

    /// Adds an event to the piece, and says whether that is complete.
    fn take(&mut self, event: &Event<'_>, shared: &mut Shared) -> Result<bool, String> {
        let (open, close) = match event {
            Event::Start(_) => ("<", ">"),
            Event::Empty(_) => ("<", "/>"),
            Event::End(_) => ("</", ">"),
            Event::Decl(_) | Event::PI(_) => ("<?", "?>"),
            Event::CData(_) => ("<![CDATA[", "]]>"),
            Event::Comment(_) => ("<!--", "-->"),
            Event::DocType(_) => ("<!DOCTYPE ", ">"),
            Event::Text(_) | Event::Eof => ("", ""),
        };
        let content = simdutf8::compat::from_utf8(event).map_err(|error| {
            let before = Place::after(&event[..error.valid_up_to()]);
            shared.place = self.place.along(open.len()).then(before);
            shared.piece = event[error.valid_up_to().saturating_sub(40)..].to_vec();
            NOT_UTF8
        })?;
        self.place = (self.place.along(open.len()).then(Place::after(event))).along(close.len());
        let piece = &mut shared.piece;
        match event {
            Event::Text(_) => push_with_line_feeds(content, piece),
            Event::CData(_) => push_with_line_feeds(&quick_xml::escape::escape(content), piece),
            // Text is UTF-8, whatever a declaration says: many that name Latin-1 hold only ASCII.
            Event::Comment(_) | Event::PI(_) | Event::Decl(_) => {}
            Event::DocType(_) => self.entities.declare(content, piece)?,
            Event::Start(_) | Event::Empty(_) | Event::End(_) => {
                piece.extend_from_slice(open.as_bytes());
                let start = piece.len();
                push_with_line_feeds(content, piece);
                for byte in &mut piece[start..] {
                    // In an attribute's value, XML reads these as spaces.
                    *byte = if matches!(*byte, b'\n' | b'\t') {
                        b' '
                    } else {
                        *byte
                    };
                }
                piece.extend_from_slice(close.as_bytes());
                match event {
                    Event::Start(tag) => self.enter(tag, 1, &mut shared.nodes)?,
                    Event::Empty(tag) => self.enter(tag, 0, &mut shared.nodes)?,
                    _ => self.depth -= 1,
                }
                return Ok(true);
            }
            Event::Eof if self.depth == 0 && self.has_root => return Ok(true),
            Event::Eof => {
                return Err("the document is cut off: its root element is not closed".into());
            }
        }
        Ok(false)
    }

    fn enter(
        &mut self,
        tag: &BytesStart<'_>,
        deeper: usize,
        nodes: &mut Nodes,
    ) -> Result<(), String> {
        match self.depth {
            0 => (self.has_root, self.is_node_list) = (true, tag.local_name().as_ref() == b"RDF"),
            1 if self.is_node_list => nodes.begin_part(),
            MAX_NESTING => {
                return Err(format!(
                    "elements nest deeper than the limit of {MAX_NESTING}"
                ));
            }
            _ => {}
        }
        self.depth += deeper;
        if memchr(b'I', tag).is_some() && memmem::find(tag, b"odeID").is_some() {
            for attribute in tag.attributes().flatten() {
                nodes.expect(&String::from_utf8_lossy(&attribute.value));
            }
        }
        Ok(())
    }
}

/// XML reads CRLF and a lone CR as LF.
fn push_with_line_feeds(text: &str, out: &mut Vec<u8>) {
    for (index, part) in text.split('\r').enumerate() {
        if index > 0 && !part.starts_with('\n') {
            out.push(b'\n');
        }
        out.extend_from_slice(part.as_bytes());
    }
}
