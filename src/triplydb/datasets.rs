//! Datasets, their metadata and their prefixes.

use super::client::json;
use super::{AccessLevel, Account, AccountInfo, Client, Job};
use crate::http::Method;
use crate::{Error, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fmt;
use url::Url;

/// What the instance knows about a dataset.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DatasetInfo {
    /// The id, which outlasts a change of name.
    pub id: String,
    /// The name in addresses.
    pub name: String,
    /// The account that it belongs to.
    pub owner: Option<AccountInfo>,
    /// The name for display.
    pub display_name: Option<String>,
    /// The description, in Markdown.
    pub description: Option<String>,
    /// Who may see it.
    #[serde(default)]
    pub access_level: AccessLevel,
    /// A licence by TriplyDB's name for it, such as `CC0 1.0`.
    pub license: Option<String>,
    /// The address of its picture, for [`Client::image`].
    pub avatar_url: Option<String>,
    /// When any of its graphs last changed.
    pub last_graphs_update_time: Option<String>,
    /// The sum over its graphs.
    #[serde(default)]
    pub statements: u64,
    /// Its topics, from the instance's own list.
    #[serde(default)]
    pub topics: Vec<Topic>,
    /// Its tags, as the server gives them.
    #[serde(default)]
    pub tags: Vec<Value>,
    /// The IRIs that its page offers as starting points.
    #[serde(default)]
    pub example_resources: Vec<String>,
    #[serde(default)]
    open_jobs: Vec<Job>,
}

/// A subject from an instance's list.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct Topic {
    /// Its id on that instance.
    pub id: String,
    /// Its IRI, which other instances may share.
    pub iri: String,
    /// Its name.
    pub label: Option<String>,
}

/// A change of metadata. What is `None` stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DatasetUpdate {
    /// The name for display.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    /// The description, in Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Who may see the dataset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access_level: Option<AccessLevel>,
    /// The licence; `Some(None)` removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<Option<String>>,
    /// The ids of its topics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topics: Option<Vec<String>>,
    /// Its tags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<Value>>,
    /// Up to 30 IRIs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example_resources: Option<Vec<String>>,
}

/// A prefix declaration.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prefix {
    /// The name before the colon.
    #[serde(rename = "prefixLabel")]
    pub label: String,
    /// What it stands for.
    pub iri: String,
}

/// A dataset, whether it exists or not.
#[derive(Debug, Clone)]
pub struct Dataset {
    account: Account,
    name: String,
}

impl Client {
    /// The topics that datasets on this instance can have.
    pub fn topics(&self) -> Result<Vec<Topic>> {
        self.list(self.url(&["topics"])?)
    }
}

impl Account {
    /// The dataset of that name.
    pub fn dataset(&self, name: &str) -> Dataset {
        Dataset {
            account: self.clone(),
            name: name.to_owned(),
        }
    }

    /// Its datasets.
    pub fn datasets(&self) -> Result<Vec<DatasetInfo>> {
        (self.client).list(self.client.url(&["datasets", &self.name])?)
    }
}

impl Dataset {
    /// The name in addresses.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The account that it belongs to.
    pub fn account(&self) -> &Account {
        &self.account
    }

    pub(crate) fn client(&self) -> &Client {
        &self.account.client
    }

    pub(super) fn url(&self, path: &[&str]) -> Result<Url> {
        let own = ["datasets", self.account.name(), &self.name];
        self.client().url(&[&own, path].concat())
    }

    /// The address of its page in the web interface.
    pub fn page(&self) -> String {
        let client = self.client();
        let site = (client.info().console_url.clone())
            .unwrap_or_else(|| client.api_url().replacen("://api.", "://", 1));
        let site = site.trim_end_matches("/_api").trim_end_matches('/');
        format!("{site}/{self}")
    }

    /// The IRI of the graph for statements that name none.
    pub fn default_graph(&self) -> String {
        format!("{}/graphs/default", self.page())
    }

    /// Its details, if it exists and the token may see it.
    pub fn find(&self) -> Result<Option<DatasetInfo>> {
        self.client().find(self.url(&[])?)
    }

    /// Its details; it must exist.
    pub fn info(&self) -> Result<DatasetInfo> {
        self.find()?.ok_or_else(|| {
            Error::Destination(format!(
                "{} has no dataset {self}, or it is private and needs another token",
                self.client().api_url()
            ))
        })
    }

    /// Creates it, empty.
    pub fn create(&self, access_level: AccessLevel) -> Result<DatasetInfo> {
        let url = self.client().url(&["datasets", self.account.name()])?;
        let body = json!({"name": self.name, "accessLevel": access_level});
        (self.client()).call_once(&json(Method::POST, url, &body), || self.find())
    }

    /// Changes its metadata.
    pub fn update(&self, update: &DatasetUpdate) -> Result<DatasetInfo> {
        (self.client()).call(&json(Method::PATCH, self.url(&[])?, update).repeatable())
    }

    /// Deletes it, with its graphs, services and assets.
    pub fn delete(&self) -> Result<()> {
        self.client().delete(self.url(&[])?)
    }

    /// Sets its picture: PNG, JPEG, GIF, WebP or SVG of up to 5 MB.
    pub fn set_avatar(&self, image: &[u8]) -> Result<()> {
        let url = (self.client()).url(&["imgs", "avatars", "d", &self.info()?.id])?;
        self.client().set_image(url, "avatar", image)
    }

    /// Its jobs that have not ended, whoever began them.
    pub fn open_jobs(&self) -> Result<Vec<Job>> {
        let mut url = self.url(&[])?;
        url.set_query(Some("verbose="));
        let info: Option<DatasetInfo> = self.client().find(url)?;
        let mut jobs = info.map(|info| info.open_jobs).unwrap_or_default();
        jobs.retain(|job| !job.status.has_ended());
        Ok(jobs)
    }

    /// Its own prefixes, without those of the whole instance.
    pub fn prefixes(&self) -> Result<Vec<Prefix>> {
        let mut url = self.url(&["prefixes"])?;
        url.set_query(Some("scope=local"));
        self.client().list(url)
    }

    /// Adds these prefixes, or changes those with the same label. Others stay.
    pub fn add_prefixes(&self, prefixes: &[Prefix]) -> Result<()> {
        let local = |p: &Prefix| json!({"prefixLabel": p.label, "iri": p.iri, "scope": "local"});
        let body: Vec<_> = prefixes.iter().map(local).collect();
        let request = json(Method::PATCH, self.url(&["prefixes"])?, &body).repeatable();
        self.client().call::<IgnoredAny>(&request).map(drop)
    }

    /// Removes a prefix.
    pub fn remove_prefix(&self, label: &str) -> Result<()> {
        self.client().delete(self.url(&["prefixes", label])?)
    }
}

/// `ACCOUNT/DATASET`.
impl fmt::Display for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.account.name(), self.name)
    }
}
