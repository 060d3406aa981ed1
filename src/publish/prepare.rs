//! Writes the change and the next generations into the snapshot, before anything is sent.

use super::plan::{Base, Plan};
use super::{Job, Session, guards, present_groups};
use crate::Resources;
use crate::Result;
use crate::dataset::{Dataset, Item, Kind};
use crate::diff::{self, Absent, Casualties, Diff, GraphDiff};
use crate::progress::Unit;
use crate::snapshot::{
    Clear, Contents, Edits, Generation, LastChange, Passage, Rewrite, Shipment, Snapshot, Strategy,
    View,
};
use crate::sort::Sorted;

/// A shipment for each plan that needs a commit.
pub(super) fn shipments(
    job: &Job<'_>,
    session: &Session,
    plans: &[Plan],
    diff: Diff,
) -> Result<Vec<Shipment>> {
    let Job {
        dataset,
        options,
        resources,
        purpose,
        ..
    } = *job;
    let snapshot = session.established();
    let total = diff.added.len() + diff.removed.len();
    (resources.progress).begin("recording", Unit::Statements, Some(total));
    let old = View::new(snapshot, plans.iter().map(Plan::contents).collect());
    // Where no old line stays, starting afresh spares a compaction.
    let inherited = |plan: &Plan| {
        let keeps_lines = plan.diff.removed.total() < plan.diff.before();
        let needed = plan
            .contents()
            .filter(|_| keeps_lines && plan.needs_commit(purpose));
        needed.cloned().unwrap_or_default()
    };
    let mut contents: Vec<_> = plans.iter().map(inherited).collect();
    let mut edits = Edits::new(resources);
    let removed = snapshot.remove_lines(diff.removed, &old, &mut edits, resources)?;
    let added = snapshot.add_lines(
        diff.added,
        || dataset.reader(),
        &contents,
        &mut edits,
        resources,
    )?;
    let edits = edits.finish(resources)?;
    let resent = resent(job, session, snapshot, plans, &edits)?;
    if !options.no_snapshot {
        let rewrites = contents.iter_mut().zip(&added).zip(&removed);
        let rewrites = rewrites.map(|((contents, added), removed)| Rewrite {
            contents,
            added: *added,
            removed: removed.lines.total(),
        });
        snapshot.write_index(&edits, rewrites.collect(), resources)?;
    }
    drop(edits);

    let abilities = session.destination.abilities();
    let mut shipments = Vec::new();
    for (number, (plan, mut contents)) in plans.iter().zip(contents).enumerate() {
        if !plan.needs_commit(purpose) {
            continue;
        }
        let (added, removed, resent) = (added[number], removed[number], resent[number]);
        if plan.clear != Clear::Everything {
            let size = plan.commit_size() + resent.lines.of(Kind::Typed);
            guards::check_commit_size(&plan.graph, size, &abilities, options)?;
        }
        contents.last_change = plan.knows_graph().then_some(LastChange {
            added: added.lines.total(),
            removed,
        });
        let base = plan.compared_with();
        let insert = match plan.strategy {
            Strategy::Unchanged => Vec::new(),
            _ if may_duplicate_groups(plan) => {
                vec![present_groups::leave_out(
                    job,
                    session,
                    snapshot,
                    &plan.graph,
                    &added,
                )?]
            }
            _ if sends_all(plan) => vec![resent],
            _ => vec![added, resent],
        };
        let kept_triple_terms =
            !plan.replaces && base.is_some_and(|b| b.blank_nodes_in_triple_terms);
        let change = plan.change();
        shipments.push(Shipment {
            graph: plan.graph.clone(),
            clear: plan.clear,
            remove: if plan.clear == Clear::Everything {
                Passage::default()
            } else {
                removed
            },
            insert: insert
                .into_iter()
                .filter(|passage| !passage.is_empty())
                .collect(),
            before: plan.finding.evidence.clone(),
            mergeable_before: base.map_or(0, Generation::mergeable),
            next: Generation {
                exact: plan.replaces || plan.knows_graph(),
                blank_nodes_in_triple_terms: dataset.blank.in_triple_terms || kept_triple_terms,
                contents: (!options.no_snapshot).then_some(contents),
                ..generation(&plan.diff)
            },
            strategy: plan.strategy,
            reason: plan.reason.clone(),
            added: change.added,
            removed: change.removed,
        });
    }
    Shipment::sort(&mut shipments);
    Ok(shipments)
}

/// Whether the whole input is sent although it was compared with something.
fn sends_all(plan: &Plan) -> bool {
    plan.strategy == Strategy::Full && plan.compared_with().is_some()
}

fn may_duplicate_groups(plan: &Plan) -> bool {
    let blind = matches!(plan.base, Base::Unknown | Base::Digest(_));
    blind && !plan.replaces && plan.diff.added.blank() > 0
}

/// By graph: the lines that must be sent although the snapshot has them.
fn resent(
    job: &Job<'_>,
    session: &Session,
    snapshot: &Snapshot,
    plans: &[Plan],
    edits: &Sorted<Item>,
) -> Result<Vec<Passage>> {
    let Job {
        dataset, resources, ..
    } = *job;
    let merges = session.destination.abilities().respell.is_some();
    let casualties = plans.iter().map(|plan| Casualties {
        everything: sends_all(plan),
        blank_nodes: plan.clear == Clear::BlankNodes,
        siblings: merges
            && plan.diff.removed.of(Kind::Typed) > 0
            && plan.compared_with().is_some_and(|base| base.siblings > 0),
    });
    let picks = diff::survivors(
        &dataset.items,
        edits,
        &casualties.collect::<Vec<_>>(),
        resources,
    )?;
    snapshot.copy_lines(&picks, || dataset.reader(), plans.len(), resources)
}

fn generation(diff: &GraphDiff) -> Generation {
    Generation {
        exact: true,
        statements: diff.result,
        siblings: diff.siblings,
        digest: diff.digest,
        ..Generation::default()
    }
}

/// Stores a whole dataset, as one generation for each of its graphs. None becomes current.
pub(super) fn generations(
    snapshot: &Snapshot,
    dataset: &Dataset,
    resources: &Resources,
) -> Result<Vec<Generation>> {
    let graphs = dataset.graphs.names().len();
    let diff = diff::compare(
        &diff::NOTHING,
        &dataset.items,
        graphs,
        Absent::Kept,
        resources,
    )?;
    let contents = snapshot.write_afresh(diff.added, || dataset.reader(), graphs, resources)?;
    let stored = |(diff, contents): (_, Contents)| Generation {
        contents: Some(contents),
        blank_nodes_in_triple_terms: dataset.blank.in_triple_terms,
        ..generation(diff)
    };
    Ok(diff.graphs.iter().zip(contents).map(stored).collect())
}
