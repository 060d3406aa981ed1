//! `ship:Filter`. No text is copied: a block gets a shorter list.

use super::undecided::{Anchored, Undecided};
use crate::Result;
use crate::statement::{Block, Graph, Statement, triple};

/// Its parameters. A statement must pass all that are given.
#[derive(clap::Args)]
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
    /// The statements that pass for certain. Those that depend on a blank node go to `undecided`.
    pub fn sift(&self, block: &Block<'_>, undecided: &mut Undecided) -> Result<Vec<Statement>> {
        let graphs = block.graphs.iter().map(|term| Graph::from_term(term));
        let graphs: Vec<_> = (graphs.map(|it| (self.graph_passes(&it), it.is_blank()))).collect();
        let mut kept = Vec::with_capacity(block.statements.len());
        let mut anchored = Anchored::default();
        for statement in block.statements {
            let (graph_passes, graph_is_blank) = graphs[statement.graph as usize];
            let (triple, object) = (block.triple(statement), statement.object as usize);
            let has_blank_node = statement.blank || graph_is_blank;
            if !(graph_passes && self.triple_passes(triple, object)) {
                if has_blank_node {
                    undecided.cut(&triple[object..])?;
                }
            } else if !has_blank_node || undecided.admit(block, statement, &mut anchored)? {
                kept.push(*statement);
            }
        }
        Ok(kept)
    }

    /// The lines of a roll of entities whose subjects pass.
    pub fn sift_entities(&self, roll: &[u8]) -> Vec<u8> {
        let lines = roll.split_inclusive(|&byte| byte == b'\n');
        let kept = lines.filter(|line| self.subject_passes(&line[1..]));
        kept.flatten().copied().collect()
    }

    pub fn graph_passes(&self, graph: &Graph) -> bool {
        passes(&self.keep_graph, &self.drop_graph, |it| it == graph)
    }

    /// Whether a blank node that nothing refers to stays. It has no prefix to be kept by.
    pub fn keeps_loose_nodes(&self) -> bool {
        self.keep_subject_prefix.is_empty()
    }

    #[inline]
    fn triple_passes(&self, triple: &[u8], object: usize) -> bool {
        // A predicate has only one `<`, so a match from the end is the whole of it.
        let head = &triple[..object - 1];
        passes(&self.keep_predicate, &self.drop_predicate, |it| {
            head.ends_with(it.as_bytes())
        }) && self.subject_passes(head)
            && !self.quotes_dropped(&triple[object..])
    }

    /// A blank node shares the fate of what refers to it.
    #[inline]
    fn subject_passes(&self, text: &[u8]) -> bool {
        passes(&self.keep_subject_prefix, &self.drop_subject_prefix, |it| {
            text.starts_with(it.as_bytes())
        }) || text.starts_with(b"_")
    }

    /// Whether a triple term would give away what a `drop` parameter names.
    #[inline]
    fn quotes_dropped(&self, mut object: &[u8]) -> bool {
        while let Some(quoted) = object.strip_prefix(b"<<( ") {
            let [subject, predicate, inner] = triple::terms(quoted);
            if (self.drop_predicate.iter()).any(|it| predicate == it.as_bytes())
                || (self.drop_subject_prefix.iter()).any(|it| subject.starts_with(it.as_bytes()))
            {
                return true;
            }
            object = inner;
        }
        false
    }
}
