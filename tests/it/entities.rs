//! JSON, JSON Lines, CSV and TSV as input.

use crate::support::Scratch;
use crate::support::graphs::assert_isomorphic;
use std::io::Write;

pub const NAMES: &str = "--base https://e.org/ --vocab https://v.org/ --prefix ex=https://x.org/";
pub const PREFIXES: &str = "@prefix e: <https://e.org/> . @prefix : <https://v.org/> .
    @prefix ex: <https://x.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n";

#[track_caller]
fn assert_gives(name: &str, text: impl AsRef<[u8]>, turtle: &str) {
    let scratch = Scratch::new();
    scratch.write(name, text);
    let run = scratch.run(&format!("publish {name} --to - --id-column id {NAMES}"));
    assert_isomorphic(&run.expect(0).stdout, &format!("{PREFIXES}{turtle}"));
}

#[track_caller]
fn assert_refused(name: &str, text: impl AsRef<[u8]>, place: &str, cause: &str) {
    let scratch = Scratch::new();
    scratch.write(name, text);
    let run = scratch.run(&format!("check {name} --id-column id {NAMES}"));
    run.expect(3).says(&format!("{name}{place}")).says(cause);
}

#[test]
fn values_keep_their_types_and_digits() {
    let json = r#"[{"_updated": {"x": [1]}, "list": [1, [true, null], {"n": {}, "_k": -0.10}],
        "ex:big": 123456789012345678901234567890.000000000000000000001, "e": 1E+400, "no": null,
        "https://y.org/k": "\u00e9\ud83d\ude00\/\n\u007f", "_id": "ex:a", "_deleted": false,
        "t": ["~rhttp://r.org/a b", "~:ex:b", "~t2024-02-29", "~t2024-02-29T10:00:00.123456789Z",
              "~f1.50", "~f-1.5E-3", "~f1.5e3", "~f12.34e1", "~baGk=",
              "~u531a379e-31bb-4ce1-8690-158dceb64be6", "~x1", "~tilde", "~rabbit", "~", "~~r"]},
        {"_id": 7, "k": ""}, {"_id": "urn:x:1", "k": 0}]"#;
    let turtle = r#"ex:a :list 1, true, [ :n []; :_k -0.10 ]; :e 1E+400;
        ex:big 123456789012345678901234567890.000000000000000000001; <https://y.org/k> "é😀/\n\u007F";
        :t <http://r.org/a%20b>, ex:b, "2024-02-29"^^xsd:date,
            "2024-02-29T10:00:00.123456789Z"^^xsd:dateTime, 1.50, -0.0015, "1500"^^xsd:decimal, 123.4,
            "aGk="^^xsd:base64Binary, "531a379e-31bb-4ce1-8690-158dceb64be6",
            "~x1", "~tilde", "~rabbit", "~", "~~r" .
        e:7 :k "" . <urn:x:1> :k 0 ."#;
    assert_gives("a.json", json, turtle);
    let windows = format!("\u{FEFF}{}\r\n", json.replace('\n', "\r\n"));
    assert_gives("A.JSON", windows, turtle);
}

#[test]
fn what_an_iri_cannot_hold_is_encoded() {
    assert_gives(
        "a.jsonl",
        r##"{"_id": "a> <b> \"{é}#1#2 5% %20", "k> \\ [x]": "x"}"##,
        r#"<https://e.org/a%3E%20%3Cb%3E%20%22%7Bé%7D#1%232%205%25%20%20>
           <https://v.org/k%3E%20%5C%20%5Bx%5D> "x" ."#,
    );
}

#[test]
fn json_with_a_context_is_json_ld() {
    let text = r#"{"@id": "urn:a", "n": "x", "@context": {"n": "urn:n"}}"#;
    assert_gives("a.json", text, "<urn:a> <urn:n> 'x' .");
    assert_gives("a.json", format!("[{text}]"), "<urn:a> <urn:n> 'x' .");
}

#[test]
fn the_later_entity_wins_across_files_and_spills() {
    let scratch = Scratch::new();
    let entity =
        |id, night| format!(r#"{{"n": {{"night": {night}}}, "_id": "{id}", "p": "}}\"]"}}"#);
    let all = |step, night| (0..30_000).step_by(step).map(move |id| entity(id, night));
    scratch.write("in/1.jsonl", all(1, 1).collect::<Vec<_>>().join("\r\n\r\n"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(gzip, "[{}]", all(2, 2).collect::<Vec<_>>().join(",")).unwrap();
    scratch.write("in/2.json.gz", gzip.finish().unwrap());
    scratch.write("in/3.csv", "_id,_deleted\nhttps://e.org/0,TRUE\n1,true\n");
    let run = scratch.run(&format!("publish in --to - --memory 1MiB {NAMES}"));
    let text = run.expect(0).stdout;
    let counts = ["\"1\"", "\"2\"", "\n"].map(|part| text.matches(part).count());
    assert_eq!(counts, [14_999, 14_999, 3 * 29_998]);
    scratch.json(&format!("publish in --to out.nt {NAMES}"));
    assert!(scratch.read("out.nt") == text);
}

#[test]
fn a_file_gets_each_statement_once_or_stays_as_it_was() {
    let scratch = Scratch::new();
    let line = "<https://e.org/a> <https://v.org/k> \"x\" <urn:g> .\n";
    scratch.write(
        "a.jsonl",
        r#"{"_id": "a", "k": ["x", "x"], "https://v.org/k": "x"}"#,
    );
    scratch.write("same.nq", line);
    scratch.write("none.json", r#"{"_id": "b", "_deleted": true}"#);
    scratch.write("bad.json", "[");
    for (sources, code) in [
        ("none.json a.jsonl", 0),
        ("a.jsonl same.nq", 0),
        ("none.json", 5),
        ("a.jsonl bad.json", 3),
    ] {
        let arguments = format!("publish {sources} --to out.nq --graph urn:g {NAMES}");
        scratch.run(&arguments).expect(code);
        assert_eq!(scratch.read("out.nq"), line);
    }
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    let turtle = r#"e:1 :name "Ann, \"A\"; x"; :zip%20code "007" . e:2 :name "two\nlines" ."#;
    let table = "name|id|zip code\r\"Ann, \"\"A\"\"; x\"|1|007\r\"two\nlines\"|2|\r";
    for (name, delimiter) in [
        ("a.csv", ","),
        ("a.csv", ";"),
        ("a.csv", "\t"),
        ("a.tsv", "\t"),
    ] {
        for text in [
            table.replace('\r', "\n"),
            table.trim_end().to_owned(),
            format!("\u{FEFF}{}", table.replace('\r', "\r\n||\r\n\r\n")),
            format!("sep=|\nPeople, 2024||\n\n{}", table.replace('\r', "||\n")),
            table.repeat(2),
            table.replace('|', "| ").replace("id", "ID"),
        ] {
            assert_gives(name, text.replace('|', delimiter), turtle);
        }
    }
}

#[test]
fn bad_records_are_named_with_their_place() {
    let good = r#"{"_id": "a", "k": 1}"#;
    for (bad, cause) in [
        (r#"{"k": 1}"#, "no _id"),
        (r#"{"_id": null}"#, "_id is empty"),
        (r#"{"_id": "a", "_id": "b"}"#, "second _id"),
        (r#"{"_id": "no:a"}"#, "--prefix no=IRI"),
        (r#"{"_id": "b", "no:k": 1}"#, "--prefix no=IRI"),
        (r#"{"_id": "b", "k": "~:no:a"}"#, "--prefix no=IRI"),
        (r#"{"_id": "b", "_deleted": "true"}"#, "true or false"),
        (r#"{"_id": "b", "k": 01}"#, "not JSON"),
        (r#"{"_id": "b", "k": [1,]}"#, "not JSON"),
        (r#"{"_id": "b", "k": "\ud800"}"#, "not JSON"),
        ("7", "JSON object"),
    ] {
        assert_refused("a.jsonl", format!("{good}\n{bad}\n"), ":2:", cause);
        assert_refused("a.json", format!("[{good},\n{bad}]"), ":2:", cause);
    }
    assert_refused("a.json", format!("[{good}\n"), ":2:", "cut off");
    assert_refused("a.json", format!("[{good}\n{good}]"), ":2:", "expected ','");
    assert_refused("a.jsonl", format!("{good}{good}"), ":1:", "end of the line");
    assert_refused("a.csv", "key,k\n1,2", ":1:", "--id-column");
    assert_refused("a.csv", "id,k\n1,2\n,3", ":3:", "no id");
    assert_refused("a.csv", "id,k\n1,2,5", ":2:", "no header");
    assert_refused("a.csv", "id,k\n1,2\nSource: us", ":3:", "prefix");
    assert_refused("a.csv", "id,k\n1,2\nDraft", ":3:", "1 of the header's 2");
    assert_refused("a.csv", "id,k\n1,2\nTotal,2", ":3:", "row of totals");
    assert_refused("a.csv", "id,k\n1,\"2\n3,4", ":2:", "not closed");
    assert_refused("a.csv", "a,b\nid,k\n1,2", ":1:", "above the header");
    assert_refused("a.csv", b"id,k\n1,caf\xE9", ":2:", "not UTF-8");

    let scratch = Scratch::new();
    scratch.write(
        "a.jsonl",
        format!("{good}\n{{\"_id\": \"b\", \"k\": 1, x}}"),
    );
    scratch.run("check a.jsonl").expect(3).says("--base");
    let report = scratch.json(&format!("check a.jsonl --skip-invalid {NAMES}"));
    assert_eq!([&report["read"], &report["rejected"]], [1, 1]);
}
