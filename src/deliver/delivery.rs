//! One run's shipments on their way, and the destination's reports on them.

use crate::snapshot::{Evidence, Intent, Shipment, Snapshot, Strategy};
use crate::{Error, Resources, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// What a destination is to do. Shipments are named by their index, which holds for this call only.
pub(crate) struct Delivery<'a> {
    /// Holds the shipments' text, and a journal for the destination.
    pub snapshot: &'a Snapshot,
    pub intent: &'a Intent,
    pub shipments: &'a [Shipment],
    /// Whether an earlier process has worked on this intent.
    pub resumed: bool,
    pub resources: &'a Resources,
    irrevocable: AtomicBool,
    bytes_sent: Vec<AtomicU64>,
    receipts: Mutex<Vec<Option<Receipt>>>,
    sent_whole: Mutex<BTreeMap<usize, String>>,
}

/// What a graph looked like after its commit.
#[derive(Debug, Clone, Default)]
pub(crate) struct Receipt {
    pub evidence: Evidence,
    /// How it differs from what was expected. That fails the run, and the snapshot is not trusted.
    pub doubt: Option<String>,
}

/// Why a delivery stopped.
#[derive(Debug)]
pub(crate) struct Setback {
    pub error: Error,
    /// Whether the same delivery may succeed later. If not, it is withdrawn.
    pub resumable: bool,
}

impl Setback {
    pub fn for_good(error: Error) -> Self {
        Self {
            error,
            resumable: false,
        }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self {
            error,
            resumable: true,
        }
    }
}

impl<'a> Delivery<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        intent: &'a Intent,
        shipments: &'a [Shipment],
        resumed: bool,
        resources: &'a Resources,
    ) -> Self {
        Self {
            snapshot,
            intent,
            shipments,
            resumed,
            resources,
            irrevocable: AtomicBool::new(intent.irrevocable),
            bytes_sent: shipments.iter().map(|_| AtomicU64::new(0)).collect(),
            receipts: Mutex::new(vec![None; shipments.len()]),
            sent_whole: Mutex::default(),
        }
    }

    /// Must come before anything that may change a live graph. From then on, the next run finishes
    /// this delivery before it reads its own input.
    pub fn point_of_no_return(&self) -> Result<()> {
        if !self.is_irrevocable() {
            self.snapshot.update_intent(&Intent {
                irrevocable: true,
                ..self.intent.clone()
            })?;
            self.irrevocable.store(true, Relaxed);
        }
        Ok(())
    }

    pub fn is_irrevocable(&self) -> bool {
        self.irrevocable.load(Relaxed)
    }

    pub fn sent(&self, shipment: usize, bytes: usize) {
        self.bytes_sent[shipment].fetch_add(bytes as u64, Relaxed);
    }

    pub fn bytes_sent(&self, shipment: usize) -> u64 {
        self.bytes_sent[shipment].load(Relaxed)
    }

    /// Reports why a shipment that was planned as a delta went as the whole graph.
    pub fn sent_whole(&self, shipment: usize, why: String) {
        self.sent_whole.lock().insert(shipment, why);
    }

    /// How a shipment went, and why.
    pub fn way(&self, shipment: usize) -> (Strategy, String) {
        let planned = &self.shipments[shipment];
        match self.sent_whole.lock().get(&shipment) {
            Some(why) => (Strategy::Full, why.clone()),
            None => (planned.strategy, planned.reason.clone()),
        }
    }

    /// The target holds these shipments, so the snapshot advances.
    pub fn committed(&self, receipts: Vec<(usize, Receipt)>) -> Result<()> {
        let generation = |(index, receipt): &(usize, Receipt)| {
            let shipment = &self.shipments[*index];
            let mut generation = shipment.next.clone();
            generation.version.clone_from(&self.intent.token);
            generation.published_at = jiff::Timestamp::now();
            generation.evidence = receipt.evidence.clone();
            generation.doubt = receipt.doubt.clone().or(generation.doubt);
            (&shipment.graph, generation)
        };
        (self.snapshot).promote(&receipts.iter().map(generation).collect::<Vec<_>>())?;
        let mut all = self.receipts.lock();
        for (index, receipt) in receipts {
            all[index] = Some(receipt);
        }
        Ok(())
    }

    pub fn receipt(&self, shipment: usize) -> Option<Receipt> {
        self.receipts.lock()[shipment].clone()
    }
}
