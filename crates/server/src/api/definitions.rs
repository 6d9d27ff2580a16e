//! Definitions of every kind: drafts, publishing, history, and YAML in and out.

use std::cmp::Reverse;

use axum::extract::State;
use errand_access::{Caller, Scope};
use errand_catalogs::CatalogSpec;
use errand_definitions::{Change, Checked, Definition, DefinitionSummary, Document, Effect, Stage};
use errand_store::{
    Spec,
    definitions::{self, Head, Key, Version},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    App,
    guard::{Audit, Who, require},
    http::{ApiError, Created, Json, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{DefinitionsRead as Read, DefinitionsWrite as Write};
    routes.section(
        "Definitions",
        "Agents, providers, catalogs, brands, content blocks, credentials and the workspace's settings. A `body` is \
         the YAML document without its kind and name: see AgentSpec, ProviderSpec and so on. Changing a provider, a \
         credential or the workspace also takes the scope settings:write, and single sign-on every scope; an event stream takes settings:write, runs:read, people:read and inbox:read; a catalog takes catalogs:write and runs:start.",
    );
    errand_engine::kinds().iter().for_each(|kind| kind.describe(routes.document.inputs()));
    routes.get("/definitions", Read, "List definitions", list_definitions);
    routes.get(
        "/definitions/export",
        Read,
        "Export what is published as YAML, without secrets",
        export_definitions,
    );
    routes.post(
        "/definitions/apply",
        Write,
        "Save and publish YAML documents, all or none",
        apply_definitions,
    );
    routes.post_unaudited(
        "/definitions/check",
        Read,
        "Check a definition without saving it",
        check_definition,
    );

    let one = |rest: &str| format!("/definitions/{{kind}}/{{name}}{rest}");
    routes.get(&one(""), Read, "Read a definition", get_definition);
    routes.put(&one(""), Write, "Save a definition", save_definition);
    routes.get(&one("/versions"), Read, "List versions, newest first", list_versions);
    routes.get(&one("/diff"), Read, "Compare two versions", diff_versions);
    routes.post(&one("/publish"), Write, "Publish a version", publish_version);
    routes.post(&one("/restore"), Write, "Restore an old version", restore_version);
    routes.post(&one("/duplicate"), Write, "Copy a definition under a new name", duplicate_definition);
    routes.put(&one("/state"), Write, "Pause, resume or archive", set_definition_state);
}

fn check_right(app: &App, caller: &Caller, key: &Key) -> Result<()> {
    let also_needed: &[Scope] = match key.kind.as_str() {
        // It can make anyone an admin.
        errand_access::sso::SignOnSpec::KIND => &Scope::ALL,
        // It sends runs, messages and chats to any address.
        errand_streams::StreamSpec::KIND => {
            &[Scope::SettingsWrite, Scope::RunsRead, Scope::PeopleRead, Scope::InboxRead]
        }
        kind if app.engine.definitions.is_setting(kind) => &[Scope::SettingsWrite],
        // Its fields write cells and start runs.
        CatalogSpec::KIND => &[Scope::CatalogsWrite, Scope::RunsStart],
        // It messages people, changes them and starts runs.
        errand_journeys::JourneySpec::KIND => &[Scope::PeopleWrite, Scope::RunsStart],
        // Journeys and triggers run it with every right.
        errand_tools::ToolSpec::KIND => &[Scope::CatalogsWrite, Scope::PeopleWrite, Scope::RunsStart],
        // It hands records and profiles to runs that have every right.
        errand_conversations::TriggerSpec::KIND => &[
            Scope::CatalogsRead,
            Scope::CatalogsWrite,
            Scope::PeopleRead,
            Scope::PeopleWrite,
            Scope::RunsStart,
        ],
        _ => &[],
    };
    also_needed.iter().try_for_each(|&scope| require(caller, scope))
}

async fn head_to_change(app: &App, caller: &Caller, key: &Key) -> Result<Head> {
    check_right(app, caller, key)?;
    Ok(app.engine.definitions.head(key).await?)
}

type Changed = (Audit, Json<Definition>);

async fn changed(app: &App, change: &Change) -> Result<Changed> {
    let detail = format!("version {}, {}", change.version, change.effect.as_str());
    Ok((Audit::Detail(detail), Json(app.engine.definitions.read(&change.key).await?)))
}

async fn get_definition(State(app): State<App>, Path(key): Path<Key>) -> Result<Json<Definition>> {
    Ok(Json(app.engine.definitions.read(&key).await?))
}

#[derive(Deserialize, JsonSchema)]
struct DefinitionFilter {
    kind: Option<String>,
    /// Whether archived ones are listed too.
    #[serde(default)]
    archived: bool,
}

async fn list_definitions(
    State(app): State<App>,
    Query(filter): Query<DefinitionFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<DefinitionSummary>>> {
    let mut all = app.engine.definitions.summaries(filter.kind.as_deref()).await?;
    all.retain(|summary| filter.archived || summary.head.state != definitions::State::Archived);
    Ok(Json(paging.slice(all, |summary| summary.head.key.to_string())?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveDefinition {
    body: Map<String, Value>,
    /// The latest version that you have seen, or 0 for a new name. If there is a later one, nothing is saved
    /// and the answer is 409. When absent, it saves over anything.
    after: Option<i64>,
    /// A draft may have faults; what is published may not.
    #[serde(default)]
    publish: bool,
}

async fn save_definition(
    State(app): State<App>,
    Who(caller): Who,
    Path(key): Path<Key>,
    Json(save): Json<SaveDefinition>,
) -> Result<Changed> {
    check_right(&app, &caller, &key)?;
    let stage = if save.publish { Stage::Published } else { Stage::Draft };
    let document = Document::new(key.clone(), save.body.into(), save.after);
    let changes = app.engine.definitions.apply(&[document], stage, caller.author()).await?.commit().await?;
    changed(&app, &changes[0]).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckDefinition {
    kind: String,
    name: String,
    /// Give this or `yaml`.
    body: Option<Map<String, Value>>,
    yaml: Option<String>,
}

async fn check_definition(
    State(app): State<App>,
    Json(check): Json<CheckDefinition>,
) -> Result<Json<Checked>> {
    let (definitions, key) = (&app.engine.definitions, &Key::new(&check.kind, &check.name));
    Ok(Json(match (check.body, check.yaml) {
        (Some(body), None) => definitions.check(key, body.into()).await?,
        (None, Some(yaml)) => definitions.check_yaml(key, yaml).await?,
        _ => return Err(ApiError::invalid("give either `body` or `yaml`")),
    }))
}

#[derive(Serialize, JsonSchema)]
struct ExportedDefinitions {
    yaml: String,
}

async fn export_definitions(State(app): State<App>) -> Result<Json<ExportedDefinitions>> {
    Ok(Json(ExportedDefinitions { yaml: app.engine.definitions.export().await? }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApplyDefinitions {
    yaml: String,
    /// Say what would change, and change nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
struct AppliedDefinitions {
    changes: Vec<Change>,
    warnings: Vec<String>,
}

async fn apply_definitions(
    State(app): State<App>,
    Who(caller): Who,
    Json(apply): Json<ApplyDefinitions>,
) -> Result<(Audit, Json<AppliedDefinitions>)> {
    let documents = Document::parse("yaml", &apply.yaml)?;
    documents.iter().try_for_each(|document| check_right(&app, &caller, &document.key))?;
    let mut applied = app.engine.definitions.apply(&documents, Stage::Published, caller.author()).await?;
    let warnings = std::mem::take(&mut applied.warnings);
    let changes = if apply.dry_run { applied.changes } else { applied.commit().await? };
    let changed = changes.iter().filter(|change| change.effect != Effect::Unchanged);
    let keys: Vec<_> = changed.map(|change| change.key.to_string()).collect();
    let audit = if apply.dry_run { Audit::Nothing } else { Audit::Detail(keys.join(", ")) };
    Ok((audit, Json(AppliedDefinitions { changes, warnings })))
}

async fn list_versions(
    State(app): State<App>,
    Path(key): Path<Key>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Version>>> {
    let after_latest = app.engine.definitions.head(&key).await?.latest + 1;
    let last = paging.cursor::<i64>()?.unwrap_or(after_latest).clamp(1, after_latest) - 1;
    let mut versions = app.engine.definitions.versions(&key, last - paging.limit()? as i64..=last).await?;
    versions.sort_by_key(|version| Reverse(version.version));
    Ok(Json(paging.page(versions, |version| version.version)?))
}

#[derive(Deserialize, JsonSchema)]
struct Compare {
    /// 0 for nothing; the version before `to` when absent.
    from: Option<u32>,
    /// The latest when absent.
    to: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Diff {
    /// A unified diff of the YAML; empty if the two are the same.
    diff: String,
}

async fn diff_versions(
    State(app): State<App>,
    Path(key): Path<Key>,
    Query(compare): Query<Compare>,
) -> Result<Json<Diff>> {
    let to = compare.to.map_or(app.engine.definitions.head(&key).await?.latest, i64::from);
    Ok(Json(Diff {
        diff: app.engine.definitions.diff(&key, compare.from.map_or(to - 1, i64::from), to).await?,
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichVersion {
    version: i64,
}

async fn publish_version(
    State(app): State<App>,
    Who(caller): Who,
    Path(key): Path<Key>,
    Json(which): Json<WhichVersion>,
) -> Result<Changed> {
    head_to_change(&app, &caller, &key).await?;
    changed(&app, &app.engine.definitions.publish(&key, which.version, caller.author()).await?).await
}

async fn restore_version(
    State(app): State<App>,
    Who(caller): Who,
    Path(key): Path<Key>,
    Json(which): Json<WhichVersion>,
) -> Result<Changed> {
    let head = head_to_change(&app, &caller, &key).await?;
    changed(&app, &app.engine.definitions.restore(&head, which.version, caller.author()).await?).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewName {
    name: String,
}

async fn duplicate_definition(
    State(app): State<App>,
    Who(caller): Who,
    Path(key): Path<Key>,
    Json(copy): Json<NewName>,
) -> Result<(Audit, Created<Definition>)> {
    let head = head_to_change(&app, &caller, &key).await?;
    let change = app.engine.definitions.duplicate(&head, &copy.name, caller.author()).await?;
    Ok((
        Audit::Detail(format!("as {}", change.key)),
        Created(app.engine.definitions.read(&change.key).await?),
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewState {
    /// Only agents and journeys can be paused. Publishing a version brings back what is archived.
    state: definitions::State,
}

async fn set_definition_state(
    State(app): State<App>,
    Who(caller): Who,
    Path(key): Path<Key>,
    Json(new): Json<NewState>,
) -> Result<Changed> {
    check_right(&app, &caller, &key)?;
    app.engine.definitions.set_state(&key, new.state).await?;
    Ok((Audit::Detail(new.state.as_str().into()), Json(app.engine.definitions.read(&key).await?)))
}
