//! Undoes the last change, by publishing the generation before it.

use super::{published, push_statements, republish};
use crate::dataset::Feed;
use crate::deliver::Target;
use crate::publish::{DestinationReport, Failure, Mode, PublishOptions, Report, Session};
use crate::snapshot::{Generation, LastChange, Purpose, Snapshot};
use crate::statement::Graph;
use crate::{Error, Resources, Result};

/// Undoes the last publish that changed something in the target, or in one of its graphs.
/// That is itself a publish, so a second rollback brings the change back.
///
/// Of the options, those about committing and guards apply.
pub fn rollback(
    target: &Target,
    graph: Option<&Graph>,
    options: &PublishOptions,
    resources: &Resources,
) -> Result<Report, Failure> {
    let mut line = DestinationReport::new(target);
    line.error = undo(target, graph, options, &mut line, resources).err();
    Report::of(line, options).into_result(None)
}

fn last_change(generation: &Generation) -> Option<LastChange> {
    generation.contents.as_ref()?.last_change
}

fn undo(
    target: &Target,
    graph: Option<&Graph>,
    options: &PublishOptions,
    line: &mut DestinationReport,
    resources: &Resources,
) -> Result<()> {
    let mut session = Session::open(target, options.access(), resources)?;
    // Running an interrupted rollback again must finish it, not undo it.
    let finishing = session.is_finishing(Purpose::Rollback)?;
    if session.settle(false, line)? && finishing {
        return Ok(());
    }
    line.graphs.clear();

    let (_, mut generations) = published(&session, target, graph)?;
    let changed =
        |g: &Generation| last_change(g).is_none_or(|c| c.added > 0 || !c.removed.is_empty());
    generations.retain(|_, generation| changed(generation));
    let newest = generations
        .values()
        .max_by_key(|generation| generation.published_at);
    let version = newest.map(|generation| generation.version.clone());
    let version = version.ok_or_else(|| Error::Refused("there is no change to undo".into()))?;
    generations.retain(|_, generation| generation.version == version);
    if let Some((graph, _)) = generations.iter().find(|(_, g)| last_change(g).is_none()) {
        return Err(Error::Refused(format!(
            "what {graph} held before its last publish is unknown, as there was no exact snapshot \
             of it. Publish the earlier dump with --overwrite"
        )));
    }

    let was_there_before = |generation: &Generation, line: u64| {
        let lines = generation
            .contents
            .as_ref()
            .map_or(0, |contents| contents.lines());
        line < lines - last_change(generation).map_or(0, |change| change.added)
    };
    let push = |feed: &mut Feed<'_>, snapshot: &Snapshot| {
        push_statements(feed, snapshot, &generations, was_there_before, resources)?;
        for (graph, generation) in &generations {
            let removed = last_change(generation)
                .map(|change| change.removed)
                .unwrap_or_default();
            snapshot.for_each_line(&removed, |triple| feed.push(graph, triple))?;
        }
        Ok(())
    };
    let mut options = options.clone();
    options.mode = Mode::Overwrite;
    republish(
        &mut session,
        &generations,
        push,
        (Purpose::Rollback, &options),
        line,
        resources,
    )
}
