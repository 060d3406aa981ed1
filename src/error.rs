//! What can go wrong, sorted by who has to act.

use std::fmt;

/// The result of any rdfship call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its text says what happened, where, and what to do about it.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Options or configuration are wrong.
    #[error("{0}")]
    Usage(String),
    /// The input breaks its grammar.
    #[error(transparent)]
    Syntax(Box<SyntaxError>),
    /// The input cannot be read.
    #[error("{0}")]
    Input(String),
    /// A destination failed or refused.
    #[error("{0}")]
    Destination(String),
    /// The state folder or the temporary folder failed.
    #[error("{0}")]
    State(String),
    /// A guard stopped the run before it could do harm.
    #[error("{0}")]
    Refused(String),
}

/// A place in the input.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Position {
    /// The file or address, as the user named it.
    pub source: String,
    /// The line, from 1, counted after decompression.
    pub line: u64,
    /// The character in that line, from 1.
    pub column: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.source, self.line, self.column)
    }
}

/// Input that breaks its grammar.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{position}: {message}\n  {excerpt}")]
pub struct SyntaxError {
    /// Where the fault starts.
    pub position: Position,
    /// What is wrong, and what to do.
    pub message: String,
    /// The offending text, shortened.
    pub excerpt: String,
}

/// As its text.
impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<SyntaxError> for Error {
    fn from(error: SyntaxError) -> Self {
        Self::Syntax(Box::new(error))
    }
}
