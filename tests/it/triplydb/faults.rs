//! Publishing while the network, the server or the process fails.

use super::{noise, run_until, write_number};
use crate::support::graphs::triples;
use crate::support::place::{Holder, Place};
use crate::support::proxy::Action;
use crate::support::triplydb::JobFault;
use std::sync::atomic::Ordering::SeqCst;

/// Between two nights, one graph grows, one changes, and one takes the place of another.
fn graphs(night: usize) -> [(String, String); 3] {
    let statements =
        |range: std::ops::Range<usize>| range.map(|n| format!("<urn:s> <urn:p> {n} .\n")).collect();
    [
        ("urn:grows".into(), statements(0..night + 1)),
        ("urn:changes".into(), statements(night..night + 3)),
        (format!("urn:night{night}"), statements(0..2)),
    ]
}

fn trig(night: usize) -> String {
    graphs(night)
        .map(|(name, text)| format!("<{name}> {{ {text} }}"))
        .concat()
}

fn assert_night(place: &Place<crate::support::triplydb::StandIn>, night: usize) {
    for (name, text) in graphs(night) {
        place.assert_graph_holds(&name, &text);
    }
    assert_eq!(place.dataset().graphs.len(), 3);
}

#[test]
fn random_faults_change_nothing_in_the_result() {
    for update in [false, true] {
        let mut place = Place::triplydb(update);
        place.holder.state().quirks.forgets_uploads = update;
        let proxy = place.proxy();
        let faults = proxy.set_random_faults(3, 0.2);
        for night in 0..4 {
            place.publish(&trig(night), "--truncate");
            assert_night(&place, night);
        }
        assert!(faults.load(SeqCst) > 20);
        assert!(proxy.log().iter().any(|request| !request.reached));
    }
}

#[test]
fn after_a_kill_at_any_write_each_graph_is_old_or_new_and_a_rerun_finishes() {
    for (update, skips_a_night) in [(false, false), (true, false), (true, true)] {
        let mut place = Place::triplydb(update);
        let proxy = place.proxy();
        place.publish(&trig(0), "--truncate");
        let mut night = 0;
        for write in 0.. {
            night += 1;
            place.scratch.write("input.trig", trig(night));
            let run = run_until(
                &place.scratch,
                &place.arguments("input.trig", "--truncate"),
                &proxy,
                write_number(write),
            );
            for ((name, old), (_, new)) in graphs(night - 1).iter().zip(graphs(night)).take(2) {
                assert!(
                    [triples(old), triples(&new)].contains(&triples(&place.holder.export(name)))
                );
            }
            night += usize::from(skips_a_night);
            place.publish(&trig(night), "--truncate");
            assert_night(&place, night);
            assert!(
                place
                    .publish(&trig(night), "--truncate")
                    .starts_with("unchanged")
            );
            if run.code.is_some() {
                assert!(write >= 6);
                break;
            }
        }
    }
}

#[test]
fn an_interrupted_upload_sends_only_what_is_missing() {
    let mut place = Place::triplydb(false);
    let proxy = place.proxy();
    // Lines this long make a shard of several chunks.
    let text: String = (0..4)
        .map(|n| format!("<urn:s> <urn:p> \"{}\" .\n", noise(n, 4 << 20)))
        .collect();
    place.scratch.write("big.nt", &text);
    let arguments = place.arguments("big.nt", "--overwrite --audit-limit 0");
    assert_eq!(
        run_until(&place.scratch, &arguments, &proxy, |seen| seen.method
            == "PATCH")
        .code,
        None
    );
    assert_eq!(
        run_until(&place.scratch, &arguments, &proxy, |seen| seen
            .path()
            .ends_with("/start"))
        .code,
        None
    );
    place.scratch.run(&arguments).expect(0);
    let stored: usize = (place.dataset().jobs.values())
        .flat_map(|job| &job.files)
        .map(|file| file.2.len())
        .sum();
    assert!(stored > 10 << 20 && place.holder.state().received < stored as u64 + 2000);
    assert_eq!(place.dataset().quads().len(), 4);
}

#[test]
fn a_gateway_that_takes_less_gets_smaller_chunks() {
    let mut place = Place::triplydb(false);
    let proxy = place.proxy();
    proxy.set_rule(|seen| {
        if seen.body.len() > 1 << 20 {
            Action::status(413, "too large")
        } else {
            Action::Pass
        }
    });
    let text = format!("<urn:s> <urn:p> \"{}\" .", noise(0, 2 << 20));
    place.publish(&text, "--overwrite");
    place.assert_holds(&text);
}

#[test]
fn a_job_that_does_less_than_all_is_a_failure() {
    let place = Place::triplydb(false);
    for (fault, message) in [
        (JobFault::Fail, "The quota of statements is used up"),
        (JobFault::Cancel, "was cancelled"),
        (JobFault::SkipFile, "skipped 1 of its files"),
        (JobFault::LoseStatement, "where 3 were expected"),
    ] {
        place.publish(&trig(0), "--truncate");
        place.holder.state().quirks.next_job = Some(fault);
        place
            .try_publish(&graphs(1)[1].1, "--overwrite")
            .expect(4)
            .says(message);
        place.publish(&graphs(1)[1].1, "--overwrite");
        place.assert_holds(&graphs(1)[1].1);
    }
}

#[test]
fn truncating_removes_nothing_before_the_upload_has_succeeded() {
    let place = Place::triplydb(false);
    place.publish(&trig(0), "--truncate");
    place.holder.state().quirks.next_job = Some(JobFault::Fail);
    place
        .try_publish("<urn:a> <urn:p> 1 .", "--truncate")
        .expect(4);
    assert_night(&place, 0);
    place.holder.state().quirks.next_job = Some(JobFault::SkipFile);
    place
        .try_publish("<urn:a> <urn:p> 1 .", "--truncate")
        .expect(4);
    assert_night(&place, 0);
}

#[test]
fn a_graph_that_is_replaced_between_a_crash_and_the_rerun_is_sent_again() {
    let mut place = Place::triplydb(false);
    let proxy = place.proxy();
    place.scratch.write("mine.ttl", "<urn:a> <urn:p> 1 .");
    let arguments = place.arguments("mine.ttl", "--overwrite");
    let mut polls = None;
    let has_finished = move |seen: &crate::support::proxy::Seen| {
        polls = polls
            .map(|polls| polls + 1)
            .or(seen.path().ends_with("/start").then_some(0));
        polls == Some(2)
    };
    run_until(&place.scratch, &arguments, &proxy, has_finished);
    place.assert_holds("<urn:a> <urn:p> 1 .");
    place.publish("<urn:a> <urn:p> 2 .", "--overwrite --state elsewhere");
    place.scratch.run(&arguments).expect(0);
    place.assert_holds("<urn:a> <urn:p> 1 .");
}
