//! The flags of the command line, which are also the parameters of a workflow.

mod http;
mod mode;
mod publish;
mod read;
mod triplydb;

pub use http::HttpFlags;
pub use mode::PublishFlags;
pub use publish::{CommitFlags, GraphFlags, RoutingFlags, StoreFlags, TargetFlags};
pub use read::ReadFlags;
pub use triplydb::ServiceTimeout;
