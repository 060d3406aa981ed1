//! Sorts each block's statements into the parts of a dynamic destination.

use super::Partition;
use crate::dataset::PartWriter;
use crate::statement::{Block, BlockSink, Graph, triple};
use crate::{Error, Result};
use foldhash::HashMap;

pub(in crate::publish) struct PartitionSink<'a> {
    pub(super) partition: Partition<'a>,
    pub(super) writer: PartWriter,
    /// The entities of the block with this number, where their fields choose the part.
    pub(super) roll: (u64, Vec<u8>),
}

impl BlockSink for PartitionSink<'_> {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        self.attempt(block.sequence, |sink| {
            match sink.partition.predicates.is_empty() {
                true => sink.divide_by_graph(block),
                false => sink.divide_by_fields(block),
            }
        })
    }

    fn take_entities(&mut self, sequence: u64, roll: &[u8]) -> Result<()> {
        self.attempt(sequence, |sink| {
            let Some(graph) = sink.partition.options.graphs.route(&Graph::DEFAULT) else {
                return Ok(());
            };
            if sink.partition.predicates.is_empty() {
                let part = sink.partition.part_for((graph, Vec::new()))?;
                triple::lines(roll).for_each(|line| sink.writer.push_entity(part, line));
            } else {
                sink.partition.chosen.lock().deletions |=
                    triple::lines(roll).any(|line| line[0] == b'-');
                sink.roll = (sequence, roll.to_vec());
            }
            Ok(())
        })
    }
}

impl PartitionSink<'_> {
    /// A fault in dividing fails this destination, but not the reading that others share.
    fn attempt(
        &mut self,
        sequence: u64,
        divide: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.writer.begin_block(sequence)?;
        let has_failed = self.partition.chosen.lock().error.is_some();
        if !has_failed && let Err(error) = divide(self) {
            self.partition.chosen.lock().error.get_or_insert(error);
        }
        Ok(())
    }

    fn graphs(&self, block: &Block<'_>) -> Vec<Option<Graph>> {
        let route = |term: &String| (self.partition.options.graphs).route(&Graph::from_term(term));
        block.graphs.iter().map(route).collect()
    }

    fn divide_by_graph(&mut self, block: &Block<'_>) -> Result<()> {
        let graphs = self.graphs(block);
        for statements in block.statements.chunk_by(|a, b| a.graph == b.graph) {
            if let Some(graph) = &graphs[statements[0].graph as usize] {
                let part = self.partition.part_for((graph.clone(), Vec::new()))?;
                (statements.iter())
                    .for_each(|it| self.writer.push(part, block.triple(it), graph.term()));
            }
        }
        Ok(())
    }

    /// An entity lies within one block, together with its nested objects.
    fn divide_by_fields(&mut self, block: &Block<'_>) -> Result<()> {
        let (graphs, partition) = (self.graphs(block), &self.partition);
        let roll = if self.roll.0 == block.sequence {
            &self.roll.1[..]
        } else {
            &[]
        };
        let fresh = |subject: &[u8]| {
            let value = |predicate: &Option<_>| {
                predicate
                    .as_ref()
                    .map_or_else(|| text_of(subject), |_| String::new())
            };
            (
                partition.predicates.iter().map(value).collect::<Vec<_>>(),
                None,
            )
        };
        let subjects = triple::lines(roll).map::<&[u8], _>(|line| &line[1..]);
        let mut entities: HashMap<_, _> =
            subjects.map(|subject| (subject, fresh(subject))).collect();
        let mut parents = HashMap::default();
        for statement in block.statements {
            let [subject, predicate, object] = triple::terms(block.triple(statement));
            if object.starts_with(b"_") {
                parents.insert(object, subject);
            }
            let fields = (partition.predicates.iter().enumerate())
                .filter(|(_, it)| it.as_deref() == Some(predicate));
            for (field, _) in fields {
                let Some((values, _)) = entities.get_mut(subject) else {
                    continue;
                };
                let earlier = std::mem::replace(&mut values[field], text_of(object));
                if object.starts_with(b"_") || !earlier.is_empty() && earlier != values[field] {
                    let (subject, name) = (
                        String::from_utf8_lossy(subject),
                        &partition.dynamic.fields[field],
                    );
                    return Err(Error::Input(format!(
                        "{subject} has a list or an object for {name}, so no one destination"
                    )));
                }
            }
        }
        for statement in block.statements {
            let (Some(graph), triple) =
                (&graphs[statement.graph as usize], block.triple(statement))
            else {
                continue;
            };
            let owners = std::iter::successors(Some(triple::terms(triple)[0]), |node| {
                parents.get(node).copied()
            });
            let subject = owners.take(parents.len() + 1).last().unwrap_or_default();
            let (values, part) = match entities.get_mut(subject) {
                Some(entity) => entity,
                None => {
                    return Err(Error::Usage(format!(
                        "{} needs entities as they are read, not RDF",
                        partition.dynamic.name
                    )));
                }
            };
            let part = match part {
                Some(part) => *part,
                None => {
                    let part = *part.insert(partition.part_for((graph.clone(), values.clone()))?);
                    self.writer.push_entity(part, &[b"+", subject].concat());
                    part
                }
            };
            self.writer.push(part, triple, graph.term());
        }
        Ok(())
    }
}

/// An IRI, or the text of a literal.
fn text_of(term: &[u8]) -> String {
    let term = String::from_utf8_lossy(term);
    let literal = term
        .starts_with('"')
        .then(|| term.parse::<oxrdf::Literal>().ok());
    (literal.flatten()).map_or_else(
        || term.trim_matches(['<', '>']).to_owned(),
        |it| it.value().to_owned(),
    )
}
