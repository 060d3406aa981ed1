//! Counts the statements of an `.nt` or `.ttl` file with another parser, on one thread, for
//! benchmarks to compare with.
//!
//! `cargo run --release --example baseline -- oxttl|rio FILE`

use rio_api::parser::TriplesParser;
use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, parser, path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: baseline oxttl|rio FILE".into());
    };
    let file = BufReader::with_capacity(64 << 10, File::open(path)?);
    let count = match (parser.as_str(), path.ends_with(".ttl")) {
        ("oxttl", false) => count(oxttl::NTriplesParser::new().for_reader(file))?,
        ("oxttl", true) => count(oxttl::TurtleParser::new().for_reader(file))?,
        ("rio", false) => count_rio(rio_turtle::NTriplesParser::new(file))?,
        ("rio", true) => count_rio(rio_turtle::TurtleParser::new(file, None))?,
        _ => return Err("the parsers are oxttl and rio".into()),
    };
    Ok(writeln!(io::stdout(), "{count}")?)
}

fn count<T, E>(mut triples: impl Iterator<Item = Result<T, E>>) -> Result<u64, E> {
    triples.try_fold(0, |count, triple| triple.map(|_| count + 1))
}

fn count_rio<P: TriplesParser>(mut parser: P) -> Result<u64, P::Error> {
    let mut count = 0;
    parser.parse_all(&mut |_| {
        count += 1;
        Ok::<_, P::Error>(())
    })?;
    Ok(count)
}
