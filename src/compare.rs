//! The difference between two dumps, as an RDF Patch.

use crate::dataset::{Dataset, Intake, Item, Key, Labels};
use crate::deliver::encode::Encoding;
use crate::deliver::output::Output;
use crate::deliver::patches::push_row;
use crate::diff::{self, Absent};
use crate::parse::ReadSummary;
use crate::progress::Unit;
use crate::publish::PublishOptions;
use crate::source::{Source, split_extensions};
use crate::{Error, Resources, Result};
use std::path::PathBuf;

/// Where [`diff`] writes its patch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum PatchOutput {
    /// Only count.
    #[default]
    Nowhere,
    /// Uncompressed.
    StandardOutput,
    /// Compressed if its name ends in `.gz` or `.zst`.
    File(PathBuf),
}

/// How two dumps differ.
#[derive(Debug, Clone, Default, serde::Serialize)]
#[non_exhaustive]
pub struct DiffReport {
    /// The statements that only the new dump has.
    pub added: u64,
    /// The statements that only the old dump has.
    pub removed: u64,
    /// What reading the old dump found.
    pub old: ReadSummary,
    /// What reading the new dump found.
    pub new: ReadSummary,
}

/// Compares two dumps as sets of statements, with blank nodes matched by the shape of their group.
/// Of the options, those about reading, graphs and blank nodes apply.
pub fn diff(
    old: &Source,
    new: &Source,
    output: &PatchOutput,
    options: &PublishOptions,
    resources: &Resources,
) -> Result<DiffReport> {
    if options.read.rejects.is_some() {
        return Err(Error::Usage(
            "--rejects holds the text of one input. Run `rdfship check` with it on each dump"
                .into(),
        ));
    }
    let path = match output {
        PatchOutput::File(path) => Some(path.as_path()),
        PatchOutput::Nowhere | PatchOutput::StandardOutput => None,
    };
    if path.is_some_and(|path| [old, new].iter().any(|dump| dump.provider().holds(path))) {
        return Err(Error::Usage(
            "the patch would overwrite one of the dumps".into(),
        ));
    }
    let encoding = Encoding::of(path.and_then(|path| split_extensions(&path.to_string_lossy()).1))?;

    let mut intake = Intake::new(Key::random()?, options.labels(Labels::Canonical));
    intake.rules = options.graphs.clone();
    let read = |source| {
        Dataset::read(
            std::slice::from_ref(source),
            &options.read,
            &intake,
            &resources.divided_by(2),
        )
    };
    let ((old, old_summary), (new, new_summary)) = (read(old)?, read(new)?);
    let graphs = intake.graphs.names();
    let diff = diff::compare(
        &old.items,
        &new.items,
        graphs.len(),
        Absent::Removed,
        resources,
    )?;
    let (added, removed) = (diff.added.len(), diff.removed.len());

    if *output != PatchOutput::Nowhere {
        (resources.progress).begin("writing", Unit::Statements, Some(added + removed));
        let mut output = Output::create(path, encoding)?;
        output.write_text("TX .\n")?;
        for (action, picks, dump) in [(b'D', &diff.removed, &old), (b'A', &diff.added, &new)] {
            let row = |out: &mut Vec<u8>, item: &Item, triple: &[u8]| {
                push_row(out, action, triple, &graphs[item.graph as usize]);
            };
            output.write_picks(picks, || dump.reader(), || row, resources)?;
        }
        output.write_text("TC .\n")?;
        output.commit()?;
    }
    Ok(DiffReport {
        added,
        removed,
        old: old_summary,
        new: new_summary,
    })
}
