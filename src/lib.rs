//! Publishes huge RDF dumps to graph stores, sending only what changed.

pub mod config;
mod decode;
mod error;
pub mod http;
mod parallel;
mod parse;
mod progress;
mod resources;
mod source;
mod statement;
pub mod triplydb;

pub use error::{Error, Position, Result, SyntaxError};
#[cfg(fuzzing)]
pub use parse::oracle;
pub use parse::{ReadOptions, ReadSummary, Remark, check};
pub use progress::{Progress, Stage, Unit};
pub use resources::Resources;
pub use source::{Compression, Format, Source};
