//! Applies many changes in a few statements: read everyone concerned, decide in memory, write back.

mod desk;
mod edit;
mod opt_outs;

use errand_runs::WorkspaceSpec;
use errand_store::{Conn, Result};
use jiff::Timestamp;

pub(crate) use self::desk::{CREATED, Desk};
use self::edit::Edit;
use crate::{Change, Groups, Profile, ProfileId, Who, keys::Key, people::Listeners};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Api,
    /// A file may be old, so it never undoes an opt-out.
    Import {
        may_enter: bool,
    },
}

pub(crate) async fn run(
    tx: &mut Conn,
    changes: &[&(Who, Change)],
    source: Source,
    now: Timestamp,
    listeners: &Listeners,
) -> Result<Vec<Result<ProfileId, String>>> {
    let keys: Vec<_> = changes.iter().map(|(who, _)| Key::of(who)).collect();
    let (mut ids, mut wanted, mut names_groups) = (Vec::new(), Vec::new(), false);
    for ((who, change), key) in changes.iter().copied().zip(&keys) {
        match (who, key) {
            (Who::Id(id), _) => ids.push(*id),
            (_, Ok(Some(key))) => wanted.push((key.clone(), who.creates())),
            _ => {}
        }
        wanted.extend(edit::claims(change).into_iter().map(|key| (key, true)));
        names_groups |= matches!(change, Change::Attributes(all) if all.contains_key(edit::GROUPS));
    }
    let groups = if names_groups { Groups::load(tx).await? } else { Groups::default() };
    let has_purchases = changes.iter().any(|(_, change)| matches!(change, Change::Purchase(_)));
    let workspace = if has_purchases { WorkspaceSpec::load(tx).await? } else { WorkspaceSpec::default() };
    let mut desk = Desk::new(now);
    desk.pull(tx, ids, &wanted).await?;

    let mut outcomes = Vec::with_capacity(changes.len());
    for ((who, change), key) in changes.iter().copied().zip(keys) {
        let profile = match key {
            Ok(key) => subject(tx, &mut desk, who, key).await?,
            Err(fault) => Err(fault),
        };
        outcomes.push(profile.and_then(|profile| {
            let mut edit = Edit::new(profile, source, &groups, &workspace, now);
            edit.apply(change)?;
            desk.accept(edit)
        }));
    }
    desk.finish(tx, listeners, source != Source::Import { may_enter: false }).await?;
    Ok(outcomes)
}

/// A copy of the profile that `who` names, or a new one that the desk does not have yet.
async fn subject(
    tx: &mut Conn,
    desk: &mut Desk,
    who: &Who,
    key: Option<Key>,
) -> Result<Result<Profile, String>> {
    let found = match who {
        Who::Id(id) => Some(*id),
        _ => key.as_ref().and_then(|key| desk.holder(key)),
    };
    if let Some(profile) = found.and_then(|id| desk.people.get(&id)) {
        return Ok(Ok(profile.clone()));
    }
    let Some(key) = key.filter(|_| who.creates()) else { return Ok(Err(who.unknown())) };
    let mut profile = Profile::new(desk.next_id(tx).await?, desk.now);
    match who {
        Who::Id(_) => {}
        Who::External { id, .. } => profile.external_id = Some(id.clone()),
        Who::Alias { name, label, .. } => {
            profile.reach.aliases.push(crate::Alias { name: name.clone(), label: label.clone() });
        }
        Who::Email { address, .. } => drop(profile.attributes.insert("email".into(), address.trim().into())),
        Who::Phone { .. } => drop(profile.attributes.insert("phone".into(), key.text().into())),
    }
    Ok(Ok(profile))
}
