//! What tests share: a scratch folder with the real binary, and real servers.

#[path = "../../../benches/support/generator.rs"]
pub mod generator;
pub mod graphs;
pub mod place;
pub mod proxy;
pub mod scratch;
pub mod server;
pub mod stores;
pub mod triplydb;

pub use scratch::{Run, Scratch};

use std::path::PathBuf;

/// A file of the outside test data. Without that data, the caller is skipped.
pub fn test_data(path: &str) -> Option<String> {
    let Some(folder) = std::env::var_os("RDFSHIP_TEST_DATA") else {
        eprintln!("skipped: RDFSHIP_TEST_DATA is not set");
        return None;
    };
    Some(
        PathBuf::from(folder)
            .join(path)
            .to_str()
            .unwrap()
            .to_owned(),
    )
}
