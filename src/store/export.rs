//! Reads graphs from a store, and fails rather than hand on an export that was cut short.

use super::client::N_TRIPLES;
use super::dialect::Export;
use super::pages::Pages;
use super::{Store, StoreAddress, sparql};
use crate::http::{self, Method, StatusCode};
use crate::source::{Format, Listing, Provider, Source, Stream, as_input};
use crate::statement::{Graph, triple};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

/// About how much text one step of an export gives.
pub(super) const STEP_BYTES: usize = 256 << 10;

/// The graphs of a store, as a source.
pub(crate) struct StoreSource {
    pub address: StoreAddress,
    /// Unless it is empty, only these.
    pub only: BTreeSet<Graph>,
}

impl fmt::Display for StoreSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "store:{}", self.address)
    }
}

impl Provider for StoreSource {
    fn list(&self) -> Result<Listing<'_>> {
        let open = || {
            let store = self.address.connect()?;
            let mut graphs = match Vec::from_iter(self.only.iter().cloned()) {
                all if all.is_empty() => store.graphs()?,
                chosen => chosen,
            };
            graphs.retain(|graph| !graph.is_reserved() && !store.is_system_graph(graph));
            Ok(store.export(self.to_string(), &graphs, as_input))
        };
        let streams = std::iter::once_with(open).flat_map(|streams| match streams {
            Ok(streams) => streams.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(as_input(error))],
        });
        Ok(Listing::new(streams))
    }
}

impl Store {
    /// The graphs that hold something, but for the store's own and rdfship's.
    pub fn graphs(&self) -> Result<Vec<Graph>> {
        let mut graphs = self.named_graphs("")?;
        graphs.retain(|graph| !graph.is_reserved());
        if self.dialect.default_graph
            && self.matches("?s ?p ?o")?
            && !self.default_graph_is_union()?
        {
            graphs.push(Graph::DEFAULT);
        }
        Ok(graphs)
    }

    /// Whether the first statements of all named graphs also show in the default graph.
    fn default_graph_is_union(&self) -> Result<bool> {
        let some = "{ SELECT ?s ?p ?o { GRAPH ?g { ?s ?p ?o } } LIMIT 1000 }";
        Ok(self.matches(some)?
            && !self.matches(&format!("{some} FILTER NOT EXISTS {{ ?s ?p ?o }}"))?
            && !self.matches("?s ?p ?o FILTER NOT EXISTS { GRAPH ?g { ?s ?p ?o } }")?)
    }

    /// The named graphs whose IRI starts with `prefix`, which holds no quote.
    pub fn named_graphs(&self, prefix: &str) -> Result<Vec<Graph>> {
        // On Virtuoso nothing starts with the empty string.
        let filter = match prefix {
            "" => String::new(),
            prefix => format!("FILTER(STRSTARTS(STR(?g), \"{prefix}\"))"),
        };
        let all = format!(
            "{{ SELECT DISTINCT ?g {{ {} }} }} {filter}",
            self.dialect.each_graph
        );
        let expected = self.count(&all, 0)?;
        let (mut graphs, mut seen) = (BTreeSet::new(), 0);
        while seen < expected {
            let offset = if seen > 0 {
                format!("LIMIT {expected} OFFSET {seen}")
            } else {
                String::new()
            };
            let rows = self.select(&format!("SELECT ?g {{ {all} }} {offset}"), 0)?;
            if rows.is_empty() {
                break;
            }
            seen += rows.len() as u64;
            graphs.extend(
                rows.into_iter()
                    .filter_map(|mut row| Some(row.remove("g")?.value)),
            );
        }
        if (graphs.len() as u64) < expected {
            return Err(Error::Destination(format!(
                "the store listed {} of its {expected} graphs. Try again while nobody writes to it",
                graphs.len()
            )));
        }
        let users = graphs.iter().filter(|iri| !self.is_system_iri(iri));
        let named = |iri: &String| {
            Graph::named(iri).map_err(|_| {
                Error::Destination(format!("the store has a graph {iri:?}, which is no absolute IRI. Name the graphs to use"))
            })
        };
        users.map(named).collect()
    }

    fn is_system_graph(&self, graph: &Graph) -> bool {
        graph.iri().is_some_and(|iri| self.is_system_iri(iri))
    }

    fn is_system_iri(&self, iri: &str) -> bool {
        (self.dialect.system_graphs.iter()).any(|prefix| iri.starts_with(prefix))
    }

    /// These graphs as sources. One that is cut short is an [`Error::Input`].
    pub fn sources(&self, graphs: &[Graph]) -> Vec<Source> {
        let streams = self.export("the store's export".into(), graphs, |error| error);
        streams.into_iter().map(Source::stream).collect()
    }

    /// Where a label holds for one reply only, each graph is a document of its own.
    fn export(&self, name: String, graphs: &[Graph], blame: fn(Error) -> Error) -> Vec<Stream> {
        let together = if self.dialect.stable_labels {
            usize::MAX
        } else {
            1
        };
        let document = |graphs: &[Graph]| {
            let quads = Quads {
                store: self.clone(),
                graphs: Vec::from(graphs).into_iter(),
                current: None,
                text: io::Cursor::default(),
                blame,
            };
            let mut stream = Stream::new(name.clone(), quads);
            stream.format = Some(Format::NQuads);
            stream
        };
        graphs.chunks(together).map(document).collect()
    }
}

/// Some graphs as one N-Quads document.
struct Quads {
    store: Store,
    graphs: std::vec::IntoIter<Graph>,
    current: Option<GraphExport>,
    text: io::Cursor<Vec<u8>>,
    blame: fn(Error) -> Error,
}

struct GraphExport {
    graph: Graph,
    /// The store's count, where it gives one.
    expected: Option<u64>,
    received: u64,
    lines: Lines,
}

enum Lines {
    None,
    Whole(Box<BufReader<http::Stream>>),
    Pages(Pages),
}

impl Read for Quads {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            self.text.set_position(0);
            self.text.get_mut().clear();
            if !self
                .step()
                .map_err(|error| io::Error::other((self.blame)(error)))?
            {
                break;
            }
        }
        self.text.read(into)
    }
}

impl Quads {
    /// Returns false at the end.
    fn step(&mut self) -> Result<bool> {
        let Some(export) = &mut self.current else {
            let next = self
                .graphs
                .next()
                .map(|graph| GraphExport::open(&self.store, graph));
            self.current = next.transpose()?;
            return Ok(self.current.is_some());
        };
        let (graph, out) = (&export.graph, self.text.get_mut());
        let received = match &mut export.lines {
            Lines::None => 0,
            Lines::Whole(lines) => copy_lines(lines, graph, out)?,
            Lines::Pages(pages) => pages.next(&self.store, graph, out)?,
        };
        export.received += received;
        if received == 0
            && let Some(GraphExport {
                graph,
                expected: Some(expected),
                received,
                ..
            }) = self.current.take()
            && received != expected
        {
            return Err(Error::Input(format!(
                "the store counts {expected} statements in {graph}, but its export has {received}. \
                 Either it is being written to, or it cuts results short: raise its limit on rows"
            )));
        }
        Ok(true)
    }
}

impl GraphExport {
    fn open(store: &Store, graph: Graph) -> Result<Self> {
        let all = sparql::within(&graph, "?s ?p ?o");
        Self::matching(store, graph, all)
    }

    fn matching(store: &Store, graph: Graph, all: String) -> Result<Self> {
        let expected = store
            .has_query()
            .then(|| store.count(&all, 0))
            .transpose()?;
        let whole = |stream| Lines::Whole(Box::new(BufReader::with_capacity(64 << 10, stream)));
        let lines = match (expected, store.dialect.export) {
            (Some(0), _) => Lines::None,
            (Some(count), Export::Pages { lexical_form }) => {
                Lines::Pages(Pages::new(lexical_form, all, count))
            }
            (Some(_), Export::Whole) => {
                let query = format!("CONSTRUCT {{ ?s ?p ?o }} WHERE {{ {all} }}");
                whole(store.construct(&query)?)
            }
            (None, _) => {
                let request = store.graph_request(Method::GET, &graph)?;
                match store
                    .http
                    .open(&request.header("accept", N_TRIPLES).repeatable())
                {
                    Err(failure) if failure.status() == Some(StatusCode::NOT_FOUND) => Lines::None,
                    stream => whole(stream?),
                }
            }
        };
        Ok(Self {
            graph,
            expected,
            received: 0,
            lines,
        })
    }
}

/// The triples that any of these patterns for `?s ?p ?o` matches in `graph`, each with a line end.
pub(super) fn triples(store: &Store, graph: &Graph, patterns: &[String]) -> Result<Vec<u8>> {
    let is_whole = store.dialect.export == Export::Whole;
    let mut any = format!("{{ {} }}", patterns.join(" } UNION { "));
    if patterns.len() > 1 {
        // A node that many subjects share would come once for each, and CONSTRUCT has no repeats.
        any = format!("{{ SELECT DISTINCT ?s ?p ?o {{ {any} }} }}");
    }
    let mut quads = Quads {
        store: store.clone(),
        graphs: Vec::new().into_iter(),
        current: Some(GraphExport::matching(store, graph.clone(), any)?),
        text: io::Cursor::default(),
        blame: |error| error,
    };
    let mut triples = Vec::new();
    let blame = |error: Error| Error::Destination(error.to_string());
    while quads.step().map_err(blame)? {
        for line in triple::lines(quads.text.get_ref()) {
            // Pages are canonical but for xsd:string, which their store tells from a plain string.
            if !(is_whole && crate::parse::canonical_triple(line, &mut triples)) {
                triples.extend_from_slice(triple::split_quad(&line[..line.len() - 2]).0);
            }
            triples.push(b'\n');
        }
        quads.text.get_mut().clear();
    }
    Ok(triples)
}

/// Copies some N-Triples lines, putting them in the graph. Returns how many.
fn copy_lines(lines: &mut impl BufRead, graph: &Graph, out: &mut Vec<u8>) -> Result<u64> {
    let (mut line, mut count) = (Vec::new(), 0);
    let broken = |error| Error::Destination(format!("the export of {graph} broke off: {error}"));
    while out.len() < STEP_BYTES && lines.read_until(b'\n', &mut line).map_err(broken)? > 0 {
        match line.trim_ascii() {
            [] | [b'#', ..] => {}
            [statement @ .., b'.'] => {
                triple::push_line(out, statement.trim_ascii_end(), graph.term());
                count += 1;
            }
            other => {
                return Err(Error::Input(format!(
                    "the export of {graph} is cut off, or is not N-Triples: {}",
                    triple::excerpt(other)
                )));
            }
        }
        line.clear();
    }
    Ok(count)
}
