//! Spreads a sequence of tasks over threads. Workers pull, so nothing queues up in memory.

use crate::Result;
use parking_lot::{Condvar, Mutex};
use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::thread;

/// Runs `work` on every task, with one thread for each worker, and hands the workers back.
/// A failure stops the pulling; of several, that of the earliest task is returned.
pub(crate) fn for_each<T, W: Send>(
    workers: impl IntoIterator<Item = W>,
    tasks: impl Iterator<Item = Result<T>> + Send,
    work: impl Fn(&mut W, T) -> Result<()> + Sync,
) -> Result<Vec<W>> {
    let tasks = Mutex::new(tasks.fuse().enumerate());
    let failures = Mutex::new(BTreeMap::new());
    let run = |mut worker: W| {
        while failures.lock().is_empty() {
            let Some((index, task)) = tasks.lock().next() else {
                break;
            };
            if let Err(error) = task.and_then(|task| work(&mut worker, task)) {
                failures.lock().insert(index, error);
            }
        }
        worker
    };
    let workers = thread::scope(|scope| {
        let threads: Vec<_> = (workers.into_iter())
            .map(|worker| scope.spawn(|| run(worker)))
            .collect();
        threads.into_iter().map(join).collect()
    });
    match failures.into_inner().pop_first() {
        Some((_, error)) => Err(error),
        None => Ok(workers),
    }
}

/// Runs `work` in parallel, and then `finish` one at a time in the order of the tasks.
/// `work` leaves its result in the worker, so buffers are reused and stay in one core's cache.
pub(crate) fn for_each_in_order<T, W: Send>(
    workers: impl IntoIterator<Item = W>,
    tasks: impl Iterator<Item = Result<T>> + Send,
    work: impl Fn(&mut W, T) -> Result<()> + Sync,
    finish: impl FnMut(&mut W) -> Result<()> + Send,
) -> Result<Vec<W>> {
    let turns = Turns::default();
    let finish = Mutex::new(finish);
    let numbered = tasks.enumerate().map(Ok);
    for_each(workers, numbered, |worker, (index, task)| {
        let mut turn = Turn {
            turns: &turns,
            completed: false,
        };
        task.and_then(|task| work(worker, task))?;
        if turn.wait_for(index) {
            finish.lock()(worker)?;
            turn.completed = true;
        }
        Ok(())
    })
}

/// Waits for a thread, and passes its panic on.
pub(crate) fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

#[derive(Default)]
struct Turns {
    state: Mutex<TurnState>,
    changed: Condvar,
}

#[derive(Default)]
struct TurnState {
    next: usize,
    abandoned: bool,
}

/// Wakes the other workers when dropped, so that an error or a panic leaves none waiting.
struct Turn<'a> {
    turns: &'a Turns,
    completed: bool,
}

impl Turn<'_> {
    fn wait_for(&self, index: usize) -> bool {
        let mut state = self.turns.state.lock();
        let waiting = |state: &mut TurnState| state.next != index && !state.abandoned;
        self.turns.changed.wait_while(&mut state, waiting);
        !state.abandoned
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.turns.state.lock();
        state.next += 1;
        state.abandoned |= !self.completed;
        self.turns.changed.notify_all();
    }
}
