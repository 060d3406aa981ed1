//! Makes blocks of triples that are canonical already.

use super::{Block, Span, Statement, triple};

const BLOCK_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(crate) struct BlockBuilder {
    text: Vec<u8>,
    statements: Vec<Statement>,
    graphs: Vec<String>,
}

impl BlockBuilder {
    /// `graph` is a canonical term, or empty.
    pub fn push(&mut self, graph: &str, triple: &[u8]) {
        if self.graphs.last().is_none_or(|last| last != graph) {
            self.graphs.push(graph.to_owned());
        }
        let span = Span {
            start: self.text.len() as u32,
            len: triple.len() as u32,
        };
        self.statements.push(Statement {
            triple: span,
            written: span,
            object: triple::object_start(triple) as u32,
            graph: self.graphs.len() as u32 - 1,
            rebuilt: false,
            blank: triple::blank_nodes(triple).next().is_some(),
        });
        self.text.extend_from_slice(triple);
        self.text.push(b'\n');
    }

    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    pub fn text_len(&self) -> usize {
        self.text.len()
    }

    pub fn is_full(&self) -> bool {
        self.text.len() >= BLOCK_BYTES
    }

    pub fn block(&self, sequence: u64) -> Block<'_> {
        Block {
            sequence,
            text: &self.text,
            rebuilt: &[],
            origin: None,
            statements: &self.statements,
            graphs: &self.graphs,
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.statements.clear();
        self.graphs.clear();
    }
}
