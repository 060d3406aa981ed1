//! Resumable uploads by the core of the tus protocol, version 1.0.0.

use super::Client;
use super::client::is_absent;
use crate::http::{Failure, Method, Reply, Request, StatusCode};
use crate::{Error, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use url::Url;

const CHUNK: u64 = 5 << 20;
const SMALLEST_CHUNK: u64 = 64 << 10;
const AFFINITY_COOKIE: &str = "triply-session-affinity=";

/// What it takes to go on with an upload in another process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ticket {
    location: String,
    /// Leads to the server process that has the first part. It grants no access.
    cookie: Option<String>,
}

/// Gives the bytes of a file from an offset on.
pub(crate) type Open<'a> = dyn Fn(u64) -> Result<Box<dyn Read + 'a>> + 'a;

/// The bytes of one file, and what to do about a crash.
pub(crate) struct Content<'a> {
    pub name: &'a str,
    pub length: u64,
    pub open: &'a Open<'a>,
    /// An earlier upload of the very same bytes.
    pub resume: Option<Ticket>,
    /// Is told of each upload that would be worth resuming.
    pub keep: &'a dyn Fn(&Ticket) -> Result<()>,
    /// Is told of the size of each chunk that is sent.
    pub sent: &'a dyn Fn(u64),
}

impl<'a> Content<'a> {
    pub fn new(name: &'a str, length: u64, open: &'a Open<'a>) -> Self {
        Self {
            name,
            length,
            open,
            resume: None,
            keep: &|_| Ok(()),
            sent: &|_| (),
        }
    }
}

/// Offers a file for upload, by default under its own name.
pub(super) fn with_file<T>(
    path: &Path,
    name: Option<&str>,
    upload: impl FnOnce(Content<'_>) -> Result<T>,
) -> Result<T> {
    let unreadable = |error| Error::Input(format!("cannot read {}: {error}", path.display()));
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(unreadable(io::Error::other("it is not a regular file")));
    }
    let file = File::open(path).map_err(unreadable)?;
    let length = file.metadata().map_err(unreadable)?.len();
    let own_name = path.file_name().unwrap_or_default().to_string_lossy();
    let open = |offset| {
        (&file).seek(SeekFrom::Start(offset)).map_err(unreadable)?;
        Ok(Box::new(&file) as Box<dyn Read>)
    };
    upload(Content::new(name.unwrap_or(&own_name), length, &open))
}

pub(super) struct Upload<'u, 'a> {
    pub client: &'u Client,
    pub endpoint: Url,
    pub content: Content<'a>,
    /// The asset that this is a new version of.
    pub version_of: Option<&'u str>,
    /// Whether the file is there. A server may forget an upload once it is complete.
    pub arrived: &'u dyn Fn() -> Result<bool>,
}

/// Why a transfer stopped before its end.
enum Stop {
    Request(Failure),
    Fatal(Error),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Request(failure)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

/// How far an upload has come, across its tries.
struct Cursor<'a> {
    ticket: Option<Ticket>,
    reader: Option<Box<dyn Read + 'a>>,
    /// What was read from `offset` on, and is not confirmed yet.
    held: Bytes,
    offset: u64,
    chunk: u64,
}

impl<'a> Upload<'_, 'a> {
    pub fn run(&self) -> Result<()> {
        let mut cursor = Cursor {
            ticket: self.content.resume.clone(),
            reader: None,
            held: Bytes::new(),
            offset: 0,
            chunk: CHUNK,
        };
        let (mut backoff, mut furthest) = (self.client.http().backoff(), 0);
        loop {
            let failure = match self.transfer(&mut cursor) {
                Ok(()) => return Ok(()),
                Err(Stop::Fatal(error)) => return Err(error),
                Err(Stop::Request(failure)) => failure,
            };
            if cursor.offset > furthest {
                (backoff, furthest) = (self.client.http().backoff(), cursor.offset);
            }
            let mendable = match failure.status() {
                _ if is_absent(&failure) => cursor.ticket.take().is_some(),
                Some(StatusCode::CONFLICT | StatusCode::LOCKED) => cursor.ticket.is_some(),
                Some(StatusCode::PAYLOAD_TOO_LARGE) => {
                    cursor.chunk /= 2;
                    cursor.ticket.is_some() && cursor.chunk >= SMALLEST_CHUNK
                }
                _ => failure.is_transient() && failure.may_have_acted(),
            };
            if !mendable || !backoff.wait() {
                return Err(failure.into());
            }
            if cursor.ticket.is_none() && (self.arrived)()? {
                return Ok(());
            }
            tracing::debug!("{failure}; taking the upload up again");
        }
    }

    fn transfer(&self, cursor: &mut Cursor<'a>) -> Result<(), Stop> {
        let http = self.client.http();
        let ticket = match cursor.ticket.clone() {
            Some(ticket) => {
                let reply = http.send(&self.request(Method::HEAD, &ticket)?)?;
                cursor.move_to(self.confirmed(&reply, 0)?);
                ticket
            }
            None => {
                cursor.move_to(0);
                cursor.ticket.insert(self.create()?).clone()
            }
        };
        while cursor.offset < self.content.length {
            let chunk = self.next_chunk(cursor)?;
            (self.content.sent)(chunk.len() as u64);
            let request = (self.request(Method::PATCH, &ticket)?)
                .header("upload-offset", cursor.offset.to_string())
                .body("application/offset+octet-stream", chunk);
            cursor.move_to(self.confirmed(&http.send(&request)?, cursor.offset + 1)?);
        }
        Ok(())
    }

    fn create(&self) -> Result<Ticket, Stop> {
        let pair = |key, value| format!("{key} {}", BASE64_STANDARD.encode(value));
        let mut metadata = vec![pair("filename", self.content.name)];
        metadata.extend(self.version_of.map(|asset| pair("versionOf", asset)));
        let mut ticket = Ticket {
            location: self.endpoint.to_string(),
            cookie: self.affinity()?,
        };
        let request = (self.request(Method::POST, &ticket)?)
            .header("upload-length", self.content.length.to_string())
            .header("upload-metadata", metadata.join(","));
        let reply = self.client.http().send(&request)?;
        let location = (reply.header("location")).ok_or_else(|| self.odd("no address"))?;
        ticket.location = self.client.own_link(&self.endpoint, location)?.into();
        ticket.cookie = cookie(&reply).or(ticket.cookie);
        if self.content.length > CHUNK {
            (self.content.keep)(&ticket)?;
        }
        Ok(ticket)
    }

    /// The gateway hands out its cookie on any path that looks like an upload's.
    fn affinity(&self) -> Result<Option<String>> {
        let url = self.client.url(&["bla", "add", &"a".repeat(32)])?;
        let request = Request::new(Method::GET, url).anonymous().repeatable();
        Ok(match self.client.http().send(&request) {
            Ok(reply) => cookie(&reply),
            Err(failure) => failure.reply().and_then(cookie),
        })
    }

    fn request(&self, method: Method, ticket: &Ticket) -> Result<Request> {
        let url = self.client.own_link(&self.endpoint, &ticket.location)?;
        let request = Request::new(method, url).header("tus-resumable", "1.0.0");
        Ok(
            (ticket.cookie.iter())
                .fold(request, |request, cookie| request.header("cookie", cookie)),
        )
    }

    fn confirmed(&self, reply: &Reply, at_least: u64) -> Result<u64> {
        (reply
            .header("upload-offset")
            .and_then(|text| text.parse().ok()))
        .filter(|offset| (at_least..=self.content.length).contains(offset))
        .ok_or_else(|| self.odd("an impossible offset"))
    }

    fn odd(&self, what: &str) -> Error {
        let (instance, name) = (self.client.api_url(), self.content.name);
        Error::Destination(format!(
            "{instance} answered the upload of {name} with {what}"
        ))
    }

    fn next_chunk(&self, cursor: &mut Cursor<'a>) -> Result<Bytes> {
        if cursor.held.is_empty() {
            let reader = match cursor.reader.take() {
                Some(reader) => reader,
                None => (self.content.open)(cursor.offset)?,
            };
            let reader = cursor.reader.insert(reader);
            let left = self.content.length - cursor.offset;
            let mut bytes = vec![0; left.min(CHUNK) as usize];
            let read = reader.read_exact(&mut bytes).and_then(|()| {
                // The last chunk makes the file final, so check first that nothing follows.
                if left <= CHUNK && reader.read(&mut [0])? > 0 {
                    return Err(io::Error::other("it is longer than its stated size"));
                }
                Ok(())
            });
            let name = self.content.name;
            read.map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
            cursor.held = bytes.into();
        }
        Ok((cursor.held).slice(..cursor.held.len().min(cursor.chunk as usize)))
    }
}

impl Cursor<'_> {
    fn move_to(&mut self, offset: u64) {
        match offset.checked_sub(self.offset) {
            Some(step) if step <= self.held.len() as u64 => {
                self.held = self.held.slice(step as usize..);
            }
            _ => (self.held, self.reader) = (Bytes::new(), None),
        }
        self.offset = offset;
    }
}

fn cookie(reply: &Reply) -> Option<String> {
    (reply.headers.get_all("set-cookie").iter())
        .filter_map(|value| value.to_str().ok()?.split(';').next())
        .find(|cookie| cookie.starts_with(AFFINITY_COOKIE))
        .map(str::to_owned)
}
