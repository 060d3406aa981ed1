//! What every destination with a snapshot must do. Each case runs against each destination.

use crate::support::graphs::triples;
use crate::support::place::{GRAPH, Holder, Place};
use crate::support::scratch::change;
use crate::support::stores::Product;
use crate::support::test_data;
use std::collections::BTreeSet;

macro_rules! suite {
    ($($name:ident: $place:expr;)*) => {$(
        mod $name {
            use super::*;
            suite!(@cases $place;
                any_sequence_of_nights_ends_on_the_last_input
                sends_only_what_changed
                schema_org_changes_as_known
                bad_input_changes_nothing
                adding_keeps_what_is_there
                blank_node_groups_are_neither_doubled_nor_left_behind
                graphs_go_their_own_way
                guards_refuse_before_anything_is_sent
                a_lost_snapshot_still_ends_exact
                rollback_undoes_the_last_change
                without_a_snapshot_a_graph_is_skipped_or_sent
                awkward_text_stays_text
            );
        }
    )*};
    (@cases $place:expr; $($case:ident)*) => {$(
        #[test]
        fn $case() {
            super::$case(&$place);
        }
    )*};
}

suite! {
    patches: Place::patches();
    triplydb_by_api: Place::triplydb_by_api();
    triplydb_with_update: Place::triplydb(true);
    triplydb_in_steps: in_steps(Place::triplydb(true));
    oxigraph: Place::store(Product::Oxigraph);
    virtuoso: Place::store(Product::Virtuoso);
    oxigraph_in_steps: in_steps(Place::store(Product::Oxigraph));
    virtuoso_in_steps: in_steps(Place::store(Product::Virtuoso));
    oxigraph_without_markers: Place::store(Product::Oxigraph).with_flags("--no-marker");
    oxigraph_with_only_update: Place::store(Product::Oxigraph).with_flags("--store-url none");
    virtuoso_with_only_update: Place::store(Product::Virtuoso).with_flags("--store-url none");
    oxigraph_with_only_graph_store: Place {
        removing: "full",
        ..Place::store(Product::Oxigraph).with_flags("--update-url none")
    };
}

fn in_steps<H>(place: Place<H>) -> Place<H> {
    Place {
        commit_flags: "--batch",
        ..place
    }
}

/// Statements from a small world, so that nights overlap, with groups of several shapes.
fn random_night(random: &mut fastrand::Rng) -> String {
    let statement = |index| {
        let (subject, value) = (random.u8(..6), random.u8(..4));
        let object = match random.u8(..8) {
            0 => format!("[ <urn:q> {value} ]"),
            1 => format!("( \"a\" [ <urn:q> \"{value}\" ] )"),
            2 => format!(
                "_:c{index} . _:c{index} <urn:q> _:d{index} . _:d{index} <urn:q> _:c{index}"
            ),
            3 | 4 => format!("{value}"),
            5 => format!("\"é {value}\"@fr"),
            _ => format!("<urn:o{value}>"),
        };
        format!("<urn:s{subject}> <urn:p> {object} .\n")
    };
    (0..40).map(statement).collect()
}

fn any_sequence_of_nights_ends_on_the_last_input(place: &Place<impl Holder>) {
    let mut random = fastrand::Rng::with_seed(7);
    let mut lines = Vec::new();
    for night in 0..14 {
        let fresh = random_night(&mut random).replace("_:", &format!("_:n{night}"));
        lines.retain(|_| random.u8(..8) > 0);
        lines.extend(
            fresh
                .lines()
                .take(random.usize(1..12))
                .map(|line| format!("{line}\n")),
        );
        random.shuffle(&mut lines);
        let flags = random
            .choice(["", "", "", "", "--full", "--diff-remote", "--memory 1MiB"])
            .unwrap();
        place.publish(&lines.concat(), &format!("--overwrite {flags}"));
        place.assert_holds(&lines.concat());
    }
}

fn sends_only_what_changed(place: &Place<impl Holder>) {
    let removing = place.removing;
    assert_eq!(
        place.publish("<urn:a> <urn:p> 1, 2, 2 .", "--overwrite"),
        "full +2 -0 =2"
    );
    assert_eq!(
        place.publish("<urn:a> <urn:p> 2, 1 .", "--overwrite"),
        "unchanged +0 -0 =2"
    );
    assert_eq!(
        place.publish("<urn:a> <urn:p> 1, 2, 3 .", "--overwrite"),
        "delta +1 -0 =3"
    );
    let next = "<urn:a> <urn:p> 3, 4 .";
    assert_eq!(
        place.publish(next, "--overwrite --dry-run"),
        format!("{removing} +1 -2 =2")
    );
    place.assert_holds("<urn:a> <urn:p> 1, 2, 3 .");
    assert_eq!(
        place.publish(next, "--overwrite"),
        format!("{removing} +1 -2 =2")
    );
    assert!(
        place
            .publish(next, "--overwrite --full")
            .starts_with("full")
    );
    place.assert_holds(next);
    place.manage("verify").expect(0);
}

fn schema_org_changes_as_known(place: &Place<impl Holder>) {
    let Some(stem) = test_data("real/schemaorg/schemaorg-29.") else {
        return;
    };
    let publish = |end| {
        change(
            &place
                .scratch
                .run(&place.arguments(&format!("{stem}{end}"), "--overwrite"))
                .expect(0)
                .json(),
        )
    };
    assert_eq!(publish("3.nt"), "full +17365 -0 =17365");
    assert_eq!(
        publish("4.nt"),
        format!("{} +587 -17 =17935", place.removing)
    );
    assert_eq!(publish("4.ttl"), "unchanged +0 -0 =17935");
    place.assert_holds(&std::fs::read_to_string(stem + "4.nt").unwrap());
}

fn bad_input_changes_nothing(place: &Place<impl Holder>) {
    place.publish("<urn:a> <urn:p> 1 .", "--overwrite");
    let bad = "<urn:a> <urn:p> 2 .\n<urn:a> <urn:p> \"open .\n";
    let failed = place
        .try_publish(bad, "--overwrite")
        .expect(3)
        .says("input.trig:2:");
    assert_eq!(failed.json()["position"]["line"], 2);
    place.assert_holds("<urn:a> <urn:p> 1 .");
    assert_eq!(
        place.publish("<urn:a> <urn:p> 1 .", "--overwrite"),
        "unchanged +0 -0 =1"
    );
}

fn adding_keeps_what_is_there(place: &Place<impl Holder>) {
    let (other, own) = (
        "<urn:other> <urn:p> 1, [] .",
        "<urn:a> <urn:p> 1, [ <urn:q> 2 ] .",
    );
    place.publish(other, "--merge --state elsewhere");
    place.publish(own, "--merge");
    assert!(place.publish(own, "--merge").starts_with("unchanged"));
    for flags in [
        "--merge --full",
        "--merge --state third",
        "--merge --diff-remote",
    ] {
        place.publish(own, flags);
        place.assert_holds(&format!("{other} {own}"));
    }
    place.publish("<urn:a> <urn:p> 3 .", "--merge");
    place.assert_holds(&format!("{other} {own} <urn:a> <urn:p> 3 ."));
    place.publish(own, "--overwrite --state third");
    place.assert_holds(own);
}

fn blank_node_groups_are_neither_doubled_nor_left_behind(place: &Place<impl Holder>) {
    let twins = "<urn:a> <urn:p> [ <urn:q> 1 ], [ <urn:q> 1 ], ( 1 1 ) .";
    assert_eq!(place.publish(twins, "--overwrite"), "full +9 -0 =9");
    let relabelled = "_:y <urn:q> 1 . <urn:a> <urn:p> ( 1 1 ), _:x, _:y . _:x <urn:q> 1 .";
    assert_eq!(
        place.publish(relabelled, "--overwrite"),
        "unchanged +0 -0 =9"
    );
    let three = format!("{twins} <urn:a> <urn:p> [ <urn:q> 1 ] .");
    assert_eq!(place.publish(&three, "--overwrite"), "delta +2 -0 =11");
    place.assert_holds(&three);
    let one = "<urn:a> <urn:p> [ <urn:q> 1 ], ( 1 1 ) .";
    assert_eq!(
        place.publish(one, "--overwrite"),
        format!("{} +0 -4 =7", place.removing)
    );
    place.assert_holds(one);
    place.manage("verify").expect(0);
}

fn graphs_go_their_own_way(place: &Place<impl Holder>) {
    let in_graph = |name: &str| format!("<urn:{name}> {{ <urn:a> <urn:p> \"{name}\" }}\n");
    let holds = |name: &str, origin: Option<&str>| {
        place.assert_graph_holds(
            &format!("urn:{name}"),
            &origin.map_or(String::new(), in_graph),
        );
    };
    place.publish(&in_graph("foreign"), "--overwrite --state elsewhere");
    let all = ["one", "two", "three"].map(in_graph).concat();
    place.publish(&all, "--overwrite --map-graph urn:three=urn:renamed");
    holds("one", Some("one"));
    holds("three", None);
    holds("renamed", Some("three"));

    let report = place
        .try_publish(
            &all,
            "--overwrite --from-graph urn:one --from-graph urn:two",
        )
        .expect(0)
        .json();
    assert_eq!(
        report["destinations"][0]["missing"],
        serde_json::json!(["urn:renamed"])
    );
    holds("renamed", Some("three"));
    place.publish(&in_graph("one"), "--overwrite --prune");
    holds("two", None);
    holds("renamed", None);
    holds("foreign", Some("foreign"));
    place.publish(&in_graph("one"), "--truncate");
    holds("foreign", None);
    holds("one", Some("one"));
}

fn guards_refuse_before_anything_is_sent(place: &Place<impl Holder>) {
    let four = "<urn:a> <urn:p> 1, 2, 3, 4 .";
    place.publish(four, "--overwrite");
    let two = "<urn:a> <urn:p> 1, 2 .";
    place
        .try_publish("# nothing", "--overwrite")
        .expect(5)
        .says("--allow-empty");
    place
        .try_publish(two, "--overwrite --max-delete 1")
        .expect(5)
        .says("2 of the 4");
    place
        .try_publish(two, "--overwrite --max-delete 49%")
        .expect(5);
    place
        .try_publish(two, "--overwrite --max-delete 1 --state elsewhere")
        .expect(5);
    place
        .try_publish(
            &format!("{two}\n<urn:a> oops ."),
            "--overwrite --skip-invalid",
        )
        .expect(5)
        .says("--max-delete");
    if place.commit_flags.is_empty() {
        place
            .try_publish(two, "--overwrite --commit-limit 1")
            .expect(5)
            .says("--batch");
    }
    place.assert_holds(four);
    place.publish(two, "--overwrite --max-delete 50%");
    assert!(
        place
            .publish("", "--overwrite --allow-empty")
            .ends_with("+0 -2 =0")
    );
    place.assert_holds("");
}

fn a_lost_snapshot_still_ends_exact(place: &Place<impl Holder>) {
    let nights = ["1, [ <urn:q> 1 ]", "2, [ <urn:q> 2 ]", "3", "4"]
        .map(|o| format!("<urn:a> <urn:p> {o} ."));
    place.publish(&nights[0], "--overwrite");
    place.publish(&nights[1], "--overwrite --state elsewhere");
    place.assert_holds(&nights[1]);
    place.publish(&nights[0], "--overwrite");
    place.assert_holds(&nights[0]);
    for (forget, night) in [format!("forget --graph {GRAPH}"), "forget".into()]
        .iter()
        .zip(&nights[2..])
    {
        place.manage(forget).expect(0).says("Dropped");
        assert_eq!(
            place
                .manage("status --json")
                .json()
                .pointer("/destinations/0/graphs/0"),
            None
        );
        place.publish(night, "--overwrite");
        place.assert_holds(night);
    }

    place.scratch.write("other.ttl", &nights[0]);
    let adopt = |file| {
        place.scratch.run(&format!(
            "adopt {file} --graph {GRAPH} --state new --to {}",
            place.destination
        ))
    };
    adopt("other.ttl").expect(5).says("does not hold this dump");
    adopt("input.trig").expect(0);
    let more = format!("{} <urn:a> <urn:p> 5 .", nights[3]);
    assert_eq!(
        place.publish(&more, "--overwrite --state new"),
        "delta +1 -0 =2"
    );
}

fn rollback_undoes_the_last_change(place: &Place<impl Holder>) {
    let nights = [
        "1, 2, [ <urn:q> 1 ], [ <urn:q> 2 ]",
        "2, 3, [ <urn:q> 2 ], [ <urn:q> 3 ]",
        "9",
    ];
    let nights = nights.map(|objects| format!("<urn:a> <urn:p> {objects} ."));
    let rollback = || place.manage(&format!("rollback {}", place.commit_flags));
    place.publish(&nights[0], "--overwrite");
    for night in &nights[1..] {
        place.publish(night, "--overwrite");
        place.publish(night, "--overwrite");
        rollback().expect(0);
        place.assert_holds(&nights[0]);
        assert!(
            place
                .publish(&nights[0], "--overwrite")
                .starts_with("unchanged")
        );
    }
    rollback().expect(0);
    place.assert_holds(&nights[2]);
}

fn without_a_snapshot_a_graph_is_skipped_or_sent(place: &Place<impl Holder>) {
    let flags = "--overwrite --no-snapshot";
    place.publish("<urn:a> <urn:p> 1, 2 .", flags);
    assert_eq!(
        place.publish("<urn:a> <urn:p> 2, 1 .", flags),
        "unchanged +0 -0 =2"
    );
    place.publish("<urn:a> <urn:p> 2, 3 .", flags);
    place.assert_holds("<urn:a> <urn:p> 2, 3 .");
    place.manage("rollback").expect(5);
    assert_eq!(
        place.manage("status --json").json()["destinations"][0]["graphs"][0]["digest_only"],
        true
    );
}

fn awkward_text_stays_text(place: &Place<impl Holder>) {
    let literals = [
        r#"" } } ; DROP ALL ; INSERT DATA { { <urn:x> <urn:y> ""#,
        r"\u0022 \\U00000022 \",
        "<html><form> 40001",
        "line\nend\r\t\0 é 漢 😀 _:b # '",
        "",
    ];
    let line = |text: &&str| format!("<urn:é😀> <urn:p> {} .\n", oxrdf::Literal::from(*text));
    let all: String = literals.iter().map(line).collect();
    let kept = "<urn:kept> <urn:p> \"x\" .\n";
    place.publish(kept, "--overwrite");
    place.publish(&format!("{kept}{all}"), "--overwrite --audit-limit 0");
    assert_eq!(
        triples(&place.holder.export(GRAPH)),
        triples(&format!("{kept}{all}"))
    );
    assert_eq!(
        place.publish(kept, "--overwrite --audit-limit 0"),
        format!("{} +0 -5 =1", place.removing)
    );
    assert_eq!(
        triples(&place.holder.export(GRAPH)),
        BTreeSet::from([kept.trim_end_matches(" .\n").to_owned()])
    );
}
