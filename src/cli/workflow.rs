//! `run` and `serve`.

use super::global_flags::Context;
use super::outcome::Outcome;
use super::summary;
use rdfship::http::Secret;
use rdfship::workflow::{Plugins, Workflow};
use rdfship::{Error, Result, Target};
use serde_json::json;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Run {
    /// The workflow, in Turtle
    #[arg(value_name = "FLOW.ttl")]
    file: PathBuf,
    /// Run only the larkc:Path of this name
    #[arg(long, value_name = "NAME")]
    path: Option<String>,
    /// Check the workflow and draw its plan; read and send nothing
    #[arg(long)]
    dry_run: bool,
}

impl Run {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let workflow = Workflow::load(&self.file, &Plugins::default(), &context.addresses)?;
        let plan = workflow.plan(self.path.as_deref())?;
        if self.dry_run {
            let drawing = plan.to_string();
            return Ok(Outcome::of(&json!({"dry_run": true, "plan": drawing})).listing(drawing));
        }
        if plan.targets().any(Target::is_standard_output) {
            context.claim_standard_output()?;
        }
        Ok(summary::of_publish(plan.run(&context.resources)))
    }
}

#[derive(clap::Args)]
pub struct Serve {
    /// The workflow, in Turtle
    #[arg(value_name = "FLOW.ttl")]
    file: PathBuf,
    /// Where to listen; port 0 takes a free one
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8183")]
    bind: SocketAddr,
    /// The variable with the bearer token that every request must bring
    #[arg(long, value_name = "NAME", default_value = "RDFSHIP_SERVE_TOKEN")]
    token_env: String,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let workflow = Workflow::load(&self.file, &Plugins::default(), &context.addresses)?;
        let token = std::env::var(&self.token_env).map(Secret::new).map_err(|_| {
            Error::Usage("set RDFSHIP_SERVE_TOKEN, or the variable that --token-env names, to a bearer token".into())
        })?;
        let server = workflow.bind(self.bind, &token, &context.resources)?;
        if !self.bind.ip().is_loopback() {
            tracing::warn!(
                "this is plain HTTP, so the token travels unprotected. Put a TLS proxy before it"
            );
        }
        for url in server.urls() {
            let _ = writeln!(std::io::stderr(), "Serving {url}");
        }
        match server.serve()? {}
    }
}
