//! Sends pieces, several at a time, each so that sending it again does no harm.

use super::pieces::{Piece, may_part, pieces};
use super::run::Run;
use crate::deliver::{Setback, encode};
use crate::http::{Method, Request};
use crate::progress::Unit;
use crate::snapshot::{Clear, Passage};
use crate::statement::{Graph, triple};
use crate::store::WriteError;
use crate::store::sparql::{self, Data, within};
use crate::{Error, parallel};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Smaller bodies are not worth finding out whether the store takes gzip.
const WORTH_COMPRESSING: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Insert,
    Delete,
}

/// Statements on their way into or out of one graph.
pub(super) struct Flow<'a> {
    pub shipment: usize,
    pub graph: Graph,
    pub action: Action,
    passages: &'a [Passage],
    pub statements: crate::dataset::Tally,
}

impl<'a> Flow<'a> {
    /// What a shipment inserts or deletes.
    pub fn of(run: &Run<'a>, index: usize, action: Action) -> Self {
        let shipment = run.shipment(index);
        let (passages, statements) = match action {
            Action::Insert => (&shipment.insert[..], shipment.insertions()),
            Action::Delete => (std::slice::from_ref(&shipment.remove), shipment.removals()),
        };
        Self {
            shipment: index,
            graph: shipment.graph.clone(),
            action,
            passages,
            statements,
        }
    }
}

/// A piece's entry in the journal.
#[derive(Serialize, Deserialize)]
enum Progress {
    /// It lies whole in this scratch graph.
    Uploaded(Graph),
    Done,
}

pub(super) struct Uploader<'a> {
    run: &'a Run<'a>,
    /// The most text in one request. It falls when the store finds one too large.
    request_bytes: AtomicUsize,
    gzip: OnceLock<bool>,
    /// It turns false when an endpoint that a layout promised is not there.
    graph_store: AtomicBool,
}

impl<'a> Uploader<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self {
            run,
            request_bytes: AtomicUsize::new(usize::MAX),
            gzip: OnceLock::new(),
            graph_store: AtomicBool::new(run.store.has_graph_store()),
        }
    }

    pub fn upload(&self, flows: &[&Flow<'_>]) -> Result<(), Setback> {
        let (snapshot, progress) = (
            self.run.delivery.snapshot,
            &self.run.delivery.resources.progress,
        );
        let total = flows.iter().map(|flow| flow.statements.total()).sum();
        progress.begin("uploading", Unit::Statements, Some(total));
        let tasks = flows.iter().flat_map(|flow| {
            let without_blank = flow.statements.blank() == 0;
            pieces(snapshot, flow.passages, without_blank).map(move |piece| Ok((*flow, piece?)))
        });
        let resumable = Mutex::new(true);
        // Two such pieces at once deadlock, or each leave a node that they share to the other.
        let senders = match flows.iter().any(|flow| self.removes_by_pattern(flow)) {
            true => vec![()],
            false => vec![(); self.run.store.dialect.uploads_in_flight],
        };
        let sent = parallel::for_each(senders, tasks, |(), (flow, piece)| {
            self.send_once(flow, &piece).map_err(|setback| {
                *resumable.lock() &= setback.resumable;
                setback.error
            })?;
            progress.advance(piece.statements as u64);
            Ok(())
        });
        sent.map(drop).map_err(|error| Setback {
            error,
            resumable: resumable.into_inner(),
        })
    }

    fn follows_links(&self, flow: &Flow<'_>) -> bool {
        let clear = self.run.shipment(flow.shipment).clear;
        flow.action == Action::Delete && matches!(clear, Clear::Nested { .. })
    }

    fn removes_by_pattern(&self, flow: &Flow<'_>) -> bool {
        flow.action == Action::Delete && !self.run.store.dialect.delete_data
            || self.follows_links(flow)
    }

    fn send_once(&self, flow: &Flow<'_>, piece: &Piece) -> Result<(), Setback> {
        let (run, journal) = (self.run, self.run.delivery.snapshot);
        let entry = format!("{} {:?} {}", flow.graph.term(), flow.action, piece.number);
        let uploaded = match journal.recall(&entry)? {
            Some(Progress::Done) => return Ok(()),
            Some(Progress::Uploaded(scratch)) => Some(scratch),
            None => None,
        };
        run.renew_lease(0)?;
        let triples: Vec<_> = triple::lines(&piece.text).collect();
        let direct = match flow.action {
            Action::Insert if !piece.has_blank_nodes => Some(Data::Insert),
            Action::Delete if !self.removes_by_pattern(flow) => Some(Data::Delete),
            _ => None,
        };
        if let Some(data) = direct {
            let sent = self.send(flow.shipment, data, &flow.graph, &triples);
            sent.map_err(|error| self.explain(error, flow.shipment, &triples))?;
            return Ok(journal.record(&entry, &Progress::Done)?);
        }

        if !run.store.has_update() {
            let send = || self.send(flow.shipment, Data::InsertBlank, &flow.graph, &triples);
            return super::plain::once(run.delivery, run.shipment(flow.shipment), &entry, send);
        }

        // Each upload of a blank node makes a new one, but copying it between graphs does not. And
        // a store can remove a literal that it has stored itself, even if no update can name it.
        let scratch = match uploaded {
            Some(scratch) => scratch,
            None => {
                let scratch = self.fill_scratch_graph(flow.shipment, piece, &triples)?;
                journal.record_durably(&entry, &Progress::Uploaded(scratch.clone()))?;
                scratch
            }
        };
        if self.follows_links(flow) {
            run.remove_nested(flow.shipment, &scratch)?;
        }
        self.apply(flow, &scratch, piece.statements)?;
        journal.record(&entry, &Progress::Done)?;
        Ok(run.drop_staging(&[scratch])?)
    }

    fn fill_scratch_graph(
        &self,
        shipment: usize,
        piece: &Piece,
        triples: &[&[u8]],
    ) -> Result<Graph, Setback> {
        let data = if piece.has_blank_nodes {
            Data::InsertBlank
        } else {
            Data::Insert
        };
        let mut backoff = self.run.store.http.backoff();
        let mut internal_errors = 0;
        loop {
            let (scratch, limit) = (self.run.scratch_graph(), self.request_bytes.load(Relaxed));
            let Err(error) = self.send(shipment, data, &scratch, triples) else {
                return Ok(scratch);
            };
            internal_errors += u32::from(error.status() == Some(500));
            let shrank = self.request_bytes.load(Relaxed) < limit;
            let passing = data == Data::InsertBlank && error.is_transient() && internal_errors < 3;
            if !(shrank || passing && backoff.wait()) {
                return Err(self.explain(error, shipment, triples));
            }
        }
    }

    /// Inserts or deletes what a scratch graph holds, in smaller steps if the store needs them.
    fn apply(&self, flow: &Flow<'_>, scratch: &Graph, statements: usize) -> Result<(), WriteError> {
        let (target, all) = (within(&flow.graph, "?s ?p ?o"), within(scratch, "?s ?p ?o"));
        let (mut done, mut step) = (0, statements);
        while done < statements {
            let part = if step == statements {
                all.clone()
            } else {
                format!("{{ SELECT ?s ?p ?o {{ {all} }} LIMIT {step} OFFSET {done} }}")
            };
            let update = match flow.action {
                Action::Insert => format!("INSERT {{ {target} }} WHERE {{ {part} }}"),
                Action::Delete => {
                    let removed = self.run.removed_by(&part, &flow.graph);
                    format!("DELETE {{ {target} }} WHERE {{ {removed} }}")
                }
            };
            match self.run.store.update(update, 0) {
                Err(error) if error.is_too_large() && step > 1 => step /= 2,
                sent => {
                    sent?;
                    done += step;
                }
            }
        }
        Ok(())
    }

    /// Sends triples in as many requests as the store needs.
    fn send(
        &self,
        shipment: usize,
        data: Data,
        graph: &Graph,
        mut triples: &[&[u8]],
    ) -> Result<(), WriteError> {
        let store = self.run.store;
        while !triples.is_empty() {
            let as_upload = data != Data::Delete && self.graph_store.load(Relaxed);
            let (most_triples, most_bytes) = if as_upload {
                (usize::MAX, usize::MAX)
            } else {
                store.dialect.update_size
            };
            let (part, bytes) = front(
                triples,
                most_triples,
                most_bytes.min(self.request_bytes.load(Relaxed)),
            );
            let (request, size) = if as_upload {
                self.upload_request(graph, part)?
            } else {
                let update = sparql::data_update(data, graph, part.iter().copied());
                let size = update.len();
                (store.update_request(update)?, size)
            };
            let request = if data == Data::InsertBlank {
                request
            } else {
                request.repeatable()
            };
            self.run.delivery.sent(shipment, size);
            match store.write(&request) {
                Ok(()) => triples = &triples[part.len()..],
                Err(error)
                    if error.is_too_large() && front(part, usize::MAX, 0).0.len() < part.len() =>
                {
                    self.request_bytes.fetch_min(bytes / 2, Relaxed);
                    // Part of a refused upload may have stayed.
                    if data == Data::InsertBlank {
                        return Err(error);
                    }
                }
                Err(error)
                    if as_upload
                        && store.has_update()
                        && matches!(error.status(), Some(404 | 405 | 501)) =>
                {
                    self.graph_store.store(false, Relaxed);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The request, and the size of its body.
    fn upload_request(
        &self,
        graph: &Graph,
        triples: &[&[u8]],
    ) -> Result<(Request, usize), WriteError> {
        let mut body = Vec::new();
        for triple in triples {
            sparql::push_upload_line(&mut body, triple);
        }
        let gzip = body.len() >= WORTH_COMPRESSING && *self.gzip.get_or_init(|| self.takes_gzip());
        self.post(graph, body, gzip)
    }

    fn post(
        &self,
        graph: &Graph,
        body: Vec<u8>,
        gzip: bool,
    ) -> Result<(Request, usize), WriteError> {
        let packed = gzip.then(|| encode::gzip(&body).ok()).flatten();
        let (gzip, body) = (packed.is_some(), packed.unwrap_or(body));
        let size = body.len();
        let request = self.run.store.upload_request(Method::POST, graph, body)?;
        Ok((
            if gzip {
                request.header("content-encoding", "gzip")
            } else {
                request
            },
            size,
        ))
    }

    /// Some stores answer 2xx to a gzip body and store nothing, so only a count tells.
    fn takes_gzip(&self) -> bool {
        let store = self.run.store;
        if !store.dialect.gzip || self.run.ledger.is_none() {
            return false;
        }
        let scratch = self.run.scratch_graph();
        let probe = b"<urn:rdfship:probe> <urn:rdfship:probe> \"gzip\" .\n".to_vec();
        let sent = (self.post(&scratch, probe, true))
            .and_then(|(request, _)| store.write(&request.repeatable()));
        sent.is_ok() && store.sizes(&[&scratch], 0).is_ok_and(|sizes| sizes == [1])
    }

    /// Adds the statement to a refusal of data, found by halving.
    fn explain(&self, error: WriteError, shipment: usize, mut triples: &[&[u8]]) -> Setback {
        if !error.is_refusal() || !self.run.store.has_update() {
            return error.into();
        }
        let scratch = self.run.scratch_graph();
        let refuses = |triples: &[&[u8]]| {
            (self.send(shipment, Data::InsertBlank, &scratch, triples))
                .is_err_and(|e| e.is_refusal())
        };
        while triples.len() > 1 {
            let (first, second) = triples.split_at(triples.len() / 2);
            triples = if refuses(first) { first } else { second };
        }
        match triples {
            [triple] if refuses(triples) => Setback::for_good(Error::Destination(format!(
                "the store refuses this statement. Mend it, or leave it out:\n  {}\n{}",
                triple::excerpt(triple),
                Error::from(error)
            ))),
            _ if error.is_too_large() => Setback::for_good(Error::Destination(format!(
                "a group of blank nodes must go in one request, and the store refuses one that \
                 large. Give --blank-nodes skolemize. {}",
                Error::from(error)
            ))),
            // The data is not the cause, so the same request may succeed later.
            _ if error.status() == Some(500) => Error::from(error).into(),
            _ => error.into(),
        }
    }
}

/// As many triples as the limits allow, but at least one whole group; and their size.
fn front<'a, 't>(
    triples: &'a [&'t [u8]],
    most_triples: usize,
    most_bytes: usize,
) -> (&'a [&'t [u8]], usize) {
    let (mut end, mut bytes) = (0, 0);
    for group in triples.chunk_by(|a, b| !may_part(a, b)) {
        let more: usize = group.iter().map(|triple| triple.len()).sum();
        if end > 0 && (end + group.len() > most_triples || bytes + more > most_bytes) {
            break;
        }
        (end, bytes) = (end + group.len(), bytes + more);
    }
    (&triples[..end], bytes)
}
