//! Destinations that the data chooses.

use crate::support::graphs::assert_isomorphic;
use crate::support::place::Place;
use crate::support::{Run, Scratch};
use rdfship::{Format, PublishOptions, Resources, Source, Target};
use serde_json::Value;
use std::process::{Command, Stdio};

fn lines<'a>(report: &'a Value, key: &'a str) -> Vec<&'a str> {
    let destinations = report["destinations"].as_array().unwrap().iter();
    destinations
        .map(|line| line[key].as_str().unwrap())
        .collect()
}

#[test]
fn each_graph_gets_a_file_of_its_own_inside_the_folder() {
    let scratch = Scratch::new();
    let graphs = [
        "<urn:a/people>",
        "<urn:b/people>",
        "<urn:b/People>",
        "<urn:x/../..>",
        "<urn:é>",
        "<urn:default>",
        "_:g",
        "",
    ];
    let statements = graphs
        .iter()
        .zip(0..)
        .map(|(graph, n)| format!("{graph} {{ <urn:s> <urn:p> {n}, {n}, [] }}\n"));
    scratch.write("in.trig", statements.collect::<String>());
    let report = scratch.json("publish in.trig --to out/{graph}.nt --to all.nq");
    let names = lines(&report, "to");
    assert_eq!((names.len(), &report["distinct"]), (9, &16.into()));
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 8);
    assert_isomorphic(&scratch.read("out/default.nt"), "<urn:s> <urn:p> 7, [] .");

    // A name does not depend on the other graphs.
    let alone = scratch.json("publish in.trig --from-graph urn:b/people --to out/{graph}.nt");
    let name = lines(&alone, "to")[0];
    assert!(name.starts_with("out/people-") && names.contains(&name));
    assert_isomorphic(&scratch.read(name), "<urn:s> <urn:p> 1, [] .");

    scratch
        .run("publish in.trig --to out/{grpah}.nt")
        .expect(2)
        .says("{graph} or {field:NAME}");
    scratch
        .run("publish in.trig --to http://{graph}.invalid/store")
        .expect(2)
        .says("cannot choose the host");
    scratch
        .run("publish in.trig --from-graph urn:none --to out/{graph}.nt")
        .expect(5)
        .says("--allow-empty");
    scratch
        .run("verify patches:{graph}")
        .expect(2)
        .says("name one of them");
}

#[test]
fn each_graph_gets_a_dataset_with_its_own_snapshot() {
    let mut place = Place::triplydb(false);
    place.destination = "triplydb:acme/{graph}".into();
    let night = |n| {
        format!(
            "<urn:a> {{ <urn:s> <urn:p> 1, [] }} <urn:{}> {{ <urn:s> <urn:p> 1, {n} }}",
            "b".repeat(99)
        )
    };
    place.publish(&night(1), "--overwrite");
    assert_eq!(
        lines(
            &place.try_publish(&night(2), "--overwrite").expect(0).json(),
            "strategy"
        ),
        ["unchanged", "delta"]
    );
    assert!(
        (place.holder.state().datasets.values())
            .map(|it| it.quads().len())
            .eq([2, 2])
    );
}

#[test]
fn many_files_need_few_descriptors() {
    let scratch = Scratch::new();
    scratch.write(
        "in.nq",
        (0..900)
            .map(|n| format!("<urn:s> <urn:p> \"{n}\" <urn:g{}> .\n", n % 300))
            .collect::<String>(),
    );
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        "ulimit -n 40 && exec \"$0\" publish in.nq --state s --json --to out/{graph}.nq",
    ]);
    shell
        .arg(env!("CARGO_BIN_EXE_rdfship"))
        .current_dir(scratch.path(""));
    let run = Run::of(
        shell
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    assert_eq!(lines(&run.expect(0).json(), "to").len(), 300);
    scratch.run("diff in.nq out").expect(0);
}

#[test]
fn a_function_may_send_several_graphs_to_one_target() {
    let scratch = Scratch::new();
    let folder = scratch.path("");
    let target = Target::dynamic("by length", &[], move |graph, _| {
        Target::file(folder.join(format!("{}.nq", graph.iri().map_or(0, str::len))))
    });
    let text = "<urn:a> { <urn:s> <urn:p> 1 } <urn:b> { <urn:s> <urn:p> 2 } <urn:cc> { <urn:s> <urn:p> 3 }";
    let source = Source::reader("text", Format::TriG, text.as_bytes());
    let mut resources = Resources::default();
    resources.state = scratch.path("state");
    rdfship::publish(&[source], &[target], &PublishOptions::default(), &resources).unwrap();
    assert_isomorphic(&scratch.read("5.nq"), "<urn:s> <urn:p> 1, 2 .");
    assert_isomorphic(&scratch.read("6.nq"), "<urn:s> <urn:p> 3 .");
}

#[test]
fn a_field_sends_each_entity_whole_to_one_place() {
    let scratch = Scratch::new();
    let entities = [
        r#"{"_id": "a", "home": {"at": {"land": "xx"}}, "land": "nl", "k": "x-y", "l": "z"}"#,
        r#"{"_id": "b", "land": "../nl", "k": "x", "l": "y-z"}"#,
        r#"{"_id": "c", "tags": [1, 2]}"#,
        r#"{"_id": "d", "_deleted": true}"#,
    ];
    scratch.write("in.jsonl", entities.join("\n"));
    let run = |to: &str| {
        scratch.run(&format!(
            "publish in.jsonl --base urn:e: --vocab urn:v: --json --to {to}"
        ))
    };
    assert_eq!(
        lines(&run("out/{field:land}.nt").expect(0).json(), "to").len(),
        3
    );
    assert_eq!(
        ["nl", "default"].map(|name| scratch.read(&format!("out/{name}.nt")).lines().count()),
        [6, 2]
    );
    assert_eq!(
        lines(&run("ids/{field:_id}.nt").expect(0).json(), "to").len(),
        3
    );
    run("out/{field:k}-{field:l}.nt")
        .expect(5)
        .says("would both go to out/x-y-z.nt");
    run("out/{field:tags}.nt")
        .expect(3)
        .says("<urn:e:c> has a list");
    run("out/{field:lnad}.nt")
        .expect(3)
        .says("no entity has a value for lnad");
    run("patches:{field:land}")
        .expect(5)
        .says("a deleted entity");
    scratch
        .run("publish out --to again/{field:urn:v:land}.nt")
        .expect(2)
        .says("needs entities");
}
