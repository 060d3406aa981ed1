//! What `ship:Filter` lets through.

use super::{plugin, publish, source, write_flow};
use crate::support::Scratch;
use crate::support::graphs::assert_isomorphic;
use std::collections::BTreeSet;

/// What a filter makes of a file.
fn filtered(name: &str, text: &str, parameters: &str, flags: &str) -> String {
    let scratch = Scratch::new();
    scratch.write(name, text);
    let flow = [
        source("in", name, "public"),
        plugin("public", "ship:Filter", parameters, "out"),
        publish("out", "out.nq"),
    ];
    write_flow(&scratch, "flow.ttl", &flow);
    scratch.json(&format!("run flow.ttl {flags}"));
    scratch.read("out.nq")
}

#[test]
fn a_blank_node_goes_with_the_last_statement_that_refers_to_it() {
    let drop_home = "ship:dropPredicate <x:home>";
    for (input, parameters, expected) in [
        (
            "<x:a> <x:home> [ <x:street> 1 ; <x:geo> ( 2 [ <x:lat> 3 ] ) ] ; <x:work> [ <x:street> 4 ] .",
            drop_home,
            "<x:a> <x:work> [ <x:street> 4 ] .",
        ),
        (
            "_:b <x:street> 1 . <x:a> <x:home> _:b, _:c . _:c <x:next> _:d . _:d <x:next> _:c, _:b . <x:a> <x:work> _:b .",
            drop_home,
            "<x:a> <x:work> [ <x:street> 1 ] .",
        ),
        (
            "[] <x:home> [ <x:street> 1 ], _:b ; <x:work> _:b . _:b <x:street> 2 . _:c <x:next> _:c .",
            drop_home,
            "[] <x:work> [ <x:street> 2 ] . _:c <x:next> _:c .",
        ),
        (
            "<x:a> <x:name> 1 ; <x:home> [ <x:name> 2 ] .",
            "ship:keepPredicate <x:name>",
            "<x:a> <x:name> 1 .",
        ),
        (
            "<y:a> <x:home> [ <x:street> 1 ] . <x:a> <x:home> [ <x:street> 2 ] .",
            "ship:dropSubjectPrefix 'y:'",
            "<x:a> <x:home> [ <x:street> 2 ] .",
        ),
        (
            "_:b <x:street> 2 . <y:a> <x:home> [ <x:street> 1 ] . <x:a> <x:home> _:b . [] <x:p> [ <x:p> 3 ] .",
            "ship:keepSubjectPrefix 'x:'",
            "<x:a> <x:home> [ <x:street> 2 ] .",
        ),
        (
            "<x:g> { <x:a> <x:home> _:b } _:b <x:street> 1 . <x:a> <x:name> 2 .",
            "ship:dropGraph <x:g>",
            "<x:a> <x:name> 2 .",
        ),
        (
            "_:g { <x:b> <x:street> 1, [ <x:lat> 2 ] . [] <x:p> 3 } <x:a> <x:home> _:g ; <x:name> 2 .",
            drop_home,
            "<x:a> <x:name> 2 .",
        ),
        (
            "<x:a> <x:name> 1 ; <x:home> _:b ~ <x:r> . _:b <x:street> 2 ~ <x:q> . <x:a> <x:home> 3 ~ <x:p> .",
            drop_home,
            "<x:a> <x:name> 1 .",
        ),
    ] {
        assert_isomorphic(&filtered("in.trig", input, parameters, ""), expected);
    }
}

#[test]
fn a_nested_object_goes_with_its_key() {
    let entity =
        r#"{"_id": "urn:a", "urn:home": {"urn:geo": {"urn:lat": 1}}, "urn:work": {"urn:lat": 2}}"#;
    assert_isomorphic(
        &filtered("in.jsonl", entity, "ship:dropPredicate <urn:home>", ""),
        "<urn:a> <urn:work> [ <urn:lat> 2 ] .",
    );
}

#[test]
fn orphans_are_found_across_a_shuffled_input_that_outgrows_the_memory() {
    const CHAINS: usize = 4000;
    let (mut lines, mut expected) = (Vec::new(), BTreeSet::new());
    for chain in 0..CHAINS {
        // One in three has a link that stays, which is to its middle if the other one is dropped.
        let length = if chain < 3 { 3000 } else { 4 };
        let first_kept = [length, length / 2, 0][chain % 3];
        if first_kept > 0 {
            lines.push(format!("<x:a> <x:home> _:c{chain}n0 .\n"));
        }
        if first_kept < length {
            lines.push(format!("<x:a> <x:work> _:c{chain}n{first_kept} .\n"));
        }
        for node in 0..length {
            let label = format!("_:c{chain}n{node}");
            lines.push(format!("{label} <x:next> _:c{chain}n{} .\n", node + 1));
            lines.push(format!("{label} <x:name> \"{chain} {node}\" .\n"));
        }
        expected.extend((first_kept..length).map(|node| format!("{chain} {node}")));
    }
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    let flags = "--memory 1MiB --threads 3";
    let output = filtered(
        "in.nt",
        &lines.concat(),
        "ship:dropPredicate <x:home>",
        flags,
    );
    let names = output.lines().filter_map(|line| line.split('"').nth(1));
    assert!(names.map(str::to_owned).collect::<BTreeSet<_>>() == expected);
    assert_eq!(output.matches("<x:next>").count(), expected.len());
}
