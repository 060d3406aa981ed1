//! Entities: JSON objects and table rows that each describe one subject.
//!
//! Of two entities with one id the later wins, so none can be handed on before all ids are known.
//! A first pass cuts the documents into records and looks only at their ids. The second converts
//! them, on all threads.

mod backlog;
mod framing;
mod json;
mod names;
mod output;
mod table;
mod transit;

pub(super) use backlog::{Backlog, Replay};
pub(super) use json::has_context;

use super::batch::Batch;
use super::document::Rules;
use super::fault::{Fault, Kind, NOT_UTF8, Parsed};
use super::place::Place;
use crate::statement::Span;
use names::Names;
use output::Output;
use std::collections::BTreeMap;
use std::sync::Arc;
use table::Table;

/// How the ids and keys of entities become IRIs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EntityOptions {
    /// What `prefix:name` stands for, by prefix.
    pub prefixes: BTreeMap<String, String>,
    /// What goes before a bare key.
    pub vocab: Option<String>,
    /// The header of a table's ids; by default `_id`.
    pub id_column: Option<String>,
}

/// The predicate that a key or a header stands for, as a canonical term.
pub(crate) fn predicate_of_key(key: &str, options: &super::ReadOptions) -> crate::Result<Vec<u8>> {
    let mut predicate = Vec::new();
    let named = Names::new(options).key(key.as_bytes(), &mut predicate);
    named.map(|()| predicate).map_err(crate::Error::Usage)
}

/// What the records of one document have in common.
struct Layout {
    names: Arc<Names>,
    /// Without one, the records are JSON objects.
    table: Option<Table>,
}

impl Layout {
    /// Appends the subject of the record that starts at `start` and ends with `text`.
    fn subject(&self, text: &[u8], start: usize, out: &mut Vec<u8>) -> Parsed {
        let id = match &self.table {
            Some(table) => table.id(text, start)?,
            None => json::id(text, start)?,
        };
        (self.names.id(&id, out)).map_err(|message| Kind::Invalid.at(start, message))
    }
}

/// The records in a chunk.
pub(super) struct Records {
    layout: Arc<Layout>,
    spans: Vec<Span>,
    /// The indexes of those that a later entity replaces, in order.
    superseded: Vec<u32>,
    /// What is wrong after the last record.
    flaw: Option<(usize, String)>,
}

/// Converts a chunk into `batch`, and gives the place at its end.
pub(super) fn parse(
    text: &[u8],
    offset: u64,
    records: &Records,
    rules: &Rules,
    batch: &mut Batch,
) -> Place {
    batch.clear();
    batch.graphs.number(b"");
    let layout = &*records.layout;
    let is_utf8 = simdutf8::basic::from_utf8(text).is_ok();
    let mut json = json::Converter::new(&layout.names, rules.labels, offset);
    let mut superseded = records.superseded.iter().peekable();
    let mut subject = Vec::new();
    for (span, index) in records.spans.iter().zip(0..) {
        let (start, text) = (span.range().start, &text[..span.range().end]);
        let mut output = Output::new(batch);
        let mut convert = || {
            if !is_utf8 && let Err(error) = str::from_utf8(&text[start..]) {
                return Err(invalid(start + error.valid_up_to(), NOT_UTF8));
            }
            subject.clear();
            layout.subject(text, start, &mut subject)?;
            match &layout.table {
                Some(table) => table.convert(text, start, &subject, &mut output),
                None => json.convert(text, start, &subject, &mut output),
            }
        };
        let outcome = convert();
        let counts = superseded.next_if_eq(&&index).is_none();
        if !(counts && matches!(outcome, Ok(Fate::Present))) {
            output.take_back();
        }
        match outcome {
            Ok(fate) if counts => batch.enrol(&subject, fate == Fate::Present),
            Ok(_) => {}
            Err(fault) => {
                if !batch.reject(fault, &[&text[start..]], rules) {
                    return Place::default();
                }
            }
        }
    }
    batch.error = (records.flaw.clone()).map(|(at, message)| Kind::Fatal.at(at, message));
    Place::after(text)
}

/// What an entity says of its subject.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Present,
    Deleted,
}

#[cold]
fn invalid(at: usize, message: impl Into<std::borrow::Cow<'static, str>>) -> Box<Fault> {
    Kind::Invalid.at(at, message)
}
