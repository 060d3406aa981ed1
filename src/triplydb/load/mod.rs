//! Loads any amount of N-Quads through one job, in a way that survives a crash.

mod shards;

pub(crate) use shards::ShardWriter;

use super::tus::{Content, Ticket};
use super::{Dataset, Job, JobOptions, JobStatus};
use crate::{Error, Resources, Result, parallel};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shards::Shard;
use std::collections::BTreeSet;
use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MOST_FILES_IN_FLIGHT: usize = 8;
/// Each file in flight holds a chunk of 5 MiB, and together they get an eighth of the memory.
const MEMORY_FOR_A_FILE: usize = 40 << 20;

/// Where a load keeps what a later run must know. What is absent is `null`.
pub(crate) trait Notes: Sync {
    fn read(&self, key: &str) -> Result<Value>;

    /// The value is on disk when this returns.
    fn write(&self, key: &str, value: Value) -> Result<()>;
}

/// The one job that rdfship has under way on a dataset.
pub(crate) struct Load<'a> {
    dataset: &'a Dataset,
    notes: &'a dyn Notes,
    key: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// What is being loaded, in the caller's terms.
    change: String,
    /// Its base IRI is random, and N-Quads have no use for one. That marks the job as ours even
    /// if the reply with its id is lost.
    options: JobOptions,
    job: Option<String>,
}

impl<'a> Load<'a> {
    pub fn new(dataset: &'a Dataset, dataset_id: &str, notes: &'a dyn Notes) -> Self {
        let key = format!("{dataset_id} job");
        Self {
            dataset,
            notes,
            key,
        }
    }

    /// The job that an earlier run left. If it was started, this waits for its end.
    pub fn earlier_job(&self) -> Result<Option<Job>> {
        let job = match self.read::<Record>(&self.key)? {
            None => None,
            Some(Record { job: Some(id), .. }) => self.dataset.job(&id)?,
            Some(Record { options, .. }) => {
                (self.dataset.open_jobs()?.into_iter()).find(|job| job.base_iri == options.base_iri)
            }
        };
        match job {
            Some(job) if job.status == JobStatus::Running => {
                tracing::info!("waiting for job {} of an earlier run", job.job_id);
                self.dataset.job_at_its_end(&job.job_id).map(Some)
            }
            job => Ok(job),
        }
    }

    /// The job, at its end, if an earlier run got as far as starting it for this `change`.
    pub fn started_job(&self, change: &str) -> Result<Option<Job>> {
        let same = self
            .read::<Record>(&self.key)?
            .is_some_and(|record| record.change == change);
        Ok(self
            .earlier_job()?
            .filter(|job| same && job.status.has_ended()))
    }

    /// Uploads what `write` produces while it does so, and returns the job, ready to start, with
    /// the bytes sent. An earlier run's job for the same `change` keeps what has arrived.
    pub fn upload(
        &self,
        change: &str,
        options: JobOptions,
        resources: &Resources,
        write: impl FnOnce(&mut ShardWriter<'_>) -> Result<()>,
    ) -> Result<(Job, u64)> {
        let job = self.job_for(change, options)?;
        let sent = AtomicU64::new(0);
        let in_flight = (resources.memory / MEMORY_FOR_A_FILE).clamp(1, MOST_FILES_IN_FLIGHT);
        let (sender, shards) = crossbeam::channel::bounded(0);
        let names = std::thread::scope(|scope| {
            let uploaders = scope.spawn(|| {
                let send = |(): &mut (), shard| self.send(&job, &shard, &sent);
                parallel::for_each(vec![(); in_flight], shards.into_iter().map(Ok), send)
            });
            let mut writer = ShardWriter::new(resources, sender);
            let names = write(&mut writer).and_then(move |()| writer.finish());
            parallel::join(uploaders).and(names)
        })?;
        Ok((self.holding_exactly(&job.job_id, names)?, sent.into_inner()))
    }

    /// Forgets the job, and deletes it unless it has ended.
    pub fn close(&self) -> Result<()> {
        if let Some(job) = self.earlier_job()?.filter(|job| !job.status.has_ended()) {
            self.dataset.delete_job(&job.job_id)?;
        }
        self.forget()
    }

    /// Forgets a job that has ended.
    pub fn forget(&self) -> Result<()> {
        self.notes.write(&self.key, Value::Null)
    }

    fn job_for(&self, change: &str, mut options: JobOptions) -> Result<Job> {
        let earlier = self.read::<Record>(&self.key)?;
        options.base_iri = (earlier.as_ref()).and_then(|record| record.options.base_iri.clone());
        if earlier.is_some_and(|record| record.change == change && record.options == options)
            && let Some(job) = self.earlier_job()?
            && job.status == JobStatus::Created
        {
            tracing::info!(
                "resuming an upload, of which {} files have arrived",
                job.files.len()
            );
            return Ok(job);
        }
        self.close()?;
        for job in self.dataset.open_jobs()? {
            tracing::warn!(
                "{} has an open job of someone else's: {}",
                self.dataset,
                job.job_id
            );
        }
        options.base_iri = Some(format!(
            "https://rdfship.invalid/{:032x}/",
            fastrand::u128(..)
        ));
        let mut record = Record {
            change: change.to_owned(),
            options,
            job: None,
        };
        self.notes.write(&self.key, json!(record))?;
        let job = self.dataset.create_job(&record.options)?;
        record.job = Some(job.job_id.clone());
        self.notes.write(&self.key, json!(record))?;
        Ok(job)
    }

    fn send(&self, job: &Job, shard: &Shard, sent: &AtomicU64) -> Result<()> {
        if job.files.iter().any(|file| file.file_name == shard.name) {
            return Ok(());
        }
        let key = format!("{} {} {}", self.key, job.job_id, shard.name);
        let open = |offset| Ok(Box::new(shard.read_from(offset)) as Box<dyn Read>);
        let content = Content {
            resume: self.read(&key)?,
            keep: &|ticket: &Ticket| self.notes.write(&key, json!(ticket)),
            sent: &|bytes| _ = sent.fetch_add(bytes, Relaxed),
            ..Content::new(&shard.name, shard.file.len(), &open)
        };
        self.dataset.add_job_content(&job.job_id, content)?;
        self.notes.write(&key, Value::Null)
    }

    /// Drops the files that are double or left from an earlier run, and checks what remains.
    fn holding_exactly(&self, id: &str, mut names: Vec<String>) -> Result<Job> {
        let mut job = self.dataset.existing_job(id)?;
        let mut wanted: BTreeSet<_> = names.iter().collect();
        let surplus: Vec<_> = (job.files.iter())
            .filter(|file| !wanted.remove(&file.file_name))
            .collect();
        if !surplus.is_empty() {
            let removed = surplus
                .iter()
                .try_for_each(|file| self.dataset.remove_job_file(id, file));
            removed.or_else(|error| self.close().and(Err(error)))?;
            job = self.dataset.existing_job(id)?;
        }
        let mut held: Vec<_> = job
            .files
            .iter()
            .map(|file| file.file_name.clone())
            .collect();
        held.sort();
        names.sort();
        if held != names {
            self.close()?;
            return Err(Error::Destination(format!(
                "job {id} on {} does not hold the files that were sent, so it was dropped; run again",
                self.dataset
            )));
        }
        Ok(job)
    }

    fn read<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(serde_json::from_value(self.notes.read(key)?).ok())
    }
}
