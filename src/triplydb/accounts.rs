//! Users and groups.

use super::Client;
use super::client::get;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

/// Who may see something. The order is from closed to open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", from = "String")]
pub enum AccessLevel {
    /// Its owner only. A level that this client does not know counts as this one.
    #[default]
    Private,
    /// Everyone who is logged in to the instance.
    Internal,
    /// Everyone.
    Public,
}

impl From<String> for AccessLevel {
    fn from(level: String) -> Self {
        match level.as_str() {
            "public" => Self::Public,
            "internal" => Self::Internal,
            _ => Self::Private,
        }
    }
}

/// What the instance knows about an account.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AccountInfo {
    /// The name in addresses.
    pub account_name: String,
    /// The id, which outlasts a change of name.
    #[serde(default)]
    pub uid: String,
    /// `user`; anything else is a group.
    #[serde(rename = "type", default)]
    pub kind: String,
    /// The name for display.
    pub name: Option<String>,
    /// The address of its picture, for [`Client::image`].
    pub avatar_url: Option<String>,
}

/// A user or a group, which owns datasets, queries and stories.
#[derive(Debug, Clone)]
pub struct Account {
    pub(super) client: Client,
    pub(super) name: String,
}

impl Client {
    /// The account of that name, whether it exists or not.
    pub fn account(&self, name: &str) -> Account {
        Account {
            client: self.clone(),
            name: name.to_owned(),
        }
    }

    /// The account that the token belongs to.
    pub fn own_account(&self) -> Result<Account> {
        if !self.has_token() {
            return Err(Error::Usage(
                "without a token there is no default account. Write ACCOUNT/DATASET, or set TRIPLYDB_TOKEN"
                    .into(),
            ));
        }
        let info: AccountInfo = self.call(&get(self.url(&["me"])?))?;
        Ok(self.account(&info.account_name))
    }

    /// All accounts that the token may see.
    pub fn accounts(&self) -> Result<Vec<AccountInfo>> {
        self.list(self.url(&["accounts"])?)
    }
}

impl Account {
    /// The name in addresses.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The connection to its instance.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Its details, if it exists.
    pub fn find(&self) -> Result<Option<AccountInfo>> {
        (self.client).find(self.client.url(&["accounts", &self.name])?)
    }

    /// Its details; it must exist.
    pub fn info(&self) -> Result<AccountInfo> {
        self.find()?.ok_or_else(|| {
            let instance = self.client.api_url();
            Error::Destination(format!(
                "{instance} has no account {}. Check the name, or create the account there first",
                self.name
            ))
        })
    }

    /// Sets its picture: PNG, JPEG, GIF, WebP or SVG of up to 5 MB.
    pub fn set_avatar(&self, image: &[u8]) -> Result<()> {
        let url = (self.client).url(&["imgs", "avatars", "a", &self.info()?.uid])?;
        self.client.set_image(url, "avatar", image)
    }
}
