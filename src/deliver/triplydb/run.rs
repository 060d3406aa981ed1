//! One delivery: which way each graph goes, and the checks around every write.

use super::checks::{Clock, Seen, Stamps, count, time_of};
use super::{TriplyDb, iri, jobs, updates};
use crate::dataset::Feed;
use crate::deliver::{Delivery, Receipt, Setback};
use crate::snapshot::{Clear, Shipment, Snapshot, View};
use crate::triplydb::{Load, Notes};
use crate::{Error, Result, Unit, audit, diff};
use serde_json::Value;

pub(super) struct Run<'a> {
    pub to: &'a TriplyDb,
    pub delivery: &'a Delivery<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    /// Nothing is sent, but a generation is recorded.
    Nothing,
    Update,
    Merge,
    Overwrite,
    Delete,
}

impl Notes for Snapshot {
    fn read(&self, key: &str) -> Result<Value> {
        Ok(self.recall(key)?.unwrap_or_default())
    }

    fn write(&self, key: &str, value: Value) -> Result<()> {
        self.record_durably(key, &value)
    }
}

impl Run<'_> {
    /// Updates go first, as one that fails becomes an overwrite. Graphs are deleted last.
    pub fn deliver(&self) -> Result<(), Setback> {
        updates::deliver(self, &self.going(Way::Update)?)?;
        for way in [Way::Merge, Way::Overwrite] {
            jobs::deliver(self, way, &self.going(way)?)?;
        }
        let (deleted, untouched) = (self.going(Way::Delete)?, self.going(Way::Nothing)?);
        if deleted.is_empty() && untouched.is_empty() {
            return Ok(());
        }
        let (stamps, _) = self.before_writing()?;
        for stamp in deleted
            .iter()
            .filter_map(|&index| stamps.get(self.iri(index)))
        {
            self.delivery.point_of_no_return()?;
            self.to.dataset.delete_graph(&stamp.graph)?;
        }
        let stamps = self.after_writing(|_| true)?;
        Ok(self.commit(&[deleted, untouched].concat(), &stamps, &[], None)?)
    }

    pub fn load(&self) -> Load<'_> {
        Load::new(&self.to.dataset, "", self.delivery.snapshot)
    }

    pub fn shipment(&self, index: usize) -> &Shipment {
        &self.delivery.shipments[index]
    }

    pub fn iri(&self, index: usize) -> &str {
        iri(&self.shipment(index).graph)
    }

    fn going(&self, way: Way) -> Result<Vec<usize>> {
        let mut going = Vec::new();
        for (index, shipment) in self.delivery.shipments.iter().enumerate() {
            let inserts = shipment.insertions().total() > 0;
            let own = match shipment.clear {
                _ if self.why_whole(index)?.is_some() => Way::Overwrite,
                Clear::Everything if inserts => Way::Overwrite,
                Clear::Everything => Way::Delete,
                _ if shipment.removals().total() > 0 => Way::Update,
                _ if inserts => Way::Merge,
                _ => Way::Nothing,
            };
            going.extend((own == way).then_some(index));
        }
        Ok(going)
    }

    /// Gives up a delta, and has the whole graph sent from the snapshot.
    pub fn send_whole(&self, index: usize, why: &str) -> Result<()> {
        (self.delivery.snapshot).record_durably(&format!("whole {}", self.iri(index)), &why)
    }

    pub fn why_whole(&self, index: usize) -> Result<Option<String>> {
        (self.delivery.snapshot).recall(&format!("whole {}", self.iri(index)))
    }

    /// Whether the graph is, by its stamp, the one that the shipment was planned for.
    pub fn is_as_planned(&self, index: usize, stamps: &Stamps) -> bool {
        let now = stamps.get(self.iri(index)).map(|stamp| &stamp.graph);
        Seen::of(&self.shipment(index).before).graph.as_ref() == now
    }

    /// Returns the stamps, and whether an edit that they do not show may have come since the checks.
    pub fn before_writing(&self) -> Result<(Stamps, bool)> {
        let stamps = self.to.stamps()?;
        let time = time_of(&stamps);
        let mut last_seen = self.to.last_seen.lock();
        last_seen.take_if(|seen| Some(&*seen) != time.as_ref());
        let unseen = self.to.has_update() && last_seen.is_none();
        self.set_clock(&stamps, |clock| clock.time == time)?;
        Ok((stamps, unseen))
    }

    /// `is_ours` tells whether the dataset's time is that of rdfship's own write.
    pub fn after_writing(&self, is_ours: impl Fn(Option<&str>) -> bool) -> Result<Stamps> {
        let stamps = self.to.stamps()?;
        let time = time_of(&stamps);
        self.set_clock(&stamps, |_| is_ours(time.as_deref()))?;
        let mut last_seen = self.to.last_seen.lock();
        *last_seen = last_seen.take().and(time);
        Ok(stamps)
    }

    fn set_clock(&self, stamps: &Stamps, continues: impl Fn(&Clock) -> bool) -> Result<()> {
        let mut clock = Clock::of(Some(self.delivery.snapshot))?;
        clock.epoch += u64::from(!continues(&clock));
        clock.time = time_of(stamps);
        self.delivery.snapshot.set_note(&clock)
    }

    pub fn is_small(&self, index: usize) -> bool {
        self.shipment(index).next.statements.total() <= self.to.options.audit_limit
    }

    /// Whether a graph's count is not what the change comes to if no literals were merged.
    pub fn is_miscounted(&self, index: usize, stamps: &Stamps) -> bool {
        let (shipment, held) = (self.shipment(index), count(stamps.get(self.iri(index))));
        let before = shipment.before.count.unwrap_or(0);
        let changed = shipment.added.zip(shipment.removed);
        held != shipment.next.statements.total()
            && changed.is_none_or(|(added, removed)| held + removed != before + added)
            && (shipment.next.exact || held < shipment.next.statements.total())
    }

    /// How a graph's count contradicts its shipment. Merged literals excuse a shortfall, unless the
    /// graph was read back and found to differ.
    pub fn miscount(&self, index: usize, stamps: &Stamps, differs: bool) -> Option<String> {
        let (next, held) = (
            &self.shipment(index).next,
            count(stamps.get(self.iri(index))),
        );
        let total = next.statements.total();
        let excused = if differs { 0 } else { next.mergeable() };
        (held + excused < total || held > total && next.exact)
            .then(|| format!("it holds {held} statements where {total} were expected"))
    }

    /// Reads these graphs back, and returns those that are not what was sent.
    pub fn differing(&self, indexes: impl Iterator<Item = usize>) -> Result<Vec<usize>> {
        let Delivery {
            snapshot,
            resources,
            ..
        } = *self.delivery;
        let indexes: Vec<_> = indexes
            .filter(|&index| self.shipment(index).next.contents.is_some())
            .collect();
        if indexes.is_empty() {
            return Ok(indexes);
        }
        let shipments = || indexes.iter().map(|&index| self.shipment(index));
        let graphs: Vec<_> = shipments().map(|shipment| shipment.graph.clone()).collect();
        let view = View::new(
            snapshot,
            shipments()
                .map(|shipment| shipment.next.contents.as_ref())
                .collect(),
        );
        let expected = |feed: &mut Feed<'_>| {
            feed.push_picks(
                &diff::pick(&view, |_| true, resources)?,
                || view.reader(),
                &graphs,
            )
        };
        let found = audit::compare(self.to, &graphs, expected, resources)?;
        let differs = |(&index, found): (&usize, audit::Differences)| {
            (found.missing > 0 || found.unexpected > 0 && self.shipment(index).next.exact)
                .then_some(index)
        };
        Ok(indexes.iter().zip(found).filter_map(differs).collect())
    }

    /// Advances the snapshot. A graph that someone else has changed since the write is recorded
    /// without its stamp, so that the next run does not build on it.
    pub fn commit(
        &self,
        indexes: &[usize],
        stamps: &Stamps,
        overtaken: &[usize],
        fault: Option<&str>,
    ) -> Result<()> {
        let resources = self.delivery.resources;
        resources.progress.begin("checking", Unit::Statements, None);
        let written = indexes
            .iter()
            .filter_map(|&index| stamps.get(self.iri(index)));
        let digests = self.to.digests(written, resources)?;
        let epoch = Clock::of(Some(self.delivery.snapshot))?.epoch;
        let receipt = |&index: &usize| {
            let mut evidence = Seen::evidence(stamps.get(self.iri(index)), epoch);
            evidence.digest = digests.get(self.iri(index)).copied();
            if overtaken.contains(&index) {
                tracing::warn!(
                    "<{}> differs from what was sent; the next run sends it whole",
                    self.iri(index)
                );
                evidence.stamp.clear();
            }
            let receipt = Receipt {
                evidence,
                doubt: fault
                    .map(str::to_owned)
                    .or_else(|| self.miscount(index, stamps, overtaken.contains(&index))),
            };
            if let Some(why) = self.why_whole(index)? {
                self.delivery.sent_whole(index, why);
            }
            Ok((index, receipt))
        };
        self.delivery
            .committed(indexes.iter().map(receipt).collect::<Result<_>>()?)
    }

    /// After a job that went wrong, no further graph is touched, let alone deleted.
    pub fn stop_on_doubt(&self, indexes: &[usize]) -> Result<(), Setback> {
        let doubt = |&index: &usize| Some((index, self.delivery.receipt(index)?.doubt?));
        indexes
            .iter()
            .find_map(doubt)
            .map_or(Ok(()), |(index, doubt)| {
                Err(Setback::for_good(Error::Destination(format!(
                    "<{}> is not what was sent: {doubt}. The next run sends the whole graph",
                    self.iri(index)
                ))))
            })
    }

    pub fn overtaken(&self, index: usize) -> Setback {
        Setback::for_good(Error::Refused(format!(
            "someone else has just written to <{}>, so the change to it was not sent. Run again",
            self.iri(index)
        )))
    }
}
