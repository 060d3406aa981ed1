//! One thread's way through the plugins. Each calls the next, which is all the back-pressure there is.

use super::filter::Filter;
use super::plugins::{Emitter, Transform, quads};
use super::router::Router;
use super::undecided::Undecided;
use crate::publish::PublicationSink;
use crate::statement::{Block, BlockBuilder, BlockSink, Graph};
use crate::{Error, Result};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A step, as one thread has it.
pub(super) enum Station<'a> {
    /// A step that takes no part, or has nowhere to publish to.
    Idle,
    Route(&'a Router),
    Filter(&'a Filter, Box<Undecided>),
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
    pub entity_arrivals: u64,
    /// Whether it may remove the statements of the entities that it is told of.
    pub replaces_subjects: bool,
}

/// What all threads share. Blocks of sources get even numbers, and those that plugins make odd ones.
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
        let (step, sequence) = self.begin(block.sequence);
        (self.wiring).enter(
            step,
            &mut self.stations[step..],
            &Block { sequence, ..*block },
        )
    }

    fn take_entities(&mut self, sequence: u64, roll: &[u8]) -> Result<()> {
        let (step, sequence) = self.begin(sequence);
        (self.wiring).announce(
            step,
            &mut self.stations[step..],
            (sequence, &Graph::DEFAULT, roll),
        )
    }
}

impl Flow<'_, '_> {
    /// The source's step, and the number in the whole run of one of its blocks.
    fn begin(&mut self, sequence: u64) -> (usize, u64) {
        let (step, first) = self.source;
        self.wiring
            .blocks_read
            .fetch_max(first + sequence + 1, Relaxed);
        for station in &mut self.stations {
            if let Station::Publish(entrance) = station {
                entrance.arrivals.clear();
                entrance.entity_arrivals = 0;
            }
        }
        (step, 2 * (first + sequence))
    }

    /// Lets this thread's instance of a transform give its last statements.
    pub fn finish(&mut self, step: usize) -> Result<()> {
        match &mut self.stations[step..] {
            [Station::Transform(transform), later @ ..] => {
                (self.wiring).emitting(step, later, |out| transform.lock().finish(out))
            }
            _ => Ok(()),
        }
    }

    /// Ends this thread's work in a filter. Gives what it holds, and the way on for that.
    pub fn close_filter(&mut self, step: usize) -> Option<(Undecided, impl BlockSink)> {
        let (station, later) = self.stations[step..].split_first_mut()?;
        let Station::Filter(_, undecided) = std::mem::replace(station, Station::Idle) else {
            return None;
        };
        let wiring = self.wiring;
        Some((
            *undecided,
            Exit {
                wiring,
                step,
                later,
            },
        ))
    }
}

/// Takes blocks to the steps after `step`.
struct Exit<'a, 'f> {
    wiring: &'f Wiring,
    step: usize,
    later: &'f mut [Station<'a>],
}

impl BlockSink for Exit<'_, '_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        self.wiring.leave_as_new(self.step, self.later, block)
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
            Station::Route(router) => {
                router.route_block(block, |routed| self.leave(step, later, routed))
            }
            Station::Filter(filter, undecided) => {
                let statements = &filter.sift(block, undecided)?;
                self.leave(
                    step,
                    later,
                    &Block {
                        statements,
                        ..*block
                    },
                )
            }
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
                ..
            }) => {
                let arrivals = arrivals.entry(block.sequence).or_default();
                let sequence = block.sequence * *ways + *arrivals;
                *arrivals += 1;
                sink.take(&Block { sequence, ..*block })?;
                self.leave(step, later, block)
            }
        }
    }

    /// Passes on a roll of entities, with the graph that their statements are in by now.
    fn announce(
        &self,
        step: usize,
        stations: &mut [Station<'_>],
        (sequence, graph, roll): (u64, &Graph, &[u8]),
    ) -> Result<()> {
        let [station, later @ ..] = stations else {
            return Ok(());
        };
        let (routed, sifted);
        let (graph, roll) = match station {
            Station::Route(router) => {
                routed = router.route(graph);
                let Some(graph) = &routed else {
                    return Ok(());
                };
                (graph, roll)
            }
            Station::Filter(filter, _) if !filter.graph_passes(graph) => return Ok(()),
            Station::Filter(filter, _) => {
                sifted = filter.sift_entities(roll);
                (graph, &sifted[..])
            }
            Station::Publish(entrance) if entrance.replaces_subjects && !graph.is_default() => {
                return Err(Error::Usage(format!(
                    "entities get their graph from the ship:Publish. Give it ship:graph {graph} there"
                )));
            }
            Station::Publish(entrance) => {
                let sequence = sequence * entrance.ways + entrance.entity_arrivals;
                entrance.entity_arrivals += 1;
                entrance.sink.take_entities(sequence, roll)?;
                (graph, roll)
            }
            Station::Idle | Station::Transform(_) => (graph, roll),
        };
        (self.next[step].iter()).try_for_each(|&next| {
            self.announce(next, &mut later[next - step - 1..], (sequence, graph, roll))
        })
    }

    /// `later` starts after the station of `step`.
    fn leave(&self, step: usize, later: &mut [Station<'_>], block: &Block<'_>) -> Result<()> {
        (self.next[step].iter())
            .try_for_each(|&next| self.enter(next, &mut later[next - step - 1..], block))
    }

    /// The same for a block that no source has numbered.
    fn leave_as_new(
        &self,
        step: usize,
        later: &mut [Station<'_>],
        block: &Block<'_>,
    ) -> Result<()> {
        let sequence = 2 * self.blocks_made.fetch_add(1, Relaxed) + 1;
        self.leave(step, later, &Block { sequence, ..*block })
    }

    fn emitting(
        &self,
        step: usize,
        later: &mut [Station<'_>],
        emit: impl FnOnce(&mut Emitter<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut pass_on =
            |builder: &BlockBuilder| self.leave_as_new(step, later, &builder.block(0));
        let mut emitter = Emitter::new(&mut pass_on);
        emit(&mut emitter)?;
        emitter.flush()
    }
}
