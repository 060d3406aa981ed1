//! The W3C's RDF 1.1 and 1.2 syntax suites, and real dumps.

use super::*;
use crate::Source;
use crate::parse::oracle::{agrees_with_oxttl, chunks_change_nothing, quads, unlabelled};
use crate::source::split_extensions;
use oxrdf::vocab::rdf;
use oxrdf::{Graph, NamedNodeRef, TermRef};
use std::fs;
use std::path::Path;

const MANIFEST: &str = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#";

/// Runs the tests of one manifest, and counts them.
fn run_suite(data: &Path, suite: &str) -> usize {
    let folder = data.join("w3c").join(suite);
    let base = format!("https://w3c.github.io/rdf-tests/rdf/{suite}/");
    let parser = oxttl::TurtleParser::new().with_base_iri(&base).unwrap();
    let manifest = fs::read(folder.join("manifest.ttl")).unwrap();
    let manifest: Graph = parser.for_slice(&manifest).map(Result::unwrap).collect();
    let [action, result] = ["action", "result"].map(|name| format!("{MANIFEST}{name}"));
    let file = |term: TermRef<'_>| term.to_string()[1 + base.len()..].replace('>', "");

    let mut count = 0;
    for test in manifest.triples_for_predicate(NamedNodeRef::new_unchecked(&action)) {
        let about = |predicate| manifest.object_for_subject_predicate(test.subject, predicate);
        let (name, kind) = (file(test.object), about(rdf::TYPE).unwrap().to_string());
        // oxrdfxml does not write XML literals in exclusive canonical form.
        if name.starts_with("xml-canon/") {
            continue;
        }
        let options = ReadOptions {
            strict: true,
            base: Some(format!("{base}{name}")),
            ..ReadOptions::default()
        };
        let (format, text) = (
            split_extensions(&name).0.unwrap(),
            fs::read(folder.join(&name)).unwrap(),
        );
        let reading = read_with(format, &text, &options);
        let on_one_thread = collect(&[source(format, &text)], &options, 1);
        assert_eq!(on_one_thread.as_ref().ok(), reading.as_ref().ok(), "{name}");
        assert_eq!(
            reading.is_err(),
            kind.contains("Negative"),
            "{name}: {reading:?}"
        );
        if let (Ok(reading), Some(result)) = (reading, about(NamedNodeRef::new_unchecked(&result)))
        {
            let expected = fs::read_to_string(folder.join(file(result))).unwrap();
            let expected: Vec<_> = expected.split_terminator('\n').map(String::from).collect();
            if kind.contains("C14N") {
                assert_eq!(reading.lines, expected, "{name}");
            }
            assert_eq!(
                unlabelled(quads(&reading.lines)),
                unlabelled(quads(&expected)),
                "{name}"
            );
        }
        count += 1;
    }
    count
}

#[test]
fn rdf_1_1_suites() {
    let Some(data) = test_data() else { return };
    let suites = ["n-triples", "n-quads", "turtle", "trig", "xml"];
    let counts = suites.map(|suite| run_suite(&data, &format!("rdf11/rdf-{suite}")));
    assert_eq!(counts, [70, 87, 313, 356, 164]);
}

#[test]
fn rdf_1_2_suites() {
    let Some(data) = test_data() else { return };
    let suites = [
        "n-triples/syntax",
        "n-triples/c14n",
        "n-quads/syntax",
        "n-quads/c14n",
        "turtle/syntax",
        "turtle/eval",
        "trig/syntax",
        "trig/eval",
    ];
    let counts = suites.map(|suite| run_suite(&data, &format!("rdf12/rdf-{suite}")));
    assert_eq!(counts, [29, 41, 27, 41, 74, 29, 35, 25]);
}

#[test]
fn real_dumps_have_their_known_counts() {
    let Some(data) = test_data() else { return };
    for (name, read, doubtful) in [
        ("schemaorg/schemaorg-29.3.nt", 17_365, 0),
        ("schemaorg/schemaorg-29.4.nq", 17_935, 0),
        ("schemaorg/schemaorg-29.4.ttl", 17_935, 0),
        ("schemaorg/shapes-29.4.ttl", 15_984, 27),
        ("qudt/units-v3.4.0.ttl", 60_172, 0),
        ("brick/brick-1.3.ttl", 53_960, 0),
        ("dbpedia-links/dati.camera.it__ocd_links.nt", 1533, 3),
        ("dbpedia-links/www.w3.org__wordnet_links.nt.bz2", 437_797, 0),
        ("wikidata/small_dump_chunk.ttl", 77, 0),
    ] {
        let source = Source::path(data.join("real").join(name));
        let summary = crate::check(&[source], &Default::default(), &Default::default()).unwrap();
        assert_eq!((summary.read, summary.doubtful), (read, doubtful), "{name}");
    }
}

#[test]
fn real_turtle_reads_as_oxttl_reads_it() {
    let Some(data) = test_data() else { return };
    let real = |name| fs::read(data.join("real").join(name)).unwrap();
    assert!(agrees_with_oxttl(
        Format::Turtle,
        &real("brick/brick-1.2.ttl")
    ));
    assert!(agrees_with_oxttl(Format::Turtle, &real("wikidata/Q42.ttl")));
    chunks_change_nothing(Format::Turtle, &real("wikidata/dump-head-2015.ttl"), 500, 3);
}
