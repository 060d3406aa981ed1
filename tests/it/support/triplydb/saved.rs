//! Saved queries and stories. Requests refer by id, and replies hold the thing itself.

use super::call::{Answer, Call, Refusal, invalid, no_content, not_found, ok, text};
use super::datasets;
use super::state::{Query, State, new_id};
use serde_json::{Value, json};

const SHARED: [&str; 5] = [
    "displayName",
    "description",
    "accessLevel",
    "dataset",
    "serviceConfig",
];
const VERSIONED: [&str; 3] = ["requestConfig", "renderConfig", "variables"];

fn key(call: &Call, owner: &Value, path: &[&str]) -> String {
    let name = path.first().copied().unwrap_or(text(&call.json["name"]));
    format!("{}/{name}", text(&owner["accountName"]))
}

fn fresh(call: &Call, owner: &Value) -> Value {
    json!({"id": new_id(), "name": call.json["name"], "owner": owner, "accessLevel": "private"})
}

pub fn queries(state: &mut State, call: &Call, owner: &Value, path: &[&str]) -> Answer {
    let key = key(call, owner, path);
    let dataset = &call.json["dataset"];
    if !dataset.is_null()
        && !state
            .datasets
            .values()
            .any(|it| it.fields["id"] == *dataset)
    {
        return Err(invalid("No dataset has this id."));
    }
    let mut version = None;
    match (call.method, path) {
        ("GET", []) => {
            let all = state.queries.values();
            let visible = all.filter(|it| it.fields["owner"] == *owner && call.may_see(&it.fields));
            return call.page(visible.map(|query| shown_query(state, query, None)));
        }
        ("POST", []) if state.queries.contains_key(&key) => {
            return Err(invalid("The name is taken."));
        }
        ("POST", []) => {
            let (fields, versions) = (fresh(call, owner), Vec::new());
            state
                .queries
                .insert(key.clone(), Query { fields, versions });
        }
        ("DELETE", [_]) => {
            return state
                .queries
                .remove(&key)
                .map_or(Err(not_found()), |_| no_content());
        }
        ("GET", [_, number]) => version = Some(number.parse().map_err(invalid)?),
        _ => {}
    }
    let query = state
        .queries
        .get_mut(&key)
        .filter(|it| call.may_see(&it.fields));
    let query = query.ok_or_else(not_found)?;
    if version.is_some_and(|number| !(1..=query.versions.len()).contains(&number)) {
        return Err(not_found());
    }
    call.copy(&SHARED, &mut query.fields);
    if call.method == "POST" && call.json.get("requestConfig").is_some() {
        let mut content = json!({});
        call.copy(&VERSIONED, &mut content);
        query.versions.push(content);
    }
    ok(shown_query(state, &state.queries[&key], version))
}

fn shown_query(state: &State, query: &Query, version: Option<usize>) -> Value {
    let mut fields = query.fields.clone();
    let version = version.unwrap_or(query.versions.len());
    let content = query.versions[..version].last().and_then(Value::as_object);
    for (key, value) in content.into_iter().flatten() {
        fields[key] = value.clone();
    }
    let dataset = (state.datasets.values()).find(|it| it.fields["id"] == fields["dataset"]);
    fields["dataset"] = dataset.map_or(Value::Null, datasets::shown);
    fields["version"] = json!(version);
    fields["numberOfVersions"] = json!(query.versions.len());
    fields
}

pub fn stories(state: &mut State, call: &Call, owner: &Value, path: &[&str]) -> Answer {
    let key = key(call, owner, path);
    for element in call.json["content"].as_array().into_iter().flatten() {
        embedded(state, element)?;
    }
    match (call.method, path) {
        ("GET", []) => {
            let all = state.stories.values();
            let visible = all.filter(|story| story["owner"] == *owner && call.may_see(story));
            return call.page(visible.map(|story| shown_story(state, story)));
        }
        ("POST", []) if state.stories.contains_key(&key) => {
            return Err(invalid("The name is taken."));
        }
        ("POST", []) => drop(state.stories.insert(key.clone(), fresh(call, owner))),
        ("DELETE", [_]) => {
            return state
                .stories
                .remove(&key)
                .map_or(Err(not_found()), |_| no_content());
        }
        _ => {}
    }
    let story = state.stories.get_mut(&key).filter(|it| call.may_see(it));
    let story = story.ok_or_else(not_found)?;
    call.copy(&["displayName", "accessLevel", "content"], story);
    if let ("POST", [_, "banner.webp"]) = (call.method, path) {
        let image = format!("/imgs/banners/{}", text(&story["id"]));
        story["bannerUrl"] = json!(format!("{}{image}?v={}", call.api, call.seen.index));
        state.images.insert(image, call.form_file("banner")?);
    }
    ok(shown_story(state, &state.stories[&key]))
}

fn embedded(state: &State, element: &Value) -> Result<Value, Refusal> {
    let mut element = element.clone();
    element["id"] = json!(new_id());
    if let Some(id) = element.get("query") {
        let version = element["queryVersion"].as_u64().unwrap_or(0) as usize;
        let query = (state.queries.values())
            .find(|it| it.fields["id"] == *id && version <= it.versions.len());
        element["query"] =
            shown_query(state, query.ok_or_else(|| invalid("No such query."))?, None);
    }
    Ok(element)
}

fn shown_story(state: &State, story: &Value) -> Value {
    let mut fields = story.clone();
    let content = story["content"].as_array().into_iter().flatten();
    fields["content"] = content
        .filter_map(|element| embedded(state, element).ok())
        .collect();
    fields
}
