//! What a publish did. Serialised, this is the output of `--json`.

use crate::Error;
use crate::parse::ReadSummary;
use crate::snapshot::Strategy;
use crate::statement::Graph;
use serde::Serialize;

/// What a publish read, and what became of each destination.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What reading found.
    #[serde(flatten)]
    pub input: ReadSummary,
    /// The statements left once duplicates are gone; unknown if the run stopped before that.
    pub distinct: Option<u64>,
    /// Whether the run only looked.
    pub dry_run: bool,
    /// In the order in which they were given.
    pub destinations: Vec<DestinationReport>,
}

/// A change in numbers. A count is absent where it is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// How much had to be sent.
    pub strategy: Strategy,
    /// The statements that the data gained, which need not be all that were sent.
    pub added: Option<u64>,
    /// The statements that the data lost.
    pub removed: Option<u64>,
    /// What the graphs hold afterwards.
    pub statements: Option<u64>,
    /// The size of the uploads or of the file, after compression.
    pub bytes_sent: u64,
}

/// What became of one destination.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct DestinationReport {
    /// Its address, without secrets.
    pub to: String,
    /// All graphs together.
    #[serde(flatten)]
    pub change: Change,
    /// In the order of their names.
    pub graphs: Vec<GraphReport>,
    /// The graphs that were published earlier, are not in this input, and stay.
    pub missing: Vec<Graph>,
    /// What else the user should know.
    pub warnings: Vec<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// What became of one graph.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GraphReport {
    /// Its name in the destination.
    pub graph: Graph,
    /// The change that was made or, unless `committed`, planned.
    #[serde(flatten)]
    pub change: Change,
    /// Why it took this strategy, and which checks that rests on.
    pub reason: String,
    /// Whether the target took a commit.
    pub committed: bool,
}

impl DestinationReport {
    pub(crate) fn new(to: &impl ToString) -> Self {
        Self {
            to: to.to_string(),
            ..Self::default()
        }
    }

    /// Sorts the graphs and adds them up.
    pub(super) fn total(&mut self) {
        self.graphs.sort_by(|a, b| a.graph.cmp(&b.graph));
        let changes = || self.graphs.iter().map(|graph| graph.change);
        let known = self.error.is_none() || !self.graphs.is_empty();
        let sum = |count: fn(Change) -> Option<u64>| {
            (changes().map(count).sum::<Option<u64>>()).filter(|_| known)
        };
        let (least, most) = (
            changes().map(|c| c.strategy).min(),
            changes().map(|c| c.strategy).max(),
        );
        self.change = Change {
            strategy: least
                .filter(|_| least == most)
                .or(most.and(Some(Strategy::Delta)))
                .unwrap_or_default(),
            added: sum(|change| change.added),
            removed: sum(|change| change.removed),
            statements: sum(|change| change.statements),
            bytes_sent: self
                .change
                .bytes_sent
                .max(changes().map(|c| c.bytes_sent).sum()),
        };
    }
}

/// A publish that failed, and what it did until then.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{error}")]
#[non_exhaustive]
pub struct Failure {
    /// The gravest error. Each destination's own is in the report.
    pub error: Error,
    /// Other destinations, and other graphs, may have been committed.
    pub report: Box<Report>,
}

impl Failure {
    /// The report, with an error that stopped all destinations on the line of each.
    pub(crate) fn into_report(self) -> Report {
        let mut report = *self.report;
        if report.destinations.iter().all(|line| line.error.is_none()) {
            (report.destinations.iter_mut()).for_each(|line| line.error = Some(self.error.clone()));
        }
        report
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Report {
    /// The report of a run without input.
    pub(crate) fn of(destination: DestinationReport, options: &super::PublishOptions) -> Self {
        Self {
            dry_run: options.dry_run,
            destinations: vec![destination],
            ..Self::default()
        }
    }

    pub(crate) fn into_result(mut self, error: Option<Error>) -> Result<Self, Failure> {
        self.destinations
            .iter_mut()
            .for_each(DestinationReport::total);
        let errors = self.destinations.iter().filter_map(|d| d.error.clone());
        let gravest = errors.min_by_key(|error| matches!(error, Error::Refused(_)));
        match error.or(gravest) {
            None => Ok(self),
            Some(error) => Err(Failure {
                error,
                report: Box::new(self),
            }),
        }
    }
}
