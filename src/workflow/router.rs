//! Chooses and renames graphs. No text is copied: a block gets other names, or a shorter list.

use crate::statement::{Block, Graph, Statement};
use crate::{GraphRules, Result};

pub(super) enum Router {
    Rules(GraphRules),
    /// Puts everything in the default graph.
    Union,
}

impl Default for Router {
    fn default() -> Self {
        Self::Rules(GraphRules::default())
    }
}

impl Router {
    /// The graph that the statements of `graph` go to, if they are taken.
    pub fn route(&self, graph: &Graph) -> Option<Graph> {
        match self {
            Self::Rules(rules) => rules.route(graph),
            Self::Union => Some(Graph::DEFAULT),
        }
    }

    pub fn route_block(
        &self,
        block: &Block<'_>,
        pass_on: impl FnOnce(&Block<'_>) -> Result<()>,
    ) -> Result<()> {
        let route = |term: &String| Some(self.route(&Graph::from_term(term))?.term().to_owned());
        let routes: Vec<_> = block.graphs.iter().map(route).collect();
        let taken: Vec<_>;
        let statements = if routes.contains(&None) {
            let is_taken = |it: &&Statement| routes[it.graph as usize].is_some();
            taken = block.statements.iter().filter(is_taken).copied().collect();
            &taken
        } else {
            block.statements
        };
        let graphs: Vec<_> = routes.into_iter().map(Option::unwrap_or_default).collect();
        pass_on(&Block {
            statements,
            graphs: &graphs,
            ..*block
        })
    }
}
