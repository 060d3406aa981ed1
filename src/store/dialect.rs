//! What is known of each product: its endpoints and its traps. Nothing else names a product.

use super::spelling;
use crate::dataset::Respell;
use crate::{Error, Result};

/// The ends of the paths of three endpoints that belong together.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    pub query: &'static str,
    pub update: &'static str,
    /// The Graph Store Protocol.
    pub store: Option<&'static str>,
}

const fn layout(query: &'static str, update: &'static str, store: &'static str) -> Layout {
    Layout {
        query,
        update,
        store: Some(store),
    }
}

/// How to read a whole graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Export {
    /// One CONSTRUCT.
    Whole,
    /// SELECT, page by page, with this expression for the exact text of the floating-point `?o`.
    Pages { lexical_form: &'static str },
}

#[derive(Debug)]
pub(crate) struct Dialect {
    pub name: &'static str,
    /// Found, in lower case, in the `Server` header or in a header's name.
    pub(super) signature: Option<&'static str>,
    /// A part of the path that only this product has.
    pub(super) path_mark: Option<&'static str>,
    pub(super) layouts: &'static [Layout],
    /// The layout to move to when there are credentials, if the first one ignores them.
    pub(super) authenticated: Option<Layout>,
    /// False where the default graph is the union of all graphs, or cannot be written to.
    /// Where this depends on settings, it is also probed.
    pub default_graph: bool,
    pub commit_limit: u64,
    /// The most statements to commit without staging. That takes `delete_data`, and a store that
    /// runs a whole request as one transaction.
    pub inline_limit: u64,
    /// Whether a write costs far more than a look-up, and the more the larger its transaction.
    /// A swap then leaves alone what stays, and a large staging graph is emptied in steps.
    pub costly_writes: bool,
    /// Whether a join may start from a huge graph, because the store's statistics lag behind a load.
    pub(super) misorders_joins: bool,
    pub uploads_in_flight: usize,
    /// Whether `DELETE DATA` removes whatever literal was uploaded.
    pub delete_data: bool,
    /// Whether a typed literal can differ from a second upload of itself, or from its own export.
    /// It is then removed along with all others of its subject and predicate.
    pub unreliable_literals: bool,
    /// Whether a literal keeps its datatype and spelling when one transaction replaces it by an equal
    /// value, such as `1` by `true`.
    pub keeps_old_spelling: bool,
    /// Whether a gzip body is worth a probe.
    pub gzip: bool,
    /// Whether a PUT replaces a graph in one transaction.
    pub atomic_put: bool,
    /// The most statements and bytes in one `INSERT DATA` or `DELETE DATA`.
    pub update_size: (usize, usize),
    /// The most bytes in an upload that cannot be split.
    pub largest_request: u64,
    pub export: Export,
    /// Whether a blank node has the same label in every reply.
    pub(super) stable_labels: bool,
    /// The quickest pattern that binds `?g` to every named graph.
    pub(super) each_graph: &'static str,
    pub respell: Respell,
    /// Turns a literal as the store gives it into valid RDF, where it is not.
    pub(super) repair: Respell,
    /// The store's own graphs: those that start with one of these.
    pub system_graphs: &'static [&'static str],
}

/// The careful defaults.
pub(super) const UNKNOWN: Dialect = Dialect {
    name: "unknown",
    signature: None,
    path_mark: None,
    layouts: &[Layout {
        query: "/query",
        update: "/update",
        store: None,
    }],
    authenticated: None,
    default_graph: true,
    commit_limit: 2_000_000,
    inline_limit: 0,
    costly_writes: false,
    misorders_joins: false,
    uploads_in_flight: 2,
    delete_data: false,
    unreliable_literals: false,
    keeps_old_spelling: false,
    gzip: true,
    atomic_put: true,
    update_size: (2000, 1 << 20),
    largest_request: 24 << 20,
    export: Export::Whole,
    stable_labels: false,
    each_graph: "GRAPH ?g { ?s ?p ?o }",
    respell: spelling::by_value,
    repair: |_, _| None,
    system_graphs: VIRTUOSO_GRAPHS,
};

const VIRTUOSO_GRAPHS: &[&str] = &[
    "http://www.openlinksw.com/schemas/",
    "http://www.w3.org/ns/ldp#",
    "http://www.w3.org/2002/07/owl#",
    "http://localuriqaserver/",
    "http://localhost:8890/DAV",
    "http://localhost:8890/sparql",
    "urn:activitystreams-owl:map",
    "urn:core:services:",
    "virtrdf",
];

const RDF4J_LAYOUT: Layout = layout("", "/statements", "/rdf-graphs/service");

pub(super) const KNOWN: &[Dialect] = &[
    Dialect {
        name: "oxigraph",
        signature: Some("oxigraph"),
        layouts: &[layout("/query", "/update", "/store")],
        commit_limit: 5_000_000,
        inline_limit: 40_000,
        costly_writes: true,
        uploads_in_flight: 4,
        delete_data: true,
        update_size: (10_000, 4 << 20),
        largest_request: 64 << 20,
        each_graph: "GRAPH ?g {}",
        stable_labels: true,
        system_graphs: &[],
        ..UNKNOWN
    },
    Dialect {
        name: "virtuoso",
        signature: Some("virtuoso"),
        path_mark: Some("/sparql-graph-crud"),
        layouts: &[
            layout("/sparql", "/sparql", "/sparql-graph-crud"),
            layout("/sparql-auth", "/sparql-auth", "/sparql-graph-crud-auth"),
            layout("/sparql-basic", "/sparql-basic", "/sparql-graph-crud-basic"),
        ],
        authenticated: Some(layout(
            "/sparql-auth",
            "/sparql-auth",
            "/sparql-graph-crud-auth",
        )),
        default_graph: false,
        // An insertion takes about 62 bytes of a transaction's log, which may have 50 MB by default.
        commit_limit: 700_000,
        misorders_joins: true,
        uploads_in_flight: 4,
        unreliable_literals: true,
        keeps_old_spelling: true,
        // A gzip body is refused, or taken as empty.
        gzip: false,
        atomic_put: false,
        // CONSTRUCT is cut short without a sign, and gives doubles six digits.
        export: Export::Pages {
            lexical_form: r#"IF(bif:isdouble(?o), bif:sprintf("%.17g", ?o), STR(?o))"#,
        },
        stable_labels: true,
        respell: spelling::as_virtuoso_merges,
        repair: spelling::repair_virtuoso,
        ..UNKNOWN
    },
    Dialect {
        name: "fuseki",
        signature: Some("fuseki"),
        layouts: &[
            layout("/query", "/update", "/data"),
            layout("/sparql", "/update", "/data"),
            layout("", "", ""),
        ],
        // It has one writer at a time; the second request only hides the round trip.
        uploads_in_flight: 2,
        delete_data: true,
        system_graphs: &["urn:x-arq:"],
        ..UNKNOWN
    },
    Dialect {
        name: "graphdb",
        signature: Some("graphdb"),
        layouts: &[RDF4J_LAYOUT],
        default_graph: false,
        delete_data: true,
        system_graphs: &["http://www.ontotext.com/", "http://rdf4j.org/schema/"],
        ..UNKNOWN
    },
    Dialect {
        name: "rdf4j",
        path_mark: Some("/repositories/"),
        layouts: &[RDF4J_LAYOUT],
        default_graph: false,
        delete_data: true,
        system_graphs: &["http://rdf4j.org/schema/"],
        ..UNKNOWN
    },
    Dialect {
        name: "qlever",
        signature: Some("qlever"),
        layouts: &[layout("", "", "")],
        default_graph: false,
        uploads_in_flight: 1,
        delete_data: true,
        gzip: false,
        atomic_put: false,
        system_graphs: &["http://qlever.cs.uni-freiburg.de/builtin-functions/"],
        ..UNKNOWN
    },
    Dialect {
        name: "stardog",
        signature: Some("stardog"),
        layouts: &[layout("/query", "/update", "")],
        delete_data: true,
        system_graphs: &["tag:stardog:"],
        ..UNKNOWN
    },
    Dialect {
        name: "blazegraph",
        path_mark: Some("/blazegraph/"),
        // Its DELETE has a meaning of its own, so it must never get a Graph Store request.
        layouts: &[Layout {
            query: "/sparql",
            update: "/sparql",
            store: None,
        }],
        default_graph: false,
        delete_data: true,
        gzip: false,
        system_graphs: &["http://www.bigdata.com/rdf#"],
        ..UNKNOWN
    },
    Dialect {
        name: "neptune",
        path_mark: Some(".neptune.amazonaws.com"),
        layouts: &[layout("/sparql", "/sparql", "/sparql/gsp/")],
        default_graph: false,
        uploads_in_flight: 1,
        delete_data: true,
        system_graphs: &["http://aws.amazon.com/neptune/vocab/"],
        ..UNKNOWN
    },
];

/// In a reply of any status: the same request may succeed later.
pub(super) const PASSING_FAULTS: &[&str] = &[
    "Transaction deadlock",
    "ConcurrentModificationException",
    "timed out",
    "Resource temporarily unavailable",
];

/// In a refusal: the request was too much for one transaction or one parse.
pub(super) const TOO_LARGE: &[&str] = &["SR325", "memory exhausted", "StackOverflowError"];

/// At the end of a 2xx reply to a write: it failed after the status was sent.
pub(super) const LATE_FAILURES: &[&str] = &["\"detailedMessage\""];

impl Dialect {
    /// Joins two patterns under a condition, starting from `few`. Only `many` binds `variable`.
    /// The condition must not compare values, which Virtuoso does differently inside IF.
    pub fn look_up(&self, few: &str, many: &str, variable: &str, condition: &str) -> String {
        if !self.misorders_joins {
            return format!("{few} {many} FILTER({condition})");
        }
        // OPTIONAL fixes the order. With a bare BOUND it would become a plain join again.
        format!("{few} OPTIONAL {{ {many} }} FILTER(IF(BOUND({variable}), {condition}, false))")
    }

    pub(super) fn named(name: &str) -> Result<&'static Self> {
        let all = || KNOWN.iter().chain([&UNKNOWN]);
        let found = all().find(|dialect| dialect.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let names: Vec<_> = all().map(|dialect| dialect.name).collect();
            Error::Usage(format!(
                "{name} is no kind of store; use one of {}",
                names.join(", ")
            ))
        })
    }
}
