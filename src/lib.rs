//! Publishes huge RDF dumps to graph stores, sending only what changed.

pub mod config;
mod error;
pub mod http;
mod parallel;
mod progress;
mod resources;
mod statement;

pub use error::{Error, Position, Result, SyntaxError};
pub use progress::{Progress, Stage, Unit};
pub use resources::Resources;
