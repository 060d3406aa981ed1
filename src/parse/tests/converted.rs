//! RDF/XML and JSON-LD.

use super::*;
use Format::{JsonLd, RdfXml};

fn xml(doctype: &str, body: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>{doctype}\n\
         <rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\" xmlns:e=\"a:\">\n\
         <rdf:Description rdf:about=\"a:s\">\n{body}\n</rdf:Description></rdf:RDF>"
    )
}

#[test]
fn xml_text_is_read_as_xml_defines_it() {
    let text = xml("", "<e:p>a\nb<!-- c --> <![CDATA[<&>]]>&#13;</e:p>").replace('\n', "\r\n");
    let reading = read_with(RdfXml, text, &ReadOptions::default()).unwrap();
    assert_eq!(reading.lines, [r#"<a:s> <a:p> "a\nb <&>\r" ."#]);
    assert_eq!(reading.summary.prefixes["e"], "a:");
}

#[test]
fn cut_off_xml_is_an_error() {
    let text = xml("", "<e:p>1</e:p><e:p>2</e:p>");
    for len in 0..text.len() {
        assert!(
            collect(&[source(RdfXml, &text[..len])], &skipping(), 1).is_err(),
            "{len}"
        );
    }
}

#[test]
fn terms_from_xml_are_judged_at_their_line() {
    let body = "<e:p rdf:resource='a:b#c#d'/>\n  <e:p rdf:resource='a:x&gt; &lt;a:g'/>\n\
                <e:p xml:lang='en &lt;a:g&gt;'>x</e:p>";
    assert_refused(RdfXml, xml("", body), &["input:5:3", "cannot hold '>'"]);
    let reading = read_with(RdfXml, xml("", body), &skipping()).unwrap();
    assert_eq!(reading.lines, ["<a:s> <a:p> <a:b#c#d> ."]);
    assert_eq!(reading.summary.first_doubtful[0].position.line, 4);
    assert_eq!(reading.summary.rejected, 2);
    assert_refused(RdfXml, xml("", "<e:p>\n</e:q>"), &["input:5:1"]);
}

#[test]
fn entities_expand_within_limits() {
    let doctype =
        "<!DOCTYPE rdf:RDF [ <!ENTITY a 'a:'> <!-- <!ENTITY b 'no'> --> <!ENTITY b \"&a;b\"> ]>";
    assert_eq!(
        lines(RdfXml, xml(doctype, "<e:p rdf:resource='&b;c'/>")),
        ["<a:s> <a:p> <a:bc> ."]
    );

    let tenfold = |levels: usize| {
        let level = |n| format!("<!ENTITY e{} '{}'>", n + 1, format!("&e{n};").repeat(10));
        format!(
            "<!DOCTYPE x [<!ENTITY e0 'ha'>{}]>",
            (0..levels).map(level).collect::<String>()
        )
    };
    assert_refused(
        RdfXml,
        xml(&tenfold(9), "<e:p>&e9;</e:p>"),
        &["limit of 1 MiB"],
    );
    let many = format!("<e:p>{}</e:p>", "&e5;".repeat(100));
    assert_refused(RdfXml, xml(&tenfold(5), &many), &["100 times"]);
    let external = "<!DOCTYPE x [<!ENTITY e SYSTEM 'other.xml'>]>";
    assert_refused(RdfXml, xml(external, ""), &["external entities"]);
}

#[test]
fn nesting_has_limits() {
    let deep = xml("", &"<e:p rdf:parseType='Resource'>".repeat(10_001));
    assert_fails(
        crate::check(&[source(RdfXml, deep)], &skipping(), &Default::default()),
        &["limit of 10000"],
    );
    let nested = |depth| format!("{}1{}", "{\"a:p\":".repeat(depth), "}".repeat(depth));
    assert_eq!(lines(JsonLd, nested(128)).len(), 128);
    assert_refused(JsonLd, nested(129), &["limit of 128"]);
}

#[test]
fn written_labels_stay_and_anonymous_ones_are_the_same_each_time() {
    let label = "a0123456789abcdef0123456789abcde";
    let expected = [
        format!("<a:s> <a:p> _:{label} ."),
        "<a:s> <a:p> _:z_0n1 .".into(),
    ];
    let body = format!("<e:p rdf:nodeID='{label}'/><e:p rdf:parseType='Resource'/>");
    assert_eq!(lines(RdfXml, xml("", &body)), expected);
    let json = format!(r#"{{"@id": "a:s", "a:p": [{{"@id": "_:{label}"}}, {{}}]}}"#);
    assert_eq!(lines(JsonLd, json), expected);
    assert_eq!(
        lines(JsonLd, r#"{"@id": "_:a b", "a:p": "x"}"#),
        [r#"_:z_0x161120162 <a:p> "x" ."#]
    );
}

#[test]
fn json_ld_keeps_graphs_and_doubtful_terms() {
    let text = r#"{"@graph": {"@id": "e:s", "e:p": {"@id": "e:b#c#d"}, "unmapped": 1,
                   "e:q": {"@value": "x", "@language": "AR", "@direction": "rtl"}},
                   "@id": "e:g", "@context": {"e": "a:"}}"#;
    let reading = read_with(JsonLd, text, &ReadOptions::default()).unwrap();
    let expected = [
        "<a:s> <a:p> <a:b#c#d> <a:g> .",
        "<a:s> <a:q> \"x\"@ar--rtl <a:g> .",
    ];
    assert_eq!(
        (reading.lines, reading.summary.doubtful),
        (expected.map(String::from).into(), 1)
    );
    assert_refused(JsonLd, r#"{"@id": "s", "a:p": 1}"#, &["--base"]);
    assert_refused(JsonLd, "{\"@id\": \"a:s\",\n \"a:p\": 1,}", &["input:2:"]);
    assert_refused(JsonLd, r#"[{"@id": "a:s", "a:p": 1}"#, &["input:1:"]);
}

#[test]
fn large_json_ld_is_read_in_pieces() {
    let node = format!(
        "{{\"@id\": \"a:s\", \"p\": [\"],\\\"{}\", {{}}]}},\n",
        "x".repeat(9000)
    );
    let nodes = node.repeat(1000);
    let read =
        |text: String| crate::check(&[source(JsonLd, text)], &skipping(), &Default::default());
    let graph = |end| format!("{{\"@context\": {{\"@vocab\": \"a:\"}}, \"@graph\": [{nodes}{end}");
    assert_eq!(read(graph("{}]}")).unwrap().read, 2000);
    assert_fails(read(graph("{?}]}")), &["input:1001:2"]);
    assert_fails(read(graph("{}], \"@id\": \"a:g\"}")), &["a key follows"]);
    let array = format!("[{}{{}}]", node.replace("\"p\"", "\"a:p\"").repeat(100));
    assert_eq!(read(array).unwrap().read, 200);
}

#[test]
fn pieces_of_json_ld_keep_their_order_on_any_number_of_threads() {
    let padding = " ".repeat(9000);
    let nodes = String::from_iter((0..1000).map(|id| format!("{{\"a:p\": \"{id}\"}},{padding}\n")));
    let read = |end, threads| {
        let sources = [source(JsonLd, format!("[{nodes}{end}]"))];
        collect(&sources, &ReadOptions::default(), threads)
    };
    let lines = read("{}".to_owned(), 3).unwrap().lines;
    assert_eq!(lines, read("{}".to_owned(), 1).unwrap().lines);
    let values = Vec::from_iter(lines.iter().map(|line| line.split('"').nth(1).unwrap()));
    assert_eq!(values, Vec::from_iter((0..1000).map(|id| id.to_string())));
    assert_fails(read(format!("{{?}},{nodes}{{?}}"), 3), &["input:1001:2"]);
}

#[test]
fn all_below_an_undefined_key_is_ignored() {
    let text =
        |iri| format!(r#"{{"@id": "{iri}", "a:p": "x", "other": {{"@id": "a:t", "a:p": "y"}}}}"#);
    assert_eq!(lines(JsonLd, text("a:s")), [r#"<a:s> <a:p> "x" ."#]);
    assert_refused(JsonLd, text("a:b#c#d"), &["\"other\"", "a:b#c#d"]);
}

#[test]
fn json_ld_of_any_shape_gives_statements_or_an_error() {
    #[rustfmt::skip]
    const KEYS: &[&str] = &[
        "@id", "@type", "@value", "@language", "@list", "@set", "@graph", "@included", "@reverse",
        "@index", "@nest", "@context", "@container", "a:p", "a:p", "a:q", "term",
    ];
    fn value(random: &mut fastrand::Rng, depth: u8) -> String {
        let count = random.usize(..4);
        match random.u8(if depth == 0 {
            3..6
        } else if depth < 4 {
            0..6
        } else {
            0..2
        }) {
            0 => random
                .choice(["1", "null", "true", "\"_:b\"", "\"a:o\""])
                .unwrap()
                .into(),
            1 => format!("{:?}", random.choice(KEYS).unwrap()),
            2 => format!(
                "[{}]",
                Vec::from_iter((0..count).map(|_| value(random, depth + 1))).join(",")
            ),
            _ => {
                let member = |_| {
                    format!(
                        "{:?}:{}",
                        random.choice(KEYS).unwrap(),
                        value(random, depth + 1)
                    )
                };
                format!("{{{}}}", Vec::from_iter((0..count).map(member)).join(","))
            }
        }
    }
    let texts = (0..3000).map(|seed| value(&mut fastrand::Rng::with_seed(seed), 0));
    let valid = texts.filter(|text| collect(&[source(JsonLd, text)], &skipping(), 1).is_ok());
    assert!(valid.count() > 300);
}
