//! Drops the dead lines of a graph's text once they are a large part of it.

use crate::progress::Unit;
use crate::snapshot::{Contents, Generation, Shipment, Snapshot, View};
use crate::{Resources, Result, diff};
use std::collections::BTreeMap;

/// A text is rewritten when it has more than one dead line for this many living ones.
const LIVING_PER_DEAD: u64 = 2;

fn is_wasteful(generation: &Generation) -> bool {
    let living = generation.statements.total();
    let lines = generation.contents.as_ref().map_or(0, Contents::lines);
    lines.saturating_sub(living) > living / LIVING_PER_DEAD
}

/// Looks at the graphs that have just taken these shipments.
pub(super) fn compact(
    snapshot: &Snapshot,
    shipped: &[Shipment],
    resources: &Resources,
) -> Result<()> {
    let mut generations = BTreeMap::new();
    for Shipment { graph, .. } in shipped.iter().filter(|it| is_wasteful(&it.next)) {
        generations.extend(snapshot.generation(graph)?.map(|it| (graph.clone(), it)));
    }
    if generations.is_empty() {
        return Ok(());
    }
    let view = View::new(
        snapshot,
        generations.values().map(|g| g.contents.as_ref()).collect(),
    );
    let living = diff::pick(&view, |_| true, resources)?;
    (resources.progress).begin("compacting", Unit::Statements, Some(living.len()));
    let compacted =
        snapshot.write_afresh(living, || view.reader(), generations.len(), resources)?;
    for (generation, mut contents) in generations.values_mut().zip(compacted) {
        // The lines keep their order, so the last ones are still those that were added last.
        contents.last_change = generation.contents.take().and_then(|old| old.last_change);
        generation.contents = Some(contents);
    }
    snapshot.set_generations(&generations)
}
