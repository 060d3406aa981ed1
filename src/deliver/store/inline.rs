//! A small change needs no staging where the store runs a whole update request as one transaction:
//! the statements go in the guarded operation itself. That saves half of the store's work.

use super::commit::guard;
use super::ledger::{Ledger, SEALED, VERSION, WINDOW, subject};
use super::run::Run;
use crate::Result;
use crate::deliver::Setback;
use crate::progress::Unit;
use crate::snapshot::{Clear, Passage, Shipment};
use crate::store::sparql;

const MOST_BYTES: usize = 16 << 20;

/// Commits all graphs in one request, if they are fit for that. Returns false if they are not, or
/// if the store refuses the request; staging then gets round that, or finds the statement to blame.
pub(super) fn try_commit(run: &Run<'_>, pending: &[usize]) -> Result<bool, Setback> {
    let shipments = || pending.iter().map(|index| run.shipment(*index));
    let size = shipments()
        .map(|s| s.insertions().total() + s.removals().total())
        .sum();
    let fit = (1..=run.store.dialect.inline_limit).contains(&size)
        && pending.len() <= WINDOW
        && shipments().all(is_fit);
    let Some(ledger) = run.ledger.as_ref().filter(|_| fit) else {
        return Ok(false);
    };
    let (mut update, mut sizes) = (Vec::new(), Vec::new());
    for shipment in shipments() {
        let start = update.len();
        push_operation(&mut update, run, ledger, shipment)?;
        sizes.push(update.len() - start);
    }
    if update.len() > MOST_BYTES {
        return Ok(false);
    }

    (run.delivery.resources.progress).begin("committing", Unit::Statements, None);
    run.delivery.point_of_no_return()?;
    run.seal(pending)?;
    for (index, bytes) in pending.iter().zip(sizes) {
        run.delivery.sent(*index, bytes);
    }
    match run.store.update(update, size) {
        Err(error) if error.is_refusal() && !error.may_have_acted() => {
            ledger.unseal(run.token)?;
            Ok(false)
        }
        sent => run.conclude(pending, sent).map(|()| true),
    }
}

/// Whether the statements that go can all be named, and some stay. A repeat that overlaps the first
/// try also passes the guard, and would make each blank node twice.
fn is_fit(shipment: &Shipment) -> bool {
    let nothing_to_clear = shipment.clear == Clear::Nothing || shipment.before.count == Some(0);
    let one_marker = shipment
        .before
        .stamp
        .bytes()
        .all(|byte| byte.is_ascii_hexdigit());
    nothing_to_clear
        && one_marker
        && shipment.insertions().blank() == 0
        && shipment.next.statements.total() > 0
}

fn push_operation(
    update: &mut Vec<u8>,
    run: &Run<'_>,
    ledger: &Ledger<'_>,
    shipment: &Shipment,
) -> Result<()> {
    let (name, token, old) = (subject(&shipment.graph), run.token, &shipment.before.stamp);
    let (open, close) = sparql::graph_braces(&shipment.graph);
    let mut push_clause = |verb: &str, records: String, passages: &[Passage]| {
        update.extend_from_slice(
            format!("{verb} {{ {} {open}\n", ledger.pattern(&records)).as_bytes(),
        );
        for passage in passages {
            run.delivery.snapshot.for_each_line(passage, |triple| {
                // Past the limit the text is dropped anyway.
                if update.len() <= MOST_BYTES {
                    sparql::push_pattern(update, triple);
                }
                Ok(())
            })?;
        }
        update.extend_from_slice(format!("{close} }}\n").as_bytes());
        Ok::<_, crate::Error>(())
    };
    let outdated = format!("{name} {VERSION} \"{old}\" . {name} {SEALED} \"{token}\"");
    push_clause("DELETE", outdated, std::slice::from_ref(&shipment.remove))?;
    push_clause(
        "INSERT",
        format!("{name} {VERSION} \"{token}\""),
        &shipment.insert,
    )?;
    update.extend_from_slice(
        format!("WHERE {{ {} }} ;\n", guard(ledger, &shipment.graph, token)).as_bytes(),
    );
    Ok(())
}
