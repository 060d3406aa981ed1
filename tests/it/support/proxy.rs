//! A reverse proxy that injects faults between rdfship and a server.

pub use super::server::Seen;
use super::server::{Response, Server, response};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

/// What the proxy does with one request.
pub enum Action {
    Pass,
    /// Hangs up without forwarding.
    DropRequest,
    /// Forwards, waits for the server's reply, and hangs up.
    LoseReply,
    /// Answers in the server's place, with a status, headers and a body.
    Reply(u16, Vec<(&'static str, String)>, String),
    /// Stays silent for so long, and hangs up without forwarding.
    Stall(Duration),
    /// Forwards, and runs this after the server has acted but before the client hears of it.
    PassThen(Box<dyn FnOnce() + Send>),
}

impl Action {
    pub fn status(status: u16, body: &str) -> Self {
        Self::Reply(status, Vec::new(), body.to_owned())
    }
}

#[derive(Debug, Clone)]
pub struct Logged {
    pub seen: Seen,
    /// Whether it was forwarded.
    pub reached: bool,
}

type Rule = Box<dyn FnMut(&Seen) -> Action + Send>;

pub struct Proxy {
    server: Server,
    shared: Arc<Shared>,
}

struct Shared {
    upstream: String,
    client: reqwest::blocking::Client,
    rule: Mutex<Rule>,
    log: Mutex<Vec<Logged>>,
    in_flight: AtomicUsize,
}

impl Proxy {
    /// Passes everything on to `upstream`, such as `http://127.0.0.1:4711`, until a rule is set.
    pub fn start(upstream: impl AsRef<str>) -> Self {
        let shared = Arc::new(Shared {
            upstream: upstream.as_ref().trim_end_matches('/').to_owned(),
            client: plain_client(),
            rule: Mutex::new(Box::new(|_| Action::Pass)),
            log: Mutex::default(),
            in_flight: AtomicUsize::new(0),
        });
        let handler = shared.clone();
        let server = Server::start(move |seen| handler.handle(seen));
        Self { server, shared }
    }

    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// The rule sees one request at a time, so while it blocks, all others wait.
    pub fn set_rule(&self, rule: impl FnMut(&Seen) -> Action + Send + 'static) {
        *self.shared.rule.lock() = Box::new(rule);
    }

    pub fn pass_all(&self) {
        self.set_rule(|_| Action::Pass);
    }

    /// Hits about `share` of the requests with a fault of any kind, and counts the faults.
    pub fn set_random_faults(&self, seed: u64, share: f64) -> Arc<AtomicUsize> {
        let faults = Arc::new(AtomicUsize::new(0));
        let (count, mut random) = (faults.clone(), fastrand::Rng::with_seed(seed));
        self.set_rule(move |_| {
            if random.f64() >= share {
                return Action::Pass;
            }
            count.fetch_add(1, SeqCst);
            match random.u8(..6) {
                0 => Action::DropRequest,
                1 | 2 => Action::LoseReply,
                3 => Action::Reply(429, vec![("retry-after", "0".into())], "slow down".into()),
                4 => Action::status(503, "try later"),
                _ => Action::Stall(Duration::from_millis(random.u64(20..200))),
            }
        });
        faults
    }

    /// The requests so far, once the server has answered those that are under way.
    pub fn log(&self) -> Vec<Logged> {
        while self.shared.in_flight.load(SeqCst) > 0 {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.shared.log.lock().clone()
    }

    pub fn clear_log(&self) {
        self.shared.log.lock().clear();
    }
}

impl Shared {
    fn handle(&self, seen: Seen) -> Option<Response> {
        let action = self.rule.lock()(&seen);
        let reached = matches!(
            action,
            Action::Pass | Action::LoseReply | Action::PassThen(_)
        );
        self.in_flight.fetch_add(1, SeqCst);
        let logged = seen.clone();
        self.log.lock().push(Logged {
            seen: logged,
            reached,
        });
        let reply = reached.then(|| self.forward(seen)).flatten();
        self.in_flight.fetch_sub(1, SeqCst);
        match action {
            Action::Pass => reply,
            Action::DropRequest | Action::LoseReply => None,
            Action::Reply(status, headers, body) => {
                let headers: Vec<_> = (headers.iter())
                    .map(|(name, value)| (*name, value.as_str()))
                    .collect();
                Some(response(status, &headers, body))
            }
            Action::Stall(time) => {
                std::thread::sleep(time);
                None
            }
            Action::PassThen(then) => {
                then();
                reply
            }
        }
    }

    fn forward(&self, mut seen: Seen) -> Option<Response> {
        let url = format!("{}{}", self.upstream, seen.path_and_query);
        seen.headers.remove("transfer-encoding");
        let request = (self.client.request(seen.method, url)).headers(seen.headers);
        let upstream = request.body(seen.body).send().ok()?;
        let (status, mut headers) = (upstream.status(), upstream.headers().clone());
        headers.remove("transfer-encoding");
        let mut reply = Response::new(upstream.bytes().ok()?);
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        Some(reply)
    }
}

/// A client for loopback servers that adds nothing of its own.
pub fn plain_client() -> reqwest::blocking::Client {
    reqwest::blocking::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .http1_title_case_headers()
        .redirect(reqwest::redirect::Policy::none())
        .timeout(Duration::from_secs(600))
        .pool_max_idle_per_host(0)
        .build()
        .expect("an HTTP client")
}
