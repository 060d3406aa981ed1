//! Reads the input's subjects from a graph store, batch by batch, and ships what differs.

use super::difference::Comparer;
use super::gather::{Gathered, intake};
use super::orphans::{Fate, Orphans};
use super::reader::{Edit, Reader};
use crate::dataset::{Dataset, Feed, Key, Labels};
use crate::deliver::store::{GraphStore, nested_removal};
use crate::publish::{Change, DestinationReport, GraphReport, Job, Session, guards};
use crate::snapshot::{Clear, Evidence, Generation, Passage, Shipment, Strategy};
use crate::statement::{Graph, triple};
use crate::store::{Store, sparql};
use crate::{Error, Result, Unit, diff, parallel};

const REASON: &str = "compared with what the target holds of these subjects";

/// The change to one graph, in numbers.
struct Sum<'a> {
    graph: &'a Graph,
    /// Its count is known only for an empty graph, until something needs it.
    before: Evidence,
    added: u64,
    removed: u64,
    /// Whether blank nodes go, and how deep they may lie.
    has_orders: bool,
    depth: u8,
    /// Equal for two runs that make the same change.
    digest: u128,
}

pub(super) fn replace(
    job: &Job<'_>,
    target: &GraphStore,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
    distinct: &mut Option<u64>,
) -> Result<()> {
    let (resources, store, key) = (job.resources, &target.store, &job.dataset.key);
    let gathered = Gathered::new(job, graphs, None)?;
    *distinct = Some(gathered.distinct);
    let mut sums = begin(target, graphs)?;
    for sum in &mut sums {
        let is_empty = !store.matches(&sparql::within(sum.graph, "?s ?p ?o"))?;
        sum.before.count = is_empty.then_some(0);
    }
    let to_read = sums
        .iter()
        .map(|sum| sum.before.count.is_none().then_some(sum.graph));
    let to_read: Vec<_> = to_read.collect();

    let comparer = Comparer::new(&session.destination.abilities(), job.options);
    let reader = Reader::new(store, comparer, key);
    let [plain, canonical] =
        [Labels::AsWritten, Labels::Canonical].map(|labels| intake(job, graphs, labels));
    let share = resources.divided_by(6);
    let [mut remove, mut insert] = [(); 2].map(|()| Feed::new(&plain, &share));
    let mut orphans = Orphans::new(&canonical, graphs, &share);
    (resources.progress).begin("comparing", Unit::Statements, Some(gathered.distinct));
    parallel::for_each_in_order(
        (0..store.dialect.uploads_in_flight).map(|_| (0, Edit::default())),
        gathered.batches(),
        |(graph, edit), batch| {
            let subjects = gathered.fetch(&batch)?;
            *graph = batch.graph as usize;
            *edit = reader.edit(to_read[*graph], &subjects)?;
            let read = subjects.iter().flat_map(|it| triple::lines(&it.new));
            resources.progress.advance(read.count() as u64);
            Ok(())
        },
        |(graph, edit)| {
            let sum = &mut sums[*graph];
            sum.added += edit.added;
            sum.depth = sum.depth.max(edit.depth);
            sum.digest = sum.digest.wrapping_add(edit.digest);
            for triple in triple::lines(&edit.remove) {
                orphans.cut(*graph, triple)?;
                sum.remove(triple, &mut remove, key)?;
            }
            triple::lines(&edit.nested).try_for_each(|triple| orphans.hold(*graph, triple))?;
            triple::lines(&edit.insert).try_for_each(|triple| insert.push(sum.graph, triple))
        },
    )?;
    drop(gathered);
    orphans.finish(job.dataset, |graph, triple, fate| match fate {
        Fate::Goes => sums[graph].remove(triple, &mut remove, key),
        Fate::Stays => Ok(()),
    })?;
    let (remove, insert) = (remove.finish()?, insert.finish()?);
    count_where_needed(job, store, &mut sums)?;
    ship(job, sums, Some(&remove), &insert, session, line)
}

pub(super) fn append(
    job: &Job<'_>,
    target: &GraphStore,
    graphs: &[Graph],
    session: &mut Session,
    line: &mut DestinationReport,
) -> Result<()> {
    let mut sums = begin(target, graphs)?;
    for sum in &mut sums {
        (sum.added, sum.digest) = (job.input.read, fastrand::u128(..));
    }
    ship(job, sums, None, job.dataset, session, line)
}

/// Reads the markers, by which the commit notices another publisher from here on.
fn begin<'a>(target: &GraphStore, graphs: &'a [Graph]) -> Result<Vec<Sum<'a>>> {
    let markers = target.markers(&Vec::from_iter(graphs))?;
    let sum = |(graph, stamp)| Sum {
        graph,
        before: Evidence {
            stamp,
            ..Evidence::default()
        },
        added: 0,
        removed: 0,
        has_orders: false,
        depth: 0,
        digest: 0,
    };
    Ok(graphs.iter().zip(markers).map(sum).collect())
}

/// A count takes a pass over the graph, and a commit is followed by one anyway. So it is taken
/// here only for a report without a commit, for `--max-delete`, and to check a batch's removals.
fn count_where_needed(job: &Job<'_>, store: &Store, sums: &mut [Sum<'_>]) -> Result<()> {
    let options = job.options;
    let checks_removals = options.batch || options.max_delete.is_some();
    let is_needed = |sum: &&mut Sum<'_>| {
        sum.before.count.is_none()
            && (options.dry_run || !sum.is_changing() || checks_removals && sum.removed > 0)
    };
    let sums: Vec<_> = sums.iter_mut().filter(is_needed).collect();
    let counts = store.sizes(&Vec::from_iter(sums.iter().map(|sum| sum.graph)), 0)?;
    for (sum, count) in sums.into_iter().zip(counts) {
        sum.before.count = Some(count);
    }
    Ok(())
}

impl Sum<'_> {
    fn is_changing(&self) -> bool {
        self.added + self.removed > 0
    }

    /// Counts a statement that goes, and adds what makes the store remove it.
    fn remove(&mut self, triple: &[u8], removals: &mut Feed<'_>, key: &Key) -> Result<()> {
        check_reachable(triple)?;
        self.removed += 1;
        let order;
        let removal = match triple::terms(triple) {
            // The order for the subject that leads here covers it.
            [[b'_', ..], ..] => return Ok(()),
            [subject, _, [b'_', ..]] => {
                (order, self.has_orders) = (nested_removal(subject), true);
                &order
            }
            _ => triple,
        };
        self.digest = self.digest.wrapping_sub(key.hash(removal));
        removals.push(self.graph, removal)
    }

    fn report(&self) -> GraphReport {
        let after = |held: u64| (held + self.added).saturating_sub(self.removed);
        GraphReport {
            graph: self.graph.clone(),
            change: Change {
                strategy: match self.is_changing() {
                    true => Strategy::Delta,
                    false => Strategy::Unchanged,
                },
                added: Some(self.added),
                removed: Some(self.removed),
                statements: self.before.count.map(after),
                bytes_sent: 0,
            },
            reason: REASON.into(),
            committed: false,
        }
    }

    fn into_shipment(self, remove: Passage, insert: Passage) -> Shipment {
        Shipment {
            graph: self.graph.clone(),
            clear: match self.has_orders {
                true => Clear::Nested { depth: self.depth },
                false => Clear::Nothing,
            },
            remove,
            insert: Vec::from_iter(Some(insert).filter(|insert| !insert.is_empty())),
            before: self.before,
            mergeable_before: remove.lines.typed(),
            next: Generation {
                doubt: Some("it was last changed without a snapshot, subject by subject".into()),
                statements: insert.lines,
                siblings: insert.lines.typed(),
                ..Generation::default()
            },
            strategy: Strategy::Delta,
            reason: REASON.into(),
            added: Some(self.added),
            removed: Some(self.removed),
        }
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
    sums: Vec<Sum<'_>>,
    remove: Option<&Dataset>,
    insert: &Dataset,
    session: &mut Session,
    line: &mut DestinationReport,
) -> Result<()> {
    let Job {
        options, resources, ..
    } = *job;
    let abilities = session.destination.abilities();
    let allowed = sums.iter().try_for_each(|sum| {
        let (graph, held) = (sum.graph, sum.before.count);
        guards::check_removed(graph, Some(sum.removed), None, held, job.input, options)?;
        guards::check_commit_size(graph, sum.added + sum.removed, &abilities, options)
    });
    let only_reports = options.dry_run || allowed.is_err();
    let reported = sums.iter().filter(|sum| only_reports || !sum.is_changing());
    line.graphs.extend(reported.map(Sum::report));
    if only_reports {
        return allowed;
    }
    let changes = Vec::from_iter(sums.iter().map(|sum| (sum.graph, &sum.before, sum.digest)));
    let identity = format!("{:?}", (changes, options.batch, options.no_sdshare));
    let identity = job.dataset.key.hash(identity.as_bytes());
    if session.resume(identity, line)? || !sums.iter().any(Sum::is_changing) {
        return Ok(());
    }

    let snapshot = session.establish()?;
    let record = |dataset: &Dataset| {
        let picks = diff::pick(&dataset.items, |_| true, resources)?;
        snapshot.copy_lines(&picks, || dataset.reader(), sums.len(), resources)
    };
    let nothing = || Ok(vec![Passage::default(); sums.len()]);
    let passages = (remove.map_or_else(nothing, record)?.into_iter()).zip(record(insert)?);
    let mut shipments: Vec<_> = (sums.into_iter().zip(passages))
        .filter(|(sum, _)| sum.is_changing())
        .map(|(sum, (remove, insert))| sum.into_shipment(remove, insert))
        .collect();
    Shipment::sort(&mut shipments);
    job.dataset.check_unchanged()?;
    session.ship(&shipments, job.purpose, options.batch, identity, line)
}
