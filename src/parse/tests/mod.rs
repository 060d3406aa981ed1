//! Tests that look at the statements in the blocks.

mod converted;
mod documents;
mod errors;
mod files;
mod properties;
mod w3c;

use super::ReadOptions;
use super::oracle::{Reading, collect, source};
use crate::{Format, Result};
use std::path::PathBuf;

/// Reads a text in chunks of a few sizes, which must all give the same.
fn read_with(format: Format, text: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Reading> {
    let read = |chunk_size| {
        let options = ReadOptions {
            chunk_size,
            ..options.clone()
        };
        collect(&[source(format, &text)], &options, 2)
    };
    let essence = |reading: &Result<Reading>| match reading {
        Ok(reading) => format!("{:?} {:?}", reading.lines, reading.summary),
        Err(error) => error.to_string().lines().take(1).collect(),
    };
    let whole = read(None);
    for size in [1, 7, 64] {
        assert_eq!(
            essence(&read(Some(size))),
            essence(&whole),
            "chunks of {size}"
        );
    }
    whole
}

fn lines(format: Format, text: impl AsRef<[u8]>) -> Vec<String> {
    read_with(format, text, &ReadOptions::default())
        .unwrap()
        .lines
}

fn skipping() -> ReadOptions {
    ReadOptions {
        skip_invalid: true,
        ..ReadOptions::default()
    }
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, parts: &[&str]) {
    let error = result.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

#[track_caller]
fn assert_refused(format: Format, text: impl AsRef<[u8]>, parts: &[&str]) {
    assert_fails(read_with(format, text, &ReadOptions::default()), parts);
}

fn test_data() -> Option<PathBuf> {
    let folder = std::env::var_os("RDFSHIP_TEST_DATA");
    if folder.is_none() {
        eprintln!("skipped: RDFSHIP_TEST_DATA is not set");
    }
    folder.map(PathBuf::from)
}
