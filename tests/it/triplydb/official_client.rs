//! Holds the stand-in to a client that we did not write, and rdfship to what that client stores.

use crate::support::Run;
use crate::support::place::Place;
use std::process::{Command, Stdio};

#[test]
fn the_official_client_and_rdfship_read_each_others_work() {
    let Ok(client) = std::env::var("RDFSHIP_TRIPLYDB_CLIENT") else {
        return eprintln!(
            "skipped: scripts/test installs the client and sets RDFSHIP_TRIPLYDB_CLIENT"
        );
    };
    let Place {
        scratch, holder, ..
    } = Place::triplydb(false);
    scratch.write(
        "dump.nq",
        "<urn:s> <urn:p> \"é\"@fr <urn:g#1> .\n<urn:s> <urn:p> <urn:o> <urn:h> .\n",
    );
    scratch.json("publish dump.nq --to triplydb:from-rdfship");
    scratch.write("test.mjs", include_str!("official_client.mjs"));
    std::os::unix::fs::symlink(client + "/node_modules", scratch.path("node_modules")).unwrap();
    let mut node = Command::new("node");
    node.args(["test.mjs", holder.url()])
        .current_dir(scratch.path(""));
    node.env("TRIPLYDB_TOKEN", holder.token())
        .stderr(Stdio::piped());
    Run::of(node.spawn().unwrap()).expect(0);

    assert_eq!(scratch.json("check triplydb:official")["read"], 10);
    assert_eq!(
        scratch
            .run("asset get triplydb:official/assets/data.bin@2 -o -")
            .expect(0)
            .stdout,
        "small"
    );
    scratch.json("migrate triplydb:me/ triplydb:acme/");
    let mut state = holder.state();
    assert_eq!(
        state.dataset("acme/official").quads(),
        state.dataset("me/official").quads()
    );
    assert_eq!(
        state.queries["acme/all"].versions,
        state.queries["me/all"].versions
    );
    assert_eq!(
        state.stories["acme/tour"]["content"][1]["query"],
        state.queries["acme/all"].fields["id"]
    );
}
