//! The vocabulary of generated dumps, and how their statements are written.
//!
//! Literals are spelt as stores give them back, and a value's next version always differs from it.

/// A prefix and its namespace.
type Space = (&'static str, &'static str);
type Name = (Space, &'static str);

const RESOURCE: Space = ("r:", "http://example.org/item/");
const TERMS: Space = ("o:", "http://data.example.org/ontology/");
const SCHEMA: Space = ("schema:", "http://schema.org/");
const DCT: Space = ("dct:", "http://purl.org/dc/terms/");
const RDF: Space = ("rdf:", "http://www.w3.org/1999/02/22-rdf-syntax-ns#");
const RDFS: Space = ("rdfs:", "http://www.w3.org/2000/01/rdf-schema#");
const XSD: Space = ("xsd:", "http://www.w3.org/2001/XMLSchema#");
pub const PREFIXES: [Space; 7] = [RESOURCE, TERMS, SCHEMA, DCT, RDF, RDFS, XSD];

#[derive(Clone, Copy)]
pub enum Kind {
    Class,
    Link,
    Page,
    /// So many words of a script, with a language tag or none.
    Words(u64, usize, &'static str),
    Quotation,
    Identifier,
    Integer,
    Decimal,
    Date,
    DateTime,
}

pub const PROPERTIES: [(Name, Kind); 20] = [
    ((RDF, "type"), Kind::Class),
    ((RDFS, "label"), Kind::Words(2, 0, "@en")),
    ((RDFS, "label"), Kind::Words(2, 1, "@fr")),
    ((RDFS, "label"), Kind::Words(2, 2, "@ru")),
    ((RDFS, "label"), Kind::Words(1, 3, "@ja")),
    ((SCHEMA, "description"), Kind::Words(12, 0, "@en")),
    ((SCHEMA, "alternateName"), Kind::Words(1, 4, "@ar")),
    ((RDFS, "comment"), Kind::Quotation),
    ((DCT, "identifier"), Kind::Identifier),
    ((SCHEMA, "url"), Kind::Page),
    ((DCT, "created"), Kind::Date),
    ((DCT, "modified"), Kind::DateTime),
    ((TERMS, "population"), Kind::Integer),
    ((TERMS, "area"), Kind::Decimal),
    ((DCT, "subject"), Kind::Class),
    ((DCT, "isPartOf"), Kind::Link),
    ((DCT, "creator"), Kind::Link),
    ((SCHEMA, "location"), Kind::Link),
    ((SCHEMA, "mentions"), Kind::Link),
    ((RDFS, "seeAlso"), Kind::Link),
];

/// What links a subject to its groups. Those at even places are trees, the others lists.
const ANCHORS: [&str; 4] = ["address", "author", "birthPlace", "contributor"];

/// Sixteen letters of each script.
const ALPHABETS: [&str; 5] = [
    "etaoinshrdlcumwp",
    "eaisnrtoluéèçdmp",
    "оеаинтсрвлкмдпуя",
    "東京山川学国のかみなにタルスンア",
    "المدينكتبسروقهعش",
];

/// A well-spread number for each pair, and another for each `index`.
pub fn mix(seed: u64, index: u64) -> u64 {
    let stir = |x: u64| (x ^ (x >> 31)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let x = stir(stir(stir(seed.wrapping_add(1)) ^ index));
    x ^ (x >> 29)
}

#[derive(Clone, Copy)]
pub struct Value {
    pub dice: u64,
    /// How often its slot has changed.
    pub version: u64,
}

impl Value {
    /// A number below `bound` that differs from that of the version before.
    fn pick(self, bound: u64) -> u64 {
        ((self.dice >> 8) + self.version) % bound
    }
}

pub struct Writer {
    pub text: Vec<u8>,
    is_terse: bool,
    resources: u64,
    seed: u64,
    /// Each letter as UTF-8, padded, with its length.
    alphabets: [Vec<([u8; 4], usize)>; 5],
    subject: Vec<u8>,
    /// What follows the object of a line, or the last object of a Turtle statement.
    ending: Vec<u8>,
    /// What stands before the next predicate in Turtle.
    separator: &'static str,
}

impl Writer {
    const WORDS: u64 = 1 << 20;

    pub fn new(seed: u64, resources: u64, is_terse: bool) -> Self {
        let encode = |letter: char| {
            let mut bytes = [0; 4];
            let len = letter.encode_utf8(&mut bytes).len();
            (bytes, len)
        };
        Self {
            text: Vec::new(),
            is_terse,
            resources: resources.max(1000),
            seed,
            alphabets: ALPHABETS.map(|letters| letters.chars().map(encode).collect()),
            subject: Vec::new(),
            ending: Vec::new(),
            separator: "",
        }
    }

    pub fn begin_subject(&mut self, number: u64, graph: Option<u64>) {
        let graph = graph.map(|graph| format!("<http://data.example.org/graph/{graph}>"));
        let ending = match (graph, self.is_terse) {
            (Some(graph), true) => {
                self.push(&format!("{graph} {{\n"));
                " .\n}\n".to_owned()
            }
            (Some(graph), false) => format!(" {graph} .\n"),
            (None, _) => " .\n".to_owned(),
        };
        self.ending = ending.into_bytes();
        let start = self.text.len();
        self.resource(number);
        self.subject = self.text[start..].to_vec();
        if !self.is_terse {
            self.text.truncate(start);
        }
        self.separator = " ";
    }

    pub fn end_subject(&mut self) {
        if self.is_terse {
            self.text.extend_from_slice(&self.ending);
        }
    }

    pub fn property(&mut self, index: usize, value: Value) {
        let (predicate, kind) = PROPERTIES[index];
        self.statement(None, predicate, |writer| writer.value(kind, value));
    }

    /// Five statements: a tree of two blank nodes, or a list of two.
    pub fn group(&mut self, part: usize, [outer, inner]: [u64; 2], values: [Value; 3]) {
        let anchor = (SCHEMA, ANCHORS[part]);
        let is_list = part % 2 == 1;
        if is_list && self.is_terse {
            return self.statement(None, anchor, |writer| {
                for (before, value) in ["( ", " "].into_iter().zip(values) {
                    writer.push(before);
                    writer.value(Kind::Link, value);
                }
                writer.push(" )");
            });
        }
        self.nest(None, anchor, outer, |writer| {
            let mut leaf = |node, predicate, kind, value| {
                writer.statement(Some(node), predicate, |writer| writer.value(kind, value));
            };
            if is_list {
                leaf(outer, (RDF, "first"), Kind::Link, values[0]);
                leaf(inner, (RDF, "first"), Kind::Link, values[1]);
                writer.nest(Some(outer), (RDF, "rest"), inner, |writer| {
                    writer.statement(Some(inner), (RDF, "rest"), |w| w.name((RDF, "nil"), |_| ()));
                });
            } else {
                leaf(outer, (SCHEMA, "name"), Kind::Words(2, 0, ""), values[0]);
                leaf(outer, (SCHEMA, "position"), Kind::Integer, values[1]);
                writer.nest(Some(outer), (SCHEMA, "geo"), inner, |writer| {
                    let elevation = |writer: &mut Self| writer.value(Kind::Decimal, values[2]);
                    writer.statement(Some(inner), (SCHEMA, "elevation"), elevation);
                });
            }
        });
    }

    /// A statement whose object is a blank node, and those about that node.
    fn nest(&mut self, node: Option<u64>, predicate: Name, object: u64, about: impl Fn(&mut Self)) {
        if !self.is_terse {
            self.statement(node, predicate, |writer| writer.label(object));
            return about(self);
        }
        self.statement(node, predicate, |writer| {
            writer.separator = "[ ";
            about(writer);
            writer.push(" ]");
        });
    }

    /// A statement about a blank node, or else about the subject.
    fn statement(&mut self, node: Option<u64>, predicate: Name, object: impl FnOnce(&mut Self)) {
        if self.is_terse {
            self.push(self.separator);
            self.separator = " ;\n    ";
        } else {
            match node {
                Some(label) => self.label(label),
                None => self.text.extend_from_slice(&self.subject),
            }
            self.push(" ");
        }
        self.name(predicate, |_| ());
        self.push(" ");
        object(self);
        if !self.is_terse {
            self.text.extend_from_slice(&self.ending);
        }
    }

    fn value(&mut self, kind: Kind, value: Value) {
        match kind {
            Kind::Class => self.name((TERMS, "Class"), |w| w.number(value.pick(60), 1)),
            Kind::Link => self.resource(value.pick(self.resources)),
            Kind::Page => {
                self.push("<https://www.example.com/wiki/");
                self.words(1, 0, value);
                self.push("_%28");
                self.number(value.dice % 2000, 1);
                self.push("%29>");
            }
            Kind::Words(count, script, tag) => {
                self.push("\"");
                self.words(count, script, value);
                self.push("\"");
                self.push(tag);
            }
            Kind::Quotation => {
                self.push("\"From \\\"");
                self.words(3, 0, value);
                self.push(["\\\".\\nSee above.\"", "\\\" \\\\ 🙂\""][value.dice as usize % 2]);
            }
            Kind::Identifier => {
                self.push("\"");
                self.number(value.pick(1 << 50), 16);
                self.push("-");
                self.number(mix(value.dice, 0), 20);
                self.push("\"");
            }
            Kind::Integer => self.typed("integer", |w| w.number(value.pick(1_000_000), 1)),
            Kind::Decimal => self.typed("decimal", |writer| {
                writer.number(value.pick(10_000), 1);
                writer.push(".");
                writer.number(value.dice % 9 + 1, 1);
            }),
            Kind::Date => self.typed("date", |writer| writer.date(value.pick(40_000))),
            Kind::DateTime => self.typed("dateTime", |writer| {
                writer.date(38_000 + value.pick(2000));
                for (before, bound, shift) in [("T", 24, 0), (":", 60, 20), (":", 60, 40)] {
                    writer.push(before);
                    writer.number((value.dice >> shift) % bound, 2);
                }
                writer.push("Z");
            }),
        }
    }

    /// Words of which a few are common and most are rare. The first holds the version.
    fn words(&mut self, count: u64, script: usize, value: Value) {
        self.word(script, value.pick(Self::WORDS));
        for index in 1..count {
            let dice = mix(value.dice, index);
            self.text.push(b' ');
            self.word(script, (dice % Self::WORDS) >> (dice >> 60));
        }
    }

    fn word(&mut self, script: usize, number: u64) {
        let dice = mix(0, number);
        // Neighbouring numbers differ in their first letter.
        let letters = dice << 4 | (number % 16);
        for place in 0..3 + (dice >> 61) {
            let (bytes, len) = self.alphabets[script][(letters >> (4 * place)) as usize % 16];
            self.text.extend_from_slice(&bytes);
            self.text.truncate(self.text.len() - 4 + len);
        }
    }

    fn date(&mut self, day: u64) {
        self.number(1900 + day / 336, 4);
        self.push("-");
        self.number(1 + day / 28 % 12, 2);
        self.push("-");
        self.number(1 + day % 28, 2);
    }

    fn typed(&mut self, datatype: &'static str, lexical: impl FnOnce(&mut Self)) {
        if self.is_terse && matches!(datatype, "integer" | "decimal") {
            return lexical(self);
        }
        self.push("\"");
        lexical(self);
        self.push("\"^^");
        self.name((XSD, datatype), |_| ());
    }

    fn resource(&mut self, number: u64) {
        // An odd factor makes the numbers look random and keeps them distinct.
        let id = (number ^ self.seed).wrapping_mul(0x9E37_79B9_7F4B) % (1 << 40);
        self.name((RESOURCE, "Q"), |writer| writer.number(id, 1));
    }

    fn name(&mut self, ((prefix, namespace), local): Name, suffix: impl FnOnce(&mut Self)) {
        if self.is_terse {
            self.push(prefix);
        } else {
            self.push("<");
            self.push(namespace);
        }
        self.push(local);
        suffix(self);
        if !self.is_terse {
            self.push(">");
        }
    }

    fn label(&mut self, label: u64) {
        self.push("_:b");
        self.number(label, 1);
    }

    fn number(&mut self, mut number: u64, min_digits: usize) {
        let (mut digits, mut start) = ([b'0'; 20], 20);
        while number > 0 {
            start -= 1;
            digits[start] += (number % 10) as u8;
            number /= 10;
        }
        (self.text).extend_from_slice(&digits[start.min(20 - min_digits)..]);
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }
}
