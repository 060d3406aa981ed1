//! The tus protocol, for the files of jobs and for assets.

use super::assets;
use super::call::{Answer, Call, Refusal, invalid, no_content, not_found};
use super::state::{State, Upload, new_id};
use crate::support::server::response;
use base64::prelude::{BASE64_STANDARD, Engine};

const MOST_FILES: usize = 1000;

pub fn route(state: &mut State, call: &Call, key: &str, path: &[&str]) -> Answer {
    if call.seen.header("tus-resumable") != Some("1.0.0") {
        return Err(Refusal(412, "Tus-Resumable is required.".into()));
    }
    let number = |name| (call.seen.header(name)?.parse::<usize>()).ok();
    let cookie = call.seen.header("cookie").map(str::to_owned);
    let mut address = call.url.to_string();
    if call.method == "POST" {
        let pairs = call.seen.header("upload-metadata").unwrap_or_default();
        let decoded = pairs.split(',').filter_map(|pair| {
            let (key, value) = pair.split_once(' ')?;
            let value = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
            Some((key.to_owned(), value))
        });
        let upload = Upload {
            metadata: decoded.collect(),
            cookie: cookie.clone(),
            length: number("upload-length").ok_or_else(|| invalid("Upload-Length is required."))?,
            offset: 0,
            bytes: Vec::new(),
        };
        address = format!("{address}/{:032x}", fastrand::u128(..));
        state.uploads.insert(address.clone(), upload);
    }
    // Without its cookie, a request ends up at a server process that knows nothing of it.
    let upload = (state.uploads.get_mut(&address))
        .filter(|upload| {
            upload.cookie.is_some()
                && upload.cookie.as_deref().map(first) == cookie.as_deref().map(first)
        })
        .ok_or_else(not_found)?;
    if call.method == "PATCH" {
        if call.seen.header("content-type") != Some("application/offset+octet-stream") {
            return Err(Refusal(415, "Wrong Content-Type.".into()));
        }
        if number("upload-offset") != Some(upload.offset) {
            return Err(Refusal(409, "Wrong Upload-Offset.".into()));
        }
        upload.bytes.extend_from_slice(&call.seen.body);
        upload.offset += call.seen.body.len();
    }
    let (offset, length) = (upload.offset, upload.length);
    let mut reply = match call.method {
        "HEAD" => response(200, &[], ""),
        _ if offset == length => complete(state, call, key, path, &address)?,
        _ => no_content()?,
    };
    let mut headers = vec![
        ("upload-offset", offset.to_string()),
        ("upload-length", length.to_string()),
    ];
    if call.method == "POST" {
        reply = response(201, &[], "");
        headers.push(("location", address));
    }
    for (name, value) in headers {
        reply
            .headers_mut()
            .insert(name, value.parse().map_err(invalid)?);
    }
    Ok(reply)
}

fn first(cookies: &str) -> &str {
    cookies.split(';').next().unwrap_or_default()
}

fn complete(state: &mut State, call: &Call, key: &str, path: &[&str], address: &str) -> Answer {
    let upload = state.uploads.get_mut(address).ok_or_else(not_found)?;
    let (bytes, metadata) = (std::mem::take(&mut upload.bytes), upload.metadata.clone());
    if state.quirks.forgets_uploads {
        state.uploads.remove(address);
    }
    let name = (metadata.get("filename")).ok_or_else(|| invalid("No filename."))?;
    let dataset = state.find(key)?;
    let ["jobs", id, ..] = path else {
        return assets::add(dataset, call, name, metadata.get("versionOf"), bytes.into());
    };
    let job = dataset.jobs.get_mut(*id).ok_or_else(not_found)?;
    if job.fields["status"] != "created" || job.files.len() == MOST_FILES {
        return Err(invalid("The job takes no more files."));
    }
    job.files.push((new_id(), name.clone(), bytes.into()));
    no_content()
}
