//! Services: query engines that keep their own copy of a dataset.

use super::Dataset;
use super::client::{describe_error, json, pauses};
use crate::http::Method;
use crate::{Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// How long a service gets to load a dataset, unless the user says otherwise.
pub const SERVICE_TIMEOUT: Duration = Duration::from_secs(6 * 60 * 60);

const IN_SYNC_ALREADY: &str = "not out of sync";
/// An error that a service shows for a moment while it starts.
const NOT_ANSWERING_YET: &str = "Failed to get information for service";
const FORGIVEN_FOR: Duration = Duration::from_secs(20);

/// A service of a dataset.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Service {
    /// Its name.
    pub name: String,
    /// The engine: `virtuoso`, `jena`, `blazegraph` or `elasticSearch`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Such as `starting`, `running`, `updating`, `stopped` or `error`.
    pub status: String,
    /// Whether the dataset has changed since the service loaded it.
    #[serde(default)]
    pub out_of_sync: bool,
    /// The engine's settings.
    pub config: Option<Value>,
    error: Option<Value>,
}

impl Dataset {
    /// Its services.
    pub fn services(&self) -> Result<Vec<Service>> {
        self.client().list(self.url(&["services"])?)
    }

    /// The service of that name, if there is one.
    pub fn service(&self, name: &str) -> Result<Option<Service>> {
        self.client().find(self.url(&["services", name])?)
    }

    /// Creates a service, which then starts. The dataset must have a graph.
    pub fn create_service(
        &self,
        name: &str,
        kind: &str,
        config: Option<&Value>,
    ) -> Result<Service> {
        let mut body = json!({"name": name, "type": kind});
        if let Some(config) = config {
            body["config"] = config.clone();
        }
        let request = json(Method::POST, self.url(&["services"])?, &body);
        self.client().call_once(&request, || self.service(name))
    }

    /// Deletes a service.
    pub fn delete_service(&self, name: &str) -> Result<()> {
        self.client().delete(self.url(&["services", name])?)
    }

    /// Brings a service up to date, and waits until it is. Returns whether it was behind.
    pub fn sync_service(&self, name: &str, patience: Duration) -> Result<bool> {
        let failed = |why: &str| {
            let why = self.client().http().redact(why);
            Error::Destination(format!("service {name} of {self} {why}"))
        };
        let (start, mut pauses) = (Instant::now(), pauses());
        let mut answered = start;
        let mut asked = false;
        while start.elapsed() < patience {
            let service = (self.service(name)?).ok_or_else(|| failed("does not exist"))?;
            let error = service.error.as_ref().map(describe_error);
            let passing = (error.as_ref()).is_some_and(|error| error.contains(NOT_ANSWERING_YET));
            if !passing {
                answered = Instant::now();
            }
            match (service.status.as_str(), error) {
                _ if passing && answered.elapsed() < FORGIVEN_FOR => {}
                ("starting" | "updating" | "stopping", None) => {}
                // An earlier failure is what a new sync may mend.
                _ if service.out_of_sync && !asked => {
                    self.ask_for_sync(name)?;
                    asked = true;
                }
                (_, Some(error)) => return Err(failed(&format!("failed: {error}"))),
                ("running" | "stopped", None) if !service.out_of_sync => return Ok(asked),
                ("running" | "stopped", None) => {}
                (status, None) => return Err(failed(&format!("has the status {status:?}"))),
            }
            std::thread::sleep(pauses.next().unwrap_or_default());
        }
        Err(failed(&format!(
            "is not in sync after {} s. Look at it in the web interface, or allow a longer --service-timeout",
            patience.as_secs()
        )))
    }

    fn ask_for_sync(&self, name: &str) -> Result<()> {
        let request = json(
            Method::POST,
            self.url(&["services", name])?,
            &json!({"sync": true}),
        );
        let begun = || {
            let service = self.service(name)?;
            let begun = service.is_some_and(|now| !now.out_of_sync || now.status == "updating");
            Ok(begun.then_some(Value::Null))
        };
        match self.client().call_once(&request, begun) {
            Err(error) if !error.to_string().contains(IN_SYNC_ALREADY) => Err(error),
            _ => Ok(()),
        }
    }
}
