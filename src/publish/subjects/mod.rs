//! `--replace-subjects`: each subject in the input gets exactly its new statements.
//!
//! A graph store is asked for those subjects only, and gets the difference as an ordinary
//! shipment. Any other destination is read whole, and overwritten with the edited graph.

mod difference;
mod gather;
mod held;
mod in_store;
mod orphans;
mod reader;
mod whole;

use super::{DestinationReport, Job, Mode, Session, guards};
use crate::dataset::Labels;
use crate::deliver::SubjectAccess;
use crate::snapshot::Purpose;
use crate::statement::Graph;
use crate::{Error, Result};

impl Job<'_> {
    /// Whether the run goes subject by subject, rather than graph by graph.
    pub(super) fn goes_by_subject(&self, session: &Session) -> Result<bool> {
        let (input, destination) = (self.input, &session.destination);
        match self.options.mode {
            _ if self.purpose != Purpose::Publish => Ok(false),
            Mode::ReplaceSubjects => Ok(true),
            Mode::Auto if input.entities == 0 || destination.abilities().keeps_taken_graphs => {
                Ok(false)
            }
            Mode::Auto if input.read > input.from_entities => Err(Error::Usage(
                "the input has both entities, which replace their subjects, and RDF, which is \
                 added. Give --replace-subjects, --merge or --overwrite"
                    .into(),
            )),
            Mode::Auto => Ok(true),
            _ => Ok(false),
        }
    }

    pub(super) fn replace_subjects(
        &self,
        session: &mut Session,
        line: &mut DestinationReport,
        distinct: &mut Option<u64>,
    ) -> Result<()> {
        let graphs = self.graphs_by_subject(session)?;
        match session.destination.subject_access() {
            SubjectAccess::Direct(store) => {
                in_store::replace(self, &store, &graphs, session, line, distinct)
            }
            SubjectAccess::WholeGraph => whole::replace(self, &graphs, session, line, distinct),
            SubjectAccess::None => Err(Error::Usage(
                "replacing subjects needs SPARQL Update. Give --update-url, or else --merge or \
                 --overwrite"
                    .into(),
            )),
        }
    }

    /// Adds the input, with blank nodes that are new even where the graph has their like.
    pub(super) fn append(
        &self,
        session: &mut Session,
        line: &mut DestinationReport,
        distinct: &mut Option<u64>,
    ) -> Result<()> {
        let graphs = self.graphs_by_subject(session)?;
        let has_blank_nodes =
            self.dataset.blank.largest_group > 0 && self.intake.form.labels == Labels::Canonical;
        match session.destination.subject_access() {
            SubjectAccess::Direct(store) => in_store::append(self, &store, &graphs, session, line),
            _ if !has_blank_nodes => self.plan_and_ship(session, line, distinct),
            _ => whole::append(self, &graphs, session, line),
        }
    }

    /// The graphs of the input by number, with that of the entities even if all are deleted.
    fn graphs_by_subject(&self, session: &Session) -> Result<Vec<Graph>> {
        let (table, abilities) = (self.dataset.graphs.fork(), session.destination.abilities());
        if let Some(graph) = self.intake.route(&Graph::DEFAULT)
            && self.input.entities > 0
        {
            table.number(&graph);
        }
        guards::check_blank_nodes(&abilities, &self.dataset.blank, &self.intake.form.labels)?;
        let graphs = table.names();
        (graphs.iter()).try_for_each(|graph| guards::check_graph(&abilities, graph))?;
        Ok(graphs)
    }
}
