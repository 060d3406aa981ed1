//! Services. A busy one shows its status once, and has settled the next time.

use super::call::{Answer, Call, invalid, no_content, not_found, ok, text};
use super::state::{Dataset, Quirks, new_id};
use serde_json::json;

pub fn route(dataset: &mut Dataset, call: &Call, quirks: &Quirks, path: &[&str]) -> Answer {
    let [name] = path else {
        if call.method == "GET" {
            return call.page(dataset.services.values().cloned());
        }
        let name = text(&call.json["name"]);
        if dataset.graphs.is_empty() || dataset.services.contains_key(name) {
            return Err(invalid("A service needs a free name and a graph."));
        }
        let mut service = json!({"id": new_id(), "status": "starting", "outOfSync": false});
        call.copy(&["name", "type", "config"], &mut service);
        dataset.services.insert(name.into(), service.clone());
        return ok(service);
    };
    let service = dataset.services.get_mut(*name).ok_or_else(not_found)?;
    match call.method {
        "GET" => {
            let reply = ok(service.clone());
            match text(&service["status"]) {
                "starting" | "updating" if quirks.services_fail => {
                    service["status"] = json!("error");
                    service["error"] = json!({"message": "Out of memory"});
                }
                "starting" | "updating" => {
                    service["status"] = json!("running");
                    service["outOfSync"] = json!(false);
                }
                _ => {}
            }
            reply
        }
        "POST" if call.json["sync"] == true && service["outOfSync"] == true => {
            service["status"] = json!("updating");
            service.as_object_mut().map(|fields| fields.remove("error"));
            ok(service.clone())
        }
        "POST" => Err(invalid("Cannot sync a service that is not out of sync.")),
        "DELETE" => {
            dataset.services.remove(*name);
            no_content()
        }
        _ => Err(not_found()),
    }
}
