//! A reply that is read as it arrives, and taken up again where the server allows it.

use super::failure::{Cause, History};
use super::message::header_text;
use super::{Backoff, Client, Request};
use reqwest::blocking::Response;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};
use std::io::{self, Read};

/// The body of a successful reply. One that is cut short is an error, never an early end.
pub(crate) struct Stream {
    pub status: StatusCode,
    pub headers: HeaderMap,
    client: Client,
    request: Request,
    response: Response,
    position: u64,
    backoff: Backoff,
}

impl Stream {
    pub(super) fn new(client: Client, request: Request, response: Response) -> Self {
        Self {
            status: response.status(),
            headers: response.headers().clone(),
            backoff: client.backoff(),
            client,
            request,
            response,
            position: 0,
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header_text(&self.headers, name)
    }

    /// Asks for the rest, and takes it only if it is the rest of the very same bytes.
    fn resume(&mut self) -> Option<Response> {
        let (name, validator) = match self.header("etag") {
            Some(weak) if weak.starts_with("W/") => return None,
            Some(tag) => ("etag", tag.to_owned()),
            None => ("last-modified", self.header("last-modified")?.to_owned()),
        };
        let whole_download = self.request.method == Method::GET && self.status == StatusCode::OK;
        if !whole_download || !self.backoff.wait() {
            return None;
        }
        let request = (self.request.clone())
            .header("range", format!("bytes={}-", self.position))
            .header("if-range", &validator);
        let response = self.client.with_retries(&request, Ok).ok()?;
        let range = header_text(response.headers(), "content-range")?;
        let (range, total) = range.strip_prefix("bytes ")?.split_once('/')?;
        let last = total.parse::<u64>().ok()?.checked_sub(1)?;
        let continues = response.status() == StatusCode::PARTIAL_CONTENT
            && range == format!("{}-{last}", self.position)
            && header_text(response.headers(), name) == Some(&validator);
        continues.then_some(response)
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.response.read(buffer) {
                Ok(count) => {
                    self.position += count as u64;
                    self.backoff = self.client.backoff();
                    return Ok(count);
                }
                Err(error) => {
                    self.response = self.resume().ok_or_else(|| {
                        let history = History {
                            may_have_acted: true,
                            transient: true,
                            ..History::default()
                        };
                        let cause = Cause::of(&error);
                        io::Error::other(self.client.failure(&self.request, cause, history))
                    })?;
                }
            }
        }
    }
}
