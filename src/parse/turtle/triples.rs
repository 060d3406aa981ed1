//! Statements, with their `[ ]` and `( )`. Nesting is kept in frames, so it needs no call stack.

use super::lane::{Expect, Graph, Lane};
use super::tokens::Name;
use crate::parse::MAX_NESTING;
use crate::parse::batch::span;
use crate::parse::fault::{Kind, Parsed, too_deep};
use crate::statement::Statement;

const FIRST: &[u8] = b"<http://www.w3.org/1999/02/22-rdf-syntax-ns#first> ";
const REST: &[u8] = b"<http://www.w3.org/1999/02/22-rdf-syntax-ns#rest> ";
const NIL: &[u8] = b"<http://www.w3.org/1999/02/22-rdf-syntax-ns#nil>";

/// The most that a batch may grow to between two chances to pause. It keeps offsets within 32 bits.
const MAX_BUILT: usize = 1 << 30;

/// A subject whose values are being read, as offsets in the lane's `heads`.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    start: usize,
    pub subject_end: usize,
    within: Within,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Within {
    #[default]
    Statement,
    Brackets,
    List,
}

/// What to read next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    Predicate,
    Object,
    Punctuation,
    /// The punctuation that ends the unit.
    End,
    Nothing,
}

impl Lane<'_> {
    /// Starts a unit at its first token.
    #[inline]
    pub fn begin_unit(&mut self) -> Parsed<Next> {
        Ok(match (self.expect, self.tokens.scanner.peek()) {
            (Expect::Statement, b'}') | (Expect::Predicate, b';' | b'.' | b'}') => Next::End,
            (Expect::Statement, _) => self.subject()?,
            (Expect::Predicate, _) => Next::Predicate,
            (Expect::Object, _) => Next::Object,
        })
    }

    /// Reads on to the end of the unit, or until its brackets make the batch overflow.
    #[inline]
    pub fn read_on(&mut self, mut next: Next) -> Parsed<Next> {
        loop {
            next = match next {
                Next::Predicate => {
                    self.heads.truncate(self.frame.subject_end);
                    self.tokens.predicate(&mut self.heads)?;
                    self.heads.push(b' ');
                    self.object()?
                }
                Next::Object => self.object()?,
                Next::Punctuation => match self.frame.within {
                    Within::Statement => return Ok(Next::End),
                    _ if self.batch.built.len() >= 2 * self.batch_size => return Ok(next),
                    Within::Brackets => self.go_on_in_brackets()?,
                    Within::List => self.go_on_in_list()?,
                },
                Next::End | Next::Nothing => return Ok(next),
            };
        }
    }

    /// Reads a subject, or whatever else may stand between statements.
    fn subject(&mut self) -> Parsed<Next> {
        let at = self.tokens.scanner.at;
        match self.tokens.scanner.peek() {
            b'@' => return self.at_directive().map(|()| Next::Nothing),
            b'{' => return self.open_graph().map(|()| Next::Nothing),
            opening @ (b'[' | b'(') => {
                let within = self.open(opening);
                if opening == b'(' && within.is_none() {
                    self.heads.extend_from_slice(NIL);
                } else {
                    self.fresh_subject(at, 0);
                }
                if within.is_some() || opening == b'(' {
                    self.end_subject();
                    return within.map_or(Ok(Next::Predicate), |within| self.descend(within, at));
                }
            }
            _ => match self.tokens.node(&mut self.heads)? {
                Name::Term => {}
                Name::Keyword(word) => return self.keyword(word, at).map(|()| Next::Nothing),
            },
        }
        if self.tokens.next() == b'{' {
            return self.open_graph().map(|()| Next::Nothing);
        }
        self.end_subject();
        Ok(Next::Predicate)
    }

    /// Reads the `{` of a graph whose name is in `heads`.
    pub fn open_graph(&mut self) -> Parsed {
        let is_brace = self.tokens.next() == b'{' && self.tokens.scanner.peek_at(1) != b'|';
        if is_brace && !self.tokens.scanner.rules.has_graphs() {
            let message =
                "Turtle has no braces. For TriG add --format trig; N3 formulas are not RDF";
            return Err(Kind::Fatal.at(self.tokens.scanner.at, message));
        }
        if !is_brace {
            return Err(self.tokens.scanner.unexpected());
        }
        if !self.is_outside_graph() {
            let message = "a graph starts before the one above it is closed with '}'";
            return Err(Kind::Fatal.at(self.tokens.scanner.at, message));
        }
        self.tokens.scanner.at += 1;
        let name = self.heads.split_off(0);
        self.enter(Graph::Inside(name));
        Ok(())
    }

    #[inline(always)]
    fn object(&mut self) -> Parsed<Next> {
        let first = self.tokens.next();
        let (at, start) = (self.tokens.scanner.at, self.batch.built.len());
        (self.batch.built).extend_from_slice(&self.heads[self.frame.start..]);
        let object = self.batch.built.len();
        if !matches!(first, b'[' | b'(') {
            self.tokens.value(&mut self.batch.built)?;
            self.emit(start, object, first == b'_')?;
            return Ok(Next::Punctuation);
        }
        let within = self.open(first);
        let is_nil = first == b'(' && within.is_none();
        if is_nil {
            self.batch.built.extend_from_slice(NIL);
        } else {
            self.fresh_object(at, 0);
        }
        self.emit(start, object, !is_nil)?;
        within.map_or(Ok(Next::Punctuation), |within| self.descend(within, at))
    }

    /// Reads `[` or `(`, and its closing one too if nothing is in between.
    fn open(&mut self, opening: u8) -> Option<Within> {
        let (closing, within) = match opening {
            b'[' => (b']', Within::Brackets),
            _ => (b')', Within::List),
        };
        self.tokens.scanner.at += 1;
        self.tokens.next();
        (!self.tokens.scanner.eat(&[closing])).then_some(within)
    }

    /// Starts a frame for the node of the bracket at `at`.
    fn descend(&mut self, within: Within, at: usize) -> Parsed<Next> {
        if self.outer_frames.len() == MAX_NESTING {
            return Err(too_deep(at, "brackets", MAX_NESTING));
        }
        self.outer_frames.push(self.frame);
        self.frame.start = self.heads.len();
        self.frame.within = within;
        self.fresh_subject(at, 0);
        self.end_subject();
        if within == Within::Brackets {
            return Ok(Next::Predicate);
        }
        self.heads.extend_from_slice(FIRST);
        Ok(Next::Object)
    }

    /// Ends a frame at its closing bracket.
    fn ascend(&mut self) -> Next {
        let closed = self.frame;
        self.tokens.scanner.at += 1;
        self.heads.truncate(closed.start);
        self.frame = self.outer_frames.pop().unwrap_or(closed);
        let was_subject = self.heads.len() == self.frame.subject_end;
        let stands_alone = closed.within == Within::Brackets && b".}".contains(&self.tokens.next());
        if was_subject && !stands_alone {
            Next::Predicate
        } else {
            Next::Punctuation
        }
    }

    fn go_on_in_brackets(&mut self) -> Parsed<Next> {
        let mut has_semicolon = false;
        while self.tokens.next() == b';' {
            self.tokens.scanner.at += 1;
            has_semicolon = true;
        }
        let scanner = &mut self.tokens.scanner;
        if scanner.peek() == b']' {
            Ok(self.ascend())
        } else if has_semicolon {
            Ok(Next::Predicate)
        } else if scanner.eat(b",") {
            Ok(Next::Object)
        } else {
            Err(scanner.unexpected())
        }
    }

    fn go_on_in_list(&mut self) -> Parsed<Next> {
        let is_end = self.tokens.next() == b')';
        let (at, start) = (self.tokens.scanner.at, self.batch.built.len());
        let built = &mut self.batch.built;
        built.extend_from_slice(&self.heads[self.frame.start..self.frame.subject_end]);
        built.extend_from_slice(REST);
        let object = built.len();
        if is_end {
            built.extend_from_slice(NIL);
            self.emit(start, object, true)?;
            return Ok(self.ascend());
        }
        // Index 0 is the item's own, should it be a bracket.
        self.fresh_object(at, 1);
        self.emit(start, object, true)?;
        self.heads.truncate(self.frame.start);
        self.fresh_subject(at, 1);
        self.end_subject();
        self.heads.extend_from_slice(FIRST);
        Ok(Next::Object)
    }

    pub fn fresh_subject(&mut self, at: usize, index: u64) {
        let labels = self.tokens.scanner.rules.labels;
        labels.fresh(self.offset + at as u64, index, &mut self.heads);
    }

    fn fresh_object(&mut self, at: usize, index: u64) {
        let labels = self.tokens.scanner.rules.labels;
        labels.fresh(self.offset + at as u64, index, &mut self.batch.built);
    }

    pub fn end_subject(&mut self) {
        self.heads.push(b' ');
        self.frame.subject_end = self.heads.len();
    }

    /// Makes a statement of the triple that was built from `start`.
    #[inline(always)]
    pub fn emit(&mut self, start: usize, object: usize, has_blank_object: bool) -> Parsed {
        let built = &mut self.batch.built;
        if built.len() > MAX_BUILT {
            let message = "the triples of this one value pass the limit of 1 GiB";
            return Err(Kind::Fatal.at(self.tokens.scanner.at, message));
        }
        let triple = span(start..built.len());
        self.batch.statements.push(Statement {
            triple,
            written: triple,
            object: (object - start) as u32,
            graph: self.graph_number,
            rebuilt: false,
            blank: has_blank_object | (built[start] == b'_'),
        });
        built.push(b'\n');
        Ok(())
    }
}
