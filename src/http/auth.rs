//! Puts credentials on a request in the scheme that the server wants.

use super::failure::Cause;
use super::transport::Transport;
use super::{Credentials, Request, Secret};
use crate::{Error, Result};
use http_auth::{ChallengeParser, DigestClient, PasswordParams};
use parking_lot::Mutex;
use reqwest::blocking::Response;
use reqwest::header::{HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode};
use std::collections::HashMap;
use url::Position;

pub(super) enum Authenticator {
    None,
    Bearer(HeaderValue),
    Password(Login),
}

impl Authenticator {
    pub fn new(credentials: Credentials) -> Result<Self> {
        Ok(match credentials {
            Credentials::None => Self::None,
            Credentials::Bearer(token) => {
                let value = sensitive(&format!("Bearer {}", token.expose().trim()));
                Self::Bearer(value.map_err(|_| {
                    Error::Usage("the token has a line break or control character in it".into())
                })?)
            }
            Credentials::Password { user, password } => Self::Password(Login {
                user,
                password,
                schemes: Mutex::default(),
            }),
        })
    }

    pub fn exchange(&self, transport: &Transport, request: &Request) -> Result<Response, Cause> {
        match self {
            Self::None => transport.exchange(request, None),
            Self::Bearer(token) => transport.exchange(request, Some(token)),
            Self::Password(login) => login.exchange(transport, request),
        }
    }
}

pub(super) struct Login {
    user: String,
    password: Secret,
    /// By path, since Virtuoso sets the scheme for each.
    schemes: Mutex<HashMap<String, Scheme>>,
}

enum Scheme {
    Basic,
    Digest(DigestClient),
}

impl Login {
    fn exchange(&self, transport: &Transport, request: &Request) -> Result<Response, Cause> {
        let path = request.url.path();
        let mut challenges_left = 2;
        loop {
            let authorization = self.authorization(transport, request)?;
            let outcome = transport.exchange(request, Some(&authorization));
            // A server that refuses a stale nonce may hang up before the body is through.
            let response = outcome.inspect_err(|_| drop(self.schemes.lock().remove(path)))?;
            match digest_challenge(&response) {
                Some(digest) if challenges_left > 0 => {
                    challenges_left -= 1;
                    (self.schemes.lock()).insert(path.to_owned(), Scheme::Digest(digest));
                }
                _ => return Ok(response),
            }
        }
    }

    fn authorization(
        &self,
        transport: &Transport,
        request: &Request,
    ) -> Result<HeaderValue, Cause> {
        let path = request.url.path();
        let mut schemes = self.schemes.lock();
        if !schemes.contains_key(path) {
            schemes.insert(path.to_owned(), ask_for_scheme(transport, request)?);
        }
        let value = match schemes.get_mut(path) {
            Some(Scheme::Digest(digest)) => digest.respond(&PasswordParams {
                username: &self.user,
                password: self.password.expose(),
                uri: &request.url[Position::BeforePath..Position::AfterQuery],
                method: request.method.as_str(),
                body: Some(request.body.as_deref().unwrap_or_default()),
            }),
            _ => Ok(http_auth::basic::encode_credentials(
                &self.user,
                self.password.expose(),
            )),
        };
        (value.and_then(|value| sensitive(&value)))
            .map_err(|why| Cause::Setup(format!("cannot answer the server's challenge: {why}")))
    }
}

/// Asks with a request that is small and changes nothing, so that a server that wants Digest is
/// never sent the password itself. Any other gets Basic, asked for or not: an anonymous reader
/// may be shown less.
fn ask_for_scheme(transport: &Transport, request: &Request) -> Result<Scheme, Cause> {
    let mut url = request.url.clone();
    url.set_query(None);
    let response = match transport.exchange(&Request::new(Method::HEAD, url), None) {
        Err(Cause::Broken { text, .. }) => return Err(Cause::Connect(text)),
        outcome => outcome?,
    };
    if matches!(response.status().as_u16(), 408 | 429 | 502..=504) {
        let status = response.status();
        return Err(Cause::Connect(format!("the server answers {status}")));
    }
    Ok(digest_challenge(&response).map_or(Scheme::Basic, Scheme::Digest))
}

fn digest_challenge(response: &Response) -> Option<DigestClient> {
    if response.status() != StatusCode::UNAUTHORIZED {
        return None;
    }
    (response.headers().get_all(WWW_AUTHENTICATE).iter())
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| ChallengeParser::new(value).map_while(Result::ok))
        .find_map(|challenge| DigestClient::try_from(&challenge).ok())
}

fn sensitive(text: &str) -> Result<HeaderValue, String> {
    let mut value = HeaderValue::from_str(text).map_err(|error| error.to_string())?;
    value.set_sensitive(true);
    Ok(value)
}
