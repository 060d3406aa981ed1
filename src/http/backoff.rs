//! How long to wait before trying again.

use super::Reply;
use std::time::Duration;

const FIRST_WAIT: Duration = Duration::from_millis(25);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Whatever `Retry-After` says, a nightly job must end some time.
const LONGEST_REQUESTED_WAIT: Duration = Duration::from_secs(600);

/// Waits that double, with jitter so that parallel requests do not return together.
#[derive(Debug, Clone)]
pub(crate) struct Backoff {
    retries_left: u32,
    next: Duration,
}

impl Backoff {
    pub(super) fn new(retries: u32) -> Self {
        Self {
            retries_left: retries,
            next: FIRST_WAIT,
        }
    }

    /// Sleeps before the next try, or returns false when the tries are used up.
    pub fn wait(&mut self) -> bool {
        self.next_wait(None).map(std::thread::sleep).is_some()
    }

    pub(super) fn next_wait(&mut self, reply: Option<&Reply>) -> Option<Duration> {
        self.retries_left = self.retries_left.checked_sub(1)?;
        let own = self.next.mul_f64(0.75 + fastrand::f64() / 2.0);
        self.next = (self.next * 2).min(LONGEST_WAIT);
        let requested = reply.and_then(retry_after).unwrap_or_default();
        Some(own.max(requested.min(LONGEST_REQUESTED_WAIT)))
    }
}

fn retry_after(reply: &Reply) -> Option<Duration> {
    let value = reply.header("retry-after")?.trim();
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => (httpdate::parse_http_date(value).ok()?)
            .duration_since(std::time::SystemTime::now())
            .ok(),
    }
}
