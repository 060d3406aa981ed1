//! Works out what a log's patches add up to, for when no snapshot says so.

use super::log::{self, Log, unusable};
use crate::dataset::{Dataset, Feed, Intake};
use crate::resources::Share;
use crate::sort::{Peeker, Sorter};
use crate::statement::{Graph, triple};
use crate::{Error, Resources, Result};
use std::collections::BTreeSet;
use std::io::BufRead;

struct Row<'a> {
    number: u64,
    adds: bool,
    line: &'a [u8],
}

impl Row<'_> {
    fn statement(&self) -> (&[u8], Graph) {
        let (triple, graph) = triple::split_quad(self.line);
        (triple, Graph::from_term(&String::from_utf8_lossy(graph)))
    }
}

pub(super) fn graphs(log: &Log) -> Result<Vec<Graph>> {
    let mut graphs = BTreeSet::new();
    for_each_row(log, |row| {
        graphs.insert(row.statement().1);
        Ok(())
    })?;
    Ok(graphs.into_iter().collect())
}

/// The statements of these graphs whose last row adds them.
pub(super) fn dataset(
    log: &Log,
    graphs: &[Graph],
    intake: &Intake,
    resources: &Resources,
) -> Result<Dataset> {
    let mut rows = Sorter::new(resources, Share::Fingerprints);
    for_each_row(log, |row| {
        let hash = intake.key.hash(row.line);
        rows.push([
            (hash >> 64) as u64,
            hash as u64,
            row.number,
            row.adds.into(),
        ])
    })?;
    let rows = rows.finish()?;
    let mut in_force = Sorter::new(resources, Share::SideSort);
    let mut cursor = Peeker::new(rows.cursor());
    while let Some([high, low, number, adds]) = cursor.next()? {
        if adds == 1 && cursor.peek()?.is_none_or(|next| next[..2] != [high, low]) {
            in_force.push([number])?;
        }
    }
    drop(cursor);
    drop(rows);

    let in_force = in_force.finish()?;
    let mut in_force = Peeker::new(in_force.cursor());
    let wanted: BTreeSet<_> = graphs.iter().collect();
    let mut feed = Feed::new(intake, resources);
    for_each_row(log, |row| {
        if in_force.next_if(|next| *next == [row.number])?.is_some()
            && let (triple, graph) = row.statement()
            && wanted.contains(&graph)
        {
            feed.push(&graph, triple)?;
        }
        Ok(())
    })?;
    feed.finish()
}

fn for_each_row(log: &Log, mut each: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
    let (mut number, mut previous, mut line) = (0, None, Vec::new());
    for path in log.patches.values() {
        let mut text = log::open(path)?;
        let (mut id, mut follows, mut complete) = (None, None, false);
        while (text.read_until(b'\n', &mut line)).map_err(|error| unusable(path, error))? > 0 {
            match &line[..] {
                [action @ (b'A' | b'D'), b' ', line @ .., b' ', b'.', b'\n'] => {
                    let adds = *action == b'A';
                    each(Row { number, adds, line })?;
                    number += 1;
                }
                [b'H', ..] => {
                    let row = String::from_utf8_lossy(&line);
                    id = id.or(log::id_in(&row, "id"));
                    follows = follows.or(log::id_in(&row, "prev"));
                }
                b"TX .\n" => {}
                b"TC .\n" => complete = true,
                _ => return Err(unusable(path, "it has a row that rdfship did not write")),
            }
            line.clear();
        }
        if !complete {
            return Err(unusable(path, "it is cut off"));
        }
        if follows != std::mem::replace(&mut previous, id) {
            return Err(Error::Destination(format!(
                "the patch before {} is missing, so what the log holds is unknown. Restore the \
                 patches or the state folder, or start a new log in another folder",
                path.display()
            )));
        }
    }
    Ok(())
}
