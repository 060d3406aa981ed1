//! Adds to graphs, or replaces them, by one job for all.

use super::run::{Run, Way};
use crate::dataset::Fetch;
use crate::deliver::encode::Piece;
use crate::deliver::{Delivery, Setback};
use crate::snapshot::{Frame, Unpacker, View};
use crate::statement::triple;
use crate::triplydb::{Job, JobOptions, JobStatus, ShardWriter, digest};
use crate::{Result, Unit, diff, parallel};
use std::collections::BTreeSet;

/// About a megabyte. Each piece starts without a history, so small ones compress badly.
const FRAMES_IN_A_PIECE: usize = 16;

pub(super) fn deliver(run: &Run<'_>, way: Way, indexes: &[usize]) -> Result<(), Setback> {
    if indexes.is_empty() {
        return Ok(());
    }
    let (dataset, load) = (&run.to.dataset, run.load());
    let names: Vec<_> = indexes.iter().map(|&index| run.iri(index)).collect();
    let change = digest(names.join(" ").as_bytes());
    let (earlier, mut unseen_edits) = (load.started_job(&change)?, run.to.has_update());
    let resumed = earlier.is_some();
    let job = match earlier {
        Some(job) => job,
        None => {
            let job = upload(run, way, indexes, &change)?;
            let stamps;
            (stamps, unseen_edits) = run.before_writing()?;
            let moved = indexes
                .iter()
                .find(|&&index| !run.is_as_planned(index, &stamps));
            if let Some(&index) = moved.filter(|_| way == Way::Merge) {
                return Err(run.overtaken(index));
            }
            start(run, &job.job_id)?
        }
    };
    if job.status != JobStatus::Finished {
        return dataset.check_job(job).map(drop).map_err(Setback::for_good);
    }

    let was_last = |time: Option<&str>| time.is_some() && time <= job.updated_at.as_deref();
    let stamps = run.after_writing(|time| !resumed || was_last(time))?;
    let in_doubt = |&index: &usize| {
        let time = stamps
            .get(run.iri(index))
            .and_then(|stamp| stamp.dataset_time.as_deref());
        let holds_old_data = way == Way::Merge && run.shipment(index).before.count != Some(0);
        run.is_miscounted(index, &stamps)
            || unseen_edits && holds_old_data
            || !was_last(time) && (resumed || run.is_small(index))
    };
    let fault = fault(&job, &names).map(|fault| dataset.client().http().redact(&fault));
    let overtaken = run.differing(
        indexes
            .iter()
            .copied()
            .filter(in_doubt)
            .filter(|_| fault.is_none()),
    )?;
    run.commit(indexes, &stamps, &overtaken, fault.as_deref())?;
    load.forget()?;
    run.stop_on_doubt(indexes)
}

/// How a finished job has done something other than what it was asked.
fn fault(job: &Job, names: &[&str]) -> Option<String> {
    let names = BTreeSet::from_iter(names);
    let stranger = (job.graph_names.iter().flatten()).find(|name| !names.contains(&name.as_str()));
    let fault = job
        .failure()
        .or(stranger.map(|name| format!("stored statements in <{name}>")));
    fault.map(|fault| format!("job {} {fault}", job.job_id))
}

fn start(run: &Run<'_>, id: &str) -> Result<Job, Setback> {
    let dataset = &run.to.dataset;
    run.delivery.point_of_no_return()?;
    (run.delivery.resources.progress).begin("indexing", Unit::Statements, None);
    if let Err(error) = dataset.start_job(id) {
        // A job that the server will not start must not hold up every later run.
        let refused = matches!(dataset.job(id), Ok(Some(job)) if job.status == JobStatus::Created);
        return Err(Setback {
            error,
            resumable: !refused,
        });
    }
    Ok(dataset.job_at_its_end(id)?)
}

fn upload(run: &Run<'_>, way: Way, indexes: &[usize], change: &str) -> Result<Job> {
    let resources = run.delivery.resources;
    let shipments = || indexes.iter().map(|&index| run.shipment(index));
    let total = shipments()
        .map(|shipment| shipment.insertions().total())
        .sum();
    resources
        .progress
        .begin("uploading", Unit::Statements, Some(total));
    let options = JobOptions {
        default_graph_name: Some(run.to.dataset.default_graph()),
        overwrite_all: way == Way::Overwrite,
        merge_graphs: way == Way::Merge
            && shipments().any(|shipment| shipment.before.count != Some(0)),
        ..JobOptions::default()
    };
    let mut sizes = Vec::new();
    let (job, sent) = run.load().upload(change, options, resources, |shards| {
        for &index in indexes {
            let before = shards.bytes();
            match run.why_whole(index)? {
                Some(_) => pack_generation(run, index, shards)?,
                None => pack_insertions(run, index, shards)?,
            }
            sizes.push(shards.bytes() - before);
        }
        Ok(())
    })?;
    // Shards mix graphs, so each graph gets its share of what was sent.
    let (mut unshared, mut packed) = (u128::from(sent), sizes.iter().sum::<u64>());
    for (&index, size) in indexes.iter().zip(sizes) {
        let share = unshared * u128::from(size) / u128::from(packed.max(1));
        run.delivery.sent(index, share as usize);
        (unshared, packed) = (unshared - share, packed - size);
    }
    Ok(job)
}

fn pack_insertions(run: &Run<'_>, index: usize, shards: &mut ShardWriter<'_>) -> Result<()> {
    let (snapshot, shipment) = (run.delivery.snapshot, run.shipment(index));
    let mut frames = (shipment.insert.iter()).flat_map(|passage| snapshot.frames(passage));
    let pieces = std::iter::from_fn(|| {
        let some: Result<Vec<Frame>> = frames.by_ref().take(FRAMES_IN_A_PIECE).collect();
        some.map(|some| (!some.is_empty()).then_some(some))
            .transpose()
    });
    pack(
        run,
        index,
        Unpacker::default,
        pieces,
        shards,
        |unpacker, frames, push| {
            for frame in frames {
                triple::lines(unpacker.unpack(&frame, snapshot)?).for_each(&mut *push);
            }
            Ok(())
        },
    )
}

fn pack_generation(run: &Run<'_>, index: usize, shards: &mut ShardWriter<'_>) -> Result<()> {
    let Delivery {
        snapshot,
        resources,
        ..
    } = *run.delivery;
    let view = View::new(snapshot, vec![run.shipment(index).next.contents.as_ref()]);
    let all = diff::pick(&view, |_| true, resources)?;
    pack(
        run,
        index,
        || view.reader(),
        all.portions(resources),
        shards,
        |reader, picks, push| {
            reader.fetch(&picks, |_, triple| {
                push(triple);
                Ok(())
            })
        },
    )
}

/// Compresses, on all threads, the triples that `read` pushes for each task.
fn pack<T, R: Send>(
    run: &Run<'_>,
    index: usize,
    mut reader: impl FnMut() -> R,
    tasks: impl Iterator<Item = Result<T>> + Send,
    shards: &mut ShardWriter<'_>,
    read: impl Fn(&mut R, T, &mut dyn FnMut(&[u8])) -> Result<()> + Sync,
) -> Result<()> {
    let (resources, graph) = (run.delivery.resources, run.shipment(index).graph.term());
    let workers = resources.workers(|| (reader(), Piece::for_upload()));
    let fill = |(reader, piece): &mut (R, Piece), task| {
        let mut lines = 0;
        read(reader, task, &mut |triple| {
            triple::push_line(&mut piece.text, triple, graph);
            lines += 1;
        })?;
        resources.progress.advance(lines);
        ShardWriter::compress(piece)
    };
    parallel::for_each_in_order(workers, tasks, fill, |(_, piece)| shards.push(piece)).map(drop)
}
