//! Holds a store's graphs against the snapshot: before a delta, and after every commit.

use super::GraphStore;
use super::ledger::Entry;
use super::run::Run;
use crate::dataset::{Intake, Key, Labels, Tally};
use crate::deliver::{Destination, Finding, Receipt};
use crate::diff::{self, Absent};
use crate::progress::Unit;
use crate::snapshot::{Evidence, Generation, Snapshot};
use crate::statement::Graph;
use crate::store::sparql::{self, within};
use crate::{Error, Resources, Result};

const SAMPLE_SIZE: usize = 32;
/// Longer statements are left out of a sample, as some stores parse long literals very slowly.
const LONGEST_SAMPLED: usize = 4096;

impl GraphStore {
    /// Empty for a graph that has none.
    pub fn markers(&self, graphs: &[&Graph]) -> Result<Vec<String>> {
        Ok(match self.ledger() {
            Some(ledger) => ledger.entries(graphs)?.iter().map(Entry::marker).collect(),
            None => vec![String::new(); graphs.len()],
        })
    }

    pub(super) fn check_before(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        resources: &Resources,
    ) -> Result<Vec<Finding>> {
        resources.progress.begin("checking", Unit::Statements, None);
        let names: Vec<_> = graphs.iter().map(|(graph, _)| *graph).collect();
        let markers = self.markers(&names)?;
        let expected = graphs
            .iter()
            .filter_map(|(_, generation)| (*generation)?.evidence.count);
        let counts = self.store.sizes(&names, expected.sum())?;
        let mut findings = Vec::new();
        let mut audited = Vec::new();
        for (index, (stamp, count)) in markers.into_iter().zip(counts).enumerate() {
            let (graph, generation) = graphs[index];
            let mut checks = Vec::from_iter(self.options.marker.then_some("marker"));
            checks.push("count");
            let doubt = match snapshot.zip(generation) {
                Some((_, old)) if old.evidence.stamp != stamp => Some(marker_doubt(&stamp).into()),
                Some((_, old)) if old.evidence.count != Some(count) => Some(format!(
                    "the store counts {count} statements, and counted {} after the last publish",
                    old.evidence.count.unwrap_or(0)
                )),
                Some((_, old))
                    if old.evidence.digest.is_some() && count <= self.options.audit_limit =>
                {
                    checks.push("digest");
                    audited.push(index);
                    None
                }
                Some((
                    snapshot,
                    Generation {
                        contents: Some(contents),
                        ..
                    },
                )) => {
                    checks.push("sample");
                    let present =
                        self.holds_all(graph, &snapshot.sample(contents, SAMPLE_SIZE)?)?;
                    (!present).then(|| "a sample of the snapshot is not all in the store".into())
                }
                _ => None,
            };
            findings.push(Finding {
                evidence: Evidence {
                    count: Some(count),
                    digest: None,
                    stamp,
                },
                doubt,
                check: checks.join(", "),
            });
        }

        if let Some(snapshot) = snapshot {
            let names: Vec<_> = audited.iter().map(|index| names[*index].clone()).collect();
            for (index, now) in
                audited
                    .into_iter()
                    .zip(self.survey(&names, snapshot.key(), resources)?)
            {
                if now.digest != graphs[index].1.and_then(|old| old.evidence.digest) {
                    findings[index].doubt =
                        Some("its statements were edited since the last publish".into());
                }
            }
        }
        Ok(findings)
    }

    fn holds_all(&self, graph: &Graph, sample: &[Vec<u8>]) -> Result<bool> {
        let pattern = |triple: &Vec<u8>| {
            let mut pattern = Vec::new();
            sparql::push_pattern(&mut pattern, triple);
            within(graph, &String::from_utf8_lossy(&pattern))
        };
        let short = sample
            .iter()
            .filter(|triple| triple.len() <= LONGEST_SAMPLED);
        let patterns: Vec<_> = short.map(pattern).collect();
        if patterns.is_empty() {
            return Ok(true);
        }
        let found = self
            .store
            .count(&format!("{{ {} }}", patterns.join(" } UNION { ")), 0)?;
        Ok(found >= patterns.len() as u64)
    }

    /// Reads the graphs for their count and digest. Those stay unknown if the store's export is unusable.
    pub(super) fn survey(
        &self,
        graphs: &[Graph],
        key: &Key,
        resources: &Resources,
    ) -> Result<Vec<Evidence>> {
        if graphs.is_empty() {
            return Ok(Vec::new());
        }
        let mut resources = resources.divided_by(4);
        resources.progress = Default::default();
        let intake = Intake::new(key.clone(), Labels::Canonical);
        for graph in graphs {
            intake.graphs.number(graph);
        }
        let held = match self.read(graphs, &intake, &resources) {
            Err(error @ (Error::Input(_) | Error::Syntax(_))) => {
                tracing::warn!("cannot take a digest of the store: {error}");
                return Ok(vec![Evidence::default(); graphs.len()]);
            }
            held => held?,
        };
        let diff = diff::compare(
            &diff::NOTHING,
            &held.items,
            graphs.len(),
            Absent::Kept,
            &resources,
        )?;
        let evidence = diff.graphs.iter().map(|graph| Evidence {
            count: Some(graph.distinct),
            digest: Some(graph.digest),
            stamp: String::new(),
        });
        Ok(evidence.collect())
    }

    /// What is wrong with a count, if anything. It may fall short only by merged literals.
    pub(super) fn check_count(
        &self,
        graph: &Graph,
        count: u64,
        expected: Tally,
        mergeable: u64,
        exact: bool,
    ) -> Result<Option<String>> {
        let total = expected.total();
        let mut right =
            count >= total - mergeable.min(expected.typed()) && (count <= total || !exact);
        if right && count < total && self.store.has_query() {
            let untyped = format!("?s ?p ?o FILTER(!{})", sparql::IS_TYPED);
            right = self.store.count(&within(graph, &untyped), total)? >= total - expected.typed();
        }
        Ok((!right)
            .then(|| format!("the store counts {count} statements where {total} were expected")))
    }
}

fn marker_doubt(marker: &str) -> &'static str {
    match marker {
        "" => "its marker is gone from the store",
        _ if marker.starts_with("dirty-") => "a --batch run on it has not finished",
        _ => {
            "its marker is not the snapshot's: someone else has published, or a backup was restored"
        }
    }
}

impl Run<'_> {
    /// Counts a batch's graphs between removing and inserting, as losses in the two would cancel out
    /// in the last count. What is wrong goes to the journal, for the receipt.
    pub fn check_removals(&self, indexes: &[usize]) -> Result<()> {
        let journal = self.delivery.snapshot;
        for index in indexes {
            let (shipment, entry) = (self.shipment(*index), self.removals_entry(*index));
            let certain = (shipment.removals().total()).saturating_sub(shipment.mergeable_before);
            if certain > 0 && journal.recall::<Option<String>>(&entry)?.is_none() {
                let before = shipment.before.count.unwrap_or(0);
                let left = self.store.sizes(&[&shipment.graph], before)?[0];
                let doubt =
                    (left + certain > before).then_some("the store did not make all removals");
                journal.record_durably(&entry, &doubt)?;
            }
        }
        Ok(())
    }

    fn removals_entry(&self, index: usize) -> String {
        format!("{}-removed", self.name_of(index))
    }

    /// Checks graphs that have taken their commit, and reports them.
    pub fn confirm(&self, indexes: &[usize]) -> Result<()> {
        if indexes.is_empty() {
            return Ok(());
        }
        for index in indexes {
            super::atomic::replace_old_spellings(self, *index)?;
        }
        let (target, delivery) = (self.target, self.delivery);
        let graphs = self.graphs(indexes);
        let expected = indexes
            .iter()
            .map(|index| self.shipment(*index).next.statements.total());
        let counts = self.store.sizes(&graphs, expected.sum())?;
        // A generation that is in doubt from the start has no use for a digest.
        let is_audited = |index: usize, count: u64| {
            count <= target.options.audit_limit && self.shipment(index).next.doubt.is_none()
        };
        let small =
            (indexes.iter().zip(&counts)).filter(|(index, count)| is_audited(**index, **count));
        let small: Vec<_> = small
            .map(|(index, _)| self.shipment(*index).graph.clone())
            .collect();
        let mut surveys = target
            .survey(&small, delivery.snapshot.key(), delivery.resources)?
            .into_iter();

        let mut receipts = Vec::new();
        for (index, count) in indexes.iter().zip(counts) {
            let shipment = self.shipment(*index);
            let next = &shipment.next;
            let survey = is_audited(*index, count).then(|| surveys.next()).flatten();
            let receipt = Receipt {
                evidence: Evidence {
                    count: Some(count),
                    digest: survey.and_then(|survey| survey.digest),
                    stamp: if target.options.marker {
                        self.token.to_owned()
                    } else {
                        String::new()
                    },
                },
                doubt: match delivery
                    .snapshot
                    .recall(&self.removals_entry(*index))?
                    .flatten()
                {
                    None => target.check_count(
                        &shipment.graph,
                        count,
                        next.statements,
                        next.mergeable(),
                        next.exact,
                    )?,
                    doubt => doubt,
                },
            };
            receipts.push((*index, receipt));
        }
        delivery.committed(receipts)
    }
}
