//! A folder of numbered RDF Patch files, each naming the one before.
//!
//! The first half of every patch's UUID is the same throughout a log. That is the log's identity,
//! which survives moving the folder and deleting old patches.

mod log;
mod replay;

use super::encode::Encoding;
use super::output::Output;
use super::{
    Abilities, BlankNodeSupport, Connector, Delivery, Destination, Finding, Receipt, Setback,
};
use crate::dataset::{Dataset, Intake};
use crate::progress::Unit;
use crate::snapshot::{Evidence, Generation, Snapshot, Unpacker, new_token};
use crate::source::Compression;
use crate::statement::{Graph, triple};
use crate::{Error, Resources, Result};
use log::Log;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

/// The hex digits of a patch's id that are the log's.
const IDENTITY_DIGITS: usize = 16;
const IDENTITY_PREFIX: &str = "patches:";
/// A thread takes frames until it has this much, so that small graphs are compressed together.
const TASK_BYTES: usize = 32 << 10;

/// Appends a row of an RDF Patch: `A` to add or `D` to delete.
pub(crate) fn push_row(out: &mut Vec<u8>, action: u8, triple: &[u8], graph: &Graph) {
    out.extend_from_slice(&[action, b' ']);
    triple::push_line(out, triple, graph.term());
}

#[derive(Clone)]
pub(crate) struct PatchFolder {
    folder: PathBuf,
    encoding: Encoding,
}

impl PatchFolder {
    pub fn new(folder: PathBuf, compression: Option<Compression>) -> Result<Self> {
        if folder.as_os_str().is_empty() {
            return Err(Error::Usage("give a folder, as in patches:DIR".into()));
        }
        let encoding = Encoding::of(compression)?;
        Ok(Self { folder, encoding })
    }
}

impl fmt::Display for PatchFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "patches:{}", self.folder.display())
    }
}

impl Connector for PatchFolder {
    fn connect(&self) -> Result<Box<dyn Destination>> {
        Ok(Box::new(Patches {
            place: self.clone(),
            identity: OnceLock::new(),
        }))
    }

    fn address(&self) -> String {
        let folder = std::path::absolute(&self.folder);
        format!(
            "patches:{}",
            folder.as_ref().unwrap_or(&self.folder).display()
        )
    }
}

struct Patches {
    place: PatchFolder,
    identity: OnceLock<String>,
}

/// What a snapshot knows of its log.
#[derive(Clone, Serialize, Deserialize)]
struct Chain {
    /// The id of the newest patch.
    head: Option<String>,
    /// Changes whenever the log turns out to have gone another way. Generations carry it.
    epoch: String,
    /// Whether the snapshot has every graph of the log.
    complete: bool,
}

impl Chain {
    /// The recorded chain if the log still ends there, and otherwise a new one.
    fn of(snapshot: Option<&Snapshot>, head: Option<String>, new_epoch: &str) -> Result<Self> {
        let recorded = snapshot.map(Snapshot::note::<Self>).transpose()?.flatten();
        Ok(recorded.filter(|chain| chain.head == head).unwrap_or(Self {
            complete: head.is_none(),
            epoch: new_epoch.to_owned(),
            head,
        }))
    }
}

impl Patches {
    fn log(&self) -> Result<Log> {
        Log::list(&self.place.folder)
    }

    /// A version 4 UUID in hex, from the log's identity and the run's token.
    fn patch_id(&self, delivery: &Delivery<'_>) -> Result<String> {
        let (log, run) = (self.establish()?, &delivery.intent.token);
        Ok(format!("{}8{}", &log[IDENTITY_PREFIX.len()..], &run[..15]))
    }

    fn write(
        &self,
        delivery: &Delivery<'_>,
        log: &Log,
        id: &str,
        previous: Option<&str>,
    ) -> Result<()> {
        let (snapshot, resources) = (delivery.snapshot, delivery.resources);
        let shipments = || delivery.shipments.iter().enumerate();
        let removals = shipments().map(|(index, s)| ((index, b'D'), s.remove));
        let additions =
            shipments().flat_map(|(index, s)| s.insert.iter().map(move |p| ((index, b'A'), *p)));
        let passages = removals.chain(additions);
        let total = passages
            .clone()
            .map(|(.., passage)| passage.lines.total())
            .sum();
        (resources.progress).begin("writing", Unit::Statements, Some(total));

        let path = log.next_path(self.place.encoding);
        let mut output = Output::create(Some(&path), self.place.encoding)?;
        output.write_text(log::header(id, previous) + "TX .\n")?;
        let mut frames = snapshot.frames_of(passages);
        let mut next_task = || {
            let (mut task, mut bytes) = (Vec::new(), 0);
            while bytes < TASK_BYTES
                && let Some((tag, frame)) = frames.next().transpose()?
            {
                bytes += frame.packed_len();
                task.push((tag, frame));
            }
            Ok((!task.is_empty()).then_some(task))
        };
        output.write_in_parallel(
            resources.workers(Unpacker::default),
            std::iter::from_fn(|| next_task().transpose()),
            |unpacker, task, out| {
                let (mut ends, mut rows) = (Vec::new(), 0);
                for ((index, action), frame) in task {
                    for triple in triple::lines(unpacker.unpack(&frame, snapshot)?) {
                        push_row(out, action, triple, &delivery.shipments[index].graph);
                        rows += 1;
                    }
                    ends.push((index, out.len()));
                }
                resources.progress.advance(rows);
                Ok((ends, out.len()))
            },
            // Graphs that were compressed together share the bytes by the length of their rows.
            |(ends, text), bytes| {
                let mut counted = 0;
                for (index, end) in ends {
                    let so_far = end * bytes / text;
                    delivery.sent(index, so_far - std::mem::replace(&mut counted, so_far));
                }
            },
        )?;
        output.write_text("TC .\n")?;
        delivery.point_of_no_return()?;
        output.commit().map(drop)
    }
}

impl Destination for Patches {
    fn abilities(&self) -> Abilities {
        Abilities {
            default_graph: Some(Graph::DEFAULT),
            blank_nodes: BlankNodeSupport::Labelled,
            respell: None,
            can_clear: false,
            commit_limit: None,
            keeps_taken_graphs: false,
        }
    }

    fn identity(&self) -> Result<Option<String>> {
        let identity = |id: String| format!("{IDENTITY_PREFIX}{}", &id[..IDENTITY_DIGITS]);
        Ok(self.log()?.head()?.map(identity))
    }

    fn establish(&self) -> Result<String> {
        if let Some(identity) = self.identity.get() {
            return Ok(identity.clone());
        }
        let random = new_token()?;
        let fresh = || format!("{IDENTITY_PREFIX}{}4{}", &random[..12], &random[12..15]);
        let identity = self.identity()?.unwrap_or_else(fresh);
        Ok(self.identity.get_or_init(|| identity).clone())
    }

    fn inspect(
        &self,
        snapshot: Option<&Snapshot>,
        graphs: &[(&Graph, Option<&Generation>)],
        _: &Resources,
    ) -> Result<Vec<Finding>> {
        let chain = Chain::of(snapshot, self.log()?.head()?, "")?;
        let knows_all = chain.complete && !snapshot.map_or(Ok(false), Snapshot::has_forgotten)?;
        let finding = |(_, generation): &(&Graph, Option<&Generation>)| {
            let current = generation.filter(|generation| generation.evidence.stamp == chain.epoch);
            Finding {
                evidence: Evidence {
                    count: match current {
                        Some(generation) => generation.evidence.count,
                        None => knows_all.then_some(0),
                    },
                    digest: None,
                    stamp: chain.head.clone().unwrap_or_default(),
                },
                doubt: (generation.is_some() && current.is_none())
                    .then(|| "the log does not end with the patch that was written last".into()),
                check: "chain of patches".into(),
            }
        };
        Ok(graphs.iter().map(finding).collect())
    }

    fn graphs(&self) -> Result<Vec<Graph>> {
        replay::graphs(&self.log()?)
    }

    fn read(&self, graphs: &[Graph], intake: &Intake, resources: &Resources) -> Result<Dataset> {
        replay::dataset(&self.log()?, graphs, intake, resources)
    }

    fn deliver(&self, delivery: &Delivery<'_>) -> Result<(), Setback> {
        let Some(first) = delivery.shipments.first() else {
            return Ok(());
        };
        let _lock = log::lock(&self.place.folder)?;
        let (log, id) = (self.log()?, self.patch_id(delivery)?);
        let previous = Some(first.before.stamp.clone()).filter(|id| !id.is_empty());
        let mut head = log.head()?;
        let has_rows =
            |s: &crate::snapshot::Shipment| s.insertions().total() + s.removals().total() > 0;
        if head != previous && head.as_ref() != Some(&id) {
            let message = format!("another run has just written to {}. Run again", self.place);
            return Err(Setback::for_good(Error::Refused(message)));
        } else if head == previous && delivery.shipments.iter().any(has_rows) {
            self.write(delivery, &log, &id, previous.as_deref())?;
            head = Some(id);
        }

        let snapshot = delivery.snapshot;
        let chain = match snapshot.note::<Chain>()? {
            Some(noted) if noted.head == head => noted,
            _ => Chain {
                head,
                ..Chain::of(Some(snapshot), previous, &delivery.intent.token)?
            },
        };
        snapshot.set_note(&chain)?;
        let receipts = delivery.shipments.iter().map(|shipment| Receipt {
            evidence: Evidence {
                count: (shipment.next.exact).then(|| shipment.next.statements.total()),
                digest: None,
                stamp: chain.epoch.clone(),
            },
            doubt: None,
        });
        Ok(delivery.committed(receipts.enumerate().collect())?)
    }

    fn withdraw(&self, _: &Delivery<'_>) -> Result<()> {
        Ok(())
    }
}
