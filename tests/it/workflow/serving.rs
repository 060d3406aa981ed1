//! Endpoints, and plugins of a program's own.

use super::{plugin, publish, source, write_flow};
use crate::support::Scratch;
use crate::support::graphs::assert_isomorphic;
use crate::support::proxy::plain_client;
use crate::support::server::{Server, response};
use crate::support::stores::{Product, Store};
use rdfship::http::Secret;
use rdfship::workflow::oxrdf::{Literal, Quad};
use rdfship::workflow::{Emitter, Parameters, Plugins, Transform, Workflow};
use rdfship::{Addresses, Format, Resources, Result, Source};
use reqwest::blocking::RequestBuilder;
use std::io::{BufRead, BufReader, Cursor};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const TOKEN: &str = "s3rve-t0ken";
const QUERY: &str = "DESCRIBE <urn:a>";

fn post(url: &str) -> RequestBuilder {
    plain_client().post(url).bearer_auth(TOKEN)
}

fn ask(url: &str, query: &str) -> RequestBuilder {
    post(url)
        .header("content-type", "application/sparql-query")
        .body(query.to_owned())
}

fn answer(request: RequestBuilder) -> (u16, String) {
    let reply = request.send().unwrap();
    (reply.status().as_u16(), reply.text().unwrap())
}

/// Gives one statement at the end, with the number of those that it took.
struct Count(Option<Quad>, i64);

impl Transform for Count {
    fn push(&mut self, quad: Quad, _: &mut Emitter<'_>) -> Result<()> {
        (self.0, self.1) = (Some(quad), self.1 + 1);
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        let object = Literal::from(self.1).into();
        (self.0.take()).map_or(Ok(()), |quad| out.emit(&Quad { object, ..quad }))
    }
}

fn own_plugins() -> Plugins {
    let mut plugins = Plugins::default();
    plugins.add_source("urn:test:Echo", &["name"], |given| {
        let (name, query) = (
            given.values("name").next().unwrap(),
            given.query().unwrap_or_default(),
        );
        let text = format!("<urn:{name}> <urn:p> 'one', {} .", Literal::from(query));
        Ok(Source::reader(name, Format::Turtle, Cursor::new(text)))
    });
    plugins.add_transform(
        "urn:test:Append",
        &["urn:test:suffix"],
        |given: &Parameters| {
            let suffix: String = given.values("urn:test:suffix").collect();
            Ok(move |mut quad: Quad, out: &mut Emitter<'_>| {
                if let oxrdf::Term::Literal(literal) = &quad.object {
                    quad.object = Literal::from(format!("{}{suffix}", literal.value())).into();
                }
                out.emit(&quad)
            })
        },
    );
    plugins.add_transform("urn:test:Count", &[], |_| Ok(Count(None, 0)));
    plugins
}

fn load(scratch: &Scratch, plugins: &Plugins) -> (Workflow, Resources) {
    let mut resources = Resources::default();
    (resources.state, resources.threads) = (scratch.path("state"), 3.try_into().unwrap());
    let workflow = Workflow::load(&scratch.path("flow.ttl"), plugins, &Addresses::default());
    (workflow.unwrap(), resources)
}

#[test]
fn two_sources_one_transform_and_two_outputs_serve_two_paths() {
    let scratch = Scratch::new();
    write_flow(
        &scratch,
        "flow.ttl",
        &[
            &plugin("a", "<urn:test:Echo>", "ship:name 'a'", "transform"),
            &plugin("b", "<urn:test:Echo>", "ship:name 'b'", "transform"),
            &plugin(
                "transform",
                "<urn:test:Append>",
                "<urn:test:suffix> '!' ; larkc:hasInputBehaviour '1'",
                "x y",
            ),
            &plugin("x", "<urn:test:Append>", "<urn:test:suffix> '?'", ""),
            "_:y a <urn:test:Count> .
         _:p1 a larkc:Path ; larkc:hasInput _:a ; larkc:hasOutput _:x .
         _:p2 a larkc:Path ; larkc:hasInput _:a, _:b ; larkc:hasOutput _:y .
         <urn:eu.larkc.endpoint.sparql.ep1> a <urn:eu.larkc.endpoint.sparql> ; larkc:links _:p1 .
         [] a <urn:eu.larkc.endpoint.sparql> ; larkc:links _:p2 .",
        ],
    );
    let (workflow, resources) = load(&scratch, &own_plugins());
    let server = workflow
        .bind(
            "127.0.0.1:0".parse().unwrap(),
            &Secret::new(TOKEN),
            &resources,
        )
        .unwrap();
    let urls = server.urls();
    std::thread::spawn(move || server.serve());
    assert!(
        urls[0].ends_with("/ep1") && urls[1].ends_with("/p2"),
        "{urls:?}"
    );
    assert_isomorphic(
        &answer(ask(&urls[0], QUERY)).1,
        &format!("<urn:a> <urn:p> 'one!?', '{QUERY}!?' ."),
    );
    let counted = answer(ask(&urls[1], QUERY)).1;
    assert_isomorphic(&counted.replace("urn:b", "urn:a"), "<urn:a> <urn:p> 2 .");
}

#[test]
fn only_a_splittable_plugin_gets_several_instances() {
    let scratch = Scratch::new();
    scratch.write(
        "in.nt",
        (0..200_000)
            .map(|n| format!("<urn:s> <urn:p> \"{n}\" .\n"))
            .collect::<String>(),
    );
    let instances = Arc::new(AtomicUsize::new(0));
    for (splittable, expected) in [("", 1), ("larkc:isInputSplittable true", 3)] {
        write_flow(
            &scratch,
            "flow.ttl",
            &[
                source("in", "in.nt", "pass"),
                plugin("pass", "<urn:test:Pass>", splittable, "out"),
                publish("out", "out.nt"),
            ],
        );
        let (mut plugins, made) = (Plugins::default(), instances.clone());
        plugins.add_transform("urn:test:Pass", &[], move |_| {
            made.fetch_add(1, SeqCst);
            Ok(|quad: Quad, out: &mut Emitter<'_>| out.emit(&quad))
        });
        let (workflow, resources) = load(&scratch, &plugins);
        workflow.plan(None).unwrap().run(&resources).unwrap();
        assert_eq!(instances.swap(0, SeqCst), expected);
        scratch.run("diff in.nt out.nt").expect(0);
    }
}

/// `rdfship serve`, with the address of its one endpoint.
pub struct Serving(Child, pub String);

impl Serving {
    pub fn start(scratch: &mut Scratch, file: &str) -> Self {
        scratch.set("RDFSHIP_SERVE_TOKEN", TOKEN);
        let mut child = scratch
            .command(&format!("serve {file} --bind 127.0.0.1:0"))
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stderr.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self(
            child,
            line.strip_prefix("Serving ").expect(&line).to_owned(),
        )
    }

    pub fn trigger(&self) -> (u16, String) {
        answer(post(&self.1))
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn a_sparql_endpoint_hands_the_query_to_a_store_and_filters_the_answer() {
    let (mut scratch, store) = (Scratch::new(), Store::start(Product::Oxigraph));
    store.load("urn:g", "<urn:a> <urn:p> 1 ; <urn:mail> 'private' .");
    write_flow(
        &scratch,
        "flow.ttl",
        &[
            &source(
                "in",
                &format!("store:{}{}", store.origin, store.path()),
                "public",
            ),
            &plugin(
                "public",
                "ship:Filter",
                "ship:dropPredicate <urn:mail>",
                "move",
            ),
            &plugin("move", "ship:MapGraph", "ship:graph <urn:answer>", ""),
            "_:p larkc:hasInput _:in ; larkc:hasOutput _:move . _:sparql a <urn:eu.larkc.endpoint.sparql> ; larkc:links _:p .",
        ],
    );
    scratch
        .run("serve flow.ttl")
        .expect(2)
        .says("RDFSHIP_SERVE_TOKEN");
    let Serving(_, url) = &Serving::start(&mut scratch, "flow.ttl");
    let all = "CONSTRUCT { ?s ?p ?o } { GRAPH ?g { ?s ?p ?o } }";
    let form: String = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("query", all)
        .finish();
    let by_get = plain_client()
        .get(format!("{url}?{form}"))
        .bearer_auth(TOKEN);
    for request in [
        by_get,
        post(url).body(form.clone()),
        ask(url, all).header("accept", "text/*"),
    ] {
        assert_isomorphic(&answer(request).1, "<urn:a> <urn:p> 1 .");
    }
    let as_quads = ask(url, all).header("accept", "application/n-quads, */*;q=0.5");
    assert!(answer(as_quads).1.ends_with(" <urn:answer> .\n"));
    assert_eq!(
        answer(ask(url, "DESCRIBE <urn:nothing>")),
        (200, String::new())
    );
    for (request, status) in [
        (plain_client().post(url).body(form.clone()), 401),
        (
            plain_client().post(url).bearer_auth("wrong").body(form),
            401,
        ),
        (ask(&format!("{url}x"), all), 404),
        (ask(url, "DROP ALL"), 400),
        (ask(url, "SELECT * { ?s ?p ?o }"), 400),
        (ask(url, all).header("accept", "image/png"), 406),
        (ask(url, &format!("{all}{}", " ".repeat(1 << 20))), 413),
    ] {
        assert_eq!(answer(request).0, status);
    }
    assert_eq!(store.count("urn:g"), 2);
}

#[test]
fn a_sparql_endpoint_is_refused_if_a_source_cannot_run_its_queries() {
    let scratch = Scratch::new();
    let web = Server::start(|_| Some(response(200, &[], "<urn:b> <urn:p> 2 .")));
    scratch.write("a.ttl", "<urn:b> <urn:p> 2 .");
    for from in ["a.ttl".into(), format!("{}/a.ttl", web.url())] {
        write_flow(
            &scratch,
            "flow.ttl",
            &[
                &source("in", &from, ""),
                "_:p larkc:hasInput _:in ; larkc:hasOutput _:in . _:ask a <urn:eu.larkc.endpoint.sparql> ; larkc:links _:p .",
            ],
        );
        let (workflow, resources) = load(&scratch, &Plugins::default());
        let address = "127.0.0.1:0".parse().unwrap();
        let Err(error) = workflow.bind(address, &Secret::new(TOKEN), &resources) else {
            panic!("{from} would be the answer to every query");
        };
        assert!(
            error
                .to_string()
                .starts_with("ask: in: a query needs a graph store"),
            "{error}"
        );
    }
}

#[test]
fn a_trigger_runs_one_at_a_time_and_reports() {
    let mut scratch = Scratch::new();
    let ((asked, is_asked), (go, may_go)) = (
        crossbeam::channel::unbounded(),
        crossbeam::channel::unbounded(),
    );
    let web = Server::start(move |_| {
        asked.send(()).unwrap();
        Some(response(200, &[], may_go.recv().unwrap_or("")))
    });
    write_flow(
        &scratch,
        "flow.ttl",
        &[
            &source("in", &format!("{}/dump.ttl", web.url()), "out"),
            &publish("out", "out.nt"),
            "_:p larkc:hasInput _:in ; larkc:hasOutput _:out . _:go a ship:Trigger ; larkc:links _:p .",
        ],
    );
    let serving = Serving::start(&mut scratch, "flow.ttl");
    assert_eq!(
        answer(plain_client().get(&serving.1).bearer_auth(TOKEN)).0,
        405
    );
    std::thread::scope(|scope| {
        let first = scope.spawn(|| serving.trigger());
        is_asked.recv().unwrap();
        assert_eq!(serving.trigger().0, 409);
        go.send("<urn:a> <urn:p> 1 .").unwrap();
        assert!(matches!(first.join().unwrap(), (200, report) if report.contains("\"read\":1")));
    });
    go.send("<urn:a> oops").unwrap();
    assert!(matches!(serving.trigger(), (500, report) if report.contains("\"error\":")));
    assert_isomorphic(&scratch.read("out.nt"), "<urn:a> <urn:p> 1 .");
}
