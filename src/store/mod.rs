//! A client for SPARQL graph stores: their endpoints, their quirks, and reading from them.

mod client;
mod construct;
mod describe;
mod dialect;
mod discover;
mod export;
mod pages;
pub(crate) mod sparql;
pub(crate) mod spelling;

pub(crate) use client::{Store, WriteError};
pub(crate) use construct::Construct;
pub(crate) use describe::Links;
pub use discover::StoreAddress;
pub(crate) use export::StoreSource;
