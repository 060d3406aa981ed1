//! What all parts of a migration share: the report, and the rule for what may be written.

use super::selection::Selection;
use super::{Item, MigrateOptions, MigrateReport, Outcome, Part};
use crate::source::as_input;
use crate::triplydb::{Account, AccountInfo, Journal, digest};
use crate::{Error, Resources, Result};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

pub(super) struct Run<'a> {
    pub source: Account,
    pub target: Account,
    pub options: &'a MigrateOptions,
    pub resources: &'a Resources,
    pub selection: Selection,
    /// What earlier migrations wrote to the target account.
    pub journal: Journal,
    pub report: Mutex<MigrateReport>,
}

impl Run<'_> {
    /// Reports an item. This fails only if there is no use in going on with others.
    pub fn note(&self, part: Part, name: &str, result: Result<Outcome>) -> Result<()> {
        let error = match result {
            Ok(outcome) => {
                self.list(part, name, outcome, None);
                return Ok(());
            }
            Err(error) => error,
        };
        let (outcome, server) = match error {
            Error::State(_) => return Err(error),
            Error::Refused(_) => (Outcome::Conflict, None),
            Error::Input(_) => (Outcome::Unreadable, Some(&self.source)),
            _ => (Outcome::Refused, Some(&self.target)),
        };
        self.list(part, name, outcome, Some(error.to_string()));
        match server.map(Account::find) {
            Some(Err(_)) => Err(error),
            _ => Ok(()),
        }
    }

    pub fn skip(&self, part: Part, name: &str, reason: &str) {
        self.list(part, name, Outcome::Skipped, Some(reason.to_owned()));
    }

    fn list(&self, part: Part, name: &str, outcome: Outcome, reason: Option<String>) {
        let item = Item {
            part,
            name: name.to_owned(),
            outcome,
            reason,
        };
        tracing::debug!("{item}");
        self.report.lock().items.push(item);
    }

    /// Fails unless overwriting is allowed.
    pub fn may_replace_foreign(&self) -> Result<()> {
        if self.options.overwrite {
            return Ok(());
        }
        Err(Error::Refused(
            "the target has something here that this migration did not write; --overwrite replaces it"
                .into(),
        ))
    }

    /// Deals with something that was copied earlier and that the source no longer has.
    pub fn prune(&self, part: Part, name: &str, remove: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.options.prune {
            self.skip(
                part,
                name,
                "the source no longer has it; --prune removes it",
            );
            return Ok(());
        }
        let removed = if self.options.dry_run {
            Ok(())
        } else {
            remove()
        };
        self.note(part, name, removed.map(|()| Outcome::Removed))
    }

    /// Brings one value on the target to `wanted`, unless someone else has put another there.
    /// `write` returns the value as the target then has it, which may be spelt differently.
    pub fn reconcile<T: Serialize>(
        &self,
        key: &str,
        wanted: &T,
        current: Option<&T>,
        write: impl FnOnce() -> Result<T>,
    ) -> Result<Outcome> {
        let hash = |value: &T| digest(json!(value).to_string().as_bytes());
        let (wanted, current) = (hash(wanted), current.map(hash));
        let last: Option<(String, String)> = self.journal.get(key);
        let ours = last.filter(|(_, written)| Some(written) == current.as_ref());
        if current.as_ref() == Some(&wanted) {
            self.journal.set(key, (&wanted, &wanted))?;
            return Ok(Outcome::Unchanged);
        }
        match ours {
            Some((source, _)) if source == wanted => return Ok(Outcome::Unchanged),
            None if current.is_some() => self.may_replace_foreign()?,
            _ => {}
        }
        if !self.options.dry_run {
            self.journal.set(key, (wanted, hash(&write()?)))?;
        }
        Ok(Outcome::Copied)
    }

    /// Copies the image at `from` over that at `to`. `set` returns the new address.
    pub fn reconcile_image(
        &self,
        key: &str,
        from: &str,
        to: Option<&str>,
        set: impl FnOnce(&[u8]) -> Result<Option<String>>,
    ) -> Result<Outcome> {
        let image = self.source.client().image(from).map_err(as_input)?;
        let on_target = |address: &str| Ok(digest(&self.target.client().image(address)?));
        let current = to.map(on_target).transpose()?;
        self.reconcile(key, &digest(&image), current.as_ref(), || {
            let unlisted = || Error::Destination("the target does not show the image".into());
            on_target(&set(&image)?.ok_or_else(unlisted)?)
        })
    }

    pub fn copy_account_avatar(&self, from: &AccountInfo, to: &AccountInfo) -> Result<()> {
        let wanted =
            self.selection.takes_part(Part::Avatar) && self.selection.takes(&from.account_name);
        let Some(address) = from.avatar_url.as_ref().filter(|_| wanted) else {
            return Ok(());
        };
        let copied = self.reconcile_image("avatar", address, to.avatar_url.as_deref(), |image| {
            self.target.set_avatar(image)?;
            Ok(self.target.info()?.avatar_url)
        });
        self.note(Part::Avatar, self.target.name(), copied)
    }
}
