//! RocksDB, as the snapshot uses it: a few JSON records, and segments of large values.
//!
//! The values go to blob files, so they are written once and compaction moves only their keys.

use crate::resources::Share;
use crate::{Error, Resources, Result};
use parking_lot::Mutex;
use rocksdb::{DB, DBCompressionType, ErrorKind, Options, ReadOptions, WriteBatch, WriteOptions};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use twox_hash::XxHash3_64;

/// Goes up with every change to keys, values, fingerprints or blank node shapes.
const FORMAT_VERSION: u64 = 1;
const SEGMENT_PREFIX: u8 = b's';
/// Garbage is looked for once the files have grown by this fraction.
const GROWTH_FRACTION: u64 = 16;

/// The number of an immutable run of values, each under a 128-bit position.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Segment(pub(super) u64);

impl Segment {
    /// In a block of segments that has one for each graph of a run.
    pub(super) fn of_graph(self, graph: u32) -> Self {
        Self(self.0 + u64::from(graph))
    }

    fn key(self, position: u128) -> [u8; 25] {
        let mut key = [SEGMENT_PREFIX; 25];
        key[1..9].copy_from_slice(&self.0.to_be_bytes());
        key[9..].copy_from_slice(&position.to_be_bytes());
        key
    }

    fn of_key(key: &[u8]) -> Option<Self> {
        Some(Self(u64::from_be_bytes(*key.get(1..)?.first_chunk()?)))
    }
}

/// The first byte of a record's key.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Table {
    Generations = b'g',
    Journal = b'j',
    Shipments = b'p',
    Target = b't',
}

impl Table {
    fn key(self, name: &str) -> Vec<u8> {
        [&[self as u8], name.as_bytes()].concat()
    }
}

/// What a command may do to a snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Works beside a run that holds the lock.
    Read,
    Write,
}

pub(super) struct Database {
    db: DB,
    path: PathBuf,
    next_segment: Mutex<u64>,
}

impl Database {
    pub fn open(path: &Path, access: Access, resources: &Resources) -> Result<Self> {
        let options = options(resources);
        let db = match access {
            Access::Read => DB::open_for_read_only(&options, path, false),
            Access::Write => DB::open(&options, path),
        };
        let database = Self {
            db: db.map_err(|error| failure(path, &error))?,
            path: path.to_owned(),
            next_segment: Mutex::new(0),
        };
        match database.get::<u64>(Table::Target, "format")? {
            Some(FORMAT_VERSION) => {}
            Some(other) => {
                return Err(Error::State(format!(
                    "the snapshot in {} has format {other}, and this rdfship reads format \
                     {FORMAT_VERSION}. Upgrade rdfship, or use another --state folder",
                    path.display()
                )));
            }
            None if access == Access::Read => {}
            None => {
                let mut batch = database.batch();
                batch.set(Table::Target, "format", Some(&FORMAT_VERSION));
                batch.write()?;
            }
        }
        *database.next_segment.lock() = database.get(Table::Target, "segments")?.unwrap_or(1);
        Ok(database)
    }

    pub fn get<T: DeserializeOwned>(&self, table: Table, name: &str) -> Result<Option<T>> {
        let value = self.check(self.db.get_pinned(table.key(name)))?;
        value.map(|value| self.decode(&value)).transpose()
    }

    pub fn all<T: DeserializeOwned>(&self, table: Table) -> Result<Vec<(String, T)>> {
        let mut options = ReadOptions::default();
        options.set_iterate_upper_bound([table as u8 + 1]);
        let mut records = self.db.raw_iterator_opt(options);
        records.seek([table as u8]);
        let mut all = Vec::new();
        while let Some((key, value)) = records.item() {
            let name = String::from_utf8_lossy(&key[1..]).into_owned();
            all.push((name, self.decode(value)?));
            records.next();
        }
        self.check(records.status())?;
        Ok(all)
    }

    fn decode<T: DeserializeOwned>(&self, value: &[u8]) -> Result<T> {
        serde_json::from_slice(value).map_err(|error| self.damaged(&error.to_string()))
    }

    pub fn batch(&self) -> Batch<'_> {
        Batch {
            database: self,
            batch: WriteBatch::default(),
        }
    }

    /// The first of `count` unused segments.
    pub fn allocate(&self, count: usize) -> Result<Segment> {
        let mut next = self.next_segment.lock();
        let first = Segment(*next);
        *next += count as u64;
        // Written before the values, so it is flushed no later, and no number is used twice.
        let key = Table::Target.key("segments");
        self.check((self.db).put_opt(key, next.to_string(), &unlogged()))?;
        Ok(first)
    }

    /// The value is safe from a crash only after [`Self::flush`].
    /// It gets its checksum appended.
    pub fn put(&self, segment: Segment, position: u128, value: &mut Vec<u8>) -> Result<()> {
        let key = segment.key(position);
        value.extend_from_slice(&checksum(&key, value));
        self.check(self.db.put_opt(key, value, &unlogged()))
    }

    pub fn flush(&self) -> Result<()> {
        self.check(self.db.flush())
    }

    pub fn values(&self) -> Values<'_> {
        let mut options = ReadOptions::default();
        options.set_iterate_range([SEGMENT_PREFIX]..[SEGMENT_PREFIX + 1]);
        options.fill_cache(false);
        options.set_verify_checksums(false);
        Values {
            database: self,
            segment: Segment::default(),
            iterator: self.db.raw_iterator_opt(options),
        }
    }

    /// Garbage arises only by writing, so a database that has hardly grown has hardly any.
    pub fn has_grown(&self) -> Result<bool> {
        let collected: u64 = self.get(Table::Target, "collected")?.unwrap_or(0);
        Ok(self.size()? > collected + collected / GROWTH_FRACTION)
    }

    fn size(&self) -> Result<u64> {
        Ok(self.bytes("rocksdb.live-sst-files-size")?
            + self.bytes("rocksdb.live-blob-file-size")?)
    }

    fn bytes(&self, property: &str) -> Result<u64> {
        Ok(self
            .check(self.db.property_int_value(property))?
            .unwrap_or(0))
    }

    pub fn keep_only(&self, mut live: Vec<Segment>) -> Result<()> {
        live.push(Segment(*self.next_segment.lock()));
        live.sort_unstable();
        let mut batch = self.batch();
        let mut dead = 0;
        for Segment(segment) in live {
            if dead < segment {
                (batch.batch).delete_range(Segment(dead).key(0), Segment(segment).key(0));
            }
            dead = segment + 1;
        }
        batch.write()?;
        self.db.compact_range::<&[u8], &[u8]>(None, None);

        // A blob file goes when all of it is dead. Those that are partly dead must be rewritten.
        let garbage = self.bytes("rocksdb.live-blob-file-garbage-size")?;
        if garbage > self.bytes("rocksdb.live-blob-file-size")? / 8 + (1 << 20) {
            let collect = |on| {
                self.db
                    .set_options(&[("enable_blob_garbage_collection", on)])
            };
            self.check(collect("true"))?;
            let mut options = rocksdb::CompactOptions::default();
            options.set_bottommost_level_compaction(rocksdb::BottommostLevelCompaction::Force);
            (self.db).compact_range_opt::<&[u8], &[u8]>(None, None, &options);
            self.check(collect("false"))?;
        }
        let mut batch = self.batch();
        batch.set(Table::Target, "collected", Some(&self.size()?));
        batch.write()
    }

    fn check<T>(&self, result: Result<T, rocksdb::Error>) -> Result<T> {
        result.map_err(|error| failure(&self.path, &error))
    }

    pub fn damaged(&self, cause: &str) -> Error {
        damaged(&self.path, cause)
    }
}

fn options(resources: &Resources) -> Options {
    let mut options = Options::default();
    options.create_if_missing(true);
    options.set_compression_type(DBCompressionType::None);
    options.set_enable_blob_files(true);
    options.set_min_blob_size(2048);
    options.set_blob_gc_age_cutoff(1.0);
    options.set_write_buffer_size(resources.bytes(Share::Buffers).max(1 << 20));
    options.set_max_write_buffer_number(2);
    options.set_max_open_files(96);
    options.set_log_level(rocksdb::LogLevel::Header);
    options.set_keep_log_file_num(1);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    options
}

/// Portable builds of RocksDB work out their own checksum without the processor's help, which
/// would take a sixth of a night's run. So values carry this one, and theirs is not read.
fn checksum(key: &[u8], value: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(key), value).to_le_bytes()
}

fn unlogged() -> WriteOptions {
    let mut options = WriteOptions::default();
    options.disable_wal(true);
    options
}

fn failure(path: &Path, error: &rocksdb::Error) -> Error {
    let cause = error.as_ref();
    if error.kind() == ErrorKind::Corruption || cause.contains("No such file") {
        return damaged(path, cause);
    }
    Error::State(format!(
        "cannot use the snapshot in {}: {cause}. Check that this disk has room and is writable, \
         or choose another with --state",
        path.display()
    ))
}

pub(super) fn damaged(path: &Path, cause: &str) -> Error {
    Error::State(format!(
        "the snapshot in {} is damaged ({cause}). Run `rdfship forget` on this destination; \
         the next publish then sends everything",
        path.display()
    ))
}

/// Changes to records that happen together or not at all.
pub(super) struct Batch<'a> {
    database: &'a Database,
    batch: WriteBatch,
}

impl Batch<'_> {
    pub fn set<T: Serialize>(&mut self, table: Table, name: &str, value: Option<&T>) {
        match value.map(serde_json::to_vec) {
            Some(Ok(json)) => self.batch.put(table.key(name), json),
            Some(Err(error)) => unreachable!("records are plain data: {error}"),
            None => self.remove(table, name),
        }
    }

    pub fn remove(&mut self, table: Table, name: &str) {
        self.batch.delete(table.key(name));
    }

    pub fn clear(&mut self, table: Table) {
        self.batch.delete_range([table as u8], [table as u8 + 1]);
    }

    /// Survives the end of the process, but perhaps not of the machine.
    pub fn write(self) -> Result<()> {
        self.database.check(self.database.db.write(self.batch))
    }

    pub fn write_durably(self) -> Result<()> {
        let mut options = WriteOptions::default();
        options.set_sync(true);
        (self.database).check(self.database.db.write_opt(self.batch, &options))
    }
}

/// Walks over the values of one segment at a time.
pub(super) struct Values<'a> {
    database: &'a Database,
    segment: Segment,
    iterator: rocksdb::DBRawIterator<'a>,
}

impl Values<'_> {
    pub fn seek_at_or_after(&mut self, segment: Segment, position: u128) {
        // The graphs of one run lie side by side, so the end of one is often the start of the next.
        let left = std::mem::replace(&mut self.segment, segment);
        if position > 0 || left >= segment || self.segment_at_hand() != Some(segment) {
            self.iterator.seek(segment.key(position));
        }
    }

    pub fn seek_at_or_before(&mut self, segment: Segment, position: u128) {
        self.segment = segment;
        self.iterator.seek_for_prev(segment.key(position));
    }

    fn segment_at_hand(&self) -> Option<Segment> {
        Segment::of_key(self.iterator.key()?)
    }

    /// Stays put at the end of the segment.
    pub fn advance(&mut self) {
        if self.segment_at_hand() == Some(self.segment) {
            self.iterator.next();
        }
    }

    pub fn current(&self) -> Result<Option<(u128, &[u8])>> {
        self.database.check(self.iterator.status())?;
        let within = |(key, _): &(&[u8], _)| Segment::of_key(key) == Some(self.segment);
        let Some((key, value)) = self.iterator.item().filter(within) else {
            return Ok(None);
        };
        match (key.last_chunk(), value.split_last_chunk()) {
            (Some(position), Some((value, sum))) if *sum == checksum(key, value) => {
                Ok(Some((u128::from_be_bytes(*position), value)))
            }
            _ => Err(self.database.damaged("a checksum is wrong")),
        }
    }
}
