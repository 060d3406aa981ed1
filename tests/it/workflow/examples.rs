//! Runs the workflows in `examples/`.

use super::serving::Serving;
use crate::support::Scratch;
use crate::support::graphs::assert_isomorphic;
use crate::support::stores::{Product, Store};
use crate::support::triplydb::StandIn;

/// The example as `flow.ttl`, with a remote for the store and `prod` for the stand-in.
fn example(name: &str, store_name: &str) -> (Scratch, Store, StandIn) {
    let (mut scratch, store, triplydb) = (
        Scratch::new(),
        Store::start(Product::Oxigraph),
        StandIn::start(),
    );
    let file = format!(
        "{}/examples/workflows/{name}.ttl",
        env!("CARGO_MANIFEST_DIR")
    );
    scratch.write("flow.ttl", std::fs::read(file).unwrap());
    let remotes = format!(
        "remotes.{store_name} = {{ type = 'store', url = '{}{}' }}\nremotes.prod = {{ type = 'triplydb', token_env = 'PROD' }}",
        store.origin,
        store.path()
    );
    scratch.write("rdfship.toml", remotes);
    scratch.set("PROD", &triplydb.token());
    (scratch, store, triplydb)
}

#[test]
fn nightly_republish() {
    let (mut scratch, store, triplydb) = example("nightly", "acceptance");
    scratch.write("ontology.ttl", "<urn:Person> a <urn:Class> .");
    scratch.write(
        "dump.nq",
        "<urn:a> <urn:name> \"A\" <urn:people> .\n<urn:a> <http://schema.org/email> \"a@\" <urn:people> .\n\
         <urn:b> <urn:name> \"B\" <https://example.org/drafts> .\n",
    );
    scratch.json("run flow.ttl --path acceptance");
    assert_isomorphic(&store.export("urn:people"), "<urn:a> <urn:name> 'A' .");
    assert!(triplydb.state().datasets.is_empty());
    assert_eq!(Serving::start(&mut scratch, "flow.ttl").trigger().0, 200);
    assert_eq!(triplydb.state().dataset("acme/people").quads().len(), 2);
    scratch.run("diff archive prod:acme/people").expect(0);
}

#[test]
fn migration() {
    let (scratch, store, triplydb) = example("migration", "old");
    store.load("http://intranet.example/people", "<urn:a> <urn:name> 'A' .");
    for strategy in ["full", "unchanged"] {
        assert_eq!(
            scratch.json("run flow.ttl")["destinations"][0]["strategy"],
            strategy
        );
    }
    assert_eq!(
        triplydb.state().dataset("acme/people").quads(),
        ["<urn:a> <urn:name> \"A\" <https://example.org/people> ."]
    );
}

#[test]
fn entity_feed() {
    let (scratch, store, _) = example("entities", "hub");
    let feeds = [
        r#"{"_id": "a", "name": "A", "salary": 1, "country": "nl"} {"_id": "b", "name": "B", "country": "no"}"#,
        r#"{"_id": "a", "name": "Z", "country": "nl"} {"_id": "b", "_deleted": true}"#,
    ];
    for (feed, people) in feeds.into_iter().zip([2, 1]) {
        scratch.write("changes.jsonl", feed.replace("} {", "}\n{"));
        scratch.json("run flow.ttl");
        let held = store.export("https://example.org/people");
        assert_eq!(held.matches("/name>").count(), people, "{held}");
        assert!(!held.contains("salary") && scratch.read("by-country/nl.ttl").contains("name"));
    }
}
