//! Snapshots as the first release wrote them. `tests/snapshots/1` must never be made anew.
//!
//! Its two logs got nights 1 and 2 with `--overwrite`. For `stopped`, the second run was killed
//! after it had recorded its intent and before it wrote the patch.

use crate::support::Scratch;
use crate::support::scratch::change;
use std::process::Command;

fn first_format() -> Scratch {
    let scratch = Scratch::new();
    let mut copy = Command::new("cp");
    let from = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots/1/.");
    copy.args(["-R", from]).arg(scratch.path(""));
    assert!(copy.status().unwrap().success());
    scratch
}

/// A lost snapshot would be rebuilt from the log, and give the same counts. The reason tells.
#[track_caller]
fn publish(scratch: &Scratch, night: u8, log: &str) -> String {
    let arguments = format!("publish night{night}.trig --to patches:{log} --overwrite");
    let report = scratch.json(&arguments);
    for graph in report["destinations"][0]["graphs"].as_array().unwrap() {
        assert_eq!(graph["reason"], "checked chain of patches");
    }
    change(&report)
}

fn rows(scratch: &Scratch, patch: &str, action: &str) -> Vec<String> {
    let text = scratch.read(patch);
    let mut rows = Vec::from_iter(text.lines().filter_map(|row| row.strip_prefix(action)));
    rows.sort_unstable();
    rows.into_iter().map(String::from).collect()
}

#[test]
fn a_delta_is_published_from_the_first_format() {
    let scratch = first_format();
    assert_eq!(publish(&scratch, 2, "log"), "unchanged +0 -0 =326");
    assert_eq!(publish(&scratch, 3, "log"), "delta +8 -8 =326");
    let removed = rows(&scratch, "log/000003.rdfp", "D ");
    let e = "https://example.org";
    assert!(removed.contains(&format!("<{e}/s> <{e}/named> <{e}/n4> <{e}/numbers> .")));
    scratch.run("verify patches:log").expect(0);
}

#[test]
fn a_night_of_the_first_format_is_rolled_back() {
    let scratch = first_format();
    let report = scratch.json("rollback patches:log");
    assert!(change(&report).starts_with("delta +8 -8 "));
    for (then, now) in [("A ", "D "), ("D ", "A ")] {
        assert_eq!(
            rows(&scratch, "log/000002.rdfp", then),
            rows(&scratch, "log/000003.rdfp", now)
        );
    }
    assert_eq!(publish(&scratch, 1, "log"), "unchanged +0 -0 =326");
}

#[test]
fn an_unfinished_run_of_the_first_format_is_finished() {
    let scratch = first_format();
    assert!(
        scratch
            .run("status")
            .expect(0)
            .stdout
            .contains("unfinished")
    );
    assert_eq!(publish(&scratch, 2, "stopped"), "delta +8 -8 =326");
    for action in ["A ", "D "] {
        assert_eq!(
            rows(&scratch, "stopped/000002.rdfp", action),
            rows(&scratch, "log/000002.rdfp", action)
        );
    }
    scratch.run("verify patches:stopped").expect(0);
}
