//! `--batch`: bounded steps straight into the live graphs, which are marked dirty meanwhile.

use super::commit::{Commit, cleared};
use super::run::Run;
use super::upload::{Action, Flow, Uploader};
use crate::Error;
use crate::deliver::Setback;
use crate::progress::Unit;
use crate::store::sparql::within;

/// The statements that one step of clearing removes, unless the store needs smaller ones.
const CLEARING_STEP: u64 = 50_000;
/// Steps in a row that may remove nothing, as seen by a count, before clearing gives up.
const FRUITLESS_ROUNDS: u32 = 3;

pub(super) fn deliver(run: &Run<'_>, pending: &[usize]) -> Result<(), Setback> {
    if pending.is_empty() {
        return Ok(());
    }
    run.delivery.point_of_no_return()?;
    run.seal(pending)?;
    if let Some(ledger) = &run.ledger {
        ledger.mark_sealed(run.token, &run.dirty_marker())?;
    }
    let (filled, emptied) =
        pending.split_at(pending.partition_point(|i| !run.shipment(*i).empties()));
    filled.iter().try_for_each(|index| clear(run, *index))?;

    // All removals end first, since one may take another spelling of its value with it.
    let uploader = Uploader::new(run);
    let upload = |action| {
        let flows: Vec<_> = pending
            .iter()
            .map(|index| Flow::of(run, *index, action))
            .collect();
        uploader.upload(&flows.iter().collect::<Vec<_>>())
    };
    upload(Action::Delete)?;
    run.check_removals(pending)?;
    upload(Action::Insert)?;
    emptied.iter().try_for_each(|index| clear(run, *index))?;
    let mark = |index: &usize| Commit {
        index: *index,
        ..Commit::default()
    };
    run.commit(&pending.iter().map(mark).collect::<Vec<_>>())
}

fn clear(run: &Run<'_>, index: usize) -> Result<(), Setback> {
    let (shipment, journal) = (run.shipment(index), run.delivery.snapshot);
    let done = format!("{}-cleared", run.name_of(index));
    let Some(pattern) = cleared(&shipment.graph, shipment.clear) else {
        return Ok(());
    };
    if journal.recall::<bool>(&done)?.is_some() {
        return Ok(());
    }
    let progress = &run.delivery.resources.progress;
    let size = shipment.before.count.unwrap_or(0);
    let template = within(&shipment.graph, "?s ?p ?o");
    let (mut step, mut fruitless, mut before) = (CLEARING_STEP, 0, u64::MAX);
    while let left @ 1.. = run.store.count(&pattern, size)? {
        fruitless = if left < before { 0 } else { fruitless + 1 };
        if fruitless == FRUITLESS_ROUNDS {
            return Err(Setback::for_good(Error::Destination(format!(
                "the store does not remove the last {left} statements of {}. Drop the graph by hand, and run again",
                shipment.graph
            ))));
        }
        before = left;
        progress.begin("clearing", Unit::Statements, Some(left));
        let mut removed = 0;
        while removed < left {
            run.renew_lease(step)?;
            let update = format!(
                "DELETE {{ {template} }} WHERE {{ {{ SELECT ?s ?p ?o {{ {pattern} }} LIMIT {step} }} }}"
            );
            match run.store.update(update, step) {
                Err(error) if error.is_too_large() && step > 1 => step /= 2,
                sent => {
                    sent?;
                    progress.advance(step.min(left - removed));
                    removed += step;
                }
            }
        }
    }
    Ok(journal.record_durably(&done, &true)?)
}
