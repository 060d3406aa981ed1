//! The state folder: one secret key, and a folder with a lock and a database for each target.

use super::database::{Database, Table, damaged};
use super::{Access, Snapshot};
use crate::dataset::Key;
use crate::{Error, Resources, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// Which target a snapshot belongs to. It can be read without opening the database.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct About {
    /// What the target calls itself, however it is addressed.
    pub identity: String,
    /// How it was last addressed, without secrets.
    pub address: String,
}

pub(crate) struct StateFolder<'a> {
    resources: &'a Resources,
}

impl<'a> StateFolder<'a> {
    pub fn new(resources: &'a Resources) -> Self {
        Self { resources }
    }

    /// The key of all fingerprints in this folder. A reader of an empty folder gets a passing one.
    pub fn key(&self, access: Access) -> Result<Key> {
        let path = self.resources.state.join("key");
        if !path.exists() {
            let key = Key::random()?;
            if access == Access::Read {
                return Ok(key);
            }
            self.check(create_privately(&self.resources.state))?;
            let mut file = self.check(tempfile::NamedTempFile::new_in(&self.resources.state))?;
            self.check(
                file.write_all(&key.0)
                    .and_then(|()| file.as_file().sync_all()),
            )?;
            // Of two runs that start together, the first one's key stays.
            match file.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => {
                    self.check(Err(lost.error))?;
                }
                _ => {}
            }
        }
        let secret = self.check(fs::read(&path))?.try_into().map_err(|_| {
            Error::State(format!(
                "{} is damaged. Restore it, or remove the state folder; the next publish then \
                 sends everything",
                path.display()
            ))
        })?;
        Ok(Key(secret))
    }

    /// The snapshot of a target, if there is one.
    pub fn open(&self, about: &About, access: Access) -> Result<Option<Snapshot>> {
        let exists = read_about(&self.folder(&about.identity)).is_some();
        exists.then(|| self.connect(about, access)).transpose()
    }

    /// The snapshot of a target, for writing; an empty one if there was none.
    pub fn create(&self, about: &About) -> Result<Snapshot> {
        self.check(create_privately(&self.folder(&about.identity)))?;
        let snapshot = self.connect(about, Access::Write)?;
        // A store that is wiped comes back with a new identity. One predecessor stays, in case two
        // stores take turns behind the address.
        let others = self.list()?.into_iter();
        let superseded = others.filter(|o| o.address == about.address && o != about);
        for old in superseded.skip(1) {
            if let Err(error) = self.remove(&old) {
                tracing::debug!("an old snapshot stays: {error}");
            }
        }
        Ok(snapshot)
    }

    fn connect(&self, about: &About, access: Access) -> Result<Snapshot> {
        let folder = self.folder(&about.identity);
        let lock = (access == Access::Write).then(|| self.lock(about));
        let lock = lock.transpose()?;
        let database = Database::open(&folder.join("db"), access, self.resources)?;
        let key = self.key(access)?;
        let key_check = key.hash(b"key check").to_string();
        match database.get::<String>(Table::Target, "key")? {
            Some(check) if check != key_check => {
                return Err(damaged(
                    &folder,
                    "the state folder's key file is not the one it was made with",
                ));
            }
            None if access == Access::Write => {
                let mut batch = database.batch();
                batch.set(Table::Target, "key", Some(&key_check));
                batch.write()?;
            }
            _ => {}
        }
        if access == Access::Write && read_about(&folder).as_ref() != Some(about) {
            let json = self.check(serde_json::to_vec(about).map_err(io::Error::other))?;
            self.check(fs::write(folder.join("target.json"), json))?;
        }
        Ok(Snapshot {
            database,
            key,
            _lock: lock,
        })
    }

    /// All targets with a snapshot, the most recently written first.
    pub fn list(&self) -> Result<Vec<About>> {
        let folders = match fs::read_dir(self.resources.state.join("targets")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            folders => self.check(folders)?,
        };
        let mut targets: Vec<_> = (folders.flatten())
            .filter_map(|entry| {
                let written = fs::metadata(entry.path().join("db")).and_then(|db| db.modified());
                Some((written.ok()?, read_about(&entry.path())?))
            })
            .collect();
        targets.sort_by_key(|(written, _)| std::cmp::Reverse(*written));
        Ok(targets.into_iter().map(|(_, about)| about).collect())
    }

    /// Deletes a snapshot without opening it, so a damaged one too.
    pub fn remove(&self, about: &About) -> Result<()> {
        let _lock = self.lock(about)?;
        self.check(fs::remove_dir_all(self.folder(&about.identity)))
    }

    /// Whether a run is writing to this target now.
    pub fn is_locked(&self, about: &About) -> bool {
        let lock = File::open(self.folder(&about.identity).join("lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn lock(&self, about: &About) -> Result<File> {
        let lock = self.check(File::create(self.folder(&about.identity).join("lock")))?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => Err(Error::Refused(format!(
                "another run holds the lock on {}. Wait until it has ended",
                about.address
            ))),
            Err(TryLockError::Error(error)) => self.check(Err(error)),
        }
    }

    fn folder(&self, identity: &str) -> PathBuf {
        let name = hex::encode(&Sha256::digest(identity)[..12]);
        self.resources.state.join("targets").join(name)
    }

    fn check<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|error| {
            Error::State(format!(
                "cannot use the state folder {}: {error}. Check that its disk has room and is \
                 writable, or choose another with --state",
                self.resources.state.display()
            ))
        })
    }
}

fn read_about(folder: &Path) -> Option<About> {
    serde_json::from_slice(&fs::read(folder.join("target.json")).ok()?).ok()
}

/// A snapshot is a copy of the data, which need not be public.
fn create_privately(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
}
