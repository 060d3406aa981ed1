//! Decoding and parsing, from memory and on one thread.

#[path = "support/generator.rs"]
pub mod generator;

use bytes::{Buf, Bytes};
use criterion::{Criterion, Throughput};
use generator::Dump;
use rdfship::{Format, ReadOptions, Resources, Source};
use std::io::{self, Read};
use std::num::NonZero;

const STATEMENTS: u64 = 200_000;

fn dump(format: &str, graphs: u64, blank_share: f64) -> io::Result<Vec<u8>> {
    let dump = Dump {
        format: format.into(),
        graphs,
        blank_share,
        ..Dump::new(STATEMENTS)
    };
    let mut text = Vec::new();
    dump.write(&mut text).map(|()| text)
}

/// The same lines as older tools write them: in ASCII, with tabs and CRLF.
fn nearly_canonical(text: &[u8]) -> Vec<u8> {
    let escape = |c: char| match c as u32 {
        0..0x80 => c.to_string(),
        code @ 0x80..0x1_0000 => format!("\\u{code:04X}"),
        code => format!("\\U{code:08X}"),
    };
    let text: String = String::from_utf8_lossy(text).chars().map(escape).collect();
    text.replace("> ", ">\t").replace('\n', "\r\n").into_bytes()
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map(|_| bytes)
}

fn measure(criterion: &mut Criterion, group: &str, cases: Vec<(&str, Format, Vec<u8>)>) {
    let mut resources = Resources::default();
    resources.threads = NonZero::<usize>::MIN;
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Elements(STATEMENTS));
    group.sample_size(10);
    for (name, format, bytes) in cases {
        let bytes = Bytes::from(bytes);
        let check = || {
            let source = Source::reader(name, format, bytes.clone().reader());
            let summary = rdfship::check(&[source], &ReadOptions::default(), &resources);
            assert_eq!(summary.expect("a valid dump").read, STATEMENTS);
        };
        group.bench_function(name, |bencher| bencher.iter(check));
    }
}

fn main() -> io::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let lines = dump("nt", 0, 0.0)?;
    let texts = vec![
        ("n-triples", Format::NTriples, lines.clone()),
        (
            "nearly canonical",
            Format::NTriples,
            nearly_canonical(&lines),
        ),
        ("n-quads", Format::NQuads, dump("nq", 100, 0.0)?),
        ("turtle", Format::Turtle, dump("ttl", 0, 0.0)?),
        ("turtle with brackets", Format::Turtle, dump("ttl", 0, 0.8)?),
        ("trig", Format::TriG, dump("trig", 100, 0.0)?),
    ];
    measure(&mut criterion, "parse", texts);

    let lines = &lines[..];
    let packed = [
        (
            "gzip",
            read_all(flate2::read::GzEncoder::new(lines, Default::default()))?,
        ),
        ("zstd", zstd::encode_all(lines, 3)?),
        (
            "bzip2",
            read_all(bzip2::read::BzEncoder::new(
                lines,
                bzip2::Compression::best(),
            ))?,
        ),
        ("xz", liblzma::encode_all(lines, 1)?),
    ];
    let packed = packed.map(|(name, bytes)| (name, Format::NTriples, bytes));
    measure(&mut criterion, "decode and parse", packed.into());
    criterion.final_summary();
    Ok(())
}
