//! The index of a graph: its fingerprints in sorted, packed pages, each with its line's number.

use super::database::{Database, Values};
use super::generation::{Contents, Layer, Passage};
use super::page::{self, PAGE_ENTRIES, PageWriter, REMOVED};
use super::{Segment, Snapshot};
use crate::dataset::{Fingerprint, Item};
use crate::sort::{Batches, Bounds, Peeker, Sorted};
use crate::{Resources, Result, parallel};

/// The base is rewritten when the overlay would pass this fraction of it.
const OVERLAY_FRACTION: u64 = 6;

/// Reads one layer of each graph, graph after graph, as items whose place is the line number.
pub(super) struct Pages<'a> {
    values: Values<'a>,
    layers: &'a [Option<Segment>],
    graph: u32,
    bounds: Bounds<Item>,
    /// Whether `values` is in the layer of `graph`.
    entered: bool,
}

impl<'a> Pages<'a> {
    pub fn new(
        database: &'a Database,
        layers: &'a [Option<Segment>],
        bounds: Bounds<Item>,
    ) -> Self {
        Self {
            values: database.values(),
            layers,
            graph: bounds.0.map_or(0, |from| from.graph),
            bounds,
            entered: false,
        }
    }

    /// Moves to the graph's next page, if it has one.
    fn turn(&mut self, layer: Option<Segment>) -> Result<Option<(u128, &[u8])>> {
        let Some(segment) = layer else {
            return Ok(None);
        };
        if std::mem::replace(&mut self.entered, true) {
            self.values.advance();
        } else {
            let from = self.bounds.0.filter(|from| from.graph == self.graph);
            (self.values).seek_at_or_after(segment, from.map_or(0, |from| from.fingerprint().0));
        }
        self.values.current()
    }
}

impl Batches<Item> for Pages<'_> {
    fn next_batch(&mut self, batch: &mut Vec<Item>) -> Result<bool> {
        let (from, until) = self.bounds;
        batch.clear();
        while batch.len() < PAGE_ENTRIES / 2
            && let Some(layer) = self.layers.get(self.graph as usize)
            && until.is_none_or(|until| self.graph <= until.graph)
        {
            let graph = self.graph;
            let Some((last, page)) = self.turn(*layer)? else {
                self.entered = false;
                self.graph += 1;
                continue;
            };
            page::decode(graph, Fingerprint(last), page, batch);
            batch.drain(..batch.partition_point(|item| Some(*item) < from));
            if until.is_some() && batch.last().copied() >= until {
                batch.truncate(batch.partition_point(|item| Some(*item) < until));
                self.layers = &[];
            }
        }
        Ok(!batch.is_empty())
    }
}

/// Two sequences as one, in which an item of the upper hides its equal in the lower.
pub(super) struct Overlaid<L, U> {
    lower: Peeker<Item, L>,
    upper: Peeker<Item, U>,
    pub keep_removed: bool,
}

impl<L: Batches<Item>, U: Batches<Item>> Overlaid<L, U> {
    pub fn new(lower: L, upper: U, keep_removed: bool) -> Self {
        Self {
            lower: Peeker::new(lower),
            upper: Peeker::new(upper),
            keep_removed,
        }
    }
}

impl<L: Batches<Item>, U: Batches<Item>> Batches<Item> for Overlaid<L, U> {
    fn next_batch(&mut self, batch: &mut Vec<Item>) -> Result<bool> {
        batch.clear();
        while batch.len() < PAGE_ENTRIES {
            let lower = self.lower.at_hand()?;
            let Some(upper) = self.upper.peek()? else {
                let taken = lower.len();
                batch.extend_from_slice(lower);
                self.lower.skip(taken);
                break;
            };
            let stop = (lower.iter()).position(|item| item.identity() >= upper.identity());
            let before = stop.unwrap_or(lower.len());
            let hidden = stop.is_some_and(|stop| lower[stop].identity() == upper.identity());
            batch.extend_from_slice(&lower[..before]);
            if stop.is_some() || lower.is_empty() {
                if self.keep_removed || upper.place != REMOVED {
                    batch.push(upper);
                }
                self.upper.skip(1);
            }
            self.lower.skip(before + usize::from(hidden));
        }
        Ok(!batch.is_empty())
    }
}

/// A graph's contents, and the edits that they are to take.
pub(crate) struct Rewrite<'a> {
    pub contents: &'a mut Contents,
    pub added: Passage,
    pub removed: u64,
}

impl Rewrite<'_> {
    fn edits(&self) -> u64 {
        self.added.lines.total() + self.removed
    }
}

impl Snapshot {
    /// Writes a new layer for each graph that has edits. `rewrites` goes by graph number.
    pub fn write_index(
        &self,
        edits: &Sorted<Item>,
        rewrites: Vec<Rewrite<'_>>,
        resources: &Resources,
    ) -> Result<()> {
        let graphs = rewrites.len();
        let edited = |(_, rewrite): &(usize, Rewrite<'_>)| rewrite.edits() > 0;
        let rewrites: Vec<_> = rewrites.into_iter().enumerate().filter(edited).collect();
        let (mut bases, mut overlays) = (vec![None; graphs], vec![None; graphs]);
        let mut rebased = vec![false; graphs];
        let entries = |layer: Option<Layer>| layer.map_or(0, |layer| layer.entries);
        for (graph, rewrite) in &rewrites {
            let (graph, contents, edits) = (*graph, &rewrite.contents, rewrite.edits());
            overlays[graph] = contents.overlay.map(|layer| layer.segment);
            if entries(contents.overlay) + edits > entries(contents.base) / OVERLAY_FRACTION {
                rebased[graph] = true;
                bases[graph] = contents.base.map(|layer| layer.segment);
            }
        }

        let segments = self.database.allocate(graphs)?;
        let whole_statements = |item: Item| Item::bound(item.graph, item.fingerprint());
        let ranges = edits.split(resources.threads.get(), whole_statements)?;
        let counts = resources.workers(|| vec![0; graphs]);
        let counts = parallel::for_each(counts, ranges.iter().map(Ok), |counts, range| {
            let pages = |layers| Pages::new(&self.database, layers, *range);
            let old = Overlaid::new(pages(&bases), pages(&overlays), true);
            let mut items = Overlaid::new(old, edits.range(range)?, true);
            let (mut batch, mut page) = (Vec::new(), PageWriter::new(&self.database, segments));
            while items.next_batch(&mut batch)? {
                for item in &batch {
                    if item.place != REMOVED || !rebased[item.graph as usize] {
                        page.push(item)?;
                        counts[item.graph as usize] += 1;
                    }
                }
            }
            page.write()
        })?;

        for (
            graph,
            Rewrite {
                contents, added, ..
            },
        ) in rewrites
        {
            contents
                .text
                .extend(Some(added).filter(|added| !added.is_empty()));
            let layer = Some(Layer {
                segment: segments.of_graph(graph as u32),
                entries: counts.iter().map(|counts| counts[graph]).sum(),
            });
            if rebased[graph] {
                (contents.base, contents.overlay) = (layer, None);
            } else {
                contents.overlay = layer;
            }
        }
        Ok(())
    }
}
