//! Turns sources into blocks of canonical statements, on all threads.
//!
//! A document is cut into chunks, and a worker parses each on its own. The worker then waits its
//! turn at the [`ledger`], where what depends on earlier chunks is settled in the order of the
//! input, and hands the statements to its sink while the next worker has the turn.

mod batch;
mod chunks;
mod convert;
mod document;
mod entities;
mod fault;
mod ledger;
mod lines;
mod options;
#[cfg(any(test, fuzzing))]
pub mod oracle;
mod place;
mod sniff;
mod summary;
mod tasks;
mod terms;
#[cfg(test)]
mod tests;
mod turtle;
mod worker;

pub use entities::EntityOptions;
pub(crate) use entities::predicate_of_key;
pub(crate) use lines::canonical_triple;
pub use options::ReadOptions;
pub use summary::{ReadSummary, Remark};
pub(crate) use terms::write_triple;

use crate::source::Source;
use crate::statement::{Block, BlockSink};
use crate::{Resources, Result, parallel};

/// The most bytes in a line of N-Triples or N-Quads, or in one Turtle value with all it holds.
const MAX_STATEMENT: usize = 128 << 20;
/// How deep Turtle brackets or XML elements may nest.
const MAX_NESTING: usize = 10_000;
/// How deep JSON may nest. Its readers recurse for each level.
const MAX_JSON_NESTING: usize = 128;
/// How deep triple terms may nest. Each level repeats all those inside it.
const MAX_TRIPLE_NESTING: usize = 64;

/// Reads all sources, with one thread for each sink.
pub(crate) fn read<S: BlockSink>(
    sources: &[Source],
    options: &ReadOptions,
    resources: &Resources,
    sinks: &mut [S],
) -> Result<ReadSummary> {
    options.validate(sources)?;
    let tasks = tasks::Tasks::new(sources, options, resources)?;
    let relay = parallel::Relay::new(ledger::Ledger::new(options)?);
    let workers = sinks.iter_mut().map(|sink| worker::Worker::new(sink));
    // A task that failed still draws its ticket, so that no later one waits for it.
    parallel::for_each(
        workers,
        tasks.enumerate().map(Ok),
        |worker, (index, task)| {
            let mut ticket = relay.ticket(index);
            worker.run(task?, &mut ticket)
        },
    )?;
    relay.into_inner().close()
}

/// Validates the sources and counts their statements.
///
/// ```
/// use rdfship::{Format, ReadOptions, Resources, Source};
///
/// let text = "<urn:x:a> <urn:x:p> 1, 2 .";
/// let source = Source::reader("example", Format::Turtle, text.as_bytes());
/// let summary = rdfship::check(&[source], &ReadOptions::default(), &Resources::default())?;
/// assert_eq!(summary.read, 2);
/// # Ok::<(), rdfship::Error>(())
/// ```
pub fn check(
    sources: &[Source],
    options: &ReadOptions,
    resources: &Resources,
) -> Result<ReadSummary> {
    let mut sinks = vec![Discard; resources.threads.get()];
    read(sources, options, resources, &mut sinks)
}

#[derive(Clone)]
struct Discard;

impl BlockSink for Discard {
    fn take(&mut self, _: &Block<'_>) -> Result<()> {
        Ok(())
    }
}
