//! Assets, and datasets as sources.

use super::{client, noise};
use crate::support::place::Place;
use crate::support::proxy::Action;
use crate::support::triplydb::StandIn;
use flate2::{Compression, write::GzEncoder};
use rdfship::{ReadOptions, Resources};
use serde_json::json;
use std::io::Write;

fn numbers(count: usize) -> String {
    (0..count)
        .map(|n| format!("<urn:s> <urn:p> \"{n}\" .\n"))
        .collect()
}

/// `a.nt` with one statement and then two, `b.ttl.gz` with four, and two files that are no RDF.
fn with_assets() -> Place<StandIn> {
    let place = Place::triplydb(false);
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(numbers(4).as_bytes()).unwrap();
    place.scratch.write("b.ttl.gz", gzip.finish().unwrap());
    place.scratch.write("a.nt", numbers(1));
    place.scratch.write("logo@2x.png", "picture");
    place.scratch.write("empty", "");
    place
        .scratch
        .json("asset put a.nt b.ttl.gz logo@2x.png empty --to triplydb:data");
    place.scratch.write("newer", numbers(2));
    assert_eq!(
        place
            .scratch
            .json("asset put newer --to triplydb:data/assets/a.nt")["assets"][0]["version"],
        2
    );
    place
}

#[test]
fn assets_are_read_by_name_glob_and_version() {
    let Place {
        scratch, holder, ..
    } = with_assets();
    let id = holder.state().dataset("me/data").assets["a.nt"].versions[0]
        .0
        .clone();
    let by_id = format!("/a.nt@{id}");
    for (path, statements) in [
        ("", 6),
        ("/a.nt", 2),
        ("/a.nt@1", 1),
        (&by_id, 1),
        ("/*.gz", 4),
        ("/{a,b}.*@1", 5),
    ] {
        assert_eq!(
            scratch.json(&format!("check triplydb:me/data/assets{path}"))["read"],
            statements,
            "{path}"
        );
    }
    assert_eq!(
        scratch.json("check triplydb:data/assets/a.nt triplydb:data/assets/b.ttl.gz")["read"],
        6
    );
    scratch
        .run("check triplydb:data/assets/a.nt@0")
        .expect(3)
        .says("counted from 1");
    scratch
        .run("check triplydb:data/assets/c*")
        .expect(3)
        .says("has no asset");
    scratch
        .run("check triplydb:other/assets")
        .expect(3)
        .says("no dataset");
}

#[test]
fn the_library_chooses_assets_by_any_predicate() {
    let place = with_assets();
    let dataset = client(&place.holder).account("me").dataset("data");
    let source =
        dataset.assets_source(|asset| asset.versions.first().filter(|_| asset.versions.len() > 1));
    let summary = rdfship::check(&[source], &ReadOptions::default(), &Resources::default());
    assert_eq!(summary.unwrap().read, 1);
}

#[test]
fn assets_are_listed_and_downloaded() {
    let Place {
        scratch, holder, ..
    } = with_assets();
    assert_eq!(
        scratch
            .run("asset list triplydb:data")
            .expect(0)
            .stdout
            .lines()
            .count(),
        5
    );
    assert_eq!(
        scratch.json("asset list triplydb:data/assets/a.nt")["assets"][0]["versions"][1]["size"],
        44
    );
    scratch.json("asset get triplydb:data/assets -o all");
    assert_eq!(
        ["a.nt", "logo@2x.png", "empty"].map(|name| scratch.read(&format!("all/{name}"))),
        [&numbers(2), "picture", ""]
    );
    assert_eq!(
        scratch
            .run("asset get triplydb:data/assets/logo@2x.png -o -")
            .expect(0)
            .stdout,
        "picture"
    );
    scratch
        .run("asset get triplydb:data/assets/a.nt")
        .expect(5)
        .says("exists already");

    let mut state = holder.state();
    let assets = &mut state.dataset("me/data").assets;
    assets.insert("../escape".into(), assets["a.nt"].clone());
    drop(state);
    scratch
        .run("asset get triplydb:data/assets -o all")
        .expect(5)
        .says("leads out of the folder");
    assert!(!scratch.path("escape").exists());
}

#[test]
fn a_lost_reply_adds_no_second_version() {
    for forgets_uploads in [false, true] {
        let mut place = Place::triplydb(false);
        place.holder.state().quirks.forgets_uploads = forgets_uploads;
        let (proxy, content) = (place.proxy(), noise(1, 6 << 20));
        proxy.set_rule(|seen| {
            if seen.method == "PATCH" {
                Action::LoseReply
            } else {
                Action::Pass
            }
        });
        place.scratch.write("big", &content);
        place.scratch.json("asset put big --to triplydb:data");
        assert!(
            matches!(&place.dataset().assets["big"].versions[..], [(.., bytes)] if *bytes == content)
        );
    }
}

#[test]
fn a_public_dataset_is_read_without_a_token() {
    let mut place = Place::triplydb(false);
    place.publish(
        "<urn:g1> { <urn:s> <urn:p> 1 } <urn:g#2> { <urn:s> <urn:p> 2, 3 }",
        "",
    );
    let proxy = place.proxy();
    place.scratch.set("TRIPLYDB_TOKEN", "");
    place
        .scratch
        .run("check triplydb:me/data")
        .expect(3)
        .says("private");
    place.dataset().fields["accessLevel"] = json!("public");
    let copy = place
        .scratch
        .run("publish triplydb:me/data --to -")
        .expect(0)
        .stdout;
    let mut lines: Vec<_> = copy.lines().collect();
    lines.sort();
    assert_eq!(lines, place.dataset().quads());

    proxy.clear_log();
    assert_eq!(
        place
            .scratch
            .json("publish triplydb:me/data --from-graph urn:g#2 --to two.nt")["read"],
        2
    );
    assert_eq!(
        proxy
            .log()
            .iter()
            .filter(|it| it.seen.path().contains("download"))
            .count(),
        1
    );
}

#[test]
fn a_download_that_was_cut_short_is_not_copied() {
    let place = Place::triplydb(false);
    place.publish(&numbers(3), "");
    place.holder.state().quirks.cuts_downloads = true;
    let run = place
        .scratch
        .run("publish triplydb:data --to copy.nq --skip-invalid");
    run.expect(3)
        .says("holds 2 statements, but the graph has 3");
    assert!(!place.scratch.path("copy.nq").exists());
}
