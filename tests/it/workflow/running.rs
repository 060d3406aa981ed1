//! `rdfship run`.

use super::{plugin, publish, source, write_flow};
use crate::support::Scratch;
use crate::support::generator::Dump;
use crate::support::graphs::assert_isomorphic;
use crate::support::place::Place;
use crate::support::proxy::Action;
use crate::support::server::{Server, response};
use crate::support::stores::{PASSWORD, Product, Store, USER};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

#[test]
fn sources_are_read_once_and_join_with_their_blank_nodes_apart() {
    let (scratch, downloads) = (Scratch::new(), Arc::new(AtomicUsize::new(0)));
    let count = downloads.clone();
    let web = Server::start(move |_| {
        count.fetch_add(1, SeqCst);
        Some(response(200, &[], "_:x <urn:p> 2 ; <urn:mail> 'b' ."))
    });
    scratch.write("job/a.ttl", "_:x <urn:p> 1 ; <urn:mail> 'a' . <urn:secret:1> <urn:p> '<urn:mail>' . <urn:s> <urn:p> <urn:mail> .");
    write_flow(
        &scratch,
        "job/flow.ttl",
        &[
            "_:a a ship:Source ; larkc:hasParameters [ ship:from <a.ttl> ] ; larkc:pluginConnectsTo _:public, _:all .",
            &source("b", &format!("{}/b.ttl", web.url()), "public all"),
            &plugin(
                "public",
                "ship:Filter",
                "ship:dropPredicate <urn:mail> ; ship:dropSubjectPrefix 'urn:secret:'",
                "move",
            ),
            &plugin(
                "move",
                "ship:MapGraph",
                "ship:mapGraph 'default=urn:g'",
                "out",
            ),
            &publish("out", "public.nq"),
            &plugin(
                "all",
                "ship:Publish",
                "ship:to 'all.nt', 'patches:log' ; ship:overwrite true ; ship:batch false",
                "",
            ),
            "_:all larkc:runsOn 'localhost' ; larkc:hasOutputBehaviour 'one' ; larkc:isInputSplittable false .",
        ],
    );
    let drawing = scratch.run("run job/flow.ttl --dry-run").expect(0).stdout;
    assert!(
        drawing.contains("│   └─> move: ship:MapGraph mapGraph\n")
            && drawing.ends_with("└─> all (as above)\n"),
        "{drawing}"
    );
    assert!(!scratch.path("state").exists());

    let report = scratch.json("run job/flow.ttl");
    assert_eq!((&report["read"], downloads.load(SeqCst)), (&6.into(), 1));
    assert_eq!(report["destinations"].as_array().unwrap().len(), 3);
    assert_isomorphic(
        &scratch.read("job/public.nq"),
        "[] <urn:p> 1 . [] <urn:p> 2 . <urn:s> <urn:p> <urn:mail> .",
    );
    assert!(
        scratch
            .read("job/public.nq")
            .lines()
            .all(|line| line.ends_with(" <urn:g> ."))
    );
    assert_eq!(scratch.read("job/all.nt").lines().count(), 6);
    assert!(scratch.path("job/log/000001.rdfp").exists());
}

#[test]
fn a_fork_that_joins_again_gives_what_publish_gives() {
    let scratch = Scratch::new();
    let dump = Dump {
        blank_share: 0.2,
        ..Dump::new(30_000)
    };
    let text = scratch.generate("dump.nt", &dump);
    let predicate = text.split(' ').nth(1).unwrap();
    write_flow(
        &scratch,
        "flow.ttl",
        &[
            source("in", "dump.nt", "some others out"),
            plugin(
                "some",
                "ship:Filter",
                &format!("ship:keepPredicate {predicate}"),
                "out parts",
            ),
            plugin(
                "others",
                "ship:Filter",
                &format!("ship:dropPredicate {predicate}"),
                "out parts",
            ),
            publish("out", "patches:log"),
            publish("parts", "joined.nt"),
        ],
    );
    assert_eq!(
        scratch.json("run flow.ttl")["destinations"][0]["statements"],
        30_000
    );
    scratch.run("diff dump.nt joined.nt").expect(0);
    assert_eq!(
        scratch.json("publish dump.nt --to patches:log")["destinations"][0]["strategy"],
        "unchanged"
    );
}

#[test]
fn a_failing_destination_stops_no_other_but_bad_input_stops_all() {
    let scratch = Scratch::new();
    let broken = Server::start(|_| Some(response(403, &[], "no")));
    scratch.write("good.ttl", "<urn:a> <urn:p> 1, 2 .");
    scratch.write("other.ttl", "<urn:a> oops .");
    write_flow(
        &scratch,
        "flow.ttl",
        &[
            source("good", "good.ttl", "store file"),
            source("other", "other.ttl", "second"),
            publish("store", &format!("{}/store", broken.url())),
            publish("file", "out.nt"),
            publish("second", "second.nt"),
            "<#first> a larkc:Path ; larkc:hasInput _:good ; larkc:hasOutput _:store, _:file ."
                .into(),
        ],
    );
    scratch.run("run flow.ttl").expect(3).says("other.ttl:1:");
    assert!(!scratch.path("out.nt").exists());
    scratch
        .run("run flow.ttl --path frist")
        .expect(2)
        .says("the nearest is first");
    scratch
        .run("run flow.ttl --path first")
        .expect(4)
        .says("403");
    assert_eq!(scratch.read("out.nt").lines().count(), 2);
}

#[test]
fn mirrors_race_and_a_partial_one_is_never_used() {
    let scratch = Scratch::new();
    let partial: String = (0..60_000)
        .map(|n| format!("<urn:partial> <urn:p> \"{n}\" .\n"))
        .collect();
    scratch.write("cut.nt", partial + "<urn:partial");
    let web = Server::start(|seen| {
        let wait = if seen.path() == "/stalled.ttl" {
            600_000
        } else {
            300
        };
        std::thread::sleep(Duration::from_millis(wait));
        Some(response(
            200,
            &[],
            format!("<urn:from> <urn:p> '{}', [] .", seen.path()),
        ))
    });
    let run = |waits_for: &str, third: &str| {
        write_flow(
            &scratch,
            "flow.ttl",
            &[
                source("a", "cut.nt", "sift"),
                plugin("sift", "ship:Filter", "ship:keepPredicate <urn:p>", "out"),
                source("b", &format!("{}/slow.ttl", web.url()), "out"),
                source("c", &format!("{}/{third}.ttl", web.url()), "out"),
                plugin(
                    "out",
                    "ship:Publish",
                    &format!("ship:to 'out.nt' ; larkc:hasInputBehaviour {waits_for}"),
                    "",
                ),
            ],
        );
        scratch.run("run flow.ttl")
    };
    run("'one'", "stalled").expect(0);
    assert_isomorphic(
        &scratch.read("out.nt"),
        "<urn:from> <urn:p> '/slow.ttl', [] .",
    );
    run("2", "third").expect(0).says("a has failed");
    assert_isomorphic(
        &scratch.read("out.nt"),
        "<urn:from> <urn:p> '/slow.ttl', '/third.ttl', [], [] .",
    );
    run("'all'", "third").expect(3).says("cut.nt");
}

#[test]
fn skipped_statements_hold_back_only_the_removals_that_they_reach() {
    let scratch = Scratch::new();
    write_flow(
        &scratch,
        "flow.ttl",
        &[
            plugin(
                "a",
                "ship:Source",
                "ship:from 'a.ttl' ; ship:skipInvalid true ; ship:rejects 'bad.txt'",
                "one",
            ),
            source("b", "b.ttl", "two"),
            plugin(
                "one",
                "ship:Publish",
                "ship:to 'patches:one' ; ship:overwrite true",
                "",
            ),
            plugin(
                "two",
                "ship:Publish",
                "ship:to 'patches:two' ; ship:overwrite true",
                "",
            ),
        ],
    );
    ["a.ttl", "b.ttl"]
        .iter()
        .for_each(|name| scratch.write(name, "<urn:a> <urn:p> 1, 2 ."));
    scratch.json("run flow.ttl");
    scratch.write("a.ttl", "<urn:a> <urn:p> 1 .\n<urn:a> oops .");
    scratch.write("b.ttl", "<urn:a> <urn:p> 1 .");
    let report = scratch
        .run("run flow.ttl --json")
        .expect(5)
        .says("--max-delete")
        .json();
    assert_eq!(report["destinations"][1]["removed"], 1);
    assert!(scratch.read("bad.txt").contains("oops"));
}

#[test]
fn a_query_is_a_source_unless_the_store_cuts_its_result() {
    let (mut scratch, store) = (
        Scratch::new(),
        Store::start_with(Product::Virtuoso, "[SPARQL]\nResultSetMaxRows = 50\n"),
    );
    store.load(
        "urn:g",
        &(0..99)
            .map(|n| format!("<urn:s> <urn:p> {n} .\n"))
            .collect::<String>(),
    );
    scratch.set("RDFSHIP_PASSWORD", PASSWORD);
    let run = |below: u32| {
        let query = format!(
            "CONSTRUCT {{ ?s <urn:q> ?o }} {{ GRAPH <urn:g> {{ ?s ?p ?o FILTER(?o < {below}) }} }}"
        );
        let parameters = format!(
            "ship:from '{}{}' ; ship:user '{USER}' ; larkc:sparqlQuery '{query}'",
            store.origin,
            store.path()
        );
        write_flow(
            &scratch,
            "flow.ttl",
            &[
                plugin("in", "ship:Source", &parameters, "out"),
                publish("out", "out.nt"),
            ],
        );
        scratch.run("run flow.ttl")
    };
    run(2).expect(0);
    run(99).expect(3).says("cuts results short");
    assert_isomorphic(&scratch.read("out.nt"), "<urn:s> <urn:q> 0, 1 .");
}

#[test]
fn a_query_goes_to_a_triplydb_dataset() {
    let mut place = Place::triplydb(false);
    let proxy = place.proxy();
    let parameters = "ship:from 'triplydb:data' ; larkc:query 'DESCRIBE <urn:a>'";
    write_flow(
        &place.scratch,
        "flow.ttl",
        &[
            plugin("in", "ship:Source", parameters, "out"),
            publish("out", "-"),
        ],
    );
    for (headers, code) in [
        (vec![], 0),
        (vec![("link", "<?page=2>; rel=next".to_owned())], 3),
    ] {
        proxy.set_rule(move |seen| match seen.path() {
            "/datasets/me/data/sparql" if seen.body.ends_with(b"DESCRIBE <urn:a>") => {
                Action::Reply(200, headers.clone(), "<urn:a> <urn:p> <urn:b> .\n".into())
            }
            _ => Action::Pass,
        });
        assert_eq!(
            place
                .scratch
                .run("run flow.ttl")
                .expect(code)
                .stdout
                .lines()
                .count(),
            usize::from(code == 0)
        );
    }
}
