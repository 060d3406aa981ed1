//! The pipeline from end to end, and all decisions about what to send.

mod compaction;
mod disk_check;
mod dynamic;
mod entity_file;
mod guards;
mod options;
mod plan;
mod prepare;
mod present_groups;
mod publication;
mod renaming;
mod report;
mod session;
mod subjects;
mod update;

pub(crate) use options::SKOLEM_BASE;
pub use options::{BlankNodes, MaxDelete, Mode, PublishOptions};
pub(crate) use publication::{Publication, PublicationSink};
pub use report::{Change, DestinationReport, Failure, GraphReport, Report};
pub(crate) use session::Session;
pub(crate) use update::Job;

use crate::deliver::Target;
use crate::snapshot::{Access, Purpose};
use crate::source::Source;
use crate::{Resources, Result};

/// Reads the sources once, and sends each target what it lacks.
///
/// A target that fails does not stop the others. Bad input stops all before anything is sent.
///
/// ```
/// use rdfship::{Format, Mode, PublishOptions, Resources, Source, Target};
///
/// # let folder = tempfile::tempdir()?;
/// # let folder = folder.path();
/// let mut resources = Resources::default();
/// resources.state = folder.join("state");
/// let mut options = PublishOptions::default();
/// options.mode = Mode::Overwrite;
/// let targets = [Target::patches(folder.join("log"), None)?];
///
/// for (dump, removed) in [("<urn:a> <urn:p> 1, 2 .", 0), ("<urn:a> <urn:p> 2, 3 .", 1)] {
///     let sources = [Source::reader("dump", Format::Turtle, dump.as_bytes())];
///     let report = rdfship::publish(&sources, &targets, &options, &resources)?;
///     assert_eq!(report.destinations[0].change.removed, Some(removed));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn publish(
    sources: &[Source],
    targets: &[Target],
    options: &PublishOptions,
    resources: &Resources,
) -> Result<Report, Failure> {
    run(sources, targets, options, Purpose::Publish, resources)
}

/// Takes a dump that was loaded by other means as the target's snapshot, once the target has been
/// checked against it. The next publish is then a delta.
pub fn adopt(
    sources: &[Source],
    target: &Target,
    options: &PublishOptions,
    resources: &Resources,
) -> Result<Report, Failure> {
    let options = PublishOptions {
        mode: Mode::Overwrite,
        ..options.clone()
    };
    let targets = std::slice::from_ref(target);
    run(sources, targets, &options, Purpose::Adopt, resources)
}

fn run(
    sources: &[Source],
    targets: &[Target],
    options: &PublishOptions,
    purpose: Purpose,
    resources: &Resources,
) -> Result<Report, Failure> {
    let publication = Publication::open(targets, options, purpose, sources, resources);
    if let Some(file) = entity_file::EntityFile::new(targets, options)
        && publication.is_open()
    {
        return file.publish(publication, sources, options, resources);
    }
    let read = publication.read(sources);
    publication.finish(read)
}

impl PublishOptions {
    pub(crate) fn access(&self) -> Access {
        if self.dry_run {
            Access::Read
        } else {
            Access::Write
        }
    }
}
