//! A page of an index: some thousand entries of one width, stored under their last fingerprint.
//!
//! It starts with the widths of a fingerprint and of a line number. Each entry has the low bytes of
//! its fingerprint, as the high ones are the key's, and its line number plus one, or zero for a
//! removal. Numbers are little-endian. Padding at the end lets every field be read at full width.

use super::Segment;
use super::database::Database;
use crate::Result;
use crate::dataset::{Fingerprint, Item};

/// As a line number: the statement was removed.
pub(crate) const REMOVED: u64 = u64::MAX;
pub(super) const PAGE_ENTRIES: usize = 4096;
const FULL_ENTRY: usize = size_of::<u128>() + size_of::<u64>();

/// The number whose lowest `bytes` are all ones.
fn mask(bytes: usize) -> u128 {
    u128::MAX.unbounded_shr(u128::BITS - 8 * bytes as u32)
}

fn width(number: u128) -> usize {
    (u128::BITS - number.leading_zeros()).div_ceil(8) as usize
}

/// Appends the entries as items whose place is the line number.
pub(super) fn decode(graph: u32, last: Fingerprint, page: &[u8], items: &mut Vec<Item>) {
    let Some(([low_bytes, line_bytes], entries)) = page.split_first_chunk() else {
        return;
    };
    let (low_bytes, line_bytes) = (usize::from(*low_bytes), usize::from(*line_bytes));
    let (low_mask, line_mask) = (mask(low_bytes), mask(line_bytes) as u64);
    let stride = low_bytes + line_bytes;
    items.extend((0..(entries.len() - FULL_ENTRY) / stride).map(|index| {
        let entry = &entries[index * stride..][..FULL_ENTRY];
        let low = u128::from_le(bytemuck::pod_read_unaligned(&entry[..16]));
        let line = u64::from_le(bytemuck::pod_read_unaligned(&entry[low_bytes..][..8]));
        let fingerprint = Fingerprint(last.0 & !low_mask | low & low_mask);
        Item::new(graph, fingerprint, (line & line_mask).wrapping_sub(1), 0)
    }));
}

/// Cuts sorted items into pages.
pub(super) struct PageWriter<'a> {
    database: &'a Database,
    /// One for each graph.
    segments: Segment,
    items: Vec<Item>,
    page: Vec<u8>,
}

impl<'a> PageWriter<'a> {
    pub fn new(database: &'a Database, segments: Segment) -> Self {
        Self {
            database,
            segments,
            items: Vec::new(),
            page: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, item: &Item) -> Result<()> {
        let other_graph = (self.items.last()).is_some_and(|last| last.graph != item.graph);
        if other_graph || self.items.len() == PAGE_ENTRIES {
            self.write()?;
        }
        self.items.push(*item);
        Ok(())
    }

    pub fn write(&mut self) -> Result<()> {
        let (Some(first), Some(last)) = (self.items.first(), self.items.last()) else {
            return Ok(());
        };
        let line = |item: &Item| item.place.wrapping_add(1);
        let low_bytes = width(first.fingerprint().0 ^ last.fingerprint().0);
        let line_bytes = width(self.items.iter().map(line).fold(1, u64::max).into());
        let stride = low_bytes + line_bytes;
        self.page.clear();
        self.page.extend([low_bytes as u8, line_bytes as u8]);
        (self.page).resize(2 + self.items.len() * stride + FULL_ENTRY, 0);
        for (index, item) in self.items.iter().enumerate() {
            // Each field overwrites the surplus bytes of the one before.
            let entry = &mut self.page[2 + index * stride..][..FULL_ENTRY];
            entry[..16].copy_from_slice(&item.fingerprint().0.to_le_bytes());
            entry[low_bytes..][..8].copy_from_slice(&line(item).to_le_bytes());
        }
        let segment = self.segments.of_graph(last.graph);
        (self.database).put(segment, last.fingerprint().0, &mut self.page)?;
        self.items.clear();
        Ok(())
    }
}
