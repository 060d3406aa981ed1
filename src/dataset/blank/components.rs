//! Connected components of a graph that need not fit in memory, by sorting alone.
//!
//! This is the alternating large-star, small-star method of Kiveris and others. Each step links
//! nodes to their lowest neighbour, and a handful of rounds turns every component into a star.

use crate::resources::Share;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::{Resources, Result, parallel};

type Edges = Sorted<[u64; 2]>;

/// Takes every edge in both directions. Gives `[node, lowest node of its component]` for each node
/// but those lowest ones.
pub(crate) fn roots(mut edges: Edges, resources: &Resources) -> Result<Edges> {
    loop {
        let (downward, mut moved) = relink(edges, resources, |node, lowest, neighbour, out| {
            let moves = neighbour > node;
            if moves {
                out.push([neighbour, lowest.min(node)])?;
            }
            Ok(moves && lowest < node)
        })?;
        let mut cursor = Peeker::new(downward.cursor());
        let mut previous = None;
        while !moved && let Some(edge) = cursor.next()? {
            moved = previous.is_some_and(|last: [u64; 2]| last[0] == edge[0] && last != edge);
            previous = Some(edge);
        }
        if !moved {
            return Ok(downward);
        }
        (edges, _) = relink(downward, resources, |node, lowest, neighbour, out| {
            let linked = if neighbour == lowest { node } else { neighbour };
            out.push([linked, lowest])?;
            out.push([lowest, linked])?;
            Ok(false)
        })?;
    }
}

/// Calls `link` with the first node of each distinct edge, its lowest neighbour, and the edge's
/// second node. Returns the edges that it wrote, and whether any call returned true.
fn relink(
    edges: Edges,
    resources: &Resources,
    link: impl Fn(u64, u64, u64, &mut Sorter<[u64; 2]>) -> Result<bool> + Sync,
) -> Result<(Edges, bool)> {
    let ranges = edges.split(resources.threads.get(), |[node, _]| [node, 0])?;
    let workers = resources.workers(|| (Sorter::new(resources, Share::SideSort), false));
    let workers = parallel::for_each(workers, ranges.iter().map(Ok), |(out, moved), range| {
        let mut edges = Peeker::new(edges.range(range)?);
        while let Some([node, lowest]) = edges.peek()? {
            let mut previous = None;
            while let Some([_, neighbour]) = edges.next_if(|[from, _]| *from == node)? {
                if previous.replace(neighbour) != Some(neighbour) {
                    *moved |= link(node, lowest, neighbour, out)?;
                }
            }
        }
        Ok(())
    })?;
    let moved = workers.iter().any(|(_, moved)| *moved);
    let sorters = workers.into_iter().map(|(out, _)| out);
    Ok((Sorted::join(resources, sorters)?, moved))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn finds_the_lowest_node_of_each_component() {
        let resources = Resources::default();
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut nodes: Vec<u64> = (0..400).collect();
            random.shuffle(&mut nodes);
            let mut edges = Sorter::new(&resources, Share::SideSort);
            let mut expected = BTreeMap::new();
            for component in nodes.chunks(random.usize(2..200)) {
                let lowest = *component.iter().min().unwrap();
                for (index, node) in component.iter().enumerate().skip(1) {
                    for other in [index - 1, random.usize(..index)]
                        .iter()
                        .take(1 + seed as usize % 2)
                    {
                        edges.push([*node, component[*other]]).unwrap();
                        edges.push([component[*other], *node]).unwrap();
                    }
                }
                expected.extend(
                    component
                        .iter()
                        .filter(|n| **n != lowest)
                        .map(|n| (*n, lowest)),
                );
            }
            let roots = roots(edges.finish().unwrap(), &resources).unwrap();
            let mut cursor = Peeker::new(roots.cursor());
            let mut found: Vec<_> = std::iter::from_fn(|| cursor.next().unwrap()).collect();
            found.dedup();
            assert!(
                found
                    .into_iter()
                    .eq(expected.into_iter().map(<[u64; 2]>::from))
            );
        }
    }
}
