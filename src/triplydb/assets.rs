//! Assets: files of any kind that a dataset keeps, each with its versions.

use super::Dataset;
use super::client::get;
use super::tus::{Content, Upload, with_file};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::io::{self, Read};
use std::path::Path;

/// A file in a dataset.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Asset {
    /// The id that routes take.
    pub identifier: String,
    /// Its name.
    pub asset_name: String,
    /// Its versions, oldest first.
    pub versions: Vec<AssetVersion>,
}

/// One version of an asset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AssetVersion {
    /// Its id, which stays when older versions are deleted.
    pub id: String,
    /// Its size in bytes.
    pub file_size: u64,
    /// When it was uploaded.
    pub uploaded_at: Option<String>,
}

impl Asset {
    /// The version with this id or this number, counted from 1; by default the latest.
    pub fn version(&self, wanted: Option<&str>) -> Result<&AssetVersion> {
        let found = match wanted {
            None | Some("latest") => self.versions.last(),
            Some(wanted) => {
                (self.versions.iter().find(|version| version.id == wanted)).or_else(|| {
                    self.versions
                        .get(wanted.parse::<usize>().ok()?.checked_sub(1)?)
                })
            }
        };
        found.ok_or_else(|| {
            Error::Input(format!(
                "asset {} has no version {}. It has {}, counted from 1",
                self.asset_name,
                wanted.unwrap_or("at all"),
                self.versions.len()
            ))
        })
    }

    /// The place of one of its versions, counted from 1.
    pub fn number_of(&self, version: &AssetVersion) -> usize {
        self.versions
            .iter()
            .take_while(|other| *other != version)
            .count()
            + 1
    }

    /// Names one of its versions by number, id and date.
    pub fn describe(&self, version: &AssetVersion) -> String {
        let number = self.number_of(version);
        let date = version.uploaded_at.as_deref().unwrap_or("no date");
        format!(
            "{}, version {number} ({}, {date})",
            self.asset_name, version.id
        )
    }
}

impl Dataset {
    /// Its assets.
    pub fn assets(&self) -> Result<Vec<Asset>> {
        self.client().list(self.url(&["assets"])?)
    }

    /// The asset of that name, if there is one.
    pub fn asset(&self, name: &str) -> Result<Option<Asset>> {
        let mut url = self.url(&["assets"])?;
        url.query_pairs_mut().append_pair("fileName", name);
        self.client().find(url)
    }

    /// The bytes of a version, as they arrive. Reading fails at the end if some are missing.
    pub fn read_asset(
        &self,
        asset: &Asset,
        version: &AssetVersion,
    ) -> Result<impl Read + Send + use<>> {
        let url = self.url(&["assets", &asset.identifier, &version.id])?;
        Ok(Measured {
            bytes: self.client().http().open(&get(url))?,
            expected: version.file_size,
            read: 0,
        })
    }

    /// Uploads a file, by default under its own name. On a taken name this adds a version.
    pub fn put_asset(&self, path: &Path, name: Option<&str>) -> Result<Asset> {
        with_file(path, name, |content| self.put_asset_content(content))
    }

    pub(crate) fn put_asset_content(&self, content: Content<'_>) -> Result<Asset> {
        let (name, length) = (content.name, content.length);
        let before = self.asset(name)?;
        let known = before.as_ref().map_or(&[][..], |asset| &asset.versions);
        let is_new =
            |version: &AssetVersion| version.file_size == length && !known.contains(version);
        let uploaded = || Ok((self.asset(name)?).filter(|asset| asset.versions.iter().any(is_new)));
        let upload = Upload {
            client: self.client(),
            endpoint: self.url(&["assets", "add"])?,
            content,
            version_of: before.as_ref().map(|asset| asset.identifier.as_str()),
            arrived: &|| uploaded().map(|asset: Option<Asset>| asset.is_some()),
        };
        upload.run()?;
        let mut backoff = self.client().http().backoff();
        loop {
            match uploaded()? {
                Some(asset) => return Ok(asset),
                None if backoff.wait() => {}
                None => {
                    let message = format!("{self} took all of {name}, but does not list it");
                    return Err(Error::Destination(message));
                }
            }
        }
    }

    /// Deletes one version of an asset, or all of it.
    pub fn delete_asset(&self, asset: &Asset, version: Option<&AssetVersion>) -> Result<()> {
        let mut path = vec!["assets", &asset.identifier];
        path.extend(version.map(|version| version.id.as_str()));
        self.client().delete(self.url(&path)?)
    }
}

struct Measured<R> {
    bytes: R,
    expected: u64,
    read: u64,
}

impl<R: Read> Read for Measured<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.read += count as u64;
        if count == 0 && !buffer.is_empty() && self.read != self.expected {
            return Err(io::Error::other(format!(
                "the download holds {} bytes, but the asset has {}",
                self.read, self.expected
            )));
        }
        Ok(count)
    }
}
