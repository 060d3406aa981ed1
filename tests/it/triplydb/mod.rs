//! TriplyDB, played by the stand-in.

mod assets;
mod faults;
mod migrating;
mod official_client;
mod publishing;
mod triplydb_by_api;

use crate::support::proxy::{Action, Proxy, Seen};
use crate::support::triplydb::StandIn;
use crate::support::triplydb_place::instance;
use crate::support::{Run, Scratch};
use parking_lot::Mutex;
use rdfship::triplydb::Client;
use std::process::Child;
use std::sync::Arc;

fn client(stand_in: &StandIn) -> Client {
    instance(stand_in).connect().unwrap()
}

/// Runs a command, and kills it once the server has acted on a request that `is_fatal` accepts.
pub fn run_until(
    scratch: &Scratch,
    arguments: &str,
    proxy: &Proxy,
    mut is_fatal: impl FnMut(&Seen) -> bool + Send + 'static,
) -> Run {
    let child: Arc<Mutex<Option<Child>>> = Arc::default();
    let (mut slot, victim) = (child.lock(), child.clone());
    let mut dying = false;
    proxy.set_rule(move |seen| {
        if dying {
            return Action::DropRequest;
        }
        dying = is_fatal(seen);
        let victim = victim.clone();
        let kill = move || drop(victim.lock().as_mut().map(Child::kill));
        if dying {
            Action::PassThen(Box::new(kill))
        } else {
            Action::Pass
        }
    });
    *slot = Some(scratch.command(arguments).spawn().unwrap());
    drop(slot);
    while child.lock().as_mut().unwrap().try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    proxy.log();
    proxy.pass_all();
    Run::of(child.lock().take().unwrap())
}

/// Accepts the write with this number, from 0.
fn write_number(mut number: usize) -> impl FnMut(&Seen) -> bool + Send {
    move |seen| !seen.method.is_safe() && number.checked_sub(1).map(|left| number = left).is_none()
}

/// Text that compresses to about three quarters.
fn noise(seed: u64, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| random.alphanumeric()).collect()
}
