//! Reads a graph by SELECT, page after page, from a store that limits the rows of a result.

use super::Store;
use super::client::{Row, Value};
use super::spelling::XSD;
use crate::statement::{Graph, triple};
use crate::{Error, Result};
use std::hash::{BuildHasher, RandomState};

const PAGE_ROWS: u64 = 10_000;

pub(super) struct Pages {
    lexical_form: &'static str,
    /// Binds `?s ?p ?o`.
    pattern: String,
    offset: u64,
    total: u64,
    /// Sorting would cost a pass over the graph for each page, so the pages rely on the store's own
    /// order. To notice if that shifts, each page starts with the last row of the one before.
    last_row: Option<u64>,
    hasher: RandomState,
}

impl Pages {
    pub fn new(lexical_form: &'static str, pattern: String, total: u64) -> Self {
        Self {
            lexical_form,
            pattern,
            offset: 0,
            total,
            last_row: None,
            hasher: RandomState::new(),
        }
    }

    /// Appends the next page as N-Quads, and returns the number of its statements.
    pub fn next(&mut self, store: &Store, graph: &Graph, out: &mut Vec<u8>) -> Result<u64> {
        if self.offset >= self.total {
            return Ok(0);
        }
        let query = format!(
            "SELECT ?s ?p ?o (IF(isLiteral(?o) && DATATYPE(?o) IN (<{XSD}double>, <{XSD}float>), {}, \"\") AS ?exact) \
             {{ {{ SELECT ?s ?p ?o {{ {} }} LIMIT {PAGE_ROWS} OFFSET {} }} }}",
            self.lexical_form,
            self.pattern,
            self.offset.saturating_sub(1),
        );
        let mut count = 0;
        for (index, row) in store.select(&query, self.total)?.iter().enumerate() {
            let statement = statement(row, store).ok_or_else(|| {
                Error::Destination(format!("a row of the export of {graph} is incomplete"))
            })?;
            let hash = self.hasher.hash_one(&statement);
            match self.last_row.replace(hash) {
                Some(last) if index == 0 && last != hash => {
                    return Err(Error::Input(format!(
                        "{graph} changed while it was being read. Try again while nobody writes to it"
                    )));
                }
                Some(_) if index == 0 => {}
                _ => {
                    triple::push_line(out, statement.as_bytes(), graph.term());
                    count += 1;
                }
            }
        }
        self.offset += count;
        Ok(count)
    }
}

fn statement(row: &Row, store: &Store) -> Option<String> {
    let exact = row.get("exact").map(|exact| exact.value.as_str());
    let [subject, predicate] = ["s", "p"].map(|name| row.get(name).map(|v| term(v, None, store)));
    let object = term(
        row.get("o")?,
        exact.filter(|exact| !exact.is_empty()),
        store,
    );
    Some(format!("{} {} {object}", subject?, predicate?))
}

fn term(value: &Value, exact: Option<&str>, store: &Store) -> String {
    match value.kind.as_str() {
        "uri" => format!("<{}>", value.value),
        "bnode" => format!("_:b{}", hex::encode(&value.value)),
        _ => {
            let quoted =
                oxrdf::LiteralRef::new_simple_literal(exact.unwrap_or(&value.value)).to_string();
            match (&value.language, &value.datatype) {
                (Some(language), _) => format!("{quoted}@{language}"),
                (None, Some(datatype)) => {
                    (store.dialect.repair)(&quoted[1..quoted.len() - 1], datatype)
                        .unwrap_or_else(|| format!("{quoted}^^<{datatype}>"))
                }
                (None, None) => quoted,
            }
        }
    }
}
