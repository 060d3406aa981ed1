//! Finds where records start and end, without parsing them.

use super::table::{Cells, Table};
use crate::Result;
use crate::decode::{Supply, Text};
use crate::parse::MAX_STATEMENT;
use crate::parse::batch::span;
use crate::parse::fault::too_long;
use crate::parse::place::line_end;
use crate::statement::Span;
use memchr::memchr;

/// What stands between records.
#[derive(Clone, Copy)]
pub(super) enum Framing<'a> {
    Lines,
    Rows(&'a Table),
    /// JSON values, in arrays or one after another.
    Values(Position),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Outside,
    AfterBracket,
    AfterValue,
    AfterComma,
}

/// Some whole records.
pub(super) struct Piece {
    pub text: Text,
    pub spans: Vec<Span>,
    /// What is wrong after them, and where.
    pub flaw: Option<(usize, String)>,
    pub is_last: bool,
}

enum Step {
    /// So many bytes are no record.
    Gap(usize),
    Record(usize),
    /// More text is needed to tell.
    Open,
    Flaw(&'static str),
}

impl Framing<'_> {
    /// Takes about `size` bytes, of which the first `skip` are no records.
    pub fn cut(&mut self, supply: &mut Supply, skip: usize, size: usize) -> Result<Piece> {
        let (mut spans, mut at, mut wanted) = (Vec::new(), skip, skip + size);
        let (len, flaw, is_last) = loop {
            let text = supply.peek(wanted)?;
            let is_all = text.len() < wanted;
            let flaw = loop {
                match self.step(&text[at..], is_all) {
                    Step::Gap(len) => at += len,
                    Step::Record(len) => {
                        spans.push(span(at..at + len));
                        at += len;
                    }
                    Step::Open if text.len() - at > MAX_STATEMENT => {
                        break Some(too_long("this record") + ". Is a quote not closed?");
                    }
                    Step::Open => break None,
                    Step::Flaw(message) => break Some(message.to_owned()),
                }
            };
            if flaw.is_some() || is_all {
                break (text.len(), flaw.map(|message| (at, message)), true);
            } else if at > 0 {
                break (at, None, false);
            }
            wanted = (2 * wanted).min(MAX_STATEMENT + 1);
        };
        Ok(Piece {
            text: supply.take_text(len),
            spans,
            flaw,
            is_last,
        })
    }

    #[inline]
    fn step(&mut self, rest: &[u8], is_all: bool) -> Step {
        let end = match (&mut *self, rest) {
            (Self::Values(Position::Outside) | Self::Lines | Self::Rows(_), []) => None,
            (Self::Values(_), []) if is_all => {
                return Step::Flaw("the array is not closed, so the document is cut off");
            }
            // A CRLF is one line end, and stays in one piece.
            (_, [b'\r']) if !is_all => None,
            (_, [b'\r', b'\n', ..]) => return Step::Gap(2),
            (_, [b'\n' | b'\r', ..]) | (Self::Lines | Self::Values(_), [b' ' | b'\t', ..]) => {
                return Step::Gap(1);
            }
            (Self::Values(position), _) => return position.step(rest, is_all),
            (Self::Lines, _) => Some(line_end(rest, 0)),
            (Self::Rows(table), _) => Some(row_end(rest, table.delimiter)),
        };
        match (end.filter(|end| *end < rest.len() || is_all), self) {
            (None, _) => Step::Open,
            (Some(end), Self::Rows(table)) if is_filler(&rest[..end], table) => Step::Gap(end),
            (Some(end), _) => Step::Record(end),
        }
    }
}

impl Position {
    #[inline]
    fn step(&mut self, rest: &[u8], is_all: bool) -> Step {
        *self = match (*self, rest) {
            (_, []) => return Step::Open,
            (Self::Outside, [b'[', ..]) => Self::AfterBracket,
            (Self::AfterBracket | Self::AfterValue, [b']', ..]) => Self::Outside,
            (Self::AfterValue, [b',', ..]) => Self::AfterComma,
            (Self::AfterValue, _) => return Step::Flaw("this is not JSON: expected ',' or ']'"),
            (_, [b',' | b']' | b'}', ..]) => {
                return Step::Flaw("this is not JSON: expected an entity");
            }
            _ => {
                let Some(end) = value_end(rest, 0).or(is_all.then_some(rest.len())) else {
                    return Step::Open;
                };
                if *self != Self::Outside {
                    *self = Self::AfterValue;
                }
                return Step::Record(end);
            }
        };
        Step::Gap(1)
    }
}

/// Where the JSON value ends that starts at `at`, judged by its quotes and brackets alone.
pub(super) fn value_end(text: &[u8], mut at: usize) -> Option<usize> {
    let (start, mut depth) = (at, 0_usize);
    loop {
        match *text.get(at)? {
            b'"' => loop {
                at += 1;
                match *text.get(at)? {
                    b'"' if depth == 0 => return Some(at + 1),
                    b'"' => break,
                    b'\\' => at += 1,
                    _ => {}
                }
            },
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 1 => return Some(at + 1),
            b']' | b'}' if depth > 1 => depth -= 1,
            b']' | b'}' | b',' | b'\n' | b'\r' if depth == 0 && at > start => return Some(at),
            _ => {}
        }
        at += 1;
    }
}

fn row_end(rest: &[u8], delimiter: u8) -> usize {
    let end = line_end(rest, 0);
    if memchr(b'"', &rest[..end]).is_none() {
        return end;
    }
    let mut cells = Cells::new(rest, 0, delimiter);
    cells.by_ref().for_each(drop);
    line_end(rest, cells.at)
}

/// Whether a row is empty, or the header again.
fn is_filler(row: &[u8], table: &Table) -> bool {
    let is_blank = |cell: &[u8]| matches!(cell.trim_ascii(), b"" | b"\"\"");
    row.split(|byte| *byte == table.delimiter).all(is_blank)
        || row.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(row) == table.header
}
