//! A stand-in for TriplyDB that keeps its data in memory. Put a proxy before it for network faults.

mod assets;
mod call;
mod datasets;
mod graphs;
mod jobs;

mod saved;
mod services;
mod state;
mod tus;

pub use jobs::is_open;
pub use state::{Dataset, JobFault, State};

use super::server::{Seen, Server};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use parking_lot::{Mutex, MutexGuard};
use serde_json::json;
use std::sync::Arc;

/// The account that the token belongs to.
pub const USER: &str = "me";
/// Another account that the token may write to.
pub const GROUP: &str = "acme";

pub struct StandIn {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::start(move |seen: Seen| Some(call::answer(&mut shared.lock(), &seen)));
        let claims = json!({"uid": USER, "iss": server.url()}).to_string();
        let claims = BASE64_URL_SAFE_NO_PAD.encode(claims);
        state.lock().token = format!("e30.{claims}.{:032x}", fastrand::u128(..));
        state.lock().url = server.url().to_owned();
        Self { server, state }
    }

    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// A token that names this instance as its issuer.
    pub fn token(&self) -> String {
        self.state().token.clone()
    }

    /// Everything that it holds. Requests wait while this is locked.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }
}
