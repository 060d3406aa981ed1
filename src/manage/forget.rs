//! Drops a snapshot, or one graph of it.

use crate::deliver::Target;
use crate::publish::Session;
use crate::snapshot::{Access, StateFolder};
use crate::statement::Graph;
use crate::{Resources, Result};

/// Drops the snapshot of a target, or of one of its graphs, and says whether there was one.
/// The target's data is left alone. A whole snapshot can be dropped even if it is damaged.
pub fn forget(target: &Target, graph: Option<&Graph>, resources: &Resources) -> Result<bool> {
    let folder = StateFolder::new(resources);
    let snapshots = super::snapshots_of(target.connector()?, &folder)?;
    // Nothing else would remove an unfinished run's seals and staging graphs soon.
    let abandoned = Session::open(target, Access::Write, resources).and_then(|s| s.abandon());
    if let Err(error) = abandoned {
        tracing::debug!("no unfinished run was withdrawn: {error}");
    }
    let mut found = false;
    for about in snapshots {
        match graph {
            None => {
                folder.remove(&about)?;
                found = true;
            }
            Some(graph) => {
                if let Some(snapshot) = folder.open(&about, Access::Write)? {
                    found |= snapshot.forget(graph)?;
                }
            }
        }
    }
    Ok(found)
}
