//! `--replace-subjects`, and entities in a destination.

use crate::entities::{NAMES, PREFIXES};
use crate::support::graphs::{assert_isomorphic, triples};
use crate::support::on_both_stores;
use crate::support::place::{GRAPH, Holder, Place, unskolemize};
use crate::support::proxy::{Action, Proxy, Seen};
use crate::support::scratch::change;
use crate::support::stores::{Product, Store, USER};
use crate::triplydb::run_until;

on_both_stores! {
    entities_and_rdf_replace_their_subjects
    query_and_update_urls_are_enough_even_when_replies_get_lost
    a_store_keeps_nested_nodes_while_they_are_needed
    subjects_are_read_past_a_page_of_results
    a_store_survives_a_kill_at_every_write
    a_store_survives_random_faults
    a_run_counts_the_graph_once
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
    let held = unskolemize(&place.holder.export(GRAPH));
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

/// Publishes `old`, replaces the subjects of `new`, and expects `new` plus `left`.
/// Where groups are `relabelled`, what is left of one is removed and added again.
fn nested_nodes_stay_while_they_are_needed(
    place: &Place<impl Holder>,
    flags: &str,
    relabelled: bool,
) {
    let replace = |old: &str, new: &str, left: &str, removed: usize| {
        let publish =
            |text, mode| place.publish(&format!("{PREFIXES}{text}"), &format!("{mode} {flags}"));
        publish(old, "--overwrite");
        let change = publish(new, "--replace-subjects");
        stamps(place, &format!("{new} {left}"));
        assert!(change.contains(&format!(" -{removed} ")), "{change}");
    };
    let old = "
        e:a :k [ :k [ :k 1.5 ] ], [ :own 'a'; :k _:s ] . e:stays :k _:s . _:s :k [ :k 'below' ] .
        e:b :k _:t . e:c :k _:u . _:t :k _:u . _:u :k _:t, 'both go' .
        e:d :k _:v . [] :about _:v . _:v :k 'is talked about' .
        e:e :k _:w, [ :own 'e' ] . e:also :k [ :k _:w ] . _:w :k 'w' .
        e:same :k [ :k 'same' ]; :n 1 .";
    let left = "e:stays :k [ :k [ :k 'below' ] ] . [] :about [ :k 'is talked about' ] .
        e:also :k [ :k [ :k 'w' ] ] .";
    let new = "e:a :k [ :k [ :k 2 ] ] . e:b :k 1 . e:c :k 1 . e:d :k 1 . e:e :k 1 .
        e:same :k [ :k 'same' ]; :n 2 .";
    replace(old, new, left, if relabelled { 16 + 8 } else { 16 });

    // More subjects than one query takes.
    let all = |object| String::from_iter((0..600).map(|id| format!("e:n{id} :k {object} .")));
    replace(&(all("_:s") + "_:s :k [ :k 'x' ] ."), &all("1"), "", 602);

    let flags = format!("--replace-subjects --no-sdshare {flags}");
    place.publish(&format!("{PREFIXES}e:z :k 1 ."), "--overwrite");
    let entity = |value| format!(r#"{{"_id": "a", "in": {{"in": {{"k": "{value}"}}}}}}"#);
    for (value, more) in [("x", ""), ("y", ""), ("y", "--full")] {
        push(place, &entity(value), &format!("{flags} {more}"));
        let held = format!("e:z :k 1 . e:a :in [ :in [ :k '{value}' ] ] .");
        stamps(place, &held);
    }
    assert!(push(place, &entity("y"), &flags).starts_with("unchanged"));
    push(place, r#"{"_id": "a", "_deleted": true}"#, &flags);
    stamps(place, "e:z :k 1 .");
}

/// Skolem IRIs of another maker, between blank nodes, and one that the input still links to.
fn nested_nodes_may_be_of_both_kinds(place: &Place<impl Holder>) {
    let prefixes = format!("{PREFIXES}@prefix g: <https://x.org/.well-known/genid/> .");
    let old = "e:a :k [ :k g:1 ], g:3 . g:1 :k [ :k g:2 ] . g:2 :k 'goes' . g:3 :k 'moves' .
        g:4 :k 'was never nested' .";
    place.publish(&format!("{prefixes}{old}"), "--overwrite");
    let new = format!("{prefixes}e:a :k 1 . e:b :k g:3 .");
    assert_eq!(place.publish(&new, "--replace-subjects"), "delta +2 -6 =4");
    let held = "e:a :k 1 . e:b :k [ :k 'moves' ] . [] :k 'was never nested' .";
    stamps(place, held);
}

fn a_store_keeps_nested_nodes_while_they_are_needed(place: Place<Store>) {
    for flags in ["", "--batch", "--blank-nodes skolemize"] {
        nested_nodes_stay_while_they_are_needed(&place, flags, false);
    }
    nested_nodes_may_be_of_both_kinds(&place);
}

#[test]
fn a_patch_log_keeps_nested_nodes_while_they_are_needed() {
    let place = Place::patches();
    for flags in ["", "--blank-nodes skolemize"] {
        nested_nodes_stay_while_they_are_needed(&place, flags, flags.is_empty());
    }
    nested_nodes_may_be_of_both_kinds(&place);
}

#[test]
fn triplydb_keeps_nested_nodes_while_they_are_needed() {
    for sparql_update in [false, true] {
        nested_nodes_stay_while_they_are_needed(&Place::triplydb(sparql_update), "", false);
    }
}

fn subjects_are_read_past_a_page_of_results(place: Place<Store>) {
    let night = |last: usize| {
        let values = Vec::from_iter((0..30).chain([last]).map(|value| format!("'{value}'")));
        let values = values.join(", ");
        let subject = |id| format!("e:n{id} :k {values}; :in [ :id {id}; :k {values} ] .");
        PREFIXES.to_owned() + &String::from_iter((0..500).map(subject))
    };
    place.publish(&night(100), "--overwrite");
    let replace = |last| place.publish(&night(last), "--replace-subjects");
    assert_eq!(replace(100), "unchanged +0 -0 =32000");
    assert_eq!(replace(101), "delta +17000 -17000 =32000");
    assert_eq!(replace(101), "unchanged +0 -0 =32000");
}

/// What stays through all nights, and shares a node with what is replaced on the first.
const UNTOUCHED: &str = "e:other :k _:s . _:s :k 'shared' .";

fn night(number: usize) -> String {
    format!("e:a :n {number}, 'v'; :in [ :in [ :k {number} ] ] . e:b :n {number} .")
}

/// `interrupt` runs these arguments, and says whether to go on with another night.
fn a_rerun_ends_on_the_new_graph(
    place: &Place<impl Holder>,
    flags: &str,
    mut interrupt: impl FnMut(usize, &str) -> bool,
) {
    let first = format!("{PREFIXES}{UNTOUCHED} {} e:a :k _:s .", night(0));
    place.publish(&first, "--overwrite");
    let held = || triples(&unskolemize(&place.holder.export(GRAPH)));
    let arguments = place.arguments("in.ttl", &format!("--replace-subjects {flags}"));
    for number in 1.. {
        let (old, new) = (held(), format!("{PREFIXES}{}", night(number)));
        place.scratch.write("in.ttl", &new);
        let goes_on = interrupt(number, &arguments);
        let new = triples(&(new + UNTOUCHED));
        assert!(flags.contains("--batch") || [old, new].contains(&held()));
        place.scratch.run(&arguments).expect(0);
        stamps(place, &(night(number) + UNTOUCHED));
        if !goes_on {
            return assert!(number > 1);
        }
    }
}

fn survives_a_kill_at_every_write(place: &Place<impl Holder>, proxy: &Proxy, flags: &str) {
    a_rerun_ends_on_the_new_graph(place, flags, |night, arguments| {
        let mut writes = 0;
        let is_fatal = move |seen: &Seen| {
            writes += usize::from(!seen.method.is_safe() && !seen.body.starts_with(b"query="));
            writes == night
        };
        let run = run_until(&place.scratch, arguments, proxy, is_fatal);
        assert!(matches!(run.code, None | Some(0)), "{}", run.stderr);
        run.code.is_none()
    });
}

fn behind_proxy(place: &mut Place<Store>) -> Proxy {
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    proxy
}

fn a_store_survives_a_kill_at_every_write(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    for flags in ["", "--batch", "--blank-nodes skolemize"] {
        survives_a_kill_at_every_write(&place, &proxy, flags);
    }
}

#[test]
fn triplydb_survives_a_kill_at_every_write() {
    for sparql_update in [false, true] {
        let mut place = Place::triplydb(sparql_update);
        let proxy = place.proxy();
        survives_a_kill_at_every_write(&place, &proxy, "");
    }
}

fn a_store_survives_random_faults(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    for flags in ["", "--batch"] {
        a_rerun_ends_on_the_new_graph(&place, flags, |night, arguments| {
            proxy.set_random_faults(night as u64, 0.1);
            let arguments = format!("{arguments} --retries {} --timeout 2s", night % 2);
            let run = place.scratch.run(&arguments);
            assert!(matches!(run.code, Some(0 | 4)), "{}", run.stderr);
            proxy.log();
            proxy.pass_all();
            night < 6
        });
    }
    assert!(proxy.log().iter().any(|request| !request.reached));
}

fn a_run_counts_the_graph_once(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    let count = format!("SELECT (COUNT(*) AS ?n) {{ GRAPH <{GRAPH}> {{ ?s ?p ?o }} }}");
    let count = String::from_iter(url::form_urlencoded::byte_serialize(count.as_bytes()));
    for (value, change) in [
        (1, "delta +2 -0 =2"),
        (2, "delta +2 -2 =2"),
        (2, "unchanged +0 -0 =2"),
    ] {
        proxy.clear_log();
        let entity = format!(r#"{{"_id": "a", "k": {value}}}"#);
        assert_eq!(push(&place, &entity, ""), change);
        let log = proxy.log().into_iter();
        let counts = log.filter(|it| it.reached && it.seen.body.ends_with(count.as_bytes()));
        assert_eq!(counts.count(), 1);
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
        let follows_links = String::from_utf8_lossy(&seen.body).contains("<urn:rdfship:needed>");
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
