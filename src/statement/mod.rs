//! The one currency between stages: statements as canonical N-Triples text, in blocks.
//!
//! A *triple* is `subject predicate object` in the canonical form of RDF 1.2 N-Triples, with
//! single spaces and without graph, dot or line end. Equal statements have equal bytes.

mod block;
mod builder;
mod graph;
pub(crate) mod triple;

pub(crate) use block::{Block, BlockSink, InputFile, Origin, Span, Statement};
pub(crate) use builder::BlockBuilder;
pub use graph::Graph;
