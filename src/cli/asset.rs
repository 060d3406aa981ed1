//! `asset list`, `asset get` and `asset put`.

use super::global_flags::{Context, address};
use super::outcome::Outcome;
use atomic_write_file::AtomicWriteFile;
use rdfship::triplydb::{self, AssetPath, AssetVersion, Dataset};
use rdfship::{Error, Result};
use serde_json::json;
use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

#[derive(clap::Args)]
pub struct Asset {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List assets with all their versions
    List {
        /// triplydb:[ACCOUNT/]DATASET, perhaps followed by /assets/GLOB
        assets: String,
    },
    /// Download assets
    Get {
        /// triplydb:[ACCOUNT/]DATASET/assets[/NAME[@VERSION]], where NAME may be a glob
        assets: String,
        /// A folder; for one asset also a file, or - for standard output [default: here, replacing nothing]
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
    },
    /// Upload files. On a taken name, this adds a version
    Put {
        /// The files, and then the dataset unless --to gives it
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// triplydb:[ACCOUNT/]DATASET, or with /assets/NAME to give one file another name
        #[arg(long, value_name = "DEST")]
        to: Option<String>,
    },
}

impl Asset {
    pub fn run(mut self, context: &Context) -> Result<Outcome> {
        let place = match &mut self.action {
            Action::List { assets } | Action::Get { assets, .. } => assets.clone(),
            Action::Put { to: Some(to), .. } => to.clone(),
            Action::Put { files, .. } if files.len() > 1 => {
                files.pop().unwrap_or_default().display().to_string()
            }
            Action::Put { .. } => {
                return Err(Error::Usage(
                    "name the dataset, as in --to triplydb:DATASET".into(),
                ));
            }
        };
        let address = address(&place, context)?;
        let path = address.assets.clone().unwrap_or_default();
        let from_source = |error| match error {
            Error::Destination(message) => Error::Input(message),
            other => other,
        };
        let found = || {
            let dataset = address.open_dataset()?;
            Ok((path.resolve(&dataset)?, dataset))
        };
        match &self.action {
            Action::List { .. } => Ok(list(&found().map_err(from_source)?.0)),
            Action::Get { output, .. } => {
                let (assets, dataset) = found().map_err(from_source)?;
                get(&dataset, &assets, output.as_deref(), context)
            }
            Action::Put { files, .. } => {
                let names = names(files, &path)?;
                put(&address.open_dataset()?, files, &names)
            }
        }
    }
}

type Found = (triplydb::Asset, AssetVersion);

fn list(assets: &[Found]) -> Outcome {
    let mut listing = String::new();
    for (asset, _) in assets {
        for (version, number) in asset.versions.iter().zip(1..) {
            let (name, date) = (
                asset.asset_name.escape_debug(),
                version.uploaded_at.as_deref().unwrap_or("-"),
            );
            listing += &format!(
                "{name}\t{number}\t{}\t{date}\t{}\n",
                version.file_size, version.id
            );
        }
    }
    let described = assets.iter().map(|(asset, _)| {
        let versions = asset
            .versions
            .iter()
            .map(|version| describe(asset, version));
        json!({"name": asset.asset_name, "versions": versions.collect::<Vec<_>>()})
    });
    Outcome::of(&json!({"assets": described.collect::<Vec<_>>()})).listing(listing)
}

fn describe(asset: &triplydb::Asset, version: &AssetVersion) -> serde_json::Value {
    json!({
        "name": asset.asset_name, "version": asset.number_of(version), "id": version.id,
        "size": version.file_size, "uploaded_at": version.uploaded_at,
    })
}

fn report(verb: &str, assets: &[Found]) -> Outcome {
    let described: Vec<_> = assets
        .iter()
        .map(|(asset, version)| describe(asset, version))
        .collect();
    let mut outcome = Outcome::of(&json!({ "assets": described }));
    let lines = assets
        .iter()
        .map(|(asset, version)| format!("{verb} {}", asset.describe(version)));
    outcome.summary.extend(lines);
    outcome
}

fn get(
    dataset: &Dataset,
    assets: &[Found],
    output: Option<&Path>,
    context: &Context,
) -> Result<Outcome> {
    let is_folder =
        |path: &Path| path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let paths: Vec<_> = match (output, assets) {
        (Some(path), [_]) if path == "-" => context.claim_standard_output().map(|()| vec![None])?,
        (Some(path), _) if path == "-" => {
            return Err(Error::Usage(format!(
                "{} assets match, and standard output takes one",
                assets.len()
            )));
        }
        (Some(path), [_]) if !is_folder(path) => vec![Some(path.to_owned())],
        _ => (assets
            .iter()
            .map(|(asset, _)| place_for(&asset.asset_name, output).map(Some)))
        .collect::<Result<_>>()?,
    };
    for ((asset, version), path) in assets.iter().zip(paths) {
        let unreadable = |error: &dyn ToString| {
            Error::Input(format!(
                "cannot read {}: {}",
                asset.asset_name,
                error.to_string()
            ))
        };
        let unwritable = |error| {
            let name = path.as_deref().unwrap_or("standard output".as_ref());
            Error::Destination(format!("cannot write {}: {error}", name.display()))
        };
        let mut bytes = dataset
            .read_asset(asset, version)
            .map_err(|error| unreadable(&error))?;
        let mut copy = |out: &mut dyn Write| {
            let mut buffer = vec![0; 1 << 18];
            loop {
                let count = bytes
                    .read(&mut buffer)
                    .map_err(|error| unreadable(&error))?;
                match out.write_all(&buffer[..count]) {
                    Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                        return Err(unwritable(error));
                    }
                    Ok(()) if count > 0 => {}
                    _ => return Ok(()),
                }
            }
        };
        let Some(path) = &path else {
            copy(&mut io::stdout().lock())?;
            continue;
        };
        (path.parent().map_or(Ok(()), fs::create_dir_all)).map_err(unwritable)?;
        if path.exists() && !path.is_file() {
            copy(&mut fs::File::create(path).map_err(unwritable)?)?;
            continue;
        }
        let mut file = AtomicWriteFile::open(path).map_err(unwritable)?;
        copy(&mut file)?;
        file.commit().map_err(unwritable)?;
    }
    Ok(report("got", assets))
}

/// The server chooses the name, so it must not lead out of the folder or onto a file by surprise.
fn place_for(name: &str, folder: Option<&Path>) -> Result<PathBuf> {
    let path = folder.unwrap_or("".as_ref()).join(name);
    if name.is_empty()
        || !Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
    {
        return Err(Error::Refused(format!(
            "the name {name:?} leads out of the folder. Get that asset alone, with -o FILE"
        )));
    }
    if folder.is_none() && path.symlink_metadata().is_ok() {
        return Err(Error::Refused(format!(
            "{name} exists already. To replace it, give -o ."
        )));
    }
    Ok(path)
}

/// The name of each file's asset. Every file is checked before any is sent.
fn names(files: &[PathBuf], path: &AssetPath) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for file in files {
        if !file.is_file() {
            return Err(Error::Input(format!("{} is not a file", file.display())));
        }
        names.push(match path.0.as_str() {
            "" => file
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            name => name.to_owned(),
        });
    }
    let mut seen = BTreeSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::Usage(format!(
            "two files would both become the asset {name}"
        ))),
        None => Ok(names),
    }
}

fn put(dataset: &Dataset, files: &[PathBuf], names: &[String]) -> Result<Outcome> {
    if dataset.find()?.is_none() {
        dataset.create(triplydb::AccessLevel::Private)?;
    }
    let mut uploaded = Vec::new();
    let failure = files.iter().zip(names).try_for_each(|(file, name)| {
        let asset = dataset.put_asset(file, Some(name))?;
        let version = asset.version(None)?.clone();
        uploaded.push((asset, version));
        Ok(())
    });
    let mut outcome = report("put", &uploaded);
    outcome.errors.extend(failure.err());
    Ok(outcome)
}
