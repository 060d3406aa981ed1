//! Turns a plugin and its parameters into work.

use super::Parameters;
use super::filter::Filter;
use super::plugins::{Kind, MakeTransform};
use super::router::Router;
use crate::flags::{PublishFlags, ReadFlags, RoutingFlags, StoreFlags};
use crate::{Addresses, Error, PublishOptions, ReadOptions, Result, Source, Target};
use std::sync::Arc;

#[derive(clap::Args)]
struct SourceFlags {
    #[arg(long, required = true)]
    from: Vec<String>,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    routing: RoutingFlags,
    #[command(flatten)]
    store: StoreFlags,
}

pub(super) enum Work {
    Read(Vec<Source>, ReadOptions, Router),
    Filter(Filter),
    Route(Router),
    Transform(Arc<MakeTransform>, Parameters),
    Publish(Vec<Target>, PublishOptions),
}

impl Kind {
    /// Checks what needs neither a remote nor a secret, which a run of another path may lack.
    pub fn check(&self, parameters: &Parameters) -> Result<()> {
        match self {
            Self::Source => {
                parameters.flags::<SourceFlags>(true)?;
                parameters.query().map_or(Ok(()), check_query)
            }
            Self::Publish => parameters.flags::<PublishFlags>(false).map(drop),
            Self::Filter | Self::MapGraph if parameters.names().next().is_none() => Err(
                Error::Usage("it has no parameters, so it would pass everything on".into()),
            ),
            Self::Filter | Self::MapGraph => {
                self.work(parameters, None, &Addresses::default()).map(drop)
            }
            Self::OwnSource(names, _) => parameters.check(names.clone(), true),
            Self::OwnTransform(names, _) => parameters.check(names.clone(), false),
        }
    }

    /// `asked` is an endpoint's query, which replaces that of the parameters.
    pub fn work(
        &self,
        parameters: &Parameters,
        asked: Option<&str>,
        addresses: &Addresses,
    ) -> Result<Work> {
        Ok(match self {
            Self::Source => {
                let flags: SourceFlags = parameters.flags(true)?;
                let addresses = flags.store.addresses(addresses);
                let rules = flags.routing.rules();
                // Without a query of the workflow's own, a bare address is a download.
                let url_is_store = parameters.query().is_some();
                let source = |from: &String| {
                    match asked.or(parameters.query()) {
                    Some(query) => addresses.query(from, query, url_is_store)?.ok_or_else(|| {
                        Error::Usage(
                            "a query needs a graph store or a TriplyDB dataset, and cannot be run on \
                             files or downloads. Publish those to a store, and name it as store:URL"
                                .into(),
                        )
                    }),
                    None => addresses.source(from, &rules.only),
                }
                };
                let sources: Vec<_> = flags.from.iter().map(source).collect::<Result<_>>()?;
                let options = flags.read.options(&addresses)?;
                options.validate(&sources)?;
                Work::Read(sources, options, Router::Rules(rules))
            }
            Self::Filter => Work::Filter(parameters.flags(false)?),
            Self::MapGraph => {
                let rules = parameters.flags::<RoutingFlags>(false)?.rules();
                rules.check()?;
                Work::Route(Router::Rules(rules))
            }
            Self::Publish => {
                let (options, _, targets) = parameters
                    .flags::<PublishFlags>(false)?
                    .resolve(addresses)?;
                options.check()?;
                Work::Publish(targets, options)
            }
            Self::OwnSource(_, make) => {
                let mut parameters = parameters.clone();
                asked.inspect(|query| parameters.set_query(query));
                Work::Read(
                    vec![make(&parameters)?],
                    ReadOptions::default(),
                    Router::default(),
                )
            }
            Self::OwnTransform(_, make) => Work::Transform(make.clone(), parameters.clone()),
        })
    }
}

/// Some stores run an update that is sent as a query, so the text must parse as the latter.
pub(super) fn check_query(query: &str) -> Result<()> {
    use spargebra::Query::{Construct, Describe};
    match spargebra::SparqlParser::new().parse_query(query) {
        Ok(Construct { .. } | Describe { .. }) => Ok(()),
        Ok(_) => Err(Error::Usage(
            "the query must give statements: use CONSTRUCT or DESCRIBE".into(),
        )),
        Err(error) => Err(Error::Usage(format!("the query is not SPARQL: {error}"))),
    }
}
