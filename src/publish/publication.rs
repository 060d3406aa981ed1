//! Some targets that get the same input, from opening them to the report.

use super::disk_check::{DiskCheck, Work};
use super::dynamic::{Partition, PartitionSink};
use super::entity_file::written_whole;
use super::{DestinationReport, Failure, Job, PublishOptions, Report, Session, guards};
use crate::dataset::{Dataset, Form, Intake, IntakeSink, Key, Labels};
use crate::deliver::file::FileTarget;
use crate::deliver::{BlankNodeSupport, Endpoint, Target};
use crate::diff::{self, Absent};
use crate::parse::{self, ReadSummary};
use crate::snapshot::{Purpose, StateFolder};
use crate::source::Source;
use crate::statement::{Block, BlockSink};
use crate::{Error, Resources, Result};
use std::sync::Arc;

pub(crate) struct Publication<'a> {
    options: &'a PublishOptions,
    purpose: Purpose,
    resources: &'a Resources,
    /// One for each form in which targets need the input.
    intakes: Vec<Intake>,
    targets: Vec<(DestinationReport, Option<Opened<'a>>)>,
    disk_check: Option<Arc<DiskCheck>>,
    error: Option<Error>,
}

/// A target that is ready for the input, with the number of its intake.
enum Opened<'a> {
    File(&'a FileTarget, usize),
    Tracked(Box<Session>, usize),
    Dynamic(Partition<'a>),
}

/// Takes the input on one thread.
pub(crate) struct PublicationSink<'a> {
    intakes: Vec<IntakeSink>,
    partitions: Vec<PartitionSink<'a>>,
    disk_check: Option<Arc<DiskCheck>>,
}

impl BlockSink for PublicationSink<'_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        if let Some(check) = &self.disk_check {
            check.observe(block)?;
        }
        self.intakes.take(block)?;
        self.partitions.take(block)
    }

    fn take_entities(&mut self, sequence: u64, roll: &[u8]) -> Result<()> {
        self.intakes.take_entities(sequence, roll)?;
        self.partitions.take_entities(sequence, roll)
    }
}

/// The sinks after all input, and what reading it found.
type Input<'a> = (Vec<PublicationSink<'a>>, ReadSummary);

impl<'a> Publication<'a> {
    /// Locks the targets and finishes their earlier runs. `sources` serve only for early errors.
    pub fn open(
        targets: &'a [Target],
        options: &'a PublishOptions,
        purpose: Purpose,
        sources: &[Source],
        resources: &'a Resources,
    ) -> Self {
        let mut publication = Self {
            options,
            purpose,
            resources,
            intakes: Vec::new(),
            targets: Vec::new(),
            disk_check: None,
            error: options.check().err(),
        };

        for target in targets.iter().filter(|_| options.check().is_ok()) {
            let mut line = DestinationReport::new(target);
            let opened = publication.open_target(target, sources, targets.len(), &mut line);
            let opened = opened.map_err(|error| line.error = Some(error)).ok();
            publication.targets.push((line, opened));
        }
        // Files alone need no lasting key, and so no state folder.
        if publication
            .opened()
            .any(|it| matches!(it, Opened::Tracked(..)))
        {
            match StateFolder::new(resources).key(options.access()) {
                Ok(key) => (publication.intakes.iter_mut()).for_each(|it| it.key = key.clone()),
                Err(error) => publication.error = Some(error),
            }
        }
        // What --from-graph leaves of the input cannot be told from its start.
        if !options.no_disk_check && options.graphs.only.is_empty() {
            publication.disk_check = Some(Arc::new(DiskCheck::new(publication.work(), resources)));
        }
        publication
    }

    fn work(&self) -> Work {
        let mut work = Work {
            datasets: self.intakes.len(),
            ..Work::default()
        };
        for opened in self.opened() {
            let (sorts, snapshots) = match opened {
                Opened::Tracked(session, _) if session.snapshot.is_some() && !self.options.full => {
                    (0, 0)
                }
                Opened::Tracked(..) if !self.options.dry_run => (2, 1),
                _ => (1, 0),
            };
            work.further_sorts = work.further_sorts.max(sorts);
            work.snapshots += snapshots;
        }
        work
    }

    fn open_target(
        &mut self,
        target: &'a Target,
        sources: &[Source],
        sessions: usize,
        line: &mut DestinationReport,
    ) -> Result<Opened<'a>> {
        let options = self.options;
        match &target.0 {
            Endpoint::Dynamic(dynamic) if self.purpose == Purpose::Publish => {
                Ok(Opened::Dynamic(Partition::new(dynamic, options)?))
            }
            Endpoint::File(file) if self.purpose == Purpose::Publish => {
                let form = Form {
                    labels: options.labels(Labels::AsWritten),
                    ..Form::default()
                };
                Ok(Opened::File(file, self.intake_for(form)?))
            }
            _ => {
                let mut session = Session::open(
                    target,
                    options.access(),
                    &self.resources.divided_by(sessions),
                )?;
                let abilities = session.destination.abilities();
                guards::check_default_graph_early(&abilities, sources, options)?;
                session.settle(options.full, line)?;
                let form = Form {
                    labels: match (abilities.blank_nodes, options.blank_nodes) {
                        (BlankNodeSupport::None, None) => options.skolem_labels(),
                        _ => options.labels(Labels::Canonical),
                    },
                    default_graph: abilities.default_graph.unwrap_or_default(),
                };
                Ok(Opened::Tracked(Box::new(session), self.intake_for(form)?))
            }
        }
    }

    fn intake_for(&mut self, form: Form) -> Result<usize> {
        if let Some(shared) = self.intakes.iter().position(|other| other.form == form) {
            return Ok(shared);
        }
        let mut intake = Intake::new(Key::random()?, Labels::AsWritten);
        (intake.form, intake.rules) = (form, self.options.graphs.clone());
        self.intakes.push(intake);
        Ok(self.intakes.len() - 1)
    }

    fn opened(&self) -> impl Iterator<Item = &Opened<'a>> {
        let opened = self
            .targets
            .iter()
            .filter_map(|(_, opened)| opened.as_ref());
        opened.filter(|_| self.error.is_none())
    }

    /// Whether any target has a use for the input.
    pub fn is_open(&self) -> bool {
        self.opened().next().is_some()
    }

    fn share(&self) -> Resources {
        let partitions = self.opened().filter(|it| matches!(it, Opened::Dynamic(_)));
        (self.resources).divided_by(self.intakes.len() + partitions.count())
    }

    /// A sink for one thread.
    pub fn sink(&self) -> PublicationSink<'a> {
        let share = self.share();
        let partition = |opened: &Opened<'a>| match opened {
            Opened::Dynamic(partition) => Some(partition.sink(&share)),
            _ => None,
        };
        PublicationSink {
            intakes: self.intakes.iter().map(|it| it.sink(&share)).collect(),
            partitions: self.opened().filter_map(partition).collect(),
            disk_check: self.disk_check.clone(),
        }
    }

    pub fn read(&self, sources: &[Source]) -> Result<Input<'a>> {
        if !self.is_open() {
            return Ok(Input::default());
        }
        let mut sinks = self.resources.workers(|| self.sink());
        let summary = parse::read(sources, &self.options.read, self.resources, &mut sinks)?;
        Ok((sinks, summary))
    }

    /// Sends each target what it lacks, unless reading has failed.
    pub fn finish(mut self, input: Result<Input<'a>>) -> Result<Report, Failure> {
        let mut report = Report {
            dry_run: self.options.dry_run,
            ..Report::default()
        };
        let mut parts = Vec::new();
        let outcome = input.and_then(|(sinks, summary)| {
            report.input = summary;
            parts = self.deliver(sinks, &mut report)?;
            Ok(())
        });
        let mut parts = parts.into_iter();
        for (line, _) in self.targets {
            let own: Vec<_> = parts.next().unwrap_or_default();
            report.destinations.extend(own.is_empty().then_some(line));
            report.destinations.extend(own);
        }
        report.into_result(self.error.or(outcome.err()))
    }

    /// Returns, for each target, the lines of the destinations that it turned out to stand for.
    fn deliver(
        &mut self,
        mut sinks: Vec<PublicationSink<'a>>,
        report: &mut Report,
    ) -> Result<Vec<Vec<DestinationReport>>> {
        if !self.is_open() {
            return Ok(Vec::new());
        }
        let Self {
            options,
            purpose,
            resources,
            ..
        } = *self;
        let share = self.share();
        let finish = |intake: &Intake| {
            let own = sinks.iter_mut().map(|sink| sink.intakes.remove(0));
            intake.finish(own.collect(), &share)
        };
        let datasets: Vec<Dataset> = self.intakes.iter().map(finish).collect::<Result<_>>()?;
        if let Some(dataset) = datasets.first() {
            // Entities without statements are deletions, but a graph or a file would be emptied.
            let deletes =
                !options.mode.replaces() && !self.opened().any(|it| matches!(it, Opened::File(..)));
            let deletions = if deletes { report.input.entities } else { 0 };
            guards::check_not_empty(dataset.items.len() + deletions, &report.input, options)?;
        }
        let (input, distinct) = (&report.input, &mut report.distinct);
        let job = |form: usize| Job {
            dataset: &datasets[form],
            intake: &self.intakes[form],
            input,
            options,
            purpose,
            resources,
        };
        let mut all_parts = Vec::new();
        for (line, opened) in &mut self.targets {
            let mut parts = Vec::new();
            let outcome = match opened.take() {
                None => Ok(()),
                Some(Opened::File(file, form)) => write_file(file, &job(form), line, distinct),
                Some(Opened::Tracked(mut session, form)) => {
                    job(form).update(&mut session, line, distinct)
                }
                Some(Opened::Dynamic(partition)) => {
                    let own = sinks.iter_mut().map(|sink| sink.partitions.remove(0));
                    let published = partition.publish(own.collect(), input, &share);
                    published.map(|all| {
                        (parts, *distinct) = (all.destinations, distinct.or(all.distinct))
                    })
                }
            };
            line.error = line.error.take().or(outcome.err());
            all_parts.push(parts);
        }
        Ok(all_parts)
    }
}

fn write_file(
    file: &FileTarget,
    job: &Job<'_>,
    line: &mut DestinationReport,
    distinct: &mut Option<u64>,
) -> Result<(), Error> {
    let Job {
        dataset, resources, ..
    } = *job;
    let graphs = dataset.graphs.names();
    file.check_graphs(&graphs)?;
    let diff = diff::compare(
        &diff::NOTHING,
        &dataset.items,
        graphs.len(),
        Absent::Kept,
        resources,
    )?;
    *distinct = Some(diff.added.len());
    if !job.options.dry_run {
        line.change.bytes_sent =
            file.write(dataset, &diff.added, &job.input.prefixes, resources)?;
    }
    let graphs = graphs.into_iter().zip(&diff.graphs);
    (line.graphs)
        .extend(graphs.map(|(graph, diff)| written_whole(graph, diff.distinct, job.options)));
    Ok(())
}
