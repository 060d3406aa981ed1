//! Runs the real binary in a folder of its own.

use super::generator::Dump;
use serde_json::Value;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub struct Scratch {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    /// Absent if it was killed.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            variables: Vec::new(),
        }
    }

    /// Sets a variable for all later commands.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a generated dump, and returns its text.
    pub fn generate(&self, name: &str, dump: &Dump) -> String {
        let mut text = Vec::new();
        dump.write(&mut text).unwrap();
        self.write(name, &text);
        String::from_utf8(text).unwrap()
    }

    /// The binary, with arguments that white space divides, and none of the user's settings.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rdfship"));
        (command
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path()))
        .env_clear()
        .env("HOME", self.folder.path())
        .env("RDFSHIP_STATE", self.path("state"))
        .envs(self.variables.iter().cloned())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(self.command(arguments).spawn().unwrap())
    }

    pub fn run_with_input(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            // A command that fails early closes the pipe.
            scope.spawn(move || stdin.write_all(input).ok());
            Run::of(child)
        })
    }

    /// Runs with `--json`, expects success, and returns the report.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).expect(0).json()
    }
}

impl Run {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn expect(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    /// Expects this on standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The first destination of a report as `strategy +added -removed =statements`.
pub fn change(report: &Value) -> String {
    let line = &report["destinations"][0];
    let [added, removed, statements] = ["added", "removed", "statements"].map(|key| &line[key]);
    format!(
        "{} +{added} -{removed} ={statements}",
        line["strategy"].as_str().unwrap()
    )
}
