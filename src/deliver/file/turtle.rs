//! Lays canonical triples out as Turtle or TriG, with the input's prefixes.

use crate::dataset::Item;
use crate::deliver::output::Layout;
use crate::statement::{Graph, triple};
use foldhash::HashMap;
use std::collections::BTreeMap;

const RDF_TYPE: &[u8] = b"<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";

/// Prefix names, by namespace.
pub(super) struct Prefixes<'a> {
    declared: &'a BTreeMap<String, String>,
    names: HashMap<&'a [u8], &'a str>,
}

impl<'a> Prefixes<'a> {
    pub fn new(declared: &'a BTreeMap<String, String>) -> Self {
        let usable = declared.iter().filter(|(name, iri)| {
            let starts_well = name.chars().next().is_none_or(|c| c.is_ascii_alphabetic());
            starts_well && name.bytes().all(is_name_byte) && Graph::named(iri).is_ok()
        });
        Self {
            declared,
            names: (usable.rev().map(|(name, iri)| (iri.as_bytes(), &**name))).collect(),
        }
    }

    pub fn declarations(&self) -> String {
        let used = (self.declared.iter())
            .filter(|(name, iri)| self.names.get(iri.as_bytes()) == Some(&name.as_str()));
        let lines = used.map(|(name, iri)| format!("@prefix {name}: <{iri}> .\n"));
        lines.collect()
    }

    fn push_term(&self, out: &mut Vec<u8>, term: &[u8]) {
        let iri_start = match term {
            _ if self.names.is_empty() => None,
            [b'<', b'<', ..] => None,
            [.., b'>'] => memchr::memrchr(b'<', term),
            _ => None,
        };
        if let Some(start) = iri_start
            && let iri = &term[start + 1..term.len() - 1]
            && let Some(last) = iri.iter().rposition(|byte| !is_name_byte(*byte))
            && let (namespace, local) = iri.split_at(last + 1)
            && !local.starts_with(b"-")
            && let Some(name) = self.names.get(namespace)
        {
            for part in [&term[..start], name.as_bytes(), b":", local] {
                out.extend_from_slice(part);
            }
        } else {
            out.extend_from_slice(term);
        }
    }
}

/// What needs no escape in a name.
fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Writes a repeated graph, subject or predicate once.
pub(super) struct Turtle<'a> {
    graphs: &'a [Graph],
    prefixes: &'a Prefixes<'a>,
    /// The graph of the statement that is not ended yet.
    open: Option<u32>,
    subject: Vec<u8>,
    predicate: Vec<u8>,
}

impl<'a> Turtle<'a> {
    pub fn new(graphs: &'a [Graph], prefixes: &'a Prefixes<'a>) -> Self {
        Self {
            graphs,
            prefixes,
            open: None,
            subject: Vec::new(),
            predicate: Vec::new(),
        }
    }
}

impl Layout for Turtle<'_> {
    fn push(&mut self, out: &mut Vec<u8>, item: &Item, triple: &[u8]) {
        let [subject, predicate, object] = triple::terms(triple);
        let same_graph = self.open == Some(item.graph);
        let same_subject = same_graph && subject == self.subject;
        if !same_graph {
            self.finish(out);
            self.open = Some(item.graph);
            let graph = &self.graphs[item.graph as usize];
            if !graph.is_default() {
                self.prefixes.push_term(out, graph.term().as_bytes());
                out.extend_from_slice(b" {\n");
            }
        } else if !same_subject {
            out.extend_from_slice(b" .\n");
        }

        if same_subject && predicate == self.predicate {
            out.push(b',');
        } else {
            if same_subject {
                out.extend_from_slice(b" ;\n\t");
            } else {
                self.prefixes.push_term(out, subject);
                out.push(b' ');
                subject.clone_into(&mut self.subject);
            }
            match predicate {
                RDF_TYPE => out.push(b'a'),
                _ => self.prefixes.push_term(out, predicate),
            }
            predicate.clone_into(&mut self.predicate);
        }
        out.push(b' ');
        self.prefixes.push_term(out, object);
    }

    fn finish(&mut self, out: &mut Vec<u8>) {
        if let Some(graph) = self.open.take() {
            let named = !self.graphs[graph as usize].is_default();
            out.extend_from_slice(if named { b" .\n}\n" } else { b" .\n" });
        }
    }
}
