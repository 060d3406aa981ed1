//! Runs a path for a request, and makes the response.

use crate::workflow::{Path, Workflow};
use crate::{Error, Failure, Format, Resources, Result, Target};
use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};
use hyper::http::request::Parts;
use serde_json::json;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::pin::Pin;
use std::task::{Context, Poll};
use url::form_urlencoded;

/// By preference.
const FORMATS: [(&str, Format, &str); 4] = [
    ("application/n-triples", Format::NTriples, "nt"),
    ("text/turtle", Format::Turtle, "ttl"),
    ("application/n-quads", Format::NQuads, "nq"),
    ("application/trig", Format::TriG, "trig"),
];

pub(super) type Response = hyper::Response<Content>;

/// Text, or a local file that may be larger than memory.
pub(super) struct Content(io::Take<Box<dyn Read + Send>>);

impl Body for Content {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let mut bytes = Vec::new();
        let read = self.0.by_ref().take(256 << 10).read_to_end(&mut bytes);
        Poll::Ready(
            read.map(|count| (count > 0).then(|| Frame::data(bytes.into())))
                .transpose(),
        )
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.limit())
    }
}

fn response(
    status: u16,
    headers: &[(&str, &str)],
    length: u64,
    content: impl Read + Send + 'static,
) -> Response {
    let builder = hyper::Response::builder().status(status);
    let content = Content((Box::new(content) as Box<dyn Read + Send>).take(length));
    (headers.iter().fold(builder, |builder, (name, value)| {
        builder.header(*name, *value)
    }))
    .body(content)
    .expect("the status and the headers are constants")
}

pub(super) fn text(status: u16, message: &str, headers: &[(&str, &str)]) -> Response {
    let headers = [headers, &[("content-type", "text/plain; charset=utf-8")]].concat();
    response(
        status,
        &headers,
        message.len() as u64 + 1,
        Cursor::new(format!("{message}\n")),
    )
}

pub(super) fn to_trigger(workflow: &Workflow, path: &Path, resources: &Resources) -> Response {
    let outcome = workflow
        .plan_for(Some(path), None)
        .map(|plan| plan.run(resources));
    let (mut report, error) = match outcome {
        Ok(Ok(report)) => (json!(report), None),
        Ok(Err(Failure { error, report })) => (json!(report), Some(error)),
        Err(error) => (json!({}), Some(error)),
    };
    match &error {
        None => tracing::info!("ran {}", path.name),
        Some(error) => {
            tracing::error!("{} has failed: {error}", path.name);
            report["error"] = json!(error);
        }
    }
    let (status, body) = (
        if error.is_some() { 500 } else { 200 },
        format!("{report}\n"),
    );
    response(
        status,
        &[("content-type", "application/json")],
        body.len() as u64,
        Cursor::new(body),
    )
}

pub(super) fn to_query(
    workflow: &Workflow,
    path: &Path,
    head: &Parts,
    body: &[u8],
    resources: &Resources,
) -> Response {
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let Some((media_type, format, extension)) = negotiate(header("accept").unwrap_or("*/*")) else {
        let offered = FORMATS.map(|(media_type, ..)| media_type).join(", ");
        return text(406, &format!("the answer can be {offered}"), &[]);
    };
    let answer = || {
        let query = query(head.uri.query(), header("content-type"), body)?;
        let no_room = |error| Error::State(format!("cannot write the answer: {error}"));
        let folder = resources.scratch_folder();
        let folder = (fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(folder)))
            .map_err(no_room)?;
        let file = folder.path().join(format!("answer.{extension}"));
        let keeps_graphs = matches!(format, Format::NQuads | Format::TriG);
        (workflow.plan_answer(path, &query, Target::file(&file)?, keeps_graphs)?).run(resources)?;
        // The file outlasts its name for as long as it is being sent.
        let file = File::open(file).map_err(no_room)?;
        let length = file.metadata().map_err(no_room)?.len();
        Ok(response(200, &[("content-type", media_type)], length, file))
    };
    answer().unwrap_or_else(|error| match error {
        Error::Usage(message) => text(400, &message, &[]),
        error => {
            tracing::error!("{} has failed: {error}", path.name);
            text(500, &error.to_string(), &[])
        }
    })
}

/// The query, in any of the three ways of the SPARQL protocol.
fn query(in_address: Option<&str>, content_type: Option<&str>, body: &[u8]) -> Result<String> {
    let wrong = |message: &str| Err(Error::Usage(message.into()));
    let mut fields: Vec<_> =
        form_urlencoded::parse(in_address.unwrap_or_default().as_bytes()).collect();
    match content_type
        .and_then(|it| it.split(';').next())
        .map(str::trim)
    {
        Some("application/sparql-query") => match str::from_utf8(body) {
            Ok(query) => fields.push(("query".into(), query.into())),
            Err(_) => return wrong("the query is not UTF-8"),
        },
        _ => fields.extend(form_urlencoded::parse(body)),
    }
    if fields.iter().any(|(name, _)| name.ends_with("-graph-uri")) {
        return wrong("name the graphs in the query, with FROM");
    }
    fields.retain(|(name, _)| name == "query");
    match &fields[..] {
        [(_, query)] => Ok(query.to_string()),
        _ => wrong(
            "give one query: as the parameter `query`, or as a body of type application/sparql-query",
        ),
    }
}

fn negotiate(accept: &str) -> Option<(&'static str, Format, &'static str)> {
    let weight = |media_type: &str| {
        let ranges = accept.split(',').filter_map(|range| {
            let mut parts = range.split(';').map(str::trim);
            let pattern = parts.next()?.trim_end_matches("*/*").trim_end_matches('*');
            let weight = parts.find_map(|part| part.strip_prefix("q=")?.parse::<f32>().ok());
            (media_type.starts_with(pattern))
                .then(|| (pattern.len(), (weight.unwrap_or(1.0) * 1000.0) as u32))
        });
        ranges.max().map_or(0, |(_, weight)| weight)
    };
    let acceptable = FORMATS
        .into_iter()
        .rev()
        .filter(|(media_type, ..)| weight(media_type) > 0);
    acceptable.max_by_key(|(media_type, ..)| weight(media_type))
}
