//! A loopback HTTP server around a blocking function.

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method};
use hyper_util::rt::TokioIo;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tokio::runtime::{Builder, Runtime};

pub type Response = hyper::Response<Bytes>;

/// A request that has arrived whole.
#[derive(Debug, Clone)]
pub struct Seen {
    /// From 0, in the order of arrival.
    pub index: usize,
    pub method: Method,
    pub path_and_query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn path(&self) -> &str {
        self.path_and_query.split('?').next().unwrap_or_default()
    }
}

pub fn response(status: u16, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Response {
    let builder = hyper::Response::builder().status(status);
    (headers.iter())
        .fold(builder, |builder, (name, value)| {
            builder.header(*name, *value)
        })
        .body(body.into())
        .expect("a valid response")
}

/// Serves until it is dropped.
pub struct Server {
    url: String,
    runtime: Option<Runtime>,
}

impl Server {
    /// Each request gets a thread. Where `handle` returns nothing, the connection is closed.
    pub fn start(handle: impl Fn(Seen) -> Option<Response> + Send + Sync + 'static) -> Self {
        let mut builder = Builder::new_multi_thread();
        let runtime = (builder.worker_threads(1).enable_all().build()).expect("a runtime");
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
        let listener = listener.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let shared = Arc::new((handle, AtomicUsize::new(0)));
        let service = service_fn(move |request: hyper::Request<Incoming>| {
            let shared = shared.clone();
            async move {
                let (head, body) = request.into_parts();
                let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
                let seen = Seen {
                    index: shared.1.fetch_add(1, SeqCst),
                    method: head.method,
                    path_and_query: head.uri.to_string(),
                    headers: head.headers,
                    body,
                };
                let reply = tokio::task::spawn_blocking(move || shared.0(seen)).await?;
                let reply = reply.ok_or(io::ErrorKind::ConnectionAborted)?;
                io::Result::Ok(reply.map(Full::new))
            }
        });
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).ok();
                let connection = TokioIo::new(stream);
                tokio::spawn(http1::Builder::new().serve_connection(connection, service.clone()));
            }
        });
        let runtime = Some(runtime);
        Self { url, runtime }
    }

    /// Such as `http://127.0.0.1:4711`.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A handler may still be stalling.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
