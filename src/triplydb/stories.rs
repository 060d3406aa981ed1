//! Stories: pages of text and saved queries.

use super::client::json;
use super::{AccessLevel, Account, Query};
use crate::Result;
use crate::http::Method;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

/// A story.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Story {
    /// Its id.
    pub id: String,
    /// The name in addresses.
    pub name: String,
    /// The name for display.
    pub display_name: Option<String>,
    /// Who may see it.
    #[serde(default)]
    pub access_level: AccessLevel,
    /// Its elements, from top to bottom.
    #[serde(default)]
    pub content: Vec<StoryElement>,
    /// The address of its picture, for [`Client::image`](super::Client::image).
    pub banner_url: Option<String>,
}

/// A paragraph, or the result of a query.
#[derive(Debug, Clone, Deserialize)]
pub struct StoryElement {
    /// `paragraph` or `query`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The query that it shows.
    pub query: Option<Query>,
    /// The rest, by the server's names: `paragraph`, `queryVersion`, `caption`, `width`, `height`.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Story {
    /// The story as a request has it, with ids in place of queries.
    pub(crate) fn to_update(&self) -> Value {
        let element = |element: &StoryElement| {
            let mut fields = element.details.clone();
            fields.retain(|name, value| name != "id" && !value.is_null());
            fields.insert("type".into(), json!(element.kind));
            fields.extend((element.query.iter()).map(|query| ("query".into(), json!(query.id))));
            fields
        };
        let content: Vec<_> = self.content.iter().map(element).collect();
        let mut update = json!({"accessLevel": self.access_level, "content": content});
        if let Some(name) = &self.display_name {
            update["displayName"] = json!(name);
        }
        update
    }
}

impl Account {
    fn story_url(&self, path: &[&str]) -> Result<Url> {
        (self.client).url(&[&["stories", &self.name], path].concat())
    }

    /// Its stories.
    pub fn stories(&self) -> Result<Vec<Story>> {
        self.client.list(self.story_url(&[])?)
    }

    /// The story of that name, if there is one.
    pub fn story(&self, name: &str) -> Result<Option<Story>> {
        self.client.find(self.story_url(&[name])?)
    }

    /// Creates an empty story.
    pub fn create_story(&self, name: &str, access_level: AccessLevel) -> Result<Story> {
        let body = json!({"name": name, "accessLevel": access_level, "content": []});
        let request = json(Method::POST, self.story_url(&[])?, &body);
        self.client.call_once(&request, || self.story(name))
    }

    /// Gives the story of the same name this display name, access level and content.
    pub fn update_story(&self, story: &Story) -> Result<Story> {
        let request = json(
            Method::PATCH,
            self.story_url(&[&story.name])?,
            &story.to_update(),
        );
        self.client.call(&request.repeatable())
    }

    /// Sets the picture at the top of a story.
    pub fn set_story_banner(&self, name: &str, image: &[u8]) -> Result<()> {
        (self.client).set_image(self.story_url(&[name, "banner.webp"])?, "banner", image)
    }

    /// Deletes a story.
    pub fn delete_story(&self, name: &str) -> Result<()> {
        self.client.delete(self.story_url(&[name])?)
    }
}
