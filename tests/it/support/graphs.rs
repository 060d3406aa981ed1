//! Compares graphs with code that is not the product's.

use oxrdf::graph::CanonicalizationAlgorithm;
use oxrdf::{Graph, Quad};
use oxttl::{NQuadsParser, TriGParser};
use std::collections::BTreeSet;

/// The quads of N-Quads or, failing that, of TriG.
pub fn quads(text: &str) -> Vec<Quad> {
    let lines: Result<_, _> = NQuadsParser::new().lenient().for_slice(text).collect();
    lines.unwrap_or_else(|_| {
        TriGParser::new()
            .lenient()
            .for_slice(text)
            .map(Result::unwrap)
            .collect()
    })
}

/// The statements of a text, without their graph and with canonical labels.
pub fn triples(text: &str) -> BTreeSet<String> {
    let mut graph: Graph = quads(text).into_iter().map(oxrdf::Triple::from).collect();
    graph.canonicalize(CanonicalizationAlgorithm::Unstable);
    graph.iter().map(|triple| triple.to_string()).collect()
}

#[track_caller]
pub fn assert_isomorphic(held: &str, expected: &str) {
    let (held, expected) = (triples(held), triples(expected));
    let missing: Vec<_> = expected.difference(&held).take(5).collect();
    let unexpected: Vec<_> = held.difference(&expected).take(5).collect();
    assert!(
        held == expected,
        "missing {missing:#?}\nunexpected {unexpected:#?}"
    );
}
