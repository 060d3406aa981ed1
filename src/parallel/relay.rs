//! Passes one value from task to task in their order, while they work side by side.

use crossbeam::utils::Backoff;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

pub(crate) struct Relay<T> {
    value: Mutex<T>,
    /// The task whose turn it is.
    turn: AtomicUsize,
    /// The first task that gave up. Those before it still get their turn.
    failed: Mutex<usize>,
    changed: Condvar,
}

impl<T> Relay<T> {
    pub fn new(value: T) -> Self {
        Self {
            value: Mutex::new(value),
            turn: AtomicUsize::new(0),
            failed: Mutex::new(usize::MAX),
            changed: Condvar::new(),
        }
    }

    /// The ticket of the task with this number, counted from 0.
    pub fn ticket(&self, number: usize) -> Ticket<'_, T> {
        Ticket {
            relay: self,
            number,
            passed: false,
        }
    }

    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

/// A place in the order. Dropping it without [`Ticket::pass`] sends all later tasks home.
pub(crate) struct Ticket<'a, T> {
    relay: &'a Relay<T>,
    number: usize,
    passed: bool,
}

impl<'a, T> Ticket<'a, T> {
    /// The value, once all earlier tasks have passed; `None` if one of them failed.
    pub fn wait(&self) -> Option<MutexGuard<'a, T>> {
        let relay = self.relay;
        let is_due = || relay.turn.load(SeqCst) == self.number;
        // The turn is usually microseconds away, less than it costs to sleep and be woken.
        let backoff = Backoff::new();
        for _ in 0..200 {
            if is_due() {
                return Some(relay.value.lock());
            }
            backoff.snooze();
        }
        let must_wait = |failed: &mut usize| !is_due() && *failed > self.number;
        (relay.changed).wait_while(&mut relay.failed.lock(), must_wait);
        is_due().then(|| relay.value.lock())
    }

    /// Ends the turn.
    pub fn pass(&mut self) {
        self.passed = true;
        let _no_waiter_in_between = self.relay.failed.lock();
        self.relay.turn.store(self.number + 1, SeqCst);
        self.relay.changed.notify_all();
    }
}

impl<T> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        if !self.passed {
            let mut failed = self.relay.failed.lock();
            *failed = self.number.min(*failed);
            self.relay.changed.notify_all();
        }
    }
}
