//! The types of plugin that a workflow can use, and how a program adds its own.

use super::description::short;
use super::oxrdf::{GraphName, Quad};
use super::parameters::{Parameters, full_name};
use crate::statement::{Block, BlockBuilder, Graph, triple};
use crate::{Error, Result, Source};
use std::collections::BTreeMap;
use std::sync::Arc;

type MakeSource = dyn Fn(&Parameters) -> Result<Source> + Send + Sync;
pub(super) type MakeTransform = dyn Fn(&Parameters) -> Result<Box<dyn Transform>> + Send + Sync;

#[derive(Clone)]
pub(super) enum Kind {
    Source,
    Filter,
    MapGraph,
    Publish,
    /// With the names of its parameters, as the next.
    OwnSource(Vec<String>, Arc<MakeSource>),
    OwnTransform(Vec<String>, Arc<MakeTransform>),
}

impl Kind {
    pub fn is_source(&self) -> bool {
        matches!(self, Self::Source | Self::OwnSource(..))
    }

    /// Whether it may do something of use without a plugin after it.
    pub fn may_end(&self) -> bool {
        matches!(self, Self::Publish | Self::OwnTransform(..))
    }
}

/// Plugin types by IRI. By default, the four that are built in.
#[derive(Clone)]
pub struct Plugins(pub(super) BTreeMap<String, Kind>);

impl Default for Plugins {
    fn default() -> Self {
        let builtin = [
            ("ship:Source", Kind::Source),
            ("ship:Filter", Kind::Filter),
            ("ship:MapGraph", Kind::MapGraph),
            ("ship:Publish", Kind::Publish),
        ];
        Self(builtin.map(|(name, kind)| (name.into(), kind)).into())
    }
}

impl Plugins {
    /// Adds a type of plugin that gives statements. `make` is called for each plan.
    ///
    /// Each of `parameters` is an IRI, or a word in the namespace `urn:rdfship:`.
    pub fn add_source(
        &mut self,
        iri: &str,
        parameters: &[&str],
        make: impl Fn(&Parameters) -> Result<Source> + Send + Sync + 'static,
    ) {
        let names = parameters.iter().map(|name| full_name(name)).collect();
        (self.0).insert(short(iri), Kind::OwnSource(names, Arc::new(make)));
    }

    /// Adds a type of plugin that takes statements, and may give others. For each run, `make` is
    /// called once, or once for each thread if the workflow says `larkc:isInputSplittable true`.
    pub fn add_transform<T: Transform + 'static>(
        &mut self,
        iri: &str,
        parameters: &[&str],
        make: impl Fn(&Parameters) -> Result<T> + Send + Sync + 'static,
    ) {
        let names = parameters.iter().map(|name| full_name(name)).collect();
        let boxed =
            move |parameters: &Parameters| Ok(Box::new(make(parameters)?) as Box<dyn Transform>);
        (self.0).insert(short(iri), Kind::OwnTransform(names, Arc::new(boxed)));
    }
}

/// One instance of a plugin. Its error stops the run before anything is published.
pub trait Transform: Send {
    /// Takes a statement. They come in no fixed order, with duplicates.
    fn push(&mut self, quad: Quad, out: &mut Emitter<'_>) -> Result<()>;

    /// Called at the end, only if all input has arrived.
    fn finish(&mut self, _out: &mut Emitter<'_>) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(Quad, &mut Emitter<'_>) -> Result<()> + Send> Transform for F {
    fn push(&mut self, quad: Quad, out: &mut Emitter<'_>) -> Result<()> {
        self(quad, out)
    }
}

/// Takes a plugin's statements to those after it.
pub struct Emitter<'a> {
    builder: BlockBuilder,
    pass_on: &'a mut dyn FnMut(&BlockBuilder) -> Result<()>,
}

impl<'a> Emitter<'a> {
    pub(super) fn new(pass_on: &'a mut dyn FnMut(&BlockBuilder) -> Result<()>) -> Self {
        let builder = BlockBuilder::default();
        Self { builder, pass_on }
    }

    /// Passes a statement on. This waits while the later plugins are busy.
    pub fn emit(&mut self, quad: &Quad) -> Result<()> {
        let (mut line, mut canonical) = (Vec::new(), Vec::new());
        let written = oxttl::NTriplesSerializer::new()
            .low_level()
            .serialize_triple(quad.as_ref(), &mut line);
        let graph = match &quad.graph_name {
            GraphName::DefaultGraph => Graph::DEFAULT,
            GraphName::NamedNode(iri) => Graph::named(iri.as_str())?,
            GraphName::BlankNode(node) => Graph::from_term(&node.to_string()),
        };
        if written.is_err()
            || !crate::parse::canonical_triple(line.trim_ascii_end(), &mut canonical)
        {
            return Err(Error::Input(format!(
                "a plugin gave an invalid statement: {}",
                triple::excerpt(&line)
            )));
        }
        self.builder.push(graph.term(), &canonical);
        if self.builder.is_full() {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        if !self.builder.is_empty() {
            (self.pass_on)(&self.builder)?;
            self.builder.clear();
        }
        Ok(())
    }
}

pub(super) fn quads(block: &Block<'_>) -> Result<Vec<Quad>> {
    let mut lines = Vec::new();
    for statement in block.statements {
        triple::push_line(
            &mut lines,
            block.triple(statement),
            &block.graphs[statement.graph as usize],
        );
    }
    let quads: Result<_, _> = oxttl::NQuadsParser::new()
        .lenient()
        .for_slice(&lines)
        .collect();
    quads.map_err(|error| Error::Input(format!("a plugin cannot be given a statement: {error}")))
}
