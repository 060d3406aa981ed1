//! Writes the statements of one entity.

use crate::parse::batch::{Batch, span};
use crate::parse::fault::{Kind, Parsed};
use crate::parse::terms::push_escaped;
use crate::statement::Statement;

/// Each statement repeats its id and key, so a record can grow without bound.
const MOST_BYTES: usize = 512 << 20;

pub(super) struct Output<'a> {
    batch: &'a mut Batch,
    /// The bytes and statements that were there before this entity.
    before: (usize, usize),
}

impl<'a> Output<'a> {
    pub fn new(batch: &'a mut Batch) -> Self {
        let before = (batch.built.len(), batch.statements.len());
        Self { batch, before }
    }

    /// Adds a statement whose object `write` appends. It comes from the value at `at`.
    #[inline]
    pub fn push(
        &mut self,
        at: usize,
        [subject, predicate]: [&[u8]; 2],
        write: impl FnOnce(&mut Vec<u8>) -> Parsed,
    ) -> Parsed {
        let out = &mut self.batch.built;
        let start = out.len();
        if start > MOST_BYTES {
            let message = format!("this entity makes over {} MiB of RDF", MOST_BYTES >> 20);
            return Err(Kind::Fatal.at(at, message));
        }
        out.extend_from_slice(subject);
        out.push(b' ');
        out.extend_from_slice(predicate);
        out.push(b' ');
        let object = out.len();
        write(out)?;
        let triple = span(start..out.len());
        self.batch.statements.push(Statement {
            triple,
            written: triple,
            object: (object - start) as u32,
            graph: 0,
            rebuilt: false,
            blank: out[start] == b'_' || out[object] == b'_',
        });
        out.push(b'\n');
        Ok(())
    }

    pub fn take_back(self) {
        self.batch.built.truncate(self.before.0);
        self.batch.statements.truncate(self.before.1);
    }
}

/// Appends any UTF-8 as a string literal.
pub(super) fn push_string(text: &[u8], out: &mut Vec<u8>) {
    // 0xEF starts two characters that are escaped.
    let is_special = |byte: &u8| matches!(byte, ..0x20 | b'"' | b'\\' | 0x7F | 0xEF);
    out.push(b'"');
    if text.iter().fold(false, |seen, b| seen | is_special(b)) {
        (String::from_utf8_lossy(text).chars()).for_each(|c| push_escaped(c, out));
    } else {
        out.extend_from_slice(text);
    }
    out.push(b'"');
}
