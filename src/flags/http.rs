//! The flags of every command that talks to a server.

use crate::http::HttpOptions;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Connecting")]
pub struct HttpFlags {
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE", env = "RDFSHIP_CA_CERT", global = true)]
    ca_cert: Option<PathBuf>,

    /// How long a server may stay silent, such as 90, 90s or 10m [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, global = true)]
    timeout: Option<Duration>,

    /// How often to try again after a passing fault
    #[arg(long, value_name = "N", default_value_t = HttpOptions::default().retries, global = true)]
    retries: u32,
}

impl HttpFlags {
    pub fn options(&self) -> HttpOptions {
        HttpOptions {
            ca_cert: self.ca_cert.clone(),
            timeout: self.timeout.unwrap_or(HttpOptions::default().timeout),
            retries: self.retries,
        }
    }
}

/// A positive time of up to a year; a bare number counts seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => (text.parse::<jiff::SignedDuration>().ok()).and_then(|time| time.try_into().ok()),
    };
    (duration.filter(|duration| !duration.is_zero() && *duration <= YEAR))
        .ok_or_else(|| "expected a positive time, such as 90, 500ms, 10m or 2h".into())
}
