//! Upload jobs: files go in one by one, and are then loaded together.

use super::Dataset;
use super::client::{describe_error, json, pauses};
use super::tus::{Content, Upload, with_file};
use crate::http::{Method, Request};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::Path;

/// How a job treats its files. With neither flag, a graph whose name is taken gets another name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobOptions {
    /// The graph for statements that name none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_graph_name: Option<String>,
    /// The base for relative IRIs.
    #[serde(rename = "baseIRI", skip_serializing_if = "Option::is_none")]
    pub base_iri: Option<String>,
    /// Replace the graphs that the files name. Other graphs stay.
    pub overwrite_all: bool,
    /// Add to the graphs that the files name.
    pub merge_graphs: bool,
}

/// Where a job stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JobStatus {
    /// It takes files, and has not been started.
    Created,
    /// Its graphs are in the dataset.
    Finished,
    /// Someone stopped it.
    Canceled,
    /// It failed.
    Error,
    /// It is waiting for its turn, downloading or indexing.
    #[serde(other)]
    Running,
}

impl JobStatus {
    /// Whether the status is final.
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Created | Self::Running)
    }
}

/// An upload job.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Job {
    /// Its id.
    pub job_id: String,
    /// Where it stands.
    pub status: JobStatus,
    /// The files that have arrived whole.
    #[serde(default)]
    pub files: Vec<JobFile>,
    /// The graphs that it made.
    pub graph_names: Option<Vec<String>>,
    /// The files that it could not read.
    #[serde(default)]
    pub skipped_file_names: Vec<String>,
    /// When its status last changed.
    pub updated_at: Option<String>,
    /// The base that it was created with.
    #[serde(rename = "baseIRI")]
    pub base_iri: Option<String>,
    #[serde(default)]
    skipped_file_count: u64,
    #[serde(default)]
    error: Value,
}

/// A file in a job.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JobFile {
    /// Its name, whose extension gives the format.
    pub file_name: String,
    /// Its size in bytes.
    pub file_size: u64,
    /// Its id.
    pub source_file_id: String,
}

impl Job {
    /// Why the job has not loaded all of its files, if it has ended so.
    pub fn failure(&self) -> Option<String> {
        let skipped = (self.skipped_file_count).max(self.skipped_file_names.len() as u64);
        match self.status {
            JobStatus::Canceled => Some("was cancelled".into()),
            JobStatus::Error => Some(format!("failed: {}", describe_error(&self.error))),
            JobStatus::Finished if skipped > 0 => Some(format!(
                "skipped {skipped} of its files: {}",
                self.skipped_file_names.join(", ")
            )),
            _ => None,
        }
    }
}

impl Dataset {
    /// Begins a job.
    pub fn create_job(&self, options: &JobOptions) -> Result<Job> {
        if options.overwrite_all && options.merge_graphs {
            return Err(Error::Usage("a job either overwrites or merges".into()));
        }
        // An empty job that is left behind does no harm, so only a certain match is taken up.
        let own = |job: &Job| {
            job.base_iri.is_some() && job.base_iri == options.base_iri && job.files.is_empty()
        };
        let request = json(Method::POST, self.url(&["jobs"])?, options);
        (self.client()).call_once(&request, || Ok(self.open_jobs()?.into_iter().find(own)))
    }

    /// The job with this id, if the server still has it.
    pub fn job(&self, id: &str) -> Result<Option<Job>> {
        self.client().find(self.url(&["jobs", id])?)
    }

    pub(crate) fn existing_job(&self, id: &str) -> Result<Job> {
        let gone = || Error::Destination(format!("job {id} on {self} was deleted; run again"));
        self.job(id)?.ok_or_else(gone)
    }

    /// Adds a file to a job that has not been started.
    pub fn add_job_file(&self, job_id: &str, path: &Path) -> Result<()> {
        with_file(path, None, |content| self.add_job_content(job_id, content))
    }

    pub(crate) fn add_job_content(&self, job_id: &str, content: Content<'_>) -> Result<()> {
        let (name, length) = (content.name, content.length);
        let is_it = |file: &JobFile| file.file_name == name && file.file_size == length;
        let upload = Upload {
            client: self.client(),
            endpoint: self.url(&["jobs", job_id, "add"])?,
            content,
            version_of: None,
            arrived: &|| Ok(self.existing_job(job_id)?.files.iter().any(is_it)),
        };
        upload.run()
    }

    /// Takes a file out of a job that has not been started.
    pub fn remove_job_file(&self, job_id: &str, file: &JobFile) -> Result<()> {
        (self.client()).delete(self.url(&["jobs", job_id, &file.source_file_id])?)
    }

    /// Lets the server load a job's files.
    pub fn start_job(&self, id: &str) -> Result<Job> {
        let request = Request::new(Method::POST, self.url(&["jobs", id, "start"])?);
        let started = || Ok(self.job(id)?.filter(|job| job.status != JobStatus::Created));
        self.client().call_once(&request, started)
    }

    /// Waits for a started job, however long it takes. A job that was cancelled or that skipped
    /// a file is a failure.
    pub fn wait_for_job(&self, id: &str) -> Result<Job> {
        self.check_job(self.job_at_its_end(id)?)
    }

    pub(crate) fn check_job(&self, job: Job) -> Result<Job> {
        let id = &job.job_id;
        match job.failure() {
            None => Ok(job),
            Some(why) => Err(Error::Destination(format!(
                "job {id} on {self} {}",
                self.client().http().redact(&why)
            ))),
        }
    }

    pub(crate) fn job_at_its_end(&self, id: &str) -> Result<Job> {
        let (mut pauses, mut unstarted) = (pauses(), self.client().http().backoff());
        loop {
            let job = self.existing_job(id)?;
            if job.status.has_ended() {
                return Ok(job);
            }
            if job.status == JobStatus::Created && !unstarted.wait() {
                let message = format!("job {id} on {self} has not started");
                return Err(Error::Destination(message));
            }
            std::thread::sleep(pauses.next().unwrap_or_default());
        }
    }

    /// Deletes a job.
    pub fn delete_job(&self, id: &str) -> Result<()> {
        self.client().delete(self.url(&["jobs", id])?)
    }
}
