//! The graphs and assets of a dataset as input.

use super::{Address, Asset, AssetPath, AssetVersion, Dataset};
use crate::source::{Format, Listing, Provider, Stream, as_input};
use crate::{Result, Source};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

impl Address {
    /// The assets that this address names, or else the dataset's graphs. If `graphs` lists any
    /// IRIs, no other graph is downloaded.
    pub fn to_source(&self, graphs: &[&str]) -> Source {
        let address = self.clone();
        let part = match address.assets.clone() {
            Some(path) => Part::Assets(path),
            None => Part::Graphs(graphs.iter().map(|&iri| iri.to_owned()).collect()),
        };
        DatasetSource::source(self.to_string(), move || address.open_dataset(), part)
    }

    /// The result of a CONSTRUCT or DESCRIBE query on the dataset.
    pub fn query_source(&self, query: &str) -> Source {
        let address = self.clone();
        DatasetSource::source(
            format!("a query on {self}"),
            move || address.open_dataset(),
            Part::Query(query.into()),
        )
    }
}

impl Dataset {
    /// The graphs with these IRIs as a source; all graphs if the list is empty.
    pub fn graphs_source(&self, graphs: &[&str]) -> Source {
        self.source(Part::Graphs(
            graphs.iter().map(|&iri| iri.to_owned()).collect(),
        ))
    }

    /// Assets as a source. `choose` is shown each asset, and picks a version of it or none.
    ///
    /// ```no_run
    /// # let dataset = rdfship::triplydb::Instance::from_env()?.connect()?.account("a").dataset("d");
    /// let first_versions = dataset.assets_source(|asset| {
    ///     asset.versions.first().filter(|_| asset.asset_name.ends_with(".ttl.gz"))
    /// });
    /// # Ok::<(), rdfship::Error>(())
    /// ```
    pub fn assets_source(
        &self,
        choose: impl Fn(&Asset) -> Option<&AssetVersion> + Send + Sync + 'static,
    ) -> Source {
        self.source(Part::Chosen(Box::new(choose)))
    }

    fn source(&self, part: Part) -> Source {
        let dataset = self.clone();
        DatasetSource::source(
            format!("triplydb:{self}"),
            move || Ok(dataset.clone()),
            part,
        )
    }
}

type Choose = dyn Fn(&Asset) -> Option<&AssetVersion> + Send + Sync;

enum Part {
    Graphs(BTreeSet<String>),
    Assets(AssetPath),
    Query(String),
    Chosen(Box<Choose>),
}

struct DatasetSource {
    name: String,
    open: Box<dyn Fn() -> Result<Dataset> + Send + Sync>,
    part: Part,
}

impl Provider for DatasetSource {
    fn list(&self) -> Result<Listing<'_>> {
        let listing = (self.open)().and_then(|dataset| match &self.part {
            Part::Graphs(wanted) => self.graphs(dataset, wanted),
            Part::Assets(path) => {
                let found = path.resolve(&dataset)?;
                let by_name =
                    matches!(&found[..], [(only, _)] if path.0.starts_with(&only.asset_name));
                Ok(assets(dataset, found, !by_name))
            }
            Part::Query(query) => Ok(Listing::new(std::iter::once(Ok(Stream {
                format: Some(Format::NTriples),
                ..Stream::new(&self.name, dataset.construct(query)?)
            })))),
            Part::Chosen(choose) => {
                let chosen = |asset: &Asset| Some((asset.clone(), choose(asset)?.clone()));
                let found = dataset.assets()?.iter().filter_map(chosen).collect();
                Ok(assets(dataset, found, false))
            }
        });
        listing.map_err(as_input)
    }
}

impl DatasetSource {
    fn source(
        name: String,
        open: impl Fn() -> Result<Dataset> + Send + Sync + 'static,
        part: Part,
    ) -> Source {
        let open = Box::new(open);
        Source::custom(Arc::new(Self { name, open, part }))
    }

    fn graphs(&self, dataset: Dataset, wanted: &BTreeSet<String>) -> Result<Listing<'_>> {
        dataset.info()?;
        let mut graphs = dataset.graphs()?;
        graphs.retain(|graph| wanted.is_empty() || wanted.contains(&graph.graph_name));
        graphs.sort_by(|a, b| a.graph_name.cmp(&b.graph_name));
        Ok(Listing::new(graphs.into_iter().map(move |graph| {
            let name = format!("{} <{}>", self.name, graph.graph_name);
            Ok(Stream {
                format: Some(Format::NQuads),
                ..Stream::new(name, dataset.download(&graph).map_err(as_input)?)
            })
        })))
    }
}

fn assets(dataset: Dataset, found: Vec<(Asset, AssetVersion)>, optional: bool) -> Listing<'static> {
    let size = found.iter().map(|(_, version)| version.file_size).sum();
    let streams = found.into_iter().map(move |(asset, version)| {
        tracing::info!("reading {}", asset.describe(&version));
        let name = format!("{}/assets/{}", dataset.page(), asset.asset_name);
        let bytes = dataset.read_asset(&asset, &version).map_err(as_input)?;
        Ok(Stream {
            optional,
            size: Some(version.file_size),
            ..Stream::new(name, bytes)
        })
    });
    Listing {
        size: Some(size),
        ..Listing::new(streams)
    }
}

impl fmt::Display for DatasetSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
