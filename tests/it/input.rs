//! `rdfship check` and the reading flags, on files, standard input and downloads.

use crate::support::generator::Dump;
use crate::support::server::{Server, response};
use crate::support::stores::{Product, Store};
use crate::support::{Scratch, test_data};
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

fn counts(scratch: &Scratch, arguments: &str) -> [u64; 3] {
    let report = scratch.json(&format!("check {arguments}"));
    ["read", "rejected", "doubtful"].map(|key| report[key].as_u64().unwrap())
}

fn gzip(text: &str) -> Vec<u8> {
    let mut packed = Vec::new();
    let mut encoder = flate2::read::GzEncoder::new(text.as_bytes(), Default::default());
    encoder.read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn known_cases_have_their_known_results() {
    let Some(cases) = test_data("cases") else {
        return;
    };
    let scratch = Scratch::new();
    for (arguments, expected) in [
        ("two-streams.nt.bz2", [2, 0, 0]),
        ("two-members.nt.gz", [2, 0, 0]),
        ("long-string.ttl", [1, 0, 0]),
        ("prefix-rebound.ttl", [2, 0, 0]),
        ("one-line.ttl", [3, 0, 0]),
        ("not-rfc3987.nt", [5, 0, 4]),
        ("not-iriref.nt --skip-invalid", [1, 2, 0]),
        ("bad-term.nq --skip-invalid", [1, 2, 0]),
        ("ill-typed.nt --strict", [1, 0, 0]),
        ("bom.nt", [1, 0, 0]),
    ] {
        assert_eq!(
            counts(&scratch, &format!("{cases}/{arguments}")),
            expected,
            "{arguments}"
        );
    }
    for (arguments, message) in [
        ("cut-trailer.nt.gz --skip-invalid", "cut off"),
        ("not-rfc3987.nt --strict", ".nt:1:"),
        ("not-iriref.nt", ".nt:1:"),
        ("bad-term.nq", ".nq:1:"),
        ("lone-surrogate.nt", "U+D83D"),
        ("bad-tail.nt", ".nt:2:"),
    ] {
        scratch
            .run(&format!("check {cases}/{arguments}"))
            .expect(3)
            .says(message);
    }
    for (flag, distinct) in [("", 2), ("--shared-blank-nodes", 1)] {
        let command = format!("publish {cases}/file-a.nt {cases}/file-b.nt --to out.nt {flag}");
        assert_eq!(scratch.json(&command)["distinct"], distinct);
    }
}

#[test]
fn generated_nights_differ_by_their_share_in_every_format() {
    let scratch = Scratch::new();
    let night = |name: &str, night, blank_share| {
        let format = name.split_once('.').unwrap().1.into();
        scratch.generate(
            name,
            &Dump {
                night,
                blank_share,
                format,
                graphs: 3,
                ..Dump::new(5000)
            },
        )
    };
    let [old, new] = [("a.nq", 2), ("b.nq", 3)].map(|(name, number)| night(name, number, 0.0));
    let [old, new]: [BTreeSet<_>; 2] = [old.lines().collect(), new.lines().collect()];
    assert_eq!(
        (old.len(), new.len(), old.difference(&new).count()),
        (5000, 5000, 50)
    );

    night("c.nq", 2, 0.3);
    night("c.trig", 2, 0.3);
    scratch.run("diff c.nq c.trig").expect(0);
}

#[test]
fn standard_input_is_n_quads_unless_told_and_may_be_compressed() {
    let scratch = Scratch::new();
    let read = |flags: &str, input: &[u8]| {
        scratch.run_with_input(&format!("check - --json {flags}"), input)
    };
    assert_eq!(
        read("", &gzip("<a:s> <a:p> <a:o> <a:g> ."))
            .expect(0)
            .json()["read"],
        1
    );
    let turtle = b"@prefix : <> . :s :p 1, 2 .";
    read("", turtle).expect(3).says("--format ttl");
    assert_eq!(
        read("--format Turtle --base a:b", turtle).expect(0).json()["read"],
        2
    );
}

#[test]
fn wrong_flags_and_names_are_told_apart_from_bad_input() {
    let scratch = Scratch::new();
    scratch.write("dump.txt", "");
    scratch.run("check dump.txt").expect(2).says("--format");
    scratch
        .run("check dump.txt --format csv2")
        .expect(2)
        .says("nt, nq");
    scratch
        .run("check dump.txt --base here")
        .expect(2)
        .says("absolute");
    scratch
        .run("check dump.txt --rejects bad.nt")
        .expect(2)
        .says("--skip-invalid");
    scratch.run("check missing.nt").expect(3).says("missing.nt");
}

#[test]
fn entities_that_lie_among_rdf_are_read_only_by_name() {
    let (json, table) = (
        r#"{"_id": "urn:run", "urn:by": "me"}"#,
        "_id,urn:by\nurn:run,me\n",
    );
    let (triple, json_ld) = ("<a:s> <a:p> <a:o> .", r#"{"@context": {}, "a:p": 1}"#);
    for ((rdf, text), (stray, content)) in [
        (("a.nt", triple), ("metadata.json", json)),
        (("z.ttl", triple), ("log/runs.csv", table)),
        (("a.nt", triple), ("metadata.json", r#"{"rows": 1}"#)),
        (("part.json", json_ld), ("metadata.json", json)),
    ] {
        let scratch = Scratch::new();
        let [rdf, stray] = [rdf, stray].map(|name| format!("dump/{name}"));
        scratch.write(&rdf, text);
        scratch.write(&stray, content);
        (scratch
            .run("publish dump --to out.nt --skip-invalid")
            .expect(3))
        .says(&format!("{stray} would be read as entities"))
        .says(&rdf);
        assert!(!scratch.path("out.nt").exists());
        assert_eq!(counts(&scratch, &rdf), [1, 0, 0]);
    }
    let scratch = Scratch::new();
    scratch.write("rdf/a.nt", triple);
    scratch.write("rdf/b.json", json_ld);
    scratch.write("feed/c.json", json);
    scratch.write("feed/d.csv", table.replace("run", "other"));
    assert_eq!(counts(&scratch, "rdf feed"), [4, 0, 0]);
    assert_eq!(counts(&scratch, "rdf/a.nt feed/c.json"), [2, 0, 0]);
}

#[test]
fn skipped_text_is_reported_and_kept() {
    let scratch = Scratch::new();
    scratch.write("a.nt", "<a:s> <a:p> <a:o> .\r\n<a:s> <a:p> NULL .\r\n");
    let run = scratch.run("check a.nt --skip-invalid --rejects bad.nt");
    run.expect(0)
        .says("1 invalid statement skipped")
        .says("a.nt:2:13");
    assert_eq!(scratch.read("bad.nt"), "<a:s> <a:p> NULL .\n");
}

#[test]
fn a_download_has_a_format_and_a_base_and_shows_no_token() {
    let server = Server::start(|seen| {
        Some(match seen.path() {
            "/data" => response(
                200,
                &[("content-type", "text/turtle; charset=utf-8")],
                "<s> <p> <o> .",
            ),
            "/login.nt" => response(200, &[("content-type", "text/html")], "<html><body>"),
            _ => response(404, &[], ""),
        })
    });
    let (scratch, url) = (Scratch::new(), server.url());
    let run = scratch
        .run(&format!("publish {url}/data?token=hush --to -"))
        .expect(0);
    assert_eq!(run.stdout, format!("<{url}/s> <{url}/p> <{url}/o> .\n"));
    for (name, message) in [("login.nt", "HTML page"), ("gone.nt", "404")] {
        let run = scratch.run(&format!("check {url}/{name}?token=hush"));
        assert!(!run.expect(3).says(message).stderr.contains("hush"));
    }
}

/// Serves the first half of `body` and hangs up. Then it serves a range, tagged `second_tag`.
fn cutting_server(body: Vec<u8>, second_tag: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (len, half) = (body.len(), body.len() / 2);
        let first = format!("200 OK\r\nETag: \"a\"\r\nContent-Length: {len}");
        let second = format!(
            "206 Partial Content\r\nETag: \"{second_tag}\"\r\nContent-Length: {}\r\n\
             Content-Range: bytes {half}-{}/{len}",
            len - half,
            len - 1
        );
        for (head, part) in [(first, &body[..half]), (second, &body[half..])] {
            let mut stream = listener.accept().unwrap().0;
            let request = BufReader::new(&stream).lines().map(Result::unwrap);
            request.take_while(|line| !line.is_empty()).for_each(drop);
            write!(stream, "HTTP/1.1 {head}\r\n\r\n").unwrap();
            // A client that has seen the wrong tag hangs up.
            stream.write_all(part).ok();
        }
    });
    url
}

#[test]
fn a_cut_download_is_resumed_unless_it_has_changed() {
    let scratch = Scratch::new();
    let text = "<a:s> <a:p> <a:o> .\n".repeat(1000);
    for (name, body) in [("a.nt.gz", gzip(&text)), ("a.nt", text.into_bytes())] {
        let same = cutting_server(body.clone(), "a");
        assert_eq!(counts(&scratch, &format!("{same}/{name}")), [1000, 0, 0]);
        let changed = cutting_server(body, "b");
        scratch
            .run(&format!("check {changed}/{name} --skip-invalid"))
            .expect(3)
            .says(name);
    }
}

#[test]
fn a_remote_context_is_fetched_only_if_asked() {
    let requests = Arc::new(AtomicUsize::new(0));
    let count = requests.clone();
    let server = Server::start(move |seen| {
        count.fetch_add(1, SeqCst);
        let link = r#"</context.jsonld>; rel="alternate"; type="application/ld+json""#;
        Some(match seen.path() {
            "/context.jsonld" => response(200, &[], r#"{"@context": {"name": "a:name"}}"#),
            _ => response(
                200,
                &[("content-type", "text/html"), ("link", link)],
                "<html>",
            ),
        })
    });
    let scratch = Scratch::new();
    scratch.write(
        "a.jsonld",
        format!(r#"{{"@context": "{}/", "name": "x"}}"#, server.url()),
    );
    scratch
        .run("check a.jsonld")
        .expect(3)
        .says("--remote-contexts");
    assert_eq!(requests.load(SeqCst), 0);
    assert_eq!(counts(&scratch, "a.jsonld --remote-contexts"), [1, 0, 0]);
}

#[test]
fn a_generated_dump_loads_whole_in_both_stores() {
    let dump = Dump {
        blank_share: 0.1,
        ..Dump::new(2000)
    };
    let text = Scratch::new().generate("a.nt", &dump);
    for product in [Product::Oxigraph, Product::Virtuoso] {
        let store = Store::start(product);
        store.load("urn:g", &text);
        assert_eq!(store.count("urn:g"), 2000);
    }
}
