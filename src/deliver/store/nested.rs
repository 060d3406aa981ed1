//! Removes the blank nodes of some subjects. No update can name one, so the removals hold an order
//! for each such subject, and the store itself follows the links and lists the nodes.

use super::run::Run;
use crate::deliver::Setback;
use crate::snapshot::Clear;
use crate::statement::Graph;
use crate::store::sparql::within;

const ORDER: &str = "<urn:rdfship:nested>";
const NEEDED: &str = "<urn:rdfship:needed>";

/// The removal that takes a subject's links to blank nodes, and those of the nodes that nothing
/// else leads to. It needs [`Clear::Nested`].
pub(crate) fn nested_removal(subject: &[u8]) -> Vec<u8> {
    [subject, format!(" {ORDER} {ORDER}").as_bytes()].concat()
}

impl Run<'_> {
    /// Fills a new scratch graph for [`Self::listed`], if the shipment has orders and `staged` holds its
    /// removals. That graph only grows, so a request that arrives twice or late does no harm.
    pub fn list_nested(&self, index: usize, staged: &Graph) -> Result<Option<Graph>, Setback> {
        let shipment = self.shipment(index);
        let Clear::Nested { depth } = shipment.clear else {
            return Ok(None);
        };
        let (list, size) = (self.scratch_graph(), shipment.removals().total());
        let has = |node: &str, mark: &str| within(&list, &format!("{node} {mark} {mark}"));
        let add = |mark: &str, found: &str| {
            format!("INSERT {{ {} }} WHERE {{ {found} }}", has("?o", mark))
        };
        let live = within(&shipment.graph, "?s ?p ?o");
        let links = |nodes: &str| (self.store.dialect).look_up(nodes, &live, "?p", "isBlank(?o)");
        let spread = |mark: &str| add(mark, &links(&has("?s", mark)));

        let mut steps = vec![add(ORDER, &within(staged, &format!("?o {ORDER} {ORDER}")))];
        steps.extend((0..depth).map(|_| spread(ORDER)));
        let (inside, from_inside) = (has("?o", ORDER), has("?s", ORDER));
        let from_outside = format!("{} FILTER NOT EXISTS {{ {from_inside} }}", links(&inside));
        steps.push(add(NEEDED, &from_outside));
        self.renew_lease(size)?;
        self.store.update(steps.join(" ;\n"), size)?;

        let mut needed = 0;
        loop {
            let now = self.store.count(&has("?s", NEEDED), size)?;
            if now <= std::mem::replace(&mut needed, now) {
                return Ok(Some(list));
            }
            self.store.update(spread(NEEDED), size)?;
        }
    }

    /// Carries out the orders in `staged` at once, as a step of a batch.
    pub fn remove_nested(&self, index: usize, staged: &Graph) -> Result<(), Setback> {
        let Some(list) = self.list_nested(index, staged)? else {
            return Ok(());
        };
        let shipment = self.shipment(index);
        let (all, going) = (
            within(&shipment.graph, "?s ?p ?o"),
            self.listed(&list, &shipment.graph),
        );
        let update = format!("DELETE {{ {all} }} WHERE {{ {going} }}");
        self.store.update(update, shipment.removals().total())?;
        Ok(self.drop_staging(&[list])?)
    }

    /// What goes from `live` by that list, as a pattern for `?s ?p ?o`.
    pub fn listed(&self, list: &Graph, live: &Graph) -> String {
        let [ordered, needed] =
            [ORDER, NEEDED].map(|mark| within(list, &format!("?s {mark} {mark}")));
        let (held, has_node) = (within(live, "?s ?p ?o"), "isBlank(?s) || isBlank(?o)");
        let nested = (self.store.dialect).look_up(&ordered, &held, "?p", has_node);
        format!("{nested} FILTER NOT EXISTS {{ {needed} }}")
    }
}
