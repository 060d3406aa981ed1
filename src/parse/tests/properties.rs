//! Seeded random documents, whole and damaged, held against oxttl and against other chunk sizes.

use crate::Format;
use crate::parse::oracle::{agrees_with_oxttl, chunks_change_nothing};
use fastrand::Rng;

#[rustfmt::skip]
const IRIS: &[&str] = &[
    "<http://example.org/a>", "<https://example.org:8080/b?c=d#e>", "<urn:x:é%41>", "<a:\\u00E9>",
    "<http://user@example.org/>", "<http://[::1]/x>", "<x://>", "<http://example.org/東京/\u{1F600}>",
    "<http://example.org/a/rather/long/path/that/does/not/fit/in/one/vector/of/64/bytes#and-more>",
];
const BLANK_NODES: &[&str] = &["_:a", "_:b.c", "_:0", "_:é", "_:z_0_a", "_:z_0n0"];
#[rustfmt::skip]
const LITERALS: &[&str] = &[
    r#""""#, r#""a . b""#, r#""\"\\\n""#, r#""\u0041\U0001F600\u0000\'""#, "\"\t\u{7F}\u{FFFE}\u{FF01}\"",
    r#""x"@en"#, r#""x"@EN-gb"#, r#""x"@zh-hant"#, r#""x"@ar--rtl"#, r#""x" @de-CH-1996"#,
    r#""1"^^<http://www.w3.org/2001/XMLSchema#string>"#, r#""1"^^<urn:x:thing>"#, r##""# <""##,
];
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "e:a", "e:", ":b.c", "e:0:1", r"e:\.\,x\.", "e:%41", "é.f:é", "h:80", "<rel>", "<../up#x>", "<>",
];
#[rustfmt::skip]
const TERSE_VALUES: &[&str] = &[
    "1", "-1.50", "+.5e-3", "1.E2", "true", "'s\"'", "'''a''b'''", "\"\"\"one .\n<a:b> }\r\n\"\"\"",
    "\"7\"^^e:t", "()", "[]", "[ ]",
];
#[rustfmt::skip]
const DIRECTIVES: &[&str] = &[
    "@prefix e: <urn:one:> .", "PREFIX e: <two/>", "@base <http://example.com/x/y> .", "base <z/>",
    "VERSION \"1.2\"", "@prefix : <http://example.org/#>.",
];
const SPACES: &[&str] = &[" ", " ", " ", "\n", "\r\n", "\t", "\r", " # a ' remark .\n"];
const DAMAGE: &[u8] = b"\"'<>\\#%@^_:.,;[](){}|~ \n\r-e0\0\xC3\xEF";

struct Writer {
    random: Rng,
    text: String,
}

impl Writer {
    fn pick(&mut self, lists: &[&[&str]]) {
        let list = self.random.choice(lists).unwrap();
        self.text += self.random.choice(*list).unwrap();
    }

    fn token(&mut self, lists: &[&[&str]]) {
        self.pick(lists);
        self.pick(&[SPACES]);
    }

    fn line_triple(&mut self) {
        let gaps: &[&str] = &[" ", " ", " ", " ", " ", "\t", "  "];
        for lists in [&[IRIS, IRIS, BLANK_NODES][..], &[gaps], &[IRIS], &[gaps]] {
            self.pick(lists);
        }
        if self.random.u8(..10) == 0 {
            self.text += "<<( ";
            self.line_triple();
            self.text += " )>>";
        } else {
            self.pick(&[IRIS, BLANK_NODES, LITERALS, LITERALS]);
        }
    }

    fn line(&mut self, has_graphs: bool) {
        self.line_triple();
        if has_graphs && self.random.bool() {
            self.text += " ";
            self.pick(&[IRIS, BLANK_NODES]);
        }
        self.pick(&[&[" .\n"], &[" .\r\n", ".\n", " .\r", " . # remark\n\n"]]);
    }

    fn object(&mut self, depth: u8) {
        match self.random.u8(..if depth < 3 { 14 } else { 11 }) {
            0..11 => self.token(&[IRIS, NAMES, BLANK_NODES, LITERALS, TERSE_VALUES]),
            11 => self.within("[", "]", |writer| writer.properties(depth + 1)),
            12 => self.within("(", ")", |writer| {
                (0..2).for_each(|_| writer.object(depth + 1))
            }),
            _ => self.within("<<", ">>", Self::line_triple),
        }
    }

    fn within(&mut self, open: &str, close: &str, content: impl FnOnce(&mut Self)) {
        self.token(&[&[open]]);
        content(self);
        self.text += " ";
        self.token(&[&[close]]);
    }

    fn properties(&mut self, depth: u8) {
        self.token(&[IRIS, NAMES, &["a"]]);
        loop {
            self.object(depth);
            match self.random.u8(..20) {
                0 => self.token(&[&["~", "~ e:r", "~ _:a"]]),
                1 if depth < 3 => self.within("{|", "|}", |writer| writer.properties(depth + 1)),
                _ => {}
            }
            match self.random.u8(..5) {
                0 => self.token(&[&[","]]),
                1 => {
                    self.token(&[&[";", ";;"]]);
                    return self.properties(depth);
                }
                _ => return self.token(&[&["", "", ";"]]),
            }
        }
    }

    fn statement(&mut self) {
        match self.random.u8(..10) {
            0 => self.within("[", "]", |writer| writer.properties(1)),
            1 => self.within("(", ")", |writer| writer.object(1)),
            2 => self.within("<<", ">>", Self::line_triple),
            _ => self.token(&[IRIS, NAMES, BLANK_NODES, &["[]", "()"]]),
        }
        self.properties(0);
        self.token(&[&["."]]);
    }

    fn block(&mut self, has_graphs: bool) {
        match self.random.u8(..6) {
            0 => self.token(&[DIRECTIVES]),
            1 | 2 if has_graphs => {
                self.token(&[NAMES, &["", "GRAPH e:g", "_:a", "[]", "graph []"]]);
                self.within("{", "}", |writer| (0..3).for_each(|_| writer.statement()));
            }
            _ => self.statement(),
        }
    }
}

fn document(format: Format, seed: u64) -> (Vec<u8>, Rng) {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        text: String::new(),
    };
    if matches!(format, Format::Turtle | Format::TriG) {
        writer.text += "@prefix e: <urn:e:> . PREFIX : <#> prefix é.f: <a:> PREFIX h: <x://h:>\n";
        (0..4).for_each(|_| writer.block(format == Format::TriG));
    } else {
        (0..6).for_each(|_| writer.line(format == Format::NQuads));
    }
    (writer.text.into_bytes(), writer.random)
}

fn hold_to_properties(format: Format) {
    let mut valid = 0;
    for seed in 0..150 {
        let (mut text, mut random) = document(format, seed);
        for _ in 0..3 {
            valid += usize::from(agrees_with_oxttl(format, &text));
            chunks_change_nothing(format, &text, random.usize(1..120), random.usize(1..4));
            let at = random.usize(..text.len());
            let damage = random.choice(DAMAGE).filter(|_| random.u8(..4) > 0);
            text.splice(at..at + random.usize(..2), damage.copied());
        }
    }
    assert!((100..400).contains(&valid), "{valid} of 450 were valid");
}

#[test]
fn n_triples() {
    hold_to_properties(Format::NTriples);
}

#[test]
fn n_quads() {
    hold_to_properties(Format::NQuads);
}

#[test]
fn turtle() {
    hold_to_properties(Format::Turtle);
}

#[test]
fn trig() {
    hold_to_properties(Format::TriG);
}
