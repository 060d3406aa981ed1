//! A request that did not succeed: what is known about it, and how to say so.

use super::redact::{Redactor, shown};
use super::{Reply, Request};
use crate::Error;
use reqwest::StatusCode;
use std::error::Error as StdError;
use std::{fmt, io, iter};

const LONGEST_MESSAGE: usize = 600;

/// Why one try failed.
#[derive(Debug, Clone)]
pub(super) enum Cause {
    /// Nothing was sent, and nothing will be until the user changes something.
    Setup(String),
    /// No connection came about.
    Connect(String),
    /// The connection broke or fell silent.
    Broken { text: String, timed_out: bool },
    /// The server answered with something other than success.
    Status(Reply),
}

impl Cause {
    pub fn of(error: &(dyn StdError + 'static)) -> Self {
        let chain: Vec<_> = iter::successors(Some(error), |&error| source(error)).collect();
        // The outer errors only add the address, secrets and all.
        let text = chain.last().map(ToString::to_string).unwrap_or_default();
        let is = |test: fn(&reqwest::Error) -> bool| {
            (chain.iter()).any(|error| error.downcast_ref().is_some_and(test))
        };
        match chain.iter().find_map(|error| error.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => Self::Setup(format!(
                "{text}. If the server has a private certificate authority, name it with --ca-cert"
            )),
            Some(_) if is(reqwest::Error::is_connect) => Self::Setup(format!(
                "TLS failed: {text}. Check whether the server speaks https on this port"
            )),
            _ if is(reqwest::Error::is_builder) => Self::Setup(text),
            _ if is(reqwest::Error::is_connect) => Self::Connect(text),
            _ => Self::Broken {
                text,
                timed_out: is(reqwest::Error::is_timeout),
            },
        }
    }

    pub fn reply(&self) -> Option<&Reply> {
        match self {
            Self::Status(reply) => Some(reply),
            _ => None,
        }
    }

    pub fn may_have_acted(&self) -> bool {
        match self {
            Self::Setup(_) | Self::Connect(_) => false,
            Self::Broken { .. } => true,
            Self::Status(reply) => {
                reply.status.is_server_error() || matches!(reply.status.as_u16(), 302 | 303 | 408)
            }
        }
    }
}

/// `io::Error::source` passes over the error that it wraps.
fn source<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

/// A failed request. It holds no secret, in its reply's body either.
#[derive(Debug, Clone)]
pub(crate) struct Failure(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    request: String,
    cause: Cause,
    advice: Option<String>,
    history: History,
}

/// What all tries together came to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct History {
    pub tries: u32,
    pub may_have_acted: bool,
    pub transient: bool,
    pub authenticated: bool,
}

impl Failure {
    pub(super) fn new(
        request: &Request,
        mut cause: Cause,
        history: History,
        redactor: &Redactor,
    ) -> Self {
        let advice = (cause.reply()).and_then(|reply| advice(request, reply, history));
        match &mut cause {
            Cause::Status(reply) => reply.body = redactor.apply(&reply.text()).into(),
            Cause::Setup(text) | Cause::Connect(text) | Cause::Broken { text, .. } => {
                *text = redactor.apply(text);
            }
        }
        Self(Box::new(Details {
            request: format!("{} {}", request.method, shown(&request.url)),
            cause,
            advice: advice.map(|advice| redactor.apply(&advice)),
            history,
        }))
    }

    pub fn status(&self) -> Option<StatusCode> {
        self.reply().map(|reply| reply.status)
    }

    pub fn reply(&self) -> Option<&Reply> {
        self.0.cause.reply()
    }

    /// Whether any of the tries may have changed something. A refusal (4xx) has not.
    pub fn may_have_acted(&self) -> bool {
        self.0.history.may_have_acted
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        self.0.history.transient
    }
}

fn advice(request: &Request, reply: &Reply, history: History) -> Option<String> {
    Some(match reply.status.as_u16() {
        401 | 403 if history.authenticated => {
            "Check that the password or token is right and current, and allows this".into()
        }
        401 | 403 => "No password or token was sent; the server may need one".into(),
        407 => "The proxy wants a user and password, as in https_proxy=http://USER:PASSWORD@HOST"
            .into(),
        300..=399 => {
            let target = request.url.join(reply.header("location")?).ok()?;
            format!("It redirects to {}; use that address", shown(&target))
        }
        _ => return None,
    })
}

/// What the server said, on one line and without the characters that steer a terminal.
fn message(reply: &Reply) -> String {
    let json = serde_json::from_slice::<serde_json::Value>(&reply.body).unwrap_or_default();
    let text = json["message"].as_str().map_or(reply.text(), Into::into);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut message = words.join(" ");
    if message.len() > LONGEST_MESSAGE {
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        message.push_str("...");
    }
    message
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed", self.0.request)?;
        if self.0.history.tries > 1 {
            write!(f, " after {} tries", self.0.history.tries)?;
        }
        match &self.0.cause {
            Cause::Setup(text) => write!(f, ": {text}")?,
            Cause::Connect(text) => write!(f, ": cannot connect: {text}")?,
            Cause::Broken { timed_out, .. } if *timed_out => {
                write!(f, ": timed out. A slow server needs a longer --timeout")?;
            }
            Cause::Broken { text, .. } => write!(f, ": the connection broke: {text}")?,
            Cause::Status(reply) => match message(reply).trim_end_matches('.') {
                "" => write!(f, ": {}", reply.status)?,
                message => write!(f, ": {}: {message}", reply.status)?,
            },
        }
        (self.0.advice.iter()).try_for_each(|advice| write!(f, ". {advice}"))
    }
}

impl StdError for Failure {}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Destination(failure.to_string())
    }
}
