//! Gives blank nodes labels that depend on the shape of their group and on nothing else. After
//! that, their statements are fingerprinted and compared like all others.
//!
//! Most groups lie within one block. So a sort finds the labels that occur in several blocks, each
//! block's other groups are labelled in memory, and only the rest is gathered from across the input.

mod components;
mod copies;
mod groups;
mod lines;
mod naming;
mod numbering;
mod scattered;
mod shape;

pub(crate) use components::roots as component_roots;
pub(super) use lines::Diverted;
pub(crate) use naming::{Labels, group_of};
pub(crate) use shape::shape_by_value;

use super::intake::{Collector, Intake};
use super::spool::{self, Spool, Text, TextReader};
use crate::progress::Unit;
use crate::resources::Share;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::statement::Graph;
use crate::{Resources, Result, parallel};
use groups::Groups;
use naming::Labeller;
use scattered::Fragments;

/// What a destination needs to know about the blank nodes of a dataset.
#[derive(Debug, Default)]
pub(crate) struct BlankFacts {
    /// Two graphs that share a blank node.
    pub shared_by: Option<[Graph; 2]>,
    pub in_triple_terms: bool,
    /// The text of the largest group, in bytes.
    pub largest_group: u64,
}

impl BlankFacts {
    pub(super) fn merge(&mut self, other: Self) {
        self.shared_by = self.shared_by.take().or(other.shared_by);
        self.in_triple_terms |= other.in_triple_terms;
        self.largest_group = self.largest_group.max(other.largest_group);
    }
}

/// Adds the diverted statements to the collectors, newly labelled. Their blocks are numbered after
/// the `blocks` of the input, and each group's statements are consecutive.
pub(super) fn label_groups(
    intake: &Intake,
    diverted: Vec<Diverted>,
    collectors: Vec<Collector>,
    blocks: u32,
    text: &mut Text,
    resources: &Resources,
) -> Result<Vec<Collector>> {
    let (spools, labels): (Vec<_>, Vec<_>) = diverted.into_iter().map(Diverted::finish).unzip();
    let diverted = Text::of(spools);
    let total = diverted.blocks().map(|(_, len)| u64::from(len)).sum();
    if total == 0 {
        return Ok(collectors);
    }
    (resources.progress).begin("grouping blank nodes", Unit::Bytes, Some(total));
    let open = open_labels(Sorted::join(resources, labels)?, resources)?;
    let graphs = intake.graphs.names();

    let mut open_labels = Peeker::new(open.cursor());
    let tasks = diverted
        .blocks()
        .zip(0_u32..)
        .map(|((sequence, len), index)| {
            let mut open = Vec::new();
            while let Some([_, label]) =
                open_labels.next_if(|[of, _]| *of == u64::from(sequence))?
            {
                open.push(label);
            }
            Ok((index, spool::place(sequence, 0), len, open))
        });
    let workers = collectors.into_iter().map(|collector| {
        (
            Labeller::new(intake, &graphs, collector, resources),
            Fragments::new(resources),
            TextReader::new(&diverted, &intake.key),
        )
    });
    let workers = parallel::for_each(workers, tasks, |worker, (index, place, len, open)| {
        let (labeller, fragments, reader) = worker;
        let groups = Groups::find(reader.read(place, len)?);
        for group in groups.iter() {
            if !fragments.take_if_open(index, &group, &open, &intake.key)? {
                labeller.label(blocks + index, &group)?;
            }
        }
        resources.progress.advance(len.into());
        fragments.end_block(index)?;
        labeller.end_block(blocks + index)
    })?;

    let mut next_sequence = blocks + diverted.blocks().count() as u32;
    let (labellers, fragments) = workers.into_iter().map(|(l, f, _)| (l, f)).unzip();
    drop((open, diverted));
    let labellers = scattered::label(labellers, fragments, &mut next_sequence, intake, resources)?;

    let (mut collectors, shapes): (Vec<_>, Vec<_>) =
        labellers.into_iter().map(Labeller::finish).unzip();
    let fresh = |c: &mut Collector| std::mem::replace(&mut c.spool, Spool::new(resources));
    text.add(collectors.iter_mut().map(fresh));
    let shapes = Sorted::join(resources, shapes)?;
    let mut labeller = Labeller::new(intake, &graphs, collectors.remove(0), resources);
    copies::add(
        &shapes,
        text,
        &mut labeller,
        next_sequence,
        intake,
        resources,
    )?;
    collectors.push(labeller.finish().0);
    Ok(collectors)
}

/// From `[label, block]` to `[block, label]`, keeping the labels that occur in several blocks.
fn open_labels(labels: Sorted<[u64; 2]>, resources: &Resources) -> Result<Sorted<[u64; 2]>> {
    let ranges = labels.split(resources.threads.get(), |[label, _]| [label, 0])?;
    let sorters = resources.workers(|| Sorter::new(resources, Share::SideSort));
    let sorters = parallel::for_each(sorters, ranges.iter().map(Ok), |open, range| {
        let mut labels = Peeker::new(labels.range(range)?);
        while let Some([label, first]) = labels.next()? {
            let mut last = first;
            while let Some([_, block]) = labels.next_if(|[next, _]| *next == label)? {
                if std::mem::replace(&mut last, block) != block {
                    open.push([block, label])?;
                }
            }
            if last != first {
                open.push([first, label])?;
            }
        }
        Ok(())
    })?;
    Sorted::join(resources, sorters)
}
