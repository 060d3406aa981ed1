//! An entity as a JSON object. Numbers and most strings are copied as they are written.

use super::framing::value_end;
use super::names::Names;
use super::output::{Output, push_string};
use super::{Fate, invalid, transit};
use crate::parse::MAX_JSON_NESTING;
use crate::parse::fault::{Fault, Parsed, too_deep};
use crate::parse::terms::vector::string_stop;
use crate::parse::terms::{Labels, push_typed};
use fearless_simd::{Level, dispatch};
use foldhash::HashMap;
use std::borrow::Cow;
use std::rc::Rc;

/// A reading position in a text that ends with the record.
struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    level: Level,
}

impl<'a> Reader<'a> {
    fn new(text: &'a [u8], at: usize) -> Self {
        let level = Level::new();
        Self { text, at, level }
    }

    /// The next byte that is not white space, or a zero at the end.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => self.at += 1,
                byte => return byte.copied().unwrap_or(0),
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<Fault> {
        let message = match self.at < self.text.len() {
            true => format!("this is not JSON: expected {what}"),
            false => format!("the entity ends early: expected {what}"),
        };
        invalid(self.at, message)
    }

    fn begin_entity(&mut self) -> Parsed {
        match self.eat(b'{') {
            true => Ok(()),
            false => Err(invalid(self.at, "an entity is a JSON object, with an _id")),
        }
    }

    /// Moves to the next member of an object or list, or else past its `close`.
    #[inline(always)]
    fn has_member(&mut self, close: u8, is_first: &mut bool) -> Parsed<bool> {
        if self.eat(close) {
            Ok(false)
        } else if std::mem::take(is_first) || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("',' or '{}'", char::from(close))))
        }
    }

    /// The next key of an object, and where it starts.
    #[inline(always)]
    fn key(&mut self, is_first: &mut bool) -> Parsed<Option<(Cow<'a, [u8]>, usize)>> {
        if !self.has_member(b'}', is_first)? {
            return Ok(None);
        } else if self.peek() != b'"' {
            return Err(self.expected("a key in double quotes"));
        }
        let (at, key) = (self.at, self.string()?);
        match self.eat(b':') {
            true => Ok(Some((key, at))),
            false => Err(self.expected("':'")),
        }
    }

    /// A string's content. It is borrowed only if it needs no escapes in N-Triples either.
    #[inline(always)]
    fn string(&mut self) -> Parsed<Cow<'a, [u8]>> {
        let (text, from) = (self.text, self.at + 1);
        let stop = dispatch!(self.level, simd => string_stop(simd, text, from, b'"'));
        if text.get(stop) != Some(&b'"') {
            return self.unusual_string().map(Cow::Owned);
        }
        self.at = stop + 1;
        Ok(Cow::Borrowed(&text[from..stop]))
    }

    fn unusual_string(&mut self) -> Parsed<Vec<u8>> {
        let start = self.at;
        self.at = value_end(self.text, start).unwrap_or(self.text.len());
        let string = serde_json::from_slice::<String>(&self.text[start..self.at]);
        string.map(String::into_bytes).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            invalid(start, format!("this string is not JSON: {cause}"))
        })
    }

    /// A number, a boolean or null, with the XSD type of the first two.
    #[inline]
    fn word(&mut self) -> Parsed<(&'a [u8], Option<&'static str>)> {
        let rest = &self.text[self.at..];
        let (len, datatype) = match rest {
            [b't', b'r', b'u', b'e', ..] => (4, Some("boolean")),
            [b'f', b'a', b'l', b's', b'e', ..] => (5, Some("boolean")),
            [b'n', b'u', b'l', b'l', ..] => (4, None),
            _ => number(rest).ok_or_else(|| self.expected("a value"))?,
        };
        self.at += len;
        Ok((&rest[..len], datatype))
    }

    /// Moves past a value, and checks its grammar.
    fn skip(&mut self) -> Parsed {
        if self.peek() == b'"' {
            return self.string().map(drop);
        } else if !matches!(self.peek(), b'[' | b'{') {
            return self.word().map(drop);
        }
        let values = serde_json::Deserializer::from_slice(&self.text[self.at..]);
        let mut values = values.into_iter::<serde::de::IgnoredAny>();
        let Some(Ok(_)) = values.next() else {
            return Err(invalid(self.at, "this value is not JSON, or is cut off"));
        };
        self.at += values.byte_offset();
        Ok(())
    }

    /// Moves to the value of one of an entity's own keys, if it has that key.
    fn find(&mut self, wanted: &[u8]) -> Parsed<bool> {
        self.begin_entity()?;
        let mut is_first = true;
        while let Some((key, _)) = self.key(&mut is_first)? {
            if *key == *wanted {
                return Ok(true);
            }
            self.skip()?;
        }
        Ok(false)
    }
}

/// The length and the type of the number that a text starts with.
#[inline]
fn number(text: &[u8]) -> Option<(usize, Option<&'static str>)> {
    let digits = |from: usize| {
        let count = text[from..].iter().take_while(|b| b.is_ascii_digit());
        Some(from + count.count()).filter(|end| *end > from)
    };
    let start = usize::from(text.first() == Some(&b'-'));
    let (mut end, mut datatype) = (digits(start)?, "integer");
    if text[start] == b'0' && end > start + 1 {
        return None;
    }
    if text.get(end) == Some(&b'.') {
        (end, datatype) = (digits(end + 1)?, "decimal");
    }
    if let Some(b'e' | b'E') = text.get(end) {
        let sign = usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        (end, datatype) = (digits(end + 1 + sign)?, "double");
    }
    Some((end, Some(datatype)))
}

/// Whether the first object of a document has an `@context`.
pub(in crate::parse) fn has_context(head: &[u8]) -> bool {
    let mut reader = Reader::new(head, 0);
    reader.eat(b'[');
    reader.find(b"@context").unwrap_or(false)
}

pub(super) fn id(text: &[u8], start: usize) -> Parsed<Cow<'_, [u8]>> {
    let mut reader = Reader::new(text, start);
    if !reader.find(b"_id")? {
        let advice = match Reader::new(text, start).find(b"@id") {
            Ok(true) => "; for JSON-LD, add --format jsonld",
            _ => "",
        };
        return Err(invalid(start, format!("this entity has no _id{advice}")));
    }
    let id = match reader.peek() {
        b'"' => reader.string()?,
        b'-' | b'0'..=b'9' => reader.word()?.0.into(),
        _ => Cow::default(),
    };
    match id.trim_ascii() {
        [] => Err(invalid(
            start,
            "this entity's _id is empty, or is no string",
        )),
        _ => Ok(id),
    }
}

/// Converts the entities of one chunk.
pub(super) struct Converter<'a> {
    names: &'a Names,
    labels: Labels,
    /// Where the chunk starts in its document.
    offset: u64,
    predicates: HashMap<Vec<u8>, Rc<[u8]>>,
}

impl<'a> Converter<'a> {
    pub fn new(names: &'a Names, labels: Labels, offset: u64) -> Self {
        Self {
            names,
            labels,
            offset,
            predicates: HashMap::default(),
        }
    }

    pub fn convert(
        &mut self,
        text: &[u8],
        start: usize,
        subject: &[u8],
        output: &mut Output<'_>,
    ) -> Parsed<Fate> {
        let mut reader = Reader::new(text, start);
        reader.begin_entity()?;
        let (mut fate, mut has_id, mut is_first) = (Fate::Present, false, true);
        while let Some((key, at)) = reader.key(&mut is_first)? {
            match &*key {
                b"_id" if std::mem::replace(&mut has_id, true) => {
                    return Err(invalid(at, "this entity has a second _id"));
                }
                b"_deleted" => {
                    reader.peek();
                    fate = match reader.word() {
                        Ok((b"true", _)) => Fate::Deleted,
                        Ok((b"false" | b"null", _)) => fate,
                        _ => return Err(invalid(at, "_deleted is true or false, without quotes")),
                    };
                }
                [b'_', ..] => reader.skip()?,
                b"@context" => return Err(invalid(at, "this is JSON-LD; add --format jsonld")),
                key => {
                    let predicate = self.predicate(key, at)?;
                    self.value(&mut reader, [subject, &predicate], 1, output)?;
                }
            }
        }
        reader.peek();
        match reader.at == text.len() {
            true => Ok(fate),
            false => Err(reader.expected("the end of the line")),
        }
    }

    #[inline]
    fn predicate(&mut self, key: &[u8], at: usize) -> Parsed<Rc<[u8]>> {
        if let Some(known) = self.predicates.get(key) {
            return Ok(known.clone());
        }
        let mut iri = Vec::new();
        (self.names.key(key, &mut iri)).map_err(|message| invalid(at, message))?;
        Ok((self.predicates.entry(key.into()).or_insert(iri.into())).clone())
    }

    fn value(
        &mut self,
        reader: &mut Reader<'_>,
        of: [&[u8]; 2],
        depth: usize,
        output: &mut Output<'_>,
    ) -> Parsed {
        let (first, at, mut is_first) = (reader.peek(), reader.at, true);
        match first {
            b'"' => {
                let string = reader.string()?;
                output.push(at, of, |out| {
                    match string {
                        _ if string.starts_with(b"~") => transit::push(&string, self.names, out)
                            .map_err(|message| invalid(at, message))?,
                        Cow::Borrowed(_) => out.extend_from_slice(&reader.text[at..reader.at]),
                        Cow::Owned(text) => push_string(&text, out),
                    }
                    Ok(())
                })?;
            }
            b'[' | b'{' if depth == MAX_JSON_NESTING => {
                return Err(too_deep(at, "values", MAX_JSON_NESTING));
            }
            b'[' => {
                reader.at += 1;
                while reader.has_member(b']', &mut is_first)? {
                    self.value(reader, of, depth + 1, output)?;
                }
            }
            b'{' => {
                reader.at += 1;
                let mut node = Vec::with_capacity(24);
                self.labels.fresh(self.offset + at as u64, 0, &mut node);
                output.push(at, of, |out| {
                    out.extend_from_slice(&node);
                    Ok(())
                })?;
                while let Some((key, at)) = reader.key(&mut is_first)? {
                    let predicate = self.predicate(&key, at)?;
                    self.value(reader, [&node, &predicate], depth + 1, output)?;
                }
            }
            _ => {
                if let (word, Some(datatype)) = reader.word()? {
                    output.push(at, of, |out| {
                        push_typed(word, datatype, out);
                        Ok(())
                    })?;
                }
            }
        }
        Ok(())
    }
}
