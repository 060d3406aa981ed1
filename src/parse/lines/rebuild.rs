//! The lane for lines that are not canonical: other spacing, escapes, upper-case tags and so on.

use crate::parse::MAX_TRIPLE_NESTING;
use crate::parse::fault::{Parsed, too_deep};
use crate::parse::place::line_end;
use crate::parse::terms::{Scanner, settle_datatype};

pub(super) struct Triple {
    /// Where the object starts in the output.
    pub object: usize,
    pub has_blank_node: bool,
}

/// Reads a line up to its line end. Appends its triple to `out`, and sets `graph`.
pub(super) fn line(
    scanner: &mut Scanner<'_>,
    out: &mut Vec<u8>,
    graph: &mut Vec<u8>,
) -> Parsed<Option<Triple>> {
    if ends_line(scanner) {
        return Ok(None);
    }
    let triple = triple(scanner, out, 0)?;
    graph.clear();
    if matches!(next(scanner), b'<' | b'_') && scanner.rules.has_graphs() {
        node(scanner, graph)?;
        next(scanner);
    }
    if scanner.eat(b".") && ends_line(scanner) {
        Ok(Some(triple))
    } else {
        Err(scanner.unexpected())
    }
}

/// Moves to the next token, and gives its first byte.
#[inline]
fn next(scanner: &mut Scanner<'_>) -> u8 {
    scanner.skip_while(|byte| matches!(byte, b' ' | b'\t'));
    scanner.peek()
}

#[inline]
fn ends_line(scanner: &mut Scanner<'_>) -> bool {
    if next(scanner) == b'#' {
        scanner.at = line_end(scanner.text, scanner.at);
    }
    matches!(scanner.rest(), [] | [b'\n' | b'\r', ..])
}

fn triple(scanner: &mut Scanner<'_>, out: &mut Vec<u8>, depth: usize) -> Parsed<Triple> {
    let mut has_blank_node = node(scanner, out)?;
    out.push(b' ');
    iri(scanner, out)?;
    out.push(b' ');
    let object = out.len();
    if next(scanner) == b'"' {
        literal(scanner, out)?;
    } else if scanner.eat(b"<<(") {
        if depth == MAX_TRIPLE_NESTING {
            return Err(too_deep(scanner.at, "triple terms", MAX_TRIPLE_NESTING));
        }
        out.extend_from_slice(b"<<( ");
        has_blank_node |= triple(scanner, out, depth + 1)?.has_blank_node;
        next(scanner);
        if !scanner.eat(b")>>") {
            return Err(scanner.unexpected());
        }
        out.extend_from_slice(b" )>>");
    } else {
        has_blank_node |= node(scanner, out)?;
    }
    Ok(Triple {
        object,
        has_blank_node,
    })
}

/// Reads an IRI or a blank node, and says whether it was the latter.
#[inline]
fn node(scanner: &mut Scanner<'_>, out: &mut Vec<u8>) -> Parsed<bool> {
    match next(scanner) {
        b'_' => scanner.blank_node(out).map(|()| true),
        _ => iri(scanner, out).map(|()| false),
    }
}

#[inline]
fn iri(scanner: &mut Scanner<'_>, out: &mut Vec<u8>) -> Parsed {
    if next(scanner) != b'<' || scanner.peek_at(1) == b'<' {
        return Err(scanner.unexpected());
    }
    scanner.iri(None, out)
}

fn literal(scanner: &mut Scanner<'_>, out: &mut Vec<u8>) -> Parsed {
    scanner.string(out)?;
    if next(scanner) == b'@' {
        return scanner.language(out);
    }
    let (at, mark) = (scanner.at, out.len());
    if scanner.eat(b"^^") {
        out.extend_from_slice(b"^^");
        iri(scanner, out)?;
        settle_datatype(at, out, mark)?;
    }
    Ok(())
}
