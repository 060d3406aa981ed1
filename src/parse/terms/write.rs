//! Writes the terms that Oxigraph's parsers give as N-Triples.
//!
//! Valid terms come out canonical. What the grammar forbids in an IRI or a language tag comes out
//! escaped, so that it stays inside its term and is refused when the text is read.

use super::iri::is_forbidden;
use super::literal::{push_escaped, push_unicode_escape};
use super::push_char;
use oxrdf::vocab::xsd;
use oxrdf::{BlankNodeRef, LiteralRef, NamedOrBlankNodeRef, TermRef, TripleRef};

/// Writes a triple, and gives the offset in `out` of its object. `label` writes blank nodes.
pub(crate) fn write_triple(
    triple: TripleRef<'_>,
    label: &mut impl FnMut(BlankNodeRef<'_>, &mut Vec<u8>),
    out: &mut Vec<u8>,
) -> usize {
    write_node(triple.subject, label, out);
    out.push(b' ');
    write_iri(triple.predicate.as_str(), out);
    out.push(b' ');
    let object = out.len();
    match triple.object {
        TermRef::NamedNode(iri) => write_iri(iri.as_str(), out),
        TermRef::BlankNode(node) => label(node, out),
        TermRef::Literal(literal) => write_literal(literal, out),
        TermRef::Triple(inner) => {
            out.extend_from_slice(b"<<( ");
            write_triple(inner.as_ref(), label, out);
            out.extend_from_slice(b" )>>");
        }
    }
    object
}

pub(in crate::parse) fn write_node(
    node: NamedOrBlankNodeRef<'_>,
    label: &mut impl FnMut(BlankNodeRef<'_>, &mut Vec<u8>),
    out: &mut Vec<u8>,
) {
    match node {
        NamedOrBlankNodeRef::NamedNode(iri) => write_iri(iri.as_str(), out),
        NamedOrBlankNodeRef::BlankNode(node) => label(node, out),
    }
}

fn write_iri(iri: &str, out: &mut Vec<u8>) {
    out.push(b'<');
    write_guarded(iri, |byte| is_forbidden(byte.into()), out);
    out.push(b'>');
}

fn write_guarded(text: &str, is_unsafe: impl Fn(u8) -> bool, out: &mut Vec<u8>) {
    // Not `any`, whose early exit keeps the loop from being vectorised.
    if !text
        .bytes()
        .fold(false, |seen, byte| seen | is_unsafe(byte))
    {
        return out.extend_from_slice(text.as_bytes());
    }
    for c in text.chars() {
        if c.is_ascii() && is_unsafe(c as u8) {
            push_unicode_escape(c, out);
        } else {
            push_char(c, out);
        }
    }
}

fn write_literal(literal: LiteralRef<'_>, out: &mut Vec<u8>) {
    out.push(b'"');
    (literal.value().chars()).for_each(|c| push_escaped(c, out));
    out.push(b'"');
    if let Some(tag) = literal.language() {
        out.push(b'@');
        let is_unsafe = |byte: u8| !byte.is_ascii_alphanumeric() && !b"-_".contains(&byte);
        write_guarded(tag, is_unsafe, out);
        if let Some(direction) = literal.direction() {
            out.extend_from_slice(format!("--{direction}").as_bytes());
        }
    } else if literal.datatype() != xsd::STRING {
        out.extend_from_slice(b"^^");
        write_iri(literal.datatype().as_str(), out);
    }
}
