//! The library's short way in: uploads a feed of graphs.

mod engine;

use crate::config::Config;
use crate::{Addresses, Error, Graph, PublishOptions, Resources, Target};
use engine::Engine;
use futures_lite::{Stream, StreamExt, future, stream};
use std::env;

/// Uploads graphs, one after another, into one graph of a destination.
///
/// ```
/// use rdfship::Sink;
/// use rdfship::oxrdf::{Graph, IriParseError, Literal, NamedNode, Triple};
///
/// # let folder = tempfile::tempdir()?;
/// # let address = format!("patches:{}", folder.path().join("log").display());
/// # let mut resources = rdfship::Resources::default();
/// # resources.state = folder.path().join("state");
/// let feed = (1..=3).map(|number| {
///     let page = NamedNode::new(format!("https://example.org/page/{number}"))?;
///     let position = NamedNode::new("https://schema.org/position")?;
///     let triple = Triple::new(page, position, Literal::from(number));
///     Ok::<_, IriParseError>(Graph::from_iter([triple]))
/// });
/// let sink = Sink::new().repository(address).context("https://example.org/pages");
/// # let sink = sink.resources(resources);
/// assert_eq!(sink.clear(true).upload(feed)?, 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Sink {
    clear: bool,
    batch: bool,
    context: Option<String>,
    repository: Option<Repository>,
    resources: Option<Resources>,
}

/// A destination: an address as `--to` takes it, or a [`Target`].
#[derive(Debug, Clone)]
pub enum Repository {
    /// Such as a store's URL, `triplydb:ACCOUNT/DATASET`, or a remote of `rdfship.toml`.
    Address(String),
    /// For credentials or options that the program holds.
    Target(Target),
}

impl From<&str> for Repository {
    fn from(address: &str) -> Self {
        Self::Address(address.into())
    }
}

impl From<String> for Repository {
    fn from(address: String) -> Self {
        Self::Address(address)
    }
}

impl From<Target> for Repository {
    fn from(target: Target) -> Self {
        Self::Target(target)
    }
}

/// Why an upload stopped.
#[derive(Debug, thiserror::Error)]
pub enum SinkError<E> {
    /// The feed's own error.
    #[error(transparent)]
    Feed(E),
    /// The destination failed, or the options are wrong.
    #[error(transparent)]
    Store(#[from] Error),
}

impl Sink {
    /// A sink that adds to the default graph of `RDFSHIP_TO`, all or nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves the graph with exactly the feed. An empty feed empties it.
    pub fn clear(self, clear: bool) -> Self {
        Self { clear, ..self }
    }

    /// Stores each graph as it arrives. After a failure, the earlier ones stay.
    pub fn batch(self, batch: bool) -> Self {
        Self { batch, ..self }
    }

    /// The IRI of the named graph to fill.
    pub fn context(self, iri: impl Into<String>) -> Self {
        let context = Some(iri.into());
        Self { context, ..self }
    }

    /// The destination, in place of `RDFSHIP_TO`.
    pub fn repository(self, repository: impl Into<Repository>) -> Self {
        let repository = Some(repository.into());
        Self { repository, ..self }
    }

    /// The memory, threads and state folder. By default those of the command, with `RDFSHIP_STATE`.
    pub fn resources(self, resources: Resources) -> Self {
        let resources = Some(resources);
        Self { resources, ..self }
    }

    /// Uploads a feed, and returns the number of statements in it, new to the target or not.
    /// It blocks, and may be called from any thread.
    pub fn upload<E>(
        &self,
        feed: impl IntoIterator<Item = Result<oxrdf::Graph, E>>,
    ) -> Result<u64, SinkError<E>> {
        future::block_on(self.upload_stream(stream::iter(feed)))
    }

    /// Like [`Self::upload`], under any async runtime. The work is done on other threads.
    /// Dropping the future before the feed has ended is like a failure of the feed.
    ///
    /// ```no_run
    /// # async fn example(graphs: impl futures_lite::Stream<Item = std::io::Result<rdfship::oxrdf::Graph>>)
    /// # -> Result<(), Box<dyn std::error::Error>> {
    /// let sink = rdfship::Sink::new().repository("http://localhost:7878/store");
    /// let stored = sink.batch(true).upload_stream(graphs).await?;
    /// # Ok(()) }
    /// ```
    pub async fn upload_stream<E>(
        &self,
        feed: impl Stream<Item = Result<oxrdf::Graph, E>>,
    ) -> Result<u64, SinkError<E>> {
        let mut engine = self.start()?;
        let mut feed = std::pin::pin!(feed);
        let mut stored = 0;
        while let Some(graph) = feed.next().await {
            match graph {
                Ok(graph) => {
                    stored += graph.len() as u64;
                    engine.store(graph).await?;
                }
                Err(error) => {
                    engine.abort().await;
                    return Err(SinkError::Feed(error));
                }
            }
        }
        engine.finish().await?;
        Ok(stored)
    }

    fn start(&self) -> Result<Engine, Error> {
        let variable = env::var("RDFSHIP_TO").ok().filter(|to| !to.is_empty());
        let target = match self.repository.clone().or(variable.map(Into::into)) {
            Some(Repository::Target(target)) => target,
            Some(Repository::Address(address)) => {
                let addresses = Addresses {
                    config: Config::load(None)?,
                    ..Addresses::default()
                };
                addresses.target(&address)?
            }
            None => {
                let message = "the sink has no destination. Call `repository`, or set RDFSHIP_TO";
                return Err(Error::Usage(message.into()));
            }
        };
        if self.batch {
            target.connector()?;
        }
        let mut options = PublishOptions::default();
        let context = self.context.as_deref().map(Graph::named);
        options.graphs.default = context.transpose()?.unwrap_or_default();
        let resources = self.resources.clone().unwrap_or_else(|| {
            let mut resources = Resources::default();
            resources.state = env::var_os("RDFSHIP_STATE").map_or(resources.state, Into::into);
            resources
        });
        Ok(Engine::start(target, options, resources, self))
    }
}
