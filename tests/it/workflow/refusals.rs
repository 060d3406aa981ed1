//! Workflows that are refused before anything runs.

use super::{plugin, publish, source, write_flow};
use crate::support::Scratch;

#[test]
fn a_wrong_workflow_says_where_and_does_nothing() {
    let scratch = Scratch::new();
    scratch.write("a.ttl", "<urn:a> <urn:p> 1 .");
    let filter = |label, next| plugin(label, "ship:Filter", "ship:dropGraph <urn:g>", next);
    let with = |parameters: &str| {
        plugin(
            "x",
            "ship:Publish",
            &format!("ship:to 'x.nt' ; {parameters}"),
            "",
        )
    };
    let and = |more: &str| publish("x", "x.nt") + more;
    for (rest, message) in [
        (
            filter("x", "y") + &filter("y", "z") + &filter("z", "x out"),
            "a cycle: z -> x -> y -> z",
        ),
        (filter("x", "x"), "a cycle: x -> x"),
        (
            plugin("x", "ship:Fitler", "", "out"),
            "x: unknown plugin type ship:Fitler; the nearest is ship:Filter",
        ),
        (String::new(), "in connects to _:x, which is not described"),
        (filter("x", ""), "x: it connects to nothing"),
        (
            plugin("x", "ship:Filter", "", "out"),
            "would pass everything on",
        ),
        (
            and(&publish("alone", "y.nt")),
            "alone: nothing connects to it",
        ),
        (
            with("ship:overwite true"),
            "x: unknown parameter ship:overwite; the nearest is ship:overwrite",
        ),
        (
            with("<http://example.org/maxDelete> 5"),
            "the nearest is ship:maxDelete",
        ),
        (
            with("ship:overwrite 'yes'"),
            "ship:overwrite is true or false",
        ),
        (
            with("ship:overwrite true ; ship:merge true"),
            "'ship:overwrite' cannot be used with 'ship:merge'",
        ),
        (
            with("ship:maxDelete 'most'"),
            "invalid value 'most' for 'ship:maxDelete",
        ),
        (with("ship:prune true"), "needs --overwrite"),
        (with("ship:to 'out.nt'"), "out.nt is published to twice"),
        (
            and("_:x ship:overwrite true ."),
            "belongs in larkc:hasParameter",
        ),
        (
            and("_:x larkc:hasParameter _:lost ."),
            "_:lost are not described",
        ),
        (
            and("_:x larkc:hasInputBehavior 'one' ."),
            "the nearest is larkc:hasInputBehaviour",
        ),
        (
            and("_:x larkc:hasInputBehaviour 2 ."),
            "waits for 2 inputs, and has 1",
        ),
        (
            and("_:x larkc:runsOn <urn:host:cluster> ."),
            "cannot run on <urn:host:cluster>",
        ),
        (and("_:in larkc:query 'SELECT * {}' ."), "use CONSTRUCT"),
        (
            and("_:in larkc:query 'DESCRIBE <urn:a>' ."),
            "a query needs a graph store",
        ),
        (
            and("_:p larkc:hasInput _:x ; larkc:hasOutput _:out ."),
            "p: x is its input, but is no source",
        ),
        (
            and("_:p a larkc:Path ; larkc:hasInput _:in ; larkc:hasOutput _:gone ."),
            "_:gone, which is no plugin",
        ),
        (
            and("_:e a ship:Trigger ; larkc:links _:x ."),
            "links _:x, which is no path",
        ),
        (and("_:x a ."), "flow.ttl:5:"),
    ] {
        write_flow(
            &scratch,
            "flow.ttl",
            &[
                source("in", "a.ttl", "x out"),
                publish("out", "out.nt"),
                rest,
            ],
        );
        scratch.run("run flow.ttl").expect(2).says(message);
        assert!(!scratch.path("out.nt").exists());
    }
}
