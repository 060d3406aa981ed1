//! The graphs of a dataset: listing, downloading and changing them.

use super::Dataset;
use super::client::{get, json, next_page};
use crate::Result;
use crate::http::{Method, Request};
use crate::source::Counted;
use flate2::bufread::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::io::{self, BufRead, BufReader, Read};

/// What the instance knows about a graph.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct GraphInfo {
    /// The id that routes take.
    pub id: String,
    /// Its IRI.
    pub graph_name: String,
    /// How many statements it holds.
    pub number_of_statements: u64,
    /// When it was uploaded.
    pub uploaded_at: Option<String>,
    /// When it was imported from another dataset.
    pub imported_at: Option<String>,
}

impl Dataset {
    /// Its graphs.
    pub fn graphs(&self) -> Result<Vec<GraphInfo>> {
        self.client().list(self.url(&["graphs"])?)
    }

    /// Gives a graph another IRI, which must be free.
    pub fn rename_graph(&self, graph: &GraphInfo, iri: &str) -> Result<GraphInfo> {
        if (self.graphs()?.iter()).any(|other| other.graph_name == iri && other.id != graph.id) {
            let taken = format!("{self} has a graph <{iri}> already");
            return Err(crate::Error::Destination(taken));
        }
        let url = self.url(&["graphs", &graph.id])?;
        let request = json(Method::PATCH, url, &json!({"graphName": iri}));
        self.client().call(&request.repeatable())
    }

    /// Deletes a graph.
    pub fn delete_graph(&self, graph: &GraphInfo) -> Result<()> {
        self.client().delete(self.url(&["graphs", &graph.id])?)
    }

    /// A graph as N-Quads, as it arrives. Reading fails at the end if the download does not
    /// hold as many statements as `graph` says.
    pub fn download(&self, graph: &GraphInfo) -> Result<impl Read + Send + use<>> {
        let mut url = self.url(&["download.nq.gz"])?;
        (url.query_pairs_mut()).append_pair("graph", &graph.graph_name);
        let mut stream = BufReader::with_capacity(1 << 16, self.client().http().open(&get(url))?);
        // A gateway may have unpacked it.
        let unpacked = (stream.fill_buf()).is_ok_and(|start| start.first() != Some(&0x1f));
        let text: Box<dyn Read + Send> = if unpacked {
            Box::new(stream)
        } else {
            Box::new(MultiGzDecoder::new(stream))
        };
        // Servers have been known to hand out dumps that are cut short but well-formed.
        let expected = graph.number_of_statements;
        Ok(Counted::new(text, move |count| {
            if count == expected {
                return Ok(());
            }
            Err(io::Error::other(format!(
                "the download holds {count} statements, but the graph has {expected}. \
                 It was cut short or has just changed; run again"
            )))
        }))
    }

    /// The result of a CONSTRUCT or DESCRIBE query as N-Triples, as it arrives.
    pub fn construct(&self, query: &str) -> Result<impl Read + Send + use<>> {
        let request = Request::new(Method::POST, self.url(&["sparql"])?)
            .header("accept", "application/n-triples")
            .body(
                "application/sparql-query",
                format!("#! cache: false\n{query}"),
            );
        let result = self.client().http().open(&request.repeatable())?;
        if next_page(&result.headers).is_some() {
            return Err(crate::Error::Destination(format!(
                "{self} gives only a first page of the query's result. Read the graph and filter it here"
            )));
        }
        Ok(result)
    }

    /// Runs a SPARQL Update, once. The instance must have that switched on.
    pub fn sparql_update(&self, update: &str) -> Result<()> {
        let request = self.update_request(update.into())?;
        self.client().http().send(&request)?;
        Ok(())
    }

    pub(crate) fn update_request(&self, update: Vec<u8>) -> Result<Request> {
        let request = Request::new(Method::POST, self.url(&["sparql"])?);
        Ok(request.body("application/sparql-update", update))
    }
}
