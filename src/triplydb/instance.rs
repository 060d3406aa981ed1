//! Finds an instance's API from an address or a token.

use super::Client;
use crate::config::TriplyDbRemote;
use crate::http::{self, Credentials, HttpOptions, Method, Request, Secret, parse_url, shown};
use crate::{Error, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

const PUBLIC_API: &str = "https://api.triplydb.com";
/// The issuer that old tokens of the public instance name.
const OLD_ISSUER: &str = "triply.cc";

/// Where an instance is, and how to reach it.
#[derive(Debug, Clone, Default)]
pub struct Instance {
    /// The address of its API or its web interface; by default the one that the token names.
    pub url: Option<String>,
    /// Without a token, only public data can be read.
    pub token: Option<Secret>,
    /// Time-outs, retries and certificates.
    pub http: HttpOptions,
}

/// What an instance says about itself.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct InstanceInfo {
    /// The public address of the API.
    pub api_url: Option<String>,
    /// The address of the web interface.
    pub console_url: Option<String>,
    /// The server's release.
    pub version: Option<String>,
    feature_toggles: Value,
}

impl InstanceInfo {
    /// Whether the instance says that SPARQL Update is switched on.
    pub fn has_sparql_update(&self) -> bool {
        self.feature_toggles["sparqlUpdate"]["value"] == true
    }
}

enum Greeting {
    Api(InstanceInfo),
    WebInterface { api: Url },
}

impl Instance {
    /// The instance of `TRIPLYDB_TOKEN` and `TRIPLYDB_URL`.
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            url: (std::env::var("TRIPLYDB_URL").ok()).filter(|url| !url.is_empty()),
            token: Secret::from_env("TRIPLYDB_TOKEN")?,
            http: HttpOptions::default(),
        })
    }

    /// The instance that a remote names.
    pub fn from_remote(remote: &TriplyDbRemote) -> Result<Self> {
        Ok(Self {
            url: remote.url.clone(),
            token: remote.token()?,
            http: HttpOptions::default(),
        })
    }

    /// Asks the instance about itself. The address of a web interface leads to its API.
    pub fn connect(&self) -> Result<Client> {
        let given = self.address()?;
        let api = match self.greet(&given)? {
            (http, Greeting::Api(info)) => return Ok(Client::new(http, given, info, self)),
            (_, Greeting::WebInterface { api }) if is_same_site(&given, &api) => api,
            // The token follows no pointer to another site; a web interface also relays its API.
            (_, Greeting::WebInterface { .. }) => {
                parse_url(&format!("{}/_api", given.origin().ascii_serialization()))?
            }
        };
        match self.greet(&api)? {
            (http, Greeting::Api(info)) => Ok(Client::new(http, api, info, self)),
            (_, Greeting::WebInterface { api }) => Err(Error::Usage(format!(
                "{} is a web interface that names {} as its API. If that is right, use that address",
                shown(&given),
                shown(&api)
            ))),
        }
    }

    /// The address as it was given, or as the token has it.
    pub(crate) fn address(&self) -> Result<Url> {
        let issuer = || self.token.as_ref().and_then(issuer);
        match self.url.clone().or_else(issuer).as_deref() {
            Some(OLD_ISSUER) => parse_url(PUBLIC_API),
            Some(url) => parse_url(url.trim()),
            None if self.token.is_some() => Err(Error::Usage(
                "the TriplyDB token does not name its instance. Set TRIPLYDB_URL, or the remote's url"
                    .into(),
            )),
            None => Err(Error::Usage(format!(
                "no TriplyDB instance is named. Set TRIPLYDB_TOKEN, or, to read public data, \
                 TRIPLYDB_URL (such as {PUBLIC_API})"
            ))),
        }
    }

    fn greet(&self, base: &Url) -> Result<(http::Client, Greeting)> {
        let credentials = (self.token.clone()).map_or(Credentials::None, Credentials::Bearer);
        let http = http::Client::new(base, credentials, &self.http)?;
        let url = super::client::below(base, &["info"])?;
        let outcome = http.send(&Request::new(Method::GET, url).repeatable());
        let reply = (outcome.as_ref()).map_or_else(|failure| failure.reply(), Some);
        if let Some(api) = reply.and_then(|reply| reply.header("x-triply-api")) {
            let api = parse_url(api)?;
            return Ok((http, Greeting::WebInterface { api }));
        }
        let info = serde_json::from_slice(&outcome?.body).map_err(|_| {
            Error::Destination(format!(
                "{} does not answer as TriplyDB does. Give the address of the instance's API",
                shown(base)
            ))
        })?;
        Ok((http, Greeting::Api(info)))
    }
}

fn issuer(token: &Secret) -> Option<String> {
    let claims = token.expose().split('.').nth(1)?.trim_end_matches('=');
    let claims: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
    claims["iss"].as_str().map(str::to_owned)
}

/// Whether `api` is on the host of `given`, or on `api.` before it, and no less secure.
fn is_same_site(given: &Url, api: &Url) -> bool {
    let (host, api_host) = (given.host_str(), api.host_str());
    (api.scheme() == "https" || given.scheme() == "http")
        && (api_host == host || api_host.and_then(|name| name.strip_prefix("api.")) == host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_follows_a_web_interface_only_within_its_site() {
        let given = "https://data.example".parse().unwrap();
        for (api, follows) in [
            ("https://api.data.example", true),
            ("https://data.example/_api", true),
            ("http://api.data.example", false),
            ("https://api.other.example", false),
        ] {
            assert_eq!(
                is_same_site(&given, &api.parse().unwrap()),
                follows,
                "{api}"
            );
        }
    }
}
