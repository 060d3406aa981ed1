//! Real graph stores on loopback. `scripts/test` installs them.

use super::proxy::plain_client;
use reqwest::blocking::Client;
use serde_json::Value;
use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const USER: &str = "loader";
pub const PASSWORD: &str = "s3cret-w0rd";

const VIRTUOSO_SETUP: &str = "
DB.DBA.USER_CREATE('loader', 's3cret-w0rd');
GRANT SPARQL_UPDATE TO \"loader\";
DB.DBA.VHOST_DEFINE(lpath=>'/sparql-basic', ppath=>'/!sparql/', is_dav=>1, vsp_user=>'dba', opts=>vector('noinherit',1), auth_fn=>'DB.DBA.HP_AUTH_SPARQL_USER', realm=>'SPARQL', sec=>'basic');
DB.DBA.VHOST_DEFINE(lpath=>'/sparql-graph-crud-basic', ppath=>'/!sparql-graph-crud/', is_dav=>1, vsp_user=>'dba', opts=>vector('noinherit',1,'exec_as_get',1), auth_fn=>'DB.DBA.HP_AUTH_SPARQL_USER', realm=>'SPARQL', sec=>'basic');
";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Oxigraph,
    Virtuoso,
}

/// A running store, which ends with this value.
pub struct Store {
    pub product: Product,
    /// Such as `http://127.0.0.1:1234`.
    pub origin: String,
    client: Client,
    server: Child,
    _folder: TempDir,
}

impl Drop for Store {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

/// One that no other test has been given, and below those that the system hands out by itself.
fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 20) as u16 * 1000;
    let mut ports = std::iter::repeat_with(|| first + NEXT.fetch_add(1, SeqCst));
    ports
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

impl Store {
    pub fn start(product: Product) -> Self {
        Self::start_with(product, "")
    }

    /// `settings` are Oxigraph's flags, or lines that continue Virtuoso's `[Parameters]`.
    pub fn start_with(product: Product, settings: &str) -> Self {
        // Another process may take a port between our finding it and the server's binding it.
        let started = (0..3).find_map(|_| Self::try_start(product, settings));
        started.expect("the store does not start")
    }

    fn try_start(product: Product, settings: &str) -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let [http, sql] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
        let mut command = match product {
            Product::Oxigraph => Command::new("oxigraph"),
            Product::Virtuoso => Command::new("virtuoso-t"),
        };
        match product {
            Product::Oxigraph => {
                command.args(["serve", "--location", ".", "--bind", &http]);
                command.args(settings.split_whitespace());
            }
            Product::Virtuoso => {
                let ini = format!(
                    "[Database]\nDatabaseFile = v.db\nErrorLogFile = v.log\nLockFile = v.lck\n\
                     TransactionFile = v.trx\nxa_persistent_file = v.pxa\nTempStorage = Temp\n\
                     [Temp]\nDatabaseFile = temp.db\nTransactionFile = temp.trx\n\
                     [HTTPServer]\nServerPort = {http}\nServerThreads = 20\nMaxKeepAlives = 20\n\
                     [Parameters]\nServerPort = {sql}\nDisableUnixSocket = 1\nNumberOfBuffers = 20000\n\
                     MaxDirtyBuffers = 15000\n{settings}\n"
                );
                fs::write(folder.path().join("virtuoso.ini"), ini).unwrap();
                fs::write(folder.path().join("setup.sql"), VIRTUOSO_SETUP).unwrap();
                command.arg("+foreground");
            }
        }
        let command = command
            .current_dir(&folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut store = Self {
            product,
            origin: format!("http://{http}"),
            client: plain_client(),
            server: command
                .spawn()
                .expect("run scripts/test, which installs the stores"),
            _folder: folder,
        };
        let deadline = Instant::now() + Duration::from_secs(120);
        while store.client.get(&store.origin).send().is_err() {
            if store.server.try_wait().unwrap().is_some() || Instant::now() > deadline {
                return None;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        if product == Product::Virtuoso {
            let mut isql = Command::new("isql-vt");
            let isql = isql
                .args([&sql, "dba", "dba", "setup.sql"])
                .current_dir(&store._folder);
            isql.output().unwrap().status.success().then_some(())?;
        }
        Some(store)
    }

    /// The path that tests give to the command.
    pub fn path(&self) -> &'static str {
        match self.product {
            Product::Oxigraph => "/store",
            Product::Virtuoso => "/sparql-graph-crud-auth",
        }
    }

    fn post(&self, paths: [&str; 2], content_type: &str, accept: &str, body: &str) -> String {
        let path = paths[usize::from(self.product == Product::Virtuoso)];
        let request = (self.client.post(format!("{}{path}", self.origin)))
            .basic_auth(USER, Some(PASSWORD))
            .header("content-type", content_type)
            .header("accept", accept);
        let reply = request.body(body.to_owned()).send().unwrap();
        let (status, text) = (reply.status(), reply.text().unwrap());
        assert!(status.is_success(), "{status}: {text}");
        text
    }

    fn query(&self, query: &str, accept: &str) -> String {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("query", query)
            .finish();
        self.post(
            ["/query", "/sparql-basic"],
            "application/x-www-form-urlencoded",
            accept,
            &form,
        )
    }

    /// The values of `?x`.
    pub fn select(&self, query: &str) -> Vec<String> {
        let results: Value =
            serde_json::from_str(&self.query(query, "application/sparql-results+json")).unwrap();
        let rows = results["results"]["bindings"].as_array().unwrap();
        rows.iter()
            .map(|row| row["x"]["value"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn update(&self, update: &str) {
        self.post(
            ["/update", "/sparql-basic"],
            "application/sparql-update",
            "*/*",
            update,
        );
    }

    /// Adds Turtle to a graph, whose IRI needs no escaping.
    pub fn load(&self, graph: &str, turtle: &str) {
        let paths =
            ["/store", "/sparql-graph-crud-basic"].map(|path| format!("{path}?graph={graph}"));
        self.post([&paths[0], &paths[1]], "text/turtle", "*/*", turtle);
    }

    pub fn count(&self, graph: &str) -> u64 {
        let query = format!("SELECT (COUNT(*) AS ?x) {{ {} }}", all_in(graph));
        self.select(&query)[0].parse().unwrap()
    }

    /// A graph as N-Triples. The empty name is the default graph.
    pub fn export(&self, graph: &str) -> String {
        let query = format!("CONSTRUCT {{ ?s ?p ?o }} WHERE {{ {} }}", all_in(graph));
        self.query(&query, "application/n-triples")
    }

    /// What runs have left behind: staging graphs, seals and leases.
    pub fn leftovers(&self) -> Vec<String> {
        let each_graph = if self.product == Product::Oxigraph {
            ""
        } else {
            "?s ?p ?o"
        };
        let mut found = self.select(&format!(
            "SELECT DISTINCT ?x {{ GRAPH ?x {{ {each_graph} }} }}"
        ));
        found.retain(|graph| graph.starts_with("urn:rdfship:") && graph != "urn:rdfship:state");
        let records = self.select("SELECT ?x { GRAPH <urn:rdfship:state> { ?s ?x ?o } }");
        found.extend(
            records
                .into_iter()
                .filter(|p| p != "urn:rdfship:id" && p != "urn:rdfship:version"),
        );
        found
    }
}

fn all_in(graph: &str) -> String {
    match graph {
        "" => "?s ?p ?o".to_owned(),
        graph => format!("GRAPH <{graph}> {{ ?s ?p ?o }}"),
    }
}
