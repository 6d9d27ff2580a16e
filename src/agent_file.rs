//! Saving the file that `run` or `enrich` is given. Trying an agent must not change what is at work.

use std::collections::HashSet;

use anyhow::{Result, bail};
use errand_definitions::{Document, Effect, Stage};
use errand_runs::{WorkspaceSpec, agent::AgentSpec};
use errand_store::{
    Conn, Spec,
    definitions::{self, Key},
};

use crate::{terminal, workspace::Workspace};

/// The kinds that act with no command given. A catalog does so through its fields.
const AT_WORK: [&str; 11] = [
    "journey",
    "catalog",
    "channel",
    "channel_identity",
    "workflow",
    "trigger",
    "delivery_rules",
    "chat_settings",
    "alert_rules",
    "event_stream",
    "single_sign_on",
];

/// Publishes the documents. An agent that is in use becomes a draft instead, whose number is returned.
pub async fn save(workspace: &Workspace, mut documents: Vec<Document>, agent: &Key) -> Result<Option<i64>> {
    let mut conn = workspace.engine().await?.db.reader().acquire().await?;
    let user = user_at_work(&mut conn, agent, &[agent]).await?;
    drop(conn);
    let Some(user) = user else { return publish(workspace, &documents, agent).await.map(|()| None) };

    let own: Vec<_> = documents.extract_if(.., |document| document.key == *agent).collect();
    // A draft may have faults, but this one is about to run.
    own.iter().try_for_each(|document| document.spec::<AgentSpec>().map(drop))?;
    publish(workspace, &documents, agent).await?;
    let changes = workspace.apply(&own, Stage::Draft).await?.commit().await?;
    let Some(draft) = changes.iter().find(|change| change.effect == Effect::Drafted) else { return Ok(None) };
    terminal::say(format_args!(
        "{}, since {user} uses the published one; `errand apply` publishes it",
        terminal::change(draft)
    ));
    Ok(Some(draft.version))
}

async fn publish(workspace: &Workspace, documents: &[Document], agent: &Key) -> Result<()> {
    let mut applied = workspace.apply(documents, Stage::Published).await?;
    applied.changes.retain(|change| change.effect != Effect::Unchanged);
    let created = applied.changes.iter().filter(|change| change.effect == Effect::Created);
    let own: Vec<_> = created.map(|change| &change.key).chain([agent]).collect();
    for key in applied.changes.iter().map(|change| &change.key) {
        if let Some(user) = user_at_work(&mut applied.tx, key, &own).await? {
            let how = if user == *key { "is in use".into() } else { format!("{user} uses") };
            bail!(
                "this file would change {key}, which {how}; to try the change, give it another name, or else \
                 publish it with `errand apply`"
            );
        }
    }
    applied.commit().await?.iter().for_each(|change| terminal::say(terminal::change(change)));
    Ok(())
}

/// Something at work, or a team's lead, that is `key` or relies on it however indirectly, and is not among `own`.
async fn user_at_work(conn: &mut Conn, key: &Key, own: &[&Key]) -> Result<Option<Key>> {
    let (mut left, mut seen) = (vec![(key.clone(), false)], HashSet::new());
    while let Some((key, uses_an_agent)) = left.pop() {
        let is_agent = key.kind == AgentSpec::KIND;
        if !own.contains(&&key) && (AT_WORK.contains(&key.kind.as_str()) || (is_agent && uses_an_agent)) {
            return Ok(Some(key));
        }
        let mut users = definitions::used_by(conn, &key).await?;
        if key.kind == WorkspaceSpec::KIND {
            // Every agent follows the settings without naming them.
            let all = definitions::list(conn).await?.into_iter().map(|head| head.key);
            users.extend(all.filter(|key| key.kind == AgentSpec::KIND));
        }
        let users = users.into_iter().map(|user| (user, uses_an_agent || is_agent));
        left.extend(users.filter(|user| seen.insert(user.clone())));
    }
    Ok(None)
}
