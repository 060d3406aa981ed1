//! The promises under failure, on both real stores: dropped requests, lost replies, refusals,
//! stalls, `kill -9` and rivals. `RDFSHIP_FAULTS` raises the number of random faults.

use crate::support::graphs::triples;
use crate::support::on_both_stores;
use crate::support::place::{GRAPH, Place};
use crate::support::proxy::{Action, Proxy, Seen};
use crate::support::scratch::{Run, change};
use crate::support::stores::Store;
use parking_lot::Mutex;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

on_both_stores! {
    random_faults_leave_the_old_or_the_new_graph
    a_kill_at_every_write_leaves_the_old_or_the_new_graph
    an_upload_resumes_where_it_stopped
    a_stale_upload_gives_way_to_a_diff_with_the_store
    two_publishers_leave_one_input
    a_dead_run_holds_its_lock_until_it_is_broken
    an_upload_that_is_acknowledged_and_lost_is_noticed
}

const SECOND: &str = "urn:second";

/// Two graphs, of which each night keeps some, removes some and adds some, with blank nodes.
fn night(night: u32) -> [String; 2] {
    let line = |n: u32| match n % 3 {
        0 => format!("<urn:s{n}> <urn:p> {n}, \"v\" .\n"),
        _ => format!("<urn:s{n}> <urn:p> {n}, [ <urn:q> ( {n} ) ] .\n"),
    };
    [
        (night..night + 4).map(line).collect(),
        format!("<urn:a> <urn:p> \"same\", \"{night}\" ."),
    ]
}

fn write_night(place: &Place<Store>, number: u32) {
    let [first, second] = night(number);
    place
        .scratch
        .write("in.trig", format!("{first}<{SECOND}> {{ {second} }}"));
}

#[track_caller]
fn assert_is_night(place: &Place<Store>, number: u32) {
    for (graph, text) in [GRAPH, SECOND].into_iter().zip(night(number)) {
        place.assert_graph_holds(graph, &text);
    }
}

#[track_caller]
fn assert_each_graph_is_among(place: &Place<Store>, nights: [u32; 2]) {
    for (index, graph) in [GRAPH, SECOND].into_iter().enumerate() {
        let held = triples(&place.holder.export(graph));
        assert!(
            nights.iter().any(|n| held == triples(&night(*n)[index])),
            "{graph}: {held:#?}"
        );
    }
}

fn behind_proxy(place: &mut Place<Store>) -> Proxy {
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    proxy
}

fn is_write(seen: &Seen) -> bool {
    !seen.body.is_empty() && !seen.body.starts_with(b"query=")
}

fn is_upload(seen: &Seen) -> bool {
    seen.path_and_query.contains("graph=") && seen.body.len() > 1000
}

/// Runs the command and kills it at the first request that `fatal` accepts: before the store sees
/// that request, or after it has acted. Returns whether it came to that.
fn kill_at(
    place: &Place<Store>,
    proxy: &Proxy,
    arguments: &str,
    after: bool,
    mut fatal: impl FnMut(&Seen) -> bool + Send + 'static,
) -> bool {
    let child: Arc<Mutex<Option<Child>>> = Arc::default();
    let victim = Arc::clone(&child);
    let mut killed = false;
    proxy.set_rule(move |seen| {
        if killed {
            return Action::DropRequest;
        }
        killed = fatal(seen);
        let victim = Arc::clone(&victim);
        let kill = move || victim.lock().as_mut().unwrap().kill().unwrap();
        match (killed, after) {
            (false, _) => Action::Pass,
            (true, true) => Action::PassThen(Box::new(kill)),
            (true, false) => {
                kill();
                Action::DropRequest
            }
        }
    });
    *child.lock() = Some(
        place
            .scratch
            .command(&format!("{arguments} --quiet"))
            .spawn()
            .unwrap(),
    );
    while child.lock().as_mut().unwrap().try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    // Waits for what is still on its way.
    proxy.log();
    proxy.pass_all();
    let run = Run::of(child.lock().take().unwrap());
    assert!(matches!(run.code, None | Some(0)), "{}", run.stderr);
    run.code.is_none()
}

fn nth(wanted: usize, counts: fn(&Seen) -> bool) -> impl FnMut(&Seen) -> bool + Send {
    let mut count = 0;
    move |seen| {
        count += usize::from(counts(seen));
        count > wanted
    }
}

fn random_faults_leave_the_old_or_the_new_graph(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    let wanted = std::env::var("RDFSHIP_FAULTS").map_or(40, |count| count.parse().unwrap());
    write_night(&place, 0);
    place
        .scratch
        .run(&place.arguments("in.trig", "--overwrite"))
        .expect(0);
    let (mut injected, mut failed_runs, mut number) = (0, 0, 0);
    while injected < wanted {
        number += 1;
        write_night(&place, number);
        let manner = ["", "--full", "--batch", "", "--batch --full"][number as usize % 5];
        let retries = [6, 0, 1][number as usize % 3];
        let publish = |flags: &str| {
            place
                .scratch
                .run(&place.arguments("in.trig", &format!("--overwrite {flags}")))
        };
        let faults = proxy.set_random_faults(number.into(), 0.15);
        for _ in 0..3 {
            let run = publish(&format!("{manner} --retries {retries} --timeout 2s"));
            proxy.log();
            if run.code == Some(0) {
                break;
            }
            run.expect(4);
            failed_runs += 1;
            if !manner.contains("--batch") {
                assert_each_graph_is_among(&place, [number - 1, number]);
            }
        }
        injected += faults.load(SeqCst);
        proxy.pass_all();
        publish(manner.trim_end_matches("--full")).expect(0);
        assert_is_night(&place, number);
    }
    println!(
        "{:?}: {injected} faults over {number} nights, {failed_runs} runs stopped",
        place.holder.product
    );
}

fn a_kill_at_every_write_leaves_the_old_or_the_new_graph(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    let publish = || {
        place
            .scratch
            .run(&place.arguments("in.trig", "--overwrite"))
            .expect(0)
    };
    let mut number = 0;
    write_night(&place, number);
    publish();
    for manner in ["--full", "", "--batch"] {
        // A kill before a write leaves the store as one after the write before, but not the journal.
        for moment in 0.. {
            number += 1;
            write_night(&place, number);
            let arguments = place.arguments("in.trig", &format!("--overwrite {manner}"));
            let killed = kill_at(
                &place,
                &proxy,
                &arguments,
                moment % 2 == 1,
                nth(moment / 2, is_write),
            );
            if manner != "--batch" {
                assert_each_graph_is_among(&place, [number - 1, number]);
            }
            if moment % 3 == 2 {
                number += 1;
                write_night(&place, number);
            }
            publish();
            assert_is_night(&place, number);
            if !killed {
                assert!(moment > 10, "{manner}");
                break;
            }
        }
    }
}

fn an_upload_resumes_where_it_stopped(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    // Ten pieces, of which at most four are on their way at a time.
    let filler = "x".repeat(20_000);
    let dump = |night: u32| {
        (0..1040)
            .map(|n| format!("<urn:s{n}> <urn:p> \"{night}{filler}\" .\n"))
            .collect::<String>()
    };
    let uploads = || {
        proxy
            .log()
            .iter()
            .filter(|request| is_upload(&request.seen))
            .count()
    };
    for (night, manner) in [(1, ""), (2, "--batch"), (3, "--batch --full")] {
        place.holder.update(&format!("DROP SILENT GRAPH <{GRAPH}>"));
        place.scratch.write("in.nt", dump(night));
        let arguments = place.arguments("in.nt", &format!("--overwrite --audit-limit 0 {manner}"));
        assert!(kill_at(
            &place,
            &proxy,
            &arguments,
            false,
            nth(8, is_upload)
        ));
        assert!(place.manage("status").stdout.contains("unfinished"));
        proxy.clear_log();
        assert_eq!(
            change(&place.scratch.run(&arguments).expect(0).json()),
            "full +1040 -0 =1040"
        );
        assert!((2..=5).contains(&uploads()), "{} uploads", uploads());
        assert_eq!(place.holder.leftovers(), [""; 0]);
    }
}

fn a_stale_upload_gives_way_to_a_diff_with_the_store(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    let arguments = place.arguments("in.trig", "--overwrite --diff-remote");
    write_night(&place, 1);
    place.scratch.run(&arguments).expect(0);
    write_night(&place, 2);
    assert!(kill_at(&place, &proxy, &arguments, true, nth(1, is_write)));
    write_night(&place, 3);
    place.scratch.run(&arguments).expect(0);
    assert_is_night(&place, 3);
}

fn two_publishers_leave_one_input(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    for round in 0..6 {
        // The first to seal, or to commit, hears the reply only when the other has got as far.
        let sign: &[u8] = if round % 2 == 0 {
            b"INSERT { GRAPH <urn:rdfship:state>"
        } else {
            b"DELETE { GRAPH <https"
        };
        let (arrived, met) = crossbeam::channel::bounded(0);
        proxy.set_rule(move |seen| {
            if seen.body.starts_with(sign) && met.try_recv().is_err() {
                let (arrived, wait) = (arrived.clone(), Duration::from_millis(200));
                return Action::PassThen(Box::new(move || {
                    arrived.send_timeout((), wait).unwrap_or(())
                }));
            }
            Action::Pass
        });
        let inputs = [10, 20].map(|base| night(base + round)[0].clone());
        let children = [0, 1].map(|index| {
            place.scratch.write(&format!("{index}.ttl"), &inputs[index]);
            let arguments = place.arguments(
                &format!("{index}.ttl"),
                &format!("--overwrite --state state{index}"),
            );
            place.scratch.command(&arguments).spawn().unwrap()
        });
        let runs = children.map(Run::of);
        let held = triples(&place.holder.export(GRAPH));
        let winner = inputs
            .iter()
            .position(|input| triples(input) == held)
            .expect("a mixture");
        assert_eq!(runs[winner].code, Some(0), "{runs:?}");
        assert!(matches!(runs[1 - winner].code, Some(0 | 5)), "{runs:?}");
        assert_eq!(place.holder.leftovers(), [""; 0]);
    }
}

fn a_dead_run_holds_its_lock_until_it_is_broken(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    let is_commit = |seen: &Seen| String::from_utf8_lossy(&seen.body).contains("NOT EXISTS");
    let die_sealed = |number, flags: &str| {
        write_night(&place, number);
        assert!(kill_at(
            &place,
            &proxy,
            &place.arguments("in.trig", &format!("--overwrite {flags}")),
            false,
            is_commit
        ));
    };
    let rival = |number, flags: &str| {
        write_night(&place, number);
        place
            .scratch
            .run(&place.arguments("in.trig", &format!("--overwrite --state rival {flags}")))
    };
    die_sealed(1, "");
    rival(2, "").expect(5).says("--break-lock");
    rival(2, "--break-lock").expect(0);
    assert_is_night(&place, 2);

    // The first state folder does not bring its stale commit back, and an ended lease needs no flag.
    die_sealed(3, "");
    assert_each_graph_is_among(&place, [2, 2]);
    let lease =
        |until| format!("GRAPH <urn:rdfship:state> {{ ?run <urn:rdfship:leasedUntil> {until} }}");
    place.holder.update(&format!(
        "DELETE {{ {0} }} INSERT {{ {1} }} WHERE {{ {0} }}",
        lease("?t"),
        lease("\"2001-01-01T00:00:00Z\"")
    ));
    rival(4, "").expect(0);
    assert_is_night(&place, 4);
}

fn an_upload_that_is_acknowledged_and_lost_is_noticed(mut place: Place<Store>) {
    let proxy = behind_proxy(&mut place);
    let swallow = |mut times: u32| {
        proxy.set_rule(
            move |seen| match times.checked_sub(1).filter(|_| is_upload(seen)) {
                Some(left) => {
                    times = left;
                    Action::status(201, "")
                }
                None => Action::Pass,
            },
        );
    };
    let input = |night: u32| {
        (0..50)
            .map(|n| format!("<urn:s{n}> <urn:p> \"{night}\" .\n"))
            .collect::<String>()
    };
    // Small changes may skip staging, but a full swap never does.
    place.publish(&input(0), "--overwrite");
    swallow(1);
    place.publish(&input(1), "--overwrite --full");
    swallow(9);
    place
        .try_publish(&input(2), "--overwrite --full")
        .expect(4)
        .says("did not arrive whole");
    place.assert_holds(&input(1));
    place
        .try_publish(&input(2), "--overwrite --batch")
        .expect(4)
        .says("no longer trusted");
    swallow(0);
    assert!(place.publish(&input(2), "--overwrite").starts_with("full"));
    place.assert_holds(&input(2));
}
