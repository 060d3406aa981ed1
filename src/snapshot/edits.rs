//! The ways in which lines get into a snapshot.

use super::{Contents, Passage, REMOVED, Rewrite, Snapshot, View};
use crate::dataset::{Fetch, Item, Pick};
use crate::resources::Share;
use crate::sort::{Sorted, Sorter};
use crate::{Resources, Result};

/// Changes to indexes: items whose place is their line number, or [`REMOVED`].
pub(crate) struct Edits(Vec<Sorter<Item>>);

impl Edits {
    pub fn new(resources: &Resources) -> Self {
        Self(resources.workers(|| Sorter::new(resources, Share::SideSort)))
    }

    pub fn finish(self, resources: &Resources) -> Result<Sorted<Item>> {
        Sorted::join(resources, self.0)
    }
}

/// Each of these returns one passage for each graph.
impl Snapshot {
    /// Writes lines that continue each graph's text.
    pub fn add_lines<F: Fetch>(
        &self,
        picks: Sorted<Pick>,
        reader: impl FnMut() -> F,
        contents: &[Contents],
        edits: &mut Edits,
        resources: &Resources,
    ) -> Result<Vec<Passage>> {
        let starts: Vec<_> = contents.iter().map(Contents::lines).collect();
        self.write_text(
            &picks,
            reader,
            &starts,
            &mut edits.0,
            |line| line,
            resources,
        )
    }

    /// Writes a copy of lines that are to leave the indexes.
    pub fn remove_lines(
        &self,
        picks: Sorted<Pick>,
        old: &View<'_>,
        edits: &mut Edits,
        resources: &Resources,
    ) -> Result<Vec<Passage>> {
        let starts = vec![0; old.graphs()];
        self.write_text(
            &picks,
            || old.reader(),
            &starts,
            &mut edits.0,
            |_| REMOVED,
            resources,
        )
    }

    /// Writes lines that no index points at.
    pub fn copy_lines<F: Fetch>(
        &self,
        picks: &Sorted<Pick>,
        reader: impl FnMut() -> F,
        graphs: usize,
        resources: &Resources,
    ) -> Result<Vec<Passage>> {
        self.write_text(
            picks,
            reader,
            &vec![0; graphs],
            &mut [],
            |line| line,
            resources,
        )
    }

    /// Writes text and index for graphs that hold just these lines.
    pub fn write_afresh<F: Fetch>(
        &self,
        picks: Sorted<Pick>,
        reader: impl FnMut() -> F,
        graphs: usize,
        resources: &Resources,
    ) -> Result<Vec<Contents>> {
        let mut contents = vec![Contents::default(); graphs];
        let mut edits = Edits::new(resources);
        let added = self.add_lines(picks, reader, &contents, &mut edits, resources)?;
        let rewrites = contents
            .iter_mut()
            .zip(added)
            .map(|(contents, added)| Rewrite {
                contents,
                added,
                removed: 0,
            });
        self.write_index(&edits.finish(resources)?, rewrites.collect(), resources)?;
        self.database.flush()?;
        Ok(contents)
    }
}
