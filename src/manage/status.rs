//! What was published where and when.

use crate::deliver::Target;
use crate::snapshot::{About, Access, StateFolder};
use crate::statement::Graph;
use crate::{Error, Resources, Result};
use jiff::Timestamp;
use serde::Serialize;
use std::time::SystemTime;

/// What the state folder knows of one target.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TargetStatus {
    /// The address under which it was last published to.
    pub to: String,
    /// In the order of their names.
    pub graphs: Vec<GraphStatus>,
    /// Whether a run holds its lock now.
    pub running: bool,
    /// A run that has started and not ended.
    pub unfinished: Option<UnfinishedRun>,
    /// Why the snapshot cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// The last publish to one graph.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GraphStatus {
    /// Its name in the destination.
    pub graph: Graph,
    /// The statements in the snapshot.
    pub statements: u64,
    /// The time of the commit.
    #[serde(serialize_with = "as_rfc_3339")]
    pub published_at: SystemTime,
    /// Whether the snapshot has all of the graph, and not only what was added to it.
    pub exact: bool,
    /// Whether only a digest was kept.
    pub digest_only: bool,
    /// Whether the last change can be undone.
    pub can_roll_back: bool,
    /// Why the next publish will send everything.
    pub doubt: Option<String>,
}

/// A run that the next publish will finish or withdraw.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnfinishedRun {
    /// When it began to upload.
    #[serde(serialize_with = "as_rfc_3339")]
    pub started_at: SystemTime,
    /// Whether it goes in steps.
    pub batch: bool,
    /// Whether it may have changed live graphs.
    pub committing: bool,
    /// The graphs that it has not committed.
    pub graphs: Vec<Graph>,
}

fn system_time(time: Timestamp) -> SystemTime {
    time.try_into().unwrap_or(SystemTime::UNIX_EPOCH)
}

fn as_rfc_3339<S: serde::Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    (Timestamp::try_from(*time).map_err(serde::ser::Error::custom)?).serialize(serializer)
}

/// The state of one target, or of all, the most recently published first. It takes no lock.
pub fn status(target: Option<&Target>, resources: &Resources) -> Result<Vec<TargetStatus>> {
    let folder = StateFolder::new(resources);
    let targets = match target {
        Some(target) => super::snapshots_of(target.connector()?, &folder)?,
        None => folder.list()?,
    };
    let status = |about: About| {
        let mut status = TargetStatus {
            to: about.address.clone(),
            graphs: Vec::new(),
            running: folder.is_locked(&about),
            unfinished: None,
            error: None,
        };
        status.error = read(&folder, &about, &mut status).err();
        status
    };
    Ok(targets.into_iter().map(status).collect())
}

fn read(folder: &StateFolder<'_>, about: &About, status: &mut TargetStatus) -> Result<()> {
    let Some(snapshot) = folder.open(about, Access::Read)? else {
        return Ok(());
    };
    for (graph, generation) in snapshot.generations()? {
        status.graphs.push(GraphStatus {
            graph,
            statements: generation.statements.total(),
            published_at: system_time(generation.published_at),
            exact: generation.exact,
            digest_only: generation.contents.is_none(),
            can_roll_back: generation.contents.is_some_and(|c| c.last_change.is_some()),
            doubt: generation.doubt,
        });
    }
    let graphs = snapshot
        .shipments()?
        .into_iter()
        .map(|shipment| shipment.graph);
    status.unfinished = snapshot.intent()?.map(|intent| UnfinishedRun {
        started_at: system_time(intent.started_at),
        batch: intent.batch,
        committing: intent.irrevocable,
        graphs: graphs.collect(),
    });
    Ok(())
}
