//! Cuts a large JSON-LD document into small ones, since oxjsonld holds a whole object in memory.
//!
//! A document can be cut between the nodes of its outermost array, or of the `@graph` that follows
//! its `@context`. Each piece repeats the text before the first node.

use super::syntax_error;
use crate::decode::{Supply, SupplyReader};
use crate::parse::fault::{NOT_UTF8, too_long};
use crate::parse::place::{Place, excerpt};
use crate::parse::{MAX_JSON_NESTING, MAX_STATEMENT};
use crate::source::read_error;
use crate::{Error, Result};
use std::io::BufRead;

/// An object up to this size is read whole, so that its keys may come in any order.
const WHOLE: usize = 8 << 20;
const PIECE: usize = 256 << 10;
const ADVICE: &str = "; write a large document as an array of nodes, \
                      or as an object with only @context and then @graph";

pub(super) struct Pieces {
    name: String,
    reader: SupplyReader,
    shape: Shape,
    /// The text that later pieces repeat.
    head: Vec<u8>,
    /// Where the nodes of the next piece start.
    next_place: Option<Place>,
}

/// A document of its own.
pub(super) struct Piece {
    pub text: Vec<u8>,
    /// How much of the text is the head.
    repeated: usize,
    /// Where its nodes start. oxjsonld tells no more about a statement.
    pub place: Place,
}

impl Piece {
    pub fn error(&self, name: &str, offset: usize, message: &str) -> Error {
        let at = offset.clamp(self.repeated, self.text.len());
        let place = self.place.then(Place::after(&self.text[self.repeated..at]));
        syntax_error(name, place, message, excerpt(&self.text, at))
    }
}

/// Follows the structure of the JSON, as far as cutting it needs.
#[derive(Default)]
struct Shape {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The keys of the outermost object so far, and where its latest string starts.
    keys: Vec<Vec<u8>>,
    string_start: usize,
    /// The depth of the nodes while their array is open, and where the first one starts.
    nodes: Option<(usize, usize)>,
}

enum Sign {
    /// A comma between two nodes, in an array at this depth whose content starts there.
    Gap(usize, usize),
    Key,
    TooDeep,
}

impl Shape {
    /// Takes the byte that follows `before`.
    #[inline]
    fn take(&mut self, byte: u8, before: &[u8]) -> Option<Sign> {
        if self.in_string {
            self.in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return None;
        }
        match (byte, self.nodes) {
            (b'"', _) => (self.in_string, self.string_start) = (true, before.len()),
            (b':', _) if self.depth == 1 => {
                if self.keys.len() < 3 {
                    let key = before.get(self.string_start..).unwrap_or_default();
                    self.keys.push(key.trim_ascii_end().to_vec());
                }
                return Some(Sign::Key);
            }
            (b'[' | b'{', _) => {
                self.depth += 1;
                let is_graph =
                    self.depth == 2 && self.keys == [&b"\"@context\""[..], b"\"@graph\""];
                if byte == b'[' && (self.depth == 1 || is_graph) {
                    self.nodes = Some((self.depth, before.len() + 1));
                }
                return (self.depth > MAX_JSON_NESTING).then_some(Sign::TooDeep);
            }
            (b']' | b'}', _) => {
                self.nodes.take_if(|(depth, _)| *depth == self.depth);
                self.depth = self.depth.saturating_sub(1);
            }
            (b',', Some((depth, start))) if depth == self.depth => {
                return Some(Sign::Gap(depth, start));
            }
            _ => {}
        }
        None
    }
}

impl Pieces {
    pub fn new(name: &str, supply: Supply) -> Self {
        Self {
            name: name.to_owned(),
            reader: SupplyReader::new(supply),
            shape: Shape::default(),
            head: Vec::new(),
            next_place: Some(Place::default()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.next_place.is_none()
    }

    pub fn next(&mut self) -> Result<Option<Piece>> {
        let Some(place) = self.next_place.take() else {
            return Ok(None);
        };
        let (text, repeated) = (self.head.clone(), self.head.len());
        let mut piece = Piece {
            text,
            repeated,
            place,
        };
        let cut = loop {
            match self.read_to_sign(&mut piece.text)? {
                None if piece.text.len() > MAX_STATEMENT => {
                    let message = too_long("this object") + ADVICE;
                    return Err(piece.error(&self.name, repeated, &message));
                }
                None => break None,
                Some(Sign::Gap(depth, start)) => {
                    let is_undecided = depth == 2 && repeated == 0;
                    if piece.text.len() - repeated > if is_undecided { WHOLE } else { PIECE } {
                        break Some((depth, start));
                    }
                }
                Some(Sign::Key) if repeated == 0 => {}
                Some(Sign::Key) => {
                    let message = format!("a key follows a @graph of over 8 MiB{ADVICE}");
                    return Err(piece.error(&self.name, piece.text.len() - 1, &message));
                }
                Some(Sign::TooDeep) => {
                    let message = format!("JSON nests deeper than the limit of {MAX_JSON_NESTING}");
                    return Err(piece.error(&self.name, piece.text.len() - 1, &message));
                }
            }
        };
        if let Err(error) = simdutf8::compat::from_utf8(&piece.text) {
            return Err(piece.error(&self.name, error.valid_up_to(), NOT_UTF8));
        }
        if let Some((depth, start)) = cut {
            self.next_place = Some(place.then(Place::after(&piece.text[repeated..])));
            self.head = piece.text[..start].to_vec();
            piece.text.pop();
            piece.text.extend_from_slice(&b"]}"[..depth]);
        }
        Ok(Some(piece))
    }

    /// Reads up to and including a sign. `None` is the end, or more text than a piece may hold.
    fn read_to_sign(&mut self, piece: &mut Vec<u8>) -> Result<Option<Sign>> {
        let mut sign = None;
        while sign.is_none() && piece.len() <= MAX_STATEMENT {
            let bytes = (self.reader.fill_buf()).map_err(|error| read_error(&self.name, &error))?;
            if bytes.is_empty() {
                break;
            }
            let start = piece.len();
            sign = bytes.iter().find_map(|&byte| {
                let sign = self.shape.take(byte, piece);
                piece.push(byte);
                sign
            });
            self.reader.consume(piece.len() - start);
        }
        Ok(sign)
    }
}
