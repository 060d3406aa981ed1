//! Decides which inputs a plugin goes on with, if it waits for only some.
//!
//! The sources before such a plugin are read at the same time and set aside, since nobody knows
//! beforehand which will complete. Only those that have are passed on.

use super::builtin::Work;
use super::plan::Step;
use crate::dataset::{PartWriter, Parts};
use crate::statement::{Block, BlockSink, triple};
use crate::{Error, Progress, ReadOptions, ReadSummary, Resources, Result, Source, Unit, parse};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A source that was read to its end.
pub(super) struct Recording {
    /// All in part 0.
    pub parts: Parts,
    pub summary: ReadSummary,
}

pub(super) struct Outcome {
    /// For each step, the inputs that it goes on with; nothing if the step is not needed.
    pub inputs: Vec<Option<Vec<usize>>>,
    pub recordings: BTreeMap<usize, Recording>,
}

#[derive(Clone)]
enum Standing {
    Open,
    /// After how many sources.
    Complete(usize),
    Failed(Error),
}

/// Waits until all `goals` have their inputs, and no longer: a loser may never end.
pub(super) fn decide(
    steps: &[Step],
    goals: &[usize],
    options_of: impl Fn(usize, &ReadOptions) -> ReadOptions,
    resources: &Resources,
) -> Result<Outcome> {
    let needed = before(steps, goals.iter().copied(), |step| {
        steps[step].inputs.clone()
    });
    let races = (0..steps.len())
        .filter(|&it| needed[it].is_some() && steps[it].needs < steps[it].inputs.len());
    let in_race = before(steps, races, |step| steps[step].inputs.clone());
    let runners: Vec<_> = (steps.iter().enumerate())
        .filter_map(|(index, step)| match &step.work {
            Work::Read(sources, options, _) if in_race[index].is_some() => {
                Some((index, sources, options))
            }
            _ => None,
        })
        .collect();

    let mut standings = vec![Standing::Complete(0); steps.len()];
    let (over, (sender, results)) = (
        Arc::new(AtomicBool::new(false)),
        crossbeam::channel::unbounded(),
    );
    for &(index, sources, options) in &runners {
        resources.progress.begin("racing", Unit::Statements, None);
        standings[index] = Standing::Open;
        let (sources, options) = (sources.clone(), options_of(index, options));
        let (over, sender, mut share) = (
            over.clone(),
            sender.clone(),
            resources.divided_by(4 * runners.len()),
        );
        share.progress = Progress::default();
        std::thread::spawn(move || {
            sender
                .send((index, record(&sources, &options, &over, &share)))
                .ok()
        });
    }
    drop(sender);

    let mut recordings = BTreeMap::new();
    let decided = loop {
        for (index, step) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| !step.inputs.is_empty())
        {
            standings[index] = standing(step, &standings);
        }
        let open = goals
            .iter()
            .try_fold(false, |open, &goal| match &standings[goal] {
                Standing::Failed(error) => Err(error.clone()),
                standing => Ok(open || matches!(standing, Standing::Open)),
            });
        let Ok(true) = open else {
            break open;
        };
        let Ok((index, result)) = results.recv() else {
            break Err(Error::Input("a source stopped without a result".into()));
        };
        standings[index] = match result {
            Ok(recording) => {
                tracing::info!("{} is complete", steps[index].name);
                recordings.insert(index, recording);
                Standing::Complete(recordings.len())
            }
            Err(error) => {
                tracing::warn!("{} has failed: {error}", steps[index].name);
                Standing::Failed(error)
            }
        };
    };
    over.store(true, Relaxed);
    decided?;
    let winners = |step: usize| {
        (first(&steps[step], &standings).iter())
            .map(|&(_, input)| input)
            .collect()
    };
    Ok(Outcome {
        inputs: before(steps, goals.iter().copied(), winners),
        recordings,
    })
}

/// The inputs of the steps `from`, of their inputs, and so on.
fn before(
    steps: &[Step],
    from: impl Iterator<Item = usize>,
    inputs_of: impl Fn(usize) -> Vec<usize>,
) -> Vec<Option<Vec<usize>>> {
    let (mut found, mut left) = (vec![None; steps.len()], Vec::from_iter(from));
    while let Some(step) = left.pop() {
        if found[step].is_none() {
            left.extend(found[step].insert(inputs_of(step)).iter());
        }
    }
    found
}

/// The inputs that completed first, with when they did, as many as the step needs at most.
fn first(step: &Step, standings: &[Standing]) -> Vec<(usize, usize)> {
    let complete = step
        .inputs
        .iter()
        .filter_map(|&input| match standings[input] {
            Standing::Complete(time) => Some((time, input)),
            _ => None,
        });
    let mut complete: Vec<_> = complete.collect();
    complete.sort_unstable();
    complete.truncate(step.needs);
    complete
}

fn standing(step: &Step, standings: &[Standing]) -> Standing {
    let inputs = step.inputs.iter().map(|&input| &standings[input]);
    let mut failed = inputs.filter(|it| matches!(it, Standing::Failed(_)));
    match first(step, standings).get(step.needs - 1) {
        Some(&(time, _)) => Standing::Complete(time),
        None => {
            (failed.nth(step.inputs.len() - step.needs)).map_or(Standing::Open, Standing::clone)
        }
    }
}

struct Recorder<'a>(PartWriter, &'a AtomicBool);

impl BlockSink for Recorder<'_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        if self.1.load(Relaxed) {
            return Err(Error::Input("the race is over".into()));
        }
        self.0.begin_block(block.sequence)?;
        for statement in block.statements {
            (self.0).push(
                0,
                block.triple(statement),
                &block.graphs[statement.graph as usize],
            );
        }
        Ok(())
    }

    fn take_entities(&mut self, sequence: u64, roll: &[u8]) -> Result<()> {
        self.0.begin_block(sequence)?;
        triple::lines(roll).for_each(|line| self.0.push_entity(0, line));
        Ok(())
    }
}

fn record(
    sources: &[Source],
    options: &ReadOptions,
    over: &AtomicBool,
    resources: &Resources,
) -> Result<Recording> {
    let mut recorders = resources.workers(|| Recorder(PartWriter::new(resources), over));
    let summary = parse::read(sources, options, resources, &mut recorders)?;
    let parts = Parts::join(recorders.into_iter().map(|recorder| recorder.0), resources)?;
    Ok(Recording { parts, summary })
}
