//! The properties that the lanes are held to, by the tests and by the fuzz targets alike.
//! Each function panics if its property does not hold.

use super::{ReadOptions, ReadSummary, canonical_triple, read};
use crate::statement::{Block, BlockSink};
use crate::{Error, Format, Resources, Result, Source};
use oxrdf::dataset::CanonicalizationAlgorithm;
use oxrdf::{Dataset, GraphName, Quad, Term, Triple};
use oxttl::{NQuadsParser, NTriplesParser, TriGParser, TurtleParser, TurtleSyntaxError};
use std::io::Cursor;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

/// The base IRI of both sides.
pub const BASE: &str = "http://example.org/base/doc";

/// The statements of a run as N-Quads lines, in the order of the input.
#[derive(Debug, PartialEq)]
pub(crate) struct Reading {
    pub lines: Vec<String>,
    pub summary: ReadSummary,
    pub largest_block: usize,
}

/// Keeps all blocks, and checks that they are as [`Block`] promises.
#[derive(Clone, Default)]
struct Collector(Vec<(u64, usize, Vec<String>)>);

impl BlockSink for Collector {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        let mut unused = vec![true; block.graphs.len()];
        let lines = block.statements.iter().map(|statement| {
            let triple = str::from_utf8(block.triple(statement)).expect("UTF-8");
            let graph = &block.graphs[statement.graph as usize];
            unused[statement.graph as usize] = false;
            let line = format!("{triple} {graph}").trim_end_matches(' ').to_owned() + " .";
            let [quad] = &quads(std::slice::from_ref(&line))[..] else {
                panic!("not one statement: {line}");
            };
            assert_eq!(format!("{quad} ."), line, "not canonical");
            assert_eq!(triple[statement.object as usize..], quad.object.to_string());
            assert_eq!(
                statement.blank,
                has_blank_node(&quad.clone().into()),
                "{line}"
            );
            if !statement.rebuilt {
                assert_eq!(statement.written, statement.triple);
            } else if !statement.blank {
                let mut again = Vec::new();
                assert!(canonical_triple(
                    &block.text[statement.written.range()],
                    &mut again
                ));
                assert_eq!(again, triple.as_bytes());
            }
            line
        });
        self.0
            .push((block.sequence, block.text.len(), lines.collect()));
        assert!(!block.statements.is_empty() && !unused.contains(&true));
        if let Some(origin) = block.origin {
            let mut again = vec![0; block.text.len()];
            let file = &origin.file.file;
            file.read_exact_at(&mut again, origin.offset)
                .expect("the origin");
            assert!(again == block.text);
        }
        Ok(())
    }
}

fn has_blank_node(triple: &Triple) -> bool {
    triple.subject.is_blank_node()
        || triple.object.is_blank_node()
        || matches!(&triple.object, Term::Triple(inner) if has_blank_node(inner))
}

pub(crate) fn collect(
    sources: &[Source],
    options: &ReadOptions,
    threads: usize,
) -> Result<Reading> {
    let mut sinks = vec![Collector::default(); threads];
    static RESOURCES: LazyLock<Resources> = LazyLock::new(Resources::default);
    let summary = read(sources, options, &RESOURCES, &mut sinks)?;
    let mut blocks: Vec<_> = sinks.into_iter().flat_map(|sink| sink.0).collect();
    blocks.sort_by_key(|block| block.0);
    assert!(blocks.is_sorted_by(|a, b| a.0 < b.0));
    let largest_block = blocks.iter().map(|block| block.1).max().unwrap_or(0);
    let lines: Vec<_> = blocks.into_iter().flat_map(|block| block.2).collect();
    assert_eq!(summary.read, lines.len() as u64);
    Ok(Reading {
        lines,
        summary,
        largest_block,
    })
}

pub(crate) fn source(format: Format, text: impl AsRef<[u8]>) -> Source {
    Source::reader("input", format, Cursor::new(text.as_ref().to_vec()))
}

pub(crate) fn quads(lines: &[String]) -> Vec<Quad> {
    let text = lines.join("\n");
    let parser = NQuadsParser::new().lenient().for_slice(&text);
    parser.collect::<Result<_, _>>().expect(&text)
}

/// A form of the statements that is the same whatever the labels of their blank nodes.
pub(crate) fn unlabelled(quads: Vec<Quad>) -> Vec<String> {
    let mut dataset = Dataset::from_iter(quads);
    dataset.canonicalize(CanonicalizationAlgorithm::Unstable);
    let mut lines: Vec<_> = dataset.iter().map(|quad| quad.to_string()).collect();
    lines.sort();
    lines
}

fn oxttl(format: Format, text: &[u8]) -> Result<Vec<Quad>, TurtleSyntaxError> {
    let quad = |triple: Result<Triple, _>| Ok(triple?.in_graph(GraphName::DefaultGraph));
    // oxttl cannot finish some tokens at the very end of its input.
    let text = &[text, b"\n\n"].concat();
    match format {
        Format::NTriples => NTriplesParser::new().for_slice(text).map(quad).collect(),
        Format::NQuads => NQuadsParser::new().for_slice(text).collect(),
        Format::Turtle => {
            let parser = TurtleParser::new().with_base_iri(BASE).expect("valid");
            parser.for_slice(text).map(quad).collect()
        }
        _ => {
            let parser = TriGParser::new().with_base_iri(BASE).expect("valid");
            parser.for_slice(text).collect()
        }
    }
}

/// Under `strict`, the lanes take what oxttl takes, and give the same statements.
/// Says whether the text was valid.
pub fn agrees_with_oxttl(format: Format, text: &[u8]) -> bool {
    let options = ReadOptions {
        strict: true,
        chunk_size: Some(text.len() + 1),
        base: Some(BASE.into()),
        ..ReadOptions::default()
    };
    let shown = String::from_utf8_lossy(text);
    let unmarked = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    match (
        collect(&[source(format, text)], &options, 1),
        oxttl(format, unmarked),
    ) {
        (Ok(ours), Ok(theirs)) => {
            let ours = quads(&ours.lines);
            assert_eq!(outline(&ours), outline(&theirs), "{shown}");
            // Matching many like nodes takes oxrdf exponential time.
            if ours
                .iter()
                .filter(|quad| quad.to_string().contains("_:"))
                .count()
                <= 7
            {
                assert_eq!(unlabelled(ours), unlabelled(theirs), "{shown}");
            }
            return true;
        }
        // It starts like another kind of file.
        (Err(Error::Input(_)), _) | (Err(_), Err(_)) => {}
        (Err(error), Ok(_)) => panic!("only oxttl takes {shown:?}: {error}"),
        (Ok(_), Err(error)) => assert!(is_oxttl_gap(&shown, &error), "{shown:?}: {error}"),
    }
    false
}

/// The grammar allows these, and oxttl does not: a long string inside `<< >>`, and a reified
/// triple that ends a graph without a dot.
fn is_oxttl_gap(text: &str, error: &TurtleSyntaxError) -> bool {
    let message = error.message();
    let is_long_string = message.starts_with("\"\"\"") || message.starts_with("'''");
    (is_long_string && message.ends_with("quoted triple object"))
        || (message == "} is not a valid predicate" && text.contains(">>"))
}

/// The sorted statements, with each label replaced by how often it occurs.
fn outline(quads: &[Quad]) -> Vec<String> {
    let lines: Vec<_> = quads.iter().map(Quad::to_string).collect();
    let mut uses = foldhash::HashMap::<_, usize>::default();
    for word in lines.iter().flat_map(|line| line.split(' ')) {
        *uses.entry(word).or_default() += 1;
    }
    let blurred = |word: &str| match word.starts_with("_:") {
        true => format!("_:{} ", uses[word]),
        false => format!("{word} "),
    };
    let blur = |line: &String| line.split(' ').map(blurred).collect();
    let mut outline: Vec<String> = lines.iter().map(blur).collect();
    outline.sort();
    outline
}

/// Chunks of any size give the statements, labels, counts and positions that one chunk gives.
pub fn chunks_change_nothing(format: Format, text: &[u8], size: usize, threads: usize) {
    for skip_invalid in [false, true] {
        let outcome = |chunk_size, threads| {
            let options = ReadOptions {
                skip_invalid,
                base: Some(BASE.into()),
                chunk_size: Some(chunk_size),
                ..ReadOptions::default()
            };
            match collect(&[source(format, text)], &options, threads) {
                Ok(reading) => Ok((reading.lines, reading.summary)),
                // The excerpt shows only as much of a line as its chunk holds.
                Err(Error::Syntax(error)) => Err(format!("{} {}", error.position, error.message)),
                Err(error) => Err(error.to_string()),
            }
        };
        let (whole, shown) = (outcome(text.len() + 1, 1), String::from_utf8_lossy(text));
        assert_eq!(
            outcome(size, threads),
            whole,
            "chunks of {size} bytes: {shown:?}"
        );
    }
}
