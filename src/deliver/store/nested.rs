//! Removes the blank nodes of some subjects. No update can name one, so the removals hold an order
//! for each such subject, and a pattern follows its links.

use crate::snapshot::Clear;
use crate::statement::Graph;
use crate::store::nested;
use crate::store::sparql::within;

const ORDER: &str = "<urn:rdfship:nested>";

/// The removal that takes a subject's links to blank nodes and, unless others share those, all
/// that is said of them. It needs [`Clear::Nested`].
pub(crate) fn nested_removal(subject: &[u8], is_shared: bool) -> Vec<u8> {
    let reach = if is_shared { "links" } else { "all" };
    [subject, format!(" {ORDER} \"{reach}\"").as_bytes()].concat()
}

/// What goes from `live` for the orders in `staged`, as a pattern for `?s ?p ?o`.
pub(super) fn ordered(clear: Clear, staged: &Graph, live: &Graph) -> Option<String> {
    let Clear::Nested { depth } = clear else {
        return None;
    };
    let links = format!(
        "{} {}",
        within(staged, &format!("?s {ORDER} ?reach")),
        within(live, "?s ?p ?o FILTER(isBlank(?o))")
    );
    let roots = within(staged, &format!("?root {ORDER} \"all\""));
    let below = (1..=depth).map(|level| format!("{roots} {}", nested(live, "?root", level, "?s")));
    let branches: Vec<_> = std::iter::once(links).chain(below).collect();
    Some(format!("{{ {} }}", branches.join(" } UNION { ")))
}
