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
pub mod triplydb_place;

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

/// Makes a test of each function for each real store.
macro_rules! on_both_stores {
    ($($case:ident)*) => {
        on_both_stores!(oxigraph, Oxigraph, $($case)*);
        on_both_stores!(virtuoso, Virtuoso, $($case)*);
    };
    ($module:ident, $product:ident, $($case:ident)*) => {
        mod $module {$(
            #[test]
            fn $case() {
                use crate::support::{place::Place, stores::Product};
                super::$case(Place::store(Product::$product));
            }
        )*}
    };
}
pub(crate) use on_both_stores;
