//! Spreads a sequence of tasks over threads. Workers pull, so nothing queues up in memory.

mod relay;

pub(crate) use relay::{Relay, Ticket};

use crate::Result;
use parking_lot::Mutex;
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
    let finish = Relay::new(finish);
    let numbered = tasks.enumerate().map(Ok);
    for_each(workers, numbered, |worker, (index, task)| {
        let mut ticket = finish.ticket(index);
        task.and_then(|task| work(worker, task))?;
        if let Some(mut finish) = ticket.wait() {
            finish(worker)?;
            ticket.pass();
        }
        Ok(())
    })
}

/// Waits for a thread, and passes its panic on.
pub(crate) fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
