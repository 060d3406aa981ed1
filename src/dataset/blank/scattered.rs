//! Gathers the groups whose statements lie in several blocks.

use super::components;
use super::groups::{Group, Groups};
use super::lines::{Line, label_hash};
use super::naming::Labeller;
use super::shape::truncated_sha256;
use crate::dataset::Key;
use crate::dataset::intake::Intake;
use crate::dataset::spool::{self, Spool, Text, TextReader};
use crate::resources::Share;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::{Resources, Result, parallel};
use parking_lot::Mutex;

pub(super) const BLOCK_BYTES: usize = 512 << 10;

/// A group with more text is not held in memory, and its shape depends on its labels.
/// The bound is fixed so that skolem IRIs do not depend on `--memory`.
const LARGEST_SHAPED_GROUP: u64 = 16 << 20;

/// `[a label of the group, place, length]` of some lines that belong together.
type Piece = [u64; 3];

/// One thread's parts of groups that go on in other blocks.
pub(super) struct Fragments {
    block: Vec<u8>,
    spool: Spool,
    pieces: Sorter<Piece>,
    edges: Sorter<[u64; 2]>,
}

impl Fragments {
    pub fn new(resources: &Resources) -> Self {
        let resources = &resources.divided_by(2);
        Self {
            block: Vec::new(),
            spool: Spool::never_compressed(resources),
            pieces: Sorter::new(resources, Share::SideSort),
            edges: Sorter::new(resources, Share::SideSort),
        }
    }

    /// Takes the group if it has one of the sorted `open` labels.
    pub fn take_if_open(
        &mut self,
        sequence: u32,
        group: &Group<'_, '_>,
        open: &[u64],
        key: &Key,
    ) -> Result<bool> {
        let hashes = group.labels().map(|label| label_hash(label, key));
        let mut open = hashes.filter(|hash| open.binary_search(hash).is_ok());
        let Some(first) = open.next() else {
            return Ok(false);
        };
        for other in open.filter(|other| *other != first) {
            self.edges.push([first, other])?;
            self.edges.push([other, first])?;
        }
        let start = self.block.len();
        for member in group.members {
            member.line.copy_to(&mut self.block);
        }
        let len = (self.block.len() - start) as u64;
        (self.pieces).push([first, spool::place(sequence, start), len])?;
        Ok(true)
    }

    pub fn end_block(&mut self, sequence: u32) -> Result<()> {
        if !self.block.is_empty() {
            self.spool.keep(sequence, &self.block, None)?;
            self.block.clear();
        }
        Ok(())
    }
}

/// Labels all groups of the fragments, in blocks from `sequence` on.
pub(super) fn label<'a>(
    labellers: Vec<Labeller<'a>>,
    fragments: Vec<Fragments>,
    sequence: &mut u32,
    intake: &Intake,
    resources: &Resources,
) -> Result<Vec<Labeller<'a>>> {
    let (text, pieces) = gather(fragments, resources)?;
    let reader = || TextReader::new(&text, &intake.key);
    let mut giants = Vec::new();
    let mut cursor = Peeker::new(pieces.cursor());
    let mut next_task = || {
        let (mut task, mut bytes) = (Vec::new(), 0);
        while bytes < BLOCK_BYTES as u64
            && let Some([root, ..]) = cursor.peek()?
        {
            let (start, mut size) = (task.len(), 0);
            while let Some(piece) = cursor.next_if(|[of, ..]| *of == root)? {
                size += piece[2];
                if size <= LARGEST_SHAPED_GROUP {
                    task.push(piece);
                }
            }
            if size <= LARGEST_SHAPED_GROUP {
                bytes += size;
            } else {
                task.truncate(start);
                giants.push(root);
            }
        }
        *sequence += 1;
        Ok((!task.is_empty()).then_some((*sequence - 1, task, bytes)))
    };
    let tasks = std::iter::from_fn(|| next_task().transpose());
    let one_large_group_at_a_time = Mutex::new(());
    let workers = labellers.into_iter().map(|labeller| (labeller, reader()));
    let workers = parallel::for_each(workers, tasks, |worker, (sequence, task, bytes)| {
        let (labeller, reader) = worker;
        let _turn = (bytes > 2 * BLOCK_BYTES as u64).then(|| one_large_group_at_a_time.lock());
        let mut lines = Vec::with_capacity(bytes as usize);
        for [_, place, len] in task {
            lines.extend_from_slice(reader.read(place, len as u32)?);
        }
        for group in Groups::find(&lines).iter() {
            labeller.label(sequence, &group)?;
        }
        labeller.end_block(sequence)
    })?;

    let mut labellers: Vec<_> = workers.into_iter().map(|(labeller, _)| labeller).collect();
    for root in giants {
        label_giant(root, &pieces, &mut reader(), &mut labellers[0], sequence)?;
    }
    Ok(labellers)
}

/// The fragments' text, and their pieces sorted so that each group's follow each other.
fn gather(fragments: Vec<Fragments>, resources: &Resources) -> Result<(Text, Sorted<Piece>)> {
    let parts = fragments.into_iter().map(|f| (f.spool, f.pieces, f.edges));
    let (spools, pieces, edges): (Vec<_>, Vec<_>, Vec<_>) = parts.collect();
    let pieces = Sorted::join(resources, pieces)?;
    let roots = components::roots(Sorted::join(resources, edges)?, &resources.divided_by(2))?;

    let mut by_root = Sorter::new(resources, Share::SideSort);
    let (mut pieces, mut roots) = (Peeker::new(pieces.cursor()), Peeker::new(roots.cursor()));
    while let Some([label, place, len]) = pieces.next()? {
        while roots.next_if(|[node, _]| *node < label)?.is_some() {}
        let root = roots.peek()?.filter(|[node, _]| *node == label);
        by_root.push([root.map_or(label, |[_, root]| root), place, len])?;
    }
    Ok((Text::of(spools), by_root.finish()?))
}

/// Streams a group twice: for a hash of its lines as they are written, then to label them.
fn label_giant(
    root: u64,
    pieces: &Sorted<Piece>,
    reader: &mut TextReader<'_>,
    labeller: &mut Labeller<'_>,
    sequence: &mut u32,
) -> Result<()> {
    let mut for_each_line = |each: &mut dyn FnMut(Line<'_>) -> Result<()>| {
        let mut pieces = Peeker::new(pieces.range(&(Some([root, 0, 0]), None))?);
        while let Some([_, place, len]) = pieces.next_if(|[of, ..]| *of == root)? {
            Line::all(reader.read(place, len as u32)?).try_for_each(&mut *each)?;
        }
        Ok::<_, crate::Error>(())
    };

    let (mut shape, mut bytes, mut first_graph) = (0_u128, 0, None);
    for_each_line(&mut |line| {
        shape = shape.wrapping_add(truncated_sha256(
            &[line.text, labeller.graph_term(line)].concat(),
        ));
        bytes += line.text.len() as u64;
        labeller.note_graphs(*first_graph.get_or_insert(line.graph), line.graph);
        Ok(())
    })?;
    labeller.note_size(bytes);
    labeller.begin_group(shape);
    for_each_line(&mut |line| {
        let number = |at: std::ops::Range<usize>| (at.clone(), truncated_sha256(&line.text[at]));
        labeller.write(line, line.blank_nodes().map(number));
        if labeller.block.len() >= BLOCK_BYTES {
            labeller.end_block(*sequence)?;
            *sequence += 1;
        }
        Ok(())
    })?;
    *sequence += 1;
    labeller.end_block(*sequence - 1)
}
