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
