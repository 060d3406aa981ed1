//! The state folder: its lock, damage to it, and a disk that fills up.

use crate::support::generator::Dump;
use crate::support::scratch::change;
use crate::support::{Run, Scratch};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

const PUBLISH: &str = "publish in.nt --to patches:log --overwrite";

fn night(scratch: &Scratch, night: u64) {
    scratch.generate(
        "in.nt",
        &Dump {
            night,
            ..Dump::new(20_000)
        },
    );
}

fn database_files(scratch: &Scratch, extension: &str) -> Vec<PathBuf> {
    let target = fs::read_dir(scratch.path("state/targets"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let files = fs::read_dir(target.path().join("db"))
        .unwrap()
        .map(|file| file.unwrap().path());
    files
        .filter(|file| file.extension().is_some_and(|own| own == extension))
        .collect()
}

#[test]
fn a_second_run_is_refused_and_a_signal_ends_the_first() {
    let scratch = Scratch::new();
    night(&scratch, 1);
    scratch.json(PUBLISH);
    for (signal, code) in [("-INT", 130), ("-TERM", 143)] {
        let mut first = scratch
            .command("publish - --to patches:log --json")
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        // More than a pipe holds, so the run has opened its target and begun to read.
        let mut input = first.stdin.take().unwrap();
        input.write_all(scratch.read("in.nt").as_bytes()).unwrap();
        scratch
            .run(PUBLISH)
            .expect(5)
            .says("another run holds the lock");
        assert!(
            scratch
                .run("status")
                .expect(0)
                .stdout
                .contains("in progress")
        );
        assert!(
            Command::new("kill")
                .args([signal, &first.id().to_string()])
                .status()
                .unwrap()
                .success()
        );
        assert!(Run::of(first).expect(code).json()["error"].is_string());
    }
    assert_eq!(change(&scratch.json(PUBLISH)), "unchanged +0 -0 =20000");
}

#[test]
fn damage_is_named_and_forgetting_mends_it() {
    let flip = |file: PathBuf| {
        let mut bytes = fs::read(&file).unwrap();
        bytes
            .iter_mut()
            .skip(100)
            .step_by(997)
            .for_each(|byte| *byte ^= 1);
        fs::write(file, bytes).unwrap();
    };
    let remove = |file| fs::remove_file(file).unwrap();
    let damages: [&dyn Fn(&Scratch); 5] = [
        &|scratch| database_files(scratch, "blob").into_iter().for_each(flip),
        &|scratch| database_files(scratch, "sst").into_iter().for_each(flip),
        &|scratch| database_files(scratch, "blob").into_iter().for_each(remove),
        &|scratch| remove(database_files(scratch, "sst")[0].with_file_name("CURRENT")),
        &|scratch| remove(scratch.path("state/key")),
    ];
    for damage in damages {
        let scratch = Scratch::new();
        night(&scratch, 1);
        scratch.json(PUBLISH);
        damage(&scratch);
        night(&scratch, 2);
        scratch
            .run(PUBLISH)
            .expect(4)
            .says("is damaged")
            .says("rdfship forget");
        assert!(!scratch.path("log/000002.rdfp").exists());
        scratch.run("forget patches:log").expect(0);
        assert_eq!(change(&scratch.json(PUBLISH)), "delta +200 -200 =20000");
    }
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let scratch = Scratch::new();
    scratch.write("in.nt", "<urn:a> <urn:p> <urn:b> .\n");
    scratch.json(PUBLISH);
    night(&scratch, 1);
    for (kibibytes, memory, advice) in [
        (200, "1MiB", "--temp-dir"),
        (200, "1GiB", "--state"),
        (1500, "1GiB", "cannot write"),
    ] {
        let limited =
            format!("ulimit -f {kibibytes}; exec \"$0\" {PUBLISH} --state state --memory {memory}");
        let mut shell = Command::new("bash");
        shell
            .args(["-c", &limited, env!("CARGO_BIN_EXE_rdfship")])
            .current_dir(scratch.path(""));
        Run::of(shell.stderr(Stdio::piped()).spawn().unwrap())
            .expect(4)
            .says(advice);
        assert_eq!(fs::read_dir(scratch.path("log")).unwrap().count(), 1);
    }
    assert_eq!(change(&scratch.json(PUBLISH)), "delta +20000 -1 =20000");
    scratch.run("verify patches:log").expect(0);
}

#[test]
fn an_input_that_the_disk_cannot_hold_is_refused_at_its_start() {
    let scratch = Scratch::new();
    scratch.generate("in.nt", &Dump::new(200_000));
    // The rest is a hole, which takes no room and is bad input if it is ever read.
    let dump = fs::File::options().write(true).open(scratch.path("in.nt"));
    dump.unwrap().set_len(15 << 40).unwrap();
    let publish = format!("{PUBLISH} --threads 2");
    let refused = scratch.run(&publish).expect(4);
    refused.says("TiB on the disk of").says("--temp-dir");
    assert!(!scratch.path("log").exists());
    let unchecked = scratch.run(&format!("{publish} --no-disk-check"));
    unchecked.expect(3).says("in.nt:200001");
}

#[test]
fn a_dry_run_writes_nothing() {
    let scratch = Scratch::new();
    night(&scratch, 1);
    assert_eq!(
        change(&scratch.json(&format!("{PUBLISH} --dry-run"))),
        "full +20000 -0 =20000"
    );
    assert!(!scratch.path("state").exists() && !scratch.path("log").exists());
    scratch.json(PUBLISH);
    let files = || ["log", "sst", "blob"].map(|extension| database_files(&scratch, extension));
    let before = files();
    night(&scratch, 2);
    assert_eq!(
        change(&scratch.json(&format!("{PUBLISH} --dry-run"))),
        "delta +200 -200 =20000"
    );
    assert_eq!(files(), before);
}
