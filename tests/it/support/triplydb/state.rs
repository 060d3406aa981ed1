//! What the stand-in holds, and the ways in which it can misbehave.

use super::call::{Refusal, not_found};
use bytes::Bytes;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

#[derive(Default)]
pub struct State {
    pub url: String,
    pub token: String,
    pub quirks: Quirks,
    /// By `account/name`, as are queries and stories.
    pub datasets: BTreeMap<String, Dataset>,
    pub queries: BTreeMap<String, Query>,
    pub stories: BTreeMap<String, Value>,
    /// By the path that serves them.
    pub images: BTreeMap<String, Bytes>,
    pub uploads: BTreeMap<String, Upload>,
    /// The bytes of all request bodies.
    pub received: u64,
    /// The bytes of all request lines and headers.
    pub received_heads: u64,
    /// Method and path of each request that may change something.
    pub writes: Vec<String>,
}

#[derive(Default, Clone)]
pub struct Quirks {
    pub sparql_update: bool,
    /// Says that SPARQL Update is on, and refuses it.
    pub update_forbidden: bool,
    /// Takes smaller SPARQL requests than usual.
    pub update_limit: Option<usize>,
    /// Stores integers without sign and leading zeros.
    pub respells: bool,
    /// Forgets an upload as soon as it is complete.
    pub forgets_uploads: bool,
    /// Leaves the last statement out of every download.
    pub cuts_downloads: bool,
    /// Jobs stay at `indexing` while this is set.
    pub holds_jobs: bool,
    pub next_job: Option<JobFault>,
    pub services_fail: bool,
    /// Refuses every write whose path or JSON body has one of these in it.
    pub refuses: Vec<&'static str>,
}

#[derive(Clone, Copy)]
pub enum JobFault {
    Fail,
    Cancel,
    SkipFile,
    /// Finishes, but loses a statement of each graph.
    LoseStatement,
}

#[derive(Default, Clone)]
pub struct Dataset {
    /// Its metadata, as the API shows it.
    pub fields: Value,
    pub graphs: BTreeMap<String, Graph>,
    pub prefixes: BTreeMap<String, String>,
    pub jobs: BTreeMap<String, Job>,
    pub services: BTreeMap<String, Value>,
    pub assets: BTreeMap<String, Asset>,
}

#[derive(Default, Clone)]
pub struct Graph {
    pub id: String,
    pub uploaded_at: String,
    /// In N-Triples, without the dot.
    pub triples: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Job {
    pub fields: Value,
    /// Id, name and content.
    pub files: Vec<(String, String, Bytes)>,
}

#[derive(Clone)]
pub struct Asset {
    pub id: String,
    /// Id, time and content.
    pub versions: Vec<(String, String, Bytes)>,
}

pub struct Query {
    pub fields: Value,
    pub versions: Vec<Value>,
}

pub struct Upload {
    pub metadata: BTreeMap<String, String>,
    pub cookie: Option<String>,
    pub length: usize,
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl State {
    pub fn dataset(&mut self, path: &str) -> &mut Dataset {
        self.datasets.get_mut(path).expect("the dataset exists")
    }

    pub(super) fn find(&mut self, path: &str) -> Result<&mut Dataset, Refusal> {
        self.datasets.get_mut(path).ok_or_else(not_found)
    }
}

impl Dataset {
    /// Sorted N-Quads lines.
    pub fn quads(&self) -> Vec<String> {
        let mut quads: Vec<_> = (self.graphs.iter())
            .flat_map(|(name, graph)| graph.triples.iter().map(move |t| format!("{t} <{name}> .")))
            .collect();
        quads.sort();
        quads
    }

    /// Notes a change to the graphs.
    pub fn touch(&mut self) {
        self.fields["lastGraphsUpdateTime"] = json!(now());
        (self.services.values_mut()).for_each(|service| service["outOfSync"] = json!(true));
    }
}

static COUNTER: AtomicU64 = AtomicU64::new(1);

pub fn new_id() -> String {
    format!(
        "{:08x}{:016x}",
        COUNTER.fetch_add(1, SeqCst),
        fastrand::u64(..)
    )
}

/// A clock that never shows the same time twice.
pub fn now() -> String {
    let milliseconds = 1_700_000_000_000 + COUNTER.fetch_add(1, SeqCst) as i64;
    let time = jiff::Timestamp::from_millisecond(milliseconds).expect("a time in range");
    format!("{time:.3}")
}
