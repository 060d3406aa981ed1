//! The command line's notation for sources and destinations.

use crate::config::{Config, Remote, StoreRemote};
use crate::deliver::Target;
use crate::deliver::store::StoreOptions;
use crate::deliver::triplydb::TriplyDbOptions;
use crate::http::{Credentials, HttpOptions, parse_url};
use crate::source::{Compression, Source};
use crate::statement::Graph;
use crate::store::{Construct, StoreAddress, StoreSource};
use crate::{Error, Result, triplydb};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

/// Turns names such as `dump.nt.gz`, `patches:log` or `prod:` into sources and targets.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Addresses {
    /// The remotes.
    pub config: Config,
    /// Where relative paths start; by default the working folder.
    pub folder: PathBuf,
    /// For every server.
    pub http: HttpOptions,
    /// The user, endpoints and kind of a store that is given by its URL. `url` is not used.
    pub store: StoreRemote,
    /// For every graph store that is published to.
    pub store_options: StoreOptions,
    /// For every TriplyDB dataset that is published to.
    pub triplydb_options: TriplyDbOptions,
    /// For patch files.
    pub compression: Option<Compression>,
}

impl Addresses {
    /// A source. Where it can list its graphs and `only` is not empty, just those are fetched.
    pub fn source(&self, text: &str, only: &BTreeSet<Graph>) -> Result<Source> {
        if let Some(address) = triplydb::Address::parse(text, &self.config, &self.http)? {
            let graphs: Vec<_> = only.iter().filter_map(Graph::iri).collect();
            return Ok(address.to_source(&graphs));
        }
        match self.store_address(text)? {
            Some(address) => {
                let only = only.clone();
                Ok(Source::custom(Arc::new(StoreSource { address, only })))
            }
            None if text.is_empty() => Err(Error::Usage("the name of a source is empty".into())),
            None if text == "-" => Ok(Source::standard_input()),
            None if is_url(text) => Ok(Source::download(parse_url(text)?, self.http.clone())),
            None => Ok(Source::path(self.path(text))),
        }
    }

    /// The result of a query on a store or a dataset; nothing if `text` names neither.
    /// `url_is_store` says that a bare address is a store's, not a download.
    pub(crate) fn query(
        &self,
        text: &str,
        query: &str,
        url_is_store: bool,
    ) -> Result<Option<Source>> {
        if let Some(address) = triplydb::Address::parse(text, &self.config, &self.http)? {
            return Ok(address
                .assets
                .is_none()
                .then(|| address.query_source(query)));
        }
        let address = match self.store_address(text)? {
            None if url_is_store && is_url(text) => Some(self.store_at(text)?),
            other => other,
        };
        let query = query.to_owned();
        Ok(address.map(|address| Source::custom(Arc::new(Construct { address, query }))))
    }

    /// A destination. With `{graph}` or `{field:NAME}` in it, one for each graph or value.
    pub fn target(&self, text: &str) -> Result<Target> {
        let addresses = self.clone();
        let dynamic = Target::template(text, move |filled| addresses.single_target(filled))?;
        dynamic.map_or_else(|| self.single_target(text), Ok)
    }

    fn path(&self, text: &str) -> PathBuf {
        if text.is_empty() {
            PathBuf::new()
        } else {
            self.folder.join(text)
        }
    }

    fn single_target(&self, text: &str) -> Result<Target> {
        let store = |address| Target::store(address, self.store_options.clone());
        if text == "-" {
            Ok(Target::standard_output())
        } else if let Some(folder) = text.strip_prefix("patches:") {
            Target::patches(self.path(folder), self.compression)
        } else if let Some(address) = triplydb::Address::parse(text, &self.config, &self.http)? {
            Target::triplydb(address, self.triplydb_options.clone())
        } else if let Some(address) = self.store_address(text)? {
            Ok(store(address))
        } else if is_url(text) {
            self.store_at(text).map(store)
        } else if let Some((name, _)) = text.split_once(':').filter(|(name, _)| is_word(name)) {
            Err(Error::Usage(format!(
                "there is no remote {name:?} in rdfship.toml. For a file with a colon in its name, start with ./"
            )))
        } else {
            Target::file(self.path(text))
        }
    }

    fn store_address(&self, text: &str) -> Result<Option<StoreAddress>> {
        let Some((name, rest)) = text.split_once(':') else {
            return Ok(None);
        };
        match self.config.remote(name) {
            Some(Remote::Store(remote)) if rest.is_empty() => {
                StoreAddress::new(remote, remote.credentials()?, self.http.clone()).map(Some)
            }
            Some(Remote::Store(_)) => Err(Error::Usage(format!(
                "{name} is a graph store, so write just {name}: and name graphs with --graph or --from-graph"
            ))),
            _ if name == "store" => self.store_at(rest).map(Some),
            _ => Ok(None),
        }
    }

    fn store_at(&self, url: &str) -> Result<StoreAddress> {
        let remote = StoreRemote {
            url: url.to_owned(),
            ..self.store.clone()
        };
        let credentials = Credentials::from_env(remote.user.as_deref())?;
        StoreAddress::new(&remote, credentials, self.http.clone())
    }
}

fn is_url(text: &str) -> bool {
    text.contains("://")
}

fn is_word(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphanumeric() || "-_".contains(c))
}
