//! Adding a statement twice does no harm, but adding a group of blank nodes twice makes two. So
//! when no snapshot says which groups a graph has, the graph is read to find out.

use super::{Job, Session};
use crate::dataset::{Feed, GraphTable, Intake, Labels, Respell, group_of, shape_by_value};
use crate::deliver::BlankNodeSupport;
use crate::resources::Share;
use crate::snapshot::{Passage, Snapshot};
use crate::sort::{Peeker, Sorter};
use crate::statement::{Graph, triple};
use crate::{Result, diff};

/// In place of a group's number: the group is the target's. These sort first.
const IN_TARGET: u64 = 0;

/// The passage without those of its groups that the graph has already.
pub(super) fn leave_out(
    job: &Job<'_>,
    session: &Session,
    snapshot: &Snapshot,
    graph: &Graph,
    passage: &Passage,
) -> Result<Passage> {
    let abilities = session.destination.abilities();
    if abilities.blank_nodes == BlankNodeSupport::Labelled {
        return Ok(*passage);
    }
    let resources = &job.resources.divided_by(4);
    let respell = abilities.respell.unwrap_or(|_, _| None);
    let table = GraphTable::default();
    table.number(graph);
    let target = job.read_target(&*session.destination, &table)?;
    let blank = diff::pick(
        &target.items,
        |item| item.fingerprint().kind().is_blank(),
        resources,
    )?;
    let present = snapshot.copy_lines(&blank, || target.reader(), 1, resources)?[0];
    drop((blank, target));

    let mut shapes = Sorter::new(resources, Share::SideSort);
    for_each_shape(snapshot, &present, respell, |_, [high, low]| {
        shapes.push([high, low, IN_TARGET])
    })?;
    for_each_shape(snapshot, passage, respell, |group, [high, low]| {
        shapes.push([high, low, group])
    })?;
    let shapes = shapes.finish()?;
    let mut shapes = Peeker::new(shapes.cursor());
    let mut left_out = Sorter::new(resources, Share::SideSort);
    while let Some([high, low, _]) = shapes.peek()? {
        let mut unmatched = 0;
        while let Some([.., group]) = shapes.next_if(|next| next[..2] == [high, low])? {
            if group == IN_TARGET {
                unmatched += 1;
            } else if unmatched > 0 {
                unmatched -= 1;
                left_out.push([group])?;
            }
        }
    }

    let left_out = left_out.finish()?;
    let mut left_out = Peeker::new(left_out.cursor());
    let intake = Intake::new(job.dataset.key.clone(), Labels::AsWritten);
    let mut rest = Feed::new(&intake, resources);
    for_each_line(snapshot, passage, |group, triple| {
        while left_out
            .next_if(|[number]| Some(*number) < group)?
            .is_some()
        {}
        if group.is_none() || left_out.peek()? != group.map(|group| [group]) {
            rest.push(graph, triple)?;
        }
        Ok(())
    })?;
    let rest = rest.finish()?;
    let picks = diff::pick(&rest.items, |_| true, resources)?;
    Ok(snapshot.copy_lines(&picks, || rest.reader(), 1, resources)?[0])
}

/// Gives each triple with the number of its group, counted from 1.
fn for_each_line(
    snapshot: &Snapshot,
    passage: &Passage,
    mut each: impl FnMut(Option<u64>, &[u8]) -> Result<()>,
) -> Result<()> {
    let (mut number, mut name) = (0, Vec::new());
    snapshot.for_each_line(passage, |triple| {
        let group = group_of(triple);
        if let Some(group) = group.filter(|group| *group != name) {
            group.clone_into(&mut name);
            number += 1;
        }
        each(group.and(Some(number)), triple)
    })
}

fn for_each_shape(
    snapshot: &Snapshot,
    passage: &Passage,
    respell: Respell,
    mut each: impl FnMut(u64, [u64; 2]) -> Result<()>,
) -> Result<()> {
    let (mut current, mut text) = (None, Vec::new());
    let mut end_group = |group: Option<u64>, text: &[u8]| {
        group.map_or(Ok(()), |group| {
            each(
                group,
                bytemuck::cast(shape_by_value(triple::lines(text), respell)),
            )
        })
    };
    for_each_line(snapshot, passage, |group, triple| {
        if group != current {
            end_group(std::mem::replace(&mut current, group), &text)?;
            text.clear();
        }
        if group.is_some() {
            text.extend_from_slice(triple);
            text.push(b'\n');
        }
        Ok(())
    })?;
    end_group(current, &text)
}
