//! One stream, as all the workers that parse its chunks see it.

use super::terms::Labels;
use super::turtle;
use crate::source::Format;
use crate::statement::InputFile;
use parking_lot::Mutex;
use std::sync::Arc;

pub(super) struct Document {
    pub name: String,
    pub rules: Rules,
    pub file: Option<Arc<InputFile>>,
    /// Whether blocks point into `file`, which then stays open for the whole run.
    pub is_origin: bool,
    /// How much output a Turtle chunk may give before some of it is handed on.
    pub batch_size: usize,
    /// The Turtle prefixes and base that were last confirmed: the guess for chunks to come.
    pub context: Mutex<Arc<turtle::Context>>,
}

/// What a parser needs to know besides its text.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rules {
    pub format: Format,
    pub labels: Labels,
    pub strict: bool,
    pub skip_invalid: bool,
}

impl Rules {
    pub fn is_terse(&self) -> bool {
        matches!(self.format, Format::Turtle | Format::TriG)
    }

    pub fn has_graphs(&self) -> bool {
        !matches!(self.format, Format::NTriples | Format::Turtle)
    }
}
