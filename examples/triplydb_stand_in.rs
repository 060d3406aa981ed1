//! Runs the tests' stand-in for TriplyDB on a loopback port until it is killed, for benchmarks and
//! for trying things out.
//!
//! It prints its address, a token, and a second address that tells how many bytes of request bodies
//! and of request heads have arrived since it was last asked. `--sparql-update` switches that on.

#[allow(missing_docs, reason = "test code")]
#[path = "../tests/it/support"]
pub mod support {
    pub mod server;
    pub mod triplydb;
}

use std::io::{self, Write};
use std::mem::take;
use support::server::{Server, response};
use support::triplydb::StandIn;

fn main() -> io::Result<()> {
    let stand_in = StandIn::start();
    stand_in.state().quirks.sparql_update = std::env::args().any(|flag| flag == "--sparql-update");
    let (url, token) = (stand_in.url().to_owned(), stand_in.token());
    let meter = Server::start(move |_| {
        let state = &mut *stand_in.state();
        let counts = format!(
            "{} {}\n",
            take(&mut state.received),
            take(&mut state.received_heads)
        );
        Some(response(200, &[], counts))
    });
    writeln!(io::stdout(), "{url} {token} {}", meter.url())?;
    loop {
        std::thread::park();
    }
}
