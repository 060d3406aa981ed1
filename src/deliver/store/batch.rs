//! `--batch`: bounded steps straight into the live graphs, which are marked dirty meanwhile.

use super::commit::{Commit, cleared};
use super::run::Run;
use super::upload::{Action, Flow, Uploader};
use crate::deliver::Setback;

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
    run.remove_in_steps(
        &shipment.graph,
        &pattern,
        shipment.before.count.unwrap_or(0),
    )?;
    Ok(journal.record_durably(&done, &true)?)
}
