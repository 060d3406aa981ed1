//! What all routes share: access, errors, paging and dispatch.

use super::state::State;
use super::{GROUP, USER, datasets, saved};
use crate::support::server::{Response, Seen, response};
use bytes::Bytes;
use serde_json::{Value, json};

/// Small, so that every client has to follow links.
const PAGE: usize = 3;
const COOKIE: &str = "triply-session-affinity";

pub struct Refusal(pub u16, pub String);
pub type Answer = Result<Response, Refusal>;

pub fn not_found() -> Refusal {
    Refusal(404, "Not found.".into())
}

pub fn invalid(why: impl ToString) -> Refusal {
    Refusal(400, why.to_string())
}

pub fn ok(value: impl Into<Value>) -> Answer {
    let headers = [("content-type", "application/json")];
    Ok(response(200, &headers, value.into().to_string()))
}

pub fn no_content() -> Answer {
    Ok(response(204, &[], ""))
}

pub fn file(bytes: impl Into<Bytes>) -> Answer {
    Ok(response(
        200,
        &[("content-type", "application/octet-stream")],
        bytes,
    ))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn account(name: &str) -> Result<Value, Refusal> {
    let kind = match name {
        USER => "user",
        GROUP => "org",
        _ => return Err(not_found()),
    };
    Ok(json!({"type": kind, "accountName": name, "uid": format!("uid-{name}")}))
}

pub fn topics(api: &str) -> Vec<Value> {
    let topic = |name| json!({"id": format!("{name}@{api}"), "iri": format!("urn:topic:{name}"), "label": name});
    vec![topic("art"), topic("science")]
}

pub struct Call<'a> {
    pub seen: &'a Seen,
    pub method: &'a str,
    pub url: url::Url,
    pub api: String,
    pub json: Value,
    pub logged_in: bool,
}

impl Call<'_> {
    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = self.url.query_pairs();
        pairs.find_map(|(key, value)| (key == name).then(|| value.into_owned()))
    }

    pub fn may_see(&self, fields: &Value) -> bool {
        self.logged_in || fields["accessLevel"] == "public"
    }

    /// Copies those of the keys that the request has.
    pub fn copy(&self, keys: &[&str], into: &mut Value) {
        for key in keys {
            if let Some(value) = self.json.get(key) {
                into[key] = value.clone();
            }
        }
    }

    pub fn page(&self, items: impl IntoIterator<Item = Value>) -> Answer {
        let start = (self.parameter("since")).map_or(0, |since| since.parse().unwrap_or(0));
        let mut items = items.into_iter().skip(start);
        let mut reply = ok(items.by_ref().take(PAGE).collect::<Vec<_>>())?;
        if items.next().is_some() {
            let link = format!(
                "<{}{}?since={}>; rel=\"next\"",
                self.api,
                self.url.path(),
                start + PAGE
            );
            (reply.headers_mut()).insert("link", link.parse().map_err(invalid)?);
        }
        Ok(reply)
    }

    /// The one file of a multipart form.
    pub fn form_file(&self, field: &str) -> Result<Bytes, Refusal> {
        let body = &self.seen.body;
        let boundary = (self.seen.header("content-type")).and_then(|t| t.split_once("boundary="));
        let find = |text: &str| memchr::memmem::find(body, text.as_bytes());
        let range = find(&format!("name=\"{field}\"; filename="))
            .and_then(|_| Some(find("\r\n\r\n")? + 4..find(&format!("\r\n--{}--", boundary?.1))?));
        Ok(body.slice(range.ok_or_else(|| invalid(format!("No file {field}.")))?))
    }
}

pub fn answer(state: &mut State, seen: &Seen) -> Response {
    state.received += seen.body.len() as u64;
    let line = format!("{} {} HTTP/1.1\r\n\r\n", seen.method, seen.path_and_query);
    let headers = seen
        .headers
        .iter()
        .map(|(name, value)| name.as_str().len() + value.len() + 4);
    state.received_heads += (line.len() + headers.sum::<usize>()) as u64;
    let mut reply = dispatch(state, seen).unwrap_or_else(|Refusal(status, message)| {
        let headers = [("content-type", "application/json")];
        response(status, &headers, json!({"message": message}).to_string())
    });
    let is_upload = (seen.path().rsplit_once("/add/")).is_some_and(|(_, id)| id.len() == 32);
    if is_upload && seen.header("cookie").is_none() {
        let cookie = format!("{COOKIE}={}; Path=/; HttpOnly", seen.index);
        (reply.headers_mut()).insert("set-cookie", cookie.parse().expect("a header"));
    }
    reply
}

fn dispatch(state: &mut State, seen: &Seen) -> Answer {
    let is_json = (seen.header("content-type")).is_some_and(|t| t.starts_with("application/json"));
    let call = Call {
        seen,
        method: seen.method.as_str(),
        url: (format!("{}{}", state.url, seen.path_and_query).parse()).map_err(invalid)?,
        api: state.url.clone(),
        json: if is_json {
            serde_json::from_slice(&seen.body).map_err(invalid)?
        } else {
            Value::Null
        },
        logged_in: seen.header("authorization") == Some(&format!("Bearer {}", state.token)),
    };
    let writes = !matches!(call.method, "GET" | "HEAD");
    if !call.logged_in && (writes || seen.header("authorization").is_some() || seen.path() == "/me")
    {
        return Err(Refusal(401, "Invalid token.".into()));
    }
    if writes {
        state
            .writes
            .push(format!("{} {}", call.method, seen.path()));
        let request = format!("{} {}", seen.path(), call.json);
        if let Some(word) = (state.quirks.refuses.iter()).find(|word| request.contains(**word)) {
            return Err(Refusal(403, format!("This instance allows no {word}.")));
        }
    }
    let path: Vec<_> = seen.path().split('/').skip(1).collect();
    match (call.method, &path[..]) {
        ("GET", ["info"]) => ok(json!({
            "apiUrl": state.url,
            "consoleUrl": format!("{}/console", state.url),
            "version": "26.8.200",
            "featureToggles": {"sparqlUpdate": {"value": state.quirks.sparql_update}},
            "enabledServices": ["virtuoso", "jena", "elasticSearch"],
            "prefixes": [],
            "branding": {"name": "Stand-in"},
        })),
        ("GET", ["me"]) => ok(shown_account(state, USER)?),
        ("GET", ["accounts"]) => call.page([account(USER)?, account(GROUP)?]),
        ("GET", ["accounts", name]) => ok(shown_account(state, name)?),
        ("GET", ["topics"]) => call.page(topics(&call.api)),
        ("POST", ["imgs", "avatars", kind @ ("a" | "d"), id]) => {
            (state.images).insert(seen.path().into(), call.form_file("avatar")?);
            let owner = (state.datasets.values_mut()).find(|dataset| dataset.fields["id"] == *id);
            if let Some(dataset) = owner.filter(|_| *kind == "d") {
                dataset.fields["avatarUrl"] = json!(format!("{}?v={}", call.url, seen.index));
            }
            ok(json!({}))
        }
        ("GET", ["imgs", ..]) => file(state.images.get(seen.path()).ok_or_else(not_found)?.clone()),
        (_, ["datasets", owner, rest @ ..]) => {
            datasets::route(state, &call, &account(owner)?, rest)
        }
        (_, ["queries", owner, rest @ ..]) => saved::queries(state, &call, &account(owner)?, rest),
        (_, ["stories", owner, rest @ ..]) => saved::stories(state, &call, &account(owner)?, rest),
        _ => Err(not_found()),
    }
}

fn shown_account(state: &State, name: &str) -> Result<Value, Refusal> {
    let mut fields = account(name)?;
    let avatar = format!("/imgs/avatars/a/{}", text(&fields["uid"]));
    if state.images.contains_key(&avatar) {
        fields["avatarUrl"] = json!(format!("{}{avatar}", state.url));
    }
    Ok(fields)
}
