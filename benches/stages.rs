//! Each stage after the parser, timed within whole runs of the library; and the sink.

#![allow(clippy::unwrap_used, missing_docs, reason = "benchmark code")]

#[path = "support/generator.rs"]
mod generator;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use criterion::{criterion_group, criterion_main};
use generator::Dump;
use rdfship::oxrdf::Graph;
use rdfship::{Mode, PublishOptions, Resources, Sink, Source, Target, publish};
use std::convert::Infallible;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

const STATEMENTS: u64 = 500_000;

/// Publishes the dumps one after another, and returns what the last spent in a stage.
fn time_in(stage: &str, dumps: &[&Path], target: fn(&Path) -> Target) -> Duration {
    let folder = tempfile::tempdir().unwrap();
    let mut options = PublishOptions::default();
    options.mode = Mode::Overwrite;
    let run = |dump: &&Path| {
        let mut resources = Resources::default();
        resources.state = folder.path().join("state");
        publish(
            &[Source::path(dump)],
            &[target(folder.path())],
            &options,
            &resources,
        )
        .unwrap();
        resources.progress.time_in(stage)
    };
    dumps.iter().map(run).fold(Duration::ZERO, |_, last| last)
}

fn stages(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, blank] = [(1, 0.0), (2, 0.0), (1, 0.9)].map(|(night, blank_share)| {
        let path = folder.path().join(format!("{night}-{blank_share}.nt"));
        let dump = Dump {
            night,
            blank_share,
            ..Dump::new(STATEMENTS)
        };
        dump.write(File::create(&path).unwrap()).unwrap();
        path
    });
    let patches: fn(&Path) -> Target = |folder| Target::patches(folder.join("log"), None).unwrap();
    let turtle: fn(&Path) -> Target = |folder| Target::file(folder.join("out.ttl.gz")).unwrap();
    let cases: [(&str, &str, &[&Path], _); 7] = [
        ("parse, fingerprint and sort", "reading", &[&first], patches),
        (
            "label blank nodes",
            "grouping blank nodes",
            &[&blank],
            patches,
        ),
        ("diff", "comparing", &[&first, &second], patches),
        ("snapshot, first night", "recording", &[&first], patches),
        (
            "snapshot, second night",
            "recording",
            &[&first, &second],
            patches,
        ),
        ("write a patch", "writing", &[&first], patches),
        ("write gzipped Turtle", "writing", &[&first], turtle),
    ];

    let mut group = slow_group(criterion, "stages", STATEMENTS);
    for (name, stage, dumps, target) in cases {
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|runs| (0..runs).map(|_| time_in(stage, dumps, target)).sum());
        });
    }
}

/// The same feed of graphs to a file, by the sink and by oxttl, which does not deduplicate.
fn sink(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.nt");
    for statements in [1000, STATEMENTS] {
        let mut text = Vec::new();
        Dump::new(statements).write(&mut text).unwrap();
        let triples = oxttl::NTriplesParser::new().for_slice(&text);
        let triples: Vec<_> = triples.map(Result::unwrap).collect();
        let graphs: Vec<_> = triples.chunks(1000).map(Graph::from_iter).collect();

        let upload = |feed: Vec<Graph>| {
            let sink = Sink::new().repository(Target::file(&path).unwrap());
            let stored = sink.upload(feed.into_iter().map(Ok::<_, Infallible>));
            assert_eq!(stored.unwrap(), statements);
        };
        let serialize = |feed: Vec<Graph>| {
            let mut file = BufWriter::new(File::create(&path).unwrap());
            let mut lines = oxttl::NTriplesSerializer::new().for_writer(&mut file);
            for graph in feed {
                (graph.iter()).for_each(|triple| lines.serialize_triple(triple).unwrap());
            }
            file.flush().unwrap();
            file.get_ref().sync_all().unwrap();
        };
        let mut group = slow_group(criterion, &format!("feed of {statements}"), statements);
        let ways: [(_, &dyn Fn(Vec<Graph>)); 2] = [("sink", &upload), ("oxttl", &serialize)];
        for (name, way) in ways {
            group.bench_function(name, |bencher| {
                bencher.iter_batched(|| graphs.clone(), way, BatchSize::PerIteration);
            });
        }
    }
}

fn slow_group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    statements: u64,
) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    (group.sample_size(10).sampling_mode(SamplingMode::Flat))
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_secs(1))
        .throughput(Throughput::Elements(statements));
    group
}

criterion_group!(benches, stages, sink);
criterion_main!(benches);
