//! Files and patches as destinations, `diff`, and the command's manners. No server is needed.

use crate::support::generator::Dump;
use crate::support::graphs::{assert_isomorphic, quads};
use crate::support::scratch::change;
use crate::support::{Run, Scratch, test_data};
use std::collections::BTreeSet;
use std::io::Read;

const MIXED: &str = r#"@prefix e: <https://example.org/> .
e:a a e:T ; e:p "x"@EN, 1, 1, "<e:not>"^^e:t, <https://example.org/-odd.>, [ e:q <<( e:a e:p _:b )>> ] .
e:g { e:a e:p "in g" . _:b e:p e:b }
"#;

fn lines(text: &str) -> BTreeSet<&str> {
    text.lines().collect()
}

#[test]
fn every_format_and_compression_reads_back_the_same() {
    let scratch = Scratch::new();
    scratch.write("in.trig", MIXED);
    for name in ["nq", "trig", "NQ.gz", "trig.zst"] {
        assert_eq!(
            change(&scratch.json(&format!("publish in.trig --to out/o.{name}"))),
            "full +9 -0 =9"
        );
        scratch.run(&format!("diff in.trig out/o.{name}")).expect(0);
    }
    for name in ["nt", "ttl", "nt.zst", "ttl.gz"] {
        let only = "--from-graph default";
        scratch
            .run(&format!("publish in.trig {only} --to o.{name}"))
            .expect(0);
        scratch
            .run(&format!("diff in.trig o.{name} {only}"))
            .expect(0);
    }
    assert_isomorphic(&scratch.read("out/o.trig"), MIXED);
    assert!(
        scratch
            .read("o.ttl")
            .contains("e:a a e:T ;\n\te:p \"x\"@en, ")
    );
    assert!(!scratch.path("state/targets").exists());
}

#[test]
fn a_file_keeps_the_order_of_first_appearance_whatever_spills() {
    let scratch = Scratch::new();
    let dump = scratch.generate("a.nt", &Dump::new(50_000));
    scratch.write("b.nt", dump.replace(" .\n", "\t.\r\n"));
    let report = scratch.json("publish a.nt b.nt a.nt --to out.nt.gz --memory 1MiB");
    assert_eq!(
        (&report["read"], &report["distinct"]),
        (&150_000.into(), &50_000.into())
    );
    // This decoder stops after one member, as some servers do.
    let mut written = String::new();
    let file = std::fs::File::open(scratch.path("out.nt.gz")).unwrap();
    flate2::read::GzDecoder::new(file)
        .read_to_string(&mut written)
        .unwrap();
    assert!(quads(&written) == quads(&dump));
    assert!(
        scratch
            .run_with_input("publish - --to - --memory 1MiB", &dump)
            .expect(0)
            .stdout
            == written
    );
}

#[test]
fn a_failed_run_leaves_the_old_file_and_no_other() {
    let scratch = Scratch::new();
    scratch.write("out/o.nt", "old");
    scratch.write("in.trig", MIXED);
    scratch.write("bad.nt", "<urn:a> <urn:p> .\n");
    scratch
        .run("publish bad.nt --to out/o.nt")
        .expect(3)
        .says("bad.nt:1:17");
    let several = scratch.run("publish in.trig --to out/o.nt").expect(2);
    several.says("<https://example.org/g>, the default graph");
    scratch
        .run("publish in.trig --to out/o.nq --dry-run")
        .expect(0);
    assert_eq!(scratch.read("out/o.nt"), "old");
    assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 1);
}

#[test]
fn patches_are_numbered_chained_and_written_only_for_a_change() {
    let scratch = Scratch::new();
    let publish = |text: &str, to: &str| {
        scratch.run_with_input(&format!("publish - --overwrite --to patches:{to}"), text)
    };
    let (a, b) = (
        "<urn:s> <urn:p> \"a\" <urn:g> .\n",
        "<urn:s> <urn:p> \"b\" <urn:g> .\n",
    );
    for text in [a, a, b] {
        publish(text, "log").expect(0);
    }
    let first = scratch.read("log/000001.rdfp");
    let id = first.lines().next().unwrap();
    assert_eq!(first, format!("{id}\nTX .\nA {a}TC .\n"));
    let previous = id.replace("H id", "H prev");
    assert!(
        scratch
            .read("log/000002.rdfp")
            .ends_with(&format!("\n{previous}\nTX .\nD {a}A {b}TC .\n"))
    );

    std::fs::rename(scratch.path("log"), scratch.path("moved")).unwrap();
    std::fs::remove_file(scratch.path("moved/000001.rdfp")).unwrap();
    publish(a, "moved --compress gz").expect(0).says("delta");
    publish(b, "moved --compress zst").expect(0).says("delta");
    assert!(
        scratch.path("moved/000003.rdfp.gz").exists()
            && scratch.path("moved/000004.rdfp.zst").exists()
    );
    publish(a, "moved --state lost")
        .expect(4)
        .says("is missing");
}

#[test]
fn many_nights_in_little_memory_give_exactly_the_change() {
    let scratch = Scratch::new();
    let mut before = String::new();
    for night in 1..=12 {
        let dump = Dump {
            night,
            change: 0.07,
            graphs: 3,
            format: "nq".into(),
            ..Dump::new(12_000)
        };
        let now = scratch.generate("in.nq", &dump);
        let canonical = |text: &str| {
            quads(text)
                .iter()
                .map(|quad| format!("{quad} ."))
                .collect::<BTreeSet<_>>()
        };
        scratch.json(&format!(
            "publish in.nq --to patches:log --overwrite --memory 1MiB --threads {}",
            night % 3 + 1
        ));
        let patch = scratch.read(&format!("log/{night:06}.rdfp"));
        let rows = |action| {
            patch
                .lines()
                .filter_map(|row| Some(row.strip_prefix(action)?.to_owned()))
                .collect::<BTreeSet<_>>()
        };
        let (old, new) = (canonical(&before), canonical(&now));
        assert!(
            rows("A ") == &new - &old && rows("D ") == &old - &new,
            "night {night}"
        );
        before = now;
    }
    scratch.run("verify patches:log").expect(0);
}

/// Random graphs of blank nodes: trees, rings, cliques and long lists of equal values.
fn blank_world(random: &mut fastrand::Rng, label: impl Fn(usize) -> String) -> Vec<String> {
    let (mut lines, mut first) = (Vec::new(), 0);
    for group in 0..120 {
        let size = if group == 0 { 3000 } else { random.usize(1..9) };
        let node = |index: usize| label(first + index);
        for index in 0..size {
            lines.push(format!(
                "{} <urn:v> \"{}\" .\n",
                node(index),
                random.u8(..1 + group % 2)
            ));
            let links = match group % 4 {
                0 => Vec::from_iter(index.checked_sub(1)),
                1 => Vec::from_iter((index > 0).then(|| random.usize(..index))),
                2 => vec![(index + 1) % size],
                _ => (0..size).collect(),
            };
            lines.extend(
                links
                    .into_iter()
                    .map(|other| format!("{} <urn:l> {} .\n", node(other), node(index))),
            );
        }
        first += size;
    }
    lines
}

#[test]
fn relabelling_and_reordering_change_nothing_however_groups_are_scattered() {
    let scratch = Scratch::new();
    let filler = scratch.generate("filler.nt", &Dump::new(20_000));
    let world = |name: &str, order: u64| {
        let label = |node| format!("_:{name}{}", node * order as usize % 10_007);
        let mut lines = blank_world(&mut fastrand::Rng::with_seed(3), label);
        let blank = lines.len();
        if order > 1 {
            lines.extend_from_within(..50);
        }
        lines.extend(filler.lines().map(|line| format!("{line}\n")));
        if order > 1 {
            fastrand::Rng::with_seed(order).shuffle(&mut lines);
        }
        scratch.write(&format!("{name}.nt"), lines.concat());
        blank + 20_000
    };
    let distinct = world("a", 1);
    world("b", 7);
    assert_eq!(
        scratch.json("publish a.nt --to patches:log --overwrite")["distinct"],
        distinct
    );
    let again = scratch.json("publish b.nt --to patches:log --overwrite --memory 1MiB");
    assert_eq!(change(&again), format!("unchanged +0 -0 ={distinct}"));
    scratch.run("diff a.nt b.nt").expect(0);

    let skolemized = |name| {
        scratch
            .run(&format!(
                "publish {name}.nt --to - --blank-nodes skolemize --state {name}"
            ))
            .stdout
    };
    let (a, b) = (skolemized("a"), skolemized("b"));
    assert!(lines(&a) == lines(&b) && lines(&a).len() == distinct && !a.contains("_:"));
}

#[test]
fn a_group_too_large_to_shape_is_changed_whenever_any_of_it_is() {
    let scratch = Scratch::new();
    let long = "x".repeat(1 << 20);
    let values = |last| {
        (0..17)
            .chain([last])
            .map(|n| format!("_:a <urn:p> \"{n}{long}\" .\n"))
            .collect::<String>()
    };
    scratch.write("a.nt", values(17));
    scratch.write("b.nt", values(18));
    scratch.run("diff a.nt a.nt").expect(0);
    scratch
        .run("diff a.nt b.nt -o patch")
        .expect(1)
        .says("18 added, 18 removed");
}

#[test]
fn skolem_iris_never_change() {
    let input = "<urn:a> <urn:p> [ <urn:q> ( 1 ) ], [ <urn:q> ( 1 ) ] .";
    let flags = "--format ttl --blank-nodes skolemize --skolem-base https://example.org/";
    let output = Scratch::new()
        .run_with_input(&format!("publish - --to - {flags}"), input)
        .stdout;
    let objects: Vec<_> = output
        .lines()
        .filter_map(|line| line.strip_prefix("<urn:a> <urn:p> "))
        .collect();
    let name = "<https://example.org/.well-known/genid/f902304ef74945bcb801fabb464cdf98";
    assert_eq!(
        objects,
        [format!("{name}-0-0> ."), format!("{name}-1-0> .")]
    );
}

#[test]
fn diff_gives_the_known_results() {
    let Some(data) = test_data("") else {
        return;
    };
    let scratch = Scratch::new();
    let diff = |old: &str, new: &str| {
        let report = scratch
            .run(&format!("diff {data}{old} {data}{new} -o p.rdfp --json"))
            .json();
        format!("+{} -{}", report["added"], report["removed"])
    };
    assert_eq!(
        diff(
            "real/schemaorg/schemaorg-29.3.nt",
            "real/schemaorg/schemaorg-29.4.ttl"
        ),
        "+587 -17"
    );
    assert_eq!(
        diff("cases/relabel-old.ttl", "cases/relabel-new.ttl"),
        "+1 -0"
    );
    let integer = "<http://www.w3.org/2001/XMLSchema#integer>";
    assert_eq!(
        scratch.read("p.rdfp"),
        format!("TX .\nA <urn:x:a> <urn:x:r> \"2\"^^{integer} .\nTC .\n")
    );
    diff("real/qudt/units-v3.3.0.ttl", "real/qudt/units-v3.4.0.ttl");
    let patch = scratch.read("p.rdfp");
    let ground = |action| {
        patch
            .lines()
            .filter(|row| row.starts_with(action) && !row.contains(" _:g"))
            .count()
    };
    assert_eq!((ground("A "), ground("D ")), (5635, 5521));
    let distinct = |flag| {
        scratch.json(&format!(
            "publish {data}cases/file-a.nt {data}cases/file-b.nt {flag} --to patches:log --to o.nt"
        ))["distinct"]
            .clone()
    };
    assert_eq!(
        (distinct(""), distinct("--shared-blank-nodes")),
        (2.into(), 1.into())
    );
}

#[test]
fn one_failing_destination_does_not_stop_the_others() {
    let scratch = Scratch::new();
    scratch.write("in.nt", "<urn:a> <urn:p> <urn:b> .\n");
    let run = scratch
        .run("publish in.nt --to patches:in.nt --to patches:log --to out.nt --json")
        .expect(4);
    let failed = |index: usize| run.json()["destinations"][index].get("error").is_some();
    assert_eq!([0, 1, 2].map(failed), [true, false, false]);
    assert_eq!(scratch.read("out.nt"), scratch.read("in.nt"));
}

#[test]
fn wrong_usage_is_named_in_json_too() {
    let scratch = Scratch::new();
    scratch.write("in.nt", "<urn:a> <urn:p> <urn:b> .\n");
    for (arguments, cause) in [
        ("--to -", "standard output"),
        ("--to out.txt", ".nt, .nq"),
        ("--to out.nt.bz2", ".gz or .zst"),
        ("--to prod:", "no remote"),
        ("--to o.nt --overwrite --merge", "cannot be used with"),
        ("--to o.nt --graph g", "absolute IRI"),
        ("--to o.nt --graph urn:a>.<urn:b", "absolute IRI"),
        ("--to o.nt --graph urn:rdfship:state", "rdfship's own"),
        ("--to o.nt --prune", "--overwrite"),
        ("--to o.nt --memory 256", "unit"),
        ("--to o.nt --map-graph urn:a=urn:b=urn:c", "unclear"),
    ] {
        let report = scratch
            .run(&format!("publish in.nt {arguments} --json"))
            .expect(2)
            .json();
        assert!(
            report["error"].as_str().unwrap().contains(cause),
            "{arguments}: {report}"
        );
    }
    assert!(
        scratch
            .run("completions bash")
            .expect(0)
            .stdout
            .contains("--overwrite")
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = Scratch::new();
    scratch.generate("in.nt", &Dump::new(20_000));
    let mut child = scratch
        .command("publish in.nt --to - --quiet")
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(Run::of(child).expect(0).stderr, "");
}
