//! JSON-LD, through oxjsonld.

use super::json_pieces::Pieces;
use super::nodes::Nodes;
use super::{Converter, Input, Lines, bad_base};
use crate::http::HttpOptions;
use crate::parse::MAX_STATEMENT;
use crate::parse::fault::too_long;
use crate::parse::terms::vector::scheme_len;
use crate::source::{download, read_error};
use crate::{Error, Result, http};
use foldhash::HashMap;
use memchr::memmem;
use oxjsonld::{JsonLdParser, JsonLdRemoteDocument};
use oxrdf::Quad;
use oxttl::NQuadsParser;
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};
use std::vec;

pub(super) struct JsonLd {
    parser: JsonLdParser,
    pieces: Pieces,
    quads: vec::IntoIter<Quad>,
    nodes: Nodes,
    contexts: Arc<Contexts>,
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
            parser,
            pieces: Pieces::new(input.name, input.supply),
            quads: Vec::new().into_iter(),
            nodes: Nodes::new(input.labels),
            contexts: Arc::new(contexts),
        })
    }

    fn parse(&mut self, piece: &[u8], lines: &mut Lines) -> Result<()> {
        self.nodes.begin_part();
        for start in memmem::find_iter(piece, b"\"_:") {
            let label = piece[start + 3..].split(|&byte| byte == b'"').next();
            (self.nodes).expect(&String::from_utf8_lossy(label.unwrap_or_default()));
        }
        // Unless lenient, oxjsonld drops statements with doubtful terms without a word. If lenient,
        // it keeps the keys that the context does not define, which JSON-LD ignores.
        let mut quads = self.run(self.parser.clone().lenient(), piece, lines)?;
        let holds_nodes = |quad: &&Quad| !is_defined(quad) && !quad.object.is_literal();
        let undefined = quads
            .iter()
            .find(holds_nodes)
            .map(|quad| quad.predicate.clone());
        quads.retain(is_defined);
        if let Some(key) = undefined {
            // Only the parser knows which statements came from below such a key.
            if let Some(doubtful) = quads.iter().find(|quad| !is_valid(quad)) {
                let message = format!(
                    "the context does not define the key {:?}, and a term is not valid in {doubtful}; \
                     mend either of the two",
                    key.as_str()
                );
                return Err(self.pieces.error(piece, 0, &message));
            }
            quads = self.run(self.parser.clone(), piece, lines)?;
        }
        self.quads = quads.into_iter();
        Ok(())
    }

    fn run(&self, parser: JsonLdParser, piece: &[u8], lines: &mut Lines) -> Result<Vec<Quad>> {
        let contexts = self.contexts.clone();
        let mut parser = (parser.for_slice(piece))
            .with_load_document_callback(move |address, _| Ok(contexts.load(address)?));
        let quads: Result<_, _> = parser.by_ref().collect();
        lines.declare(parser.prefixes());
        quads.map_err(|error| {
            let offset = error.location().map_or(0, |at| at.start.offset as usize);
            let message = error.to_string();
            // The JSON parser starts with a position of its own, which counts within the piece.
            let split = error.location().and(message.split_once(": "));
            self.pieces
                .error(piece, offset, split.map_or(&message, |(_, cause)| cause))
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
            if let Some(quad) = self.quads.next() {
                lines.push(quad.as_ref(), self.pieces.place(), &mut self.nodes);
                return Ok(true);
            }
            match self.pieces.next()? {
                Some(piece) => self.parse(&piece, lines)?,
                None => return Ok(false),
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
