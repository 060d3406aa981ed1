//! For destinations that cannot be asked about a subject: edits a copy of each graph, and
//! publishes that. Only the difference is sent, and the snapshot stays exact.

use super::difference::Comparer;
use super::gather::{Gathered, intake};
use super::held::nested_nodes;
use super::orphans::{Fate, Orphans};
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
        let intake = intake(job, graphs, Labels::Canonical);
        let share = job.resources.divided_by(8);
        let mut orphans = Orphans::new(&intake, graphs, &share);
        for batch in gathered.batches() {
            let batch = batch?;
            let graph = batch.graph as usize;
            for subject in gathered.fetch(&batch)? {
                let mut staying: Vec<_> = triple::lines(&subject.old).collect();
                if !subject.name.is_empty()
                    && let Some(change) = comparer.compare(&subject, &staying)
                {
                    (change.cut()).try_for_each(|triple| orphans.cut(graph, triple))?;
                    let added = change.added.iter().chain(&change.added_nested).copied();
                    (added.chain(change.stamp.as_deref()))
                        .try_for_each(|triple| edited.push(&graphs[graph], triple))?;
                    staying = [change.kept, change.kept_nested, change.removed_nested].concat();
                }
                for triple in staying {
                    match nested_nodes(triple).next() {
                        Some(_) => orphans.hold(graph, triple)?,
                        None => edited.push(&graphs[graph], triple)?,
                    }
                }
            }
        }
        drop(gathered);
        orphans.finish(job.dataset, |graph, triple, fate| match fate {
            Fate::Stays => edited.push(&graphs[graph], triple),
            Fate::Goes => Ok(()),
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
    let intake = intake(job, graphs, Labels::Canonical);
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
