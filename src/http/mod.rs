//! Blocking HTTP for every source and destination: credentials, redirects, retries and time-outs.

mod auth;
mod backoff;
mod client;
mod credentials;
mod failure;
mod message;
mod redact;
mod stream;
#[cfg(test)]
mod tests;
mod transport;

pub(crate) use backoff::Backoff;
pub(crate) use client::Client;
pub use credentials::{Credentials, Secret};
pub(crate) use failure::Failure;
pub(crate) use message::{Reply, Request, header_text};
pub(crate) use redact::{parse_url, shown};
pub(crate) use reqwest::header::HeaderMap;
pub(crate) use reqwest::{Method, StatusCode};
pub(crate) use stream::Stream;
pub use transport::HttpOptions;
