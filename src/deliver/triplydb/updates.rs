//! Removes and inserts by SPARQL Update. Where that does not work out, the graph is overwritten,
//! which mends whatever an update has left.

use super::run::Run;
use crate::deliver::Setback;
use crate::store::sparql::{Data, data_update};
use crate::{Error, Result, Unit};

/// Of the statements' text. An instance takes 5,120 KB by default.
const LARGEST_REQUEST: usize = 4 << 20;
/// More than fit in a request, unless they are unusually short.
pub(super) const MOST_STATEMENTS: u64 = 100_000;
pub(super) const TOO_LARGE: &str =
    "the change is too large for one SPARQL Update; --batch would send it in steps";

type Row = (Data, Vec<u8>);

pub(super) fn deliver(run: &Run<'_>, indexes: &[usize]) -> Result<(), Setback> {
    if indexes.is_empty() {
        return Ok(());
    }
    let size = |&index: &usize| {
        run.shipment(index).removals().total() + run.shipment(index).insertions().total()
    };
    (run.delivery.resources.progress).begin(
        "updating",
        Unit::Statements,
        Some(indexes.iter().map(size).sum()),
    );
    let (stamps, unseen_edits) = run.before_writing()?;
    let (mut updated, mut switched_off) = (Vec::new(), None);
    for &index in indexes {
        let mut update = Update::new(run, index)?;
        let obstacle = if update.done.is_none() && !run.is_as_planned(index, &stamps) {
            Some("someone else has just written to it".into())
        } else if switched_off.is_some() {
            switched_off.clone()
        } else {
            update.apply()?
        };
        match obstacle {
            Some(why) => give_up(run, index, &why)?,
            None => updated.push(index),
        }
        switched_off = switched_off.or(update.switched_off);
    }

    let stamps = run.after_writing(|_| true)?;
    let differing = run.differing(updated.iter().copied().filter(|&index| {
        unseen_edits || run.is_small(index) || run.is_miscounted(index, &stamps)
    }))?;
    let mut exact = Vec::new();
    for index in updated {
        let fault = differing
            .contains(&index)
            .then(|| "it is not what it should be".into());
        match run.miscount(index, &stamps, fault.is_some()).or(fault) {
            Some(fault) => give_up(run, index, &format!("after a SPARQL Update, {fault}"))?,
            None => exact.push(index),
        }
    }
    Ok(run.commit(&exact, &stamps, &[], None)?)
}

/// Only a snapshot that has all of a graph can replace it.
fn give_up(run: &Run<'_>, index: usize, why: &str) -> Result<(), Setback> {
    let next = &run.shipment(index).next;
    if next.exact && next.contents.is_some() {
        return Ok(run.send_whole(index, why)?);
    }
    let message = format!(
        "cannot change <{}>: {why}. Publish all of it with --overwrite --full",
        run.iri(index)
    );
    Err(Setback::for_good(Error::Destination(message)))
}

/// The change to one graph, as rows: first all removals, then all insertions.
struct Update<'a> {
    run: &'a Run<'a>,
    index: usize,
    key: String,
    /// The rows that the server has confirmed, once a request has been sent.
    done: Option<usize>,
    obstacle: Option<String>,
    switched_off: Option<String>,
}

impl<'a> Update<'a> {
    fn new(run: &'a Run<'a>, index: usize) -> Result<Self> {
        let key = format!("updated {}", run.iri(index));
        Ok(Self {
            done: run.delivery.snapshot.recall(&key)?,
            run,
            index,
            key,
            obstacle: None,
            switched_off: None,
        })
    }

    /// Returns why the change could not be made this way.
    fn apply(&mut self) -> Result<Option<String>> {
        let (delivery, shipment) = (self.run.delivery, self.run.shipment(self.index));
        let insertions = shipment
            .insert
            .iter()
            .map(|passage| (Data::Insert, passage));
        let (mut rows, mut bytes, mut to_skip) = (Vec::new(), 0, self.done.unwrap_or(0));
        for (data, passage) in [(Data::Delete, &shipment.remove)]
            .into_iter()
            .chain(insertions)
        {
            delivery.snapshot.for_each_line(passage, |triple| {
                if to_skip > 0 || self.obstacle.is_some() {
                    to_skip = to_skip.saturating_sub(1);
                    return Ok(());
                }
                if bytes + triple.len() > LARGEST_REQUEST && delivery.intent.batch {
                    self.send(&std::mem::take(&mut rows))?;
                    bytes = 0;
                } else if bytes + triple.len() > LARGEST_REQUEST {
                    self.obstacle = Some(TOO_LARGE.into());
                }
                bytes += triple.len() + 3;
                rows.push((data, triple.to_vec()));
                Ok(())
            })?;
        }
        self.send(&rows)?;
        Ok(self.obstacle.take())
    }

    fn send(&mut self, rows: &[Row]) -> Result<()> {
        if rows.is_empty() || self.obstacle.is_some() {
            return Ok(());
        }
        let (delivery, dataset) = (self.run.delivery, &self.run.to.dataset);
        let graph = &self.run.shipment(self.index).graph;
        let operation =
            |rows: &[Row]| data_update(rows[0].0, graph, rows.iter().map(|row| &row.1[..]));
        let operations: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).map(operation).collect();
        let body = operations.join(&b" ;\n"[..]);
        delivery.point_of_no_return()?;
        self.confirm(0)?;
        delivery.sent(self.index, body.len());
        let Err(failure) = dataset
            .client()
            .http()
            .send(&dataset.update_request(body)?.repeatable())
        else {
            delivery.resources.progress.advance(rows.len() as u64);
            return self.confirm(rows.len());
        };
        match failure.status().map(|status| status.as_u16()) {
            Some(408 | 413 | 504) if delivery.intent.batch && rows.len() > 1 => {
                let (first, second) = rows.split_at(rows.len() / 2);
                self.send(first).and_then(|()| self.send(second))
            }
            None | Some(429 | 502 | 503) => Err(failure.into()),
            Some(status) => {
                self.obstacle = Some(format!(
                    "the instance did not take a SPARQL Update: {failure}"
                ));
                self.switched_off = self
                    .obstacle
                    .clone()
                    .filter(|_| matches!(status, 401..=405));
                Ok(())
            }
        }
    }

    fn confirm(&mut self, rows: usize) -> Result<()> {
        let done = Some(self.done.unwrap_or(0) + rows);
        if done != std::mem::replace(&mut self.done, done) {
            self.run
                .delivery
                .snapshot
                .record_durably(&self.key, &done)?;
        }
        Ok(())
    }
}
