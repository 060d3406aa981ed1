//! Strings, language tags and datatypes.

use super::{Scanner, push_char, vector};
use crate::parse::fault::{Kind, Parsed};
use fearless_simd::dispatch;
use oxilangtag::LanguageTag;

impl Scanner<'_> {
    /// Reads a string in any of the quotes that the format has.
    pub fn string(&mut self, out: &mut Vec<u8>) -> Parsed {
        let (text, start, quote) = (self.text, self.at, self.peek());
        let is_long = self.rules.is_terse() && self.eat(&[quote; 3]);
        self.at += usize::from(!is_long);
        out.push(b'"');
        loop {
            let from = self.at;
            self.at = dispatch!(self.level, simd => vector::string_stop(simd, text, from, quote));
            out.extend_from_slice(&text[from..self.at]);
            match *self.rest() {
                [] => return Err(Kind::Unfinished.at(start, "this string has no closing quote")),
                [first, ..] if first == quote && !is_long => break self.at += 1,
                [a, b, c, ..] if [a, b, c] == [quote; 3] => break self.at += 3,
                [b'\n' | b'\r', ..] if !is_long => {
                    let message = "this string is not closed on its line; \
                                   a line end inside it is written as \\n";
                    return Err(Kind::Invalid.at(start, message));
                }
                [b'\\', ..] => {
                    // Text in other scripts is often escaped throughout.
                    while self.peek() == b'\\' {
                        push_escaped(self.escape()?, out);
                    }
                }
                _ => {
                    let c = self.next_char()?;
                    self.at += c.len_utf8();
                    push_escaped(c, out);
                }
            }
        }
        out.push(b'"');
        self.check_utf8(start)
    }

    #[inline]
    fn escape(&mut self) -> Parsed<char> {
        let c = match self.peek_at(1) {
            b'u' | b'U' => return self.unicode_escape(),
            b't' => '\t',
            b'b' => '\x08',
            b'n' => '\n',
            b'r' => '\r',
            b'f' => '\x0C',
            same @ (b'"' | b'\'' | b'\\') => char::from(same),
            _ => {
                let message = "this is not an escape; a backslash itself is written as \\\\";
                return Err(Kind::Invalid.at(self.at, message));
            }
        };
        self.at += 2;
        Ok(c)
    }

    /// Reads `@tag`, with its direction if it has one.
    pub fn language(&mut self, out: &mut Vec<u8>) -> Parsed {
        let start = self.at;
        self.at += 1;
        let primary = self.skip_while(u8::is_ascii_alphabetic).len();
        if primary == 0 {
            return Err(Kind::Invalid.at(start, "a language tag starts with a letter"));
        }
        while self.peek() == b'-' && self.peek_at(1).is_ascii_alphanumeric() {
            self.at += 1;
            self.skip_while(u8::is_ascii_alphanumeric);
        }
        let tag = &self.text[start + 1..self.at];
        out.push(b'@');
        out.extend(tag.iter().map(u8::to_ascii_lowercase));
        if self.eat(b"--") {
            let direction = self.skip_while(u8::is_ascii_alphabetic);
            if direction != b"ltr" && direction != b"rtl" {
                return Err(Kind::Invalid.at(start, "a text direction is --ltr or --rtl"));
            }
            out.extend_from_slice(b"--");
            out.extend_from_slice(direction);
        }
        if (tag.len() != primary || !(2..=3).contains(&primary))
            && let Err(flaw) = LanguageTag::parse(String::from_utf8_lossy(tag))
        {
            return self.doubt(start, format!("the language tag breaks BCP 47: {flaw}"));
        }
        Ok(())
    }
}

/// Finishes the `^^<iri>` that `out` holds from `mark`, and that was written at `at`.
#[inline]
pub(in crate::parse) fn settle_datatype(at: usize, out: &mut Vec<u8>, mark: usize) -> Parsed {
    match &out[mark..] {
        other if !may_be_string_type(other) => {}
        b"^^<http://www.w3.org/2001/XMLSchema#string>" => out.truncate(mark),
        b"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>"
        | b"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#dirLangString>" => {
            let message = "this datatype is never written; write a language tag in its place";
            return Err(Kind::Invalid.at(at, message));
        }
        _ => {}
    }
    Ok(())
}

/// Whether a datatype could be one of those that the canonical form leaves out.
#[inline(always)]
pub(in crate::parse) fn may_be_string_type(datatype: &[u8]) -> bool {
    datatype.ends_with(b"ing>")
}

/// Appends a literal of an XML Schema type, whose text needs no escapes.
#[inline(always)]
pub(in crate::parse) fn push_typed(lexical: &[u8], datatype: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(lexical);
    out.extend_from_slice(b"\"^^<http://www.w3.org/2001/XMLSchema#");
    out.extend_from_slice(datatype.as_bytes());
    out.push(b'>');
}

/// Writes a character of a string as canonical N-Triples has it.
#[inline]
pub(in crate::parse) fn push_escaped(c: char, out: &mut Vec<u8>) {
    let letter = match c {
        '\x08' => b'b',
        '\t' => b't',
        '\n' => b'n',
        '\x0C' => b'f',
        '\r' => b'r',
        '"' | '\\' => c as u8,
        '\0'..='\x1F' | '\x7F' | '\u{FFFE}' | '\u{FFFF}' => return push_unicode_escape(c, out),
        _ => return push_char(c, out),
    };
    out.extend_from_slice(&[b'\\', letter]);
}

#[cold]
pub(super) fn push_unicode_escape(c: char, out: &mut Vec<u8>) {
    out.extend_from_slice(format!("\\u{:04X}", c as u32).as_bytes());
}
