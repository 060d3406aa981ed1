//! Reads the input's subjects from a graph store, batch by batch, and ships what differs.

use super::difference::Comparer;
use super::gather::{Gathered, Subject, plain_intake, push_triple};
use super::held::{Closure, Held, MAX_DEPTH, check_depth};
use crate::dataset::{Dataset, Feed, Key};
use crate::deliver::store::nested_removal;
use crate::publish::{Change, DestinationReport, GraphReport, Job, Session, guards};
use crate::snapshot::{Clear, Evidence, Generation, Passage, Shipment, Strategy};
use crate::statement::{Graph, triple};
use crate::store::Store;
use crate::{Error, Result, Unit, diff, parallel};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const REASON: &str = "compared with what the target holds of these subjects";
/// The subjects in a query, times the square of its depth.
const QUERY_SIZE: usize = 2000;

/// The change to one graph, in numbers.
#[derive(Clone, Copy, Default)]
struct Sum {
    added: u64,
    removed: u64,
    /// Present if blank nodes go.
    depth: Option<u8>,
    /// Of the change without its stamps, which differ from run to run.
    digest: u128,
}

/// The change to one batch of subjects.
#[derive(Default)]
struct Edit {
    graph: usize,
    remove: Vec<u8>,
    insert: Vec<u8>,
    sum: Sum,
}

pub(super) fn replace(
    job: &Job<'_>,
    store: &Store,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
    distinct: &mut Option<u64>,
) -> Result<()> {
    let resources = job.resources;
    let gathered = Gathered::new(job, graphs, None)?;
    *distinct = Some(gathered.distinct);
    let before = inspect(job, graphs, session)?;
    let reader = Reader {
        store,
        comparer: Comparer::new(&session.destination.abilities(), job.options),
        key: &job.dataset.key,
        depth: AtomicU8::new(0),
    };
    let (intake, share) = (plain_intake(job, graphs), resources.divided_by(4));
    let [mut remove, mut insert] = [(); 2].map(|()| Feed::new(&intake, &share));
    let mut sums = vec![Sum::default(); graphs.len()];
    (resources.progress).begin("comparing", Unit::Statements, Some(gathered.distinct));
    parallel::for_each_in_order(
        (0..store.dialect.uploads_in_flight).map(|_| Edit::default()),
        gathered.batches(),
        |edit, batch| {
            let (graph, subjects) = (batch.graph as usize, gathered.fetch(&batch)?);
            let is_empty = before[graph].count == Some(0);
            *edit = reader.edit((!is_empty).then_some(&graphs[graph]), &subjects)?;
            edit.graph = graph;
            let read = subjects
                .iter()
                .map(|s| triple::lines(&s.new).count() as u64);
            resources.progress.advance(read.sum());
            Ok(())
        },
        |edit| {
            let (graph, sum) = (&graphs[edit.graph], &mut sums[edit.graph]);
            sum.added += edit.sum.added;
            sum.removed += edit.sum.removed;
            sum.depth = sum.depth.max(edit.sum.depth);
            sum.digest = sum.digest.wrapping_add(edit.sum.digest);
            triple::lines(&edit.remove).try_for_each(|triple| remove.push(graph, triple))?;
            triple::lines(&edit.insert).try_for_each(|triple| insert.push(graph, triple))
        },
    )?;
    drop(gathered);
    let (remove, insert) = (remove.finish()?, insert.finish()?);
    let changes = graphs.iter().zip(before).zip(sums);
    let changes = changes.map(|((graph, before), sum)| (graph, before, sum));
    ship(
        job,
        changes.collect(),
        Some(&remove),
        &insert,
        session,
        line,
    )
}

pub(super) fn append(
    job: &Job<'_>,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
) -> Result<()> {
    let sum = Sum {
        added: job.input.read,
        digest: fastrand::u128(..),
        ..Sum::default()
    };
    let changes = graphs.iter().zip(inspect(job, graphs, session)?);
    let changes = changes.map(|(graph, before)| (graph, before, sum));
    ship(job, changes.collect(), None, job.dataset, session, line)
}

fn inspect(job: &Job<'_>, graphs: &[Graph], session: &Session) -> Result<Vec<Evidence>> {
    let graphs: Vec<_> = graphs.iter().map(|graph| (graph, None)).collect();
    let findings = session.destination.inspect(None, &graphs, job.resources)?;
    Ok(findings.into_iter().map(|found| found.evidence).collect())
}

struct Reader<'a> {
    store: &'a Store,
    comparer: Comparer,
    key: &'a Key,
    /// The depth to ask for first, as most subjects of an earlier batch needed it.
    depth: AtomicU8,
}

impl Reader<'_> {
    /// Without a graph, the subjects are known to be new.
    fn edit(&self, graph: Option<&Graph>, subjects: &[Subject]) -> Result<Edit> {
        let (mut edit, mut depth) = (Edit::default(), self.depth.load(Relaxed));
        let mut pending: Vec<_> = subjects.iter().collect();
        while !pending.is_empty() {
            let mut deeper = Vec::new();
            // A query names its subjects again for each level.
            let at_once = QUERY_SIZE / usize::from(depth.max(1)).pow(2);
            for subjects in pending.chunks(at_once) {
                deeper.extend(self.read(graph, subjects, depth, &mut edit)?);
            }
            if deeper.len() > subjects.len() / 2 {
                self.depth.fetch_max((depth + 1).min(2), Relaxed);
            }
            (pending, depth) = (deeper, (2 * depth).clamp(1, MAX_DEPTH));
        }
        let removals = triple::lines(&edit.remove).map(|triple| self.key.hash(triple));
        edit.sum.digest = removals.fold(edit.sum.digest, u128::wrapping_sub);
        Ok(edit)
    }

    /// Adds to `edit`, and returns the subjects whose blank nodes go deeper than `depth`.
    fn read<'s>(
        &self,
        graph: Option<&Graph>,
        subjects: &[&'s Subject],
        depth: u8,
        edit: &mut Edit,
    ) -> Result<Vec<&'s Subject>> {
        let names: Vec<_> = subjects.iter().map(|subject| &*subject.name).collect();
        let text = graph.map(|graph| self.store.describe(graph, &names, depth));
        let text = text.transpose()?.unwrap_or_default();
        let held = Held::new(triple::lines(&text));
        let (mut complete, mut deeper) = (Vec::new(), Vec::new());
        for &subject in subjects {
            let closure = held.closure(&[&subject.name]);
            match check_depth(&subject.name, closure.depth)? <= depth {
                true => complete.push((subject, closure)),
                false => deeper.push(subject),
            }
        }
        self.compare(&complete, &held, edit).map(|()| deeper)
    }

    fn compare<'a>(
        &self,
        subjects: &[(&'a Subject, Closure<'a>)],
        held: &Held<'a>,
        edit: &mut Edit,
    ) -> Result<()> {
        let (mut losers, mut lost) = (Vec::new(), Vec::new());
        for (subject, closure) in subjects {
            let Some(difference) = self.comparer.compare(subject, &closure.triples) else {
                continue;
            };
            difference
                .removed_nested
                .iter()
                .try_for_each(|triple| check_reachable(triple))?;
            (difference.removed.iter()).for_each(|triple| push_triple(&mut edit.remove, triple));
            let added = difference.added.iter().chain(&difference.added_nested);
            for triple in added.clone().copied().chain(difference.endangered()) {
                edit.sum.digest = edit.sum.digest.wrapping_add(self.key.hash(triple));
                push_triple(&mut edit.insert, triple);
            }
            (difference.stamp.iter()).for_each(|stamp| push_triple(&mut edit.insert, stamp));
            edit.sum.added += (added.count() + difference.stamp.iter().len()) as u64;
            edit.sum.removed += difference.removed.len() as u64;
            if !difference.removed_nested.is_empty() {
                losers.push((&*subject.name, closure));
                lost.push(difference.removed_nested);
            }
        }
        let mut gone = foldhash::HashSet::default();
        for (((subject, closure), lost), is_shared) in
            losers.iter().zip(lost).zip(held.shared(&losers))
        {
            push_triple(&mut edit.remove, &nested_removal(subject, is_shared));
            edit.sum.depth = edit.sum.depth.max(Some(closure.depth as u8));
            gone.extend(
                lost.into_iter()
                    .filter(|t| !is_shared || t.starts_with(b"<")),
            );
        }
        edit.sum.removed += gone.len() as u64;
        Ok(())
    }
}

fn check_reachable(triple: &[u8]) -> Result<()> {
    let object = triple::terms(triple)[2];
    if object.starts_with(b"<<") && triple::blank_nodes(object).next().is_some() {
        return Err(Error::Refused(format!(
            "no update can remove a blank node inside a triple term. Give --overwrite:\n  {}",
            triple::excerpt(triple)
        )));
    }
    Ok(())
}

fn ship(
    job: &Job<'_>,
    changes: Vec<(&Graph, Evidence, Sum)>,
    remove: Option<&Dataset>,
    insert: &Dataset,
    session: &mut Session,
    line: &mut DestinationReport,
) -> Result<()> {
    let Job {
        options, resources, ..
    } = *job;
    let abilities = session.destination.abilities();
    let allowed = changes.iter().try_for_each(|(graph, before, sum)| {
        guards::check_removed(
            graph,
            Some(sum.removed),
            None,
            before.count,
            job.input,
            options,
        )?;
        guards::check_commit_size(graph, sum.added + sum.removed, &abilities, options)
    });
    let only_reports = options.dry_run || allowed.is_err();
    let (mut identity, mut changing) = (String::new(), 0);
    for (graph, before, sum) in &changes {
        let is_changing = sum.added + sum.removed > 0;
        changing += usize::from(is_changing);
        identity += &format!(
            "{:?}",
            (graph, before, sum.digest, options.batch, options.no_sdshare)
        );
        if only_reports || !is_changing {
            line.graphs.push(report(graph, before, sum));
        }
    }
    if only_reports {
        return allowed;
    }
    let identity = job.dataset.key.hash(identity.as_bytes());
    if session.resume(identity, line)? || changing == 0 {
        return Ok(());
    }

    let snapshot = session.establish()?;
    let record = |dataset: &Dataset| {
        let picks = diff::pick(&dataset.items, |_| true, resources)?;
        snapshot.copy_lines(&picks, || dataset.reader(), changes.len(), resources)
    };
    let nothing = || Ok(vec![Passage::default(); changes.len()]);
    let passages = (remove.map_or_else(nothing, record)?.into_iter()).zip(record(insert)?);
    let mut shipments: Vec<_> = (changes.into_iter().zip(passages))
        .filter(|((.., sum), _)| sum.added + sum.removed > 0)
        .map(|((graph, before, sum), (remove, insert))| Shipment {
            graph: graph.clone(),
            clear: (sum.depth).map_or(Clear::Nothing, |depth| Clear::Nested { depth }),
            remove,
            insert: Vec::from_iter(Some(insert).filter(|insert| !insert.is_empty())),
            before,
            mergeable_before: remove.lines.typed(),
            next: Generation {
                doubt: Some("it was last changed without a snapshot, subject by subject".into()),
                statements: insert.lines,
                siblings: insert.lines.typed(),
                ..Generation::default()
            },
            strategy: Strategy::Delta,
            reason: REASON.into(),
            added: Some(sum.added),
            removed: Some(sum.removed),
        })
        .collect();
    shipments.sort_by(|a, b| a.graph.cmp(&b.graph));
    job.dataset.check_unchanged()?;
    session.ship(&shipments, job.purpose, options.batch, identity, line)
}

fn report(graph: &Graph, before: &Evidence, sum: &Sum) -> GraphReport {
    GraphReport {
        graph: graph.clone(),
        change: Change {
            strategy: match sum.added + sum.removed {
                0 => Strategy::Unchanged,
                _ => Strategy::Delta,
            },
            added: Some(sum.added),
            removed: Some(sum.removed),
            statements: (before.count).map(|held| (held + sum.added).saturating_sub(sum.removed)),
            bytes_sent: 0,
        },
        reason: REASON.into(),
        committed: false,
    }
}
