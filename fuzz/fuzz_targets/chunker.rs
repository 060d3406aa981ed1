//! Small chunks against one large chunk. The last byte chooses the format and the size.
#![no_main]

use rdfship::{Format, oracle};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((&choice, text)) = data.split_last() {
        let formats = [Format::Turtle, Format::TriG, Format::TriG, Format::NQuads];
        let (format, size) = (
            formats[usize::from(choice % 4)],
            usize::from(choice / 4) + 1,
        );
        oracle::chunks_change_nothing(format, text, size, 1);
    }
});
