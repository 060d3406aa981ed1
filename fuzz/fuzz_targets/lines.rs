//! The N-Triples and N-Quads lanes against oxttl.
#![no_main]

use rdfship::{Format, oracle};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let format = [Format::NTriples, Format::NQuads][text.len() % 2];
    oracle::agrees_with_oxttl(format, text);
});
