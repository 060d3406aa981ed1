//! Reads and matches what belongs to a subject: its statements, and those of its blank nodes.

use super::sparql::within;
use super::{Store, export};
use crate::Result;
use crate::statement::Graph;

/// Walks from `root` through `depth` blank nodes, the last of which is called `end`, and then
/// matches `?s ?p ?o`.
pub(crate) fn nested(graph: &Graph, root: &str, depth: u8, end: &str) -> String {
    let node = |level: u8| match level {
        0 => root.to_owned(),
        _ if level == depth => end.to_owned(),
        _ => format!("?n{level}"),
    };
    let step = |level: u8| {
        let (from, to) = (node(level - 1), node(level));
        format!("{from} ?p{level} {to} . FILTER(isBlank({to})) ")
    };
    let steps: String = (1..=depth).map(step).collect();
    within(graph, &format!("{steps}?s ?p ?o"))
}

impl Store {
    /// The triples of these subjects, and those that have one of their blank nodes, to this depth,
    /// as subject or object. Each is followed by a line end, and some may come twice.
    pub fn describe(&self, graph: &Graph, subjects: &[&[u8]], depth: u8) -> Result<Vec<u8>> {
        let subjects = String::from_utf8_lossy(&subjects.join(&b' ')).into_owned();
        let own = within(graph, "?s ?p ?o");
        let mut branches = vec![format!("VALUES ?s {{ {subjects} }} {own}")];
        for level in 1..=depth {
            branches.extend(["?s", "?o"].map(|end| {
                let pattern = nested(graph, "?root", level, end);
                format!("VALUES ?root {{ {subjects} }} {pattern}")
            }));
        }
        export::triples(self, graph, &branches)
    }
}
