//! Runs the pipeline on a thread of its own, with a channel for its source.

use super::Sink;
use crate::publish::SKOLEM_BASE;
use crate::snapshot::new_token;
use crate::{Error, Format, Mode, PublishOptions, Resources, Result, Source, Target, parse};
use async_channel::{Receiver, Sender};
use oxrdf::{BlankNodeRef, Graph};
use std::io::{self, BufRead, Read};

/// A graph, or the end of the feed. A channel that closes before the end is a failure.
type Message = Option<Graph>;

pub(super) struct Engine {
    graphs: Sender<Message>,
    /// One for each publish.
    outcomes: Receiver<Result<()>>,
    batch: bool,
}

impl Engine {
    pub fn start(
        target: Target,
        options: PublishOptions,
        resources: Resources,
        sink: &Sink,
    ) -> Self {
        // The queue of a batch is never used, as each graph is waited for.
        let (graphs, feed) = async_channel::bounded(2);
        let (report, outcomes) = async_channel::unbounded();
        let mut uploader = Uploader {
            target,
            options,
            resources,
            clear: sink.clear,
        };
        let batch = sink.batch;
        std::thread::spawn(move || {
            if !batch {
                let graphs = std::iter::from_fn(move || feed.recv_blocking().ok());
                report.try_send(uploader.publish(graphs)).ok();
                return;
            }
            while let Ok(graph) = feed.recv_blocking() {
                report.try_send(uploader.publish_one(graph)).ok();
            }
        });
        Self {
            graphs,
            outcomes,
            batch,
        }
    }

    pub async fn store(&mut self, graph: Graph) -> Result<()> {
        // The channel is closed only by a failure, which the outcome then tells.
        if self.graphs.send(Some(graph)).await.is_err() || self.batch {
            self.outcome().await?;
        }
        Ok(())
    }

    pub async fn finish(self) -> Result<()> {
        self.graphs.send(None).await.ok();
        self.outcome().await
    }

    /// Returns once the target's lock is free again.
    pub async fn abort(self) {
        self.graphs.close();
        while self.outcomes.recv().await.is_ok() {}
    }

    async fn outcome(&self) -> Result<()> {
        let outcome = self.outcomes.recv().await;
        outcome.expect("the uploading thread has panicked")
    }
}

struct Uploader {
    target: Target,
    options: PublishOptions,
    resources: Resources,
    /// Whether the graph is still to be cleared.
    clear: bool,
}

impl Uploader {
    fn publish(&mut self, graphs: impl Iterator<Item = Message> + Send + 'static) -> Result<()> {
        self.options.allow_empty = true;
        self.options.mode = if self.clear {
            Mode::Overwrite
        } else {
            Mode::Merge
        };
        let text = Text {
            graphs,
            count: 0,
            has_ended: false,
            lines: io::Cursor::default(),
        };
        let sources = [Source::reader("the feed", Format::NTriples, text)];
        let targets = std::slice::from_ref(&self.target);
        crate::publish(&sources, targets, &self.options, &self.resources)?;
        Ok(())
    }

    /// One step of a batch.
    fn publish_one(&mut self, graph: Message) -> Result<()> {
        if !self.clear && graph.as_ref().is_none_or(Graph::is_empty) {
            return Ok(());
        }
        self.options.append = !self.clear;
        self.options.batch = true;
        // Skolem IRIs depend on a group's shape, which the graphs of a feed may have in common.
        self.options.skolem_base = Some(format!("{SKOLEM_BASE}/{}", new_token()?));
        self.publish([graph, None].into_iter())?;
        self.clear = false;
        Ok(())
    }
}

/// A feed as N-Triples.
struct Text<I> {
    graphs: I,
    count: u64,
    has_ended: bool,
    lines: io::Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = Message>> Read for Text<I> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while !self.has_ended && self.lines.fill_buf()?.is_empty() {
            let broken = || io::Error::other(Error::Input("the feed broke off".into()));
            match self.graphs.next().ok_or_else(broken)? {
                Some(graph) => self.write(&graph),
                None => self.has_ended = true,
            }
        }
        self.lines.read(into)
    }
}

impl<I> Text<I> {
    fn write(&mut self, graph: &Graph) {
        self.count += 1;
        let label = &mut |node: BlankNodeRef<'_>, out: &mut Vec<u8>| {
            let label = format!("_:g{}x{}", self.count, hex::encode(node.as_str()));
            out.extend_from_slice(label.as_bytes());
        };
        self.lines.set_position(0);
        let lines = self.lines.get_mut();
        lines.clear();
        for triple in graph {
            parse::write_triple(triple, label, lines);
            lines.extend_from_slice(b" .\n");
        }
    }
}
