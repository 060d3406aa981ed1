//! Tests of the command and the library, as users call them.

#![allow(clippy::unwrap_used, clippy::print_stderr, reason = "test code")]

mod support;

mod behaviour;
mod connecting;
mod input;
mod triplydb;
