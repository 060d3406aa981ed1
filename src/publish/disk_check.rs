//! Refuses a run that the disk cannot hold, judged from the start of an input of known size.

use crate::dataset::Item;
use crate::progress::Unit;
use crate::statement::Block;
use crate::{Error, Resources, Result};
use bytesize::ByteSize;
use parking_lot::Mutex;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// How much of the input, as it lies on disk, is taken as typical of the rest.
const SAMPLE_BYTES: u64 = 16 << 20;
const ITEM_BYTES: f64 = size_of::<Item>() as f64;
/// These two err on the small side, so that a run which fits is not refused.
const INDEX_BYTES: f64 = 16.0;
const TEXT_COMPRESSION: f64 = 10.0;

/// What a run does with each statement.
#[derive(Default)]
pub(super) struct Work {
    pub datasets: usize,
    /// The most sorts that one target adds, which it gives back before the next begins.
    pub further_sorts: usize,
    /// The snapshots that are written whole.
    pub snapshots: usize,
}

pub(super) struct DiskCheck {
    work: Work,
    resources: Resources,
    /// Gone once it has been judged.
    sample: Mutex<Option<Sample>>,
}

#[derive(Default)]
struct Sample {
    /// The size of the input that it is taken from.
    of: u64,
    statements: usize,
    text: usize,
    spooled: usize,
}

impl DiskCheck {
    pub fn new(work: Work, resources: &Resources) -> Self {
        Self {
            work,
            resources: resources.clone(),
            sample: Mutex::new(Some(Sample::default())),
        }
    }

    pub fn observe(&self, block: &Block<'_>) -> Result<()> {
        let mut pending = self.sample.lock();
        let (Some(sample), Some((stage, done))) =
            (&mut *pending, self.resources.progress.current())
        else {
            return Ok(());
        };
        let Some(total) = stage.total.filter(|_| stage.unit == Unit::Bytes) else {
            return Ok(());
        };
        // A workflow reads its sources in turn.
        if sample.of != total {
            *sample = Sample::default();
            sample.of = total;
        }
        let text: usize = (block.statements.iter())
            .map(|statement| statement.triple.len as usize)
            .sum();
        sample.statements += block.statements.len();
        sample.text += text;
        sample.spooled += block.origin.map_or(text, |_| 0);
        let whole = pending.take_if(|_| done >= SAMPLE_BYTES);
        whole.map_or(Ok(()), |sample| self.judge(&sample, done))
    }

    fn judge(&self, sample: &Sample, read: u64) -> Result<()> {
        let Self {
            work, resources, ..
        } = self;
        let in_all = |sampled: usize| sampled as f64 * sample.of as f64 / read as f64;
        let statements = in_all(sample.statements);
        let sorts = statements * ITEM_BYTES * (work.datasets + work.further_sorts) as f64;
        let spools = in_all(sample.spooled) / TEXT_COMPRESSION * work.datasets as f64;
        let snapshot = statements * INDEX_BYTES + in_all(sample.text) / TEXT_COMPRESSION;
        let spill = ((sorts + spools) as u64).saturating_sub(resources.memory as u64);
        let state = snapshot as u64 * work.snapshots as u64;

        let scratch = resources.scratch_folder();
        let needs = [(&scratch, spill), (&resources.state, state)]
            .map(|(folder, bytes)| Disk::of(folder).map(|disk| (folder, disk, bytes)));
        for (folder, disk, _) in needs.iter().flatten() {
            let same_disk = needs.iter().flatten().filter(|(_, of, _)| of.id == disk.id);
            let needed: u64 = same_disk.map(|(.., bytes)| bytes).sum();
            if needed > disk.free {
                return Err(Error::State(format!(
                    "the input will have about {statements:.0} statements, which need {} on the \
                     disk of {}, and {} is free. Make room, or choose other disks with --temp-dir \
                     and --state. If the input's start is not typical of it, give --no-disk-check",
                    ByteSize(needed),
                    folder.display(),
                    ByteSize(disk.free),
                )));
            }
        }
        Ok(())
    }
}

struct Disk {
    id: u64,
    free: u64,
}

impl Disk {
    /// The folder need not exist yet. A file system that gives no size is not judged.
    fn of(folder: &Path) -> Option<Self> {
        let folder = std::path::absolute(folder).ok()?;
        let existing = folder.ancestors().find(|folder| folder.exists())?;
        let sizes = rustix::fs::statvfs(existing).ok()?;
        (sizes.f_blocks > 0).then_some(Self {
            id: existing.metadata().ok()?.dev(),
            free: sizes.f_bavail.saturating_mul(sizes.f_frsize),
        })
    }
}
