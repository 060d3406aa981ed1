//! The Turtle and TriG lane against oxttl.
#![no_main]

use rdfship::{Format, oracle};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let format = [Format::Turtle, Format::TriG][text.len() % 2];
    oracle::agrees_with_oxttl(format, text);
});
