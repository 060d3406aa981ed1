//! Saved queries and their versions.

use super::client::{get, json};
use super::{AccessLevel, Account, AccountInfo, DatasetInfo};
use crate::Result;
use crate::http::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

/// A saved query, at one of its versions.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Query {
    /// The id that stories refer to.
    pub id: String,
    /// The name in addresses.
    pub name: String,
    /// The account that it belongs to.
    pub owner: Option<AccountInfo>,
    /// The name for display.
    pub display_name: Option<String>,
    /// The description.
    pub description: Option<String>,
    /// Who may see it.
    #[serde(default)]
    pub access_level: AccessLevel,
    /// The dataset that it runs on.
    pub dataset: Option<DatasetInfo>,
    /// How many versions it has.
    #[serde(default)]
    pub number_of_versions: u32,
    /// What this version holds.
    #[serde(flatten)]
    pub content: QueryVersion,
    #[serde(default)]
    service_config: Value,
}

/// What all versions of a query share.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct QuerySettings {
    /// The name for display.
    pub display_name: Option<String>,
    /// The description.
    pub description: Option<String>,
    /// Who may see the query.
    pub access_level: AccessLevel,
    /// The id of the dataset that it runs on.
    pub dataset: Option<String>,
    /// The kind of service that runs it; by default the built-in engine.
    pub service: Option<String>,
}

/// One version of a query. The parts are kept as the server gives them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryVersion {
    /// The query text, under `payload.query`, with headers and a JSON-LD frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_config: Option<Value>,
    /// How the result is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub render_config: Option<Value>,
    /// The variables that a caller can set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variables: Option<Value>,
}

impl Query {
    /// What all its versions share.
    pub fn settings(&self) -> QuerySettings {
        QuerySettings {
            display_name: self.display_name.clone(),
            description: self.description.clone(),
            access_level: self.access_level,
            dataset: self.dataset.as_ref().map(|dataset| dataset.id.clone()),
            service: self.service_config["type"].as_str().map(str::to_owned),
        }
    }
}

impl QuerySettings {
    fn added_to(&self, mut body: Value) -> Value {
        body["accessLevel"] = json!(self.access_level);
        body["serviceConfig"] = json!({"type": self.service.as_deref().unwrap_or("speedy")});
        let texts = [
            ("displayName", &self.display_name),
            ("description", &self.description),
            ("dataset", &self.dataset),
        ];
        for (key, text) in texts {
            if let Some(text) = text {
                body[key] = json!(text);
            }
        }
        body
    }
}

impl Account {
    fn query_url(&self, path: &[&str]) -> Result<Url> {
        (self.client).url(&[&["queries", &self.name], path].concat())
    }

    /// Its saved queries, each at its latest version.
    pub fn queries(&self) -> Result<Vec<Query>> {
        self.client.list(self.query_url(&[])?)
    }

    /// The query of that name at its latest version, if there is one.
    pub fn query(&self, name: &str) -> Result<Option<Query>> {
        self.client.find(self.query_url(&[name])?)
    }

    /// A query at one of its versions, counted from 1.
    pub fn query_at(&self, name: &str, version: u32) -> Result<Query> {
        (self.client).call(&get(self.query_url(&[name, &version.to_string()])?))
    }

    /// Saves a new query.
    pub fn create_query(
        &self,
        name: &str,
        settings: &QuerySettings,
        first: &QueryVersion,
    ) -> Result<Query> {
        let mut body = settings.added_to(json!(first));
        body["name"] = json!(name);
        let request = json(Method::POST, self.query_url(&[])?, &body);
        self.client.call_once(&request, || self.query(name))
    }

    /// Changes what all versions of a query share.
    pub fn update_query(&self, name: &str, settings: &QuerySettings) -> Result<Query> {
        let request = json(
            Method::PATCH,
            self.query_url(&[name])?,
            &settings.added_to(json!({})),
        );
        self.client.call(&request.repeatable())
    }

    /// Adds a version to a query, which must be as the server last gave it.
    pub fn add_query_version(&self, query: &Query, version: &QueryVersion) -> Result<Query> {
        let request = json(Method::POST, self.query_url(&[&query.name])?, version);
        let has_grown = |now: &Query| now.number_of_versions > query.number_of_versions;
        (self.client).call_once(&request, || Ok(self.query(&query.name)?.filter(has_grown)))
    }

    /// Deletes a query with all its versions.
    pub fn delete_query(&self, name: &str) -> Result<()> {
        self.client.delete(self.query_url(&[name])?)
    }
}
