//! Collects records into sorted runs, in memory and then on disk.

use super::cursor::{Batches, Cursor, Peeker, Run};
use super::{Record, radix};
use crate::resources::Share;
use crate::scratch::ScratchFile;
use crate::{Error, Resources, Result};
use memmap2::MmapMut;
use std::ops::Range;

/// A run is sorted while it still lies in the processor's cache.
const RUN_BYTES: usize = 1 << 20;
const LEAST_MEMORY: usize = 64 << 10;
/// Spilled runs of one size, over all threads, before they are merged into a larger one.
const MOST_SPILLED_RUNS: usize = 256;

/// One thread's side of a sort.
pub(crate) struct Sorter<R> {
    resources: Resources,
    unsorted: Vec<R>,
    run_len: usize,
    capacity: usize,
    /// Mapped rather than allocated: huge pages make filling it several times cheaper.
    memory: Option<MmapMut>,
    runs: Vec<Range<usize>>,
    /// Each level's runs are merged from all those of the level before.
    levels: Vec<Level>,
}

struct Level {
    file: ScratchFile,
    /// Counted in records.
    runs: Vec<Range<u64>>,
}

impl<R: Record> Sorter<R> {
    /// A sorter for one of all threads.
    pub fn new(resources: &Resources, share: Share) -> Self {
        let bytes = resources.bytes_per_thread(share).max(LEAST_MEMORY);
        let run_len = RUN_BYTES.min(bytes / 4) / size_of::<R>();
        Self {
            resources: resources.clone(),
            unsorted: Vec::new(),
            run_len,
            capacity: (bytes / size_of::<R>() / run_len - 1) * run_len,
            memory: None,
            runs: Vec::new(),
            levels: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, record: R) -> Result<()> {
        self.unsorted.push(record);
        if self.unsorted.len() == self.run_len {
            self.sort_run()?;
        }
        Ok(())
    }

    /// Ends a sort that had this sorter only.
    pub fn finish(self) -> Result<Sorted<R>> {
        Sorted::join(&self.resources.clone(), [self])
    }

    #[cold]
    fn sort_run(&mut self) -> Result<()> {
        if self.filled() == self.capacity {
            self.spill()?;
        }
        let run = self.filled()..self.filled() + self.unsorted.len();
        let memory = match self.memory.take() {
            Some(memory) => memory,
            None => reserve(self.capacity * size_of::<R>(), run.len() == self.run_len)?,
        };
        let records = bytemuck::cast_slice_mut(self.memory.insert(memory));
        radix::sort_into(&[&self.unsorted], &mut records[run.clone()]);
        self.unsorted.clear();
        self.runs.push(run);
        Ok(())
    }

    fn filled(&self) -> usize {
        self.runs.last().map_or(0, |run| run.end)
    }

    fn spill(&mut self) -> Result<()> {
        let most_runs = (MOST_SPILLED_RUNS / self.resources.threads).max(8);
        let mut levels = std::mem::take(&mut self.levels);
        let mut full: Option<Level> = None;
        for depth in 0.. {
            if depth == levels.len() {
                levels.push(Level::new(&self.resources));
            }
            let runs = match &full {
                Some(level) => level.runs().collect(),
                None => self.memory_runs().collect(),
            };
            let buffers = self.resources.bytes_per_thread(Share::Buffers);
            levels[depth].append(Cursor::new(runs, buffers))?;
            if levels[depth].runs.len() < most_runs {
                break;
            }
            let empty = Level::new(&self.resources);
            full = Some(std::mem::replace(&mut levels[depth], empty));
        }
        self.levels = levels;
        self.runs.clear();
        Ok(())
    }

    fn memory_runs(&self) -> impl Iterator<Item = Run<'_, R>> {
        let records: &[R] = self.memory.as_deref().map_or(&[], bytemuck::cast_slice);
        (self.runs.iter()).map(|run| Run::Memory(&records[run.clone()]))
    }
}

fn reserve(bytes: usize, large: bool) -> Result<MmapMut> {
    let memory = MmapMut::map_anon(bytes)
        .map_err(|error| Error::Usage(format!("cannot reserve memory: {error}. Lower --memory")))?;
    #[cfg(target_os = "linux")]
    if large {
        // Only a hint, which kernels without huge pages decline.
        let _ = memory.advise(memmap2::Advice::HugePage);
    }
    Ok(memory)
}

impl Level {
    fn new(resources: &Resources) -> Self {
        Self {
            file: ScratchFile::new(resources),
            runs: Vec::new(),
        }
    }

    fn append<R: Record>(&mut self, mut records: Cursor<'_, R>) -> Result<()> {
        let size = size_of::<R>() as u64;
        let start = self.file.len() / size;
        let mut batch = Vec::new();
        while records.next_batch(&mut batch)? {
            self.file.append(bytemuck::cast_slice(&batch))?;
        }
        self.runs.push(start..self.file.len() / size);
        Ok(())
    }

    fn runs<'a, R: 'a>(&'a self) -> impl Iterator<Item = Run<'a, R>> {
        (self.runs.iter()).map(|run| Run::Disk(&self.file, run.clone()))
    }
}

/// The records from `.0` up to but not including `.1`; `None` leaves that side open.
pub(crate) type Bounds<R> = (Option<R>, Option<R>);

/// The finished sort. Equal records are all kept.
pub(crate) struct Sorted<R> {
    sorters: Vec<Sorter<R>>,
    buffers: usize,
}

impl<R: Record> Sorted<R> {
    pub fn join(
        resources: &Resources,
        sorters: impl IntoIterator<Item = Sorter<R>>,
    ) -> Result<Self> {
        let mut sorters: Vec<_> = sorters.into_iter().collect();
        for sorter in &mut sorters {
            if !sorter.unsorted.is_empty() {
                sorter.sort_run()?;
            }
            sorter.unsorted = Vec::new();
        }
        Ok(Self {
            sorters,
            buffers: resources.bytes_per_thread(Share::Buffers),
        })
    }

    pub fn len(&self) -> u64 {
        self.runs().map(|run| run.len()).sum()
    }

    pub fn cursor(&self) -> Cursor<'_, R> {
        Cursor::new(self.runs().collect(), self.buffers)
    }

    /// The records in order, in portions that keep all threads busy.
    pub fn portions(
        &self,
        resources: &Resources,
    ) -> impl Iterator<Item = Result<Vec<R>>> + Send + use<'_, R> {
        self.portions_up_to(0, resources)
    }

    /// The same, for work that gains from portions of `longest` where that is more than usual.
    pub fn portions_up_to(
        &self,
        longest: usize,
        resources: &Resources,
    ) -> impl Iterator<Item = Result<Vec<R>>> + Send + use<'_, R> {
        let fair = self.len() as usize / (16 * resources.threads.get());
        let len = fair.clamp(256, longest.max(16_384));
        let mut records = Peeker::new(self.cursor());
        let mut next = move || {
            let mut portion = Vec::with_capacity(len);
            while portion.len() < len
                && let at_hand @ [_, ..] = records.at_hand()?
            {
                let taken = at_hand.len().min(len - portion.len());
                portion.extend_from_slice(&at_hand[..taken]);
                records.skip(taken);
            }
            Ok((!portion.is_empty()).then_some(portion))
        };
        std::iter::from_fn(move || next().transpose())
    }

    pub fn range(&self, bounds: &Bounds<R>) -> Result<Cursor<'_, R>> {
        let runs = self.runs().map(|run| run.within(bounds));
        Ok(Cursor::new(runs.collect::<Result<_>>()?, self.buffers))
    }

    /// Cuts all possible records into at most `parts` ranges that hold about equally many of these.
    /// `round_down` moves a cut to the start of whatever must stay together.
    pub fn split(&self, parts: usize, round_down: impl Fn(R) -> R) -> Result<Vec<Bounds<R>>> {
        const SAMPLES_PER_PART: u64 = 64;
        let stride = (self.len() / (parts as u64 * SAMPLES_PER_PART)).max(1);
        let mut random = fastrand::Rng::with_seed(0);
        let mut samples = Vec::new();
        for run in self.runs() {
            for _ in 0..run.len().div_ceil(stride) {
                samples.push(run.get(random.u64(..run.len()))?);
            }
        }
        samples.sort_unstable();
        let picked = (1..parts).filter_map(|part| samples.get(part * samples.len() / parts));
        let mut cuts: Vec<_> = picked.map(|sample| Some(round_down(*sample))).collect();
        cuts.dedup();
        let starts = std::iter::once(None).chain(cuts.clone());
        Ok(starts.zip(cuts.into_iter().chain([None])).collect())
    }

    fn runs(&self) -> impl Iterator<Item = Run<'_, R>> {
        self.sorters.iter().flat_map(|sorter| {
            let spilled = sorter.levels.iter().flat_map(Level::runs);
            sorter.memory_runs().chain(spilled)
        })
    }
}
