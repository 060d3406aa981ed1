//! The lane for lines whose triple is valid and canonical as it stands, which is nearly all.

use crate::parse::batch::{Batch, span};
use crate::parse::document::Rules;
use crate::parse::terms::may_be_string_type;
use crate::parse::terms::vector::{LABEL, repeats, run_end, string_stop, valid_iri_end};
use crate::statement::Statement;
use fearless_simd::Simd;
use std::ops::Range;

/// Takes lines of UTF-8 from `at`, and gives the start of the first one that it cannot take.
#[inline(always)]
pub(super) fn borrow_lines<S: Simd>(
    simd: S,
    text: &[u8],
    mut at: usize,
    rules: &Rules,
    batch: &mut Batch,
) -> usize {
    let mut lane = Lane {
        simd,
        text,
        rules,
        subject: 0..0,
    };
    while let Some(next) = lane.line(at, batch) {
        at = next;
    }
    at
}

/// Each method takes the start of what it reads, and gives its end.
struct Lane<'a, S> {
    simd: S,
    text: &'a [u8],
    rules: &'a Rules,
    /// The subject of the line before, which most lines repeat.
    subject: Range<usize>,
}

impl<S: Simd> Lane<'_, S> {
    #[inline(always)]
    fn line(&mut self, start: usize, batch: &mut Batch) -> Option<usize> {
        let text = self.text;
        let subject_end = if repeats(self.simd, text, self.subject.clone(), start) {
            start + self.subject.len()
        } else {
            self.node(start)?
        };
        self.subject = start..subject_end;
        if !text.get(subject_end..)?.starts_with(b" <") {
            return None;
        }
        let predicate_end = valid_iri_end(self.simd, text, subject_end + 2)?;
        let object = predicate_end + 1;
        let end = match text[predicate_end..] {
            [b' ', b'"', ..] => self.literal(object)?,
            [b' ', ..] => self.node(object)?,
            _ => return None,
        };
        let (graph, next) = match text[end..] {
            [b' ', b'.', b'\n', ..] => (end..end, end + 3),
            [b' ', b'<' | b'_', ..] if self.rules.has_graphs() => {
                let graph_end = self.node(end + 1)?;
                (end + 1..graph_end, self.dot(graph_end)?)
            }
            _ => (end..end, self.dot(end)?),
        };
        batch.statements.push(Statement {
            triple: span(start..end),
            written: span(start..end),
            object: (object - start) as u32,
            graph: batch.graphs.number(&text[graph]),
            rebuilt: false,
            blank: (text[start] == b'_') | (text[object] == b'_'),
        });
        Some(next)
    }

    #[inline(always)]
    fn dot(&self, at: usize) -> Option<usize> {
        let dot = at + usize::from(matches!(self.text.get(at)?, b' ' | b'\t'));
        match self.text[dot..] {
            [b'.', b'\n', ..] => Some(dot + 2),
            [b'.', b'\r' | b' ', b'\n', ..] => Some(dot + 3),
            _ => None,
        }
    }

    #[inline(always)]
    fn node(&self, at: usize) -> Option<usize> {
        match self.text[at..] {
            [b'<', ..] => valid_iri_end(self.simd, self.text, at + 1),
            [b'_', b':', first, ..] if first.is_ascii_alphanumeric() => {
                let end = run_end(self.simd, self.text, at + 2, &LABEL);
                let label = &self.text[at + 2..end];
                (!label.ends_with(b".") && self.rules.labels.keeps(label)).then_some(end)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn literal(&self, start: usize) -> Option<usize> {
        let text = self.text;
        let mut at = start + 1;
        loop {
            at = string_stop(self.simd, text, at, b'"');
            match text[at..] {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'n' | b'r' | b't' | b'b' | b'f', ..] => at += 2,
                [0xEF, second, third, ..] if second != 0xBF || third < 0xBE => at += 3,
                _ => return None,
            }
        }
        at += 1;
        match text[at..] {
            [b'^', b'^', b'<', ..] => {
                let end = valid_iri_end(self.simd, text, at + 3)?;
                (!may_be_string_type(&text[..end])).then_some(end)
            }
            [b'@', b'a'..=b'z', b'a'..=b'z', b' ', ..] => Some(at + 3),
            [b'@', ..] => Some(at + 1 + common_tag_len(&text[at + 1..])?),
            _ => Some(at),
        }
    }
}

/// The length of a language of two or three letters, with a script or region if it has one.
/// Whatever else a tag holds is not a space, so the line is refused there.
fn common_tag_len(text: &[u8]) -> Option<usize> {
    let letters = |text: &[u8]| text.iter().take_while(|c| c.is_ascii_lowercase()).count();
    let language = Some(letters(text)).filter(|len| (2..=3).contains(len))?;
    match &text[language..] {
        [b'-', rest @ ..] => match letters(rest) {
            subtag @ (2 | 4) => Some(language + 1 + subtag),
            _ => None,
        },
        _ => Some(language),
    }
}
