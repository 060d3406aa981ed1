//! Streams every version of every asset, oldest first.

use super::dataset::Pair;
use super::{Outcome, Part};
use crate::source::as_input;
use crate::triplydb::{Asset, AssetVersion, Content, Dataset, Ticket};
use crate::{Error, Result, Unit, parallel};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, Read};

const ASSETS_IN_FLIGHT: usize = 4;

/// The versions of one asset that were copied.
#[derive(Default, Clone, Serialize, Deserialize)]
struct Copied {
    /// The id on the source, by the id on the target.
    origins: BTreeMap<String, String>,
    under_way: Option<UnderWay>,
}

#[derive(Clone, Serialize, Deserialize)]
struct UnderWay {
    version: AssetVersion,
    /// What the target had before.
    earlier: Vec<AssetVersion>,
    ticket: Option<Ticket>,
}

pub(super) fn copy(pair: &Pair<'_>) -> Result<()> {
    let run = pair.run;
    let source = pair.from.assets().map_err(as_input)?;
    if source.is_empty() && run.journal.keys_below(&key(pair, "")).is_empty() {
        return Ok(());
    }
    let named = |asset: Asset| (asset.asset_name.clone(), asset);
    let mut target: BTreeMap<_, _> = pair
        .on_target(Dataset::assets)?
        .into_iter()
        .map(named)
        .collect();
    run.resources
        .progress
        .begin("copying assets", Unit::Bytes, None);
    let tasks = (source.iter()).map(|asset| Ok((asset, target.remove(&asset.asset_name))));
    parallel::for_each([(); ASSETS_IN_FLIGHT], tasks, |(), (asset, current)| {
        let outcome = copy_asset(pair, asset, current);
        run.note(Part::Asset, &pair.name(&asset.asset_name), outcome)
    })?;
    for (name, asset) in target {
        let copied: Copied = run.journal.get(&key(pair, &name)).unwrap_or_default();
        if (asset.versions.iter()).all(|version| copied.origins.contains_key(&version.id)) {
            run.prune(Part::Asset, &pair.name(&name), || {
                pair.to.delete_asset(&asset, None)
            })?;
        }
    }
    Ok(())
}

fn key(pair: &Pair<'_>, name: &str) -> String {
    pair.key(&format!("asset {name}"))
}

fn copy_asset(pair: &Pair<'_>, asset: &Asset, mut current: Option<Asset>) -> Result<Outcome> {
    let (journal, key) = (&pair.run.journal, key(pair, &asset.asset_name));
    let mut copied: Copied = journal.get(&key).unwrap_or_default();
    let versions =
        |asset: &Option<Asset>| asset.as_ref().map_or(Vec::new(), |it| it.versions.clone());
    let existing = versions(&current);
    copied.settle(&existing);
    journal.set(&key, &copied)?;
    if (existing.iter()).any(|version| !copied.origins.contains_key(&version.id)) {
        pair.run.may_replace_foreign()?;
    }
    // Versions can only be appended, so what is in order stays and the rest is sent.
    let mut wanted = asset.versions.iter().peekable();
    let mut surplus = existing.clone();
    surplus.retain(|version| {
        let origin = copied.origins.get(&version.id);
        wanted
            .next_if(|wanted| Some(&wanted.id) == origin)
            .is_none()
    });
    if wanted.peek().is_none() && surplus.is_empty() {
        return Ok(Outcome::Unchanged);
    }
    if pair.run.options.dry_run {
        return Ok(Outcome::Copied);
    }
    for version in wanted {
        let resumed = (copied.under_way.take()).filter(|earlier| earlier.version == *version);
        copied.under_way = Some(UnderWay {
            version: version.clone(),
            earlier: versions(&current),
            ticket: resumed.and_then(|resumed| resumed.ticket),
        });
        journal.set(&key, &copied)?;
        current = Some(send(pair, asset, version, &copied)?);
        copied.settle(&versions(&current));
        journal.set(&key, &copied)?;
    }
    if let Some(current) = &current {
        (surplus.iter()).try_for_each(|version| pair.to.delete_asset(current, Some(version)))?;
    }
    let sizes =
        |versions: &[AssetVersion]| versions.iter().map(|it| it.file_size).collect::<Vec<_>>();
    if sizes(&versions(&pair.to.asset(&asset.asset_name)?)) != sizes(&asset.versions) {
        return Err(Error::Destination(
            "its versions on the target differ from the source's".into(),
        ));
    }
    Ok(Outcome::Copied)
}

impl Copied {
    /// Takes the version that was under way as arrived, if the target has gained just that.
    fn settle(&mut self, existing: &[AssetVersion]) {
        if let Some(UnderWay {
            version, earlier, ..
        }) = &self.under_way
            && let [new] = existing
                .iter()
                .filter(|it| !earlier.contains(it))
                .collect::<Vec<_>>()[..]
            && new.file_size == version.file_size
        {
            self.origins.insert(new.id.clone(), version.id.clone());
            self.under_way = None;
        }
    }
}

fn send(pair: &Pair<'_>, asset: &Asset, version: &AssetVersion, copied: &Copied) -> Result<Asset> {
    let name = &asset.asset_name;
    let open = |offset| {
        let mut bytes = pair.from.read_asset(asset, version).map_err(as_input)?;
        io::copy(&mut bytes.by_ref().take(offset), &mut io::sink())
            .map_err(|error| crate::source::read_error(name, &error))?;
        Ok(Box::new(bytes) as Box<dyn Read>)
    };
    let keep = |ticket: &Ticket| {
        let mut copied = copied.clone();
        (copied.under_way.iter_mut()).for_each(|it| it.ticket = Some(ticket.clone()));
        pair.run.journal.set(&key(pair, name), copied)
    };
    pair.to.put_asset_content(Content {
        resume: (copied.under_way.as_ref()).and_then(|it| it.ticket.clone()),
        keep: &keep,
        sent: &|bytes| {
            pair.run.resources.progress.advance(bytes);
            pair.run.report.lock().bytes_sent += bytes;
        },
        ..Content::new(name, version.file_size, &open)
    })
}
