//! What rdfship has done on an instance, kept in the state folder across crashes.

use super::{Client, Notes};
use crate::{Error, Resources, Result};
use atomic_write_file::AtomicWriteFile;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use twox_hash::XxHash3_128;

/// A map that is written as a log of changes, one line each, and compacted on opening.
pub(crate) struct Journal {
    path: PathBuf,
    entries: Mutex<BTreeMap<String, Value>>,
    /// The log and the lock on it. A dry run has neither, and changes only the map.
    files: Option<(File, File)>,
}

impl Journal {
    /// Opens the journal about `subject` on an instance, for this process alone.
    pub fn open(
        client: &Client,
        subject: &str,
        resources: &Resources,
        dry_run: bool,
    ) -> Result<Self> {
        let name = digest(format!("{} {subject}", client.identity()).as_bytes());
        let path = resources.state.join("triplydb").join(name + ".jsonl");
        let mut journal = Self {
            path,
            entries: Mutex::default(),
            files: None,
        };
        match journal.load(dry_run) {
            Ok(()) => Ok(journal),
            Err(TryLockError::Error(error)) => Err(failure(&journal.path, &error)),
            Err(TryLockError::WouldBlock) => Err(Error::Refused(format!(
                "another run is writing to the same place on {}. Wait until it has ended",
                client.api_url()
            ))),
        }
    }

    fn load(&mut self, dry_run: bool) -> Result<(), TryLockError> {
        if dry_run {
            return self.replay().map_err(TryLockError::Error);
        }
        let lock = (self.path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::create(self.path.with_extension("lock")))
            .map_err(TryLockError::Error)?;
        lock.try_lock()?;
        let log = self.replay().and_then(|()| self.compact());
        self.files = Some((log.map_err(TryLockError::Error)?, lock));
        Ok(())
    }

    fn replay(&mut self) -> io::Result<()> {
        let text = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            text => text?,
        };
        // A last line without its end was cut off by a crash, so nothing has built on it.
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if line.ends_with(b"\n") {
                let (key, value) = serde_json::from_slice(line)?;
                self.entries.get_mut().insert(key, value);
            }
        }
        self.entries.get_mut().retain(|_, value| !value.is_null());
        Ok(())
    }

    fn compact(&mut self) -> io::Result<File> {
        let entries = self.entries.get_mut().iter();
        let text: String = entries.map(|entry| format!("{}\n", json!(entry))).collect();
        let mut file = AtomicWriteFile::open(&self.path)?;
        file.write_all(text.as_bytes())?;
        file.commit()?;
        File::options().append(true).open(&self.path)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.entries.lock().get(key)?).ok()
    }

    /// The rest of each key that starts with `prefix`.
    pub fn keys_below(&self, prefix: &str) -> Vec<String> {
        let entries = self.entries.lock();
        let rests = entries.keys().filter_map(|key| key.strip_prefix(prefix));
        rests.map(str::to_owned).collect()
    }

    /// The value is on disk when this returns.
    pub fn set(&self, key: &str, value: impl Serialize) -> Result<()> {
        let value = json!(value);
        let mut entries = self.entries.lock();
        if *entries.get(key).unwrap_or(&Value::Null) == value {
            return Ok(());
        }
        if let Some(mut log) = self.files.as_ref().map(|(log, _)| log) {
            (log.write_all(format!("{}\n", json!([key, value])).as_bytes()))
                .and_then(|()| log.sync_data())
                .map_err(|error| failure(&self.path, &error))?;
        }
        match value {
            Value::Null => entries.remove(key),
            value => entries.insert(key.to_owned(), value),
        };
        Ok(())
    }

    pub fn remove(&self, key: &str) -> Result<()> {
        self.set(key, Value::Null)
    }
}

impl Notes for Journal {
    fn read(&self, key: &str) -> Result<Value> {
        Ok(self.get(key).unwrap_or_default())
    }

    fn write(&self, key: &str, value: Value) -> Result<()> {
        self.set(key, value)
    }
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", XxHash3_128::oneshot(bytes))
}

fn failure(path: &Path, error: &io::Error) -> Error {
    Error::State(format!(
        "cannot use {}: {error}. Check the disk's space and permissions; if the file is damaged, delete it",
        path.display()
    ))
}
