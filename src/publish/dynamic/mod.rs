//! Divides the input among the targets that a dynamic destination chooses, and publishes each part.

mod sink;

pub(super) use sink::PartitionSink;

use super::{DestinationReport, Publication, PublishOptions, Report, guards};
use crate::dataset::{GraphRules, PartWriter, Parts};
use crate::deliver::dynamic::Dynamic;
use crate::deliver::{Endpoint, Target};
use crate::parse::{ReadSummary, predicate_of_key};
use crate::snapshot::Purpose;
use crate::statement::Graph;
use crate::{Error, Progress, Resources, Result, Unit, parallel};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Parts up to this size wait for the disk or the server, so several go at once, on a thread each.
const SMALL_PART: u64 = 4 << 20;
const SMALL_PARTS_AT_ONCE: usize = 4;
/// After so many failures in a row, the cause is taken to hold for all the rest.
const MOST_FAILURES_IN_A_ROW: usize = 20;

#[derive(Clone)]
pub(super) struct Partition<'a> {
    dynamic: &'a Dynamic,
    options: &'a PublishOptions,
    /// Of each field, unless that is the id.
    predicates: Vec<Option<Vec<u8>>>,
    chosen: Arc<Mutex<Chosen>>,
}

/// What decides a statement's target: its graph, and its entity's values.
type Choice = (Graph, Vec<String>);

#[derive(Default)]
struct Chosen {
    parts: HashMap<Choice, u32>,
    by_name: HashMap<String, u32>,
    /// By part, with the first data that chose it.
    targets: Vec<(Target, Choice)>,
    /// Whether there are deleted entities, which have no fields to choose a part by.
    deletions: bool,
    error: Option<Error>,
}

impl<'a> Partition<'a> {
    pub fn new(dynamic: &'a Dynamic, options: &'a PublishOptions) -> Result<Self> {
        let id = options.read.entities.id_column.as_deref();
        let predicate = |field: &String| {
            let is_key = field != "_id" && Some(field.as_str()) != id;
            is_key
                .then(|| predicate_of_key(field, &options.read))
                .transpose()
        };
        Ok(Self {
            dynamic,
            options,
            predicates: dynamic
                .fields
                .iter()
                .map(predicate)
                .collect::<Result<_>>()?,
            chosen: Arc::default(),
        })
    }

    pub fn sink(&self, resources: &Resources) -> PartitionSink<'a> {
        PartitionSink {
            partition: self.clone(),
            writer: PartWriter::new(resources),
            roll: Default::default(),
        }
    }

    fn part_for(&self, choice: Choice) -> Result<u32> {
        let chosen = &mut *self.chosen.lock();
        if let Some(&part) = chosen.parts.get(&choice) {
            return Ok(part);
        }
        let target = (self.dynamic.choose)(&choice.0, &choice.1)?;
        if matches!(target.0, Endpoint::Dynamic(_)) {
            return Err(Error::Usage(format!(
                "{} chose {target}, which is dynamic too",
                self.dynamic.name
            )));
        }
        let part = *chosen.by_name.entry(target.to_string()).or_insert_with(|| {
            chosen.targets.push((target, choice.clone()));
            chosen.targets.len() as u32 - 1
        });
        let (target, first) = &chosen.targets[part as usize];
        if let Some(has_graph) = self.dynamic.template_has_graph
            && (first.1 != choice.1 || has_graph && first.0 != choice.0)
        {
            return Err(Error::Refused(format!(
                "{:?} in {} and {:?} in {} would both go to {target}. Put a / or a . between the names",
                first.1, first.0, choice.1, choice.0
            )));
        }
        chosen.parts.insert(choice, part);
        Ok(part)
    }

    /// Publishes every part, and reports them in the order of their names.
    pub fn publish(
        self,
        sinks: Vec<PartitionSink<'_>>,
        input: &ReadSummary,
        resources: &Resources,
    ) -> Result<Report> {
        let Chosen {
            targets,
            error,
            deletions,
            parts: choices,
            ..
        } = std::mem::take(&mut *self.chosen.lock());
        error.map_or(Ok(()), Err)?;
        guards::check_not_empty(targets.len() as u64, input, self.options)?;
        let is_unused =
            |&(field, _): &(usize, _)| choices.keys().all(|(_, values)| values[field].is_empty());
        if let Some((_, name)) = self
            .dynamic
            .fields
            .iter()
            .enumerate()
            .find(is_unused)
            .filter(|_| !targets.is_empty())
        {
            return Err(Error::Input(format!(
                "no entity has a value for {name}. Check the name"
            )));
        }
        if deletions
            && !self.options.mode.replaces()
            && !targets.iter().all(|(target, _)| target.is_file())
        {
            return Err(Error::Refused("a deleted entity has no fields to say where it was. Publish all entities with --overwrite".into()));
        }
        let parts = Parts::join(sinks.into_iter().map(|sink| sink.writer), resources)?;
        let mut options = self.options.clone();
        // The statements are in their graphs already, but the rolls of entities name none.
        options.graphs = GraphRules::default();
        if input.entities > 0 {
            options.graphs.default = self
                .options
                .graphs
                .route(&Graph::DEFAULT)
                .unwrap_or_default();
        }

        let (reports, failures) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        let publish = |target: &Target, part, resources: &Resources| {
            let report = if failures.load(Relaxed) >= MOST_FAILURES_IN_A_ROW {
                not_tried(target)
            } else {
                let targets = std::slice::from_ref(target);
                let publication =
                    Publication::open(targets, &options, Purpose::Publish, &[], resources);
                let mut sinks = resources.workers(|| publication.sink());
                let read = parts
                    .play(part, &mut sinks)
                    .map(|()| (sinks, input.clone()));
                let outcome = publication.finish(read);
                failures.store(
                    outcome.as_ref().map_or(failures.load(Relaxed) + 1, |_| 0),
                    Relaxed,
                );
                outcome.unwrap_or_else(|failure| failure.into_report())
            };
            reports.lock().push((report.destinations, report.distinct));
        };
        let alone = Resources {
            threads: NonZero::<usize>::MIN,
            progress: Progress::default(),
            ..resources.divided_by(2 * SMALL_PARTS_AT_ONCE)
        };
        let mut large = Vec::new();
        resources.progress.begin("publishing", Unit::Bytes, None);
        let small = targets.iter().zip(0..).filter_map(|((target, _), part)| {
            match parts.bytes(part) {
                Ok(bytes) if bytes > SMALL_PART => large.push((target, part)),
                other => return Some(other.map(|bytes| (target, part, bytes))),
            }
            None
        });
        parallel::for_each(
            [(); SMALL_PARTS_AT_ONCE],
            small,
            |(), (target, part, bytes)| {
                publish(target, part, &alone);
                resources.progress.advance(bytes);
                Ok(())
            },
        )?;
        for (target, part) in large {
            publish(target, part, &resources.divided_by(2));
        }

        let (lines, distinct): (Vec<_>, Vec<_>) = reports.into_inner().into_iter().unzip();
        let mut report = Report {
            destinations: lines.into_iter().flatten().collect(),
            distinct: distinct.into_iter().sum(),
            ..Report::default()
        };
        report.destinations.sort_by(|a, b| a.to.cmp(&b.to));
        Ok(report)
    }
}

fn not_tried(target: &Target) -> Report {
    let mut line = DestinationReport::new(target);
    let message = format!(
        "the rest were not tried, as {MOST_FAILURES_IN_A_ROW} destinations in a row had failed"
    );
    line.error = Some(Error::Refused(message));
    Report {
        destinations: vec![line],
        ..Report::default()
    }
}
