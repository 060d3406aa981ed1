//! Graphs: lists, downloads and SPARQL Update.

use super::call::{Answer, Call, Refusal, file, invalid, no_content, not_found, ok, text};
use super::state::{Dataset, Graph, Quirks, new_id, now};
use flate2::{Compression, write::GzEncoder};
use oxrdf::vocab::xsd;
use oxrdf::{Literal, Term};
use serde_json::{Value, json};
use spargebra::term::GraphName;
use spargebra::{GraphUpdateOperation, SparqlParser};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Write;

const LARGEST_REQUEST: usize = 5120 << 10;

pub fn route(dataset: &mut Dataset, call: &Call, quirks: &Quirks, path: &[&str]) -> Answer {
    match (call.method, path) {
        ("GET", ["graphs"]) => call.page(dataset.graphs.iter().map(shown)),
        (method, ["graphs", id]) => {
            let found = dataset.graphs.iter().find(|(_, graph)| graph.id == *id);
            let found = found.ok_or_else(not_found)?;
            if method == "GET" {
                return ok(shown(found));
            }
            let name = found.0.clone();
            let graph = dataset.graphs.remove(&name).ok_or_else(not_found)?;
            dataset.touch();
            if method == "DELETE" {
                return no_content();
            }
            let name = text(&call.json["graphName"]).to_owned();
            let reply = ok(shown((&name, &graph)));
            dataset.graphs.insert(name, graph);
            reply
        }
        ("GET", ["download.nq.gz" | "download.trig.gz" | "download.nt.gz"]) => {
            download(dataset, call.parameter("graph"), path[0], quirks)
        }
        ("POST", ["sparql"])
            if call.seen.header("content-type") == Some("application/sparql-update") =>
        {
            update(dataset, &call.seen.body, quirks)
        }
        _ => Err(not_found()),
    }
}

fn shown((name, graph): (&String, &Graph)) -> Value {
    json!({
        "id": graph.id, "graphName": name, "numberOfStatements": graph.triples.len(),
        "uploadedAt": graph.uploaded_at,
    })
}

impl Graph {
    pub fn new(triples: BTreeSet<String>) -> Self {
        Self {
            id: new_id(),
            uploaded_at: now(),
            triples,
        }
    }
}

/// A triple as the stand-in keeps it.
pub fn stored(
    subject: impl Display,
    predicate: impl Display,
    mut object: Term,
    quirks: &Quirks,
) -> String {
    if let Term::Literal(literal) = &object
        && quirks.respells
        && literal.datatype() == xsd::INTEGER
        && let Ok(value) = literal.value().parse::<i64>()
    {
        object = Literal::from(value).into();
    }
    match object {
        Term::Triple(triple) => format!("{subject} {predicate} <<( {triple} )>>"),
        object => format!("{subject} {predicate} {object}"),
    }
}

fn download(dataset: &Dataset, only: Option<String>, name: &str, quirks: &Quirks) -> Answer {
    if (only.as_ref()).is_some_and(|only| !dataset.graphs.contains_key(only)) {
        return Err(not_found());
    }
    let mut text = String::new();
    let wanted = |iri: &String| only.as_ref().is_none_or(|only| only == iri);
    for (iri, graph) in dataset.graphs.iter().filter(|(iri, _)| wanted(iri)) {
        for triple in graph
            .triples
            .iter()
            .skip(usize::from(quirks.cuts_downloads))
        {
            text += &match name {
                "download.nq.gz" => format!("{triple} <{iri}> .\n"),
                "download.nt.gz" => format!("{triple} .\n"),
                _ => format!("<{iri}> {{ {triple} }}\n"),
            };
        }
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(text.as_bytes()).map_err(invalid)?;
    file(gzip.finish().map_err(invalid)?)
}

/// Leaves a graph's id and time alone: the least that a real server might do.
fn update(dataset: &mut Dataset, body: &[u8], quirks: &Quirks) -> Answer {
    if !quirks.sparql_update || quirks.update_forbidden {
        return Err(Refusal(
            403,
            "SPARQL Update is not enabled on this instance.".into(),
        ));
    }
    if body.len() > quirks.update_limit.unwrap_or(LARGEST_REQUEST) {
        return Err(Refusal(413, "Request entity too large.".into()));
    }
    let update = SparqlParser::new().parse_update(str::from_utf8(body).map_err(invalid)?);
    let mut steps = Vec::new();
    for operation in update.map_err(invalid)?.operations {
        match operation {
            GraphUpdateOperation::DeleteData { data } => steps.extend(data.into_iter().map(|q| {
                (
                    false,
                    q.graph_name,
                    stored(q.subject, q.predicate, q.object.into(), quirks),
                )
            })),
            GraphUpdateOperation::InsertData { data } => steps.extend(data.into_iter().map(|q| {
                (
                    true,
                    q.graph_name,
                    stored(q.subject, q.predicate, q.object, quirks),
                )
            })),
            _ => {
                return Err(invalid(
                    "The stand-in runs only INSERT DATA and DELETE DATA.",
                ));
            }
        }
    }
    for (inserts, graph, triple) in steps {
        let GraphName::NamedNode(name) = graph else {
            return Err(invalid("There is no default graph."));
        };
        let graph =
            (dataset.graphs.entry(name.into_string())).or_insert_with(|| Graph::new([].into()));
        if inserts {
            graph.triples.insert(triple);
        } else {
            graph.triples.remove(&triple);
        }
    }
    dataset.graphs.retain(|_, graph| !graph.triples.is_empty());
    dataset.touch();
    no_content()
}
