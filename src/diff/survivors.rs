//! Finds the unchanged statements that a store loses along with the removed ones.

use super::{Distinct, family_ranges};
use crate::dataset::{Item, Kind, Pick};
use crate::resources::Share;
use crate::snapshot::REMOVED;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::{Resources, Result, parallel};

/// What else a graph loses by a removal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Casualties {
    /// Any literal that the store holds as one with a removed one: the rest of its family.
    pub siblings: bool,
    /// All statements with blank nodes.
    pub blank_nodes: bool,
    /// All statements, as the graph is sent whole. That includes the added ones.
    pub everything: bool,
}

/// The items of `input` that must be sent again although `edits` does not add them.
/// `casualties` goes by graph number.
pub(crate) fn survivors(
    input: &Sorted<Item>,
    edits: &Sorted<Item>,
    casualties: &[Casualties],
    resources: &Resources,
) -> Result<Sorted<Pick>> {
    let family = |item: &Item| (item.graph, item.fingerprint().family());
    let mut ranges = family_ranges(input, resources)?;
    ranges.retain(|(from, until)| {
        let first = from.map_or(0, |from| from.graph as usize);
        let end = until.map_or(casualties.len(), |until| until.graph as usize + 1);
        let only_plain = until.is_some_and(|until| {
            first == until.graph as usize && until.fingerprint().kind() == Kind::Plain
        });
        let matter = |lost: &Casualties| {
            lost.everything || !only_plain && (lost.siblings || lost.blank_nodes)
        };
        casualties[first..end].iter().any(matter)
    });

    let sorters = resources.workers(|| Sorter::new(resources, Share::SideSort));
    let sorters = parallel::for_each(sorters, ranges.iter().map(Ok), |picks, range| {
        let mut items = Distinct::new(input.range(range)?);
        let mut removals = Peeker::new(edits.range(range)?);
        let mut additions = Peeker::new(edits.range(range)?);
        while let Some(item) = items.next_if(|_| true)? {
            let lost = casualties[item.graph as usize];
            let is_lost = match item.fingerprint().kind() {
                Kind::Plain => false,
                Kind::Blank | Kind::BlankTyped => lost.blank_nodes,
                Kind::Typed => {
                    let passed =
                        |edit: &Item| edit.place != REMOVED || family(edit) < family(&item);
                    while removals.next_if(passed)?.is_some() {}
                    lost.siblings && removals.peek()?.as_ref().map(family) == Some(family(&item))
                }
            };
            if lost.everything {
                picks.push(Pick(item))?;
            } else if is_lost {
                while (additions.next_if(|edit| edit.identity() < item.identity())?).is_some() {}
                if additions.peek()?.as_ref().map(Item::identity) != Some(item.identity()) {
                    picks.push(Pick(item))?;
                }
            }
        }
        Ok(())
    })?;
    Sorted::join(resources, sorters)
}
