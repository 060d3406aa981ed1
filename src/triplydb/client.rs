//! The conventions that all routes share: paths, JSON, paging, and calls that must act only once.

use super::{Instance, InstanceInfo};
use crate::http::{self, Failure, HttpOptions, Method, Reply, Request, StatusCode, shown};
use crate::{Error, Result};
use reqwest::header::HeaderMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;
use url::{Position, Url};

/// A connection to one instance. Clones share it.
#[derive(Clone)]
pub struct Client(Arc<Connection>);

struct Connection {
    http: http::Client,
    base: Url,
    info: InstanceInfo,
    options: HttpOptions,
    has_token: bool,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.api_url()).finish()
    }
}

impl Client {
    pub(super) fn new(http: http::Client, base: Url, info: InstanceInfo, of: &Instance) -> Self {
        Self(Arc::new(Connection {
            http,
            base,
            info,
            options: of.http.clone(),
            has_token: of.token.is_some(),
        }))
    }

    /// What the instance said about itself on connecting.
    pub fn info(&self) -> &InstanceInfo {
        &self.0.info
    }

    /// The address that requests go to.
    pub fn api_url(&self) -> String {
        shown(&self.0.base).trim_end_matches('/').to_owned()
    }

    /// The instance, however its address was spelt.
    pub(crate) fn identity(&self) -> String {
        (self.info().api_url.clone()).unwrap_or_else(|| self.api_url())
    }

    pub(crate) fn has_token(&self) -> bool {
        self.0.has_token
    }

    pub(crate) fn http(&self) -> &http::Client {
        &self.0.http
    }

    pub(super) fn http_options(&self) -> &HttpOptions {
        &self.0.options
    }

    pub(super) fn url(&self, path: &[&str]) -> Result<Url> {
        below(&self.0.base, path)
    }

    /// A link from the server, moved to the address that this client uses. Behind a gateway the
    /// server's own idea of its address may be out of reach, and the token goes nowhere else.
    pub(super) fn own_link(&self, from: &Url, link: &str) -> Result<Url> {
        let bad = |_| Error::Destination(format!("{} sent a broken link", shown(from)));
        let link = from.join(link).map_err(bad)?;
        let origin = &self.0.base[..Position::BeforePath];
        let moved = (self.below_public_api(link.as_str()))
            .unwrap_or_else(|| format!("{origin}{}", &link[Position::BeforePath..]));
        moved.parse().map_err(bad)
    }

    fn below_public_api(&self, link: &str) -> Option<String> {
        let public = self.info().api_url.as_deref()?.trim_end_matches('/');
        let rest = link.strip_prefix(public)?.strip_prefix('/')?;
        let own = self.api_url();
        let already_own = own.len() > public.len() && link.starts_with(&format!("{own}/"));
        (!already_own).then(|| format!("{own}/{rest}"))
    }

    /// Downloads an avatar or a banner from the address that its owner reports.
    pub fn image(&self, address: &str) -> Result<Vec<u8>> {
        let address = self.below_public_api(address).unwrap_or(address.into());
        let url = (self.0.base.join(&address)).map_err(|error| {
            Error::Destination(format!("an image's address is broken: {error}"))
        })?;
        Ok(self.http().send(&get(url))?.body.into())
    }

    pub(super) fn set_image(&self, url: Url, field: &str, image: &[u8]) -> Result<()> {
        let kind = match image {
            [0x89, b'P', b'N', b'G', ..] => "png",
            [0xff, 0xd8, ..] => "jpeg",
            [b'G', b'I', b'F', ..] => "gif",
            [b'R', b'I', b'F', b'F', ..] => "webp",
            _ => "svg+xml",
        };
        let extension = kind.trim_end_matches("+xml");
        let boundary = format!("{:032x}", fastrand::u128(..));
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{field}\"; \
             filename=\"{field}.{extension}\"\r\nContent-Type: image/{kind}\r\n\r\n"
        );
        let tail = format!("\r\n--{boundary}--\r\n");
        let request = Request::new(Method::POST, url).body(
            &format!("multipart/form-data; boundary={boundary}"),
            [head.as_bytes(), image, tail.as_bytes()].concat(),
        );
        self.http().send(&request.repeatable())?;
        Ok(())
    }

    pub(super) fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.decode(&self.http().send(request)?)
    }

    /// Gets something that may not exist.
    pub(super) fn find<T: DeserializeOwned>(&self, url: Url) -> Result<Option<T>> {
        match self.http().send(&get(url)) {
            Err(failure) if is_absent(&failure) => Ok(None),
            outcome => self.decode(&outcome?).map(Some),
        }
    }

    /// Gets all pages of a list.
    pub(super) fn list<T: DeserializeOwned>(&self, mut url: Url) -> Result<Vec<T>> {
        let (mut items, mut visited) = (Vec::new(), HashSet::new());
        while visited.insert(url.clone()) {
            let reply = self.http().send(&get(url.clone()))?;
            items.append(&mut self.decode(&reply)?);
            match next_page(&reply.headers) {
                Some(link) => url = self.own_link(&url, link)?,
                None => return Ok(items),
            }
        }
        Err(Error::Destination(format!(
            "the pages of {} run in a circle",
            shown(&url)
        )))
    }

    /// Deletes something; that it is gone already is success.
    pub(super) fn delete(&self, url: Url) -> Result<()> {
        let request = Request::new(Method::DELETE, url).repeatable();
        match self.http().send(&request) {
            Err(failure) if !is_absent(&failure) => Err(failure.into()),
            _ => Ok(()),
        }
    }

    /// Sends a request that must not act twice. When its outcome is unknown, `effect` looks for
    /// what it would have made, and only if that is missing is it sent again.
    pub(super) fn call_once<T: DeserializeOwned>(
        &self,
        request: &Request,
        effect: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut backoff = self.http().backoff();
        let mut unknown = false;
        loop {
            let failure = match self.http().send(request) {
                Ok(reply) => return self.decode(&reply),
                Err(failure) => failure,
            };
            let failed_twice =
                unknown && failure.status() == Some(StatusCode::INTERNAL_SERVER_ERROR);
            unknown |= failure.may_have_acted();
            let again = failure.may_have_acted() && failure.is_transient() && !failed_twice;
            let again = again && backoff.wait();
            if unknown && let Some(value) = effect()? {
                return Ok(value);
            }
            if !again {
                return Err(failure.into());
            }
        }
    }

    fn decode<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        let body = if reply.body.is_empty() {
            &b"null"[..]
        } else {
            &reply.body
        };
        serde_json::from_slice(body).map_err(|error| {
            let why = self.http().redact(&error.to_string());
            Error::Destination(format!(
                "{} sent an unexpected reply: {why}",
                self.api_url()
            ))
        })
    }
}

/// `base` with further path segments. A name that would lead to another route is refused.
pub(super) fn below(base: &Url, path: &[&str]) -> Result<Url> {
    let misleads =
        |name: &&&str| matches!(**name, "" | "." | "..") || name.contains(char::is_control);
    if let Some(name) = path.iter().find(misleads) {
        return Err(Error::Usage(format!("{name:?} is no name on TriplyDB")));
    }
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    Ok(url)
}

pub(super) fn get(url: Url) -> Request {
    Request::new(Method::GET, url).repeatable()
}

pub(super) fn json(method: Method, url: Url, body: &impl Serialize) -> Request {
    let body = serde_json::json!(body).to_string();
    Request::new(method, url).body("application/json", body)
}

pub(super) fn is_absent(failure: &Failure) -> bool {
    matches!(
        failure.status(),
        Some(StatusCode::NOT_FOUND | StatusCode::GONE)
    )
}

pub(super) fn next_page(headers: &HeaderMap) -> Option<&str> {
    (headers.get_all("link").iter())
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split('<'))
        .filter_map(|link| link.split_once('>'))
        .find(|(_, about)| about.replace(['"', ' '], "").contains("rel=next"))
        .map(|(link, _)| link)
}

/// One of the server's error objects, with its causes and the line that it points at.
pub(super) fn describe_error(error: &Value) -> String {
    let context = &error["parsingContext"];
    let line = &context["lines"][context["line"].to_string()];
    let texts = [error, &error["message"], &error["serverError"], line];
    let mut parts: Vec<String> = (texts.iter().filter_map(|text| text.as_str()))
        .map(|text| text.chars().filter(|c| !c.is_control()).take(600).collect())
        .collect();
    let causes = error["errors"].as_array().into_iter().flatten();
    parts.extend(causes.take(3).map(describe_error));
    if parts.is_empty() {
        return "no reason given".into();
    }
    parts.join(": ")
}

/// Pauses between looks at something slow: short at first, and a small share of the time so far.
pub(super) fn pauses() -> impl Iterator<Item = Duration> {
    let longer = |pause: &Duration| Some(pause.mul_f64(1.3).min(Duration::from_secs(10)));
    std::iter::successors(Some(Duration::from_millis(10)), longer)
}
