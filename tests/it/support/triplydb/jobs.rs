//! Upload jobs. One moves a step on each time that it is looked at.

use super::call::{Answer, Call, invalid, no_content, not_found, ok, text};
use super::graphs::stored;
use super::state::{Dataset, Graph, Job, JobFault, Quirks, State, new_id, now};
use flate2::read::GzDecoder;
use oxrdf::{GraphName, NamedNode, NamedOrBlankNode, Quad, Term};
use oxttl::{NQuadsParser, TriGParser};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::io::Read;

const OPTIONS: [&str; 4] = ["defaultGraphName", "baseIRI", "overwriteAll", "mergeGraphs"];

pub fn route(state: &mut State, call: &Call, key: &str, path: &[&str]) -> Answer {
    let dataset = state.datasets.get_mut(key).ok_or_else(not_found)?;
    let [id, rest @ ..] = path else {
        let id = new_id();
        let mut fields = json!({
            "jobId": id, "jobUrl": format!("{}/{id}", call.url), "type": "upload", "status": "created",
            "skippedFileCount": 0, "skippedFileNames": [], "createdAt": now(),
            "defaultGraphName": format!("{}/console/{key}/graphs/default", call.api),
        });
        call.copy(&OPTIONS, &mut fields);
        NamedNode::new(text(&fields["defaultGraphName"])).map_err(invalid)?;
        if fields["overwriteAll"] == true && fields["mergeGraphs"] == true {
            return Err(invalid("Cannot both overwrite and merge."));
        }
        let files = Vec::new();
        return ok(shown(
            dataset.jobs.entry(id).or_insert(Job { fields, files }),
        ));
    };
    let mut job = dataset.jobs.get(*id).ok_or_else(not_found)?.clone();
    match (call.method, rest, text(&job.fields["status"])) {
        ("GET", [], "pending") => job.fields["status"] = json!("indexing"),
        ("GET", [], "indexing") if !state.quirks.holds_jobs => {
            run(dataset, &mut job, &mut state.quirks);
        }
        ("GET", [], _) => {}
        ("DELETE", [], _) => {
            dataset.jobs.remove(*id);
            return no_content();
        }
        ("POST", ["start"], "created") if !job.files.is_empty() => {
            job.fields["status"] = json!("pending")
        }
        ("DELETE", [file], "created") => job.files.retain(|(id, ..)| id != file),
        _ => return Err(invalid("The job is in the wrong state for this.")),
    }
    let reply = ok(shown(&job));
    dataset.jobs.insert(id.to_string(), job);
    reply
}

pub fn is_open(job: &Job) -> bool {
    matches!(
        text(&job.fields["status"]),
        "created" | "pending" | "indexing"
    )
}

pub fn shown(job: &Job) -> Value {
    let mut fields = job.fields.clone();
    fields["files"] = (job.files.iter())
        .map(|(id, name, bytes)| json!({"sourceFileId": id, "fileName": name, "fileSize": bytes.len()}))
        .collect();
    fields
}

type Graphs = BTreeMap<String, BTreeSet<String>>;

fn run(dataset: &mut Dataset, job: &mut Job, quirks: &mut Quirks) {
    let fault = quirks.next_job.take();
    let (mut graphs, mut skipped) = (Graphs::new(), Vec::new());
    let mut outcome = Ok(());
    for (_, name, bytes) in &job.files {
        let known = [".nt", ".nq", ".ttl", ".trig"]
            .iter()
            .any(|it| name.trim_end_matches(".gz").ends_with(it));
        if !known || matches!(fault, Some(JobFault::SkipFile)) && skipped.is_empty() {
            skipped.push(name.clone());
        } else if outcome.is_ok() {
            outcome = read(name, bytes, &job.fields, quirks, &mut graphs);
        }
    }
    match (fault, outcome) {
        (Some(JobFault::Cancel), _) => job.fields["status"] = json!("canceled"),
        (Some(JobFault::Fail), _) => fail(job, "The quota of statements is used up."),
        (_, Err(error)) => fail(job, &error.to_string()),
        _ => {
            if matches!(fault, Some(JobFault::LoseStatement)) {
                graphs
                    .values_mut()
                    .for_each(|triples| drop(triples.pop_last()));
            }
            let names = graphs
                .into_iter()
                .map(|graph| store(dataset, &job.fields, graph));
            job.fields["graphNames"] = names.collect();
            job.fields["status"] = json!("finished");
            job.fields["skippedFileCount"] = json!(skipped.len());
            job.fields["skippedFileNames"] = json!(skipped);
            dataset.touch();
            job.fields["updatedAt"] = dataset.fields["lastGraphsUpdateTime"].clone();
        }
    }
}

fn fail(job: &mut Job, why: &str) {
    job.fields["status"] = json!("error");
    job.fields["error"] = json!({"message": "Failed to index", "errors": [{"message": why}]});
}

fn store(
    dataset: &mut Dataset,
    job: &Value,
    (name, mut triples): (String, BTreeSet<String>),
) -> String {
    if job["mergeGraphs"] == true
        && let Some(old) = dataset.graphs.get_mut(&name)
    {
        old.triples.append(&mut triples);
        return name;
    }
    let mut free = name.clone();
    for number in 1.. {
        if job["overwriteAll"] == true || !dataset.graphs.contains_key(&free) {
            break;
        }
        free = format!("{name}-{number}");
    }
    dataset.graphs.insert(free.clone(), Graph::new(triples));
    free
}

/// Reads one gzip member only, and gives each file blank nodes of its own: the worst that a real
/// server might do.
fn read(
    name: &str,
    bytes: &[u8],
    job: &Value,
    quirks: &Quirks,
    into: &mut Graphs,
) -> Result<(), Box<dyn Error>> {
    let bytes: Box<dyn Read> = match name.ends_with(".gz") {
        true => Box::new(GzDecoder::new(bytes)),
        false => Box::new(bytes),
    };
    let quads: Box<dyn Iterator<Item = Result<Quad, _>>> = match name.contains(".nq") {
        true => Box::new(NQuadsParser::new().lenient().for_reader(bytes)),
        false => Box::new(TriGParser::new().lenient().for_reader(bytes)),
    };
    let scope = new_id();
    let named = |label: &str| {
        NamedNode::new_unchecked(format!(
            "https://stand-in.example/.well-known/genid/{scope}{label}"
        ))
    };
    for quad in quads {
        let mut quad = quad?;
        if let NamedOrBlankNode::BlankNode(node) = &quad.subject {
            quad.subject = named(node.as_str()).into();
        }
        if let Term::BlankNode(node) = &quad.object {
            quad.object = named(node.as_str()).into();
        }
        let graph = match quad.graph_name {
            GraphName::NamedNode(name) => name.into_string(),
            GraphName::BlankNode(node) => named(node.as_str()).into_string(),
            GraphName::DefaultGraph => text(&job["defaultGraphName"]).to_owned(),
        };
        let triple = stored(quad.subject, quad.predicate, quad.object, quirks);
        into.entry(graph).or_default().insert(triple);
    }
    Ok(())
}
