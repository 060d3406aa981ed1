//! Two groups of the same shape are two: the second and later ones get their own copy number.

use super::lines::Line;
use super::naming::{Labeller, ShapeRecord, push_group_name};
use super::scattered::BLOCK_BYTES;
use crate::dataset::intake::Intake;
use crate::dataset::spool::{Text, TextReader};
use crate::resources::Share;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::{Resources, Result, parallel};
use memchr::memmem;

pub(super) fn add(
    shapes: &Sorted<ShapeRecord>,
    text: &Text,
    labeller: &mut Labeller<'_>,
    mut sequence: u32,
    intake: &Intake,
    resources: &Resources,
) -> Result<()> {
    let repeated = repeated_shapes(shapes, resources)?;
    let mut repeated = Peeker::new(repeated.cursor());
    let mut reader = TextReader::new(text, &intake.key);
    while let Some([place, len, high, low, copies]) = repeated.next()? {
        let shape = u128::from(high) << 64 | u128::from(low);
        let mut first_name = Vec::new();
        push_group_name(&mut first_name, shape, 0);
        // No text holds its own hash, so every match is a label.
        let labels = memmem::Finder::new(&first_name);
        let first = reader.read(place, len as u32)?;
        for copy in 1..=copies {
            for line in Line::all(first) {
                Line::write(&mut labeller.block, line.graph, |out| {
                    let mut copied = 0;
                    for at in labels.find_iter(line.text) {
                        out.extend_from_slice(&line.text[copied..at]);
                        push_group_name(out, shape, copy);
                        copied = at + first_name.len();
                    }
                    out.extend_from_slice(&line.text[copied..]);
                });
            }
            if labeller.block.len() >= BLOCK_BYTES {
                labeller.end_block(sequence)?;
                sequence += 1;
            }
        }
    }
    labeller.end_block(sequence)
}

/// `[place, length, high half of the shape, low half, further copies]` of each shape that recurs.
fn repeated_shapes(
    shapes: &Sorted<ShapeRecord>,
    resources: &Resources,
) -> Result<Sorted<[u64; 5]>> {
    let ranges = shapes.split(resources.threads.get(), |[high, ..]| [high, 0, 0, 0])?;
    let sorters = resources.workers(|| Sorter::new(resources, Share::SideSort));
    let sorters = parallel::for_each(sorters, ranges.iter().map(Ok), |repeated, range| {
        let mut shapes = Peeker::new(shapes.range(range)?);
        while let Some([high, low, place, len]) = shapes.next()? {
            let mut copies = 0;
            while shapes.next_if(|next| next[..2] == [high, low])?.is_some() {
                copies += 1;
            }
            if copies > 0 {
                repeated.push([place, len, high, low, copies])?;
            }
        }
        Ok(())
    })?;
    Sorted::join(resources, sorters)
}
