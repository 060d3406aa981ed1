//! Sorts statements by the subject that they belong to, in bounded memory.

use super::held::{Held, check_depth};
use crate::dataset::{Dataset, Feed, Fetch, Intake, Item, Key, Labels, Pick, group_of};
use crate::publish::Job;
use crate::resources::Share;
use crate::sort::{Peeker, Sorted, Sorter};
use crate::statement::{Graph, triple};
use crate::{Error, Resources, Result, diff};

/// The most subjects in a batch, and the statements after which it takes no further subject.
const BATCH: (usize, usize) = (500, 20_000);

/// The graph and a hash of the subject in two words, the [`Side`], and the item.
type Filed = [u64; 7];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Note,
    New,
    Old,
}

/// A note is a subject and one of these.
const PRESENT: &[u8] = b" <:> <present>";
const DELETED: &[u8] = b" <:> <deleted>";
const SHARING: &[u8] = b" <:> <sharing>";

/// All that is known of one subject.
#[derive(Default)]
pub(super) struct Subject {
    /// Empty unless it is in the input.
    pub name: Vec<u8>,
    /// Whether it is an entity, and not a deleted one.
    pub is_entity: bool,
    /// Whether the input shares blank nodes between it and others. Only one of them has those.
    pub is_sharing: bool,
    /// Triples, each followed by a line end; those of a group of blank nodes together.
    pub new: Vec<u8>,
    pub old: Vec<u8>,
}

/// Some subjects of one graph, without their text.
pub(super) struct Batch {
    pub graph: u32,
    filed: Vec<Filed>,
}

pub(super) struct Gathered<'a> {
    filed: Sorted<Filed>,
    notes: Dataset,
    new: &'a Dataset,
    old: Option<&'a Dataset>,
    /// The statements of the input.
    pub distinct: u64,
    memory: usize,
}

struct Filer<'a> {
    filed: Sorter<Filed>,
    notes: Feed<'a>,
    key: &'a Key,
    graphs: &'a [Graph],
}

impl Filer<'_> {
    fn file(&mut self, subject: &[u8], side: Side, item: &Item) -> Result<()> {
        let hash = self.key.hash(subject);
        let rank = u64::from(item.graph) << 32 | (hash >> 96) as u64;
        let [a, b, c, d]: [u64; 4] = bytemuck::cast(*item);
        (self.filed).push([rank, hash as u64, side as u64, a, b, c, d])
    }

    /// Returns the number of statements.
    fn file_all(&mut self, dataset: &Dataset, side: Side, resources: &Resources) -> Result<u64> {
        let mut statements = 0;
        for_each_group(dataset, resources, |items, text| {
            statements += items.len() as u64;
            match items {
                [item] if group_of(text).is_none() => self.file(triple::terms(text)[0], side, item),
                _ => self.file_group(items, text, side),
            }
        })?;
        Ok(statements)
    }

    /// A group of blank nodes belongs to the subjects that link to it.
    fn file_group(&mut self, items: &[Item], text: &[u8], side: Side) -> Result<()> {
        let triples: Vec<_> = triple::lines(text).collect();
        let subjects = triples.iter().map(|triple| triple::terms(triple)[0]);
        let mut roots: Vec<_> = subjects.clone().filter(|s| s.starts_with(b"<")).collect();
        roots.sort_unstable();
        roots.dedup();
        let closure = Held::new(triples.iter().copied()).closure(&roots);
        let is_nested = closure.triples.len() == triples.len();
        if side == Side::Old {
            // Nodes that others need stay, under their own names.
            let owner = roots.first().filter(|_| is_nested && roots.len() == 1);
            let mut statements = subjects.zip(items);
            return statements
                .try_for_each(|(own, item)| self.file(owner.unwrap_or(&own), side, item));
        }
        let loose = triples
            .iter()
            .find(|t| !is_nested && !closure.triples.contains(t));
        if let Some(triple) = loose {
            return Err(Error::Input(format!(
                "no subject with an IRI leads to this statement's blank node, so no later run \
                 could replace it. Give --blank-nodes skolemize, or another mode:\n  {}",
                triple::excerpt(triple)
            )));
        }
        for root in &roots {
            check_depth(root, closure.depth)?;
            if roots.len() > 1 {
                let graph = &self.graphs[items[0].graph as usize];
                self.notes.push(graph, &[root, SHARING].concat())?;
            }
        }
        (items.iter()).try_for_each(|item| self.file(roots[0], side, item))
    }
}

pub(super) fn push_triple(text: &mut Vec<u8>, triple: &[u8]) {
    text.extend_from_slice(triple);
    text.push(b'\n');
}

/// Gives the distinct statements of a dataset with canonical labels: those of one group of blank
/// nodes together, and any other alone. Each triple of the text is followed by a line end.
pub(super) fn for_each_group(
    dataset: &Dataset,
    resources: &Resources,
    mut each: impl FnMut(&[Item], &[u8]) -> Result<()>,
) -> Result<()> {
    let picks = diff::pick(&dataset.items, |_| true, resources)?;
    let (mut reader, mut alone) = (dataset.reader(), Vec::new());
    let (mut name, mut items, mut text) = (Vec::new(), Vec::new(), Vec::new());
    for portion in picks.portions(resources) {
        reader.fetch(&portion?, |item, triple| {
            let Some(group) = group_of(triple) else {
                alone.clear();
                push_triple(&mut alone, triple);
                return each(&[*item], &alone);
            };
            if group != name && !items.is_empty() {
                each(&items, &text)?;
                items.clear();
                text.clear();
            }
            group.clone_into(&mut name);
            items.push(*item);
            push_triple(&mut text, triple);
            Ok(())
        })?;
    }
    match items.is_empty() {
        true => Ok(()),
        false => each(&items, &text),
    }
}

/// Takes triples into these graphs, which keep their numbers.
pub(super) fn intake(job: &Job<'_>, graphs: &[Graph], labels: Labels) -> Intake {
    let intake = Intake::new(job.dataset.key.clone(), labels);
    for graph in graphs {
        intake.graphs.number(graph);
    }
    intake
}

impl<'a> Gathered<'a> {
    pub fn new(job: &Job<'a>, graphs: &[Graph], old: Option<&'a Dataset>) -> Result<Self> {
        let (resources, intake) = (job.resources, intake(job, graphs, Labels::AsWritten));
        let little = resources.divided_by(8);
        let mut filer = Filer {
            filed: Sorter::new(resources, Share::SideSort),
            notes: Feed::new(&intake, &little),
            key: &job.dataset.key,
            graphs,
        };
        if let Some(graph) = job.intake.route(&Graph::DEFAULT) {
            job.dataset.for_each_entity(|subject, is_present| {
                let note = if is_present { PRESENT } else { DELETED };
                filer.notes.push(&graph, &[subject, note].concat())
            })?;
        }
        let distinct = filer.file_all(job.dataset, Side::New, resources)?;
        if let Some(old) = old {
            filer.file_all(old, Side::Old, resources)?;
        }
        let notes = std::mem::replace(&mut filer.notes, Feed::new(&intake, &little)).finish()?;
        filer.file_all(&notes, Side::Note, resources)?;
        Ok(Self {
            filed: filer.filed.finish()?,
            notes,
            new: job.dataset,
            old,
            distinct,
            memory: resources.memory,
        })
    }

    pub fn batches(&self) -> impl Iterator<Item = Result<Batch>> + Send + use<'_> {
        let mut all = Peeker::new(self.filed.cursor());
        let mut next = move || {
            let Some([rank, ..]) = all.peek()? else {
                return Ok(None);
            };
            let (graph, mut filed, mut subjects) = ((rank >> 32) as u32, Vec::new(), 0);
            while subjects < BATCH.0
                && filed.len() < BATCH.1
                && let Some(first) = all.peek()?.filter(|next| next[0] >> 32 == rank >> 32)
            {
                subjects += 1;
                while let Some(next) = all.next_if(|next| next[..2] == first[..2])? {
                    filed.push(next);
                    self.check_size(filed.len())?;
                }
            }
            Ok(Some(Batch { graph, filed }))
        };
        std::iter::from_fn(move || next().transpose())
    }

    /// A subject is compared in memory.
    fn check_size(&self, statements: usize) -> Result<()> {
        let most = self.memory / 4096;
        if statements > 2 * BATCH.1 + most {
            return Err(Error::Refused(format!(
                "one subject has over {most} statements. Raise --memory, or give another mode"
            )));
        }
        Ok(())
    }

    pub fn fetch(&self, batch: &Batch) -> Result<Vec<Subject>> {
        let (mut subjects, mut picks) = (Vec::new(), [const { Vec::new() }; 3]);
        for own in batch.filed.chunk_by(|a, b| a[..2] == b[..2]) {
            for &[_, _, side, a, b, c, d] in own {
                picks[side as usize].push((Pick(bytemuck::cast([a, b, c, d])), subjects.len()));
            }
            subjects.push(Subject::default());
        }
        let sides = [
            (Side::Note, Some(&self.notes)),
            (Side::New, Some(self.new)),
            (Side::Old, self.old),
        ];
        for ((side, dataset), mut picks) in sides.into_iter().zip(picks) {
            let Some(dataset) = dataset else { continue };
            picks.sort_unstable();
            let (picks, owners): (Vec<_>, Vec<_>) = picks.into_iter().unzip();
            let mut owners = owners.into_iter();
            dataset.reader().fetch(&picks, |_, triple| {
                subjects[owners.next().unwrap_or_default()].take(side, triple);
                Ok(())
            })?;
        }
        Ok(subjects)
    }
}

impl Subject {
    fn take(&mut self, side: Side, triple: &[u8]) {
        if self.name.is_empty() && side != Side::Old && triple.starts_with(b"<") {
            self.name = triple::terms(triple)[0].to_vec();
        }
        match side {
            Side::Note => {
                self.is_entity |= triple.ends_with(PRESENT);
                self.is_sharing |= triple.ends_with(SHARING);
            }
            Side::New => push_triple(&mut self.new, triple),
            Side::Old => push_triple(&mut self.old, triple),
        }
    }
}
