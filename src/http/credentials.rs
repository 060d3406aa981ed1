//! Who a request comes from.

use crate::{Error, Result};
use std::env::{self, VarError};
use std::fmt;

const PASSWORD_VARIABLE: &str = "RDFSHIP_PASSWORD";
const TOKEN_VARIABLE: &str = "RDFSHIP_TOKEN";

/// A password or token. It cannot be printed.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// Wraps a password or token.
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    /// Reads a variable; an empty one counts as unset. A line end that came along from a file
    /// is no part of the secret.
    pub(crate) fn from_env(variable: &str) -> Result<Option<Self>> {
        match env::var(variable) {
            Ok(value) => {
                let value = value.trim_end_matches(['\r', '\n']);
                Ok((!value.is_empty()).then(|| Self::new(value)))
            }
            Err(VarError::NotPresent) => Ok(None),
            Err(VarError::NotUnicode(_)) => Err(Error::Usage(format!("{variable} is not UTF-8"))),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(***)")
    }
}

/// How to authenticate. Credentials are sent to one origin only.
#[derive(Debug, Clone, Default)]
pub enum Credentials {
    /// Anonymous access.
    #[default]
    None,
    /// Basic or Digest authentication, as the server asks.
    Password {
        /// The user name.
        user: String,
        /// That user's password.
        password: Secret,
    },
    /// A bearer token.
    Bearer(Secret),
}

impl Credentials {
    /// `user` with `RDFSHIP_PASSWORD`; without a user, `RDFSHIP_TOKEN` if that is set.
    pub fn from_env(user: Option<&str>) -> Result<Self> {
        match user {
            Some(user) => Self::password_from(user, None),
            None => Ok(Secret::from_env(TOKEN_VARIABLE)?.map_or(Self::None, Self::Bearer)),
        }
    }

    pub(crate) fn password_from(user: &str, variable: Option<&str>) -> Result<Self> {
        let variable = variable.unwrap_or(PASSWORD_VARIABLE);
        if user.contains(':') {
            return Err(Error::Usage(format!(
                "a user name cannot hold a colon. Give the name alone, and the password in {variable}"
            )));
        }
        let password = Secret::from_env(variable)?.ok_or_else(|| {
            Error::Usage(format!("set {variable} to the password of user {user}"))
        })?;
        let user = user.to_owned();
        Ok(Self::Password { user, password })
    }
}
