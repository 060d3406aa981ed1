//! Blank node labels, made unique across the documents of a run.
//!
//! The first document keeps its labels. All others start with `z_`, a document's number and a
//! letter or `_` that says what follows; a written label that starts so is itself wrapped.

use super::Scanner;
use super::vector::{self, LABEL};
use crate::parse::fault::{Kind, Parsed};
use fearless_simd::dispatch;

const RESERVED: &[u8] = b"z_";

#[derive(Debug, Clone, Copy)]
pub(in crate::parse) struct Labels {
    document: u64,
    /// The document whose written labels these are; `None` if they are unique already.
    scope: Option<u64>,
}

impl Labels {
    /// For text whose labels need no change.
    pub const UNIQUE: Self = Self {
        document: 0,
        scope: None,
    };

    pub fn new(document: u64, shared: bool) -> Self {
        let scope = Some(if shared { 0 } else { document });
        Self { document, scope }
    }

    /// Whether a written label stays as it is.
    #[inline(always)]
    pub fn keeps(&self, label: &[u8]) -> bool {
        (self.scope).is_none_or(|scope| scope == 0 && !label.starts_with(RESERVED))
    }

    /// Writes the node that a valid label stands for.
    pub fn written(&self, label: &[u8], out: &mut Vec<u8>) {
        match self.scope {
            Some(scope) if !self.keeps(label) => start(scope, b'_', out),
            _ => out.extend_from_slice(b"_:"),
        }
        out.extend_from_slice(label);
    }

    /// Writes the node for a label from a format that allows any text in it.
    pub fn foreign(&self, label: &str, out: &mut Vec<u8>) {
        let is_inner = |c| c == '.' || is_name_char(c);
        if label.starts_with(is_name_start) && label.chars().all(is_inner) && !label.ends_with('.')
        {
            return self.written(label.as_bytes(), out);
        }
        start(self.scope.unwrap_or(0), b'x', out);
        // The leading digit keeps all bytes the same width.
        (label.bytes()).for_each(|byte| push_number(0x100 + u64::from(byte), out));
    }

    /// Writes a node that has no label. `offset` is a place in the document and `index` counts
    /// the nodes made there, so the result does not depend on chunks or threads.
    pub fn fresh(&self, offset: u64, index: u64, out: &mut Vec<u8>) {
        start(self.document, b'n', out);
        push_number(offset, out);
        if index > 0 {
            out.push(b'n');
            push_number(index, out);
        }
    }
}

fn start(document: u64, kind: u8, out: &mut Vec<u8>) {
    out.extend_from_slice(b"_:");
    out.extend_from_slice(RESERVED);
    push_number(document, out);
    out.push(kind);
}

fn push_number(number: u64, out: &mut Vec<u8>) {
    let digits = (number | 1).ilog2() / 4 + 1;
    let digit = |place| b"0123456789abcdef"[(number >> (4 * place)) as usize & 15];
    out.extend((0..digits).rev().map(digit));
}

impl<'a> Scanner<'a> {
    /// Reads `_:label`.
    pub fn blank_node(&mut self, out: &mut Vec<u8>) -> Parsed {
        if !self.eat(b"_:") {
            return Err(self.unexpected());
        }
        let starts_well = !self.is_at_end() && is_name_start(self.next_char()?);
        if !starts_well {
            let message = "a blank node label starts with a letter, a digit or '_'";
            return Err(Kind::Invalid.at(self.at, message));
        }
        let label = self.word()?;
        self.rules.labels.written(label, out);
        Ok(())
    }

    /// Reads name characters, with dots among them but not at the end.
    #[inline]
    pub fn word(&mut self) -> Parsed<&'a [u8]> {
        let (text, start) = (self.text, self.at);
        loop {
            let from = self.at;
            self.at = dispatch!(self.level, simd => vector::run_end(simd, text, from, &LABEL));
            if self.peek().is_ascii() || !self.skip_wide_name_chars()? {
                break;
            }
        }
        while self.at > start && text[self.at - 1] == b'.' {
            self.at -= 1;
        }
        Ok(&text[start..self.at])
    }

    /// Moves past name characters outside ASCII, and says whether there were any.
    pub fn skip_wide_name_chars(&mut self) -> Parsed<bool> {
        let start = self.at;
        while !self.peek().is_ascii() {
            match self.next_char()? {
                c if is_name_char(c) => self.at += c.len_utf8(),
                _ => break,
            }
        }
        Ok(self.at > start)
    }
}

/// `PN_CHARS_U` of the grammar, or a digit.
#[inline]
pub(in crate::parse) fn is_name_start(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || c == '_'
        || matches!(c as u32,
            0xC0..=0xD6 | 0xD8..=0xF6 | 0xF8..=0x2FF | 0x370..=0x37D | 0x37F..=0x1FFF
            | 0x200C..=0x200D | 0x2070..=0x218F | 0x2C00..=0x2FEF | 0x3001..=0xD7FF
            | 0xF900..=0xFDCF | 0xFDF0..=0xFFFD | 0x1_0000..=0xE_FFFF)
}

/// `PN_CHARS` of the grammar.
fn is_name_char(c: char) -> bool {
    is_name_start(c) || matches!(c as u32, 0x2D | 0xB7 | 0x300..=0x36F | 0x203F..=0x2040)
}
