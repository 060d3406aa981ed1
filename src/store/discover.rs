//! From any one endpoint of a store to all of them, and to what product it is.

use super::Store;
use super::client::{query_request, rows_in};
use super::dialect::{Dialect, KNOWN, Layout, UNKNOWN};
use crate::config::{NO_ENDPOINT, StoreRemote};
use crate::http::{self, Client, Credentials, Failure, HttpOptions, Reply};
use crate::{Error, Result};
use std::fmt;
use url::Url;

/// Where a graph store is, and how to log in to it.
#[derive(Debug, Clone)]
pub struct StoreAddress {
    url: Url,
    query: Choice,
    update: Choice,
    store: Choice,
    dialect: Option<&'static Dialect>,
    credentials: Credentials,
    http: HttpOptions,
}

/// What the user said of one endpoint.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Choice {
    Open,
    Absent,
    Given(Url),
}

impl Choice {
    fn of(text: Option<&String>) -> Result<Self> {
        Ok(match text.map(String::as_str) {
            None => Self::Open,
            Some(NO_ENDPOINT) => Self::Absent,
            Some(url) => Self::Given(http::parse_url(url)?),
        })
    }

    fn or(&self, found: Option<Url>) -> Option<Url> {
        match self {
            Self::Open => found,
            Self::Absent => None,
            Self::Given(url) => Some(url.clone()),
        }
    }
}

impl StoreAddress {
    /// Checks the addresses. It does not connect.
    pub fn new(remote: &StoreRemote, credentials: Credentials, http: HttpOptions) -> Result<Self> {
        Ok(Self {
            url: http::parse_url(&remote.url)?,
            query: Choice::of(remote.query_url.as_ref())?,
            update: Choice::of(remote.update_url.as_ref())?,
            store: Choice::of(remote.store_url.as_ref())?,
            dialect: remote.kind.as_deref().map(Dialect::named).transpose()?,
            credentials,
            http,
        })
        .and_then(Self::checked)
    }

    fn checked(self) -> Result<Self> {
        match self
            .url
            .query_pairs()
            .find(|(name, _)| ["graph", "default"].contains(&&**name))
        {
            Some(_) => Err(Error::Usage(format!(
                "{self} names a graph. Give the endpoint alone, and the graph with --graph"
            ))),
            None => Ok(self),
        }
    }

    /// Only asks queries.
    pub(crate) fn connect(&self) -> Result<Store> {
        let client = Client::new(&self.url, self.credentials.clone(), &self.http)?;
        let probed = self.find_query_endpoint(&client)?;
        let reply = probed.as_ref().map(|(_, reply)| reply);
        let dialect = self.dialect.unwrap_or_else(|| recognise(&self.url, reply));
        let mut query = probed.map(|(url, _)| url);

        let fitting = dialect
            .layouts
            .iter()
            .filter_map(|l| Some((*l, root(&self.url, l)?)));
        let mut fitting = fitting.filter(|(layout, root)| {
            self.query != Choice::Open
                || query.as_ref().is_none_or(|q| *q == at(root, layout.query))
        });
        let (update, store) = match fitting.next() {
            Some((mut layout, root)) => {
                let logs_in = !matches!(self.credentials, Credentials::None);
                if let Some(better) = dialect.authenticated
                    && logs_in
                    && layout.query == dialect.layouts[0].query
                {
                    layout = better;
                    query = self.query.or(Some(at(&root, layout.query)));
                }
                (
                    Some(at(&root, layout.update)),
                    layout.store.map(|end| at(&root, end)),
                )
            }
            None => self.guess_endpoints(query.as_ref()),
        };
        // An address that is none of the others is taken at its word.
        let is_other = |choice: &Choice| *choice == Choice::Given(self.url.clone());
        let store = if query.is_none() && !is_other(&self.update) {
            Some(self.url.clone())
        } else {
            store
        };
        let store = Store::new(
            client,
            dialect,
            query,
            self.update.or(update),
            self.store.or(store),
            self.http.timeout,
        );
        store.ok_or_else(|| Error::Usage(format!("{self} answers no queries. Give --query-url")))
    }

    /// For an address that fits no layout of its product.
    fn guess_endpoints(&self, query: Option<&Url>) -> (Option<Url>, Option<Url>) {
        let sibling = query.and_then(|query| root(query, &UNKNOWN.layouts[0]));
        let own = Some(self.url.clone()).filter(|own| Some(own) != query);
        match (&self.update, sibling) {
            (Choice::Given(update), _) => (None, own.filter(|own| own != update)),
            (_, Some(root)) => (Some(at(&root, UNKNOWN.layouts[0].update)), own),
            (Choice::Absent, None) => (None, own),
            (Choice::Open, None) => (Some(self.url.clone()), None),
        }
    }

    /// The first candidate that answers a query, with its answer.
    fn find_query_endpoint(&self, client: &Client) -> Result<Option<(Url, Reply)>> {
        let candidates = match &self.query {
            Choice::Absent => return Ok(None),
            Choice::Given(url) => vec![url.clone()],
            Choice::Open => self.query_candidates(),
        };
        let mut refusal: Option<Failure> = None;
        for url in candidates {
            match client.send(&query_request(&url, "SELECT (1 AS ?n) {}")) {
                Ok(reply) if rows_in(&reply).is_ok() => return Ok(Some((url, reply))),
                Ok(_) => {}
                Err(failure)
                    if failure.is_transient()
                        || failure.status().is_none_or(|status| status == 500) =>
                {
                    return Err(failure.into());
                }
                Err(failure) => {
                    let asks_to_log_in = matches!(
                        failure.status().map(u16::from),
                        Some(300..=399 | 401 | 403 | 407)
                    );
                    if asks_to_log_in || self.query != Choice::Open {
                        refusal.get_or_insert(failure);
                    }
                }
            }
        }
        match (refusal, &self.query) {
            (Some(failure), _) => Err(failure.into()),
            (None, Choice::Given(url)) => Err(Error::Destination(format!(
                "{} does not answer SPARQL queries",
                http::shown(url)
            ))),
            (None, _) => Ok(None),
        }
    }

    /// Layouts that know the end of the address come first, then the address itself.
    fn query_candidates(&self) -> Vec<Url> {
        let named = self.dialect.filter(|own| own.name != UNKNOWN.name);
        let dialects =
            (KNOWN.iter()).filter(|dialect| named.is_none_or(|own| own.name == dialect.name));
        let layouts = dialects.flat_map(|dialect| dialect.layouts);
        let mut fitting: Vec<_> = layouts
            .filter_map(|layout| {
                let root = root(&self.url, layout)?;
                Some((root.path().len(), at(&root, layout.query)))
            })
            .collect();
        fitting.sort_by_key(|(root_len, url)| (*root_len, *url != self.url));
        let mut candidates = Vec::new();
        for url in fitting
            .into_iter()
            .map(|(_, url)| url)
            .chain([self.url.clone()])
        {
            if !candidates.contains(&url) {
                candidates.push(url);
            }
        }
        candidates
    }
}

impl fmt::Display for StoreAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&http::shown(&self.url))
    }
}

fn recognise(url: &Url, reply: Option<&Reply>) -> &'static Dialect {
    let headers = reply.map(|reply| {
        let names: String = reply.headers.keys().map(|name| name.as_str()).collect();
        names + &reply.header("server").unwrap_or_default().to_lowercase()
    });
    let found_in = |text: &str, mark: Option<&str>| mark.is_some_and(|mark| text.contains(mark));
    let headers = headers.unwrap_or_default();
    let by_header = KNOWN
        .iter()
        .find(|dialect| found_in(&headers, dialect.signature));
    let by_path = || {
        KNOWN.iter().find(|dialect| {
            let own_door = dialect.authenticated.map(|layout| layout.query);
            found_in(url.as_str(), dialect.path_mark) || found_in(url.path(), own_door)
        })
    };
    by_header.or_else(by_path).unwrap_or(&UNKNOWN)
}

/// The address without the longest of the layout's ends that it has. The bare address of a server
/// is the root of any layout.
fn root(url: &Url, layout: &Layout) -> Option<Url> {
    let path = url.path().trim_end_matches('/');
    let ends = [Some(layout.query), Some(layout.update), layout.store];
    let roots =
        (ends.into_iter().flatten()).filter_map(|end| path.strip_suffix(end.trim_end_matches('/')));
    let mut root = url.clone();
    root.set_path(
        roots
            .min_by_key(|root| root.len())
            .or(path.is_empty().then_some(""))?,
    );
    Some(root)
}

fn at(root: &Url, end: &str) -> Url {
    let mut url = root.clone();
    url.set_path(&format!("{}{end}", root.path().trim_end_matches('/')));
    url
}
