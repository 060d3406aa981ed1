//! One thread's way through the plugins. Each calls the next, which is all the back-pressure there is.

use super::plugins::{Emitter, Transform, quads};
use super::sieve::Sieve;
use crate::Result;
use crate::publish::PublicationSink;
use crate::statement::{Block, BlockBuilder, BlockSink};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A step, as one thread has it.
pub(super) enum Station<'a> {
    /// A step that takes no part, or has nowhere to publish to.
    Idle,
    Sift(&'a Sieve),
    /// The thread's own instance, or one that all threads share.
    Transform(Arc<Mutex<Box<dyn Transform>>>),
    Publish(Entrance<'a>),
}

/// Where a fork joins again, a block arrives more than once, and needs a number for each time.
pub(super) struct Entrance<'a> {
    pub sink: PublicationSink<'a>,
    /// The most ways by which one block can arrive.
    pub ways: u64,
    pub arrivals: HashMap<u64, u64>,
}

/// What all threads share. Blocks of sources get even numbers, and those of transforms odd ones.
#[derive(Default)]
pub(super) struct Wiring {
    /// For each step, those that it passes its statements to.
    pub next: Vec<Vec<usize>>,
    /// The first number that no source has used.
    pub blocks_read: AtomicU64,
    blocks_made: AtomicU64,
}

pub(super) struct Flow<'a, 'w> {
    pub stations: Vec<Station<'a>>,
    pub wiring: &'w Wiring,
    /// The source that is being read, and the number of its first block.
    pub source: (usize, u64),
}

impl BlockSink for Flow<'_, '_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        let (step, first) = self.source;
        let number = first + block.sequence;
        self.wiring.blocks_read.fetch_max(number + 1, Relaxed);
        for station in &mut self.stations {
            if let Station::Publish(entrance) = station {
                entrance.arrivals.clear();
            }
        }
        let sequence = 2 * number;
        (self.wiring).enter(
            step,
            &mut self.stations[step..],
            &Block { sequence, ..*block },
        )
    }
}

impl Flow<'_, '_> {
    /// Lets this thread's instance of a transform give its last statements.
    pub fn finish(&mut self, step: usize) -> Result<()> {
        match &mut self.stations[step..] {
            [Station::Transform(transform), later @ ..] => {
                (self.wiring).emitting(step, later, |out| transform.lock().finish(out))
            }
            _ => Ok(()),
        }
    }
}

impl Wiring {
    pub fn new(next: Vec<Vec<usize>>) -> Self {
        Self {
            next,
            ..Self::default()
        }
    }

    /// `stations` starts with that of `step`.
    fn enter(&self, step: usize, stations: &mut [Station<'_>], block: &Block<'_>) -> Result<()> {
        let [station, later @ ..] = stations else {
            return Ok(());
        };
        match station {
            Station::Idle => self.leave(step, later, block),
            Station::Sift(sieve) => sieve.sift(block, |sifted| self.leave(step, later, sifted)),
            Station::Transform(transform) => {
                let quads = quads(block)?;
                self.emitting(step, later, |out| {
                    let mut transform = transform.lock();
                    quads
                        .into_iter()
                        .try_for_each(|quad| transform.push(quad, out))
                })
            }
            Station::Publish(Entrance {
                sink,
                ways,
                arrivals,
            }) => {
                let arrivals = arrivals.entry(block.sequence).or_default();
                let sequence = block.sequence * *ways + *arrivals;
                *arrivals += 1;
                sink.take(&Block { sequence, ..*block })?;
                self.leave(step, later, block)
            }
        }
    }

    /// `later` starts after the station of `step`.
    fn leave(&self, step: usize, later: &mut [Station<'_>], block: &Block<'_>) -> Result<()> {
        (self.next[step].iter())
            .try_for_each(|&next| self.enter(next, &mut later[next - step - 1..], block))
    }

    fn emitting(
        &self,
        step: usize,
        later: &mut [Station<'_>],
        emit: impl FnOnce(&mut Emitter<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut pass_on = |builder: &BlockBuilder| {
            let sequence = 2 * self.blocks_made.fetch_add(1, Relaxed) + 1;
            self.leave(step, later, &builder.block(sequence))
        };
        let mut emitter = Emitter::new(&mut pass_on);
        emit(&mut emitter)?;
        emitter.flush()
    }
}
