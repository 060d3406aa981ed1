//! Keeps secrets out of messages.

use super::Credentials;
use crate::{Error, Result};
use url::{Position, Url, form_urlencoded};

const HIDDEN: &str = "***";
/// Query parameters that say what a request is about, and never hold a secret.
const PLAIN_PARAMETERS: [&str; 4] = ["graph", "context", "context-uri", "fileName"];
/// Parts of the names of parameters whose values are also removed from what a server says.
const SECRET_PARAMETERS: [&str; 7] = ["token", "key", "secret", "sig", "pass", "auth", "cred"];

/// Parses an HTTP address. An error never repeats the text, which may hold a secret.
pub(crate) fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).map_err(|error| {
        Error::Usage(format!(
            "not a valid address ({error}). Write it as https://HOST/PATH"
        ))
    })?;
    check_url(&url)?;
    Ok(url)
}

pub(super) fn check_url(url: &Url) -> Result<()> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::Usage(
            "an address must start with http:// or https://".into(),
        ));
    }
    if url.password().is_some() || !url.username().is_empty() {
        return Err(Error::Usage(format!(
            "the address {} has a user name or password in it, where any process can read it. \
             Give --user NAME and set RDFSHIP_PASSWORD, or set RDFSHIP_TOKEN",
            shown(url)
        )));
    }
    Ok(())
}

/// An address as it may be logged or stored: no user, and no parameter that could be a token.
pub(crate) fn shown(url: &Url) -> String {
    let mut text = format!(
        "{}://{}",
        url.scheme(),
        &url[Position::BeforeHost..Position::AfterPath]
    );
    let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
    for (index, pair) in pairs.enumerate() {
        text.push(if index == 0 { '?' } else { '&' });
        match pair.split_once('=') {
            Some((name, _)) if PLAIN_PARAMETERS.contains(&name) => text.push_str(pair),
            Some((name, _)) => text.extend([name, "=", HIDDEN]),
            None if pair == "default" => text.push_str(pair),
            None => text.push_str(HIDDEN),
        }
    }
    text
}

/// Every spelling in which a server might echo the secrets that it was sent.
#[derive(Clone, Default)]
pub(super) struct Redactor(Vec<String>);

impl Redactor {
    pub fn new(credentials: &Credentials) -> Self {
        let mut redactor = Self::default();
        match credentials {
            Credentials::None => {}
            Credentials::Bearer(token) => redactor.add(token.expose().trim()),
            Credentials::Password { user, password } => {
                let basic = http_auth::basic::encode_credentials(user, password.expose());
                redactor.add(basic.trim_start_matches("Basic ").trim_end_matches('='));
                redactor.add(password.expose());
            }
        }
        redactor
    }

    pub fn with_parameters_of(mut self, url: &Url) -> Self {
        let written = url.query().into_iter().flat_map(|query| query.split('&'));
        for (name, value) in written.filter_map(|pair| pair.split_once('=')) {
            let name = name.to_ascii_lowercase();
            if SECRET_PARAMETERS.iter().any(|part| name.contains(part)) {
                self.add(value);
                form_urlencoded::parse(value.as_bytes()).for_each(|(plain, _)| self.add(&plain));
            }
        }
        self
    }

    fn add(&mut self, secret: &str) {
        if secret.is_empty() {
            return;
        }
        let json = serde_json::Value::from(secret).to_string();
        self.0.extend([
            secret.to_owned(),
            json[1..json.len() - 1].to_owned(),
            form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        ]);
        // One secret may be part of another.
        self.0.sort_by_key(|text| std::cmp::Reverse(text.len()));
    }

    pub fn apply(&self, text: &str) -> String {
        (self.0.iter()).fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN))
    }
}
