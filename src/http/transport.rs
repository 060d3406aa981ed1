//! Connections: TLS, proxies and time-outs. One exchange at a time, with nothing added.

use super::Request;
use super::failure::Cause;
use crate::{Error, Result};
use reqwest::blocking::{self, Response};
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue};
use reqwest::{Certificate, Method};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Shorter than any server's patience: a request on a connection that the server is closing has
/// an unknown outcome.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);

/// How to reach servers.
#[derive(Debug, Clone)]
pub struct HttpOptions {
    /// A PEM file of certificate authorities to trust beside the system's.
    pub ca_cert: Option<PathBuf>,
    /// How long to wait for a reply to start, and for each further part of it.
    pub timeout: Duration,
    /// How often a request is sent again after a passing fault.
    pub retries: u32,
}

impl Default for HttpOptions {
    fn default() -> Self {
        Self {
            ca_cert: None,
            timeout: Duration::from_secs(300),
            retries: 12,
        }
    }
}

pub(super) struct Transport {
    extra_roots: Vec<Certificate>,
    timeout: Duration,
    /// Without and with the system's roots, which take a while to load.
    pools: [OnceLock<Result<blocking::Client, Cause>>; 2],
}

impl Transport {
    pub fn new(options: &HttpOptions) -> Result<Self> {
        let extra_roots = options.ca_cert.as_deref().map(read_certificates);
        Ok(Self {
            extra_roots: extra_roots.transpose()?.unwrap_or_default(),
            timeout: options.timeout,
            pools: Default::default(),
        })
    }

    pub fn exchange(
        &self,
        request: &Request,
        authorization: Option<&HeaderValue>,
    ) -> Result<Response, Cause> {
        let tls = request.url.scheme() == "https" || proxy_uses_tls();
        let pool = self.pools[usize::from(tls)].get_or_init(|| self.pool(tls));
        let pool = pool.as_ref().map_err(Cause::clone)?;
        let mut builder = pool.request(request.method.clone(), request.url.clone());
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        if let Some(authorization) = authorization {
            builder = builder.header(AUTHORIZATION, authorization);
        }
        if let Some(timeout) = request.timeout {
            builder = builder.timeout(timeout);
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        } else if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
            builder = builder.header(CONTENT_LENGTH, 0);
        }
        builder.send().map_err(|error| Cause::of(&error))
    }

    fn pool(&self, tls: bool) -> Result<blocking::Client, Cause> {
        let builder = blocking::Client::builder()
            .user_agent(concat!("rdfship/", env!("CARGO_PKG_VERSION")))
            .http1_title_case_headers()
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .timeout(self.timeout)
            .connect_timeout(CONNECT_TIMEOUT.min(self.timeout / 2))
            .pool_idle_timeout(IDLE_TIMEOUT);
        let builder = if tls {
            builder.tls_certs_merge(self.extra_roots.clone())
        } else {
            builder.tls_certs_only([])
        };
        builder.build().map_err(|error| Cause::of(&error))
    }
}

fn proxy_uses_tls() -> bool {
    ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
        .iter()
        .any(|name| std::env::var(name).is_ok_and(|proxy| proxy.starts_with("https:")))
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate>> {
    let wrong = |why: String| Error::Usage(format!("--ca-cert {}: {why}", path.display()));
    let pem = std::fs::read(path).map_err(|error| wrong(error.to_string()))?;
    match Certificate::from_pem_bundle(&pem) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(wrong(
            "expected certificates in PEM form, each starting with -----BEGIN CERTIFICATE-----"
                .into(),
        )),
    }
}
