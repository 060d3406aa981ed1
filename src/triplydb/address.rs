//! The notation `REMOTE:[ACCOUNT/]DATASET[/assets[/NAME[@VERSION]]]`.

use super::{Account, Asset, AssetVersion, Dataset, Instance};
use crate::config::{Config, Remote};
use crate::http::HttpOptions;
use crate::{Error, Result};
use globset::GlobBuilder;
use std::fmt;

const LONGEST_NAME: usize = 40;

/// An account, a dataset or some of its assets, on an instance.
#[derive(Debug, Clone)]
pub struct Address {
    /// The instance.
    pub instance: Instance,
    /// By default the token's own.
    pub account: Option<String>,
    /// Missing in `REMOTE:ACCOUNT/`, which stands for the whole account.
    pub dataset: Option<String>,
    /// What follows `/assets`.
    pub assets: Option<AssetPath>,
    text: String,
}

/// `NAME[@VERSION]`, where the name may be a glob. Empty, it stands for all assets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AssetPath(pub String);

impl Address {
    /// Reads an address, or returns `None` if `text` starts with neither `triplydb:` nor the
    /// name of a TriplyDB remote. Nothing is sent.
    pub fn parse(text: &str, config: &Config, http: &HttpOptions) -> Result<Option<Self>> {
        let Some((remote, path)) = text.split_once(':') else {
            return Ok(None);
        };
        let mut instance = match config.remote(remote) {
            Some(Remote::TriplyDb(remote)) => Instance::from_remote(remote)?,
            _ if remote == "triplydb" => Instance::from_env()?,
            _ => return Ok(None),
        };
        instance.http = http.clone();
        Self::new(instance, remote, path).map(Some)
    }

    /// `path` on `instance`, which messages call `remote`.
    pub fn new(instance: Instance, remote: &str, path: &str) -> Result<Self> {
        let (account, dataset, assets) = split(path).ok_or_else(|| {
            Error::Usage(format!(
                "expected {remote}:[ACCOUNT/]DATASET, perhaps followed by /assets[/NAME[@VERSION]]. \
                 Names have up to {LONGEST_NAME} letters, digits and hyphens. The instance's address \
                 belongs in TRIPLYDB_URL or in a remote"
            ))
        })?;
        instance.address()?;
        Ok(Self {
            instance,
            account: account.map(str::to_owned),
            dataset: dataset.map(str::to_owned),
            assets: assets.map(|path| AssetPath(path.to_owned())),
            text: format!("{remote}:{path}"),
        })
    }

    /// Connects, and finds the account.
    pub fn open_account(&self) -> Result<Account> {
        let client = self.instance.connect()?;
        (self.account.as_ref())
            .map_or_else(|| client.own_account(), |name| Ok(client.account(name)))
    }

    /// Connects, and finds the dataset's account. The dataset need not exist.
    pub fn open_dataset(&self) -> Result<Dataset> {
        let whole_account = || Error::Usage(format!("{self} names an account; add a dataset"));
        let name = self.dataset.as_ref().ok_or_else(whole_account)?;
        Ok(self.open_account()?.dataset(name))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

type Parts<'a> = (Option<&'a str>, Option<&'a str>, Option<&'a str>);

fn split(path: &str) -> Option<Parts<'_>> {
    let parts: Vec<_> = path.splitn(4, '/').collect();
    let (account, dataset, assets) = match parts[..] {
        [account, dataset, "assets"] => (Some(account), Some(dataset), Some("")),
        [account, dataset, "assets", name] => (Some(account), Some(dataset), Some(name)),
        [dataset, "assets", ..] => (None, Some(dataset), path.splitn(3, '/').nth(2).or(Some(""))),
        [account, ""] => (Some(account), None, None),
        [account, dataset] | [account, dataset, ""] => (Some(account), Some(dataset), None),
        [dataset] => (None, Some(dataset), None),
        _ => return None,
    };
    let is_name = |name: &str| {
        (1..=LONGEST_NAME).contains(&name.len())
            && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    (account.into_iter().chain(dataset).all(is_name)).then_some((account, dataset, assets))
}

impl AssetPath {
    /// The assets that this stands for, by name, each with the version asked for. An asset that
    /// has the very name wins over reading `@` or `*` as notation. No match is an error.
    pub fn resolve(&self, dataset: &Dataset) -> Result<Vec<(Asset, AssetVersion)>> {
        let named = |name: &str| match name {
            "" => Ok(None),
            name => dataset.asset(name),
        };
        let (pattern, version) = match self.0.rsplit_once('@') {
            Some((name, version)) if named(&self.0)?.is_none() => (name, Some(version)),
            _ => (self.0.as_str(), None),
        };
        let mut assets = match named(pattern)? {
            Some(asset) => vec![asset],
            None => {
                dataset.info()?;
                let glob = GlobBuilder::new(if pattern.is_empty() { "*" } else { pattern }).build();
                let glob = glob
                    .map_err(|error| Error::Usage(error.to_string()))?
                    .compile_matcher();
                let all = dataset.assets()?.into_iter();
                all.filter(|asset| glob.is_match(&asset.asset_name))
                    .collect()
            }
        };
        if assets.is_empty() && !self.0.is_empty() {
            return Err(Error::Input(format!(
                "{dataset} has no asset {:?}. `rdfship asset list` shows those that it has",
                self.0
            )));
        }
        assets.sort_by(|a, b| a.asset_name.cmp(&b.asset_name));
        let with_version = |asset: Asset| {
            let version = asset.version(version)?.clone();
            Ok((asset, version))
        };
        assets.into_iter().map(with_version).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn every_form_of_path_is_told_apart() {
        let (a, d) = (Some("a"), Some("d"));
        assert_eq!(split("d"), Some((None, d, None)));
        assert_eq!(split("a/d"), Some((a, d, None)));
        assert_eq!(split("a/"), Some((a, None, None)));
        assert_eq!(split("d/assets"), Some((None, d, Some(""))));
        assert_eq!(
            split("d/assets/x/y.nt@2"),
            Some((None, d, Some("x/y.nt@2")))
        );
        assert_eq!(split("a/d/assets/x/y"), Some((a, d, Some("x/y"))));
        for wrong in ["", "a/d/e", "a/..", "a b", "//host/a", "a/d?x"] {
            assert_eq!(split(wrong), None, "{wrong}");
        }
    }
}
