//! Writes a realistic dump to standard output, for benchmarks and demonstrations.
//!
//! `cargo run --release --example generate -- --statements 1000000 --night 2`

#[path = "../benches/support/generator.rs"]
pub mod generator;

use clap::Parser;
use std::io::{self, ErrorKind};

fn main() -> io::Result<()> {
    match generator::Dump::parse().write(io::stdout().lock()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
