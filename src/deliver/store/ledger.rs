//! rdfship's records in a store: its id, each graph's marker and seals, and each run's lease.
//!
//! A *marker* names the run that last committed to a graph. A *seal* names a run that is about to:
//! a commit acts only while its own seal is the only one. A *lease* says until when a run must be
//! taken to be alive.

use crate::snapshot::new_token;
use crate::statement::Graph;
use crate::store::{Store, WriteError};
use crate::{Error, Result};
use jiff::Timestamp;
use std::collections::BTreeMap;

pub(super) const VERSION: &str = "<urn:rdfship:version>";
pub(super) const SEALED: &str = "<urn:rdfship:sealed>";
const LEASE: &str = "<urn:rdfship:leasedUntil>";
const STORE_ID: &str = "<urn:rdfship:store> <urn:rdfship:id>";
const RUN_PREFIX: &str = "urn:rdfship:run:";
/// How many graphs one request reads or seals.
pub(super) const WINDOW: usize = 64;

pub(super) struct Ledger<'a> {
    store: &'a Store,
    pub graph: Graph,
}

/// The records about one graph.
#[derive(Debug, Default)]
pub(super) struct Entry {
    /// There are several only after something went wrong.
    markers: Vec<String>,
    pub seals: Vec<String>,
}

impl Entry {
    pub fn marker(&self) -> String {
        self.markers.join(" ")
    }
}

/// What the records call a graph.
pub(super) fn subject(graph: &Graph) -> &str {
    match graph.term() {
        "" => "<urn:rdfship:default-graph>",
        name => name,
    }
}

/// Whether text from the store can be a run's token, and so can stand in a request.
fn is_token(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

impl<'a> Ledger<'a> {
    /// The records that all publishers share.
    pub fn shared(store: &'a Store) -> Self {
        Self::within(store, Graph::from_term("<urn:rdfship:state>"))
    }

    pub fn within(store: &'a Store, graph: Graph) -> Self {
        Self { store, graph }
    }

    pub fn pattern(&self, pattern: &str) -> String {
        format!("GRAPH {} {{ {pattern} }}", self.graph.term())
    }

    pub fn store_id(&self) -> Result<Option<String>> {
        let query = format!(
            "SELECT ?id {{ {} }}",
            self.pattern(&format!("{STORE_ID} ?id"))
        );
        let rows = self.store.select(&query, 0)?;
        // Two first runs at once may both write one.
        let ids = rows.into_iter().filter_map(|mut row| row.remove("id"));
        Ok(ids.map(|id| format!("store:{}", id.value)).min())
    }

    pub fn create_store_id(&self) -> Result<String> {
        if let Some(id) = self.store_id()? {
            return Ok(id);
        }
        // With the time first, a late second id does not displace the one that is in use.
        let id = format!(
            "{:016x}{}",
            Timestamp::now().as_microsecond(),
            &new_token()?[..16]
        );
        let record = self.pattern(&format!("{STORE_ID} \"{id}\""));
        self.store
            .update(format!("INSERT DATA {{ {record} }}"), 0)?;
        self.store_id()?.ok_or_else(|| {
            Error::Destination(format!(
                "the store took an update to {}, but does not show it. Check that --query-url and \
                 --update-url belong together, or give --no-marker",
                self.graph
            ))
        })
    }

    pub fn entries(&self, graphs: &[&Graph]) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for graphs in graphs.chunks(WINDOW) {
            let subjects: Vec<_> = graphs.iter().map(|graph| subject(graph)).collect();
            let records = self.pattern("?g ?p ?v");
            let query = format!(
                "SELECT ?g ?p ?v {{ VALUES ?g {{ {} }} {records} }}",
                subjects.join(" ")
            );
            let mut found = BTreeMap::<_, Entry>::new();
            for row in self.store.select(&query, 0)? {
                let term = |name| row.get(name).map(|iri| format!("<{}>", iri.value));
                let entry = found.entry(term("g").unwrap_or_default()).or_default();
                let list = match term("p").as_deref() {
                    Some(VERSION) => &mut entry.markers,
                    Some(SEALED) => &mut entry.seals,
                    _ => continue,
                };
                list.extend(row.get("v").map(|token| token.value.clone()));
                list.sort();
            }
            entries.extend(
                subjects
                    .iter()
                    .map(|subject| found.remove(*subject).unwrap_or_default()),
            );
        }
        Ok(entries)
    }

    /// Acts only while the run has a lease, so that a request that arrives very late does nothing.
    pub fn seal(&self, token: &str, graphs: &[&Graph]) -> Result<(), WriteError> {
        let seal = |graph: &&Graph| format!("{} {SEALED} \"{token}\" . ", subject(graph));
        let seals = self.pattern(&graphs.iter().map(seal).collect::<String>());
        let lease = self.pattern(&format!("{} ?until", lease_of(token)));
        (self.store).update(format!("INSERT {{ {seals} }} WHERE {{ {lease} }}"), 0)
    }

    /// Removes all seals of a run.
    pub fn unseal(&self, token: &str) -> Result<(), WriteError> {
        let quoted = oxrdf::LiteralRef::new_simple_literal(token);
        let seals = self.pattern(&format!("?g {SEALED} {quoted}"));
        (self.store).update(format!("DELETE {{ {seals} }} WHERE {{ {seals} }}"), 0)
    }

    /// Gives the marker this value, in each graph that the run has sealed.
    pub fn mark_sealed(&self, token: &str, marker: &str) -> Result<(), WriteError> {
        let old = self.pattern(&format!("?g {VERSION} ?old"));
        let new = self.pattern(&format!("?g {VERSION} \"{marker}\""));
        let sealed = self.pattern(&format!("?g {SEALED} \"{token}\""));
        // The new one comes first, so that no moment shows the old one alone.
        self.store.update(format!("INSERT {{ {new} }} WHERE {{ {sealed} }} ; DELETE {{ {old} }} WHERE {{ {sealed} {old} FILTER(STR(?old) != \"{marker}\") }}"), 0)
    }

    /// The end of each run's lease, by token.
    pub fn leases(&self) -> Result<BTreeMap<String, Timestamp>> {
        let query = format!(
            "SELECT ?run ?until {{ {} }}",
            self.pattern(&format!("?run {LEASE} ?until"))
        );
        let mut leases = BTreeMap::<_, Timestamp>::new();
        for row in self.store.select(&query, 0)? {
            let token = row
                .get("run")
                .and_then(|run| run.value.strip_prefix(RUN_PREFIX));
            let until = row.get("until").and_then(|until| until.value.parse().ok());
            if let (Some(token), Some(until)) = (token.filter(|token| is_token(token)), until) {
                let latest = leases.entry(token.to_owned()).or_insert(until);
                *latest = until.max(*latest);
            }
        }
        Ok(leases)
    }

    pub fn lease(&self, token: &str, until: Timestamp) -> Result<(), WriteError> {
        let lease = lease_of(token);
        let new = self.pattern(&format!("{lease} \"{until}\""));
        let old = self.pattern(&format!("{lease} ?old"));
        let update = format!(
            "INSERT DATA {{ {new} }} ; DELETE {{ {old} }} WHERE {{ {old} FILTER(STR(?old) != \"{until}\") }}"
        );
        self.store.update(update, 0)
    }

    pub fn end_lease(&self, token: &str) -> Result<(), WriteError> {
        let lease = self.pattern(&format!("{} ?until", lease_of(token)));
        (self.store).update(format!("DELETE {{ {lease} }} WHERE {{ {lease} }}"), 0)
    }

    /// Whether a run's lease shows in the default graph, which is then the union of all graphs.
    pub fn shows_in_default_graph(&self, token: &str) -> Result<bool> {
        self.store.matches(&format!("{} ?until", lease_of(token)))
    }
}

fn lease_of(token: &str) -> String {
    format!("<{RUN_PREFIX}{token}> {LEASE}")
}
