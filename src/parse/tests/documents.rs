//! What valid documents come to.

use super::*;
use Format::{NQuads, NTriples, TriG, Turtle};

#[test]
fn nearly_canonical_lines_equal_canonical_ones() {
    let canonical = ["<a:s> <a:p> \"é\\t\"@en-gb .", "<a:s> <a:p> \"1\" <a:g> ."];
    let saved = "\u{FEFF}<a:\\u0073>\t<a:p>  \"\\u00e9\t\"@EN-GB .\r\n\r\n# remark\r\n\
                 <a:s><a:p>\"1\"^^<http://www.w3.org/2001/XMLSchema#string><a:g>.";
    assert_eq!(lines(NQuads, saved), canonical);
    assert_eq!(lines(NQuads, canonical.join("\r")), canonical);
}

#[test]
fn a_dot_and_a_line_end_inside_a_string_end_nothing() {
    let text = "<a:s> <a:p> '''x .\n<a:t> <a:p> <a:o> .\n''' .\n";
    assert_eq!(
        lines(Turtle, text),
        [r#"<a:s> <a:p> "x .\n<a:t> <a:p> <a:o> .\n" ."#]
    );
}

#[test]
fn prefixes_and_base_count_from_where_they_stand() {
    let text = "@prefix e: <a:1/> .\n@base <b:/1/> .\ne:s e:p <o> .\n\
                @prefix e: <a:2/> .\nBASE <../2/>\ne:s e:p <o> .\n";
    let reading = read_with(Turtle, text, &ReadOptions::default()).unwrap();
    assert_eq!(
        reading.lines,
        ["<a:1/s> <a:1/p> <b:/1/o> .", "<a:2/s> <a:2/p> <b:/2/o> ."]
    );
    assert_eq!(reading.summary.prefixes["e"], "a:2/");
}

#[test]
fn a_chunk_inherits_its_graph() {
    let text = "<a:g> {\n<a:s> <a:p> <a:1> .\n<a:s> <a:p> <a:2> .\n}\n<a:s> <a:p> <a:3> .\n";
    let expected = [
        "<a:s> <a:p> <a:1> <a:g> .",
        "<a:s> <a:p> <a:2> <a:g> .",
        "<a:s> <a:p> <a:3> .",
    ];
    assert_eq!(lines(TriG, text), expected);
}

#[test]
fn labels_are_scoped_by_document_unless_shared() {
    let labels = |shared_blank_nodes| {
        let text = "_:n <a:p> _:z_1_n, [] .";
        let options = ReadOptions {
            shared_blank_nodes,
            ..ReadOptions::default()
        };
        let sources = [
            source(Turtle, text),
            source(Turtle, text),
            source(NTriples, "_:n <a:p> _:n .\n"),
        ];
        let lines = collect(&sources, &options, 2).unwrap().lines.join(" ");
        assert!(lines.starts_with("_:n "));
        let labels = lines.split(' ').filter(|word| word.starts_with("_:"));
        labels.collect::<std::collections::HashSet<_>>().len()
    };
    assert_eq!((labels(false), labels(true)), (7, 4));
}

#[test]
fn doubtful_terms_pass_unchanged_unless_strict() {
    let text =
        "<a:s> <a:p> <a:b#c#d> .\n<a:s> <a:p> <http://h:x/> .\n<a:s> <a:p> \"x\"@abcdefghi .";
    for format in [NTriples, Turtle] {
        let reading = read_with(format, text, &ReadOptions::default()).unwrap();
        assert_eq!(reading.lines.join("\n"), text);
        assert_eq!(reading.summary.doubtful, 3);
        assert!(reading.summary.warnings()[0].contains("input:3:16: the language tag"));
        let strict = ReadOptions {
            strict: true,
            ..ReadOptions::default()
        };
        assert_fails(
            read_with(format, text, &strict),
            &["input:1:13", "RFC 3987"],
        );
    }
}

#[test]
fn blocks_stay_small_whatever_the_shape_of_the_input() {
    let namespace = format!("@prefix : <a:{}> . ", "n".repeat(2000));
    for (start, item, end) in [
        ("", ":s :p 1 . ", ""),
        (":s :p 0", ",1", "."),
        (":s :p (", "1 ", ")."),
    ] {
        let (count, item) = (3000, item.replace('1', ":o"));
        let text = format!("{namespace}{start}{}{end}", item.repeat(count));
        let reading = collect(&[source(Turtle, text)], &ReadOptions::default(), 2).unwrap();
        assert!(reading.lines.len() >= count);
        assert!(reading.largest_block < 1_100_000);
    }
}

#[test]
fn a_literal_may_pass_17_mib() {
    let text = format!(
        "<a:s> <a:p> \"{}\" .\n<a:s> <a:p> <a:o> .\n",
        "1 ".repeat(9 << 20)
    );
    for format in [NTriples, Turtle] {
        let summary = crate::check(
            &[source(format, &text)],
            &Default::default(),
            &Default::default(),
        );
        assert_eq!(summary.unwrap().read, 2);
    }
}

#[test]
fn a_list_may_be_written_as_deep_brackets() {
    let text = format!(
        "<a:s> <a:p> {}1{} .",
        "[ <a:p> ".repeat(5000),
        "]".repeat(5000)
    );
    let reading = collect(&[source(Turtle, text)], &ReadOptions::default(), 1).unwrap();
    assert_eq!(reading.lines.len(), 5001);
}
