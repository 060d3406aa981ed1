//! What reading found.

use crate::Position;
use std::collections::BTreeMap;

/// How many examples of each kind a summary keeps.
pub(super) const EXAMPLES: usize = 5;

/// What reading found.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct ReadSummary {
    /// The statements that were accepted, duplicates included.
    pub read: u64,
    /// The errors that were passed over.
    pub rejected: u64,
    /// The terms that fit the grammar, but not RFC 3987 or BCP 47. They pass unchanged.
    pub doubtful: u64,
    /// The entities with different ids, deleted ones included.
    pub entities: u64,
    /// How many of the statements came from entities.
    #[serde(skip)]
    pub(crate) from_entities: u64,
    /// The first few errors that were passed over.
    pub first_rejected: Vec<Remark>,
    /// The first few doubtful terms.
    pub first_doubtful: Vec<Remark>,
    /// The files in folders that were not read, because their names give no format.
    pub ignored_files: Vec<String>,
    /// The prefixes of the options, then those that the input declares. The first one counts.
    #[serde(skip)]
    pub prefixes: BTreeMap<String, String>,
}

/// Something that is wrong with the input, but did not stop the run.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Remark {
    /// Where it is.
    #[serde(flatten)]
    pub position: Position,
    /// What is wrong.
    pub message: String,
}

impl ReadSummary {
    /// Adds what a later read found.
    pub(crate) fn add(&mut self, later: &Self) {
        self.read += later.read;
        self.rejected += later.rejected;
        self.doubtful += later.doubtful;
        self.entities += later.entities;
        self.from_entities += later.from_entities;
        for (first, more) in [
            (&mut self.first_rejected, &later.first_rejected),
            (&mut self.first_doubtful, &later.first_doubtful),
        ] {
            first.extend(more.iter().take(EXAMPLES - first.len()).cloned());
        }
        self.ignored_files.extend_from_slice(&later.ignored_files);
        for (name, iri) in &later.prefixes {
            self.prefixes.entry(name.clone()).or_insert(iri.clone());
        }
    }

    /// What the user should know. A warning lists its examples on further, indented lines.
    pub fn warnings(&self) -> Vec<String> {
        let describe = |remarks: &[Remark]| -> Vec<String> {
            let line = |remark: &Remark| format!("{}: {}", remark.position, remark.message);
            remarks.iter().map(line).collect()
        };
        let warnings = [
            warning(
                self.rejected,
                ("invalid statement", "skipped"),
                &describe(&self.first_rejected),
            ),
            warning(
                self.doubtful,
                ("doubtful term", "kept as written (--strict refuses these)"),
                &describe(&self.first_doubtful),
            ),
            warning(
                self.ignored_files.len() as u64,
                ("file", "without an RDF extension not read"),
                &self.ignored_files,
            ),
        ];
        warnings.into_iter().flatten().collect()
    }
}

fn warning(count: u64, (noun, fate): (&str, &str), examples: &[String]) -> Option<String> {
    let plural = if count == 1 { "" } else { "s" };
    let shown = &examples[..examples.len().min(EXAMPLES)];
    let mut text = format!("{count} {noun}{plural} {fate}:\n  {}", shown.join("\n  "));
    if count > shown.len() as u64 {
        text += &format!("\n  and {} more", count - shown.len() as u64);
    }
    (count > 0).then_some(text)
}
