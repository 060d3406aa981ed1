//! One file, written whole: the distinct statements, in the order of the input.

mod turtle;

use super::encode::Encoding;
use super::output::Output;
use crate::dataset::{Dataset, Item, Pick};
use crate::progress::Unit;
use crate::sort::Sorted;
use crate::source::{Format, split_extensions};
use crate::statement::{Graph, triple};
use crate::{Error, Resources, Result};
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use turtle::{Prefixes, Turtle};

#[derive(Debug, Clone)]
pub(crate) struct FileTarget {
    /// Without one, standard output.
    pub path: Option<PathBuf>,
    format: Format,
    pub encoding: Encoding,
}

impl FileTarget {
    pub const STANDARD_OUTPUT: Self = Self {
        path: None,
        format: Format::NQuads,
        encoding: Encoding::Plain,
    };

    pub fn new(path: PathBuf) -> Result<Self> {
        use Format::{NQuads, NTriples, TriG, Turtle};
        match split_extensions(&path.to_string_lossy()) {
            (Some(format @ (NTriples | NQuads | Turtle | TriG)), compression) => Ok(Self {
                path: Some(path),
                format,
                encoding: Encoding::of(compression)?,
            }),
            _ => Err(Error::Usage(format!(
                "cannot tell what to write to {}. A file's name ends in .nt, .nq, .ttl or .trig, \
                 and then perhaps .gz or .zst; a store's starts with http:// or https://",
                path.display()
            ))),
        }
    }

    /// Whether it has a statement on each line, and nobody sees those before all input is valid.
    pub fn takes_unchecked_lines(&self) -> bool {
        let is_replaced = |path: &PathBuf| path.is_file() || !path.exists();
        matches!(self.format, Format::NTriples | Format::NQuads)
            && self.path.as_ref().is_some_and(is_replaced)
    }

    pub fn create(&self) -> Result<Output> {
        Output::create(self.path.as_deref(), self.encoding)
    }

    pub fn has_graphs(&self) -> bool {
        matches!(self.format, Format::NQuads | Format::TriG)
    }

    /// Fails if the format would run these graphs together.
    pub fn check_graphs(&self, graphs: &[Graph]) -> Result<()> {
        if self.has_graphs() || graphs.len() <= 1 {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "{} has no graphs, and the input has {}: {}. Write .nq or .trig, choose one with \
             --from-graph, or unite them with --map-graph",
            self.format,
            graphs.len(),
            Graph::list(graphs),
        )))
    }

    /// Returns the size of the file.
    pub fn write(
        &self,
        dataset: &Dataset,
        picks: &Sorted<Pick>,
        prefixes: &BTreeMap<String, String>,
        resources: &Resources,
    ) -> Result<u64> {
        (resources.progress).begin("writing", Unit::Statements, Some(picks.len()));
        let mut graphs = dataset.graphs.names();
        if !self.has_graphs() {
            graphs.fill(Graph::DEFAULT);
        }
        let mut output = self.create()?;
        let reader = || dataset.reader();
        if matches!(self.format, Format::Turtle | Format::TriG) {
            let prefixes = Prefixes::new(prefixes);
            output.write_text(prefixes.declarations())?;
            output.write_picks(picks, reader, || Turtle::new(&graphs, &prefixes), resources)?;
        } else {
            let line = |out: &mut Vec<u8>, item: &Item, triple: &[u8]| {
                triple::push_line(out, triple, graphs[item.graph as usize].term());
            };
            // No bytes at all would not be a zstd file.
            output.write_text("")?;
            output.write_picks(picks, reader, || line, resources)?;
        }
        dataset.check_unchanged()?;
        output.commit()
    }
}

impl fmt::Display for FileTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => path.display().fmt(f),
            None => f.write_str("-"),
        }
    }
}
