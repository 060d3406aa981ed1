//! Drops statements and renames graphs. No text is copied: a block gets a shorter list.

use crate::statement::{Block, Graph, Statement};
use crate::{GraphRules, Result};

/// The parameters of `ship:Filter`. A statement must pass all that are given.
#[derive(Default, clap::Args)]
pub(super) struct Filter {
    #[arg(long)]
    keep_graph: Vec<Graph>,
    #[arg(long)]
    drop_graph: Vec<Graph>,
    #[arg(long, value_parser = term)]
    keep_predicate: Vec<String>,
    #[arg(long, value_parser = term)]
    drop_predicate: Vec<String>,
    #[arg(long, value_parser = start_of_term)]
    keep_subject_prefix: Vec<String>,
    #[arg(long, value_parser = start_of_term)]
    drop_subject_prefix: Vec<String>,
}

fn start_of_term(iri: &str) -> Result<String, &'static str> {
    let named = Graph::named(iri).map(|_| format!("<{iri}"));
    named.map_err(|_| "expected an absolute IRI")
}

fn term(iri: &str) -> Result<String, &'static str> {
    Ok(start_of_term(iri)? + ">")
}

#[inline]
fn passes<T>(keep: &[T], drop: &[T], matches: impl Fn(&T) -> bool) -> bool {
    (keep.is_empty() || keep.iter().any(&matches)) && !drop.iter().any(matches)
}

impl Filter {
    fn looks_at_triples(&self) -> bool {
        let lists = [
            &self.keep_predicate,
            &self.drop_predicate,
            &self.keep_subject_prefix,
            &self.drop_subject_prefix,
        ];
        lists.iter().any(|list| !list.is_empty())
    }

    #[inline]
    fn passes(&self, triple: &[u8], object: usize) -> bool {
        // A predicate has only one `<`, so a match from the end is the whole of it.
        let head = &triple[..object - 1];
        passes(&self.keep_predicate, &self.drop_predicate, |it| {
            head.ends_with(it.as_bytes())
        }) && self.subject_passes(head)
    }

    #[inline]
    fn subject_passes(&self, text: &[u8]) -> bool {
        passes(&self.keep_subject_prefix, &self.drop_subject_prefix, |it| {
            text.starts_with(it.as_bytes())
        })
    }
}

#[derive(Default)]
pub(super) struct Sieve {
    pub rules: GraphRules,
    pub filter: Filter,
    /// Puts everything in the default graph.
    pub unites_graphs: bool,
}

impl Sieve {
    /// The graph that the statements of `graph` go to, if they pass.
    pub fn route(&self, graph: &Graph) -> Option<Graph> {
        let graph = self.rules.route(graph)?;
        let passes = passes(&self.filter.keep_graph, &self.filter.drop_graph, |it| {
            *it == graph
        });
        passes.then_some(if self.unites_graphs {
            Graph::DEFAULT
        } else {
            graph
        })
    }

    /// The lines of a roll of entities whose subjects pass.
    pub fn sift_entities(&self, roll: &[u8]) -> Vec<u8> {
        let lines = roll.split_inclusive(|&byte| byte == b'\n');
        lines
            .filter(|line| self.filter.subject_passes(&line[1..]))
            .flatten()
            .copied()
            .collect()
    }

    pub fn sift(
        &self,
        block: &Block<'_>,
        pass_on: impl FnOnce(&Block<'_>) -> Result<()>,
    ) -> Result<()> {
        let route = |term: &String| Some(self.route(&Graph::from_term(term))?.term().to_owned());
        let routes: Vec<_> = block.graphs.iter().map(route).collect();
        let by_triple = self.filter.looks_at_triples();
        let is_kept = |statement: &&Statement| {
            routes[statement.graph as usize].is_some()
                && (!by_triple
                    || (self.filter).passes(block.triple(statement), statement.object as usize))
        };
        let mut kept = Vec::new();
        let statements = if by_triple || routes.contains(&None) {
            kept.reserve(block.statements.len());
            kept.extend(block.statements.iter().filter(is_kept));
            &kept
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
