//! Sends a request until it succeeds, or until trying again is useless or unsafe.

use super::auth::Authenticator;
use super::failure::{Cause, History};
use super::message::header_text;
use super::redact::{Redactor, check_url, shown};
use super::transport::Transport;
use super::{Backoff, Credentials, Failure, HttpOptions, Reply, Request, Stream};
use crate::Result;
use reqwest::StatusCode;
use reqwest::blocking::Response;
use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;
use url::{Origin, Url};

const MOST_REDIRECTS: usize = 10;
const LONGEST_ERROR_BODY: u64 = 1 << 20;
/// A wait that someone watching the log would wonder about.
const NOTICEABLE_WAIT: Duration = Duration::from_secs(1);

/// Connections and credentials for one origin. Clones share them.
#[derive(Clone)]
pub(crate) struct Client(Arc<Shared>);

struct Shared {
    origin: Origin,
    transport: Transport,
    authenticator: Authenticator,
    redactor: Redactor,
    retries: u32,
}

impl Client {
    pub fn new(origin: &Url, credentials: Credentials, options: &HttpOptions) -> Result<Self> {
        check_url(origin)?;
        Ok(Self(Arc::new(Shared {
            origin: origin.origin(),
            transport: Transport::new(options)?,
            redactor: Redactor::new(&credentials).with_parameters_of(origin),
            authenticator: Authenticator::new(credentials)?,
            retries: options.retries,
        })))
    }

    /// Sends the request and reads the reply to its end.
    pub fn send(&self, request: &Request) -> Result<Reply, Failure> {
        self.with_retries(request, |response| read_reply(response, u64::MAX))
    }

    /// Sends the request and hands over the reply as it arrives.
    pub fn open(&self, request: &Request) -> Result<Stream, Failure> {
        let response = self.with_retries(request, Ok)?;
        Ok(Stream::new(self.clone(), request.clone(), response))
    }

    /// The same waits, for a caller that has to look at the server between tries.
    pub fn backoff(&self) -> Backoff {
        Backoff::new(self.0.retries)
    }

    /// Removes this client's secrets from something that the server said in a successful reply.
    pub fn redact(&self, text: &str) -> String {
        self.0.redactor.apply(text)
    }

    pub(super) fn failure(&self, request: &Request, cause: Cause, history: History) -> Failure {
        let redactor = self.0.redactor.clone().with_parameters_of(&request.url);
        Failure::new(request, cause, history, &redactor)
    }

    pub(super) fn with_retries<T>(
        &self,
        request: &Request,
        read: impl Fn(Response) -> Result<T, Cause>,
    ) -> Result<T, Failure> {
        let mut backoff = self.backoff();
        let mut history = History {
            authenticated: self.authenticates(request),
            ..History::default()
        };
        let mut internal_errors = 0;
        loop {
            let cause = match self.follow_redirects(request).and_then(&read) {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            history.tries += 1;
            history.may_have_acted |= cause.may_have_acted();
            history.transient = match &cause {
                Cause::Setup(_) => false,
                Cause::Connect(_) | Cause::Broken { .. } => true,
                Cause::Status(reply) if request.never_transient.is_some_and(|is| is(reply)) => {
                    false
                }
                Cause::Status(reply) if request.also_transient.is_some_and(|is| is(reply)) => true,
                // Some stores answer bad data with a 500, so a second one is taken as final.
                Cause::Status(reply) if reply.status == StatusCode::INTERNAL_SERVER_ERROR => {
                    internal_errors += 1;
                    internal_errors == 1
                }
                Cause::Status(reply) => {
                    matches!(reply.status.as_u16(), 408 | 429 | 502..=504 | 506..)
                }
            };
            let untouched = matches!(cause, Cause::Connect(_))
                || (cause.reply()).is_some_and(|reply| reply.status == 429);
            let failure = self.failure(request, cause, history);
            let wait = (history.transient && (request.repeatable || untouched))
                .then(|| backoff.next_wait(failure.reply()));
            let Some(wait) = wait.flatten() else {
                return Err(failure);
            };
            if wait >= NOTICEABLE_WAIT {
                tracing::warn!("{failure}; trying again in {:.0} s", wait.as_secs_f64());
            } else {
                tracing::debug!("{failure}; trying again");
            }
            std::thread::sleep(wait);
        }
    }

    fn authenticates(&self, request: &Request) -> bool {
        !matches!(self.0.authenticator, Authenticator::None)
            && !request.anonymous
            && request.url.origin() == self.0.origin
    }

    fn follow_redirects(&self, request: &Request) -> Result<Response, Cause> {
        let mut request = Cow::Borrowed(request);
        for _ in 0..MOST_REDIRECTS {
            let response = if self.authenticates(&request) {
                self.0.authenticator.exchange(&self.0.transport, &request)?
            } else {
                self.0.transport.exchange(&request, None)?
            };
            let status = response.status();
            tracing::trace!("{} {}: {status}", request.method, shown(&request.url));
            if status.is_success() {
                return Ok(response);
            }
            let Some(target) = redirect_target(&request, &response) else {
                return Err(Cause::Status(read_reply(response, LONGEST_ERROR_BODY)?));
            };
            let request = request.to_mut();
            if target.origin() != request.url.origin() {
                (request.headers).retain(|(name, _)| !name.eq_ignore_ascii_case("cookie"));
            }
            request.url = target;
        }
        Err(Cause::Setup("the server redirects in a circle".into()))
    }
}

/// A write follows only a redirect that keeps its method and stays with its server.
fn redirect_target(request: &Request, response: &Response) -> Option<Url> {
    let location = header_text(response.headers(), "location")?;
    let target = request.url.join(location).ok()?;
    check_url(&target).ok()?;
    let follow = match response.status().as_u16() {
        301..=303 => request.only_reads(),
        307 | 308 => request.only_reads() || target.origin() == request.url.origin(),
        _ => false,
    };
    follow.then_some(target)
}

fn read_reply(mut response: Response, limit: u64) -> Result<Reply, Cause> {
    let status = response.status();
    let headers = std::mem::take(response.headers_mut());
    let mut body = Vec::new();
    match response.take(limit).read_to_end(&mut body) {
        // A refusal stands even if its explanation is cut off.
        Err(error) if status.is_success() => Err(Cause::of(&error)),
        _ => Ok(Reply {
            status,
            headers,
            body: body.into(),
        }),
    }
}
