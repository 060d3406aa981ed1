//! Credentials, proxies and remotes, as the command uses them.

use crate::support::Scratch;
use crate::support::place::Place;
use crate::support::proxy::{Action, Proxy};
use crate::support::server::{Server, response};
use crate::support::stores::{PASSWORD, Product, USER};
use parking_lot::Mutex;
use std::sync::Arc;

const DATA: &str = "<urn:a> <urn:p> 1 .";

#[test]
fn virtuoso_gets_digest_and_never_the_password() {
    let mut place = Place::store(Product::Virtuoso);
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    place.publish(DATA, "--overwrite");
    place.assert_holds(DATA);
    let log = proxy.log();
    let sent: Vec<_> = log
        .iter()
        .filter_map(|it| it.seen.header("authorization"))
        .collect();
    assert!(
        sent.iter().all(|header| header.starts_with("Digest ")),
        "{sent:?}"
    );
    assert!(log.len() - sent.len() <= 3, "one challenge serves a path");

    place.scratch.set("RDFSHIP_PASSWORD", "wrong-w0rd");
    let refused = place
        .try_publish(DATA, "--overwrite -vv")
        .expect(4)
        .says("401");
    assert!(!format!("{refused:?}").contains("wrong-w0rd"));
}

#[test]
fn a_remote_brings_its_own_credentials() {
    let mut place = Place::store(Product::Virtuoso);
    let url = format!("{}{}", place.holder.origin, place.holder.path());
    let remote = format!(
        "[remotes.prod]\ntype = 'store'\nurl = '{url}'\nuser = '{USER}'\npassword_env = 'PROD'"
    );
    place.scratch.write(
        ".config/rdfship/rdfship.toml",
        format!("\u{feff}{}", remote.replace('\n', "\r\n")),
    );
    place.destination = "prod:".into();
    place
        .try_publish(DATA, "")
        .expect(2)
        .says("set PROD to the password");
    place.scratch.set("PROD", &format!("{PASSWORD}\n"));
    place.publish(DATA, "");
    place.assert_holds(DATA);
}

#[test]
fn a_remote_can_lack_an_endpoint() {
    let mut place = Place::store(Product::Oxigraph);
    let proxy = Proxy::start(&place.holder.origin);
    let url = format!("{}/query", proxy.url());
    let remote = format!("[remotes.prod]\ntype = 'store'\nurl = '{url}'\nstore_url = 'none'");
    place.scratch.write("rdfship.toml", remote);
    place.destination = "prod:".into();
    place.publish(DATA, "--overwrite --batch");
    place.assert_holds(DATA);
    assert!(proxy.log().iter().all(|it| it.seen.path() != "/store"));
}

#[test]
fn a_token_reaches_neither_the_output_nor_the_state_folder() {
    let mut place = Place::store(Product::Oxigraph);
    let proxy = Proxy::start(&place.holder.origin);
    place.reach_through(proxy.url());
    place.scratch.set("RDFSHIP_TOKEN", "t0ken-text");
    let published = place.try_publish(DATA, "-vv").expect(0);
    assert!(
        (proxy.log().iter()).all(|it| it.seen.header("authorization") == Some("Bearer t0ken-text"))
    );
    proxy.set_rule(|seen| Action::status(403, &format!("{:?}", seen.headers)));
    let refused = place.try_publish(DATA, "-vv").expect(4).says("Bearer ***");
    assert!(!format!("{published:?} {refused:?}").contains("t0ken-text"));
    let mut search = std::process::Command::new("grep");
    let found = search
        .args(["-rq", "t0ken-text"])
        .arg(place.scratch.path("state"))
        .status();
    assert_eq!(found.unwrap().code(), Some(1));
}

#[test]
fn the_proxy_variables_are_honoured() {
    let origin = Server::start(|_| Some(response(200, &[], "<urn:a> <urn:p> 1, 2 .")));
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let proxy = Server::start(move |seen| {
        log.lock().push(seen.path_and_query);
        Some(response(200, &[], DATA))
    });
    let (mut scratch, url) = (Scratch::new(), format!("{}/dump.ttl", origin.url()));
    scratch.set("http_proxy", proxy.url());
    assert_eq!(scratch.json(&format!("check {url}"))["read"], 1);
    scratch.set("no_proxy", "127.0.0.1");
    assert_eq!(scratch.json(&format!("check {url}"))["read"], 2);
    assert_eq!(*asked.lock(), [url]);
}

#[test]
fn a_wrong_configuration_says_where_and_repeats_no_secret() {
    let scratch = Scratch::new();
    let store = "[remotes.prod]\ntype = 'store'\nurl = 'http://127.0.0.1/store'\n";
    for (text, message) in [
        (
            format!("{store}password = 's3cret'"),
            "unknown field `password`",
        ),
        (
            format!("{store}token_env = 's3cret.x'"),
            "not the secret itself",
        ),
        (format!("{store}token_env = s3cret"), "rdfship.toml: line 4"),
        (
            store.replace("//", "//me:s3cret@"),
            "has a user name or password",
        ),
        (store.replace("prod", "patches"), "choose a name"),
    ] {
        scratch.write("rdfship.toml", text);
        assert!(
            !scratch
                .run("status")
                .expect(2)
                .says(message)
                .stderr
                .contains("s3cret")
        );
    }
    scratch
        .run("status --config missing.toml")
        .expect(2)
        .says("missing.toml");
}
