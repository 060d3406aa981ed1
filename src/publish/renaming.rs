//! Finds free names for graphs, where a destination is to keep those that it has.

use super::{Job, Session};
use crate::Result;
use crate::dataset::GraphTable;
use crate::diff::{self, Absent, GraphDiff};
use crate::statement::Graph;
use std::collections::{BTreeMap, BTreeSet};

/// The input's graphs under the names that they get: their own, or that with `-1`, `-2` and so on.
/// A graph that an earlier run stored with the same statements is used again.
pub(super) fn free_names(
    job: &Job<'_>,
    session: &Session,
    warnings: &mut Vec<String>,
) -> Result<GraphTable> {
    let (destination, resources) = (&session.destination, job.resources);
    let (wanted, held) = (
        job.dataset.graphs.names(),
        BTreeSet::from_iter(destination.graphs()?),
    );
    if !wanted.iter().any(|graph| held.contains(graph)) {
        return Ok(job.dataset.graphs.fork());
    }
    let input = diff::compare(
        &diff::NOTHING,
        &job.dataset.items,
        wanted.len(),
        Absent::Kept,
        resources,
    )?
    .graphs;
    let generations = session.generations()?;
    let mut copies = Vec::new();
    for (graph, GraphDiff { result, digest, .. }) in wanted.iter().zip(&input) {
        let prefix = graph.term().trim_end_matches('>');
        let similar = generations.range(Graph::from_term(prefix)..);
        let similar = similar.take_while(|(name, _)| name.term().starts_with(prefix));
        let own = similar.filter(|(name, generation)| {
            (generation.statements, generation.digest) == (*result, *digest)
                && generation.exact
                && generation.doubt.is_none()
                && is_name_for(name, graph)
        });
        copies.extend(own.map(|(name, generation)| (graph, (name, Some(generation)))));
    }
    let candidates: Vec<_> = copies.iter().map(|(_, candidate)| *candidate).collect();
    let findings = destination.inspect(session.snapshot.as_ref(), &candidates, resources)?;
    let mut intact = BTreeMap::<_, Vec<_>>::new();
    for ((graph, (name, _)), finding) in copies.iter().zip(findings) {
        intact
            .entry(*graph)
            .or_default()
            .extend(finding.doubt.is_none().then_some(*name));
    }

    let table = GraphTable::default();
    let mut given: BTreeSet<_> = wanted.iter().cloned().collect();
    for graph in &wanted {
        let mut copies = intact.get(graph).into_iter().flatten().copied();
        let copy = copies.find(|name| *name == graph || !given.contains(*name));
        let mut name = copy.unwrap_or(graph).clone();
        let mut number = 0;
        while copy.is_none() && (held.contains(&name) || number > 0 && given.contains(&name)) {
            number += 1;
            name = Graph::named(&format!("{}-{number}", graph.iri().unwrap_or_default()))?;
        }
        if name != *graph {
            warnings.push(format!(
                "{graph} is taken, so the input's graph is stored as {name}. To change the graph \
                 itself, give --overwrite or --merge"
            ));
        }
        table.number(&name);
        given.insert(name);
    }
    Ok(table)
}

fn is_name_for(name: &Graph, graph: &Graph) -> bool {
    let suffix = (name.iri().zip(graph.iri())).and_then(|(name, graph)| name.strip_prefix(graph));
    suffix.is_some_and(|suffix| {
        suffix.is_empty()
            || (suffix.strip_prefix('-')).is_some_and(|number| number.parse::<u64>().is_ok())
    })
}
