//! Assets and their versions.

use super::call::{Answer, Call, file, invalid, no_content, not_found, ok};
use super::state::{Asset, Dataset, new_id, now};
use bytes::Bytes;
use serde_json::{Value, json};

pub fn route(dataset: &mut Dataset, call: &Call, path: &[&str]) -> Answer {
    let [id, version @ ..] = path else {
        return match call.parameter("fileName") {
            Some(name) => ok(shown(
                call,
                dataset.assets.get_key_value(&name).ok_or_else(not_found)?,
            )),
            None => call.page(dataset.assets.iter().map(|asset| shown(call, asset))),
        };
    };
    let asset = dataset.assets.values_mut().find(|asset| asset.id == *id);
    let versions = &mut asset.ok_or_else(not_found)?.versions;
    if call.method == "DELETE" {
        versions.retain(|(id, ..)| !version.is_empty() && version != [id]);
        dataset.assets.retain(|_, asset| !asset.versions.is_empty());
        return no_content();
    }
    let found = versions.iter().find(|(id, ..)| version == [id]);
    file(found.ok_or_else(not_found)?.2.clone())
}

pub fn add(
    dataset: &mut Dataset,
    call: &Call,
    name: &String,
    version_of: Option<&String>,
    bytes: Bytes,
) -> Answer {
    if dataset.assets.get(name).map(|asset| &asset.id) != version_of {
        return Err(invalid(
            "An asset with this name has already been uploaded.",
        ));
    }
    let asset = dataset.assets.entry(name.clone()).or_insert_with(|| Asset {
        id: new_id(),
        versions: Vec::new(),
    });
    asset.versions.push((new_id(), now(), bytes));
    ok(shown(call, (name, asset)))
}

fn shown(call: &Call, (name, asset): (&String, &Asset)) -> Value {
    let dataset = call
        .url
        .as_str()
        .split("/assets")
        .next()
        .unwrap_or_default();
    let url = format!("{dataset}/assets/{}", asset.id);
    let version = |(id, time, bytes): &(String, String, Bytes)| json!({"id": id, "uploadedAt": time, "fileSize": bytes.len(), "url": format!("{url}/{id}")});
    let versions: Vec<_> = asset.versions.iter().map(version).collect();
    json!({"identifier": asset.id, "assetName": name, "url": url, "versions": versions})
}
