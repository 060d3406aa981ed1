//! Publishes huge RDF dumps to graph stores, sending only what changed.

mod error;
mod parallel;
mod progress;
mod resources;
mod statement;

pub use error::{Error, Position, Result, SyntaxError};
pub use progress::{Progress, Stage, Unit};
pub use resources::Resources;
