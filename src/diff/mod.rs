//! Compares the input with what was there before, by merging two sorted sequences of fingerprints.

mod survivors;

pub(crate) use survivors::{Casualties, survivors};

use crate::dataset::{Item, Kind, Pick, Tally};
use crate::progress::Unit;
use crate::resources::Share;
use crate::snapshot::View;
use crate::sort::{Batches, Bounds, Peeker, Sorted, Sorter};
use crate::{Resources, Result, parallel};

/// Statements in the order of their fingerprints, possibly with duplicates.
pub(crate) trait Statements: Sync {
    fn within(&self, bounds: &Bounds<Item>) -> Result<impl Batches<Item>>;
}

impl Statements for Sorted<Item> {
    fn within(&self, bounds: &Bounds<Item>) -> Result<impl Batches<Item>> {
        self.range(bounds)
    }
}

impl Statements for View<'_> {
    fn within(&self, bounds: &Bounds<Item>) -> Result<impl Batches<Item>> {
        Ok(self.items(bounds))
    }
}

impl<S: Statements> Statements for Option<&S> {
    fn within(&self, bounds: &Bounds<Item>) -> Result<impl Batches<Item>> {
        self.map(|statements| statements.within(bounds)).transpose()
    }
}

/// No statements.
pub(crate) const NOTHING: Option<&Sorted<Item>> = None;

/// What becomes of old statements that the input lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Absent {
    Removed,
    Kept,
}

/// The change to one graph, in numbers.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct GraphDiff {
    /// Distinct statements in the input.
    pub distinct: u64,
    pub added: Tally,
    pub removed: Tally,
    /// The statements afterwards; with `siblings` and `digest`, as a generation has them.
    pub result: Tally,
    pub siblings: u64,
    pub digest: u128,
}

impl GraphDiff {
    pub fn is_empty(&self) -> bool {
        self.added.total() + self.removed.total() == 0
    }

    /// The number of old statements.
    pub fn before(&self) -> u64 {
        self.result.total() + self.removed.total() - self.added.total()
    }

    fn add(&mut self, other: &Self) {
        self.distinct += other.distinct;
        self.added += other.added;
        self.removed += other.removed;
        self.result += other.result;
        self.siblings += other.siblings;
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

/// The change to all graphs.
pub(crate) struct Diff {
    /// By graph number.
    pub graphs: Vec<GraphDiff>,
    /// Items of the input.
    pub added: Sorted<Pick>,
    /// Items of the old statements.
    pub removed: Sorted<Pick>,
}

/// Compares `graphs` many graphs. Of equal new items, the earliest counts.
pub(crate) fn compare(
    old: &impl Statements,
    new: &Sorted<Item>,
    graphs: usize,
    absent: Absent,
    resources: &Resources,
) -> Result<Diff> {
    (resources.progress).begin("comparing", Unit::Statements, Some(new.len()));
    let workers = resources.workers(|| Merge {
        added: Sorter::new(resources, Share::SideSort),
        removed: Sorter::new(resources, Share::SideSort),
        finished: Vec::new(),
        graph: 0,
        diff: GraphDiff::default(),
        family: None,
    });
    let ranges = family_ranges(new, resources)?;
    let workers = parallel::for_each(workers, ranges.iter().map(Ok), |merge, range| {
        merge.run(old.within(range)?, new.range(range)?, absent, resources)
    })?;

    let mut totals = vec![GraphDiff::default(); graphs];
    for (graph, part) in workers.iter().flat_map(|merge| &merge.finished) {
        totals[*graph as usize].add(part);
    }
    let (added, removed): (Vec<_>, Vec<_>) =
        workers.into_iter().map(|m| (m.added, m.removed)).unzip();
    Ok(Diff {
        graphs: totals,
        added: Sorted::join(resources, added)?,
        removed: Sorted::join(resources, removed)?,
    })
}

/// Ranges of about equal work, none of which ends within a family.
fn family_ranges(items: &Sorted<Item>, resources: &Resources) -> Result<Vec<Bounds<Item>>> {
    let parts = (items.len() as usize >> 16).clamp(1, 8 * resources.threads.get());
    items.split(parts, |item| {
        Item::bound(item.graph, item.fingerprint().family())
    })
}

/// The statements that `wanted` accepts, each once, ready to be fetched.
pub(crate) fn pick(
    statements: &impl Statements,
    mut wanted: impl FnMut(&Item) -> bool,
    resources: &Resources,
) -> Result<Sorted<Pick>> {
    let mut picks = Sorter::new(resources, Share::SideSort);
    let mut items = Distinct::new(statements.within(&(None, None))?);
    while let Some(item) = items.next_if(|_| true)? {
        if wanted(&item) {
            picks.push(Pick(item))?;
        }
    }
    picks.finish()
}

/// Reads items, passing over all but the first of equal ones.
struct Distinct<B> {
    items: Peeker<Item, B>,
}

impl<B: Batches<Item>> Distinct<B> {
    fn new(batches: B) -> Self {
        Self {
            items: Peeker::new(batches),
        }
    }

    #[inline]
    fn next_if(&mut self, wanted: impl FnOnce(&Item) -> bool) -> Result<Option<Item>> {
        let Some(item) = self.items.next_if(wanted)? else {
            return Ok(None);
        };
        while (self
            .items
            .next_if(|next| next.identity() == item.identity())?)
        .is_some()
        {}
        Ok(Some(item))
    }
}

/// One thread's part of a comparison.
struct Merge {
    added: Sorter<Pick>,
    removed: Sorter<Pick>,
    finished: Vec<(u32, GraphDiff)>,
    graph: u32,
    diff: GraphDiff,
    /// Of the last typed statement in the result.
    family: Option<crate::dataset::Fingerprint>,
}

impl Merge {
    fn run(
        &mut self,
        old: impl Batches<Item>,
        mut new: impl Batches<Item>,
        absent: Absent,
        resources: &Resources,
    ) -> Result<()> {
        let mut old = Distinct::new(old);
        let mut batch = Vec::new();
        let mut previous = None;
        while new.next_batch(&mut batch)? {
            for item in &batch {
                let identity = item.identity();
                if previous.replace(identity) == Some(identity) {
                    continue;
                }
                let mut known = false;
                while !known && let Some(old) = old.next_if(|old| old.identity() <= identity)? {
                    known = old.identity() == identity;
                    if !known {
                        self.lacks(&old, absent)?;
                    }
                }
                self.keep(item);
                self.diff.distinct += 1;
                if !known {
                    self.diff.added.count(item.fingerprint().kind());
                    self.added.push(Pick(*item))?;
                }
            }
            resources.progress.advance(batch.len() as u64);
        }
        while let Some(old) = old.next_if(|_| true)? {
            self.lacks(&old, absent)?;
        }
        self.finish_graph();
        Ok(())
    }

    fn lacks(&mut self, old: &Item, absent: Absent) -> Result<()> {
        if absent == Absent::Kept {
            self.keep(old);
            return Ok(());
        }
        self.enter(old.graph);
        self.diff.removed.count(old.fingerprint().kind());
        self.removed.push(Pick(*old))
    }

    #[inline]
    fn keep(&mut self, item: &Item) {
        self.enter(item.graph);
        let fingerprint = item.fingerprint();
        self.diff.result.count(fingerprint.kind());
        self.diff.digest = self.diff.digest.wrapping_add(fingerprint.0);
        if fingerprint.kind() == Kind::Typed {
            let family = Some(fingerprint.family());
            self.diff.siblings += u64::from(std::mem::replace(&mut self.family, family) == family);
        }
    }

    #[inline]
    fn enter(&mut self, graph: u32) {
        if graph != self.graph {
            self.finish_graph();
            self.graph = graph;
        }
    }

    #[cold]
    fn finish_graph(&mut self) {
        let diff = std::mem::take(&mut self.diff);
        if diff.result.total() + diff.removed.total() > 0 {
            self.finished.push((self.graph, diff));
        }
        self.family = None;
    }
}
