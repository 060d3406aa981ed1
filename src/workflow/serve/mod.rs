//! Serves a workflow's endpoints over HTTP.

mod answer;

use super::description::within;
use super::{Endpoint, Workflow};
use crate::http::Secret;
use crate::{Error, Resources, Result};
use answer::{Response, text};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::{Method, Request};
use hyper_util::rt::{TokioIo, TokioTimer};
use sha2::{Digest, Sha256};
use std::convert::Infallible;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use url::Url;

const LARGEST_BODY: usize = 1 << 20;
const LARGEST_HEAD: usize = 64 << 10;
const MOST_CONNECTIONS: usize = 64;
/// For the head of a request to arrive, and again for its body.
const PATIENCE: Duration = Duration::from_secs(30);

/// A workflow's endpoints, bound to an address.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    site: Arc<Site>,
}

struct Site {
    workflow: Workflow,
    resources: Resources,
    /// Hashes are compared, so that the time taken tells nothing about the token.
    token_hash: Vec<u8>,
    /// One trigger runs at a time, and so does one query.
    turns: [Arc<Semaphore>; 2],
}

impl Workflow {
    /// Binds the endpoints to an address. Every request must bring `token` as a bearer token.
    pub fn bind(
        self,
        address: SocketAddr,
        token: &Secret,
        resources: &Resources,
    ) -> Result<Server> {
        if self.endpoints.is_empty() {
            return Err(Error::Usage(
                "the workflow has no endpoints to serve".into(),
            ));
        } else if token.expose().trim().is_empty() {
            return Err(Error::Usage("the bearer token is empty".into()));
        }
        for endpoint in &self.endpoints {
            let path = &self.paths[endpoint.path];
            if endpoint.takes_queries {
                (self.check_takes_queries(path)).map_err(within(&endpoint.name))?;
            }
            let plan = self.plan_for(Some(path), None)?;
            if plan.targets().any(|target| target.is_standard_output()) {
                return Err(Error::Usage(format!(
                    "{} cannot publish to standard output",
                    endpoint.name
                )));
            }
        }
        let cannot = |error| Error::Usage(format!("cannot listen on {address}: {error}"));
        let listener = TcpListener::bind(address).map_err(cannot)?;
        let kinds =
            [true, false].map(|kind| self.endpoints.iter().any(|it| it.takes_queries == kind));
        let site = Site {
            resources: resources.divided_by(kinds.into_iter().filter(|&used| used).count()),
            workflow: self,
            token_hash: Sha256::digest(token.expose().trim()).to_vec(),
            turns: [(); 2].map(|()| Arc::new(Semaphore::new(1))),
        };
        Ok(Server {
            address: listener.local_addr().map_err(cannot)?,
            listener,
            site: Arc::new(site),
        })
    }
}

impl Server {
    /// The address of each endpoint, which ends in its name.
    pub fn urls(&self) -> Vec<String> {
        let endpoints = self.site.workflow.endpoints.iter();
        (endpoints.map(|endpoint| format!("http://{}{}", self.address, path_of(endpoint))))
            .collect()
    }

    /// Answers requests until the process ends.
    pub fn serve(self) -> Result<Infallible> {
        let failed = |error| Error::State(format!("cannot serve: {error}"));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime.map_err(failed)?.block_on(async {
            self.listener.set_nonblocking(true).map_err(failed)?;
            let listener = tokio::net::TcpListener::from_std(self.listener).map_err(failed)?;
            let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
            loop {
                let seat = room.clone().acquire_owned().await;
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                let site = self.site.clone();
                let service = hyper::service::service_fn(move |request| {
                    let site = site.clone();
                    async { Ok::<_, Infallible>(site.respond(request).await) }
                });
                let connection = http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(PATIENCE)
                    .max_buf_size(LARGEST_HEAD)
                    .serve_connection(TokioIo::new(stream), service);
                tokio::spawn(async move { (connection.await, drop(seat)) });
            }
        })
    }
}

fn path_of(endpoint: &Endpoint) -> String {
    let url = Url::parse(&format!("http://host/{}", endpoint.name));
    url.map(|url| url.path().to_owned()).unwrap_or_default()
}

impl Site {
    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let authorization = head
            .headers
            .get("authorization")
            .and_then(|it| it.to_str().ok());
        let token = (authorization.and_then(|it| it.split_once(' ')))
            .filter(|it| it.0.eq_ignore_ascii_case("bearer"));
        if token.is_none_or(|(_, token)| Sha256::digest(token.trim())[..] != self.token_hash) {
            return text(
                401,
                "this needs the server's bearer token",
                &[("www-authenticate", "Bearer")],
            );
        }
        let Some(index) =
            (self.workflow.endpoints.iter()).position(|it| path_of(it) == head.uri.path())
        else {
            return text(404, "there is no such endpoint", &[]);
        };
        let takes_queries = self.workflow.endpoints[index].takes_queries;
        if head.method != Method::POST && !(takes_queries && head.method == Method::GET) {
            let allowed = if takes_queries { "GET, POST" } else { "POST" };
            return text(
                405,
                &format!("this endpoint takes {allowed}"),
                &[("allow", allowed)],
            );
        }
        let body = match tokio::time::timeout(PATIENCE, Limited::new(body, LARGEST_BODY).collect())
            .await
        {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(_)) => return text(413, "a request may have 1 MiB at most", &[]),
            Err(_) => return text(408, "the request did not arrive in time", &[]),
        };
        let turns = self.turns[usize::from(takes_queries)].clone();
        let turn = match takes_queries {
            true => turns.acquire_owned().await.ok(),
            false => turns.try_acquire_owned().ok(),
        };
        let Some(turn) = turn else {
            return text(
                409,
                "a run is in progress; try again when it has ended",
                &[],
            );
        };
        // The run keeps its turn, and goes on to its end, even if the client hangs up.
        let running = tokio::task::spawn_blocking(move || {
            let (_turn, workflow) = (turn, &self.workflow);
            let path = &workflow.paths[workflow.endpoints[index].path];
            match takes_queries {
                true => answer::to_query(workflow, path, &head, &body, &self.resources),
                false => answer::to_trigger(workflow, path, &self.resources),
            }
        });
        (running.await).unwrap_or_else(|_| text(500, "the run has crashed", &[]))
    }
}
