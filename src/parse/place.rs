//! Lines and columns. Parsers deal in offsets, which become places only when there is a fault.

use super::terms::count_line_ends;
use crate::Position;
use memchr::{memchr2, memrchr2};

/// The line ends before some point in a text, and the characters since the last of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub line: u64,
    pub column: u64,
}

impl Place {
    /// The place at the end of `text`.
    pub fn after(text: &[u8]) -> Self {
        let last_line = &text[line_start(text)..];
        Self {
            line: count_line_ends(text),
            column: last_line.iter().filter(|&&byte| starts_char(byte)).count() as u64,
        }
    }

    /// The place so many characters further on the same line.
    pub fn along(self, characters: usize) -> Self {
        let column = self.column + characters as u64;
        Self { column, ..self }
    }

    pub fn in_source(self, name: &str) -> Position {
        Position {
            source: name.to_owned(),
            line: self.line + 1,
            column: self.column + 1,
        }
    }

    /// Where a text that starts here has its own place `inner`.
    pub fn then(self, inner: Self) -> Self {
        Self {
            line: self.line + inner.line,
            column: inner.column + if inner.line == 0 { self.column } else { 0 },
        }
    }
}

fn starts_char(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

fn line_start(text: &[u8]) -> usize {
    memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// Where the line that holds `at` ends, before its line end.
pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |len| at + len)
}

/// The line around `at`, shortened, and safe to print on a terminal.
pub(super) fn excerpt(text: &[u8], at: usize) -> String {
    const REACH: usize = 100;
    let line = line_start(&text[..at])..line_end(text, at);
    let whole_char = |at: usize| {
        let mut near = (at.saturating_sub(3).max(line.start)..=at).rev();
        near.find(|&at| text.get(at).is_none_or(|&byte| starts_char(byte)))
            .unwrap_or(at)
    };
    let start = whole_char(line.start.max(at.saturating_sub(REACH)));
    let end = whole_char(line.end.min(at + REACH)).max(start);
    let shown = printable(&String::from_utf8_lossy(&text[start..end]));
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let (before, after) = (dots(start > line.start), dots(end < line.end));
    format!("{before}{}{after}", shown.trim())
}

/// Text from the input without its control characters, and of a length that can be read.
pub(super) fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\t' => ' ',
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().take(500).map(visible).collect()
}
