//! Canonical triples as the text of requests. Whatever a literal holds stays inside it.

use crate::statement::Graph;
use memchr::{memchr, memchr_iter, memrchr};

/// A pattern or a template, in a graph.
pub(crate) fn within(graph: &Graph, pattern: &str) -> String {
    match graph.term() {
        "" => pattern.to_owned(),
        name => format!("GRAPH {name} {{ {pattern} }}"),
    }
}

/// Holds for the `?o` that [`triple::is_typed`](crate::statement::triple::is_typed) accepts, but for triple terms.
pub(crate) const IS_TYPED: &str = r#"IF(isLiteral(?o), LANG(?o) = "" && DATATYPE(?o) != <http://www.w3.org/2001/XMLSchema#string>, false)"#;

/// What stands before and after the triples of a graph.
pub(crate) fn graph_braces(graph: &Graph) -> (String, &'static str) {
    match graph.term() {
        "" => (String::new(), ""),
        name => (format!("GRAPH {name} {{"), "}"),
    }
}

/// The operation that removes a graph if it exists.
pub(crate) fn drop_graph(graph: &Graph) -> String {
    match graph.term() {
        "" => "DROP SILENT DEFAULT".to_owned(),
        name => format!("DROP SILENT GRAPH {name}"),
    }
}

/// Appends a line of an N-Triples upload. A `<` in a literal is escaped, since Virtuoso takes a
/// body with `<html>` in it for a web page.
pub(crate) fn push_upload_line(out: &mut Vec<u8>, triple: &[u8]) {
    let mut copied = 0;
    if let (Some(open), Some(close)) = (memchr(b'"', triple), memrchr(b'"', triple)) {
        for at in memchr_iter(b'<', &triple[open..close]) {
            out.extend_from_slice(&triple[copied..open + at]);
            out.extend_from_slice(br"\u003C");
            copied = open + at + 1;
        }
    }
    out.extend_from_slice(&triple[copied..]);
    out.extend_from_slice(b" .\n");
}

/// Appends a triple of a query or an update. Some stores decode `\u` before they parse, even after
/// an escaped backslash, so a `u` in that place is itself escaped. That is right under both rules.
pub(crate) fn push_pattern(out: &mut Vec<u8>, triple: &[u8]) {
    let mut rest = triple;
    while let Some(at) = memchr(b'\\', rest) {
        let (escape, after) = rest.split_at((at + 2).min(rest.len()));
        out.extend_from_slice(escape);
        rest = match after {
            [letter @ (b'u' | b'U'), after @ ..]
                if escape.ends_with(br"\\") && escape.len() == at + 2 =>
            {
                out.extend_from_slice(if *letter == b'u' {
                    br"\u0075"
                } else {
                    br"\u0055"
                });
                after
            }
            _ => after,
        };
    }
    out.extend_from_slice(rest);
    out.extend_from_slice(b" .\n");
}

/// What an update does with the triples in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Data {
    Insert,
    /// Some stores refuse blank nodes in `INSERT DATA`.
    InsertBlank,
    Delete,
}

/// One operation on some triples, of which there must be at least one.
pub(crate) fn data_update<'a>(
    data: Data,
    graph: &Graph,
    triples: impl IntoIterator<Item = &'a [u8]>,
) -> Vec<u8> {
    let (start, end) = match data {
        Data::Insert => ("INSERT DATA", ""),
        Data::InsertBlank => ("INSERT", " WHERE {}"),
        Data::Delete => ("DELETE DATA", ""),
    };
    let (open, close) = graph_braces(graph);
    let mut update = format!("{start} {{ {open}\n").into_bytes();
    for triple in triples {
        push_pattern(&mut update, triple);
    }
    update.extend_from_slice(format!("{close} }}{end}").as_bytes());
    update
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pushed(push: fn(&mut Vec<u8>, &[u8]), triple: &str) -> String {
        let mut out = Vec::new();
        push(&mut out, triple.as_bytes());
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn only_a_u_after_an_escaped_backslash_is_escaped() {
        assert_eq!(
            pushed(push_pattern, r#"<a:s> <a:p> "\\u0022 \u0000 \\\\U \nu""#),
            "<a:s> <a:p> \"\\\\\\u00750022 \\u0000 \\\\\\\\\\u0055 \\nu\" .\n"
        );
    }

    #[test]
    fn only_brackets_in_a_literal_are_escaped() {
        assert_eq!(
            pushed(push_upload_line, r#"<a:s> <a:p> "<b>\"<"^^<a:t>"#),
            "<a:s> <a:p> \"\\u003Cb>\\\"\\u003C\"^^<a:t> .\n"
        );
    }
}
