//! The commands that start from a snapshot rather than from a dump.

mod forget;
mod rollback;
mod status;
mod verify;

pub use forget::forget;
pub use rollback::rollback;
pub use status::{GraphStatus, TargetStatus, UnfinishedRun, status};
pub use verify::{GraphVerdict, Verdict, verify};

use crate::dataset::{Feed, Intake, Item, Labels};
use crate::deliver::{Connector, Target};
use crate::parse::ReadSummary;
use crate::publish::{DestinationReport, Job, PublishOptions, Session};
use crate::snapshot::{About, Generation, Purpose, Snapshot, StateFolder, View};
use crate::statement::Graph;
use crate::{Error, Resources, Result, diff};
use std::collections::BTreeMap;

type Generations = BTreeMap<Graph, Generation>;

/// The snapshots of a target. If it cannot say who it is, those made under its address.
fn snapshots_of(connector: &dyn Connector, folder: &StateFolder<'_>) -> Result<Vec<About>> {
    let (mut all, address) = (folder.list()?, connector.address());
    match connector
        .connect()
        .and_then(|destination| destination.identity())
    {
        Ok(Some(identity)) => all.retain(|about| about.identity == identity),
        Err(error) if all.iter().all(|about| about.address != address) => return Err(error),
        Ok(None) | Err(_) => all.retain(|about| about.address == address),
    }
    Ok(all)
}

/// The session's snapshot, and its generations of one graph or of all.
fn published<'s>(
    session: &'s Session,
    target: &Target,
    only: Option<&Graph>,
) -> Result<(&'s Snapshot, Generations)> {
    let mut generations = session.generations()?;
    generations.retain(|graph, _| only.is_none_or(|only| only == graph));
    let what = only.map_or(String::new(), |graph| format!("{graph} in "));
    match &session.snapshot {
        Some(snapshot) if !generations.is_empty() => Ok((snapshot, generations)),
        _ => Err(Error::State(format!(
            "there is no snapshot of {what}{target}. Check --state; `rdfship status` lists those that there are"
        ))),
    }
}

/// Pushes the statements of these generations that `wanted` accepts, given their graph's
/// generation and their line number.
fn push_statements(
    feed: &mut Feed<'_>,
    snapshot: &Snapshot,
    generations: &Generations,
    wanted: impl Fn(&Generation, u64) -> bool,
    resources: &Resources,
) -> Result<()> {
    if let Some((graph, _)) = generations.iter().find(|(_, g)| g.contents.is_none()) {
        return Err(Error::State(format!(
            "{graph} was published with --no-snapshot or subject by subject, so its statements are \
             not known here"
        )));
    }
    let (graphs, generations): (Vec<_>, Vec<_>) = generations
        .iter()
        .map(|(name, g)| (name.clone(), g))
        .unzip();
    let view = View::new(
        snapshot,
        generations.iter().map(|g| g.contents.as_ref()).collect(),
    );
    let wanted = |item: &Item| wanted(generations[item.graph as usize], view.line_of(item));
    feed.push_picks(
        &diff::pick(&view, wanted, resources)?,
        || view.reader(),
        &graphs,
    )
}

/// Publishes to these graphs what `push` takes from the snapshot.
fn republish(
    session: &mut Session,
    generations: &Generations,
    push: impl FnOnce(&mut Feed<'_>, &Snapshot) -> Result<()>,
    (purpose, options): (Purpose, &PublishOptions),
    line: &mut DestinationReport,
    resources: &Resources,
) -> Result<()> {
    let snapshot = session.establish()?;
    // The labels are canonical already.
    let intake = Intake::new(snapshot.key().clone(), Labels::AsWritten);
    for graph in generations.keys() {
        intake.graphs.number(graph);
    }
    let mut feed = Feed::new(&intake, resources);
    push(&mut feed, snapshot)?;
    let job = Job {
        dataset: &feed.finish()?,
        intake: &intake,
        input: &ReadSummary::default(),
        options,
        purpose,
        resources,
    };
    job.update(session, line, &mut None)
}
