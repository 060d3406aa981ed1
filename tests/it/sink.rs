//! The library's sink.

use crate::support::on_both_stores;
use crate::support::place::{GRAPH, Holder, Place};
use crate::support::stores::{PASSWORD, Product, Store, USER};
use crate::support::triplydb_place::{DATASET, instance};
use futures_lite::{StreamExt, future, stream};
use rdfship::config::StoreRemote;
use rdfship::http::{Credentials, HttpOptions, Secret};
use rdfship::oxrdf::Graph;
use rdfship::triplydb::Address;
use rdfship::{
    Error, Repository, Resources, Sink, SinkError, StoreAddress, StoreOptions, Target,
    TriplyDbOptions,
};

on_both_stores! { a_feed_is_stored }

const A: &str = "<urn:a> <urn:p> 'x' . _:b <urn:p> 'y' .";
const C: &str = "<urn:c> <urn:p> '\"} ; DROP ALL' .";

fn graph(turtle: &str) -> Result<Graph, &'static str> {
    let triples = oxttl::TurtleParser::new().for_slice(turtle);
    Ok(triples.map(Result::unwrap).collect())
}

fn sink<H>(place: &Place<H>, repository: impl Into<Repository>) -> Sink {
    let mut resources = Resources::default();
    resources.state = place.scratch.path("state");
    Sink::new().repository(repository).resources(resources)
}

fn store(place: &Place<Store>, password: &str) -> Target {
    let remote = StoreRemote {
        url: format!("{}{}", place.holder.origin, place.holder.path()),
        ..StoreRemote::default()
    };
    let credentials = Credentials::Password {
        user: USER.into(),
        password: Secret::new(password),
    };
    let address = StoreAddress::new(&remote, credentials, HttpOptions::default());
    Target::store(address.unwrap(), StoreOptions::default())
}

fn every_option_holds(place: &Place<impl Holder>, sink: Sink) {
    let sink = sink.context(GRAPH);
    let twice = format!("{A} [] <urn:p> 'y' .");
    for batch in [false, true] {
        let adding = sink.clone().batch(batch);
        let clearing = adding.clone().clear(true);
        assert_eq!(adding.upload([graph(C)]).unwrap(), 1);
        assert_eq!(
            adding
                .upload([graph(C), graph(A), graph(""), graph(A)])
                .unwrap(),
            5
        );
        place.assert_holds(&format!("{C} {twice}"));
        assert_eq!(clearing.upload([graph(A), graph(A)]).unwrap(), 4);
        place.assert_holds(&twice);

        let slow_failure = std::iter::once_with(|| {
            place.assert_holds(if batch { C } else { &twice });
            Err("no more")
        });
        let failed = clearing.upload([graph(C)].into_iter().chain(slow_failure));
        assert!(matches!(failed, Err(SinkError::Feed("no more"))));
        place.assert_holds(if batch { C } else { &twice });
        assert_eq!(clearing.upload::<()>([]).unwrap(), 0);
        place.assert_holds("");
    }
}

fn a_feed_is_stored(place: Place<Store>) {
    let own = sink(&place, store(&place, PASSWORD));
    every_option_holds(&place, own.clone());

    let named = own.clone().context(GRAPH);
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.unwrap().block_on(async {
        assert_eq!(named.upload((0..300).map(|_| graph(C))).unwrap(), 300);
        let spawned = named.clone();
        let upload = async move { spawned.upload_stream(stream::iter([graph(A)])).await };
        assert_eq!(tokio::spawn(upload).await.unwrap().unwrap(), 2);
        let endless = stream::iter([graph("<urn:d> <urn:p> 1 .")]).chain(stream::pending());
        assert!(
            future::poll_once(named.upload_stream(endless))
                .await
                .is_none()
        );
    });
    place.assert_holds(&format!("{A} {C}"));

    if place.holder.product == Product::Virtuoso {
        let refused = sink(&place, store(&place, "wrong")).context(GRAPH);
        let error = refused
            .upload(std::iter::repeat_with(|| graph(A)))
            .unwrap_err();
        assert!(
            matches!(error, SinkError::Store(Error::Destination(text)) if text.contains("401"))
        );
    }
}

#[test]
fn the_default_graph_is_the_default() {
    let place = Place::store(Product::Oxigraph);
    sink(&place, &*place.destination)
        .upload([graph(A)])
        .unwrap();
    place.assert_graph_holds("", A);
}

#[test]
fn a_patch_log_takes_a_feed() {
    let place = Place::patches();
    let address = format!("patches:{}", place.holder.0.display());
    every_option_holds(&place, sink(&place, address));
}

#[test]
fn triplydb_takes_a_feed() {
    for sparql_update in [false, true] {
        let place = Place::triplydb(sparql_update);
        let address = Address::new(instance(&place.holder), "triplydb", DATASET).unwrap();
        let target = Target::triplydb(address, TriplyDbOptions::default());
        every_option_holds(&place, sink(&place, target.unwrap()));
    }
}

/// Runs itself again with the variable, which no test may set in a process that others share.
#[test]
fn the_destination_comes_from_the_environment() {
    let outcome = Sink::new().context(GRAPH).upload([graph(A)]);
    if std::env::var_os("RDFSHIP_TO").is_some() {
        return assert_eq!(outcome.unwrap(), 2);
    }
    assert!(outcome.unwrap_err().to_string().contains("RDFSHIP_TO"));
    let place = Place::patches();
    let again = std::process::Command::new(std::env::current_exe().unwrap())
        .args([
            "--exact",
            "sink::the_destination_comes_from_the_environment",
        ])
        .env(
            "RDFSHIP_TO",
            format!("patches:{}", place.holder.0.display()),
        )
        .env("RDFSHIP_STATE", place.scratch.path("state"))
        .output();
    assert!(again.unwrap().status.success());
    place.assert_holds(A);
}
