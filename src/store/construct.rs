//! The result of a user's CONSTRUCT query, as a source.

use super::dialect::Export;
use super::{Store, StoreAddress};
use crate::source::{Counted, Format, Listing, Provider, Stream, as_input};
use crate::{Error, Result};
use std::{fmt, io, iter};

pub(crate) struct Construct {
    pub address: StoreAddress,
    pub query: String,
}

impl fmt::Display for Construct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a query on {}", self.address)
    }
}

impl Provider for Construct {
    fn list(&self) -> Result<Listing<'_>> {
        Ok(Listing::new(iter::once_with(|| {
            self.open().map_err(as_input)
        })))
    }
}

impl Construct {
    fn open(&self) -> Result<Stream> {
        let store = self.address.connect()?;
        let result = store.construct(&self.query)?;
        let check = move |count| {
            store
                .check_not_cut(count)
                .map_err(|error| io::Error::other(as_input(error)))
        };
        let mut stream = Stream::new(self.to_string(), Counted::new(result, check));
        stream.format = Some(Format::NTriples);
        Ok(stream)
    }
}

impl Store {
    /// A store that limits its results cuts a CONSTRUCT silently. If it cannot give that many rows
    /// of nothing, a result of this size has met its limit.
    fn check_not_cut(&self, statements: u64) -> Result<()> {
        if !matches!(self.dialect.export, Export::Pages { .. }) || statements == 0 {
            return Ok(());
        }
        let rows = self.select(
            &format!("SELECT ?none {{ ?a ?b ?c . ?d ?e ?f }} LIMIT {statements}"),
            statements,
        )?;
        if (rows.len() as u64) < statements {
            return Err(Error::Input(format!(
                "the store cuts results short at {} rows, and the query's has reached that. \
                 Raise its limit on rows, or read the graph and filter it here",
                rows.len()
            )));
        }
        Ok(())
    }
}
