//! Decides which graph a statement goes to, and numbers the graphs of a run.

use crate::statement::Graph;
use crate::{Error, Result};
use foldhash::HashMap;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Which graphs of the input to take, and what to call them.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GraphRules {
    /// The graph for statements that name none.
    pub default: Graph,
    /// Unless this is empty, only these graphs are taken. They go by their names in the input.
    pub only: BTreeSet<Graph>,
    /// New names, by old name. Graphs that get the same name are united.
    pub renames: BTreeMap<Graph, Graph>,
}

impl GraphRules {
    pub(crate) fn check(&self) -> Result<()> {
        let mut targets = self.renames.values().chain([&self.default]);
        match targets.find(|graph| graph.is_reserved()) {
            Some(graph) => Err(Error::Usage(format!(
                "{graph} cannot be published to: names under urn:rdfship: are rdfship's own"
            ))),
            None => Ok(()),
        }
    }

    /// Where the statements of a graph of the input go, if anywhere.
    pub(crate) fn route(&self, written: &Graph) -> Option<Graph> {
        let named = if written.is_default() {
            &self.default
        } else {
            written
        };
        let wanted =
            self.only.is_empty() || self.only.contains(written) || self.only.contains(named);
        let renamed = self.renames.get(written).or(self.renames.get(named));
        // An export of a store carries rdfship's markers, which would be lies anywhere else.
        (wanted && !written.is_reserved()).then(|| renamed.unwrap_or(named).clone())
    }
}

/// The graphs of a run, numbered from 0 as they appear. Clones share the numbers.
#[derive(Clone, Default)]
pub(crate) struct GraphTable(Arc<Mutex<Numbering>>);

#[derive(Default)]
struct Numbering {
    names: Vec<Graph>,
    numbers: HashMap<Graph, u32>,
}

impl GraphTable {
    pub fn number(&self, graph: &Graph) -> u32 {
        let mut table = self.0.lock();
        if let Some(number) = table.numbers.get(graph) {
            return *number;
        }
        let number = table.names.len() as u32;
        table.names.push(graph.clone());
        table.numbers.insert(graph.clone(), number);
        number
    }

    /// The names, by number.
    pub fn names(&self) -> Vec<Graph> {
        self.0.lock().names.clone()
    }

    /// A table that starts with the same numbers and then goes its own way.
    pub fn fork(&self) -> Self {
        let table = self.0.lock();
        Self(Arc::new(Mutex::new(Numbering {
            names: table.names.clone(),
            numbers: table.numbers.clone(),
        })))
    }
}
