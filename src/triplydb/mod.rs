//! A typed client for TriplyDB.
//!
//! ```no_run
//! use rdfship::triplydb::Instance;
//!
//! let client = Instance::from_env()?.connect()?;
//! let dataset = client.account("acme").dataset("people");
//! for graph in dataset.graphs()? {
//!     println!("{}: {}", graph.graph_name, graph.number_of_statements);
//! }
//! # Ok::<(), rdfship::Error>(())
//! ```
//!
//! Calls block, and try again after a passing fault. A call that must not act twice looks at the
//! server before it does so.

mod accounts;
mod address;
mod assets;
mod client;
mod datasets;
mod graphs;
mod instance;
mod jobs;
mod journal;
mod load;
mod nde;
mod queries;
mod services;
mod source;
mod stamp;
mod stories;
mod tus;

pub use accounts::{AccessLevel, Account, AccountInfo};
pub use address::{Address, AssetPath};
pub use assets::{Asset, AssetVersion};
pub use client::Client;
pub use datasets::{Dataset, DatasetInfo, DatasetUpdate, Prefix, Topic};
pub use graphs::GraphInfo;
pub use instance::{Instance, InstanceInfo};
pub use jobs::{Job, JobFile, JobOptions, JobStatus};
pub(crate) use journal::{Journal, digest};
pub(crate) use load::{Load, Notes, ShardWriter};
pub use queries::{Query, QuerySettings, QueryVersion};
pub use services::{SERVICE_TIMEOUT, Service};
pub(crate) use stamp::Stamp;
pub use stories::{Story, StoryElement};
pub(crate) use tus::{Content, Ticket};
