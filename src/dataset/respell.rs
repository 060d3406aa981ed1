//! Rewrites the typed literals of a block, so that statements compare by value.

use crate::statement::{Block, Span, Statement};
use memchr::{memchr, memrchr};

/// Gives the one spelling, as an N-Triples term, that stands for a lexical form and a datatype IRI;
/// or nothing, if the literal is to stay as it is.
pub(crate) type Respell = fn(lexical: &str, datatype: &str) -> Option<String>;

/// Appends `triple`, its typed literal respelt.
pub(crate) fn push_respelt(out: &mut Vec<u8>, triple: &[u8], respell: Respell) {
    let respelt = || {
        let (open, close) = (memchr(b'"', triple)?, memrchr(b'"', triple)?);
        let datatype = triple[close..].strip_prefix(b"\"^^<")?;
        let (datatype, rest) = datatype.split_at(memchr(b'>', datatype)?);
        let lexical = str::from_utf8(&triple[open + 1..close]).ok()?;
        let literal = respell(lexical, str::from_utf8(datatype).ok()?)?;
        Some([&triple[..open], literal.as_bytes(), &rest[1..]].concat())
    };
    out.extend_from_slice(respelt().as_deref().unwrap_or(triple));
}

/// The buffers of a rewritten block.
#[derive(Default)]
pub(super) struct Respelt {
    text: Vec<u8>,
    statements: Vec<Statement>,
}

impl Respelt {
    pub fn of<'a>(&'a mut self, block: &Block<'a>, respell: Respell) -> Block<'a> {
        self.text.clear();
        self.statements.clear();
        for statement in block.statements {
            let start = self.text.len();
            push_respelt(&mut self.text, block.triple(statement), respell);
            let triple = Span {
                start: start as u32,
                len: (self.text.len() - start) as u32,
            };
            self.text.push(b'\n');
            self.statements.push(Statement {
                triple,
                written: triple,
                rebuilt: false,
                ..*statement
            });
        }
        Block {
            text: &self.text,
            rebuilt: &[],
            origin: None,
            statements: &self.statements,
            ..*block
        }
    }
}
