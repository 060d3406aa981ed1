//! The pipeline from end to end, and all decisions about what to send.

mod compaction;
mod guards;
mod options;
mod plan;
mod prepare;
mod present_groups;
mod renaming;
mod report;
mod session;
mod update;

pub use options::{BlankNodes, MaxDelete, Mode, PublishOptions};
pub use report::{Change, DestinationReport, Failure, GraphReport, Report};
pub(crate) use session::Session;
pub(crate) use update::Job;

use crate::dataset::{Dataset, Form, Intake, Key, Labels};
use crate::deliver::file::FileTarget;
use crate::deliver::{BlankNodeSupport, Endpoint, Target};
use crate::diff::{self, Absent};
use crate::snapshot::{Access, Purpose, StateFolder, Strategy};
use crate::source::Source;
use crate::{Error, Resources, Result};

/// Reads the sources once, and sends each target what it lacks.
///
/// A target that fails does not stop the others. Bad input stops all before anything is sent.
///
/// ```
/// use rdfship::{Format, Mode, PublishOptions, Resources, Source, Target};
///
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// let mut resources = Resources::default();
/// resources.state = folder.join("state");
/// let mut options = PublishOptions::default();
/// options.mode = Mode::Overwrite;
/// let targets = [Target::patches(folder.join("log"), None)?];
///
/// for (dump, removed) in [("<urn:a> <urn:p> 1, 2 .", 0), ("<urn:a> <urn:p> 2, 3 .", 1)] {
///     let sources = [Source::reader("dump", Format::Turtle, dump.as_bytes())];
///     let report = rdfship::publish(&sources, &targets, &options, &resources)?;
///     assert_eq!(report.destinations[0].change.removed, Some(removed));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn publish(
    sources: &[Source],
    targets: &[Target],
    options: &PublishOptions,
    resources: &Resources,
) -> Result<Report, Failure> {
    run(sources, targets, options, Purpose::Publish, resources)
}

/// Takes a dump that was loaded by other means as the target's snapshot, once the target has been
/// checked against it. The next publish is then a delta.
pub fn adopt(
    sources: &[Source],
    target: &Target,
    options: &PublishOptions,
    resources: &Resources,
) -> Result<Report, Failure> {
    let options = PublishOptions {
        mode: Mode::Overwrite,
        ..options.clone()
    };
    let targets = std::slice::from_ref(target);
    run(sources, targets, &options, Purpose::Adopt, resources)
}

fn run(
    sources: &[Source],
    targets: &[Target],
    options: &PublishOptions,
    purpose: Purpose,
    resources: &Resources,
) -> Result<Report, Failure> {
    let mut report = Report {
        dry_run: options.dry_run,
        ..Report::default()
    };
    let outcome = try_run(sources, targets, options, purpose, resources, &mut report);
    report.into_result(outcome.err())
}

/// A target that is ready for the input.
enum Opened<'a> {
    File(&'a FileTarget),
    Tracked(Box<Session<'a>>),
}

fn try_run(
    sources: &[Source],
    targets: &[Target],
    options: &PublishOptions,
    purpose: Purpose,
    resources: &Resources,
    report: &mut Report,
) -> Result<()> {
    options.check()?;
    let shares = resources.divided_by(targets.len());
    let mut intakes: Vec<Intake> = Vec::new();
    let mut opened = Vec::new();
    report.destinations = targets.iter().map(DestinationReport::new).collect();
    for (target, line) in targets.iter().zip(&mut report.destinations) {
        match open(target, sources, options, purpose, &shares, line) {
            Ok((target, intake)) => {
                let shared = intakes.iter().position(|other| other.form == intake.form);
                opened.push((target, shared.unwrap_or(intakes.len()), line));
                intakes.extend(shared.is_none().then_some(intake));
            }
            Err(error) => line.error = Some(error),
        }
    }
    if opened.is_empty() {
        return Ok(());
    }
    // Files alone need no lasting key, and so no state folder.
    if opened
        .iter()
        .any(|(target, ..)| matches!(target, Opened::Tracked(_)))
    {
        let key = StateFolder::new(resources).key(options.access())?;
        intakes
            .iter_mut()
            .for_each(|intake| intake.key = key.clone());
    }

    let (datasets, input) = Dataset::read_each(sources, &options.read, &intakes, resources)?;
    report.input = input;
    guards::check_not_empty(&datasets[0], &report.input, options)?;
    for (target, form, line) in opened {
        let job = Job {
            dataset: &datasets[form],
            intake: &intakes[form],
            input: &report.input,
            options,
            purpose,
            resources,
        };
        let distinct = &mut report.distinct;
        line.error = match target {
            Opened::File(file) => write_file(file, &job, line, distinct),
            Opened::Tracked(mut session) => job.update(&mut session, line, distinct),
        }
        .err();
    }
    Ok(())
}

fn open<'a>(
    target: &'a Target,
    sources: &[Source],
    options: &PublishOptions,
    purpose: Purpose,
    resources: &'a Resources,
    line: &mut DestinationReport,
) -> Result<(Opened<'a>, Intake)> {
    let (opened, form) = match &target.0 {
        Endpoint::File(file) if purpose == Purpose::Publish => {
            let form = Form {
                labels: options.labels(Labels::AsWritten),
                ..Form::default()
            };
            (Opened::File(file), form)
        }
        _ => {
            let mut session = Session::open(target, options.access(), resources)?;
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
            (Opened::Tracked(Box::new(session)), form)
        }
    };
    let mut intake = Intake::new(Key::random()?, Labels::AsWritten);
    (intake.form, intake.rules) = (form, options.graphs.clone());
    Ok((opened, intake))
}

impl PublishOptions {
    pub(crate) fn access(&self) -> Access {
        if self.dry_run {
            Access::Read
        } else {
            Access::Write
        }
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
    line.graphs.extend(graphs.map(|(graph, diff)| GraphReport {
        graph,
        change: Change {
            strategy: Strategy::Full,
            added: Some(diff.distinct),
            removed: Some(0),
            statements: Some(diff.distinct),
            bytes_sent: 0,
        },
        reason: "a file is always written whole".into(),
        committed: !job.options.dry_run,
    }));
    Ok(())
}
