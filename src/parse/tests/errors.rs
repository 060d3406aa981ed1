//! What bad input is told, and what `skip_invalid` makes of it.

use super::*;
use crate::Source;
use Format::{NQuads, NTriples, RdfXml, TriG, Turtle};
use std::io::{self, Read};

const GOOD: &str = "<a:s> <a:p> <a:o> .";

#[test]
fn positions_count_characters_and_all_line_ends() {
    for format in [NTriples, Turtle] {
        let text = format!("{GOOD}\r\n{GOOD}\r\r\n{GOOD}\n<a:é> <a:p> <a:o b> .\n{GOOD}\n<>");
        assert_refused(
            format,
            text,
            &["input:5:17:", "%20", "<a:é> <a:p> <a:o b> ."],
        );
    }
    assert_refused(
        Turtle,
        format!("{GOOD} {GOOD} <a:s> 1 2 ."),
        &["input:1:47:", "predicate"],
    );
}

#[test]
fn nothing_outside_the_grammar_passes() {
    for object in [
        "<a:b c>",
        "<a:{b}>",
        r"<a:\u003E>",
        r"<a:\n>",
        "<relative>",
        "\"a\nb\"",
        r#""\uD83D\uDE00""#,
        r#""\x""#,
        "\"x\"@en-",
        "\"x\"@en--up",
        "_:-a",
        "<<( <a:s> <a:p> <a:b c> )>>",
        "\"x\"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>",
    ] {
        for format in [NTriples, Turtle] {
            assert_refused(format, format!("<a:s> <a:p> {object} .\n"), &["input:1:"]);
        }
    }
    assert_refused(Turtle, r"@prefix : <a:> . :s :p :a\> .", &["backslash"]);
}

#[test]
fn the_cause_is_named() {
    let html = "\n<!DOCTYPE html>\n<html><body>404</body></html>";
    for format in [NTriples, Turtle, RdfXml, Format::JsonLd] {
        assert_fails(read_with(format, html, &skipping()), &["an HTML page"]);
    }
    let utf16: Vec<_> = GOOD.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(NTriples, utf16, &["UTF-16"]);
    for format in [NTriples, Turtle] {
        assert_refused(
            format,
            b"<a:s> <a:p> \"caf\xE9\" .\n",
            &["input:1:17", "not UTF-8"],
        );
    }
    assert_fails(
        read_with(NTriples, "@prefix a: <a:> .", &skipping()),
        &["--format ttl"],
    );
    assert_refused(
        NTriples,
        "<a:s> <a:p> <a:o> ;\n <a:q> <a:o> .",
        &["--format ttl"],
    );
    assert_refused(NTriples, "<a:s> <a:p> <a:o> <a:g> .", &["--format nq"]);
    assert_refused(Turtle, "<a:g> { <a:s> <a:p> <a:o> }", &["--format trig"]);
    for format in [NTriples, Turtle] {
        assert_refused(format, "<a:s>\u{A0}<a:p> <a:o> .", &["'\\u{a0}'"]);
    }
    assert_refused(NTriples, format!("{GOOD} {GOOD}"), &["may follow the dot"]);
    assert_refused(Turtle, "<s> <a:p> <a:o> .", &["--base"]);
    assert_refused(Turtle, "<?xml version=\"1.0\"?>", &["--format rdf"]);
}

#[test]
fn a_cut_off_document_is_an_error() {
    let text = "<a:g> { <a:s> <a:p> '''x''', [ <a:q> ( 12 ) ] ; <a:r> <a:o> . }";
    for len in 1..text.len() {
        assert_refused(TriG, &text[..len], &["input:1:"]);
    }
}

#[test]
fn skipped_lines_are_counted_and_kept() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = ReadOptions {
        rejects: Some(file.path().into()),
        ..skipping()
    };
    let bad: [&[u8]; 2] = [b"<a:s> <a:p> \"open .\n", b"<a:s> <a:p> \"\xFF\" .\n"];
    let text = [bad[0], GOOD.as_bytes(), b"\n", bad[1], GOOD.as_bytes()].concat();
    for format in [NQuads, Turtle] {
        let reading = read_with(format, &text, &options).unwrap();
        assert_eq!(reading.lines, [GOOD, GOOD]);
        assert_eq!(reading.summary.rejected, 2);
        assert_eq!(reading.summary.first_rejected[1].position.line, 3);
        assert_eq!(std::fs::read(&file).unwrap(), bad.concat());
    }
}

#[test]
fn skipping_never_gives_a_statement_that_was_not_written() {
    let kept = |text: String| read_with(TriG, text, &skipping()).unwrap().lines;
    assert_eq!(
        kept(format!("<a:t> <a:p> 1 <a:u> <a:p> 2 ; <a:q> 3 .\n{GOOD}")),
        [GOOD]
    );
    assert_eq!(
        kept(format!(
            "no:g {{ <a:t> <a:p> 1 . <a:t> <a:p> 2 . }}\n{GOOD}"
        )),
        [GOOD]
    );
    let in_graph = kept(format!("<a:g> {{ <a:t> no:p 1 . {GOOD} <a:t> 1 }}\n{GOOD}"));
    assert_eq!(in_graph, ["<a:s> <a:p> <a:o> <a:g> .", GOOD]);
    let rebound = "@prefix : <a:> . @prefix : <b: c> . :s :p :o .";
    assert_fails(read_with(Turtle, rebound, &skipping()), &["input:1:31"]);
}

#[test]
fn past_a_limit_the_run_stops() {
    let check = |source| crate::check(&[source], &skipping(), &Default::default());
    for format in [NTriples, Turtle] {
        let endless = b"\n<a:s> <a:p> \"".chain(io::repeat(b' '));
        assert_fails(
            check(Source::reader("input", format, endless)),
            &["input:2:1", "128 MiB"],
        );
        let nested = "<a:s> <a:p> <<( ".repeat(100);
        assert_fails(check(source(format, nested)), &["limit of 64"]);
    }
    assert_fails(
        check(source(Turtle, "(".repeat(20_000))),
        &["limit of 10000"],
    );
}
