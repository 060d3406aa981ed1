//! Removes many statements from a graph in bounded transactions.

use super::run::Run;
use crate::Error;
use crate::deliver::Setback;
use crate::progress::Unit;
use crate::statement::Graph;
use crate::store::sparql::within;

/// The statements that one step of clearing removes, unless the store needs smaller ones.
const CLEARING_STEP: u64 = 50_000;
/// Steps in a row that may remove nothing, as seen by a count, before clearing gives up.
const FRUITLESS_ROUNDS: u32 = 3;

impl Run<'_> {
    /// Removes all that `pattern` binds to `?s ?p ?o` from a graph of about `size` statements.
    pub fn remove_in_steps(&self, graph: &Graph, pattern: &str, size: u64) -> Result<(), Setback> {
        let progress = &self.delivery.resources.progress;
        let template = within(graph, "?s ?p ?o");
        let (mut step, mut fruitless, mut before) = (CLEARING_STEP, 0, u64::MAX);
        while let left @ 1.. = self.store.count(pattern, size)? {
            fruitless = if left < before { 0 } else { fruitless + 1 };
            if fruitless == FRUITLESS_ROUNDS {
                return Err(Setback::for_good(Error::Destination(format!(
                    "the store does not remove the last {left} statements of {graph}. Drop the graph by hand, and run again"
                ))));
            }
            before = left;
            progress.begin("clearing", Unit::Statements, Some(left));
            let mut removed = 0;
            while removed < left {
                self.renew_lease(step)?;
                let update = format!(
                    "DELETE {{ {template} }} WHERE {{ {{ SELECT ?s ?p ?o {{ {pattern} }} LIMIT {step} }} }}"
                );
                match self.store.update(update, step) {
                    Err(error) if error.is_too_large() && step > 1 => step /= 2,
                    sent => {
                        sent?;
                        progress.advance(step.min(left - removed));
                        removed += step;
                    }
                }
            }
        }
        Ok(())
    }

    /// Empties those of these staging graphs for which that is quicker than dropping them whole.
    pub fn empty_large(&self, graphs: &[Graph], largest: u64) -> Result<(), Setback> {
        let is_large = |size| self.store.dialect.costly_writes && size > 2 * CLEARING_STEP;
        if is_large(largest) {
            let sizes = self.store.sizes(&Vec::from_iter(graphs), largest)?;
            for (graph, size) in graphs.iter().zip(sizes).filter(|(_, size)| is_large(*size)) {
                self.remove_in_steps(graph, &within(graph, "?s ?p ?o"), size)?;
            }
        }
        Ok(())
    }
}
