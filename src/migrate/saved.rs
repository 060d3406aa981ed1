//! An account's saved queries and stories, with their references led to the copies.

use super::run::Run;
use super::{Outcome, Part};
use crate::source::as_input;
use crate::triplydb::{AccessLevel, Account, AccountInfo, Query, QuerySettings, Story};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// How far the versions of a query have been copied.
#[derive(Default, Serialize, Deserialize)]
struct Copied {
    source_id: String,
    target_id: String,
    /// How many versions of someone else's stand before them on the target.
    offset: u32,
    count: u32,
}

pub(super) fn copy(run: &Run<'_>, queries: &[Query], stories: &[Story]) -> Result<()> {
    for query in queries.iter().filter(|query| takes_query(run, query)) {
        run.note(Part::Query, &query.name, copy_query(run, query))?;
    }
    let takes =
        |story: &&Story| run.selection.takes_part(Part::Story) && run.selection.takes(&story.name);
    for story in stories.iter().filter(takes) {
        let mut shown = story
            .content
            .iter()
            .filter_map(|element| element.query.as_ref());
        match shown.find(|query| is_own(run, &query.owner) && excludes_query(run, query)) {
            Some(query) => {
                let reason = format!("it shows the query {}, which is excluded", query.name);
                run.skip(Part::Story, &story.name, &reason);
            }
            None => run.note(Part::Story, &story.name, copy_story(run, &story.name))?,
        }
    }
    Ok(())
}

/// A query goes with its dataset, or by its own name.
fn takes_query(run: &Run<'_>, query: &Query) -> bool {
    run.selection.takes_part(Part::Query)
        && !excludes_query(run, query)
        && names(run, query).any(|name| run.selection.takes(name))
}

fn excludes_query(run: &Run<'_>, query: &Query) -> bool {
    names(run, query).any(|name| run.selection.excludes(name))
}

fn names<'a>(run: &Run<'_>, query: &'a Query) -> impl Iterator<Item = &'a String> + use<'a> {
    let dataset = (query.dataset.as_ref()).filter(|dataset| is_own(run, &dataset.owner));
    std::iter::once(&query.name).chain(dataset.map(|dataset| &dataset.name))
}

fn is_own(run: &Run<'_>, owner: &Option<AccountInfo>) -> bool {
    (owner.as_ref()).is_none_or(|owner| owner.account_name.eq_ignore_ascii_case(run.source.name()))
}

/// The migrated account becomes the target; any other is looked for under its own name.
fn counterpart(run: &Run<'_>, owner: &Option<AccountInfo>) -> Account {
    match owner {
        Some(other) if !is_own(run, owner) => run.target.client().account(&other.account_name),
        _ => run.target.clone(),
    }
}

/// The id on the target of something that a query or story refers to.
fn reference(run: &Run<'_>, part: Part, name: &str, found: Option<String>) -> Result<String> {
    let planned = || {
        let report = run.report.lock();
        let mut copied = report.with(Outcome::Copied);
        run.options.dry_run && copied.any(|item| item.part == part && item.name == name)
    };
    let missing = || Error::Destination(format!("it needs {name}, which the target does not have"));
    found
        .or_else(|| planned().then(String::new))
        .ok_or_else(missing)
}

fn copy_query(run: &Run<'_>, query: &Query) -> Result<Outcome> {
    let name = &query.name;
    let mut settings = query.settings();
    if let Some(dataset) = &query.dataset {
        let copy = counterpart(run, &dataset.owner).dataset(&dataset.name);
        let found = copy.find()?.map(|copy| copy.id);
        settings.dataset = Some(reference(run, Part::Dataset, &copy.to_string(), found)?);
    }
    let existing = run.target.query(name)?;
    let mut copied = align(run, query, existing.as_ref())?;
    let describe = |it: &QuerySettings| {
        json!([
            it.display_name,
            it.description,
            it.access_level,
            it.dataset,
            it.service
        ])
    };
    let version =
        |number| Ok::<_, Error>(run.source.query_at(name, number).map_err(as_input)?.content);
    // Settings go first, so that no version is ever more open than its source.
    let mut copy = existing.clone();
    let current = existing.as_ref().map(|query| describe(&query.settings()));
    let key = format!("settings of query {name}");
    let outcome = run.reconcile(&key, &describe(&settings), current.as_ref(), || {
        let written = match existing {
            Some(_) => run.target.update_query(name, &settings)?,
            None if query.number_of_versions == 0 => {
                run.target.create_query(name, &settings, &query.content)?
            }
            None => run.target.create_query(name, &settings, &version(1)?)?,
        };
        Ok(describe(&copy.insert(written).settings()))
    })?;
    let Some(mut copy) = copy.filter(|_| !run.options.dry_run) else {
        let behind = copied.count < query.number_of_versions;
        return Ok(if behind { Outcome::Copied } else { outcome });
    };
    let before = copied.count;
    copied.target_id = copy.id.clone();
    loop {
        copied.count = copy.number_of_versions.saturating_sub(copied.offset);
        run.journal.set(&format!("query {name}"), &copied)?;
        if copied.count >= query.number_of_versions {
            return Ok(if copied.count > before {
                Outcome::Copied
            } else {
                outcome
            });
        }
        let grown = run
            .target
            .add_query_version(&copy, &version(copied.count + 1)?)?;
        if grown.number_of_versions != copy.number_of_versions + 1 {
            return Err(Error::Destination(format!(
                "the target did not add version {}",
                copied.count + 1
            )));
        }
        copy = grown;
    }
}

/// Finds which of the source's versions the target has, and where.
fn align(run: &Run<'_>, query: &Query, existing: Option<&Query>) -> Result<Copied> {
    let fresh = |offset| Copied {
        source_id: query.id.clone(),
        offset,
        ..Copied::default()
    };
    let Some(existing) = existing else {
        return Ok(fresh(0));
    };
    let (name, total) = (&query.name, existing.number_of_versions);
    let recorded = (run.journal.get::<Copied>(&format!("query {name}")))
        .filter(|it| it.target_id == existing.id);
    let mut copied = match recorded {
        Some(copied) if copied.source_id == query.id => copied,
        // The source's query was made anew, so its versions follow the old one's.
        Some(copied) if copied.offset + copied.count == total => return Ok(fresh(total)),
        _ => fresh(0),
    };
    while copied.offset + copied.count < total {
        copied.count += 1;
        if copied.count > query.number_of_versions
            || run
                .source
                .query_at(name, copied.count)
                .map_err(as_input)?
                .content
                != run
                    .target
                    .query_at(name, copied.offset + copied.count)?
                    .content
        {
            return run.may_replace_foreign().map(|()| fresh(total));
        }
    }
    Ok(copied)
}

fn copy_story(run: &Run<'_>, name: &str) -> Result<Outcome> {
    let gone = || Error::Input("it was deleted meanwhile".into());
    let mut story = run.source.story(name).map_err(as_input)?.ok_or_else(gone)?;
    for element in &mut story.content {
        let Some(query) = &mut element.query else {
            continue;
        };
        let copy = counterpart(run, &query.owner).query(&query.name)?;
        if is_own(run, &query.owner) && copy.is_some() {
            let copied = align(run, query, copy.as_ref())?;
            if let Some(version) = element.details.get_mut("queryVersion")
                && let Some(number) = version.as_u64()
            {
                *version = json!(number + u64::from(copied.offset));
            }
        }
        query.id = reference(run, Part::Query, &query.name, copy.map(|copy| copy.id))?;
    }
    let existing = run.target.story(name)?;
    let wanted = story.to_update();
    // An empty story is what a crash leaves between creating and filling it.
    let current = (existing
        .as_ref()
        .map(|it| (it.content.is_empty(), it.to_update())))
    .and_then(|(empty, current)| (!empty || current == wanted).then_some(current));
    let outcome = run.reconcile(&format!("story {name}"), &wanted, current.as_ref(), || {
        if existing.is_none() {
            run.target.create_story(name, AccessLevel::Private)?;
        }
        Ok(run.target.update_story(&story)?.to_update())
    })?;
    let Some(banner) = &story.banner_url else {
        return Ok(outcome);
    };
    let current = existing.as_ref().and_then(|it| it.banner_url.as_deref());
    let banner = run.reconcile_image(&format!("banner of {name}"), banner, current, |image| {
        run.target.set_story_banner(name, image)?;
        Ok(run.target.story(name)?.and_then(|story| story.banner_url))
    })?;
    Ok(if banner == Outcome::Copied {
        banner
    } else {
        outcome
    })
}
