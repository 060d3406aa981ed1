//! Cuts a document into chunks: at line ends, or in Turtle where a statement seems to end.

use super::convert::{self, Converter, Feed, Input, Lines};
use super::document::Document;
use super::place::Place;
use super::tasks::Opening;
use super::terms::Labels;
use super::{MAX_STATEMENT, entities, sniff, turtle};
use crate::decode::{self, Decoded, Supply, Text};
use crate::{Format, Result};
use memchr::{memchr2, memrchr2};
use std::mem;
use std::sync::Arc;

/// Small enough for a chunk and what is made of it to stay in a core's own cache.
const LINES_CHUNK: usize = 256 << 10;
/// One worker at a time reads a stream, and longer turns mean fewer waits to be woken for one.
const STREAMED_LINES_CHUNK: usize = 512 << 10;
/// Turtle grows about fourfold as it is parsed.
const TERSE_CHUNK: usize = 128 << 10;

pub(super) struct Chunk {
    pub document: Arc<Document>,
    pub text: Text,
    /// Where it starts in the decompressed stream.
    pub offset: u64,
    pub is_first: bool,
    pub is_last: bool,
    /// Whether it seems to start between two statements.
    pub starts_clean: bool,
    /// For lines converted from another format: the place of each, and the prefixes declared.
    pub places: Vec<Place>,
    pub prefixes: Vec<(String, String)>,
    /// Where its entities are, if it is made of those.
    pub records: Option<entities::Records>,
}

impl Chunk {
    /// Fails if the text cannot be trusted, because its file has changed.
    pub fn check_file(&self) -> Result<()> {
        match &self.document.file {
            Some(file) if self.text.is_torn() => Err(file.changed()),
            Some(file) => file.check_unchanged(),
            None => Ok(()),
        }
    }
}

pub(super) struct Chunks {
    pub document: Arc<Document>,
    feed: Feed,
    size: usize,
    offset: u64,
    is_first: bool,
    starts_clean: bool,
}

pub(super) enum Opened {
    Chunks(Chunks),
    /// With the offset at which the supply starts.
    Entities(Document, Supply, u64),
}

impl Chunks {
    pub fn open(opening: Opening<'_>) -> Result<Opened> {
        let Opening {
            stream,
            mut rules,
            options,
            ..
        } = opening;
        let name = stream.name;
        let Decoded { mut supply, file } = decode::open(&name, stream.body, opening.resources)?;
        let head = supply.peek(sniff::HEAD)?;
        let mark = sniff::byte_order_mark(head);
        rules.format = sniff::confirm(&name, rules.format, &head[mark..])?;
        supply.take_text(mark);
        if rules.format == Format::Json && is_json_ld(&mut supply)? {
            rules.format = Format::JsonLd;
        }

        let base = options.base.clone().or(stream.base);
        let input = Input {
            name: &name,
            supply,
            base: base.as_deref(),
            labels: rules.labels,
            options,
            threads: opening.resources.threads.get(),
        };
        let feed = convert::open(rules.format, input)?;
        if let Feed::Converted(_) = feed {
            rules.labels = Labels::UNIQUE;
        }
        let is_mapped = matches!(feed, Feed::Text(Supply::Mapped(_)));
        let usual_size = if rules.is_terse() {
            TERSE_CHUNK
        } else if is_mapped {
            LINES_CHUNK
        } else {
            STREAMED_LINES_CHUNK
        };
        let size = options.chunk_size.unwrap_or(usual_size).max(1);
        let document = Document {
            name,
            rules,
            file,
            is_origin: opening.may_be_origin && is_mapped && !rules.is_terse(),
            batch_size: size.min(TERSE_CHUNK) * 32,
            context: Arc::new(turtle::Context::new(base)).into(),
        };
        let feed = match feed {
            Feed::Text(supply) if rules.format.holds_entities() => {
                return Ok(Opened::Entities(document, supply, mark as u64));
            }
            feed => feed,
        };
        Ok(Opened::Chunks(Self {
            document: Arc::new(document),
            feed,
            size,
            offset: mark as u64,
            is_first: true,
            starts_clean: true,
        }))
    }

    /// There is always a last chunk, which may be empty.
    pub fn next_chunk(&mut self) -> Result<Chunk> {
        let mut lines = Lines::default();
        let next = match &mut self.feed {
            Feed::Text(supply) => find_cut(supply, self.size, self.document.rules.is_terse())
                .map(|cut| (supply.take_text(cut.len()), cut)),
            Feed::Converted(converter) => convert_some(&mut **converter, self.size, &mut lines),
        };
        let (text, cut) = next.map_err(|error| {
            let changed = (self.document.file.iter()).find_map(|file| file.check_unchanged().err());
            changed.unwrap_or(error)
        })?;
        let chunk = Chunk {
            document: self.document.clone(),
            text,
            offset: self.offset,
            is_first: self.is_first,
            is_last: matches!(cut, Cut::Last(_)),
            starts_clean: self.starts_clean,
            places: lines.places,
            prefixes: lines.prefixes,
            records: None,
        };
        self.offset += cut.len() as u64;
        self.is_first = false;
        self.starts_clean = matches!(cut, Cut::Clean(_));
        Ok(chunk)
    }
}

fn is_json_ld(supply: &mut Supply) -> Result<bool> {
    // The context may follow a graph of the size that JSON-LD is read whole up to.
    let is_small = supply.peek(TERSE_CHUNK)?.len() < TERSE_CHUNK;
    let len = if is_small { TERSE_CHUNK } else { 8 << 20 };
    Ok(entities::has_context(supply.peek(len)?))
}

fn convert_some(
    converter: &mut dyn Converter,
    size: usize,
    lines: &mut Lines,
) -> Result<(Text, Cut)> {
    let mut goes_on = true;
    while goes_on && lines.text.len() < size {
        goes_on = converter.advance(lines)?;
    }
    let cut = if goes_on { Cut::Clean } else { Cut::Last }(lines.text.len());
    Ok((Text::Owned(mem::take(&mut lines.text)), cut))
}

fn find_cut(supply: &mut Supply, size: usize, is_terse: bool) -> Result<Cut> {
    let text = supply.peek(size)?;
    if text.len() < size {
        return Ok(Cut::Last(text.len()));
    }
    if is_terse {
        let guess = turtle::guess_statement_end(text);
        return Ok(guess.map_or(Cut::Anywhere(text.len()), Cut::Clean));
    }
    // The last byte is left out of each search: it could be the CR of a CRLF.
    let mut searched = text.len() - 1;
    if let Some(end) = memrchr2(b'\n', b'\r', &text[..searched]) {
        return Ok(after_line_end(text, end));
    }
    while searched <= MAX_STATEMENT {
        let wanted = searched + 1 + size.max(searched / 8);
        let text = supply.peek(wanted)?;
        if text.len() < wanted {
            return Ok(Cut::Last(text.len()));
        }
        if let Some(end) = memchr2(b'\n', b'\r', &text[searched..wanted - 1]) {
            return Ok(after_line_end(text, searched + end));
        }
        searched = wanted - 1;
    }
    // The parser refuses the line for its length, and knows its number.
    Ok(Cut::Last(searched))
}

/// The length of a chunk, and what follows it.
enum Cut {
    Clean(usize),
    Anywhere(usize),
    Last(usize),
}

impl Cut {
    fn len(&self) -> usize {
        let (Self::Clean(len) | Self::Anywhere(len) | Self::Last(len)) = self;
        *len
    }
}

fn after_line_end(text: &[u8], end: usize) -> Cut {
    Cut::Clean(end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}
