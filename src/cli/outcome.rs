//! What a command has to say, and the exit code that goes with it.

use rdfship::Error;
use serde::Serialize;
use serde_json::{Map, Value};
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

#[derive(Default)]
pub struct Outcome {
    /// As text, since a tree of values is slow and large for a report of many graphs.
    json: Option<String>,
    /// For standard output, unless JSON is.
    listing: String,
    pub warnings: Vec<String>,
    /// For standard error.
    pub summary: Vec<String>,
    /// The first decides the exit code.
    pub errors: Vec<Error>,
    pub found_differences: bool,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self {
            errors: vec![error],
            ..Self::default()
        }
    }
}

impl Outcome {
    /// `report` must serialise as an object.
    pub fn of(report: &impl Serialize) -> Self {
        Self {
            json: Some(serde_json::to_string(report).expect("a report is plain data")),
            ..Self::default()
        }
    }

    pub fn listing(mut self, text: impl Into<String>) -> Self {
        self.listing = text.into();
        self
    }

    /// A closed pipe is no error, so the results of writing are ignored.
    pub fn show(self, json: bool, quiet: bool) -> ExitCode {
        let warnings = self
            .warnings
            .iter()
            .map(|warning| format!("warning: {warning}"));
        let news = warnings.chain(self.summary).filter(|_| !quiet);
        for line in news.chain(self.errors.iter().map(|error| format!("error: {error}"))) {
            let _ = writeln!(stderr(), "{line}");
        }
        let _ = if json {
            let report = self.json.unwrap_or_else(|| "{}".into());
            match self.errors.first() {
                None => writeln!(stdout(), "{report}"),
                Some(error) => writeln!(stdout(), "{}", with_error(&report, error)),
            }
        } else {
            write!(stdout(), "{}", self.listing)
        };
        ExitCode::from(match self.errors.first() {
            None => self.found_differences.into(),
            Some(Error::Usage(_)) => 2,
            Some(Error::Syntax(_) | Error::Input(_)) => 3,
            Some(Error::Refused(_)) => 5,
            Some(_) => 4,
        })
    }
}

fn with_error(report: &str, error: &Error) -> String {
    let mut report: Map<_, _> = serde_json::from_str(report).expect("a report is an object");
    report.insert("error".into(), error.to_string().into());
    if let Error::Syntax(syntax) = error {
        report.insert("position".into(), serde_json::json!(syntax.position));
    }
    Value::Object(report).to_string()
}
