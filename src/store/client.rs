//! The requests that a graph store understands, with the checks that its replies need.

use super::dialect::{Dialect, LATE_FAILURES, PASSING_FAULTS, TOO_LARGE};
use super::sparql;
use crate::http::{
    Client, Failure, HeaderMap, Method, Reply, Request, StatusCode, Stream, header_text,
};
use crate::statement::Graph;
use crate::{Error, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::time::Duration;
use url::Url;

pub(super) const N_TRIPLES: &str = "application/n-triples";
/// A request may take one more time-out for each this many statements that it works on.
const STATEMENTS_PER_TIMEOUT: u64 = 100_000;
/// How many graphs one query counts.
const GRAPHS_PER_QUERY: usize = 32;

/// A store whose endpoints are known.
#[derive(Clone)]
pub(crate) struct Store {
    pub http: Client,
    pub dialect: &'static Dialect,
    query: Option<Url>,
    update: Option<Url>,
    graph_store: Option<Url>,
    timeout: Duration,
}

/// A solution of a SELECT.
pub(crate) type Row = BTreeMap<String, Value>;

#[derive(Debug, Deserialize)]
pub(crate) struct Value {
    #[serde(rename = "type")]
    pub kind: String,
    pub value: String,
    pub datatype: Option<String>,
    #[serde(rename = "xml:lang")]
    pub language: Option<String>,
}

#[derive(Deserialize)]
struct Results {
    results: Bindings,
}

#[derive(Deserialize)]
struct Bindings {
    bindings: Vec<Row>,
}

/// Why a write failed.
#[derive(Debug)]
pub(crate) enum WriteError {
    Http(Failure),
    /// The status was 2xx, but the reply shows that the store did not do all it was asked.
    Hidden(Error),
}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Http(failure) => failure.into(),
            WriteError::Hidden(error) => error,
        }
    }
}

impl WriteError {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Http(failure) => failure.status().map(u16::from),
            Self::Hidden(_) => None,
        }
    }

    /// Whether the store answered, and will answer the same again.
    pub fn is_final(&self) -> bool {
        match self {
            Self::Http(failure) => !failure.is_transient() && failure.status().is_some(),
            Self::Hidden(_) => true,
        }
    }

    /// Whether the status is one that stores give to data that they will not take.
    pub fn is_refusal(&self) -> bool {
        matches!(self.status(), Some(400 | 413 | 422 | 500))
    }

    pub fn may_have_acted(&self) -> bool {
        !matches!(self, Self::Http(failure) if !failure.may_have_acted())
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Http(failure) if failure.is_transient())
    }

    pub fn is_too_large(&self) -> bool {
        let Self::Http(failure) = self else {
            return false;
        };
        failure.reply().is_some_and(is_too_large)
    }
}

/// Only the start counts, as some stores go on to quote the request.
fn mentions(reply: &Reply, phrases: &[&str]) -> bool {
    let text = reply.text();
    let message = text.split("SPARQL query:").next().unwrap_or_default();
    let message = &message[..message.floor_char_boundary(600)];
    phrases.iter().any(|phrase| message.contains(phrase))
}

fn is_too_large(reply: &Reply) -> bool {
    reply.status == StatusCode::PAYLOAD_TOO_LARGE || mentions(reply, TOO_LARGE)
}

fn is_passing(reply: &Reply) -> bool {
    mentions(reply, PASSING_FAULTS)
}

pub(super) fn query_request(url: &Url, query: &str) -> Request {
    form_request(url, query).header("accept", "application/sparql-results+json")
}

/// As a form, which no Graph Store endpoint takes for data if it is asked by mistake.
fn form_request(url: &Url, query: &str) -> Request {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    let form = form.append_pair("query", query).finish();
    (Request::new(Method::POST, url.clone()).body("application/x-www-form-urlencoded", form))
        .repeatable()
        .retry_if(is_passing)
}

impl Store {
    /// Nothing if these endpoints give no way to read the store.
    pub(super) fn new(
        http: Client,
        dialect: &'static Dialect,
        query: Option<Url>,
        update: Option<Url>,
        graph_store: Option<Url>,
        timeout: Duration,
    ) -> Option<Self> {
        (query.is_some() || graph_store.is_some()).then_some(Self {
            http,
            dialect,
            update: update.filter(|_| query.is_some()),
            query,
            graph_store,
            timeout,
        })
    }

    pub fn has_query(&self) -> bool {
        self.query.is_some()
    }

    pub fn has_update(&self) -> bool {
        self.update.is_some()
    }

    pub fn has_graph_store(&self) -> bool {
        self.graph_store.is_some()
    }

    /// How long a request that works on this many statements may take.
    pub fn patience(&self, statements: u64) -> Duration {
        let timeouts = (1 + statements / STATEMENTS_PER_TIMEOUT).min(1000);
        self.timeout * timeouts as u32
    }

    fn endpoint<'a>(url: Option<&'a Url>, flag: &str) -> Result<&'a Url> {
        url.ok_or_else(|| {
            Error::Usage(format!(
                "this needs an endpoint that the store was not found to have. Give {flag}"
            ))
        })
    }

    /// The result of a CONSTRUCT or DESCRIBE, as N-Triples.
    pub(super) fn construct(&self, query: &str) -> Result<Stream> {
        let url = Self::endpoint(self.query.as_ref(), "--query-url")?;
        let result = self
            .http
            .open(&form_request(url, query).header("accept", N_TRIPLES))?;
        self.check_complete(&result.headers)?;
        Ok(result)
    }

    /// `statements` is about how many the query looks at.
    pub fn select(&self, query: &str, statements: u64) -> Result<Vec<Row>> {
        let request = query_request(Self::endpoint(self.query.as_ref(), "--query-url")?, query);
        let reply = self
            .http
            .send(&request.timeout(self.patience(statements)))?;
        self.check_complete(&reply.headers)?;
        rows_in(&reply).map_err(|error| {
            Error::Destination(format!(
                "the store's answer to a query is not SPARQL JSON: {error}"
            ))
        })
    }

    /// Not by ASK, which some stores answer in a form of their own.
    pub fn matches(&self, pattern: &str) -> Result<bool> {
        Ok(!self
            .select(&format!("SELECT (1 AS ?n) {{ {pattern} }} LIMIT 1"), 0)?
            .is_empty())
    }

    /// The number of solutions of a pattern.
    pub fn count(&self, pattern: &str, statements: u64) -> Result<u64> {
        let rows = self.select(
            &format!("SELECT (COUNT(*) AS ?n) {{ {pattern} }}"),
            statements,
        )?;
        rows.first().map_or(Ok(0), count_in)
    }

    /// The size of each graph. `statements` is about their sum.
    pub fn sizes(&self, graphs: &[&Graph], statements: u64) -> Result<Vec<u64>> {
        if let [graph] = graphs {
            return Ok(vec![
                self.count(&sparql::within(graph, "?s ?p ?o"), statements)?,
            ]);
        }
        let mut sizes = Vec::new();
        for graphs in graphs.chunks(GRAPHS_PER_QUERY) {
            let count = |(index, graph): (usize, &&Graph)| {
                let all = sparql::within(graph, "?s ?p ?o");
                format!("{{ SELECT ({index} AS ?i) (COUNT(*) AS ?n) {{ {all} }} }}")
            };
            let counts: Vec<_> = graphs.iter().enumerate().map(count).collect();
            let query = format!("SELECT ?i ?n {{ {} }}", counts.join(" UNION "));
            let mut found = vec![0; graphs.len()];
            for row in self.select(&query, statements)? {
                let index = row
                    .get("i")
                    .and_then(|index| index.value.parse::<usize>().ok());
                if let Some(size) = index.and_then(|index| found.get_mut(index)) {
                    *size = count_in(&row)?;
                }
            }
            sizes.extend(found);
        }
        Ok(sizes)
    }

    /// Sends an update that may be repeated. `statements` is about how many it changes.
    pub fn update(
        &self,
        update: impl Into<bytes::Bytes>,
        statements: u64,
    ) -> Result<(), WriteError> {
        self.write(
            &self
                .update_request(update)?
                .repeatable()
                .timeout(self.patience(statements)),
        )
    }

    pub fn update_request(&self, update: impl Into<bytes::Bytes>) -> Result<Request, WriteError> {
        let url =
            Self::endpoint(self.update.as_ref(), "--update-url").map_err(WriteError::Hidden)?;
        Ok(Request::new(Method::POST, url.clone()).body("application/sparql-update", update))
    }

    /// Always names the graph: without that, some stores clear everything.
    pub fn graph_request(&self, method: Method, graph: &Graph) -> Result<Request> {
        let mut url = Self::endpoint(self.graph_store.as_ref(), "--store-url")?.clone();
        match graph.iri() {
            Some(iri) => url.query_pairs_mut().append_pair("graph", iri),
            None => url.query_pairs_mut().append_key_only("default"),
        };
        Ok(Request::new(method, url))
    }

    /// A Graph Store request with N-Triples.
    pub fn upload_request(
        &self,
        method: Method,
        graph: &Graph,
        body: Vec<u8>,
    ) -> Result<Request, WriteError> {
        let request = self
            .graph_request(method, graph)
            .map_err(WriteError::Hidden)?;
        Ok(request.body(N_TRIPLES, body))
    }

    pub fn write(&self, request: &Request) -> Result<(), WriteError> {
        let request = (request.clone().retry_if(is_passing)).give_up_if(is_too_large);
        let reply = self.http.send(&request).map_err(WriteError::Http)?;
        self.check_complete(&reply.headers)
            .map_err(WriteError::Hidden)?;
        let text = reply.text();
        let cause = if text.to_ascii_lowercase().contains("<form") {
            "the store answered a write with a web form, and stored nothing. Check --update-url and --store-url".into()
        } else if let Some(at) = LATE_FAILURES.iter().find_map(|sign| text.find(sign)) {
            format!(
                "the store failed after answering 2xx: {}",
                self.http.redact(&text[at..])
            )
        } else {
            return Ok(());
        };
        Err(WriteError::Hidden(Error::Destination(cause)))
    }

    /// Virtuoso answers 200 to a request that it broke off.
    fn check_complete(&self, headers: &HeaderMap) -> Result<()> {
        match header_text(headers, "x-sql-state") {
            None | Some("00000") => Ok(()),
            Some(state) => Err(Error::Destination(self.http.redact(&format!(
                "the store broke a request off ({state}): {}",
                header_text(headers, "x-sql-message").unwrap_or_default()
            )))),
        }
    }
}

pub(super) fn rows_in(reply: &Reply) -> serde_json::Result<Vec<Row>> {
    Ok(serde_json::from_slice::<Results>(&reply.body)?
        .results
        .bindings)
}

fn count_in(row: &Row) -> Result<u64> {
    (row.get("n").and_then(|count| count.value.parse().ok()))
        .ok_or_else(|| Error::Destination("the store's answer to COUNT is not a number".into()))
}
