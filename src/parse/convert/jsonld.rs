//! JSON-LD, through oxjsonld.

use super::json_pieces::{Piece, Pieces};
use super::nodes::Nodes;
use super::{Converter, Input, Lines, bad_base, owned};
use crate::http::HttpOptions;
use crate::parse::MAX_STATEMENT;
use crate::parse::fault::too_long;
use crate::parse::place::Place;
use crate::parse::terms::vector::scheme_len;
use crate::source::{download, read_error};
use crate::{Error, Result, http, parallel};
use foldhash::HashMap;
use memchr::memmem;
use oxjsonld::{JsonLdParser, JsonLdRemoteDocument};
use oxrdf::Quad;
use oxttl::NQuadsParser;
use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};
use std::vec;

/// The text that each thread parses ahead.
const AHEAD: usize = 1 << 20;

pub(super) struct JsonLd {
    parser: PieceParser,
    pieces: Pieces,
    threads: usize,
    ahead: VecDeque<Result<Parsed>>,
    /// What is left of the current piece, and its place. There is none at first.
    current: Option<(vec::IntoIter<Quad>, Place)>,
    nodes: Nodes,
}

struct PieceParser {
    name: String,
    parser: JsonLdParser,
    contexts: Arc<Contexts>,
}

struct Parsed {
    piece: Piece,
    quads: Vec<Quad>,
    prefixes: Vec<(String, String)>,
}

impl JsonLd {
    pub fn new(input: Input<'_>) -> Result<Self> {
        let mut parser = JsonLdParser::new();
        if let Some(base) = input.base {
            parser = parser.with_base_iri(base).map_err(bad_base)?;
        }
        let contexts = Contexts {
            http: (input.options.remote_contexts).then(|| input.options.http.clone()),
            fetched: Mutex::default(),
        };
        Ok(Self {
            parser: PieceParser {
                name: input.name.to_owned(),
                parser,
                contexts: Arc::new(contexts),
            },
            pieces: Pieces::new(input.name, input.supply),
            threads: input.threads,
            ahead: VecDeque::new(),
            current: None,
            nodes: Nodes::new(input.labels),
        })
    }

    /// An error waits in the queue, as a statement before it may have one too.
    fn parse_ahead(&mut self) -> Result<()> {
        // Most documents are one piece.
        let threads = self.current.as_ref().map_or(1, |_| self.threads);
        let mut room = threads * AHEAD;
        let pieces = std::iter::from_fn(|| {
            let piece = (room > 0).then(|| self.pieces.next().transpose())??;
            room = (piece.as_ref()).map_or(0, |piece| room.saturating_sub(piece.text.len()));
            Some(Ok(piece))
        });
        let workers = parallel::for_each_in_order(
            (0..threads).map(|_| None),
            pieces,
            |parsed, piece| {
                *parsed = Some(piece.and_then(|piece| self.parser.parse(piece)));
                Ok(())
            },
            |parsed| {
                self.ahead.extend(parsed.take());
                Ok(())
            },
        );
        workers.map(drop)
    }

    fn begin(&mut self, parsed: Parsed, lines: &mut Lines) {
        let Piece { text, place, .. } = parsed.piece;
        self.nodes.begin_part();
        for start in memmem::find_iter(&text, b"\"_:") {
            let label = text[start + 3..].split(|&byte| byte == b'"').next();
            (self.nodes).expect(&String::from_utf8_lossy(label.unwrap_or_default()));
        }
        lines.prefixes.extend(parsed.prefixes);
        self.current = Some((parsed.quads.into_iter(), place));
    }
}

impl PieceParser {
    fn parse(&self, piece: Piece) -> Result<Parsed> {
        // Unless lenient, oxjsonld drops statements with doubtful terms without a word. If lenient,
        // it keeps the keys that the context does not define, which JSON-LD ignores.
        let mut parsed = self.run(self.parser.clone().lenient(), piece)?;
        let holds_nodes = |quad: &&Quad| !is_defined(quad) && !quad.object.is_literal();
        let undefined = parsed.quads.iter().find(holds_nodes);
        let undefined = undefined.map(|quad| quad.predicate.clone());
        parsed.quads.retain(is_defined);
        let Some(key) = undefined else {
            return Ok(parsed);
        };
        // Only the parser knows which statements came from below such a key.
        if let Some(doubtful) = parsed.quads.iter().find(|quad| !is_valid(quad)) {
            let message = format!(
                "the context does not define the key {:?}, and a term is not valid in {doubtful}; \
                 mend either of the two",
                key.as_str()
            );
            return Err(parsed.piece.error(&self.name, 0, &message));
        }
        self.run(self.parser.clone(), parsed.piece)
    }

    fn run(&self, parser: JsonLdParser, piece: Piece) -> Result<Parsed> {
        let contexts = self.contexts.clone();
        let mut parser = (parser.for_slice(&piece.text))
            .with_load_document_callback(move |address, _| Ok(contexts.load(address)?));
        let quads: Result<_, _> = parser.by_ref().collect();
        let quads = quads.map_err(|error| {
            let offset = error.location().map_or(0, |at| at.start.offset as usize);
            let message = error.to_string();
            // The JSON parser starts with a position of its own, which counts within the piece.
            let split = error.location().and(message.split_once(": "));
            piece.error(
                &self.name,
                offset,
                split.map_or(&message, |(_, cause)| cause),
            )
        })?;
        let prefixes = owned(parser.prefixes()).collect();
        Ok(Parsed {
            piece,
            quads,
            prefixes,
        })
    }
}

fn is_defined(quad: &Quad) -> bool {
    scheme_len(quad.predicate.as_str().as_bytes()).is_some()
}

fn is_valid(quad: &Quad) -> bool {
    let line = format!("{quad} .");
    NQuadsParser::new()
        .for_slice(&line)
        .all(|quad| quad.is_ok())
}

impl Converter for JsonLd {
    fn advance(&mut self, lines: &mut Lines) -> Result<bool> {
        loop {
            if let Some((quads, place)) = &mut self.current
                && let Some(quad) = quads.next()
            {
                lines.push(quad.as_ref(), *place, &mut self.nodes);
                return Ok(true);
            }
            match self.ahead.pop_front() {
                Some(parsed) => self.begin(parsed?, lines),
                None if self.pieces.has_ended() => return Ok(false),
                None => self.parse_ahead()?,
            }
        }
    }
}

/// The remote contexts of one document. Each is fetched once.
struct Contexts {
    /// Absent unless contexts may be fetched.
    http: Option<HttpOptions>,
    fetched: Mutex<HashMap<String, Vec<u8>>>,
}

impl Contexts {
    fn load(&self, address: &str) -> Result<JsonLdRemoteDocument> {
        let Some(options) = &self.http else {
            let message = "remote contexts are fetched only with --remote-contexts";
            return Err(Error::Input(message.into()));
        };
        let mut fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if !fetched.contains_key(address) {
            fetched.insert(address.to_owned(), fetch(address, options)?);
        }
        Ok(JsonLdRemoteDocument {
            document: fetched[address].clone(),
            document_url: address.to_owned(),
        })
    }
}

fn fetch(address: &str, options: &HttpOptions) -> Result<Vec<u8>> {
    const ACCEPT: &str = "application/ld+json, application/json;q=0.9";
    let url = http::parse_url(address)?;
    let mut reply = download(&url, ACCEPT, options)?;
    // schema.org answers with a web page, and points to its context in a header.
    let is_json = (reply.header("content-type")).is_some_and(|kind| kind.contains("json"));
    let alternate = reply.header("link").and_then(json_alternate);
    if let (false, Some(Ok(url))) = (is_json, alternate.map(|target| url.join(target))) {
        reply = download(&url, ACCEPT, options)?;
    }
    let mut document = Vec::new();
    match reply.take(MAX_STATEMENT as u64).read_to_end(&mut document) {
        Ok(MAX_STATEMENT) => Err(Error::Input(too_long("the context"))),
        Ok(_) => Ok(document),
        Err(error) => Err(read_error(http::shown(&url), &error)),
    }
}

fn json_alternate(links: &str) -> Option<&str> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    let found = links.find(|(_, about)| about.contains("alternate") && about.contains("ld+json"));
    found.map(|(target, _)| target)
}
