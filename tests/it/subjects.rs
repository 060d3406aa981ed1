//! `--replace-subjects`, and entities in a destination.

use crate::entities::{NAMES, PREFIXES};
use crate::support::graphs::assert_isomorphic;
use crate::support::on_both_stores;
use crate::support::place::{GRAPH, Holder, Place};
use crate::support::proxy::{Action, Proxy};
use crate::support::scratch::change;
use crate::support::stores::{Product, Store, USER};

on_both_stores! {
    entities_and_rdf_replace_their_subjects
    query_and_update_urls_are_enough_even_when_replies_get_lost
}

const STAMP: &str = "<http://www.sdshare.org/2012/extension/lastmodified>";

#[track_caller]
fn push(place: &Place<impl Holder>, entities: &str, flags: &str) -> String {
    place.scratch.write("in.jsonl", entities);
    let arguments = place.arguments("in.jsonl", &format!("{NAMES} {flags}"));
    change(&place.scratch.run(&arguments).expect(0).json())
}

/// Checks all but the stamps, and returns those.
#[track_caller]
fn stamps(place: &Place<impl Holder>, turtle: &str) -> Vec<String> {
    let held = place.holder.export(GRAPH);
    let lines = held.lines().map(String::from);
    let (mut stamps, rest): (Vec<_>, Vec<_>) = lines.partition(|line| line.contains(STAMP));
    assert_isomorphic(&rest.join("\n"), &format!("{PREFIXES}{turtle}"));
    assert_eq!(place.holder.leftovers(), [""; 0]);
    let is_utc =
        |stamp: &String| stamp.contains("Z\"^^<http://www.w3.org/2001/XMLSchema#dateTime>");
    assert!(stamps.iter().all(is_utc), "{stamps:?}");
    stamps.sort();
    stamps
}

fn entities_replace_their_subjects(place: &Place<impl Holder>) {
    let other = "e:other :k 'stays', [ :k e:a ] .";
    let dump =
        format!("{PREFIXES}{other} e:a :old [ :k [ :k 'x' ] ] . e:gone :k 'x', [ :k 'y' ] .");
    place.publish(&dump, "--overwrite");
    let a = r#"{"_id": "a", "n": [1, 2], "in": {"in": {"in": {"k": "deep"}}}, "to": "~:ex:b"}"#;
    let b = r#"{"_id": "b\"> } ; DROP ALL #", "k} {": "\"} } ; DROP ALL ; # \\u0022"}"#;
    let held_b = r#"<https://e.org/b%22%3E%20%7D%20;%20DROP%20ALL%20#>
        <https://v.org/k%7D%20%7B> "\"} } ; DROP ALL ; # \\u0022" ."#;
    let feed = format!("{a}\n{b}\n{{\"_id\": \"gone\", \"_deleted\": true, \"k\": 1}}");
    assert_eq!(push(place, &feed, "--dry-run"), "delta +10 -6 =13");
    assert_eq!(push(place, &feed, ""), "delta +10 -6 =13");
    let held_a = "e:a :n 1, 2; :to ex:b; :in [ :in [ :in [ :k 'deep' ] ] ] .";
    let first = stamps(place, &format!("{other} {held_a} {held_b}"));
    assert_eq!(first.len(), 2);
    assert_eq!(push(place, &feed, "--diff-remote"), "unchanged +0 -0 =13");

    let feed = feed.replace("[1, 2]", "[2, 3]");
    assert_eq!(push(place, &feed, "--diff-remote"), "delta +2 -2 =13");
    let held_a = held_a.replace("1, 2", "2, 3");
    let second = stamps(place, &format!("{other} {held_a} {held_b}"));
    assert!(second.len() == 2 && second[0] != first[0] && second[1] == first[1]);

    assert_eq!(
        push(place, &feed.replace("deep", "new"), "--batch"),
        "delta +5 -5 =13"
    );
    stamps(
        place,
        &format!("{other} {} {held_b}", held_a.replace("deep", "new")),
    );
    let guarded = place.arguments("in.jsonl", &format!("{NAMES} --no-sdshare --max-delete 1"));
    place.scratch.run(&guarded).expect(5).says("--max-delete");
    assert_eq!(
        push(place, r#"{"_id": "a", "_deleted": true}"#, ""),
        "delta +0 -8 =5"
    );
    push(place, r#"{"_id": "c", "k": "x"}"#, "--no-sdshare");
    assert_eq!(
        stamps(place, &format!("{other} {held_b} e:c :k 'x' .")),
        first[1..]
    );

    // A snapshot that missed these changes would find nothing to send.
    place.publish(&dump, "--overwrite");
    place.assert_holds(&dump);
}

fn rdf_replaces_its_subjects(place: &Place<impl Holder>) {
    let publish = |turtle: &str, flags| place.publish(&format!("{PREFIXES}{turtle}"), flags);
    publish(
        "e:a :k _:s . e:b :k _:s . _:s :k 'shared' . e:c :k _:x . _:x :k [ :k _:x ] .",
        "--overwrite",
    );
    publish(
        "e:a :k 'x' . e:c :k ('p' 'q' 'r' 's' 't') .",
        "--replace-subjects",
    );
    let held = "e:a :k 'x' . e:b :k [ :k 'shared' ] . e:c :k ('p' 'q' 'r' 's' 't') .";
    assert_eq!(stamps(place, held), [""; 0]);
    let new = "e:b :k _:s . e:c :k _:s . _:s :k 'new' .";
    publish(new, "--replace-subjects");
    stamps(place, &format!("e:a :k 'x' . {new}"));

    let list = |len: usize, end| format!("e:c :k ({} '{end}') .", "1 ".repeat(len - 1));
    publish(&list(16, "old"), "--overwrite");
    let many: String = (0..500).map(|id| format!("e:n{id} :k 'x' .")).collect();
    publish(&(list(2, "new") + &many), "--replace-subjects");
    stamps(place, &(list(2, "new") + &many));
    let deep = place.try_publish(
        &format!("{PREFIXES}{}", list(17, "x")),
        "--replace-subjects",
    );
    deep.expect(5).says("16 levels");
    let loose = place.try_publish("[] <urn:p> 1 .", "--replace-subjects");
    loose.expect(3).says("skolemize");
    let mixed = place.arguments("input.trig in.jsonl", NAMES);
    place.scratch.run(&mixed).expect(2).says("both entities");
}

fn entities_and_rdf_replace_their_subjects(place: Place<Store>) {
    entities_replace_their_subjects(&place);
    rdf_replaces_its_subjects(&place);

    let typed = r#"{"_id": "t", "a": true, "b": 1.50, "c": 1.2345678e0, "d": "~t2024-02-29",
        "e": "~t2024-02-29T10:00:00.120+01:00", "f": "~baGk=", "g": "é\n", "h": {"k": 2.0}}"#;
    let typed = typed.replace('\n', "");
    push(&place, &typed, "");
    assert!(push(&place, &typed, "").starts_with("unchanged"));
    assert!(push(&place, &typed.replace("true", "1"), "").starts_with("delta +2 -2"));
    assert!(push(&place, &typed.replace("true", "1"), "").starts_with("unchanged"));
    assert!(push(&place, &typed, "--full").starts_with("delta +10 -10"));
    assert!(push(&place, &typed, "").starts_with("unchanged"));

    let rows = |night| (0..1200).map(move |id| format!("{id};{}\n", id % night));
    for (night, expected) in [(600, "delta +2400 -0"), (1200, "delta +1200 -1200")] {
        place.scratch.write(
            "in.csv",
            format!("_id;n\n{}", String::from_iter(rows(night))),
        );
        let run = place.scratch.run(&place.arguments("in.csv", NAMES));
        assert!(change(&run.expect(0).json()).starts_with(expected));
    }
}

#[test]
fn a_patch_log_takes_subjects_too() {
    let place = Place::patches();
    entities_replace_their_subjects(&place);
    rdf_replaces_its_subjects(&place);
}

#[test]
fn triplydb_takes_subjects_when_asked() {
    let place = Place::triplydb(true);
    push(
        &place,
        "{\"_id\": \"a\", \"k\": 1}\n{\"_id\": \"b\", \"k\": 1}",
        "",
    );
    push(&place, r#"{"_id": "a", "k": 2}"#, "--replace-subjects");
    assert_eq!(stamps(&place, "e:a :k 2 . e:b :k 1 .").len(), 1);
}

fn query_and_update_urls_are_enough_even_when_replies_get_lost(mut place: Place<Store>) {
    let proxy = Proxy::start(&place.holder.origin);
    let endpoints: &[_] = match place.holder.product {
        Product::Oxigraph => &[["/query", "/update"]],
        Product::Virtuoso => &[["/sparql-auth"; 2], ["/sparql-basic"; 2]],
    };
    let mut lost = std::collections::BTreeSet::new();
    proxy.set_rule(move |seen| {
        let follows_links = String::from_utf8_lossy(&seen.body).contains("rdfship:nested> ?reach");
        match follows_links && lost.insert(seen.body.clone()) {
            true => Action::LoseReply,
            false => Action::Pass,
        }
    });
    for paths in endpoints {
        let [query, update] = paths.map(|path| format!("{}{path}", proxy.url()));
        place.destination = format!(
            "{query} --query-url {query} --update-url {update} --store-url none --user {USER}"
        );
        for value in ["x", "y"] {
            push(
                &place,
                &format!(r#"{{"_id": "a", "in": {{"k": "{value}"}}}}"#),
                "",
            );
            assert_eq!(
                stamps(&place, &format!("e:a :in [ :k '{value}' ] .")).len(),
                1
            );
        }
    }
}
