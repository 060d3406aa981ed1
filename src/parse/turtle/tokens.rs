//! The terms as Turtle writes them: prefixed names, numbers and keywords besides the full forms.

use super::context::Context;
use crate::parse::fault::{Kind, Parsed};
use crate::parse::place::line_end;
use crate::parse::terms::vector::{self, LOCAL};
use crate::parse::terms::{Scanner, is_name_start, push_typed, settle_datatype};
use fearless_simd::dispatch;
use std::sync::Arc;

pub(super) struct Tokens<'a> {
    pub scanner: Scanner<'a>,
    pub context: Arc<Context>,
}

pub(super) enum Name<'a> {
    /// A term, which has been written.
    Term,
    Keyword(&'a [u8]),
}

impl<'a> Tokens<'a> {
    /// Moves past spaces and comments, and gives the first byte of the next token.
    #[inline(always)]
    pub fn next(&mut self) -> u8 {
        let (text, mut at) = (self.scanner.text, self.scanner.at);
        let first = loop {
            match text.get(at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => at += 1,
                Some(b'#') => at = line_end(text, at),
                other => break other.copied().unwrap_or(0),
            }
        };
        self.scanner.at = at;
        first
    }

    #[inline(always)]
    pub fn predicate(&mut self, out: &mut Vec<u8>) -> Parsed {
        self.next();
        match self.iri(out)? {
            Name::Term => {}
            Name::Keyword(b"a") => {
                out.extend_from_slice(b"<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>");
            }
            Name::Keyword(word) => return self.refuse(word),
        }
        Ok(())
    }

    /// Reads an object that is one term.
    #[inline(always)]
    pub fn value(&mut self, out: &mut Vec<u8>) -> Parsed {
        match self.term(out)? {
            Name::Term => Ok(()),
            Name::Keyword(word) => self.refuse(word),
        }
    }

    /// Reads a literal, an IRI, a labelled blank node or a keyword.
    #[inline(always)]
    pub fn term(&mut self, out: &mut Vec<u8>) -> Parsed<Name<'a>> {
        match self.scanner.peek() {
            b'"' | b'\'' => self.literal(out)?,
            b'0'..=b'9' | b'+' | b'-' | b'.' => self.number(out)?,
            _ => match self.node(out)? {
                Name::Keyword(word @ (b"true" | b"false")) => push_typed(word, "boolean", out),
                name => return Ok(name),
            },
        }
        Ok(Name::Term)
    }

    /// Reads an IRI, a labelled blank node or a keyword.
    #[inline(always)]
    pub fn node(&mut self, out: &mut Vec<u8>) -> Parsed<Name<'a>> {
        match self.scanner.peek() {
            b'_' => self.scanner.blank_node(out).map(|()| Name::Term),
            _ => self.iri(out),
        }
    }

    /// Reads an IRI, in full or prefixed, or a keyword.
    #[inline(always)]
    fn iri(&mut self, out: &mut Vec<u8>) -> Parsed<Name<'a>> {
        match self.scanner.peek() {
            b'<' if self.scanner.peek_at(1) != b'<' => {
                self.scanner.iri(self.context.base.as_ref(), out)?;
                Ok(Name::Term)
            }
            b'a'..=b'z' | b'A'..=b'Z' | b':' | 0x80.. => self.name(out),
            _ => Err(self.scanner.unexpected()),
        }
    }

    #[cold]
    fn refuse(&mut self, keyword: &[u8]) -> Parsed {
        self.scanner.at -= keyword.len();
        Err(self.scanner.unexpected())
    }

    fn name(&mut self, out: &mut Vec<u8>) -> Parsed<Name<'a>> {
        let scanner = &mut self.scanner;
        let (start, mark) = (scanner.at, out.len());
        let prefix = scanner.word()?;
        if !scanner.eat(b":") {
            return match prefix {
                [] => Err(scanner.unexpected()),
                word => Ok(Name::Keyword(word)),
            };
        }
        let Some(namespace) = self.context.prefixes.get(prefix) else {
            let prefix = String::from_utf8_lossy(prefix);
            return Err(Kind::Invalid.at(start, format!("the prefix {prefix}: is not declared")));
        };
        out.extend_from_slice(namespace.opening.as_bytes());
        let is_plain = local_name(scanner, out)?;
        out.push(b'>');
        if !(is_plain && namespace.is_safe) {
            scanner.judge_iri(start, &out[mark..])?;
        }
        Ok(Name::Term)
    }

    fn literal(&mut self, out: &mut Vec<u8>) -> Parsed {
        self.scanner.string(out)?;
        if self.next() == b'@' {
            return self.scanner.language(out);
        }
        let (at, mark) = (self.scanner.at, out.len());
        if !self.scanner.eat(b"^^") {
            return Ok(());
        }
        out.extend_from_slice(b"^^");
        self.next();
        match self.iri(out)? {
            Name::Term => settle_datatype(at, out, mark),
            Name::Keyword(word) => self.refuse(word),
        }
    }

    fn number(&mut self, out: &mut Vec<u8>) -> Parsed {
        let text = self.scanner.rest();
        let digits = |from: usize| {
            text[from..]
                .iter()
                .take_while(|c| c.is_ascii_digit())
                .count()
        };
        let sign = |at: usize| usize::from(matches!(text.get(at), Some(b'+' | b'-')));
        let whole = digits(sign(0));
        let point = sign(0) + whole;
        let fraction = (text.get(point) == Some(&b'.')).then(|| digits(point + 1));
        if whole + fraction.unwrap_or(0) == 0 {
            return Err(self.scanner.unexpected());
        }
        let mantissa = point + fraction.map_or(0, |digits| 1 + digits);
        let (len, datatype) = if matches!(text.get(mantissa), Some(b'e' | b'E')) {
            let exponent = mantissa + 1 + sign(mantissa + 1);
            match digits(exponent) {
                0 => return Err(Kind::Invalid.at(self.scanner.at, "this exponent has no digits")),
                len => (exponent + len, "double"),
            }
        } else if fraction.is_some_and(|digits| digits > 0) {
            (mantissa, "decimal")
        } else {
            (point, "integer")
        };
        push_typed(&text[..len], datatype, out);
        self.scanner.at += len;
        Ok(())
    }
}

/// Reads what follows the colon, and says whether it was ASCII without backslashes.
#[inline(always)]
fn local_name(scanner: &mut Scanner<'_>, out: &mut Vec<u8>) -> Parsed<bool> {
    let text = scanner.text;
    let mut is_plain = true;
    match scanner.peek() {
        b'-' | b'.' => return Ok(true),
        0x80.. if !is_name_start(scanner.next_char()?) => return Ok(true),
        _ => {}
    }
    loop {
        let from = scanner.at;
        let end = dispatch!(scanner.level, simd => vector::run_end(simd, text, from, &LOCAL));
        out.extend_from_slice(&text[from..end]);
        scanner.at = end;
        match scanner.peek() {
            b'%' if [1, 2]
                .iter()
                .all(|&ahead| scanner.peek_at(ahead).is_ascii_hexdigit()) =>
            {
                scanner.at += 3;
                out.extend_from_slice(&text[end..end + 3]);
            }
            b'%' => {
                let message =
                    "a % in a name needs two hexadecimal digits, or a backslash before it";
                return Err(Kind::Invalid.at(end, message));
            }
            b'\\' if b"_~.-!$&'()*+,;=/?#@%".contains(&scanner.peek_at(1)) => {
                out.push(scanner.peek_at(1));
                scanner.at += 2;
                is_plain = false;
            }
            b'\\' => {
                let message = "in a name, a backslash escapes only one of _~.-!$&'()*+,;=/?#@%";
                return Err(Kind::Invalid.at(end, message));
            }
            0x80.. if scanner.skip_wide_name_chars()? => {
                out.extend_from_slice(&text[end..scanner.at]);
                is_plain = false;
            }
            _ => {
                while scanner.at > from && text[scanner.at - 1] == b'.' {
                    scanner.at -= 1;
                    out.pop();
                }
                return Ok(is_plain);
            }
        }
    }
}
