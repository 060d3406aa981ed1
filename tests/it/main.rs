//! Tests of the command and the library, as users call them.

#![allow(
    clippy::unwrap_used,
    clippy::print_stderr,
    clippy::print_stdout,
    reason = "test code"
)]

mod support;

mod behaviour;
mod connecting;
mod entities;
mod faults;
mod files;
mod input;
mod manual;
mod sink;
mod snapshot_format;
mod state;
mod store_setups;
mod stores;
mod subjects;
mod triplydb;
mod workflow;
