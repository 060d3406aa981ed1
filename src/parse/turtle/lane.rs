//! Drives the parser through a text, one unit at a time.
//!
//! A unit is a directive, a graph's brace, or a statement up to its next outermost `,`, `;` or
//! `.`. It is taken whole or not at all, and a [`State`] is all that passes from one to the next.

use super::boundary::{faulty_statement_end, whole_tokens};
use super::context::Context;
use super::tokens::Tokens;
use super::triples::{Frame, Next};
use crate::parse::batch::Batch;
use crate::parse::chunks::Chunk;
use crate::parse::fault::{Fault, Kind, Parsed};
use crate::parse::place::Place;
use crate::parse::terms::Scanner;
use std::sync::Arc;

/// Stands for the graph that a guessed chunk starts in.
pub(super) const UNKNOWN_GRAPH: &[u8] = b"?";

#[derive(Clone, Default)]
pub(super) struct State {
    pub context: Arc<Context>,
    pub graph: Graph,
    pub expect: Expect,
    /// The subject and predicate that still apply, each followed by a space.
    heads: Vec<u8>,
    frame: Frame,
    /// The brackets that are open, if a full batch has interrupted a unit.
    outer_frames: Vec<Frame>,
}

impl State {
    pub fn new(context: Arc<Context>) -> Self {
        Self {
            context,
            ..Self::default()
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Graph {
    #[default]
    Outside,
    Inside(Vec<u8>),
    /// Where the chunk before left off.
    Unknown,
}

impl Graph {
    pub fn name(&self) -> &[u8] {
        match self {
            Self::Outside => b"",
            Self::Inside(name) => name,
            Self::Unknown => UNKNOWN_GRAPH,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Expect {
    #[default]
    Statement,
    /// After a `;`.
    Predicate,
    /// After a `,`.
    Object,
}

pub(super) struct Outcome {
    /// The state, the offset and the place after the last whole unit.
    pub state: State,
    pub consumed: usize,
    pub end: Place,
    pub is_full: bool,
    /// What the text showed about an unknown graph at its start.
    pub began_in_graph: Option<bool>,
}

pub(super) struct Lane<'a> {
    pub tokens: Tokens<'a>,
    pub batch: &'a mut Batch,
    /// Where the text starts in its document.
    pub offset: u64,
    is_last: bool,
    /// The output at which a batch is handed on before its text is done.
    pub batch_size: usize,
    pub expect: Expect,
    /// The subjects and predicates of all open frames, each followed by a space.
    pub heads: Vec<u8>,
    pub frame: Frame,
    pub outer_frames: Vec<Frame>,
    pub graph_number: u32,
    graph: Graph,
    began_in_graph: Option<bool>,
}

/// How far everything was before a unit.
#[derive(Clone, Copy)]
struct Mark {
    at: usize,
    heads: usize,
    frame: Frame,
    built: usize,
    statements: usize,
    doubts: u64,
}

/// Parses the whole units of a text that ends where `chunk` does.
pub(super) fn parse(
    chunk: &Chunk,
    text: &[u8],
    offset: u64,
    state: State,
    batch: &mut Batch,
) -> Outcome {
    batch.clear();
    let is_last = chunk.is_last;
    let text = if is_last { text } else { whole_tokens(text) };
    let mut lane = Lane {
        tokens: Tokens {
            scanner: Scanner::new(text, &chunk.document.rules),
            context: state.context,
        },
        graph_number: batch.graphs.number(state.graph.name()),
        batch,
        offset,
        is_last,
        batch_size: chunk.document.batch_size,
        expect: state.expect,
        frame: state.frame,
        heads: state.heads,
        outer_frames: state.outer_frames,
        graph: state.graph,
        began_in_graph: None,
    };
    let is_full = lane.run();
    let Tokens { scanner, context } = lane.tokens;
    lane.batch.doubts = scanner.doubts;
    Outcome {
        state: State {
            context,
            graph: lane.graph,
            expect: lane.expect,
            heads: lane.heads,
            frame: lane.frame,
            outer_frames: lane.outer_frames,
        },
        consumed: scanner.at,
        end: Place::after(&text[..scanner.at]),
        is_full,
        began_in_graph: lane.began_in_graph,
    }
}

impl Lane<'_> {
    /// Says whether it stopped because the batch is full.
    fn run(&mut self) -> bool {
        while self.batch.built.len() < self.batch_size {
            let before_space = self.tokens.scanner.at;
            self.tokens.next();
            if self.tokens.scanner.is_at_end() {
                self.end_text(before_space);
                return false;
            }
            let mark = self.mark();
            if let Err(fault) = self.unit(mark)
                && !self.recover(fault, mark)
            {
                return false;
            }
        }
        true
    }

    /// Takes a unit, or as much of a huge one as fills the batch.
    #[inline]
    fn unit(&mut self, mark: Mark) -> Parsed {
        let mut is_vetted = !self.outer_frames.is_empty();
        loop {
            let next = match self.outer_frames[..] {
                [] => self.begin_unit()?,
                _ => Next::Punctuation,
            };
            match self.read_on(next)? {
                Next::End => return self.end_unit(),
                Next::Punctuation if !is_vetted => self.vet(mark)?,
                _ => return Ok(()),
            }
            is_vetted = true;
        }
    }

    /// Reads a huge unit through without keeping its triples, and goes back to its start.
    /// Once it is known to be whole and right, they can be handed on before its end.
    #[cold]
    fn vet(&mut self, mark: Mark) -> Parsed {
        loop {
            self.batch.built.truncate(mark.built);
            self.batch.statements.truncate(mark.statements);
            if self.read_on(Next::Punctuation)? == Next::End {
                self.after_unit()?;
                self.roll_back(mark);
                return Ok(());
            }
        }
    }

    fn end_text(&mut self, before_space: usize) {
        let scanner = &mut self.tokens.scanner;
        if !self.is_last {
            // A comment on the last line may go on in the next text.
            let space = &scanner.text[before_space..];
            let line = memchr::memrchr(b'\n', space).map_or(0, |end| end + 1);
            if space[line..].contains(&b'#') {
                scanner.at = before_space + line;
            }
        } else if self.expect != Expect::Statement || !self.is_outside_graph() {
            let message = "the input ends before its last statement or graph is closed";
            let scanner = &self.tokens.scanner;
            let fault = Kind::Invalid.at(scanner.at, message);
            self.batch.reject(fault, &[&self.heads], &scanner.rules);
        }
    }

    /// Deals with a unit that the lane did not take, and says whether to go on.
    #[cold]
    fn recover(&mut self, mut fault: Box<Fault>, mark: Mark) -> bool {
        self.roll_back(mark);
        if fault.kind == Kind::Unexpected {
            match self.unusual_unit() {
                Ok(()) => return true,
                Err(verdict) => fault = verdict,
            }
            self.roll_back(mark);
        }
        let scanner = &mut self.tokens.scanner;
        if fault.kind == Kind::Unfinished && !self.is_last {
            return false;
        }
        // The rest of the statement goes too: after a missing dot it has another subject.
        let end = match faulty_statement_end(scanner.text, mark.at) {
            Some(end) => end,
            None if scanner.rules.skips(&fault) && !self.is_last => return false,
            None => scanner.text.len(),
        };
        let text = [&self.heads, &scanner.text[mark.at..end]];
        if !self.batch.reject(fault, &text, &scanner.rules) {
            return false;
        }
        scanner.at = end;
        self.expect_next(Expect::Statement);
        true
    }

    #[inline]
    fn mark(&self) -> Mark {
        Mark {
            at: self.tokens.scanner.at,
            heads: self.heads.len(),
            frame: self.frame,
            built: self.batch.built.len(),
            statements: self.batch.statements.len(),
            doubts: self.tokens.scanner.doubts.count,
        }
    }

    fn roll_back(&mut self, mark: Mark) {
        self.tokens.scanner.at = mark.at;
        self.tokens.scanner.doubts.truncate(mark.doubts);
        self.heads.truncate(mark.heads);
        self.frame = mark.frame;
        self.outer_frames.clear();
        self.batch.built.truncate(mark.built);
        self.batch.statements.truncate(mark.statements);
    }

    /// What the punctuation that ends a unit calls for.
    #[inline]
    fn after_unit(&mut self) -> Parsed<Expect> {
        match self.tokens.next() {
            b',' => Ok(Expect::Object),
            b';' => Ok(Expect::Predicate),
            b'.' => Ok(Expect::Statement),
            b'}' if self.is_inside_graph() => Ok(Expect::Statement),
            _ => Err(self.tokens.scanner.unexpected()),
        }
    }

    /// Reads the punctuation that ends a unit of a statement.
    #[inline]
    pub fn end_unit(&mut self) -> Parsed {
        let expect = self.after_unit()?;
        if self.tokens.scanner.peek() == b'}' {
            self.enter(Graph::Outside);
        }
        self.tokens.scanner.at += 1;
        self.expect_next(expect);
        Ok(())
    }

    #[inline]
    fn expect_next(&mut self, expect: Expect) {
        self.expect = expect;
        if expect == Expect::Statement {
            self.frame.subject_end = 0;
        }
        if expect != Expect::Object {
            self.heads.truncate(self.frame.subject_end);
        }
    }

    pub fn enter(&mut self, graph: Graph) {
        self.graph_number = self.batch.graphs.number(graph.name());
        self.graph = graph;
    }

    /// Asked where the text needs it to be so. An unknown graph is then assumed to fit.
    pub fn is_inside_graph(&mut self) -> bool {
        self.is_in_graph(true)
    }

    pub fn is_outside_graph(&mut self) -> bool {
        !self.is_in_graph(false)
    }

    fn is_in_graph(&mut self, assumption: bool) -> bool {
        match self.graph {
            Graph::Outside => false,
            Graph::Inside(_) => true,
            Graph::Unknown => *self.began_in_graph.get_or_insert(assumption),
        }
    }
}
