//! Whether a graph is still what its generation says. Ids, counts and times stand in for a marker.

use super::{TriplyDb, iri};
use crate::deliver::Finding;
use crate::snapshot::{Evidence, Generation, Snapshot};
use crate::statement::Graph;
use crate::triplydb::{GraphInfo, Stamp};
use crate::{Resources, Result, Unit, parallel};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The dataset's time of change after rdfship's last write. It is one time for all graphs.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Clock {
    pub time: Option<String>,
    /// Changes whenever someone else turns out to have moved the time. Generations carry it.
    pub epoch: u64,
}

impl Clock {
    pub fn of(snapshot: Option<&Snapshot>) -> Result<Self> {
        let noted = snapshot.map(Snapshot::note).transpose()?;
        Ok(noted.flatten().unwrap_or_default())
    }
}

/// The stamp in a graph's evidence.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Seen {
    pub graph: Option<GraphInfo>,
    pub epoch: u64,
}

impl Seen {
    pub fn of(evidence: &Evidence) -> Self {
        serde_json::from_str(&evidence.stamp).unwrap_or_default()
    }

    pub fn evidence(stamp: Option<&Stamp>, epoch: u64) -> Evidence {
        let graph = stamp.map(|stamp| stamp.graph.clone());
        Evidence {
            count: Some(count(stamp)),
            digest: None,
            stamp: serde_json::json!(Self { graph, epoch }).to_string(),
        }
    }
}

/// By the graph's IRI.
pub(super) type Stamps = BTreeMap<String, Stamp>;

/// When any graph of the dataset last changed.
pub(super) fn time_of(stamps: &Stamps) -> Option<String> {
    stamps.values().find_map(|stamp| stamp.dataset_time.clone())
}

pub(super) fn count(stamp: Option<&Stamp>) -> u64 {
    stamp.map_or(0, |stamp| stamp.graph.number_of_statements)
}

impl TriplyDb {
    pub(super) fn check_before(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        resources: &Resources,
    ) -> Result<Vec<Finding>> {
        resources.progress.begin("checking", Unit::Statements, None);
        let (stamps, clock) = (self.stamps()?, Clock::of(snapshot)?);
        *self.last_seen.lock() = time_of(&stamps);
        let auditable = graphs.iter().filter_map(|&(graph, generation)| {
            let (then, now) = (&generation?.evidence, stamps.get(iri(graph))?);
            (then.digest.is_some() && Seen::of(then).graph.as_ref() == Some(&now.graph))
                .then_some(now)
        });
        let digests = self.digests(auditable, resources)?;
        let finding = |&(graph, generation): &(&Graph, Option<&Generation>)| {
            let (now, digest) = (stamps.get(iri(graph)), digests.get(iri(graph)).copied());
            let doubt = generation.and_then(|then| self.doubt(&then.evidence, now, digest, &clock));
            Finding {
                evidence: Seen::evidence(now, 0),
                doubt: doubt.map(str::to_owned),
                check: match digest {
                    Some(_) => "id, count, time and a digest of all statements".into(),
                    None => "id, count and time".into(),
                },
            }
        };
        Ok(graphs.iter().map(finding).collect())
    }

    fn doubt(
        &self,
        then: &Evidence,
        now: Option<&Stamp>,
        digest: Option<u128>,
        clock: &Clock,
    ) -> Option<&str> {
        let seen = Seen::of(then);
        let (graph, now) = match (seen.graph, now) {
            (None, None) if then.count == Some(0) => return None,
            (_, None) => return Some("it is gone from the dataset"),
            (Some(graph), Some(now)) if graph == now.graph => (graph, now),
            _ => return Some("someone else has written to it since the last publish"),
        };
        if digest.is_some() {
            return (digest != then.digest).then_some("someone else has edited its statements");
        }
        let dataset_time = clock.time.clone().filter(|_| clock.epoch == seen.epoch);
        (!self.dataset.vouches(now, &Stamp { graph, dataset_time })).then_some(
            "someone else has changed the dataset, perhaps this graph too; a higher --audit-limit would tell",
        )
    }

    /// The digests of those of the graphs that are within the audit limit, by IRI.
    pub(super) fn digests<'a>(
        &self,
        graphs: impl Iterator<Item = &'a Stamp> + Send,
        resources: &Resources,
    ) -> Result<BTreeMap<String, u128>> {
        let small = graphs.filter(|stamp| count(Some(stamp)) <= self.options.audit_limit);
        let found = parallel::for_each(
            resources.workers(Vec::new),
            small.map(Ok),
            |found, stamp| {
                let digest = self.dataset.content_digest(&stamp.graph)?;
                found.push((stamp.graph.graph_name.clone(), digest));
                Ok(())
            },
        )?;
        Ok(found.into_iter().flatten().collect())
    }
}
