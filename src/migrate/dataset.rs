//! One dataset: its settings here, and its graphs and assets by the modules beside this one.

use super::run::Run;
use super::{Outcome, Part, assets, graphs};
use crate::source::as_input;
use crate::triplydb::{AccessLevel, Dataset, DatasetInfo, DatasetUpdate, Service};
use crate::{Error, Result};
use serde_json::{Value, json};

/// A dataset and its copy.
pub(super) struct Pair<'a> {
    pub run: &'a Run<'a>,
    pub from: Dataset,
    pub to: Dataset,
    source: &'a DatasetInfo,
    /// Missing only in a dry run.
    pub target: Option<DatasetInfo>,
}

type Step<'a> = fn(&Pair<'a>) -> Result<()>;

pub(super) fn copy<'a>(run: &'a Run<'a>, source: &'a DatasetInfo, name: &str) -> Result<()> {
    // The dataset is opened up last, so that nobody sees half of it.
    let steps: [(Part, Step<'a>); 7] = [
        (Part::Metadata, Pair::copy_metadata),
        (Part::Avatar, Pair::copy_avatar),
        (Part::Prefix, Pair::copy_prefixes),
        (Part::Graph, graphs::copy),
        (Part::Asset, assets::copy),
        (Part::Service, Pair::copy_services),
        (Part::Metadata, Pair::open_up),
    ];
    let mut steps = (steps.into_iter())
        .filter(|(part, _)| run.selection.takes_part(*part))
        .peekable();
    if steps.peek().is_none() {
        return Ok(());
    }
    let mut pair = Pair {
        run,
        from: run.source.dataset(&source.name),
        to: run.target.dataset(name),
        source,
        target: None,
    };
    tracing::info!("migrating {}", pair.from);
    let claimed = pair.claim();
    let usable = claimed.is_ok();
    run.note(Part::Dataset, &pair.to.to_string(), claimed)?;
    for (part, step) in steps.filter(|_| usable) {
        if let Err(error) = step(&pair) {
            run.note(part, &pair.to.to_string(), Err(error))?;
        }
    }
    Ok(())
}

impl Pair<'_> {
    /// The journal's key for something in the copy.
    pub fn key(&self, what: &str) -> String {
        format!("{} {what}", self.target_id())
    }

    pub fn target_id(&self) -> &str {
        self.target.as_ref().map_or("", |target| &target.id)
    }

    /// The report's name for something in the copy.
    pub fn name(&self, what: &str) -> String {
        format!("{} {what}", self.to)
    }

    pub fn on_target<T>(&self, list: fn(&Dataset) -> Result<Vec<T>>) -> Result<Vec<T>> {
        (self.target.as_ref()).map_or(Ok(Vec::new()), |_| list(&self.to))
    }

    /// Makes sure that the copy exists, may be written to, and is no more open than the source.
    fn claim(&mut self) -> Result<Outcome> {
        self.target = self.to.find()?;
        let outcome = match &self.target {
            None if self.run.options.dry_run => return Ok(Outcome::Copied),
            None => {
                self.target = Some(self.to.create(AccessLevel::Private)?);
                Outcome::Copied
            }
            Some(_) => {
                let copy_of = self.run.journal.get::<String>(&self.key("copy of"));
                if copy_of.as_ref() != Some(&self.source.id)
                    && !(self.to.graphs()?.is_empty() && self.to.assets()?.is_empty())
                {
                    self.run.may_replace_foreign()?;
                }
                Outcome::Unchanged
            }
        };
        if self.access_level() > self.source.access_level {
            self.set_access_level().map_err(|error| match error {
                Error::Refused(_) => {
                    Error::Refused("it is more open than the source; --overwrite closes it".into())
                }
                other => other,
            })?;
        }
        (self.run.journal).set(&self.key("copy of"), &self.source.id)?;
        Ok(outcome)
    }

    fn access_level(&self) -> AccessLevel {
        (self.target.as_ref()).map_or(AccessLevel::Private, |target| target.access_level)
    }

    fn set_access_level(&self) -> Result<Outcome> {
        let (key, wanted, current) = (
            self.key("access"),
            self.source.access_level,
            self.access_level(),
        );
        let as_created =
            current == AccessLevel::Private && self.run.journal.get::<Value>(&key).is_none();
        let current = Some(&current).filter(|&&current| !as_created || current == wanted);
        self.run.reconcile(&key, &wanted, current, || {
            let update = DatasetUpdate {
                access_level: Some(wanted),
                ..DatasetUpdate::default()
            };
            match self.to.update(&update)?.access_level {
                level if level == wanted => Ok(level),
                _ => Err(Error::Destination(
                    "the target kept another access level".into(),
                )),
            }
        })
    }

    fn open_up(&self) -> Result<()> {
        let outcome = if self.access_level() > self.source.access_level {
            Ok(Outcome::Copied)
        } else {
            self.set_access_level()
        };
        (self.run).note(Part::Metadata, &self.name("access level"), outcome)
    }

    /// Each field goes by itself, since the target may know only some licences and topics.
    fn copy_metadata(&self) -> Result<()> {
        type Field = (
            &'static str,
            fn(&DatasetInfo) -> Value,
            fn(&DatasetInfo, &mut DatasetUpdate),
        );
        let fields: [Field; 6] = [
            (
                "display name",
                |it| json!(it.display_name.as_ref().filter(|name| **name != it.name)),
                |it, update| update.display_name = it.display_name.clone().or(Some(String::new())),
            ),
            (
                "description",
                |it| json!(it.description),
                |it, update| update.description = it.description.clone().or(Some(String::new())),
            ),
            (
                "licence",
                |it| json!(it.license),
                |it, update| update.license = Some(it.license.clone()),
            ),
            (
                "tags",
                |it| json!(it.tags),
                |it, update| update.tags = Some(it.tags.clone()),
            ),
            (
                "example resources",
                |it| json!(it.example_resources),
                |it, update| update.example_resources = Some(it.example_resources.clone()),
            ),
            (
                "topics",
                |it| it.topics.iter().map(|topic| json!(topic.iri)).collect(),
                |it, update| {
                    update.topics = Some(it.topics.iter().map(|topic| topic.iri.clone()).collect())
                },
            ),
        ];
        let is_set = |value: &Value| ![json!(null), json!(""), json!([])].contains(value);
        for (name, read, set) in fields {
            let (key, wanted) = (self.key(name), read(self.source));
            let current = self.target.as_ref().map(read).filter(is_set);
            let ever_copied = self.run.journal.get::<Value>(&key).is_some();
            if !is_set(&wanted) && (current.is_none() || !ever_copied) {
                continue;
            }
            let outcome = self.run.reconcile(&key, &wanted, current.as_ref(), || {
                let mut update = DatasetUpdate::default();
                set(self.source, &mut update);
                self.write_metadata(update).map(|now| read(&now))
            });
            self.run.note(Part::Metadata, &self.name(name), outcome)?;
        }
        Ok(())
    }

    /// Takes topics by IRI. Those that the target has are set even if it lacks others.
    fn write_metadata(&self, mut update: DatasetUpdate) -> Result<DatasetInfo> {
        let mut unknown = Vec::new();
        if let Some(topics) = &mut update.topics {
            let known = self.to.client().topics()?;
            for iri in std::mem::take(topics) {
                match known.iter().find(|topic| topic.iri == iri) {
                    Some(topic) => topics.push(topic.id.clone()),
                    None => unknown.push(iri),
                }
            }
        }
        let now = self.to.update(&update)?;
        if unknown.is_empty() {
            return Ok(now);
        }
        let written: Vec<_> = now.topics.iter().map(|topic| &topic.iri).collect();
        (self.run).reconcile(&self.key("topics"), &written, Some(&written), || {
            Ok(Vec::new())
        })?;
        Err(Error::Destination(format!(
            "the target has no topic {}",
            unknown.join(", ")
        )))
    }

    fn copy_avatar(&self) -> Result<()> {
        let Some(address) = &self.source.avatar_url else {
            return Ok(());
        };
        let current = self.target.as_ref().and_then(|it| it.avatar_url.as_deref());
        let outcome = (self.run).reconcile_image(&self.key("avatar"), address, current, |image| {
            self.to.set_avatar(image)?;
            Ok(self.to.info()?.avatar_url)
        });
        self.run.note(Part::Avatar, &self.to.to_string(), outcome)
    }

    fn copy_prefixes(&self) -> Result<()> {
        let existing = self.on_target(Dataset::prefixes)?;
        for prefix in self.from.prefixes().map_err(as_input)? {
            let key = self.key(&format!("prefix {}", prefix.label));
            let current = existing.iter().find(|other| other.label == prefix.label);
            let outcome = self.run.reconcile(&key, &prefix, current, || {
                self.to.add_prefixes(std::slice::from_ref(&prefix))?;
                Ok(prefix.clone())
            });
            (self.run).note(Part::Prefix, &self.name(&prefix.label), outcome)?;
        }
        Ok(())
    }

    fn copy_services(&self) -> Result<()> {
        let existing = self.on_target(Dataset::services)?;
        for service in self.from.services().map_err(as_input)? {
            let current = existing.iter().find(|other| other.name == service.name);
            let outcome = self.copy_service(&service, current);
            (self.run).note(Part::Service, &self.name(&service.name), outcome)?;
        }
        Ok(())
    }

    fn copy_service(&self, service: &Service, current: Option<&Service>) -> Result<Outcome> {
        let settings = |service: &Service| json!([service.kind, service.config]);
        let (name, now) = (&service.name, current.map(settings));
        let key = self.key(&format!("service {name}"));
        let outcome = self
            .run
            .reconcile(&key, &settings(service), now.as_ref(), || {
                // A service's settings cannot be changed, and it holds only a copy of the graphs.
                if current.is_some() {
                    self.to.delete_service(name)?;
                }
                let created = self
                    .to
                    .create_service(name, &service.kind, service.config.as_ref());
                Ok(settings(&created?))
            })?;
        let synced = !self.run.options.dry_run
            && self
                .to
                .sync_service(name, self.run.options.service_timeout)?;
        Ok(if synced { Outcome::Copied } else { outcome })
    }
}
