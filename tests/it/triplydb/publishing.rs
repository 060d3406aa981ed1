//! What is particular to publishing to TriplyDB. The behaviour suite has the rest.

use super::{client, noise};
use crate::support::place::{GRAPH, Place};
use crate::support::scratch::change;
use crate::support::server::{Server, response};
use crate::support::triplydb::StandIn;
use crate::support::triplydb_place::DATASET;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::sync::Arc;

const ONE: &str = "<urn:a> <urn:p> 1 .";
const TWO: &str = "<urn:a> <urn:p> 2 .";

fn graphs(place: &Place<StandIn>, text: &str, flags: &str) -> Vec<Value> {
    let report = place.try_publish(text, flags).expect(0).json();
    report["destinations"][0]["graphs"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn a_missing_dataset_is_created_private_with_a_default_graph_of_its_own() {
    let place = Place::triplydb(false);
    place.scratch.write("one.ttl", ONE);
    place
        .scratch
        .json("publish one.ttl --to triplydb:data --dry-run --sync-services");
    assert_eq!(place.holder.state().writes, [""; 0]);
    place.scratch.json("publish one.ttl --to triplydb:data");
    assert_eq!(place.dataset().fields["accessLevel"], "private");
    place.assert_graph_holds(
        &format!("{}/console/me/data/graphs/default", place.holder.url()),
        ONE,
    );
    place
        .scratch
        .run("publish one.ttl --to triplydb:nobody/data")
        .expect(4)
        .says("no account nobody");
    place
        .scratch
        .run("publish one.ttl --to triplydb:me/a_b/c")
        .expect(2);
}

#[test]
fn without_a_mode_a_taken_name_keeps_its_graph() {
    let place = Place::triplydb(false);
    place.publish(ONE, "");
    for strategy in ["full", "unchanged"] {
        let run = place
            .try_publish(TWO, "")
            .expect(0)
            .says(&format!("stored as <{GRAPH}-1>"));
        assert!(change(&run.json()).starts_with(strategy));
    }
    assert_eq!(place.publish(ONE, ""), "unchanged +0 -0 =1");
    place.publish(&format!("{ONE} {TWO}"), "");
    place.assert_holds(ONE);
    place.assert_graph_holds(&format!("{GRAPH}-1"), TWO);
    assert_eq!(place.dataset().graphs.len(), 3);
}

#[test]
fn each_graph_goes_the_cheapest_way_and_says_why() {
    let night = |[a, b, c]: [&str; 3]| {
        format!(
            "<urn:a> {{ <urn:s> <urn:p> {a} }} <urn:b> {{ <urn:s> <urn:p> {b} }} <urn:c> {{ <urn:s> <urn:p> {c} }}"
        )
    };
    for (update, removing, reason, writes) in [
        (false, "full", "no SPARQL Update", 2),
        (true, "delta", "checked", 1),
    ] {
        let place = Place::triplydb(update);
        place.publish(&night(["1", "1", "1, 2"]), "--overwrite");
        let before = place.dataset().clone();
        let report = graphs(&place, &night(["1", "1, 2", "1"]), "--overwrite");
        let strategies: Vec<_> = report.iter().map(|graph| &graph["strategy"]).collect();
        assert_eq!(strategies, ["unchanged", "delta", removing]);
        assert!(report[2]["reason"].as_str().unwrap().contains(reason));
        assert_eq!(place.dataset().jobs.len() - before.jobs.len(), writes);
        assert_eq!(
            place.dataset().graphs["urn:b"].id,
            before.graphs["urn:b"].id
        );

        place.holder.state().writes.clear();
        assert!(
            place
                .publish(&night(["1", "1, 2", "1"]), "--overwrite --audit-limit 0")
                .starts_with("unchanged")
        );
        assert_eq!(place.holder.state().writes, [""; 0]);
    }
}

#[test]
fn an_update_that_is_refused_becomes_an_overwrite() {
    let text = |seed: u64| {
        (0..20)
            .map(|n| format!("<urn:a> <urn:p> '{}' .", noise(seed + n, 100)))
            .collect::<String>()
    };
    for (forbidden, flags, strategy) in [
        (true, "", "full"),
        (false, "", "full"),
        (false, "--batch", "delta"),
    ] {
        let place = Place::triplydb(true);
        place.holder.state().quirks.update_forbidden = forbidden;
        place.holder.state().quirks.update_limit = Some(1000);
        place.publish(&text(0), "--overwrite");
        let report = graphs(&place, &text(10), &format!("--overwrite {flags}"));
        assert_eq!(
            (&report[0]["strategy"], &report[0]["removed"]),
            (&json!(strategy), &json!(10))
        );
        assert_eq!(
            report[0]["reason"]
                .as_str()
                .unwrap()
                .contains("did not take"),
            strategy == "full"
        );
        place.assert_holds(&text(10));
    }
}

#[test]
fn a_change_that_needs_several_updates_takes_them_only_under_batch() {
    let text = |seed| {
        (0..6)
            .map(|n| format!("<urn:a> <urn:p> '{}{seed}{n}' .", "x".repeat(500_000)))
            .collect::<String>()
    };
    let place = Place::triplydb(true);
    place.publish(&text(0), "--overwrite");
    assert_eq!(place.publish(&text(1), "--overwrite"), "full +6 -6 =6");
    assert_eq!(
        place.publish(&text(2), "--overwrite --batch"),
        "delta +6 -6 =6"
    );
    assert_eq!(
        place
            .holder
            .state()
            .writes
            .iter()
            .filter(|write| write.ends_with("/sparql"))
            .count(),
        2
    );
    place.assert_holds(&text(2));
}

#[test]
fn respelt_literals_are_neither_differences_nor_lost() {
    let place = Place::triplydb(true);
    place.holder.state().quirks.respells = true;
    place.publish("<urn:a> <urn:p> 7, 007, +8 .", "--overwrite");
    place.manage("verify").expect(0);
    assert_eq!(
        place.publish("<urn:a> <urn:p> 007, +8 .", "--overwrite"),
        "delta +0 -1 =2"
    );
    place.assert_holds("<urn:a> <urn:p> 7, 8 .");
}

#[test]
fn an_edit_by_someone_else_is_noticed_at_any_size() {
    let swap = format!(
        "DELETE DATA {{ GRAPH <{GRAPH}> {{ {ONE} }} }} ; INSERT DATA {{ GRAPH <{GRAPH}> {{ {TWO} }} }}"
    );
    let place = Place::triplydb(true);
    let dataset = client(&place.holder).account("me").dataset("data");
    for flags in ["--overwrite --audit-limit 0", "--overwrite"] {
        place.publish(ONE, &format!("{flags} --full"));
        dataset.sparql_update(&swap).unwrap();
        // Publishing another graph must not vouch for this one.
        place.publish(
            &format!("<urn:other> {{ <urn:a> <urn:p> {} }}", flags.len()),
            flags,
        );
        assert!(
            graphs(&place, ONE, flags)[0]["reason"]
                .as_str()
                .unwrap()
                .contains("someone else")
        );
        place.assert_holds(ONE);
    }
    dataset.sparql_update(&swap).unwrap();
    place.manage("verify").expect(1);
    place.manage("verify --repair").expect(0);
    place.assert_holds(ONE);
    dataset.delete().unwrap();
    assert_eq!(place.publish(ONE, "--overwrite"), "full +1 -0 =1");
}

#[test]
fn blank_nodes_cannot_be_kept() {
    let place = Place::triplydb(false);
    place
        .try_publish("<urn:a> <urn:p> [] .", "--blank-nodes keep")
        .expect(4)
        .says("skolemize");
    place.publish(ONE, "--blank-nodes keep");
}

#[test]
fn two_instances_take_one_run_and_each_only_its_own_token() {
    let (mut place, other) = (Place::triplydb(false), StandIn::start());
    let api = other.url().to_owned();
    let web_interface =
        Server::start(move |_| Some(response(200, &[("x-triply-api", &api)], "<html>")));
    let remote = format!(
        "[remotes.other]\ntype = 'triplydb'\nurl = '{}'\ntoken_env = 'OTHER'",
        web_interface.url()
    );
    place.scratch.write("rdfship.toml", remote);
    place.scratch.set("OTHER", &other.token());
    place.publish(ONE, "--overwrite --to other:acme/copy");
    assert_eq!(
        other.state().dataset("acme/copy").quads(),
        place.dataset().quads()
    );

    place.scratch.set("OTHER", &place.holder.token());
    let refused = place
        .try_publish(TWO, "--overwrite --to other:acme/copy -vv")
        .expect(4)
        .says("401");
    assert!(!format!("{refused:?}").contains(&place.holder.token()));
    place.assert_holds(TWO);
}

#[test]
fn no_instance_is_guessed() {
    let mut place = Place::triplydb(false);
    place.scratch.set("TRIPLYDB_TOKEN", "opaque");
    place
        .try_publish(ONE, "")
        .expect(2)
        .says("does not name its instance");
    place.scratch.set("TRIPLYDB_TOKEN", "");
    place.try_publish(ONE, "").expect(2).says("TRIPLYDB_TOKEN");
}

#[test]
fn prefixes_are_uploaded_on_request() {
    let place = Place::triplydb(false);
    let text = "@prefix a: <urn:a:> . @prefix b: <urn:b:> . @prefix : <urn:c:> . a:s b:p :o .";
    place.publish(text, "--overwrite");
    assert!(place.dataset().prefixes.is_empty());
    place
        .try_publish(text, "--overwrite --upload-prefixes --prefix b=urn:mine:")
        .expect(0)
        .says("no name");
    assert_eq!(
        json!(place.dataset().prefixes),
        json!({"a": "urn:a:", "b": "urn:mine:"})
    );
    place
        .scratch
        .run("publish input.trig --to out.nq --upload-prefixes")
        .expect(2);
}

#[test]
fn services_are_synced_and_waited_for() {
    let place = Place::triplydb(false);
    place.publish(ONE, "--overwrite");
    let dataset = client(&place.holder).account("me").dataset("data");
    for name in ["first", "second"] {
        dataset.create_service(name, "jena", None).unwrap();
    }
    let behind = || {
        dataset
            .services()
            .unwrap()
            .iter()
            .map(|it| it.out_of_sync)
            .collect::<Vec<_>>()
    };
    place.publish(TWO, "--overwrite --sync-services=first");
    assert_eq!(behind(), [false, true]);
    place
        .try_publish(TWO, "--overwrite --sync-services=third")
        .expect(4)
        .says("does not exist");
    place.holder.state().quirks.services_fail = true;
    place
        .try_publish(ONE, "--overwrite --sync-services")
        .expect(4)
        .says("Out of memory");
    place.assert_holds(ONE);
    place.holder.state().quirks.services_fail = false;
    place.publish(ONE, "--overwrite --sync-services");
    assert_eq!(behind(), [false, false]);
}

#[test]
fn only_a_public_dataset_goes_to_the_register_and_without_the_token() {
    let place = Place::triplydb(false);
    let submitted = Arc::new(Mutex::new(Vec::new()));
    let log = submitted.clone();
    let register = Server::start(move |seen| {
        let status = if seen.index == 0 { 403 } else { 202 };
        log.lock().push(seen);
        Some(response(status, &[], ""))
    });
    let flags = format!(
        "--overwrite --submit-to-nde --nde-url {}/api/datasets",
        register.url()
    );
    place.try_publish(ONE, &flags).expect(4).says("not public");
    place.dataset().fields["accessLevel"] = json!("public");
    place
        .try_publish(ONE, &flags)
        .expect(4)
        .says("not on the register's list");
    place.publish(ONE, &flags);
    let seen = submitted.lock().pop().unwrap();
    assert_eq!(
        seen.body,
        json!({"@id": format!("{}/console/{DATASET}", place.holder.url())}).to_string()
    );
    assert_eq!((seen.index, seen.header("authorization")), (1, None));
}
