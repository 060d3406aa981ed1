//! Finds the parts of a canonical triple without parsing it.
//!
//! That works because only a literal can hold a space, and a literal always comes last.

use memchr::{memchr, memchr_iter};
use std::ops::Range;

/// The subject, predicate and object.
pub(crate) fn terms(triple: &[u8]) -> [&[u8]; 3] {
    let mut spaces = memchr_iter(b' ', triple);
    match (spaces.next(), spaces.next()) {
        (Some(first), Some(second)) => [
            &triple[..first],
            &triple[first + 1..second],
            &triple[second + 1..],
        ],
        _ => [triple, &[], &[]],
    }
}

/// Where the object starts.
pub(crate) fn object_start(triple: &[u8]) -> usize {
    triple.len() - terms(triple)[2].len()
}

/// Whether the object is a literal with a datatype, or a triple term that ends in one.
/// Stores keep such literals by value.
#[inline]
pub(crate) fn is_typed(object: &[u8]) -> bool {
    match object {
        [b'"', .., b'>'] => true,
        [b'<', b'<', ..] => memchr::memmem::find(object, b"\"^^<").is_some(),
        _ => false,
    }
}

/// The place of each blank node, `_:` included, from left to right.
pub(crate) fn blank_nodes(triple: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = triple.get(next..).filter(|rest| !rest.starts_with(b"\""))?;
            let term = next..next + memchr(b' ', rest).unwrap_or(rest.len());
            next = term.end + 1;
            if rest.starts_with(b"_") {
                return Some(term);
            }
        }
    })
}

/// The triple and the graph name of a canonical N-Quads line without its final dot.
pub(crate) fn split_quad(quad: &[u8]) -> (&[u8], &[u8]) {
    let object = object_start(quad);
    match memchr::memrchr(b' ', &quad[object..]).map(|space| quad.split_at(object + space)) {
        Some((triple, [b' ', graph @ ..])) if !graph.contains(&b'"') && graph != b")>>" => {
            (triple, graph)
        }
        _ => (quad, &[]),
    }
}

/// The triples of a text in which each is followed by a line end.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr_iter(b'\n', text).map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

/// Appends the N-Quads line of a triple in a graph. The empty name is the default graph.
#[inline]
pub(crate) fn push_line(out: &mut Vec<u8>, triple: &[u8], graph: &str) {
    out.extend_from_slice(triple);
    if !graph.is_empty() {
        out.push(b' ');
        out.extend_from_slice(graph.as_bytes());
    }
    out.extend_from_slice(b" .\n");
}

/// A triple for a message: on one line, and shortened if it is long.
pub(crate) fn excerpt(triple: &[u8]) -> String {
    const LONGEST: usize = 400;
    let text = String::from_utf8_lossy(&triple[..triple.len().min(LONGEST)]);
    format!(
        "{text}{}",
        if triple.len() > LONGEST { "..." } else { " ." }
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_found_in_triple_terms_but_not_in_literals() {
        let triple = r#"_:a <urn:p> <<( _:b <urn:q> "x _:c" )>>"#;
        let found: Vec<_> = blank_nodes(triple.as_bytes()).map(|r| &triple[r]).collect();
        assert_eq!(found, ["_:a", "_:b"]);
    }
}
