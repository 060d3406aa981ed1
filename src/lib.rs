//! Publishes huge RDF dumps to TriplyDB and SPARQL graph stores, sending only what changed.
//!
//! Start at [`Sink`] for graphs that a program makes, or at [`publish`] for all else.
//! Every command is one pipeline with other ends, and each module knows only
//! those before it:
//!
//! `source` → `decode` → `parse` → `dataset` → `snapshot` → `diff` → `deliver` → `publish`
//!
//! All calls but [`Sink::upload_stream`] block, and all use threads of their own.

mod addresses;
mod audit;
mod compare;
pub mod config;
mod dataset;
mod decode;
mod deliver;
mod diff;
mod error;
#[doc(hidden)]
pub mod flags;
pub mod http;
mod manage;
pub mod migrate;
mod parallel;
mod parse;
mod progress;
mod publish;
mod resources;
mod scratch;
mod sink;
mod snapshot;
mod sort;
mod source;
mod statement;
mod store;
pub mod triplydb;
pub mod workflow;

pub use addresses::Addresses;
pub use audit::Differences;
pub use compare::{DiffReport, PatchOutput, diff};
pub use dataset::GraphRules;
pub use deliver::Target;
pub use deliver::store::StoreOptions;
pub use deliver::triplydb::TriplyDbOptions;
pub use error::{Error, Position, Result, SyntaxError};
pub use manage::{
    GraphStatus, GraphVerdict, TargetStatus, UnfinishedRun, Verdict, forget, rollback, status,
    verify,
};
pub use oxrdf;
#[cfg(fuzzing)]
pub use parse::oracle;
pub use parse::{EntityOptions, ReadOptions, ReadSummary, Remark, check};
pub use progress::{Progress, Stage, Unit};
pub use publish::{
    BlankNodes, Change, DestinationReport, Failure, GraphReport, MaxDelete, Mode, PublishOptions,
    Report, adopt, publish,
};
pub use resources::Resources;
pub use sink::{Repository, Sink, SinkError};
pub use snapshot::Strategy;
pub use source::{Compression, Format, Source};
pub use statement::Graph;
pub use store::StoreAddress;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
