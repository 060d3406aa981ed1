//! Workflows and dynamic destinations.

mod dynamic;
mod examples;
mod filtering;
mod refusals;
mod running;
mod serving;

use crate::support::Scratch;

const PREFIXES: &str =
    "@prefix larkc: <http://larkc.eu/schema#> . @prefix ship: <urn:rdfship:> .\n";

/// One plugin, with its parameters and the labels of those that it connects to.
fn plugin(label: &str, kind: &str, parameters: &str, next: &str) -> String {
    let links: String = (next.split_whitespace())
        .map(|next| format!("; larkc:connectsTo _:{next} "))
        .collect();
    format!("_:{label} a {kind} ; larkc:hasParameter [ {parameters} ] {links}.\n")
}

fn source(label: &str, from: &str, next: &str) -> String {
    plugin(label, "ship:Source", &format!("ship:from '{from}'"), next)
}

fn publish(label: &str, to: &str) -> String {
    plugin(label, "ship:Publish", &format!("ship:to '{to}'"), "")
}

fn write_flow(scratch: &Scratch, name: &str, parts: &[impl AsRef<str>]) {
    scratch.write(
        name,
        parts
            .iter()
            .fold(PREFIXES.to_owned(), |text, part| text + part.as_ref()),
    );
}
