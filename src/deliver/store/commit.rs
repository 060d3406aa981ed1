//! The one operation that changes a live graph, and what follows it.

use super::ledger::{Ledger, SEALED, VERSION, WINDOW, subject};
use super::run::Run;
use crate::Error;
use crate::deliver::Setback;
use crate::snapshot::Clear;
use crate::statement::Graph;
use crate::store::WriteError;
use crate::store::sparql::{self, IS_TYPED, within};

/// Small graphs share a request, up to this many graphs and statements.
const SHARED_REQUEST: (usize, u64) = (8, 100_000);

/// What one graph's commit does besides setting the marker.
#[derive(Default)]
pub(super) struct Commit {
    pub index: usize,
    pub clear: Clear,
    /// The list of the blank nodes that go under [`Clear::Nested`].
    pub nested: Option<Graph>,
    pub removals: Option<Graph>,
    pub additions: Option<Graph>,
    /// The statements that it removes and inserts.
    pub size: u64,
}

/// The statements of a graph that `clear` takes, as a pattern for `?s ?p ?o`.
pub(super) fn cleared(graph: &Graph, clear: Clear) -> Option<String> {
    match clear {
        Clear::Nothing | Clear::Nested { .. } => None,
        Clear::BlankNodes => Some(within(graph, "?s ?p ?o FILTER(isBlank(?s) || isBlank(?o))")),
        Clear::Everything => Some(within(graph, "?s ?p ?o")),
    }
}

impl Run<'_> {
    /// What goes from `live` for the staged removals that `staged` matches, as a pattern for `?s ?p ?o`.
    pub fn removed_by(&self, staged: &str, live: &Graph) -> String {
        if !self.store.dialect.unreliable_literals {
            return staged.to_owned();
        }
        let families = format!("{{ SELECT DISTINCT ?s ?p {{ {staged} FILTER({IS_TYPED}) }} }}");
        let held = within(live, "?s ?p ?o");
        let typed = (self.store.dialect).look_up(&families, &held, "?o", IS_TYPED);
        format!("{{ {staged} }} UNION {{ {typed} }}")
    }
}

/// Matches only while the run's seal is the only one. A commit removes that seal, so a repeat does
/// nothing.
pub(super) fn guard(ledger: &Ledger<'_>, live: &Graph, token: &str) -> String {
    let sealed = format!("{} {SEALED}", subject(live));
    ledger.pattern(&format!(
        "{sealed} \"{token}\" FILTER NOT EXISTS {{ {sealed} ?other FILTER(?other != \"{token}\") }}"
    ))
}

impl Commit {
    fn operation(&self, run: &Run<'_>, ledger: &Ledger<'_>) -> String {
        let (live, token) = (&run.shipment(self.index).graph, run.token);
        let name = subject(live);
        let guard = guard(ledger, live, token);
        let swaps_difference = run.store.dialect.costly_writes
            && self.clear == Clear::Everything
            && run.shipment(self.index).before.count != Some(0);
        let only_in = |graph, other: Option<&Graph>, triple| {
            let absent = |other| format!(" FILTER NOT EXISTS {{ {} }}", within(other, triple));
            let absent = other.filter(|_| swaps_difference).map(absent);
            within(graph, triple) + &absent.unwrap_or_default()
        };
        let branches = [
            (swaps_difference.then(|| only_in(live, self.additions.as_ref(), "?s ?p ?o")))
                .or_else(|| cleared(live, self.clear))
                .or_else(|| Some(run.listed(self.nested.as_ref()?, live))),
            (self.removals.as_ref())
                .map(|staged| run.removed_by(&within(staged, "?s ?p ?o"), live)),
            self.additions
                .as_ref()
                .map(|staged| only_in(staged, Some(live), "?a ?b ?c")),
            Some(ledger.pattern(&format!("{name} {VERSION} ?old"))),
            Some(format!(
                "{} BIND(\"{token}\" AS ?new)",
                ledger.pattern(&format!("{name} {SEALED} ?seal"))
            )),
        ];
        let template = |used: bool, triple| {
            if used {
                within(live, triple)
            } else {
                String::new()
            }
        };
        let removed = template(branches[..2].iter().any(Option::is_some), "?s ?p ?o .");
        let inserted = template(self.additions.is_some(), "?a ?b ?c .");
        let branches: Vec<_> = branches.into_iter().flatten().collect();
        format!(
            "DELETE {{ {removed} {} }}\nINSERT {{ {inserted} {} }}\nWHERE {{ {guard}\n{{ {} }} }}",
            ledger.pattern(&format!("{name} {VERSION} ?old . {name} {SEALED} ?seal")),
            ledger.pattern(&format!("{name} {VERSION} ?new")),
            branches.join(" }\nUNION { "),
        )
    }
}

impl Run<'_> {
    /// Commits graphs that are sealed, and reports them.
    pub fn commit(&self, commits: &[Commit]) -> Result<(), Setback> {
        for window in commits.chunks(WINDOW) {
            let indexes: Vec<_> = window.iter().map(|commit| commit.index).collect();
            self.conclude(&indexes, self.send(window))?;
        }
        Ok(())
    }

    /// Finds out which graphs took the commit that was `sent`, and reports those.
    pub fn conclude(&self, indexes: &[usize], sent: Result<(), WriteError>) -> Result<(), Setback> {
        let Some(ledger) = &self.ledger else {
            sent?;
            return Ok(self.confirm(indexes)?);
        };
        // A guard that matches nothing is a success too, so only the marker tells.
        let entries = ledger.entries(&self.graphs(indexes))?;
        let marked = indexes
            .iter()
            .zip(entries)
            .filter(|(_, entry)| entry.marker() == self.token);
        let committed: Vec<_> = marked.map(|(index, _)| *index).collect();
        self.confirm(&committed)?;
        let Some(index) = indexes.iter().find(|index| !committed.contains(index)) else {
            return Ok(());
        };
        sent.map_err(explain)?;
        Err(Setback::for_good(Error::Refused(format!(
            "another run took the lock on {}, so this one did not commit. Run again",
            self.shipment(*index).graph
        ))))
    }

    fn send(&self, commits: &[Commit]) -> Result<(), WriteError> {
        let (mut operations, mut size) = (Vec::new(), 0);
        for (position, commit) in commits.iter().enumerate() {
            let shipment = self.shipment(commit.index);
            // DROP has no guard, but it is atomic, and leaves no empty graph behind.
            if shipment.empties() {
                operations.push(sparql::drop_graph(&shipment.graph));
            }
            let guarded = |ledger| commit.operation(self, ledger);
            operations.extend(self.ledger.as_ref().map(guarded));
            size += commit.size;
            let fits = |next: &Commit| {
                operations.len() < SHARED_REQUEST.0 && size + next.size <= SHARED_REQUEST.1
            };
            if !operations.is_empty() && !commits.get(position + 1).is_some_and(fits) {
                self.renew_lease(size)?;
                self.store.update(operations.join(" ;\n"), size)?;
                (operations, size) = (Vec::new(), 0);
            }
        }
        Ok(())
    }
}

fn explain(error: WriteError) -> Setback {
    let too_large = error.is_too_large();
    let mut setback = Setback::from(error);
    if too_large {
        setback.error = Error::Destination(format!(
            "the commit is too large for this store, and the graph is as it was. Give --batch to go \
             in steps, and --commit-limit to be told before uploading. {}",
            setback.error
        ));
    }
    setback
}
