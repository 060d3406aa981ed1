//! A whole job in one Turtle file, in the LarKC workflow vocabulary.
//!
//! A workflow adds nothing to the pipeline but a fork between parsing and fingerprinting: each block
//! passes through the plugins on the thread that parsed it.
//!
//! ```
//! use rdfship::workflow::{Emitter, Plugins, Workflow, oxrdf::Quad};
//! use rdfship::{Addresses, Resources};
//!
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! std::fs::write(folder.join("dump.ttl"), "<urn:a> <urn:p> 1, <urn:b> .")?;
//! std::fs::write(folder.join("flow.ttl"), r#"
//!     @prefix larkc: <http://larkc.eu/schema#> .
//!     @prefix ship: <urn:rdfship:> .
//!     _:in a ship:Source ; larkc:hasParameter [ ship:from "dump.ttl" ] ; larkc:connectsTo _:links .
//!     _:links a <urn:example:Links> ; larkc:connectsTo _:out .
//!     _:out a ship:Publish ; larkc:hasParameter [ ship:to "links.nt" ] .
//! "#)?;
//!
//! let mut plugins = Plugins::default();
//! plugins.add_transform("urn:example:Links", &[], |_| {
//!     Ok(|quad: Quad, out: &mut Emitter<'_>| match quad.object.is_literal() {
//!         true => Ok(()),
//!         false => out.emit(&quad),
//!     })
//! });
//! let workflow = Workflow::load(&folder.join("flow.ttl"), &plugins, &Addresses::default())?;
//! let report = workflow.plan(None)?.run(&Resources::default())?;
//! assert_eq!(report.distinct, Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtin;
mod description;
mod endpoints;
mod filter;
mod flow;
mod load;
mod orphans;
mod parameters;
mod plan;
mod plugins;
mod race;
mod router;
mod run;
mod serve;
mod undecided;

pub use oxrdf;
pub use parameters::Parameters;
pub use plan::Plan;
pub use plugins::{Emitter, Plugins, Transform};
pub use serve::Server;

use crate::Addresses;
use plugins::Kind;

/// A workflow whose plugins, parameters and links have been checked.
pub struct Workflow {
    /// Each after all its inputs.
    nodes: Vec<Node>,
    paths: Vec<Path>,
    endpoints: Vec<Endpoint>,
    /// Its relative paths start at the workflow's file.
    addresses: Addresses,
}

/// A plugin. Others refer to it by its place in the workflow.
struct Node {
    name: String,
    type_name: String,
    kind: Kind,
    parameters: Parameters,
    inputs: Vec<usize>,
    /// How many inputs it waits for, unless all.
    waits_for: Option<usize>,
    splittable: bool,
}

struct Path {
    name: String,
    inputs: Vec<usize>,
    outputs: Vec<usize>,
    /// The plugins between those, in the workflow's order.
    nodes: Vec<usize>,
}

struct Endpoint {
    name: String,
    takes_queries: bool,
    path: usize,
}
