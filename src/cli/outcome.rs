//! What a command has to say, and the exit code that goes with it.

use rdfship::Error;
use serde::Serialize;
use serde_json::{Map, Value};
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

#[derive(Default)]
pub struct Outcome {
    json: Map<String, Value>,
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
            json: match serde_json::to_value(report) {
                Ok(Value::Object(json)) => json,
                other => unreachable!("a report is an object, not {other:?}"),
            },
            ..Self::default()
        }
    }

    pub fn listing(mut self, text: impl Into<String>) -> Self {
        self.listing = text.into();
        self
    }

    /// A closed pipe is no error, so the results of writing are ignored.
    pub fn show(mut self, json: bool, quiet: bool) -> ExitCode {
        let warnings = self
            .warnings
            .iter()
            .map(|warning| format!("warning: {warning}"));
        let news = warnings.chain(self.summary).filter(|_| !quiet);
        for line in news.chain(self.errors.iter().map(|error| format!("error: {error}"))) {
            let _ = writeln!(stderr(), "{line}");
        }
        if let Some(error) = self.errors.first() {
            self.json.insert("error".into(), error.to_string().into());
            if let Error::Syntax(syntax) = error {
                self.json
                    .insert("position".into(), serde_json::json!(syntax.position));
            }
        }
        let _ = if json {
            writeln!(stdout(), "{}", Value::Object(self.json))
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
