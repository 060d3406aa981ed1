//! Fingerprints each block on the thread that parsed it.

use super::blank::{self, BlankFacts, Diverted, Labels};
use super::respell::Respelt;
use super::spool::{self, REBUILT, Spool, Text};
use super::{Dataset, GraphRules, GraphTable, Item, Key, Respell};
use crate::resources::Share;
use crate::sort::{Sorted, Sorter};
use crate::statement::{Block, BlockSink, Graph, Statement, triple};
use crate::{Resources, Result};
use foldhash::HashMap;

const MOST_KNOWN_ROUTES: usize = 8192;

/// The form in which a destination needs the statements. Destinations that agree on it share one
/// dataset.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Form {
    pub labels: Labels,
    /// What stands in for the default graph, in a destination that has none.
    pub default_graph: Graph,
}

/// How to build a dataset.
#[derive(Clone)]
pub(crate) struct Intake {
    pub key: Key,
    pub form: Form,
    pub rules: GraphRules,
    pub graphs: GraphTable,
    /// For comparisons with a store: spells each typed literal as all its equals are spelt.
    pub respell: Option<Respell>,
}

impl Intake {
    /// Takes all graphs, under their own names.
    pub fn new(key: Key, labels: Labels) -> Self {
        Self {
            key,
            form: Form {
                labels,
                ..Form::default()
            },
            rules: GraphRules::default(),
            graphs: GraphTable::default(),
            respell: None,
        }
    }

    /// Where the statements of a graph of the input go, if anywhere.
    pub fn route(&self, written: &Graph) -> Option<Graph> {
        let graph = self.rules.route(written)?;
        Some(if graph.is_default() {
            self.form.default_graph.clone()
        } else {
            graph
        })
    }

    pub fn sink(&self, resources: &Resources) -> IntakeSink {
        IntakeSink {
            intake: self.clone(),
            collector: Collector {
                items: Sorter::new(resources, Share::Fingerprints),
                spool: Spool::new(resources),
                blank: BlankFacts::default(),
            },
            diverted: Diverted::new(resources),
            roll: Spool::new(resources),
            routes: Vec::new(),
            known_routes: HashMap::default(),
            respelt: Respelt::default(),
            blocks_seen: 0,
        }
    }

    pub fn finish(&self, sinks: Vec<IntakeSink>, resources: &Resources) -> Result<Dataset> {
        let blocks = sinks.iter().map(|sink| sink.blocks_seen).max();
        let parts = sinks.into_iter().map(|s| (s.collector, s.diverted, s.roll));
        let (collectors, diverted, rolls): (_, _, Vec<_>) = parts.collect();
        let mut text = Text::default();
        let collectors = blank::label_groups(
            self,
            diverted,
            collectors,
            blocks.unwrap_or(0),
            &mut text,
            resources,
        )?;
        let mut blank = BlankFacts::default();
        let mut sorters = Vec::new();
        let mut spools = Vec::new();
        for collector in collectors {
            blank.merge(collector.blank);
            sorters.push(collector.items);
            spools.push(collector.spool);
        }
        text.add(spools);
        Ok(Dataset {
            items: Sorted::join(resources, sorters)?,
            graphs: self.graphs.clone(),
            key: self.key.clone(),
            blank,
            text,
            roll: Text::of(rolls),
        })
    }
}

/// One thread's part of a dataset.
pub(super) struct Collector {
    pub items: Sorter<Item>,
    pub spool: Spool,
    pub blank: BlankFacts,
}

pub(crate) struct IntakeSink {
    intake: Intake,
    collector: Collector,
    diverted: Diverted,
    roll: Spool,
    /// For each graph of the current block. Found on first use, as a block may name unused graphs.
    routes: Vec<Option<Route>>,
    /// By term, so that graphs which recur from block to block cost no lock.
    known_routes: HashMap<String, Route>,
    respelt: Respelt,
    blocks_seen: u32,
}

#[derive(Clone, Copy)]
enum Route {
    To(u32),
    /// The graph's name is a blank node that is still to be labelled.
    BlankName,
    Dropped,
}

impl BlockSink for IntakeSink {
    fn take(&mut self, block: &Block<'_>) -> Result<()> {
        let Some(respell) = self.intake.respell else {
            return self.fingerprint(block);
        };
        let mut respelt = std::mem::take(&mut self.respelt);
        self.fingerprint(&respelt.of(block, respell))?;
        self.respelt = respelt;
        Ok(())
    }

    fn take_entities(&mut self, sequence: u64, roll: &[u8]) -> Result<()> {
        self.roll.keep(sequence as u32, roll, None)
    }
}

impl IntakeSink {
    fn fingerprint(&mut self, block: &Block<'_>) -> Result<()> {
        let sequence = block.sequence as u32;
        self.blocks_seen = self.blocks_seen.max(sequence + 1);
        self.routes.clear();
        self.routes.resize(block.graphs.len(), None);
        let relabel = self.intake.form.labels != Labels::AsWritten;
        let mut text_is_needed = false;
        let mut blank_with_new_label = Vec::new();

        for statement in block.statements {
            let triple = block.triple(statement);
            let route = match self.routes[statement.graph as usize] {
                Some(route) => route,
                None => self.find_route(block, statement),
            };
            if statement.blank {
                let object = &triple[statement.object as usize..];
                self.collector.blank.in_triple_terms |=
                    object.starts_with(b"<<") && triple::blank_nodes(object).next().is_some();
            }
            match route {
                Route::To(graph) if statement.blank && relabel => self.diverted.push(graph, triple),
                Route::To(graph) => {
                    let item = self.item(sequence, graph, statement, triple);
                    if statement.blank && statement.rebuilt {
                        blank_with_new_label.push((item, triple));
                    } else {
                        self.collector.items.push(item)?;
                    }
                    text_is_needed = true;
                }
                Route::BlankName => {
                    let name = &block.graphs[statement.graph as usize];
                    self.diverted.push_in_blank_graph(name, triple);
                }
                Route::Dropped => {}
            }
        }

        self.diverted.end_block(sequence, &self.intake.key)?;
        if !blank_with_new_label.is_empty() {
            self.keep_with(sequence, block, blank_with_new_label)
        } else if text_is_needed {
            (self.collector.spool).keep(sequence, block.text, block.origin)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn item(&self, sequence: u32, graph: u32, statement: &Statement, triple: &[u8]) -> Item {
        let Statement {
            written,
            object,
            blank,
            rebuilt,
            ..
        } = *statement;
        Item::new(
            graph,
            self.intake.key.fingerprint(triple, object as usize, blank),
            spool::place(sequence, written.start as usize),
            written.len | if rebuilt { REBUILT } else { 0 },
        )
    }

    /// Keeps a block with some triples appended that its lines alone would not give again.
    fn keep_with(
        &mut self,
        sequence: u32,
        block: &Block<'_>,
        triples: Vec<(Item, &[u8])>,
    ) -> Result<()> {
        let mut text = block.text.to_vec();
        for (mut item, triple) in triples {
            item.place = spool::place(sequence, text.len());
            item.extent = triple.len() as u32;
            text.extend_from_slice(triple);
            self.collector.items.push(item)?;
        }
        self.collector.spool.keep(sequence, &text, None)
    }

    #[cold]
    fn find_route(&mut self, block: &Block<'_>, statement: &Statement) -> Route {
        let term = &block.graphs[statement.graph as usize];
        let known = self.known_routes.get(term).copied();
        let route = known.unwrap_or_else(|| self.new_route(term));
        self.routes[statement.graph as usize] = Some(route);
        route
    }

    fn new_route(&mut self, term: &str) -> Route {
        let route = match self.intake.route(&Graph::from_term(term)) {
            Some(graph) if graph.is_blank() && self.intake.form.labels != Labels::AsWritten => {
                Route::BlankName
            }
            Some(graph) => Route::To(self.intake.graphs.number(&graph)),
            None => Route::Dropped,
        };
        if self.known_routes.len() < MOST_KNOWN_ROUTES {
            self.known_routes.insert(term.to_owned(), route);
        }
        route
    }
}
