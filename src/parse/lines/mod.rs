//! N-Triples and N-Quads. Canonical lines are checked and borrowed; others are rebuilt.

mod canonical;
mod explain;
mod rebuild;

use super::MAX_STATEMENT;
use super::batch::{Batch, span};
use super::document::Rules;
use super::fault::{Kind, too_long};
use super::place::{Place, line_end};
use super::terms::{Labels, Scanner};
use crate::source::Format;
use crate::statement::Statement;
use fearless_simd::dispatch;

/// Parses whole lines into `batch`, and gives the place at their end.
pub(super) fn parse(text: &[u8], rules: &Rules, batch: &mut Batch) -> Place {
    batch.clear();
    if text.len() > MAX_STATEMENT && line_end(text, 0) > MAX_STATEMENT {
        batch.error = Some(Kind::Fatal.at(0, too_long("this line")));
        return Place::default();
    }
    let mut scanner = Scanner::new(text, rules);
    let mut graph = Vec::new();
    let mut is_all_borrowed = true;
    loop {
        if scanner.is_utf8 {
            let at = scanner.at;
            scanner.at = dispatch!(scanner.level, simd => canonical::borrow_lines(simd, text, at, rules, batch));
        }
        if scanner.is_at_end() {
            break;
        }
        is_all_borrowed = false;
        if !rebuild_line(&mut scanner, &mut graph, batch) {
            break;
        }
        scanner.skip_while(|byte| matches!(byte, b'\n' | b'\r'));
    }
    batch.doubts = scanner.doubts;
    if !is_all_borrowed {
        return Place::after(text);
    }
    let line = batch.statements.len() as u64;
    Place { line, column: 0 }
}

/// Takes a line up to its line end, and says whether to go on.
fn rebuild_line(scanner: &mut Scanner<'_>, graph: &mut Vec<u8>, batch: &mut Batch) -> bool {
    let (start, mark, doubts) = (scanner.at, batch.built.len(), scanner.doubts.count);
    match rebuild::line(scanner, &mut batch.built, graph) {
        Ok(None) => true,
        Ok(Some(triple)) => {
            batch.statements.push(Statement {
                triple: span(mark..batch.built.len()),
                written: span(start..scanner.at),
                object: (triple.object - mark) as u32,
                graph: batch.graphs.number(graph),
                rebuilt: true,
                blank: triple.has_blank_node,
            });
            true
        }
        Err(fault) => {
            batch.built.truncate(mark);
            scanner.doubts.truncate(doubts);
            scanner.at = line_end(scanner.text, start);
            let line = &scanner.text[start..scanner.at];
            let fault = explain::explain(fault, line, start, scanner.rules.format);
            batch.reject(fault, &[line], &scanner.rules)
        }
    }
}

/// Appends the canonical triple of one line of N-Triples or N-Quads, if it holds one.
/// Blank node labels are left as they are written.
pub(crate) fn canonical_triple(line: &[u8], out: &mut Vec<u8>) -> bool {
    let rules = Rules {
        format: Format::NQuads,
        labels: Labels::UNIQUE,
        strict: false,
        skip_invalid: false,
    };
    let mark = out.len();
    let triple = rebuild::line(&mut Scanner::new(line, &rules), out, &mut Vec::new());
    let is_triple = matches!(triple, Ok(Some(_)));
    if !is_triple {
        out.truncate(mark);
    }
    is_triple
}
