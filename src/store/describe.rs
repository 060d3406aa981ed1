//! Reads what belongs to a subject: its statements, and those of its blank nodes.

use super::sparql::within;
use super::{Store, export};
use crate::Result;
use crate::statement::{Graph, triple};

/// Which of a subject's links to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    Outgoing,
    /// Also those that lead to it.
    Both,
}

impl Store {
    /// The triples of these subjects, and those that have one of their blank nodes, to this depth,
    /// as subject or object. Each is followed by a line end, and some may come twice. A label
    /// never stands for another node than it did in an earlier reply.
    pub fn describe(
        &self,
        graph: &Graph,
        subjects: &[&[u8]],
        links: Links,
        depth: u8,
    ) -> Result<Vec<u8>> {
        let subjects = String::from_utf8_lossy(&subjects.join(&b' ')).into_owned();
        let branch = |root: &str, steps: String| {
            let pattern = within(graph, &format!("{steps}?s ?p ?o"));
            format!("VALUES {root} {{ {subjects} }} {pattern}")
        };
        let mut branches = vec![branch("?s", String::new())];
        branches.extend((links == Links::Both).then(|| branch("?o", String::new())));
        for level in 1..=depth {
            branches.extend(["?s", "?o"].map(|end| branch("?n0", walk(level, end))));
        }
        let triples = export::triples(self, graph, &branches)?;
        Ok(match self.dialect.stable_labels {
            true => triples,
            false => with_fresh_labels(&triples),
        })
    }
}

/// Steps from `?n0` through `depth` blank nodes, the last of which is called `end`.
fn walk(depth: u8, end: &str) -> String {
    let node = |level: u8| match level == depth {
        true => end.to_owned(),
        false => format!("?n{level}"),
    };
    let step = |level: u8| {
        let (from, to) = (node(level - 1), node(level));
        format!("{from} ?p{level} {to} . FILTER(isBlank({to})) ")
    };
    (1..=depth).map(step).collect()
}

fn with_fresh_labels(triples: &[u8]) -> Vec<u8> {
    let (suffix, mut out) = (format!("r{:032x}", fastrand::u128(..)), Vec::new());
    for line in triple::lines(triples) {
        let mut copied = 0;
        for label in triple::blank_nodes(line) {
            out.extend_from_slice(&line[copied..label.end]);
            out.extend_from_slice(suffix.as_bytes());
            copied = label.end;
        }
        out.extend_from_slice(&line[copied..]);
        out.push(b'\n');
    }
    out
}

#[cfg(test)]
mod tests {
    use super::{triple, with_fresh_labels};

    #[test]
    fn labels_stay_equal_within_a_reply_only() {
        let [a, b] = [(); 2].map(|()| with_fresh_labels(b"_:x <a:p> _:x\n_:x <a:p> \"_:x\"\n"));
        let terms: Vec<_> = triple::lines(&a).map(triple::terms).collect();
        assert_eq!([terms[0][2], terms[1][0]], [terms[0][0]; 2]);
        assert_eq!(terms[1][2], b"\"_:x\"");
        assert_ne!(a, b);
    }
}
