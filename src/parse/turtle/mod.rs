//! Turtle and TriG, in parallel chunks and with exactly the sequential result.
//!
//! A chunk is parsed on the guess that it starts between two statements, under the prefixes and
//! base last confirmed. The guess counts only if the chunk before it ended just so. Otherwise the
//! chunk is parsed again, after the text and in the state that the earlier one left.

mod boundary;
mod context;
mod directives;
mod lane;
mod tokens;
mod triples;
mod unusual;

pub(super) use boundary::guess_statement_end;
pub(super) use context::Context;

use super::MAX_STATEMENT;
use super::batch::Batch;
use super::chunks::Chunk;
use super::fault::{Kind, too_long};
use super::place::Place;
use lane::{Expect, Graph, Outcome, State, UNKNOWN_GRAPH};
use std::borrow::Cow;
use std::mem;
use std::sync::Arc;

/// A chunk that was parsed before its turn.
pub(super) struct Guess {
    context: Arc<Context>,
    outcome: Outcome,
}

impl Guess {
    /// Fills `batch`, unless the chunk is known to start inside a statement.
    pub fn parse(chunk: &Chunk, batch: &mut Batch) -> Option<Self> {
        let context = (chunk.starts_clean).then(|| chunk.document.context.lock().clone())?;
        let mut state = State::new(context.clone());
        if !chunk.is_first && chunk.document.rules.has_graphs() {
            state.graph = Graph::Unknown;
        }
        let outcome = lane::parse(chunk, &chunk.text, chunk.offset, state, batch);
        Some(Self { context, outcome })
    }

    fn holds_after(&self, state: &State) -> bool {
        let is_in_graph = matches!(state.graph, Graph::Inside(_));
        state.expect == Expect::Statement
            && (self.outcome.began_in_graph).is_none_or(|began| began == is_in_graph)
            && (Arc::ptr_eq(&self.context, &state.context) || self.context == state.context)
    }
}

/// What the confirmed chunks of a document leave for the next one.
#[derive(Default)]
pub(super) struct Carry {
    state: State,
    /// Text that is not complete enough to parse.
    text: Vec<u8>,
    /// The length at which to try that text again. Doubling it keeps the work linear.
    retry_at: usize,
}

impl Carry {
    /// Takes the next chunk, and gives what there is to parse now.
    pub fn resume<'c>(&mut self, chunk: &'c Chunk, guess: Option<Guess>) -> Option<Pending<'c>> {
        if chunk.is_first {
            self.state = State::new(chunk.document.context.lock().clone());
        }
        let offset = chunk.offset - self.text.len() as u64;
        let (text, guess) = if self.text.is_empty() {
            (Cow::Borrowed(&*chunk.text), guess)
        } else {
            self.text.extend_from_slice(&chunk.text);
            if self.text.len() < self.retry_at && !chunk.is_last {
                return None;
            }
            (Cow::Owned(mem::take(&mut self.text)), None)
        };
        let guess = guess.filter(|guess| guess.holds_after(&self.state));
        Some(Pending {
            chunk,
            text,
            offset,
            done: 0,
            confirmed: guess.map(|guess| guess.outcome),
        })
    }
}

/// Text whose turn it is.
pub(super) struct Pending<'c> {
    chunk: &'c Chunk,
    text: Cow<'c, [u8]>,
    offset: u64,
    done: usize,
    confirmed: Option<Outcome>,
}

/// What a batch was parsed from.
pub(super) struct Step<'t> {
    pub text: &'t [u8],
    pub end: Place,
    /// Whether the chunk is done. If not, the batch was full.
    pub is_final: bool,
}

impl Pending<'_> {
    /// Leaves the next statements in `batch`, where those of a right guess already are.
    pub fn step(&mut self, carry: &mut Carry, batch: &mut Batch) -> Step<'_> {
        let text = &self.text[self.done..];
        let mut outcome = self.confirmed.take().unwrap_or_else(|| {
            let offset = self.offset + self.done as u64;
            lane::parse(self.chunk, text, offset, carry.state.clone(), batch)
        });
        for name in &mut batch.graphs.names {
            if name.as_bytes() == UNKNOWN_GRAPH {
                *name = String::from_utf8_lossy(carry.state.graph.name()).into_owned();
            }
        }
        if outcome.state.graph == Graph::Unknown {
            outcome.state.graph = mem::take(&mut carry.state.graph);
        }
        carry.state = outcome.state;
        *self.chunk.document.context.lock() = carry.state.context.clone();
        self.done += outcome.consumed;

        if !outcome.is_full && batch.error.is_none() {
            let rest = &text[outcome.consumed..];
            if rest.len() > MAX_STATEMENT {
                let message = too_long("what starts here") + "; is a quote or bracket left open?";
                batch.error = Some(Kind::Fatal.at(outcome.consumed, message));
            } else {
                carry.text = rest.to_vec();
                carry.retry_at = (2 * rest.len()).min(MAX_STATEMENT + 1);
            }
        }
        Step {
            text,
            end: outcome.end,
            is_final: !outcome.is_full,
        }
    }
}
