//! The default way: stage every graph, check what arrived, and only then commit.

use super::commit::Commit;
use super::ledger::{VERSION, WINDOW, subject};
use super::run::Run;
use super::upload::{Action, Flow, Uploader};
use crate::Error;
use crate::deliver::Setback;
use crate::progress::Unit;
use crate::snapshot::Clear;
use crate::store::sparql::{IS_TYPED, within};

/// How often a staging graph is filled anew because its count is wrong.
const REFILLS: u32 = 1;

/// One staging graph.
struct Stage<'a> {
    flow: Flow<'a>,
    /// Under this name the journal has how often it was started anew.
    name: String,
    attempt: u32,
    mergeable: u64,
}

pub(super) fn deliver(run: &Run<'_>, pending: &[usize]) -> Result<(), Setback> {
    let progress = &run.delivery.resources.progress;
    let staged = stage(run, pending)?;
    progress.begin("committing", Unit::Statements, None);
    run.delivery.point_of_no_return()?;
    for window in staged.chunks(WINDOW) {
        run.seal(&window.iter().map(|commit| commit.index).collect::<Vec<_>>())?;
        run.commit(window)?;
    }
    Ok(())
}

fn stage(run: &Run<'_>, pending: &[usize]) -> Result<Vec<Commit>, Setback> {
    let uploader = Uploader::new(run);
    let mut refills = 0;
    loop {
        let stages = pending.iter().map(|index| stages(run, *index));
        let stages: Vec<_> = stages.collect::<Result<_, _>>()?;
        let all = || stages.iter().flatten().flatten();
        uploader.upload(&all().map(|stage| &stage.flow).collect::<Vec<_>>())?;

        let graphs: Vec<_> = all().map(|stage| &stage.flow.graph).collect();
        let total = all().map(|stage| stage.flow.statements.total()).sum();
        let mut complete = true;
        for (stage, count) in all().zip(run.store.sizes(&graphs, total)?) {
            let Some(shortfall) = run.target.check_count(
                &stage.flow.graph,
                count,
                stage.flow.statements,
                stage.mergeable,
                true,
            )?
            else {
                continue;
            };
            if refills == REFILLS {
                return Err(Setback::for_good(Error::Destination(format!(
                    "an upload for {} did not arrive whole: {shortfall}. The graph is as it was",
                    run.shipment(stage.flow.shipment).graph
                ))));
            }
            tracing::warn!("uploading again: {shortfall}");
            run.delivery
                .snapshot
                .record_durably(&stage.name, &(stage.attempt + 1))?;
            complete = false;
        }
        if complete {
            let commit = |(index, [removals, additions]): (&usize, &[Option<Stage<'_>>; 2])| {
                let shipment = run.shipment(*index);
                let graph =
                    |stage: &Option<Stage<'_>>| stage.as_ref().map(|s| s.flow.graph.clone());
                let cleared = match shipment.clear {
                    Clear::Nothing | Clear::Nested { .. } => 0,
                    Clear::BlankNodes | Clear::Everything => shipment.before.count.unwrap_or(0),
                };
                let list = |stage: &Stage<'_>| run.list_nested(*index, &stage.flow.graph);
                Ok(Commit {
                    index: *index,
                    clear: shipment.clear,
                    nested: removals.as_ref().map_or(Ok(None), list)?,
                    removals: graph(removals),
                    additions: graph(additions),
                    size: cleared + shipment.removals().total() + shipment.insertions().total(),
                })
            };
            return pending.iter().zip(&stages).map(commit).collect();
        }
        refills += 1;
    }
}

/// Follows a commit in a store that keeps old spellings. Only a second transaction can replace
/// those, so each such value is missing for a moment.
pub(super) fn replace_old_spellings(run: &Run<'_>, index: usize) -> Result<(), Error> {
    let (shipment, journal) = (run.shipment(index), run.delivery.snapshot);
    let removed_any = shipment.removals().typed() > 0
        || shipment.clear == Clear::Everything && shipment.before.count != Some(0);
    let affected =
        run.store.dialect.keeps_old_spelling && removed_any && !run.delivery.intent.batch;
    let ([_, Some(additions)], Some(ledger), true) = (stages(run, index)?, &run.ledger, affected)
    else {
        return Ok(());
    };
    let (size, begun) = (
        shipment.insertions().total(),
        format!("{}-respelling", additions.name),
    );
    let staged = within(
        &additions.flow.graph,
        &format!("?s ?p ?o FILTER({IS_TYPED})"),
    );
    let (live, held) = (
        within(&shipment.graph, "?s ?p ?o"),
        within(&shipment.graph, "?s ?p ?held"),
    );
    // With `=`, the optimiser would put one variable for the other.
    let is_respelt = "?o <= ?held && ?o >= ?held && \
         CONCAT(STR(DATATYPE(?o)), STR(?o)) != CONCAT(STR(DATATYPE(?held)), STR(?held))";
    // A join may start from the live graph. And inside IF, these comparisons hold for a blank node.
    let outdated = format!("{staged} FILTER EXISTS {{ {held} FILTER({is_respelt}) }}");
    let guard = ledger.pattern(&format!(
        "{} {VERSION} \"{}\"",
        subject(&shipment.graph),
        run.token
    ));
    if journal.recall::<bool>(&begun)?.is_none() {
        if run.store.count(&outdated, size)? == 0 {
            return Ok(());
        }
        journal.record_durably(&begun, &true)?;
    }
    (run.store).update(
        format!("DELETE {{ {live} }} WHERE {{ {guard} {outdated} }}"),
        size,
    )?;
    let lacking = format!("{staged} FILTER NOT EXISTS {{ {live} }}");
    Ok((run.store).update(
        format!("INSERT {{ {live} }} WHERE {{ {guard} {lacking} }}"),
        size,
    )?)
}

/// The removals and the additions of a shipment, where it has any.
fn stages<'a>(run: &Run<'a>, index: usize) -> Result<[Option<Stage<'a>>; 2], Error> {
    let shipment = run.shipment(index);
    let stage = |role: &str, action, mergeable| {
        let mut flow = Flow::of(run, index, action);
        if flow.statements.total() == 0 {
            return Ok(None);
        }
        let name = format!("{}-{role}", run.name_of(index));
        let attempt = run.delivery.snapshot.recall(&name)?.unwrap_or(0);
        (flow.graph, flow.action) = (
            run.staging_graph(&format!("{name}-{attempt}")),
            Action::Insert,
        );
        Ok::<_, Error>(Some(Stage {
            flow,
            name,
            attempt,
            mergeable,
        }))
    };
    Ok([
        stage("out", Action::Delete, shipment.mergeable_before)?,
        stage("in", Action::Insert, shipment.next.mergeable())?,
    ])
}
