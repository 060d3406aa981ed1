//! What depends on one product, or on how a store is set up.

use crate::support::generator::Dump;
use crate::support::graphs::triples;
use crate::support::place::{GRAPH, Place};
use crate::support::proxy::{Action, Proxy, Seen};
use crate::support::stores::{Product, Store};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

type Rule = fn(&Seen) -> Action;

#[test]
fn a_reader_sees_only_the_old_or_the_new_graph() {
    let place = Place::store(Product::Oxigraph);
    let night = |count: u32, value: &str| {
        (0..count)
            .map(|n| format!("<urn:s{n}> <urn:p> \"{value}\" .\n"))
            .collect::<String>()
    };
    let nights = [night(11_000, "old"), night(12_000, "new")];
    place.publish(&nights[0], "--overwrite");
    let done = AtomicBool::new(false);
    let query = format!(
        "SELECT (CONCAT(STR(COUNT(*)), MIN(?o), MAX(?o)) AS ?x) {{ GRAPH <{GRAPH}> {{ ?s ?p ?o }} }}"
    );
    let seen = std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let polls =
                std::iter::from_fn(|| (!done.load(SeqCst)).then(|| place.holder.select(&query)));
            polls.flatten().collect::<BTreeSet<_>>()
        });
        let runs = [(1, "--overwrite"), (0, "--overwrite --full")]
            .map(|(night, flags)| place.try_publish(&nights[night], flags));
        done.store(true, SeqCst);
        for run in runs {
            run.expect(0);
        }
        reader.join().unwrap()
    });
    assert_eq!(Vec::from_iter(seen), ["11000oldold", "12000newnew"]);
}

#[test]
fn the_default_graph_is_one_among_others() {
    let place = Place::store(Product::Oxigraph);
    place.holder.load("urn:other", "<urn:a> <urn:p> 1 .");
    let publish = |text: &str, flags| {
        let arguments = format!(
            "publish - --format trig --overwrite {flags} --to {}",
            place.destination
        );
        place.scratch.run_with_input(&arguments, text).expect(0);
        assert_eq!(triples(&place.holder.export("")), triples(text));
    };
    for flags in ["", "--batch", "--update-url none"] {
        publish("<urn:a> <urn:p> 1, [ <urn:q> 2 ] .", flags);
        publish("<urn:a> <urn:p> 3, [ <urn:q> 3 ] .", flags);
    }
    place.publish("<urn:other> { <urn:a> <urn:p> 1 }", "--truncate");
    place.assert_graph_holds("", "");
    place.assert_graph_holds("urn:other", "<urn:a> <urn:p> 1 .");
}

#[test]
fn a_default_graph_that_is_a_union_is_never_written() {
    for store in [
        Store::start_with(Product::Oxigraph, "--union-default-graph"),
        Store::start(Product::Virtuoso),
    ] {
        let place = Place::of_store(store);
        place.holder.load("urn:other", "<urn:a> <urn:p> 1 .");
        place.scratch.write("in.ttl", "<urn:b> <urn:p> 2 .");
        place
            .scratch
            .run(&format!(
                "publish in.ttl --overwrite --to {}",
                place.destination
            ))
            .expect(2)
            .says("--graph");
        place.assert_graph_holds("urn:other", "<urn:a> <urn:p> 1 .");
        place.publish("<urn:b> <urn:p> 2 .", "--truncate");
        place.assert_holds("<urn:b> <urn:p> 2 .");
    }
}

#[test]
fn blank_nodes_in_triple_terms_are_not_left_behind() {
    let place = Place::store(Product::Oxigraph);
    place.publish(
        "<urn:a> <urn:p> <<( _:x <urn:q> \"r\"@ar--rtl )>>, <<( <urn:a> <urn:q> 1 )>>, 1 .",
        "--overwrite",
    );
    assert_eq!(
        place.publish("<urn:a> <urn:p> 1 .", "--overwrite"),
        "full +0 -2 =1"
    );
    place.assert_holds("<urn:a> <urn:p> 1 .");
}

#[test]
fn a_store_with_low_limits_takes_a_batch_and_is_read_in_pages() {
    let limits = "TransactionAfterImageLimit = 500000\n[SPARQL]\nResultSetMaxRows = 1000";
    let mut place = Place::of_store(Store::start_with(Product::Virtuoso, limits));
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    let publish = |night, flags: &str| {
        place.scratch.generate(
            "in.nt",
            &Dump {
                night,
                change: 0.5,
                blank_share: 0.1,
                ..Dump::new(30_000)
            },
        );
        place
            .scratch
            .run(&place.arguments("in.nt", &format!("--overwrite {flags}")))
    };
    publish(1, "--commit-limit 5000").expect(5).says("--batch");
    assert!(proxy.log().iter().all(|request| request.seen.body.is_empty() || request.seen.body.starts_with(b"query=")));
    publish(1, "").expect(4).says("too large").says("--batch");
    place.assert_holds("");
    for (night, flags) in [(1, "--batch"), (2, "--batch"), (3, "--batch --full")] {
        publish(night, flags).expect(0);
        assert_eq!(place.holder.count(GRAPH), 30_000);
    }
    place.manage("verify").expect(0);
    let read = |flags| {
        place
            .scratch
            .run(&format!("check --json {flags} store:{}", place.destination))
    };
    assert_eq!(read("").expect(0).json()["read"], 30_000);
    let as_unknown = format!("--store-kind unknown --query-url {}/sparql", proxy.url());
    read(&as_unknown).expect(3).says("cuts results short");
}

#[test]
fn labels_of_an_unknown_store_hold_for_one_reply() {
    let mut place = Place::store(Product::Oxigraph);
    place.publish("<urn:g1> { [] <urn:p> 1 } <urn:g2> { [] <urn:p> 2 }", "");
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    proxy.set_rule(|seen| match seen.body.starts_with(b"query=CONSTRUCT") {
        true => Action::status(200, "_:b0 <urn:p> \"x\" .\n"),
        false => Action::Pass,
    });
    let copy = format!(
        "publish --store-kind unknown --to - store:{}",
        place.destination
    );
    assert_eq!(triples(&place.scratch.run(&copy).expect(0).stdout).len(), 2);
}

#[test]
fn what_a_store_lacks_is_found_out() {
    let mut place = Place::store(Product::Oxigraph);
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    let gzipped = || {
        proxy
            .log()
            .iter()
            .filter(|r| r.seen.header("content-encoding").is_some())
            .count()
    };
    let dump = place.scratch.generate("in.nt", &Dump::new(5000));
    let lacks: [(Rule, usize); 4] = [
        (|_| Action::Pass, 2),
        (
            |seen| {
                if seen.header("content-encoding").is_some() {
                    Action::status(201, "")
                } else {
                    Action::Pass
                }
            },
            1,
        ),
        (
            |seen| {
                if seen.path() == "/store" {
                    Action::status(404, "")
                } else {
                    Action::Pass
                }
            },
            1,
        ),
        (
            |seen| {
                if seen.path() == "/store" {
                    Action::Pass
                } else {
                    Action::status(404, "")
                }
            },
            0,
        ),
    ];
    for (rule, expected_gzipped) in lacks {
        proxy.set_rule(rule);
        proxy.clear_log();
        place.holder.load(GRAPH, "<urn:foreign> <urn:p> 1 .");
        place.publish(&dump, "--overwrite");
        place.assert_holds(&dump);
        assert_eq!(gzipped(), expected_gzipped);
    }
}
