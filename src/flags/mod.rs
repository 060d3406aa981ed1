//! The flags of the command line, which are also the parameters of a workflow.

mod groups;
mod http;
mod publish;
mod read;
mod triplydb;

pub use groups::{CommitFlags, GraphFlags, RoutingFlags, StoreFlags, TargetFlags};
pub use http::HttpFlags;
pub use publish::PublishFlags;
pub use read::ReadFlags;
pub use triplydb::ServiceTimeout;
