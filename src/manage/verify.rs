//! Compares a whole target with its snapshot, and makes it match again.

use super::{published, push_statements, republish};
use crate::audit::{self, Differences};
use crate::dataset::Feed;
use crate::deliver::Target;
use crate::publish::{DestinationReport, Mode, PublishOptions, Session};
use crate::snapshot::{Access, Purpose, Snapshot};
use crate::statement::Graph;
use crate::{Resources, Result};
use serde::Serialize;

/// What [`verify`] found.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The target's address.
    pub to: String,
    /// In the order of their names.
    pub graphs: Vec<GraphVerdict>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

/// How one graph differs from its snapshot.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GraphVerdict {
    /// Its name in the destination.
    pub graph: Graph,
    /// The statements in the snapshot.
    pub statements: u64,
    /// As found, before any repair. Where the snapshot is not exact, nothing counts as unexpected.
    #[serde(flatten)]
    pub differences: Differences,
    /// Whether the graph was made to match again.
    pub repaired: bool,
}

impl Verdict {
    /// Whether the target now matches its snapshot.
    pub fn matches(&self) -> bool {
        (self.graphs.iter()).all(|graph| graph.repaired || graph.differences.is_empty())
    }
}

/// Reads one graph or all that were published, and compares them with the snapshot by value.
///
/// With `repair`, a graph that differs is published again from the snapshot, under those options.
pub fn verify(
    target: &Target,
    graph: Option<&Graph>,
    repair: Option<&PublishOptions>,
    resources: &Resources,
) -> Result<Verdict> {
    // The lock keeps a publish from changing either side meanwhile.
    let mut session = Session::open(target, Access::Write, resources)?;
    let mut line = DestinationReport::new(target);
    if repair.is_some() {
        session.settle(false, &mut line)?;
    }
    let (snapshot, mut generations) = published(&session, target, graph)?;
    if snapshot.intent()?.is_some_and(|intent| intent.irrevocable) {
        line.warnings
            .push("a run is unfinished, so the target may be ahead of the snapshot".into());
    }
    let graphs: Vec<_> = generations.keys().cloned().collect();
    let expected =
        |feed: &mut Feed<'_>| push_statements(feed, snapshot, &generations, |_, _| true, resources);
    let found = audit::compare(&*session.destination, &graphs, expected, resources)?;

    let mut verdicts = Vec::new();
    let mut found = found.into_iter();
    generations.retain(|graph, generation| {
        let mut differences = found.next().unwrap_or_default();
        if !generation.exact {
            (differences.unexpected, differences.first_unexpected) = (0, Vec::new());
        }
        let differs = !differences.is_empty();
        verdicts.push(GraphVerdict {
            graph: graph.clone(),
            statements: generation.statements.total(),
            differences,
            repaired: differs && repair.is_some(),
        });
        differs
    });

    if let Some(options) = repair {
        for (exact, mode) in [(true, Mode::Overwrite), (false, Mode::Merge)] {
            let mut wrong = generations.clone();
            wrong.retain(|_, generation| generation.exact == exact);
            let push = |feed: &mut Feed<'_>, snapshot: &Snapshot| {
                push_statements(feed, snapshot, &wrong, |_, _| true, resources)
            };
            let mut options = options.clone();
            (options.mode, options.diff_remote, options.full) = (mode, exact, !exact);
            if !wrong.is_empty() {
                republish(
                    &mut session,
                    &wrong,
                    push,
                    (Purpose::Publish, &options),
                    &mut line,
                    resources,
                )?;
            }
        }
    } else if !generations.is_empty() {
        // Or the next publish would pass its cheaper checks, and build on what is known to be wrong.
        for generation in generations.values_mut() {
            generation.doubt = Some("`rdfship verify` found differences".into());
        }
        snapshot.set_generations(&generations)?;
    }
    Ok(Verdict {
        to: line.to,
        graphs: verdicts,
        warnings: line.warnings,
    })
}
