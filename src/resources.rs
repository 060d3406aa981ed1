//! What a run may use of the machine.

use crate::progress::Progress;
use std::num::NonZero;
use std::path::PathBuf;

/// The memory, threads and folders of a run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Resources {
    /// The memory to stay near, in bytes.
    pub memory: usize,
    /// The number of working threads.
    pub threads: NonZero<usize>,
    /// The folder that holds the snapshots. It must outlast the run.
    pub state: PathBuf,
    /// The folder for spill files; by default one inside `state`.
    pub temp_dir: Option<PathBuf>,
    /// Where the run reports how far it has come.
    pub progress: Progress,
}

impl Default for Resources {
    fn default() -> Self {
        let user_state = dirs::state_dir().or_else(dirs::data_local_dir);
        Self {
            memory: 1 << 30,
            threads: std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
            state: user_state.unwrap_or_default().join("rdfship"),
            temp_dir: None,
            progress: Progress::default(),
        }
    }
}

/// Who holds memory. The shares that are in use at the same time add up to less than the whole,
/// with a tenth left for the parser.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Share {
    /// The fingerprints of the input, from reading until the diff ends.
    Fingerprints,
    /// Any other sort. At most three run at once.
    SideSort,
    /// Input text that is kept in memory rather than spooled.
    Text,
    /// The read buffers of a merge, or one write buffer of the snapshot.
    Buffers,
}

impl Resources {
    pub(crate) fn bytes(&self, share: Share) -> usize {
        let percent = match share {
            Share::Fingerprints => 42,
            Share::SideSort => 10,
            Share::Text | Share::Buffers => 4,
        };
        self.memory / 100 * percent
    }

    pub(crate) fn bytes_per_thread(&self, share: Share) -> usize {
        self.bytes(share) / self.threads
    }

    pub(crate) fn scratch_folder(&self) -> PathBuf {
        (self.temp_dir.clone()).unwrap_or_else(|| self.state.join("tmp"))
    }

    /// One worker for each thread.
    pub(crate) fn workers<W>(&self, make: impl FnMut() -> W) -> Vec<W> {
        let workers = std::iter::repeat_with(make);
        workers.take(self.threads.get()).collect()
    }

    /// The resources of one of several consumers that are alive at the same time.
    pub(crate) fn divided_by(&self, consumers: usize) -> Self {
        Self {
            memory: self.memory / consumers.max(1),
            ..self.clone()
        }
    }
}
