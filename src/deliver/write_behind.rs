//! A file that is synced while it is written, so that the last sync has little to wait for.

use atomic_write_file::AtomicWriteFile;
use std::io::{self, Write};
use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

const SYNC_BYTES: usize = 16 << 20;

pub(super) struct WriteBehind {
    file: AtomicWriteFile,
    /// What has been written since the latest sync began.
    waiting: usize,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl WriteBehind {
    pub fn new(file: AtomicWriteFile) -> Self {
        Self {
            file,
            waiting: 0,
            syncing: None,
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.waiting += written;
        if self.waiting >= SYNC_BYTES && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_sync()?;
            let file = self.file.as_file().try_clone()?;
            self.syncing = Some(thread::spawn(move || file.sync_data()));
            self.waiting = 0;
        }
        Ok(written)
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.await_sync()?;
        self.file.commit()
    }

    /// The system reports a failure to one sync only, so none may go unheard.
    fn await_sync(&mut self) -> io::Result<()> {
        let outcome = self.syncing.take().map_or(Ok(Ok(())), JoinHandle::join);
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }
}
