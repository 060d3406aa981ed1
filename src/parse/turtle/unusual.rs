//! Hands a unit that the lane did not take to oxttl: RDF 1.2 syntax, and errors.
//!
//! The unit is first spelt out with canonical terms. So oxttl needs no prefixes, and its lenient
//! mode, which doubtful terms need, meets no term that has not been checked.

use super::lane::Lane;
use super::tokens::Name;
use crate::parse::fault::{Kind, Parsed, too_deep, too_long};
use crate::parse::terms::{write_node, write_triple};
use crate::parse::{MAX_NESTING, MAX_STATEMENT, MAX_TRIPLE_NESTING};
use foldhash::HashMap;
use oxrdf::{BlankNodeRef, Term, Triple};
use oxttl::TurtleParser;

/// Put before every label, to tell it from the hexadecimal ones that oxttl makes up.
const WRITTEN: char = 'w';

/// Each with the change that it makes to the depth of brackets and of triple terms.
#[rustfmt::skip]
const PUNCTUATION: &[(&[u8], isize, isize)] = &[
    (b"<<(", 1, 1), (b")>>", -1, -1), (b"<<", 1, 1), (b">>", -1, -1), (b"{|", 1, 0), (b"|}", -1, 0),
    (b"[", 1, 0), (b"]", -1, 0), (b"(", 1, 0), (b")", -1, 0),
    (b"~", 0, 0), (b",", 0, 0), (b";", 0, 0), (b">", 0, 0),
];

/// A unit as a statement of its own.
#[derive(Default)]
struct Spelling {
    text: Vec<u8>,
    /// Where each token starts, here and in the input.
    starts: Vec<(usize, usize)>,
}

impl Spelling {
    fn mark_label(&mut self, term_start: usize) {
        if self.text[term_start..].starts_with(b"_:") {
            self.text.insert(term_start + 2, WRITTEN as u8);
        }
    }

    fn input_offset(&self, offset: u64) -> usize {
        let after = (self.starts).partition_point(|&(start, _)| start as u64 <= offset);
        self.starts[after.saturating_sub(1)].1
    }
}

impl Lane<'_> {
    pub fn unusual_unit(&mut self) -> Parsed {
        let unit_offset = self.offset + self.tokens.scanner.at as u64;
        let mut spelling = self.spell_unit()?;
        // A statement that goes on gets one more triple, which shows its subject and predicate.
        let (ending, goes_on): (&[u8], _) = match self.tokens.scanner.peek() {
            b',' => (b", 0 .\n", true),
            b';' => (b"; a 0 .\n", true),
            _ => (b".\n", false),
        };
        spelling.text.extend_from_slice(ending);
        let parser = TurtleParser::new().lenient().for_slice(&spelling.text);
        let mut triples: Vec<_> = parser.collect::<Result<_, _>>().map_err(|error| {
            let at = spelling.input_offset(error.location().start.offset);
            Kind::Invalid.at(at, error.message().to_owned())
        })?;
        let last = triples.pop_if(|_| goes_on);

        let labels = self.tokens.scanner.rules.labels;
        let mut numbers = HashMap::default();
        let mut label = |node: BlankNodeRef<'_>, out: &mut Vec<u8>| {
            if let Some(written) = node.as_str().strip_prefix(WRITTEN) {
                out.extend_from_slice(b"_:");
                return out.extend_from_slice(written.as_bytes());
            }
            let next = numbers.len() as u64;
            let index = *numbers.entry(node.unique_id()).or_insert(next);
            labels.fresh(unit_offset, index, out);
        };
        for triple in &triples {
            let start = self.batch.built.len();
            let object = write_triple(triple.as_ref(), &mut label, &mut self.batch.built);
            self.emit(start, object, has_blank_object(triple))?;
        }
        if let Some(last) = last {
            self.heads.clear();
            write_node(last.subject.as_ref(), &mut label, &mut self.heads);
            self.end_subject();
            write_node(last.predicate.as_ref().into(), &mut label, &mut self.heads);
            self.heads.push(b' ');
        }
        self.end_unit()
    }

    /// Reads up to the punctuation that ends the unit.
    fn spell_unit(&mut self) -> Parsed<Spelling> {
        let mut spelling = Spelling::default();
        spelling.text.extend_from_slice(&self.heads);
        spelling.mark_label(0);
        let (mut depth, mut triple_depth) = (0, 0);
        loop {
            let first = self.tokens.next();
            let scanner = &mut self.tokens.scanner;
            let (start, at) = (spelling.text.len(), scanner.at);
            spelling.starts.push((start, at));
            let is_dot = first == b'.' && !scanner.peek_at(1).is_ascii_digit();
            if is_dot || first == b'}' || (depth <= 0 && matches!(first, b',' | b';')) {
                return Ok(spelling);
            }
            match PUNCTUATION.iter().find(|(token, ..)| scanner.eat(token)) {
                Some((token, deeper, triple_deeper)) => {
                    spelling.text.extend_from_slice(token);
                    depth += deeper;
                    triple_depth += triple_deeper;
                }
                None => match self.tokens.term(&mut spelling.text)? {
                    Name::Term => spelling.mark_label(start),
                    Name::Keyword(word @ b"a") => spelling.text.extend_from_slice(word),
                    Name::Keyword(word) => {
                        let word = String::from_utf8_lossy(word);
                        let message = format!("{word} is not a term; it lacks quotes or a prefix");
                        return Err(Kind::Invalid.at(at, message));
                    }
                },
            }
            spelling.text.push(b' ');
            if spelling.text.len() > MAX_STATEMENT {
                return Err(Kind::Fatal.at(at, too_long("with its names in full, this value")));
            }
            if depth > MAX_NESTING as isize {
                return Err(too_deep(at, "brackets", MAX_NESTING));
            }
            if triple_depth > MAX_TRIPLE_NESTING as isize {
                return Err(too_deep(at, "triple terms", MAX_TRIPLE_NESTING));
            }
        }
    }
}

fn has_blank_object(triple: &Triple) -> bool {
    match &triple.object {
        Term::Triple(inner) => inner.subject.is_blank_node() || has_blank_object(inner),
        object => object.is_blank_node(),
    }
}
