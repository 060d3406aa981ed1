//! Some graphs of a snapshot as one sorted sequence of items, each of which can find its text.

use super::database::Values;
use super::index::{Overlaid, Pages};
use super::{Contents, Segment, Snapshot, Unpacker};
use crate::Result;
use crate::dataset::{Fetch, Fingerprint, Item, Kind, Pick};
use crate::sort::{Batches, Bounds};
use memchr::{memchr, memchr_iter};

/// An item's place is its line number plus the lines of all graphs before its own, so that picks
/// come graph by graph.
pub(crate) struct View<'a> {
    snapshot: &'a Snapshot,
    contents: Vec<Option<&'a Contents>>,
    first_places: Vec<u64>,
    bases: Vec<Option<Segment>>,
    overlays: Vec<Option<Segment>>,
}

impl<'a> View<'a> {
    /// `contents` goes by graph number.
    pub fn new(snapshot: &'a Snapshot, contents: Vec<Option<&'a Contents>>) -> Self {
        let mut lines = 0;
        let first_place = |contents: &Option<&Contents>| {
            let first = lines;
            lines += contents.map_or(0, Contents::lines);
            first
        };
        Self {
            snapshot,
            first_places: contents.iter().map(first_place).collect(),
            bases: (contents.iter())
                .map(|c| Some((*c)?.base?.segment))
                .collect(),
            overlays: (contents.iter())
                .map(|c| Some((*c)?.overlay?.segment))
                .collect(),
            contents,
        }
    }

    pub fn items(&self, bounds: &Bounds<Item>) -> impl Batches<Item> + Send + use<'_> {
        let pages = |layers| Pages::new(&self.snapshot.database, layers, *bounds);
        Placed {
            lines: Overlaid::new(pages(&self.bases), pages(&self.overlays), false),
            first_places: &self.first_places,
        }
    }

    pub fn graphs(&self) -> usize {
        self.contents.len()
    }

    /// The number of an item's line in its graph's text.
    pub fn line_of(&self, item: &Item) -> u64 {
        item.place - self.first_places[item.graph as usize]
    }

    pub fn reader(&self) -> impl Fetch + use<'_, 'a> {
        Reader {
            view: self,
            values: self.snapshot.database.values(),
            unpacker: Unpacker::default(),
            at: None,
        }
    }
}

impl Snapshot {
    /// Up to `count` random statements without blank nodes or typed literals, which any store
    /// returns as they were sent.
    pub fn sample(&self, contents: &Contents, count: usize) -> Result<Vec<Vec<u8>>> {
        let view = View::new(self, vec![Some(contents)]);
        let end = Kind::Typed.first_fingerprint();
        let bound = |fingerprint| Some(Item::bound(0, fingerprint));
        let start = bound(Fingerprint(fastrand::u128(..end.0)));
        let (mut picks, mut batch) = (Vec::new(), Vec::new());
        for range in [(start, bound(end)), (None, start)] {
            if picks.len() < count && view.items(&range).next_batch(&mut batch)? {
                picks.extend(batch.iter().copied().map(Pick).take(count - picks.len()));
            }
        }
        picks.sort_unstable();
        let mut sample = Vec::new();
        view.reader().fetch(&picks, |_, triple| {
            sample.push(triple.to_vec());
            Ok(())
        })?;
        Ok(sample)
    }
}

struct Placed<'a, B> {
    lines: B,
    first_places: &'a [u64],
}

impl<B: Batches<Item>> Batches<Item> for Placed<'_, B> {
    fn next_batch(&mut self, batch: &mut Vec<Item>) -> Result<bool> {
        let more = self.lines.next_batch(batch)?;
        for item in batch {
            item.place += self.first_places[item.graph as usize];
        }
        Ok(more)
    }
}

struct Reader<'v, 'a> {
    view: &'v View<'a>,
    values: Values<'a>,
    unpacker: Unpacker,
    /// The graph, number and offset of a line in the unpacked frame.
    at: Option<(u32, u64, usize)>,
}

impl Reader<'_, '_> {
    fn line(&mut self, graph: u32, line: u64) -> Result<&[u8]> {
        let start = match self.advance_to(graph, line) {
            Some(start) => Some(start),
            None => {
                self.unpack_frame_of(graph, line)?;
                self.advance_to(graph, line)
            }
        };
        let text = start.map(|start| &self.unpacker.text[start..]);
        let line = text.and_then(|text| text.get(..memchr(b'\n', text)?));
        line.ok_or_else(|| self.view.snapshot.damaged("a line is missing"))
    }

    /// Where the line starts, if it lies ahead in the unpacked frame.
    fn advance_to(&mut self, graph: u32, line: u64) -> Option<usize> {
        let (_, at, offset) = self.at.filter(|(of, at, _)| *of == graph && *at <= line)?;
        let text = &self.unpacker.text;
        let start = offset + skip_lines(&text[offset..], (line - at) as usize)?;
        self.at = Some((graph, line, start));
        (start < text.len()).then_some(start)
    }

    fn unpack_frame_of(&mut self, graph: u32, line: u64) -> Result<()> {
        let snapshot = self.view.snapshot;
        let passages = self.view.contents[graph as usize].map_or(&[][..], |c| &c.text);
        self.at = None;
        let Some(passage) = passages.get(passages.partition_point(|p| p.end() <= line)) else {
            return Ok(());
        };
        self.values.seek_at_or_before(passage.segment, line.into());
        if let Some((first_line, frame)) = self.values.current()? {
            self.unpacker.unpack_bytes(frame, snapshot)?;
            self.at = Some((graph, first_line as u64, 0));
        }
        Ok(())
    }
}

/// The length of the first `count` lines. Counting line ends is much faster than visiting them.
fn skip_lines(text: &[u8], mut count: usize) -> Option<usize> {
    const WINDOW: usize = 1024;
    if count == 0 {
        return Some(0);
    }
    let mut start = 0;
    while count > 8
        && let Some(window) = text.get(start..start + WINDOW)
        && let ends = memchr_iter(b'\n', window).count()
        && ends < count
    {
        count -= ends;
        start += WINDOW;
    }
    Some(start + memchr_iter(b'\n', &text[start..]).nth(count - 1)? + 1)
}

impl Fetch for Reader<'_, '_> {
    fn fetch(
        &mut self,
        picks: &[Pick],
        mut each: impl FnMut(&Item, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let view = self.view;
        for Pick(item) in picks {
            let triple = self.line(item.graph, view.line_of(item))?;
            if !item.stands_for(triple, &view.snapshot.key) {
                return Err(view.snapshot.damaged("a line differs from its fingerprint"));
            }
            each(item, triple)?;
        }
        Ok(())
    }
}
