//! How far a run has come, for whoever wants to show it.

use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What a stage counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Bytes as they lie on disk or travel on the wire.
    Bytes,
    /// Statements.
    Statements,
}

/// A stretch of work with one measure of progress.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stage {
    /// A verb, such as `reading`.
    pub name: &'static str,
    /// What `total` and the progress count.
    pub unit: Unit,
    /// The whole amount, where it is known.
    pub total: Option<u64>,
}

/// A gauge that a run updates and any thread may poll. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Progress(Arc<Gauge>);

#[derive(Debug, Default)]
struct Gauge {
    stage: Mutex<Option<Stage>>,
    clock: Mutex<Clock>,
    done: AtomicU64,
}

#[derive(Debug, Default)]
struct Clock {
    running: Option<(&'static str, Instant)>,
    spent: BTreeMap<&'static str, Duration>,
}

impl Progress {
    /// The time spent in the stages of this name. The last stage counts until now.
    pub fn time_in(&self, name: &str) -> Duration {
        let clock = self.0.clock.lock();
        let running = clock.running.filter(|(stage, _)| *stage == name);
        let earlier = clock.spent.get(name).copied().unwrap_or_default();
        earlier + running.map_or(Duration::ZERO, |(_, start)| start.elapsed())
    }

    /// The stage under way, and how much of it is done.
    pub fn current(&self) -> Option<(Stage, u64)> {
        let stage = self.0.stage.lock();
        Some((stage.clone()?, self.0.done.load(Relaxed)))
    }

    pub(crate) fn begin(&self, name: &'static str, unit: Unit, total: Option<u64>) {
        tracing::debug!("{name}");
        let mut clock = self.0.clock.lock();
        if let Some((ended, start)) = clock.running.replace((name, Instant::now())) {
            *clock.spent.entry(ended).or_default() += start.elapsed();
        }
        let mut stage = self.0.stage.lock();
        *stage = Some(Stage { name, unit, total });
        self.0.done.store(0, Relaxed);
    }

    pub(crate) fn advance(&self, amount: u64) {
        self.0.done.fetch_add(amount, Relaxed);
    }
}
