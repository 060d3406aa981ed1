//! For destinations that cannot be asked about a subject: edits a copy of each graph, and
//! publishes that. Only the difference is sent, and the snapshot stays exact.

use super::difference::Comparer;
use super::gather::{Gathered, plain_intake};
use crate::dataset::{Dataset, Feed, Fetch, Labels};
use crate::publish::{DestinationReport, Job, Mode, PublishOptions, Session};
use crate::statement::{Graph, triple};
use crate::{Result, diff};

pub(super) fn replace(
    job: &Job<'_>,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
    distinct: &mut Option<u64>,
) -> Result<()> {
    let comparer = Comparer::new(&session.destination.abilities(), job.options);
    overwrite(job, graphs, session, line, |old, edited| {
        let gathered = Gathered::new(job, graphs, Some(old))?;
        *distinct = Some(gathered.distinct);
        gathered.batches().try_for_each(|batch| {
            let batch = batch?;
            for subject in gathered.fetch(&batch)? {
                let old: Vec<_> = triple::lines(&subject.old).collect();
                let is_in_input = !subject.name.is_empty();
                let change = is_in_input.then(|| comparer.compare(&subject, &old));
                let change = change.flatten();
                let triples = change.as_ref().map_or(old.clone(), |change| {
                    let stamp = Vec::from_iter(change.stamp.as_deref());
                    let nested = [&change.kept_nested[..], &change.added_nested].concat();
                    [&change.kept[..], &change.added, &nested, &stamp].concat()
                });
                let graph = &graphs[batch.graph as usize];
                (triples.iter()).try_for_each(|triple| edited.push(graph, triple))?;
            }
            Ok(())
        })
    })
}

pub(super) fn append(
    job: &Job<'_>,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
) -> Result<()> {
    let resources = job.resources;
    overwrite(job, graphs, session, line, |old, edited| {
        let picks = diff::pick(&old.items, |_| true, resources)?;
        edited.push_picks(&picks, || old.reader(), graphs)?;
        let picks = diff::pick(&job.dataset.items, |_| true, resources)?;
        picks.portions(resources).try_for_each(|picks| {
            job.dataset.reader().fetch(&picks?, |item, triple| {
                // Canonical labels start with another letter.
                let mut apart = triple.to_vec();
                triple::blank_nodes(triple).for_each(|node| apart[node.start + 2] = b'n');
                edited.push(&graphs[item.graph as usize], &apart)
            })
        })
    })
}

fn overwrite(
    job: &Job<'_>,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
    edit: impl FnOnce(&Dataset, &mut Feed<'_>) -> Result<()>,
) -> Result<()> {
    let resources = &job.resources.divided_by(4);
    let mut intake = plain_intake(job, graphs);
    intake.form.labels = Labels::Canonical;
    let old = session.destination.read(graphs, &intake, resources)?;
    let mut edited = Feed::new(&intake, resources);
    edit(&old, &mut edited)?;
    drop(old);
    let options = PublishOptions {
        mode: Mode::Overwrite,
        ..job.options.clone()
    };
    let job = Job {
        dataset: &edited.finish()?,
        intake: &intake,
        options: &options,
        resources,
        ..*job
    };
    let outcome = job.plan_and_ship(session, line, &mut None);
    line.missing.clear();
    outcome
}
