//! IRIs: the grammar decides what is an error, and RFC 3987 what is doubtful.

use super::vector::{self, IRI_TEXT};
use super::{Scanner, push_char};
use crate::parse::fault::{Fault, Kind, Parsed};
use fearless_simd::dispatch;
use oxiri::Iri;

/// Whether the grammar keeps this character out of IRIs.
pub(super) fn is_forbidden(c: char) -> bool {
    matches!(
        c,
        '\0'..=' ' | '<' | '>' | '"' | '{' | '}' | '|' | '^' | '`' | '\\'
    )
}

impl Scanner<'_> {
    /// Reads `<...>`.
    #[inline]
    pub fn iri(&mut self, base: Option<&Iri<String>>, out: &mut Vec<u8>) -> Parsed {
        let (text, start) = (self.text, self.at);
        if self.is_utf8
            && let Some(end) =
                dispatch!(self.level, simd => vector::valid_iri_end(simd, text, start + 1))
        {
            out.extend_from_slice(&text[start..end]);
            self.at = end;
            return Ok(());
        }
        self.unusual_iri(base, out)
    }

    fn unusual_iri(&mut self, base: Option<&Iri<String>>, out: &mut Vec<u8>) -> Parsed {
        let (start, mark) = (self.at, out.len());
        self.unescape_iri(out)?;
        if vector::scheme_len(&out[mark + 1..]).is_none() {
            let relative = String::from_utf8_lossy(&out[mark + 1..out.len() - 1]);
            let Some(base) = base else {
                return Err(self.relative(start, &relative));
            };
            let (resolved, flaw) = match base.resolve(&relative) {
                Ok(resolved) => (resolved, None),
                Err(flaw) => (base.resolve_unchecked(&relative), Some(flaw)),
            };
            if vector::scheme_len(resolved.as_bytes()).is_none() {
                return Err(Kind::Invalid.at(start, "an IRI cannot start with a colon"));
            }
            out.truncate(mark + 1);
            out.extend_from_slice(resolved.as_bytes());
            out.push(b'>');
            if let Some(flaw) = flaw {
                return self.doubt(start, format!("{resolved} breaks RFC 3987: {flaw}"));
            }
        }
        self.judge_iri(start, &out[mark..])
    }

    fn unescape_iri(&mut self, out: &mut Vec<u8>) -> Parsed {
        let (text, start) = (self.text, self.at);
        out.push(b'<');
        self.at += 1;
        loop {
            let from = self.at;
            self.at = dispatch!(self.level, simd => vector::run_end(simd, text, from, &IRI_TEXT));
            self.skip_while(|byte| !byte.is_ascii());
            out.extend_from_slice(&text[from..self.at]);
            let at = self.at;
            let c = match self.rest() {
                [] => return Err(Kind::Unfinished.at(start, "this IRI has no closing '>'")),
                [b'>', ..] => break,
                [b'\n' | b'\r', ..] => {
                    return Err(Kind::Invalid.at(start, "this IRI has no closing '>'"));
                }
                [b'\\', b'u' | b'U', ..] => self.unicode_escape()?,
                [byte, ..] => {
                    self.at += 1;
                    char::from(*byte)
                }
            };
            if is_forbidden(c) {
                let message = format!("an IRI cannot hold {c:?}; write it as %{:02X}", c as u32);
                return Err(Kind::Invalid.at(at, message));
            }
            push_char(c, out);
        }
        self.at += 1;
        out.push(b'>');
        self.check_utf8(start)
    }

    /// Holds a grammatical, absolute `<iri>` that was written at `at` against RFC 3987.
    pub fn judge_iri(&mut self, at: usize, term: &[u8]) -> Parsed {
        if dispatch!(self.level, simd => vector::valid_iri_end(simd, term, 1)).is_some() {
            return Ok(());
        }
        let iri = String::from_utf8_lossy(&term[1..term.len() - 1]);
        match Iri::parse(&*iri) {
            Ok(_) => Ok(()),
            Err(flaw) => self.doubt(at, format!("{iri} breaks RFC 3987: {flaw}")),
        }
    }

    fn relative(&self, at: usize, iri: &str) -> Box<Fault> {
        let advice = match self.rules.format {
            crate::Format::NTriples | crate::Format::NQuads => {
                "this format takes only absolute ones"
            }
            _ => "give a base IRI with --base",
        };
        Kind::Invalid.at(at, format!("<{iri}> is a relative IRI; {advice}"))
    }
}
