//! The routes that the behaviour suite leaves out. `scripts/check-triplydb` runs these on a real
//! instance too.

use super::noise;
use crate::support::place::{GRAPH, Place};
use rdfship::triplydb::{AccessLevel, JobOptions, SERVICE_TIMEOUT};

#[test]
fn shards_and_chunks_make_one_graph() {
    let place = Place::triplydb_by_api();
    let text: String = (0..200)
        .map(|n| format!("<urn:s> <urn:p> \"{}\" .\n", noise(n, 40_000)))
        .collect();
    assert_eq!(place.publish(&text, "--overwrite"), "full +200 -0 =200");
    place.manage("verify").expect(0);

    let content = noise(0, 6 << 20);
    place.scratch.write("asset.txt", &content);
    for version in 1..=2 {
        let report = place
            .scratch
            .json(&format!("asset put asset.txt {}", place.destination));
        assert_eq!(report["assets"][0]["version"], version);
    }
    let copy = place.scratch.run(&format!(
        "asset get {}/assets/asset.txt@1 -o -",
        place.destination
    ));
    assert!(copy.expect(0).stdout == content);
}

#[test]
fn prefixes_and_services_follow_a_publish() {
    let place = Place::triplydb_by_api();
    let dataset = &place.holder.dataset;
    place.publish(
        "@prefix check: <https://example.org/check#> . check:s check:p 1 .",
        "--upload-prefixes",
    );
    assert_eq!(dataset.prefixes().unwrap()[0].label, "check");
    dataset.remove_prefix("check").unwrap();
    assert_eq!(dataset.prefixes().unwrap(), []);

    dataset.create_service("check", "jena", None).unwrap();
    assert!(!dataset.sync_service("check", SERVICE_TIMEOUT).unwrap());
    place.publish("<urn:s> <urn:p> 2 .", "--sync-services");
    place.assert_graph_holds(&format!("{GRAPH}-1"), "<urn:s> <urn:p> 2 .");
    assert!(!dataset.services().unwrap()[0].out_of_sync);
    dataset.delete_service("check").unwrap();
    assert!(dataset.service("check").unwrap().is_none());
}

#[test]
fn the_library_runs_a_job_by_hand() {
    let place = Place::triplydb_by_api();
    let dataset = &place.holder.dataset;
    dataset.create(AccessLevel::Private).unwrap();
    let options = JobOptions {
        default_graph_name: Some("urn:first".into()),
        ..JobOptions::default()
    };
    let id = dataset.create_job(&options).unwrap().job_id;
    for name in ["kept", "dropped"] {
        place.scratch.write(
            &format!("{name}.ttl"),
            format!("<urn:s> <urn:p> '{name}' ."),
        );
        dataset
            .add_job_file(&id, &place.scratch.path(&format!("{name}.ttl")))
            .unwrap();
    }
    dataset
        .remove_job_file(&id, &dataset.open_jobs().unwrap()[0].files[1])
        .unwrap();
    dataset.start_job(&id).unwrap();
    dataset.wait_for_job(&id).unwrap();
    dataset
        .rename_graph(&dataset.graphs().unwrap()[0], GRAPH)
        .unwrap();
    dataset
        .delete_job(&dataset.create_job(&options).unwrap().job_id)
        .unwrap();
    place.assert_holds("<urn:s> <urn:p> 'kept' .");
}
