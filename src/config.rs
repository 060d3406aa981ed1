//! `rdfship.toml`: names for graph stores and TriplyDB instances.

use crate::http::{Credentials, Secret, parse_url};
use crate::{Error, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "rdfship.toml";
/// What stands before the colon in the notations that are built in.
const RESERVED_NAMES: [&str; 5] = ["http", "https", "store", "patches", "triplydb"];

/// In place of the address of an endpoint that a store does not have.
pub(crate) const NO_ENDPOINT: &str = "none";

/// The contents of `rdfship.toml`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default)]
    remotes: BTreeMap<String, Remote>,
}

/// A server with a name.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Remote {
    /// A graph store.
    Store(StoreRemote),
    /// A TriplyDB instance.
    TriplyDb(TriplyDbRemote),
}

/// Where a graph store is, and how to log in to it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoreRemote {
    /// Any one of its endpoints.
    pub url: String,
    /// The SPARQL query endpoint, where the layout does not give it.
    pub query_url: Option<String>,
    /// The SPARQL Update endpoint, likewise.
    pub update_url: Option<String>,
    /// The Graph Store Protocol endpoint, likewise.
    pub store_url: Option<String>,
    /// The product, where the address does not show it.
    pub kind: Option<String>,
    /// The user, for Basic or Digest authentication.
    pub user: Option<String>,
    /// The variable that holds the user's password; by default `RDFSHIP_PASSWORD`.
    pub password_env: Option<String>,
    /// The variable that holds a bearer token.
    pub token_env: Option<String>,
}

/// Where a TriplyDB instance is, and where its token is kept.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TriplyDbRemote {
    /// The address of its API or its web interface; by default the one that the token names.
    pub url: Option<String>,
    /// The variable that holds the token. Without one, only public data can be read.
    pub token_env: Option<String>,
}

impl Config {
    /// Reads `explicit`, or else the first `rdfship.toml` in the working folder and the user's
    /// configuration folder. Without any, there are no remotes.
    pub fn load(explicit: Option<&Path>) -> Result<Self> {
        let usual = [
            Some(PathBuf::from(FILE_NAME)),
            dirs::config_dir().map(|folder| folder.join("rdfship").join(FILE_NAME)),
            dirs::config_dir().map(|folder| folder.join(FILE_NAME)),
        ];
        let found = || usual.into_iter().flatten().find(|path| path.exists());
        let Some(path) = explicit.map(Path::to_owned).or_else(found) else {
            return Ok(Self::default());
        };
        std::fs::read_to_string(&path)
            .map_err(|error| error.to_string())
            .and_then(|text| Self::parse(&text))
            .map_err(|why| Error::Usage(format!("{}: {why}", path.display())))
    }

    /// The remote of that name.
    pub fn remote(&self, name: &str) -> Option<&Remote> {
        self.remotes.get(name)
    }

    fn parse(text: &str) -> Result<Self, String> {
        // The parser's own report quotes the line, which may hold a misplaced password.
        let config: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            format!("line {line}: {}", error.message())
        })?;
        for (name, remote) in &config.remotes {
            (remote.check(name)).map_err(|why| format!("remote {name}: {why}"))?;
        }
        Ok(config)
    }
}

impl Remote {
    fn check(&self, name: &str) -> Result<(), String> {
        let is_word = |text: &str, also: &[char]| {
            !text.is_empty() && (text.chars()).all(|c| c.is_alphanumeric() || also.contains(&c))
        };
        if RESERVED_NAMES.contains(&name) || !is_word(name, &['-', '_', '.']) {
            return Err(format!(
                "choose a name of letters, digits and hyphens, other than {}",
                RESERVED_NAMES.join(", ")
            ));
        }
        let (urls, variables) = match self {
            Self::TriplyDb(remote) if remote.url.is_none() && remote.token_env.is_none() => {
                return Err("give it a url, a token_env, or both".into());
            }
            Self::TriplyDb(remote) => (Vec::from_iter(&remote.url), vec![&remote.token_env]),
            Self::Store(remote) if remote.user.is_some() && remote.token_env.is_some() => {
                return Err("give either user or token_env, not both".into());
            }
            Self::Store(remote) if remote.user.is_none() && remote.password_env.is_some() => {
                return Err("password_env needs a user".into());
            }
            Self::Store(remote) => (
                [&remote.query_url, &remote.update_url, &remote.store_url]
                    .into_iter()
                    .flatten()
                    .filter(|url| *url != NO_ENDPOINT)
                    .chain([&remote.url])
                    .collect(),
                vec![&remote.password_env, &remote.token_env],
            ),
        };
        for url in urls {
            parse_url(url).map_err(|error| error.to_string())?;
        }
        if (variables.into_iter().flatten()).any(|variable| !is_word(variable, &['_'])) {
            return Err(
                "token_env and password_env take the name of an environment variable, \
                        such as PROD_TOKEN, not the secret itself"
                    .into(),
            );
        }
        Ok(())
    }
}

impl StoreRemote {
    /// Reads the password or token from the environment. A remote that names neither is
    /// anonymous: it never gets a secret that was meant for another server.
    pub fn credentials(&self) -> Result<Credentials> {
        match (&self.user, &self.token_env) {
            (Some(user), _) => Credentials::password_from(user, self.password_env.as_deref()),
            (None, Some(variable)) => token_from(variable).map(Credentials::Bearer),
            (None, None) => Ok(Credentials::None),
        }
    }
}

impl TriplyDbRemote {
    /// Reads the token from the environment, if the remote names one.
    pub fn token(&self) -> Result<Option<Secret>> {
        self.token_env.as_deref().map(token_from).transpose()
    }
}

fn token_from(variable: &str) -> Result<Secret> {
    Secret::from_env(variable)?
        .ok_or_else(|| Error::Usage(format!("set {variable} to the remote's token")))
}
