//! Datasets and their prefixes.

use super::call::{Answer, Call, invalid, no_content, not_found, ok, text, topics};
use super::state::{Dataset, State, new_id, now};
use super::{assets, graphs, jobs, services, tus};
use serde_json::{Value, json};

const METADATA: [&str; 6] = [
    "displayName",
    "description",
    "accessLevel",
    "license",
    "exampleResources",
    "tags",
];

pub fn route(state: &mut State, call: &Call, owner: &Value, path: &[&str]) -> Answer {
    let key = |name: &str| format!("{}/{name}", text(&owner["accountName"]));
    let [name, rest @ ..] = path else {
        if call.method == "GET" {
            let all = state.datasets.values();
            let visible = all.filter(|it| it.fields["owner"] == *owner && call.may_see(&it.fields));
            return call.page(visible.map(shown));
        }
        let name = text(&call.json["name"]);
        if state.datasets.contains_key(&key(name)) {
            return Err(invalid("A dataset with this name already exists."));
        }
        let dataset = state.datasets.entry(key(name)).or_default();
        dataset.fields = json!({
            "id": new_id(), "name": name, "displayName": name, "description": "", "owner": owner,
            "accessLevel": "private", "createdAt": now(), "topics": [], "exampleResources": [],
        });
        call.copy(&METADATA, &mut dataset.fields);
        return ok(shown(dataset));
    };
    let (key, quirks) = (key(name), state.quirks.clone());
    let dataset = state.find(&key)?;
    if !call.may_see(&dataset.fields) {
        return Err(not_found());
    }
    match (call.method, rest) {
        ("GET", []) => {
            let mut fields = shown(dataset);
            if call.parameter("verbose").is_some() {
                let open = dataset.jobs.values().filter(|job| jobs::is_open(job));
                fields["openJobs"] = open.map(jobs::shown).collect();
            }
            ok(fields)
        }
        ("PATCH", []) => {
            call.copy(&METADATA, &mut dataset.fields);
            if let Some(ids) = call.json["topics"].as_array() {
                let known = topics(&call.api).into_iter();
                let chosen: Vec<_> = known.filter(|topic| ids.contains(&topic["id"])).collect();
                if chosen.len() < ids.len() {
                    return Err(invalid("Unknown topic."));
                }
                dataset.fields["topics"] = chosen.into();
            }
            ok(shown(dataset))
        }
        ("DELETE", []) => {
            state.datasets.remove(&key);
            no_content()
        }
        (_, ["prefixes", rest @ ..]) => prefixes(dataset, call, rest),
        (_, ["jobs", _, "add", ..] | ["assets", "add", ..]) => tus::route(state, call, &key, rest),
        (_, ["jobs", rest @ ..]) => jobs::route(state, call, &key, rest),
        (_, ["assets", rest @ ..]) => assets::route(dataset, call, rest),
        (_, ["services", rest @ ..]) => services::route(dataset, call, &quirks, rest),
        _ => graphs::route(dataset, call, &quirks, rest),
    }
}

pub fn shown(dataset: &Dataset) -> Value {
    let mut fields = dataset.fields.clone();
    let statements: usize = dataset.graphs.values().map(|it| it.triples.len()).sum();
    fields["statements"] = json!(statements);
    fields["graphCount"] = json!(dataset.graphs.len());
    fields["assetCount"] = json!(dataset.assets.len());
    fields["serviceCount"] = json!(dataset.services.len());
    fields
}

fn prefixes(dataset: &mut Dataset, call: &Call, path: &[&str]) -> Answer {
    if let ("DELETE", [label]) = (call.method, path) {
        dataset.prefixes.remove(*label).ok_or_else(not_found)?;
        return no_content();
    }
    for prefix in call.json.as_array().into_iter().flatten() {
        let (label, iri) = (text(&prefix["prefixLabel"]), text(&prefix["iri"]));
        if label.is_empty() {
            return Err(invalid("A prefix needs a label."));
        }
        dataset.prefixes.insert(label.into(), iri.into());
    }
    let prefix =
        |label: &str, iri: &str, scope| json!({"prefixLabel": label, "iri": iri, "scope": scope});
    let local = (dataset.prefixes.iter()).map(|(label, iri)| prefix(label, iri, "local"));
    let global = (call.parameter("scope").as_deref() != Some("local"))
        .then(|| prefix("owl", "http://www.w3.org/2002/07/owl#", "global"));
    ok(local.chain(global).collect::<Vec<_>>())
}
