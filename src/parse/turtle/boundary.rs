//! Looks for the ends of statements without parsing them.

use crate::parse::place::line_end;
use memchr::{memchr3, memrchr_iter};

/// The last place in `text` where a statement seems to end. It could be inside a string.
pub(in crate::parse) fn guess_statement_end(text: &[u8]) -> Option<usize> {
    let ends_statement = |&end: &usize| {
        let last = text[..end].iter().rfind(|byte| !b" \t\r".contains(byte));
        matches!(last, Some(b'.' | b'}'))
    };
    let on_a_line_end = memrchr_iter(b'\n', text).find(ends_statement);
    let within_a_line = || {
        let before_space = memrchr_iter(b'.', text).filter(|dot| text.get(dot + 1) == Some(&b' '));
        let mut spaces = before_space.map(|dot| dot + 1);
        // In prose, a dot follows a letter.
        spaces.find(|&space| space > 1 && !text[space - 2].is_ascii_alphabetic())
    };
    Some(on_a_line_end.or_else(within_a_line)? + 1)
}

/// The start of `text` that can be parsed although more follows: it ends where no name, number,
/// escape, quote or line end can be cut in two.
pub(super) fn whole_tokens(text: &[u8]) -> &[u8] {
    let last = text.iter().rposition(|byte| b" \t\n,;>".contains(byte));
    &text[..last.map_or(0, |last| last + 1)]
}

/// Where a faulty statement ends that has a token at `at`, or `None` if not within `text`.
/// A graph that it opens is part of it: its statements must not land in another graph.
pub(super) fn faulty_statement_end(text: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut is_in_graph) = (start, false);
    loop {
        at += match text[at..] {
            [] => return None,
            [b'.'] | [b'.', b' ' | b'\t' | b'\n' | b'\r' | b'#', ..] if !is_in_graph => {
                return Some(at + 1);
            }
            [b'{', b'|', ..] | [b'|', b'}', ..] | [b'<', b'<', ..] | [b'\\', _, ..] => 2,
            [b'{', ..] => {
                is_in_graph = true;
                1
            }
            [b'}', ..] => return Some(at + usize::from(is_in_graph || at == start)),
            [b'#', ..] => line_end(text, at) - at,
            [b'<', ..] => token_len(&text[at..], b'>')?,
            [quote @ (b'"' | b'\''), b, c, ..] if b == quote && c == quote => {
                long_string_len(&text[at..])?
            }
            [quote @ (b'"' | b'\''), ..] => token_len(&text[at..], quote)?,
            _ => 1,
        };
    }
}

/// The length of a token that ends with `close`. One that its line does not close takes the rest
/// of that line, but for a final dot.
fn token_len(text: &[u8], close: u8) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr3(close, b'\n', b'\r', &text[at..])?;
        if text[at] != close {
            let line = text[..at].trim_ascii_end();
            return Some(line.strip_suffix(b".").unwrap_or(line).len());
        }
        at += 1;
        let backslashes = text[..at - 1].iter().rev().take_while(|&&c| c == b'\\');
        if backslashes.count() % 2 == 0 {
            return Some(at);
        }
    }
}

fn long_string_len(text: &[u8]) -> Option<usize> {
    let mut at = 3;
    while !text.get(at..)?.starts_with(&text[..3]) {
        at += 1 + usize::from(*text.get(at)? == b'\\');
    }
    Some(at + 3)
}
