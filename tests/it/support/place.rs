//! Any destination with a snapshot, as the behaviour suite sees it.

use super::graphs::{assert_isomorphic, quads};
use super::scratch::{Run, Scratch, change};
use super::stores::{PASSWORD, Product, Store, USER};
use std::collections::BTreeSet;

/// The graph that tests publish to, unless they name another.
pub const GRAPH: &str = "https://example.org/g";

/// What a kind of destination has to show.
pub trait Holder {
    /// A graph as N-Triples.
    fn export(&self, graph: &str) -> String;

    /// What runs have left behind.
    fn leftovers(&self) -> Vec<String> {
        Vec::new()
    }
}

pub struct Place<H> {
    pub scratch: Scratch,
    pub holder: H,
    /// The destination, followed by the flags that it needs.
    pub destination: String,
    /// For every command that commits.
    pub commit_flags: &'static str,
    /// The strategy of a change that removes something.
    pub removing: &'static str,
    /// Whether the holder gives blank nodes back as such.
    pub keeps_blank_nodes: bool,
}

impl<H: Holder> Place<H> {
    pub fn new(holder: H, destination: String) -> Self {
        Self {
            scratch: Scratch::new(),
            holder,
            destination,
            commit_flags: "",
            removing: "delta",
            keeps_blank_nodes: true,
        }
    }

    /// The arguments that publish a file.
    pub fn arguments(&self, file: &str, flags: &str) -> String {
        format!(
            "publish {file} --graph {GRAPH} {flags} {} --json --to {}",
            self.commit_flags, self.destination
        )
    }

    /// Publishes TriG.
    pub fn try_publish(&self, text: &str, flags: &str) -> Run {
        self.scratch.write("input.trig", text);
        self.scratch.run(&self.arguments("input.trig", flags))
    }

    /// Publishes TriG, expects success, and returns the change.
    #[track_caller]
    pub fn publish(&self, text: &str, flags: &str) -> String {
        change(&self.try_publish(text, flags).expect(0).json())
    }

    /// Runs a command that takes the destination as its argument.
    pub fn manage(&self, command: &str) -> Run {
        self.scratch.run(&format!("{command} {}", self.destination))
    }

    #[track_caller]
    pub fn assert_holds(&self, text: &str) {
        self.assert_graph_holds(GRAPH, text);
    }

    #[track_caller]
    pub fn assert_graph_holds(&self, graph: &str, text: &str) {
        let held = self.holder.export(graph);
        let held = if self.keeps_blank_nodes {
            held
        } else {
            unskolemize(&held)
        };
        assert_isomorphic(&held, text);
        assert_eq!(self.holder.leftovers(), [""; 0]);
    }
}

/// Turns each skolem IRI in N-Triples back into a blank node.
pub fn unskolemize(text: &str) -> String {
    let word = |word: &str| match word.contains("/.well-known/genid/") {
        true => format!("_:s{} ", hex::encode(word.trim_end())),
        false => word.to_owned(),
    };
    text.split_inclusive([' ', '\t', '\n']).map(word).collect()
}

impl Holder for Store {
    fn export(&self, graph: &str) -> String {
        self.export(graph)
    }

    fn leftovers(&self) -> Vec<String> {
        self.leftovers()
    }
}

impl Place<Store> {
    pub fn store(product: Product) -> Self {
        Self::of_store(Store::start(product))
    }

    pub fn of_store(store: Store) -> Self {
        let origin = store.origin.clone();
        let mut place = Self::new(store, String::new());
        place.reach_through(&origin);
        place.scratch.set("RDFSHIP_PASSWORD", PASSWORD);
        place
    }

    /// Sends all further commands to this origin, such as a proxy's.
    pub fn reach_through(&mut self, origin: &str) {
        self.destination = format!("{origin}{}", self.holder.path());
        if self.holder.product == Product::Virtuoso {
            self.destination += &format!(" --user {USER}");
        }
    }

    pub fn with_flags(mut self, flags: &str) -> Self {
        self.destination += &format!(" {flags}");
        self
    }
}

/// Plays a folder of patches as a consumer would.
pub struct PatchLog(pub std::path::PathBuf);

impl Place<PatchLog> {
    pub fn patches() -> Self {
        let mut place = Self::new(PatchLog("".into()), "patches:log".into());
        place.holder.0 = place.scratch.path("log");
        place
    }
}

impl Holder for PatchLog {
    fn export(&self, graph: &str) -> String {
        let patches = (1..).map_while(|number| {
            std::fs::read_to_string(self.0.join(format!("{number:06}.rdfp"))).ok()
        });
        let mut held = BTreeSet::new();
        for row in patches.collect::<String>().lines() {
            match row.split_at(2) {
                ("A ", line) => drop(held.insert(format!("{line}\n"))),
                ("D ", line) => assert!(held.remove(&format!("{line}\n")), "{row} removes nothing"),
                _ => {}
            }
        }
        let all = quads(&held.into_iter().collect::<String>()).into_iter();
        let own = all.filter(|quad| quad.graph_name.to_string() == format!("<{graph}>"));
        own.map(|quad| format!("{} .\n", oxrdf::Triple::from(quad)))
            .collect()
    }
}
