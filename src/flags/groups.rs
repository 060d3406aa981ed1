//! The groups of flags that the publishing commands share.

use crate::{
    Addresses, BlankNodes, Compression, Graph, GraphRules, MaxDelete, PublishOptions, StoreOptions,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Graphs and blank nodes")]
pub struct GraphFlags {
    #[command(flatten)]
    routing: RoutingFlags,
    /// Keep blank nodes, or give each an IRI that depends only on the statements around it
    #[arg(long, value_name = "HOW")]
    blank_nodes: Option<BlankNodeChoice>,
    /// What those IRIs start with, before /.well-known/genid/ [default: https://rdfship.invalid]
    #[arg(long, value_name = "IRI")]
    skolem_base: Option<String>,
}

#[derive(clap::Args)]
pub struct RoutingFlags {
    /// The graph for statements that name none [default: the default graph]
    #[arg(long, value_name = "IRI")]
    graph: Option<Graph>,
    /// Take only this graph of the input; `default` is the default graph. May be repeated
    #[arg(long, value_name = "IRI")]
    from_graph: Vec<Graph>,
    /// Rename a graph on the way. May be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = parse_renaming)]
    map_graph: Vec<(Graph, Graph)>,
}

impl RoutingFlags {
    pub fn rules(self) -> GraphRules {
        GraphRules {
            default: self.graph.unwrap_or_default(),
            only: self.from_graph.into_iter().collect(),
            renames: self.map_graph.into_iter().collect(),
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BlankNodeChoice {
    Keep,
    Skolemize,
}

/// An IRI may hold `=` too, so the one that counts is the only one with a name on both sides.
fn parse_renaming(text: &str) -> Result<(Graph, Graph), String> {
    let name = |text: &str| {
        let bare = text
            .strip_prefix('<')
            .and_then(|text| text.strip_suffix('>'));
        bare.unwrap_or(text).parse().ok()
    };
    let mut readings = (text.match_indices('='))
        .filter_map(|(at, _)| name(&text[..at]).zip(name(&text[at + 1..])));
    match (readings.next(), readings.next()) {
        (Some(renaming), None) => Ok(renaming),
        (Some(_), Some(_)) => {
            Err("it is unclear which = divides the names; write <OLD>=<NEW>".into())
        }
        (None, _) => Err("expected OLD=NEW, each an absolute IRI or the word default".into()),
    }
}

impl GraphFlags {
    pub fn apply(self, options: &mut PublishOptions) {
        options.graphs = self.routing.rules();
        options.skolem_base = self.skolem_base;
        options.blank_nodes = self.blank_nodes.map(|choice| match choice {
            BlankNodeChoice::Keep => BlankNodes::Keep,
            BlankNodeChoice::Skolemize => BlankNodes::Skolemize,
        });
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Committing")]
pub struct CommitFlags {
    /// Go in bounded steps straight into the target: not atomic, but of any size
    #[arg(long)]
    batch: bool,
    /// The most statements that one atomic commit may remove and insert [default: by store]
    #[arg(long, value_name = "N")]
    commit_limit: Option<u64>,
    /// Refuse to remove more than this from any graph
    #[arg(long, value_name = "N|N%")]
    max_delete: Option<MaxDelete>,
}

impl CommitFlags {
    pub fn options(&self) -> PublishOptions {
        PublishOptions {
            batch: self.batch,
            commit_limit: self.commit_limit,
            max_delete: self.max_delete,
            ..PublishOptions::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Graph stores")]
pub struct StoreFlags {
    /// Log in as this user, with the password in RDFSHIP_PASSWORD. A bearer token goes in RDFSHIP_TOKEN
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The SPARQL query endpoint, or `none`
    #[arg(long, value_name = "URL")]
    query_url: Option<String>,
    /// The SPARQL Update endpoint, or `none`
    #[arg(long, value_name = "URL")]
    update_url: Option<String>,
    /// The Graph Store Protocol endpoint, or `none`
    #[arg(long, value_name = "URL")]
    store_url: Option<String>,
    /// The product, where neither its address nor its replies show it
    #[arg(long, value_name = "NAME")]
    store_kind: Option<String>,
}

impl StoreFlags {
    pub fn addresses(self, addresses: &Addresses) -> Addresses {
        let mut addresses = addresses.clone();
        let store = &mut addresses.store;
        (store.user, store.kind) = (self.user, self.store_kind);
        (store.query_url, store.update_url, store.store_url) =
            (self.query_url, self.update_url, self.store_url);
        addresses
    }
}

#[derive(clap::Args)]
pub struct TargetFlags {
    #[command(flatten)]
    store: StoreFlags,
    /// Keep no markers in the store's graph <urn:rdfship:state>
    #[arg(long, help_heading = "Graph stores")]
    no_marker: bool,
    /// Before a delta, read and check all of a graph that has at most this many statements
    #[arg(long, value_name = "N|all", default_value_t = StoreOptions::default().audit_limit, value_parser = parse_limit, help_heading = "Graph stores")]
    audit_limit: u64,
    /// Take over a graph from a dead run without waiting for its lease to end
    #[arg(long, help_heading = "Graph stores")]
    break_lock: bool,
    /// Compress new patch files
    #[arg(long, value_name = "HOW", help_heading = "Patches")]
    compress: Option<CompressionChoice>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CompressionChoice {
    Gz,
    Zst,
}

fn parse_limit(text: &str) -> Result<u64, String> {
    match text {
        "all" => Ok(u64::MAX),
        number => number
            .parse()
            .map_err(|_| "expected a number, or all".into()),
    }
}

impl TargetFlags {
    pub fn addresses(self, addresses: &Addresses) -> Addresses {
        let mut addresses = self.store.addresses(addresses);
        addresses.store_options.marker = !self.no_marker;
        addresses.store_options.audit_limit = self.audit_limit;
        addresses.triplydb_options.audit_limit = self.audit_limit;
        addresses.store_options.break_lock = self.break_lock;
        addresses.compression = self.compress.map(|choice| match choice {
            CompressionChoice::Gz => Compression::Gzip,
            CompressionChoice::Zst => Compression::Zstd,
        });
        addresses
    }
}
