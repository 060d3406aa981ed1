//! Compares all that a destination holds with what it should hold, by value.

use crate::dataset::{Dataset, Feed, Fetch, Intake, Key, Labels, Pick};
use crate::deliver::{BlankNodeSupport, Destination};
use crate::diff::{self, Absent};
use crate::sort::Sorted;
use crate::statement::Graph;
use crate::{Resources, Result};

const EXAMPLES: usize = 5;

/// How a graph differs from what was expected.
#[derive(Debug, Clone, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Differences {
    /// The expected statements that the graph lacks.
    pub missing: u64,
    /// The statements that it holds besides.
    pub unexpected: u64,
    /// The first few missing ones, with literals in the spelling in which they were compared.
    pub first_missing: Vec<String>,
    /// The first few unexpected ones, likewise.
    pub first_unexpected: Vec<String>,
}

impl Differences {
    /// Whether the graph is as expected.
    pub fn is_empty(&self) -> bool {
        self.missing + self.unexpected == 0
    }
}

/// The differences of each graph from the statements that `expected` pushes.
pub(crate) fn compare(
    destination: &dyn Destination,
    graphs: &[Graph],
    expected: impl FnOnce(&mut Feed<'_>) -> Result<()>,
    resources: &Resources,
) -> Result<Vec<Differences>> {
    let resources = &resources.divided_by(2);
    let mut intake = intake_for(destination, Key::random()?);
    intake.respell = destination.abilities().respell;
    for graph in graphs {
        intake.graphs.number(graph);
    }
    let mut feed = Feed::new(&intake, resources);
    expected(&mut feed)?;
    let expected = feed.finish()?;
    let held = destination.read(graphs, &intake, resources)?;

    let diff = diff::compare(
        &expected.items,
        &held.items,
        graphs.len(),
        Absent::Removed,
        resources,
    )?;
    let missing = examples(&expected, &diff.removed, graphs.len(), resources)?;
    let unexpected = examples(&held, &diff.added, graphs.len(), resources)?;
    let differences = diff.graphs.iter().zip(missing).zip(unexpected);
    Ok(differences
        .map(|((diff, first_missing), first_unexpected)| Differences {
            missing: diff.removed.total(),
            unexpected: diff.added.total(),
            first_missing,
            first_unexpected,
        })
        .collect())
}

/// How to read a destination so that its blank nodes compare with those that were sent.
pub(crate) fn intake_for(destination: &dyn Destination, key: Key) -> Intake {
    let labels = match destination.abilities().blank_nodes {
        BlankNodeSupport::Labelled | BlankNodeSupport::None => Labels::AsWritten,
        BlankNodeSupport::Anonymous { .. } => Labels::Canonical,
    };
    Intake::new(key, labels)
}

fn examples(
    dataset: &Dataset,
    picks: &Sorted<Pick>,
    graphs: usize,
    resources: &Resources,
) -> Result<Vec<Vec<String>>> {
    let (mut examples, mut reader) = (vec![Vec::new(); graphs], dataset.reader());
    for portion in picks.portions(resources) {
        for pick in portion? {
            let examples = &mut examples[pick.0.graph as usize];
            if examples.len() < EXAMPLES {
                reader.fetch(&[pick], |_, triple| {
                    examples.push(crate::statement::triple::excerpt(triple));
                    Ok(())
                })?;
            }
        }
    }
    Ok(examples)
}
