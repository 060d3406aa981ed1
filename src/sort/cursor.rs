//! Merges sorted runs batch by batch: it takes from each run all records up to a common bound and
//! sorts those in cache. Unlike a heap, that costs the same for three runs as for three hundred.

use super::{Bounds, Record, radix};
use crate::Result;
use crate::scratch::ScratchFile;
use std::ops::Range;

const BATCH_BYTES: usize = 1 << 20;
const READ_BYTES: Range<usize> = 4 << 10..1 << 20;

/// A sorted sequence that is read some thousand records at a time.
pub(crate) trait Batches<R> {
    /// Replaces the content of `batch` by at least one further record, or returns false.
    fn next_batch(&mut self, batch: &mut Vec<R>) -> Result<bool>;
}

pub(super) enum Run<'a, R> {
    Memory(&'a [R]),
    Disk(&'a ScratchFile, Range<u64>),
}

impl<R: Record> Run<'_, R> {
    pub fn len(&self) -> u64 {
        match self {
            Self::Memory(records) => records.len() as u64,
            Self::Disk(_, range) => range.end - range.start,
        }
    }

    pub fn get(&self, index: u64) -> Result<R> {
        match self {
            Self::Memory(records) => Ok(records[index as usize]),
            Self::Disk(file, range) => {
                let mut record = [R::zeroed()];
                read(file, range.start + index, &mut record)?;
                Ok(record[0])
            }
        }
    }

    pub fn within(self, (from, until): &Bounds<R>) -> Result<Self> {
        let start = from.map_or(Ok(0), |from| self.count_below(&from))?;
        let end = until.map_or(Ok(self.len()), |until| self.count_below(&until))?;
        Ok(match self {
            Self::Memory(records) => Self::Memory(&records[start as usize..end as usize]),
            Self::Disk(file, range) => Self::Disk(file, range.start + start..range.start + end),
        })
    }

    fn count_below(&self, bound: &R) -> Result<u64> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle)? < *bound {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }
}

fn read<R: Record>(file: &ScratchFile, index: u64, into: &mut [R]) -> Result<()> {
    let offset = index * size_of::<R>() as u64;
    file.read(offset, bytemuck::cast_slice_mut(into))
}

/// What is left of a run.
struct Head<'a, R> {
    unread: Run<'a, R>,
    buffer: Vec<R>,
    taken: usize,
}

impl<R: Record> Head<'_, R> {
    fn at_hand(&self) -> &[R] {
        match &self.unread {
            Run::Memory(records) => &records[self.taken..],
            Run::Disk(..) => &self.buffer[self.taken..],
        }
    }

    fn refill(&mut self, capacity: usize) -> Result<()> {
        let left = self.at_hand().len();
        if let Run::Disk(file, unread) = &mut self.unread
            && left < capacity / 2
            && !unread.is_empty()
        {
            let more = ((capacity - left) as u64).min(unread.end - unread.start);
            self.buffer.copy_within(self.taken.., 0);
            self.buffer.resize(left + more as usize, R::zeroed());
            self.taken = 0;
            read(file, unread.start, &mut self.buffer[left..])?;
            unread.start += more;
        }
        Ok(())
    }
}

/// Reads several runs as one sorted sequence.
pub(crate) struct Cursor<'a, R> {
    heads: Vec<Head<'a, R>>,
    read_len: usize,
    /// The most records that one run may give to a batch. It adapts to how much the runs overlap.
    step: usize,
}

impl<'a, R: Record> Cursor<'a, R> {
    const BATCH_LEN: usize = BATCH_BYTES / size_of::<R>();

    pub(super) fn new(runs: Vec<Run<'a, R>>, buffer_bytes: usize) -> Self {
        let on_disk = runs.iter().filter(|run| matches!(run, Run::Disk(..)));
        let read_bytes = buffer_bytes / on_disk.count().max(1);
        let head = |unread| Head {
            unread,
            buffer: Vec::new(),
            taken: 0,
        };
        Self {
            read_len: read_bytes.clamp(READ_BYTES.start, READ_BYTES.end) / size_of::<R>(),
            step: (Self::BATCH_LEN / runs.len().max(1)).max(1),
            heads: runs.into_iter().map(head).collect(),
        }
    }

    /// The start of each run, such that nothing that stays behind is smaller.
    fn fronts(&self) -> Vec<&[R]> {
        let windows = self.heads.iter().map(|head| {
            let records = head.at_hand();
            &records[..records.len().min(self.step)]
        });
        let bound = windows.clone().filter_map(<[R]>::last).min();
        windows
            .map(|window| &window[..window.partition_point(|record| Some(record) <= bound)])
            .collect()
    }
}

impl<R: Record> Batches<R> for Cursor<'_, R> {
    fn next_batch(&mut self, batch: &mut Vec<R>) -> Result<bool> {
        for head in &mut self.heads {
            head.refill(self.read_len)?;
        }
        self.heads.retain(|head| !head.at_hand().is_empty());
        let (taken, total) = loop {
            let fronts = self.fronts();
            let taken: Vec<_> = fronts.iter().map(|front| front.len()).collect();
            let total = taken.iter().sum();
            if total <= 2 * Self::BATCH_LEN || self.step == 1 {
                batch.resize(total, R::zeroed());
                radix::sort_into(&fronts, batch);
                break (taken, total);
            }
            self.step /= 2;
        };
        for (head, taken) in self.heads.iter_mut().zip(taken) {
            head.taken += taken;
        }
        if total < Self::BATCH_LEN / 2 {
            self.step = (self.step * 2).min(Self::BATCH_LEN);
        }
        Ok(total > 0)
    }
}

/// Reads batches one record at a time.
pub(crate) struct Peeker<R, B> {
    batches: B,
    batch: Vec<R>,
    next: usize,
}

impl<R: Copy, B: Batches<R>> Peeker<R, B> {
    pub fn new(batches: B) -> Self {
        Self {
            batches,
            batch: Vec::new(),
            next: 0,
        }
    }

    /// The next records, as many as are at hand; none only at the end.
    #[inline]
    pub fn at_hand(&mut self) -> Result<&[R]> {
        if self.next == self.batch.len() {
            self.next = 0;
            if !self.batches.next_batch(&mut self.batch)? {
                self.batch.clear();
            }
        }
        Ok(&self.batch[self.next..])
    }

    /// Passes over records that are at hand.
    #[inline]
    pub fn skip(&mut self, count: usize) {
        self.next += count;
    }

    #[inline]
    pub fn peek(&mut self) -> Result<Option<R>> {
        Ok(self.at_hand()?.first().copied())
    }

    #[inline]
    pub fn next_if(&mut self, wanted: impl FnOnce(&R) -> bool) -> Result<Option<R>> {
        let record = self.peek()?.filter(wanted);
        self.skip(usize::from(record.is_some()));
        Ok(record)
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<R>> {
        self.next_if(|_| true)
    }
}

impl<R, B: Batches<R>> Batches<R> for Option<B> {
    fn next_batch(&mut self, batch: &mut Vec<R>) -> Result<bool> {
        self.as_mut()
            .map_or(Ok(false), |some| some.next_batch(batch))
    }
}
