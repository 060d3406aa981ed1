//! Streams the graphs that changed from the source's downloads into one job on the target.

use super::dataset::Pair;
use super::{Outcome, Part};
use crate::deliver::encode::Piece;
use crate::source::as_input;
use crate::triplydb::{
    Dataset, GraphInfo, Job, JobOptions, JobStatus, Load, ShardWriter, Stamp, digest,
};
use crate::{Error, Result, Unit, parallel};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;

/// A graph as it was on both sides when it was last known to be the same.
#[derive(Clone, Serialize, Deserialize)]
struct Copied {
    source: Stamp,
    target: Stamp,
    content: String,
}

/// The graphs of a job that is about to start, each with the digest of its content.
type Intent = Vec<(Stamp, String)>;

pub(super) fn copy(pair: &Pair<'_>) -> Result<()> {
    let run = pair.run;
    let load = Load::new(&pair.to, pair.target_id(), &run.journal);
    if let Some(job) = load
        .earlier_job()?
        .filter(|job| job.status != JobStatus::Created)
    {
        record(pair, &job)?;
    }
    let source = pair.from.stamps().map_err(as_input)?;
    let target = match pair.target {
        Some(_) => pair.to.stamps()?,
        None => BTreeMap::new(),
    };
    let mut changed = Vec::new();
    for (iri, stamp) in &source {
        match compare(pair, stamp, target.get(iri)) {
            Ok(Outcome::Copied) if !run.options.dry_run => changed.push(stamp),
            outcome => run.note(Part::Graph, &pair.name(iri), outcome)?,
        }
    }
    if !changed.is_empty() {
        let counts = transfer(pair, &load, &changed)?;
        for GraphInfo {
            graph_name: iri,
            number_of_statements: wanted,
            ..
        } in changed.iter().map(|it| &it.graph)
        {
            let outcome = match counts.get(iri).copied().unwrap_or(0) {
                count if count == *wanted => Ok(Outcome::Copied),
                count => Err(Error::Destination(format!(
                    "the target holds {count} of its {wanted} statements"
                ))),
            };
            run.note(Part::Graph, &pair.name(iri), outcome)?;
        }
    }
    if !run.options.dry_run {
        load.close()?;
    }
    for (iri, stamp) in target.iter().filter(|(iri, _)| !source.contains_key(*iri)) {
        if let Some(copied) = run.journal.get::<Copied>(&key(pair, iri))
            && is_intact(&pair.to, stamp, &copied.target, &copied.content)?
        {
            run.prune(Part::Graph, &pair.name(iri), || {
                pair.to.delete_graph(&stamp.graph)
            })?;
        }
    }
    restamp(pair, &source, &target)
}

fn key(pair: &Pair<'_>, iri: &str) -> String {
    pair.key(&format!("graph {iri}"))
}

fn compare(pair: &Pair<'_>, source: &Stamp, target: Option<&Stamp>) -> Result<Outcome> {
    let Some(target) = target else {
        let is_empty = source.graph.number_of_statements == 0;
        return Ok(if is_empty {
            Outcome::Skipped
        } else {
            Outcome::Copied
        });
    };
    let key = key(pair, &source.graph.graph_name);
    match pair.run.journal.get::<Copied>(&key) {
        Some(copied) if copied.is_short() && copied.target.graph == target.graph => {}
        Some(mut copied) if is_intact(&pair.to, target, &copied.target, &copied.content)? => {
            copied.target = target.clone();
            let same =
                is_intact(&pair.from, source, &copied.source, &copied.content).map_err(as_input)?;
            if same {
                copied.source = source.clone();
            }
            pair.run.journal.set(&key, copied)?;
            if same {
                return Ok(Outcome::Unchanged);
            }
        }
        _ => pair.run.may_replace_foreign()?,
    }
    Ok(Outcome::Copied)
}

impl Copied {
    fn is_short(&self) -> bool {
        self.source.graph.number_of_statements != self.target.graph.number_of_statements
    }
}

/// Whether a graph still has this content. It is downloaded only if its stamp leaves doubt.
fn is_intact(dataset: &Dataset, now: &Stamp, then: &Stamp, content: &str) -> Result<bool> {
    Ok(dataset.vouches(now, then)
        || now.graph.number_of_statements == then.graph.number_of_statements
            && dataset.content_digest(&now.graph)?.to_string() == content)
}

/// Returns how many statements each of the graphs then has on the target.
fn transfer(pair: &Pair<'_>, load: &Load<'_>, graphs: &[&Stamp]) -> Result<BTreeMap<String, u64>> {
    let resources = pair.run.resources;
    let infos: Vec<_> = graphs.iter().map(|stamp| &stamp.graph).collect();
    let total = infos.iter().map(|graph| graph.number_of_statements).sum();
    resources
        .progress
        .begin("copying", Unit::Statements, Some(total));
    let options = JobOptions {
        default_graph_name: Some(pair.to.default_graph()),
        overwrite_all: true,
        ..JobOptions::default()
    };
    let mut intent = Intent::new();
    let change = digest(json!(infos).to_string().as_bytes());
    let (job, sent) = load.upload(&change, options, resources, |shards| {
        for &stamp in graphs {
            intent.push((stamp.clone(), stream(pair, &stamp.graph, shards)?));
        }
        Ok(())
    })?;
    pair.run.report.lock().bytes_sent += sent;
    pair.run.journal.set(&pair.key("intent"), intent)?;
    resources.progress.begin("indexing", Unit::Statements, None);
    pair.to.start_job(&job.job_id)?;
    let job = pair.to.job_at_its_end(&job.job_id)?;
    let counts = record(pair, &job)?;
    pair.to.check_job(job).map(|_| counts)
}

/// Returns the digest of the graph's content.
fn stream(pair: &Pair<'_>, graph: &GraphInfo, shards: &mut ShardWriter<'_>) -> Result<String> {
    let resources = pair.run.resources;
    let mut blocks = pair.from.download_blocks(graph).map_err(as_input)?;
    let pack = |piece: &mut Piece, lines: Vec<u8>| {
        let count = memchr::memchr_iter(b'\n', &lines).count();
        resources.progress.advance(count as u64);
        refuse_blank_nodes(&lines, graph)?;
        piece.text = lines;
        ShardWriter::compress(piece)
    };
    let pieces = resources.workers(Piece::for_upload);
    let tasks = blocks.by_ref().map(|block| block.map_err(as_input));
    parallel::for_each_in_order(pieces, tasks, pack, |piece| shards.push(piece))?;
    Ok(blocks.digest().to_string())
}

/// TriplyDB stores no blank nodes. If one came all the same, cutting the graph into files would
/// split it in two.
fn refuse_blank_nodes(lines: &[u8], graph: &GraphInfo) -> Result<()> {
    let has_blank = |line| crate::statement::triple::blank_nodes(line).next().is_some();
    if memchr::memmem::find(lines, b"_:").is_some()
        && lines.split(|&byte| byte == b'\n').any(has_blank)
    {
        return Err(Error::Input(format!(
            "<{}> has blank nodes. Copy it with `rdfship publish`, which names them",
            graph.graph_name
        )));
    }
    Ok(())
}

/// Notes what an ended job wrote, and returns how many statements the target's graphs have.
fn record(pair: &Pair<'_>, job: &Job) -> Result<BTreeMap<String, u64>> {
    let journal = &pair.run.journal;
    let mut target = pair.to.stamps()?;
    let counts =
        (target.iter()).map(|(iri, stamp)| (iri.clone(), stamp.graph.number_of_statements));
    let counts = counts.collect();
    let intent = journal.get::<Intent>(&pair.key("intent"));
    let finished = intent.filter(|_| job.status == JobStatus::Finished);
    for (source, content) in finished.unwrap_or_default() {
        if let Some(target) = target.remove(&source.graph.graph_name) {
            let key = key(pair, &source.graph.graph_name);
            // After a skipped file, an old graph with the right count may still be in place.
            let old = journal.get::<Copied>(&key).map(|old| old.target.graph);
            if job.failure().is_none() || old.as_ref() != Some(&target.graph) {
                journal.set(
                    &key,
                    Copied {
                        source,
                        target,
                        content,
                    },
                )?;
            }
        }
    }
    journal.remove(&pair.key("intent"))?;
    Ok(counts)
}

/// This run's writes have moved the target's clock. The graphs that it found intact get the new
/// time, so that the next run need not read them.
fn restamp(
    pair: &Pair<'_>,
    source: &BTreeMap<String, Stamp>,
    before: &BTreeMap<String, Stamp>,
) -> Result<()> {
    if pair.run.options.dry_run {
        return Ok(());
    }
    for (iri, now) in pair.to.stamps()? {
        if let Some(mut copied) = pair.run.journal.get::<Copied>(&key(pair, &iri))
            && source.contains_key(&iri)
            && before.get(&iri) == Some(&copied.target)
            && copied.target.graph == now.graph
        {
            copied.target = now;
            pair.run.journal.set(&key(pair, &iri), copied)?;
        }
    }
    Ok(())
}
