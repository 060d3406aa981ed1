//! A request that can be sent any number of times, and a reply read to its end.

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use std::borrow::Cow;
use std::time::Duration;
use url::Url;

#[derive(Clone)]
pub(crate) struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: Vec<(String, String)>,
    pub(super) body: Option<Bytes>,
    pub(super) repeatable: bool,
    pub(super) anonymous: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) also_transient: Option<fn(&Reply) -> bool>,
    pub(super) never_transient: Option<fn(&Reply) -> bool>,
}

impl Request {
    pub fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            headers: Vec::new(),
            body: None,
            repeatable: false,
            anonymous: false,
            timeout: None,
            also_transient: None,
            never_transient: None,
        }
    }

    pub fn header(mut self, name: impl AsRef<str>, value: impl Into<String>) -> Self {
        self.headers.push((name.as_ref().to_owned(), value.into()));
        self
    }

    pub fn body(mut self, content_type: &str, body: impl Into<Bytes>) -> Self {
        self.body = Some(body.into());
        self.header("content-type", content_type)
    }

    /// Says that acting on this request twice does no harm.
    pub fn repeatable(mut self) -> Self {
        self.repeatable = true;
        self
    }

    /// Leaves the client's credentials out.
    pub fn anonymous(mut self) -> Self {
        self.anonymous = true;
        self
    }

    /// Replaces the client's time-out by a limit on each whole try.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Names further replies that a later try may not get. As with any transient reply, only a
    /// repeatable request is sent again.
    pub fn retry_if(mut self, transient: fn(&Reply) -> bool) -> Self {
        self.also_transient = Some(transient);
        self
    }

    /// Names replies that every later try would get too, whatever their status.
    pub fn give_up_if(mut self, lasting: fn(&Reply) -> bool) -> Self {
        self.never_transient = Some(lasting);
        self
    }

    pub(super) fn only_reads(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        header_text(&self.headers, name)
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }
}

pub(crate) fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
