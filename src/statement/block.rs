//! What the parsers hand on: a few thousand statements, borrowed from the input where possible.

use crate::Result;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

/// Takes blocks on a parser's thread. Each thread has its own sink.
pub(crate) trait BlockSink: Send {
    /// Blocks come in any order, and only once their statements are certain.
    fn take(&mut self, block: &Block<'_>) -> Result<()>;

    /// Comes before each chunk of a run that has entities and nothing else, whose sequence numbers
    /// count from 0 without gaps. A chunk that will give no block has its number here.
    fn expect_only_entities(&mut self, _empty_sequence: Option<u64>) -> Result<()> {
        Ok(())
    }

    /// Takes the ids of some entities, which may have no statements. Each is a line with `+`, or
    /// `-` if the entity is deleted, and the subject. No subject comes twice in a run.
    /// Their statements follow, entity by entity, in one block with the same sequence number.
    fn take_entities(&mut self, _sequence: u64, _roll: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// Consecutive statements of one source.
///
/// Blank node labels are unique across the run: equal labels are the same node.
pub(crate) struct Block<'a> {
    /// Unique in the run, and rising in the order of the input. There may be gaps.
    pub sequence: u64,
    /// The text that the statements came from, or, for formats that are not line-based,
    /// their triples one after another, each followed by a line end.
    pub text: &'a [u8],
    /// The triples of the lines of `text` that are not canonical as they stand.
    pub rebuilt: &'a [u8],
    /// Where `text` can be read again, which saves spooling it.
    pub origin: Option<Origin<'a>>,
    pub statements: &'a [Statement],
    /// The graph names of this block as canonical terms. The empty name is the default graph.
    pub graphs: &'a [String],
}

impl<'a> Block<'a> {
    /// The canonical triple of one of this block's statements.
    #[inline]
    pub fn triple(&self, statement: &Statement) -> &'a [u8] {
        let text = if statement.rebuilt {
            self.rebuilt
        } else {
            self.text
        };
        &text[statement.triple.range()]
    }
}

/// One statement of a block.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Statement {
    /// The triple, in the block's `rebuilt` or else in its `text`.
    pub triple: Span,
    /// The same as `triple`, or, for a rebuilt statement, its whole line in `text`.
    pub written: Span,
    /// Where the object starts, counted from the start of the triple.
    pub object: u32,
    /// An index into the block's `graphs`.
    pub graph: u32,
    pub rebuilt: bool,
    /// Whether the triple holds a blank node, inside a triple term or not.
    pub blank: bool,
}

/// A range of bytes in a block.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The place of a block's text in a plain file.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub file: &'a Arc<InputFile>,
    pub offset: u64,
}

/// A large plain file that stays open for the run, as it was when it was opened.
#[derive(Debug)]
pub(crate) struct InputFile {
    pub name: String,
    pub file: File,
    pub len: u64,
    pub modified: SystemTime,
}

impl InputFile {
    /// Fails if the file was written to since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        let now = (self.file.metadata()).and_then(|now| Ok((now.len(), now.modified()?)));
        match now {
            Ok(now) if now == (self.len, self.modified) => Ok(()),
            _ => Err(self.changed()),
        }
    }

    pub fn changed(&self) -> crate::Error {
        crate::Error::Input(format!(
            "{} changed while it was being read. Run again when it is complete; \
             a dump is best written under another name and then renamed",
            self.name
        ))
    }
}
