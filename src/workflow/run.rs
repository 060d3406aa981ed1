//! Runs a plan: opens all destinations, reads each source once, and then publishes.

use super::builtin::Work;
use super::flow::{Entrance, Flow, Station, Wiring};
use super::plan::{Plan, Step};
use super::race::{self, Outcome};
use super::undecided::Undecided;
use crate::publish::{Publication, PublicationSink};
use crate::snapshot::Purpose;
use crate::{Failure, ReadOptions, ReadSummary, Report, Resources, Result, Target, parse};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// By step.
type Publications<'a> = BTreeMap<usize, Publication<'a>>;
type Inputs<'a> = BTreeMap<usize, (Vec<PublicationSink<'a>>, ReadSummary)>;

impl Plan {
    /// Runs it. Bad input stops all before anything is sent; a destination that fails does not
    /// stop the others. The report has every destination, in the order of the plan.
    pub fn run(&self, resources: &Resources) -> Result<Report, Failure> {
        let publishing =
            self.steps
                .iter()
                .enumerate()
                .filter_map(|(index, step)| match &step.work {
                    Work::Publish(targets, options) => Some((index, targets, options)),
                    _ => None,
                });
        let share = resources.divided_by(publishing.clone().count());
        let publications: Publications<'_> = publishing
            .map(|(index, targets, options)| {
                (
                    index,
                    Publication::open(targets, options, Purpose::Publish, &[], &share),
                )
            })
            .collect();

        let mut report = Report {
            dry_run: !publications.is_empty(),
            ..Report::default()
        };
        let mut read = self.read(&publications, resources, &mut report.input);
        for (index, publication) in publications {
            let input = (read
                .as_mut()
                .map(|inputs| inputs.remove(&index).unwrap_or_default()))
            .map_err(|it| it.clone());
            let own = publication
                .finish(input)
                .unwrap_or_else(Failure::into_report);
            report.destinations.extend(own.destinations);
            report.distinct = report.distinct.max(own.distinct);
            report.dry_run &= own.dry_run;
        }
        report.into_result(read.err())
    }

    /// Takes all input through the plugins, and returns what reached each publication.
    fn read<'a>(
        &'a self,
        publications: &Publications<'a>,
        resources: &Resources,
        total: &mut ReadSummary,
    ) -> Result<Inputs<'a>> {
        let steps = &self.steps[..];
        let is_last = |index: usize| steps.iter().all(|step| !step.inputs.contains(&index));
        let is_goal = |index: &usize| {
            publications
                .get(index)
                .map_or(is_last(*index), Publication::is_open)
        };
        let goals: Vec<_> = (0..steps.len()).filter(is_goal).collect();
        let Outcome {
            inputs,
            mut recordings,
        } = race::decide(
            steps,
            &goals,
            |step, it| self.read_options(step, it),
            resources,
        )?;

        let takes_from = |step: usize, input: usize| {
            inputs[step]
                .as_ref()
                .is_some_and(|all| all.contains(&input))
        };
        let next = (0..steps.len()).map(|input| {
            (0..steps.len())
                .filter(|&step| takes_from(step, input))
                .collect()
        });
        let wiring = Wiring::new(next.collect());
        let origins = origins(&inputs);
        // Filters sort while the publications fill their own shares.
        let filters = steps.iter().filter(|it| matches!(it.work, Work::Filter(_)));
        let share = resources.divided_by(4 * filters.count());
        let mut flows = resources.workers(|| Flow {
            stations: Vec::new(),
            wiring: &wiring,
            source: (0, 0),
        });
        for (index, step) in steps.iter().enumerate() {
            let ways = origins[index].values().copied().max().unwrap_or(1);
            let mut previous = None;
            for flow in &mut flows {
                let needed = inputs[index]
                    .as_ref()
                    .map(|_| station(step, publications.get(&index), ways, previous, &share));
                flow.stations
                    .push(needed.transpose()?.unwrap_or(Station::Idle));
                previous = flow.stations.last();
            }
        }

        let mut summaries = BTreeMap::new();
        for (index, step) in steps
            .iter()
            .enumerate()
            .filter(|(index, _)| inputs[*index].is_some())
        {
            if let Work::Filter(_) = step.work {
                let closed = flows.iter_mut().filter_map(|flow| flow.close_filter(index));
                let (undecided, mut exits): (_, Vec<_>) = closed.unzip();
                Undecided::release(undecided, &mut exits, &share)?;
                continue;
            }
            let first = wiring.blocks_read.load(Relaxed);
            let threads = if step.splittable { flows.len() } else { 1 };
            let flows = &mut flows[..threads];
            flows
                .iter_mut()
                .for_each(|flow| flow.source = (index, first));
            let summary = match (&step.work, recordings.remove(&index)) {
                (_, Some(recording)) => {
                    recording.parts.play(0, flows)?;
                    recording.summary
                }
                (Work::Read(sources, options, _), None) => parse::read(
                    sources,
                    &self.read_options(index, options),
                    resources,
                    flows,
                )?,
                _ => {
                    flows.iter_mut().try_for_each(|flow| flow.finish(index))?;
                    continue;
                }
            };
            total.add(&summary);
            summaries.insert(index, summary);
        }

        let mut reached = Inputs::new();
        for (index, station) in flows
            .into_iter()
            .flat_map(|flow| flow.stations.into_iter().enumerate())
        {
            if let Station::Publish(entrance) = station {
                reached.entry(index).or_default().0.push(entrance.sink);
            }
        }
        for (index, (_, summary)) in &mut reached {
            (origins[*index].keys()).for_each(|source| summary.add(&summaries[source]));
        }
        Ok(reached)
    }

    /// Numbers each source's documents apart, which keeps their blank nodes apart.
    fn read_options(&self, step: usize, options: &ReadOptions) -> ReadOptions {
        let shares = |step: &Step| matches!(&step.work, Work::Read(_, options, _) if options.shared_blank_nodes);
        // Shared labels count as those of document 0.
        let first = step + usize::from(self.steps.iter().any(shares));
        ReadOptions {
            first_document: (first as u64) << 32,
            ..options.clone()
        }
    }
}

/// For each step, its sources, and the number of ways from each.
fn origins(inputs: &[Option<Vec<usize>>]) -> Vec<BTreeMap<usize, u64>> {
    let mut origins: Vec<BTreeMap<usize, u64>> = Vec::new();
    for (step, inputs) in inputs.iter().enumerate() {
        let inputs = BTreeSet::from_iter(inputs.iter().flatten());
        let mut own = BTreeMap::from_iter(inputs.is_empty().then_some((step, 1)));
        for (source, ways) in inputs.into_iter().flat_map(|&input| &origins[input]) {
            *own.entry(*source).or_default() += ways;
        }
        origins.push(own);
    }
    origins
}

/// `previous` is what the thread before has for this step.
fn station<'a>(
    step: &'a Step,
    publication: Option<&Publication<'a>>,
    ways: u64,
    previous: Option<&Station<'_>>,
    resources: &Resources,
) -> Result<Station<'a>> {
    Ok(match (&step.work, previous) {
        (Work::Read(.., router) | Work::Route(router), _) => Station::Route(router),
        (Work::Filter(filter), _) => {
            let undecided = Undecided::new(filter.keeps_loose_nodes(), resources);
            Station::Filter(filter, Box::new(undecided))
        }
        (_, Some(Station::Transform(shared))) if !step.splittable => {
            Station::Transform(shared.clone())
        }
        (Work::Transform(make, parameters), _) => {
            Station::Transform(Arc::new(Mutex::new(make(parameters)?)))
        }
        (Work::Publish(targets, options), _) => {
            publication
                .filter(|it| it.is_open())
                .map_or(Station::Idle, |publication| {
                    Station::Publish(Entrance {
                        sink: publication.sink(),
                        ways,
                        arrivals: Default::default(),
                        entity_arrivals: 0,
                        replaces_subjects: !options.mode.replaces()
                            && !targets.iter().all(Target::is_file),
                    })
                })
        }
    })
}
