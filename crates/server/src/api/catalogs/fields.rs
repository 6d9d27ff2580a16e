//! Putting agents to work on a catalog.

use axum::extract::State;
use errand_access::{
    Caller,
    Scope::{self, CatalogsRead as Read, CatalogsWrite as Write},
};
use errand_catalogs::{
    CatalogSpec, FieldSpec,
    fields::{Control, FieldOffer, FieldStatus, FieldTrial, Rerun},
    fill::Estimate,
};
use errand_store::Spec;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    App,
    guard::{Who, require},
    http::{Accepted, Idempotency, Json, NoContent, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Fields",
        "An agent that keeps columns of a catalog filled. Fields are part of the catalog's definition. Saving, trying \
         or rerunning one also takes the scope runs:start.",
    );
    let one = |rest: &str| format!("/catalogs/{{name}}/fields/{{field}}{rest}");
    routes.get("/catalogs/{name}/agents/{agent}", Read, "Match an agent to a catalog's columns", offer_field);
    routes.post_unaudited(&one("/try"), Write, "Start runs of an unsaved field on five items", try_field);
    routes.post_unaudited(&one("/estimate"), Read, "Estimate what saving a field would take", estimate_field);
    routes.put(&one(""), Write, "Add or change a field, and start filling", save_field);
    routes.get(&one(""), Read, "Read a field's progress", get_field);
    routes.delete(&one(""), Write, "Detach a field", detach_field);
    routes.post(&one("/pause"), Write, "Pause a field", pause_field);
    routes.post(&one("/resume"), Write, "Resume a paused or halted field", resume_field);
    routes.post(&one("/cancel"), Write, "Cancel what a field has yet to fill", cancel_field);
    routes.post_unaudited(&one("/rerun/estimate"), Read, "Estimate what a rerun would take", estimate_rerun);
    routes.post(&one("/rerun"), Write, "Fill a field's cells again", rerun_field);
}

type Address = Path<(String, String)>;

async fn offer_field(State(app): State<App>, Path((name, agent)): Address) -> Result<Json<FieldOffer>> {
    Ok(Json(app.engine.catalogs.offer(&name, &agent).await?))
}

async fn try_field(
    State(app): State<App>,
    Who(caller): Who,
    Path((name, field)): Address,
    Idempotency(once): Idempotency,
    Json(spec): Json<FieldSpec>,
) -> Result<Accepted<FieldTrial>> {
    require(&caller, Scope::RunsStart)?;
    let once = once.of(&spec)?;
    Ok(Accepted(app.engine.catalogs.try_field(&app.worker, &name, (&field, spec), once).await?))
}

async fn estimate_field(
    State(app): State<App>,
    Path((name, field)): Address,
    Json(spec): Json<FieldSpec>,
) -> Result<Json<Estimate>> {
    Ok(Json(app.engine.catalogs.estimate_field(&name, (&field, spec)).await?))
}

async fn save_field(
    State(app): State<App>,
    Who(caller): Who,
    Path((name, field)): Address,
    Json(spec): Json<FieldSpec>,
) -> Result<Json<FieldStatus>> {
    require(&caller, Scope::RunsStart)?;
    app.engine.catalogs.overview(&name).await?;
    publish(&app, &caller, &name, &field, serde_json::to_value(spec)?).await?;
    get_field(State(app), Path((name, field))).await
}

async fn publish(app: &App, caller: &Caller, name: &str, field: &str, spec: Value) -> Result<()> {
    app.engine.definitions.set(&CatalogSpec::key(name), &["fields", field], spec, caller.author()).await?;
    app.worker.wake();
    Ok(())
}

async fn get_field(State(app): State<App>, Path((name, field)): Address) -> Result<Json<FieldStatus>> {
    Ok(Json(app.engine.catalogs.field(&name, &field).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Detach {
    /// Also remove the values that it wrote, and the columns that it added.
    #[serde(default)]
    discard: bool,
}

async fn detach_field(
    State(app): State<App>,
    Who(caller): Who,
    Path((name, field)): Address,
    Query(Detach { discard }): Query<Detach>,
) -> Result<NoContent> {
    let catalogs = &app.engine.catalogs;
    catalogs.field(&name, &field).await?;
    if discard {
        catalogs.check_unread(&name, &field).await?;
    }
    publish(&app, &caller, &name, &field, Value::Null).await?;
    if discard {
        catalogs.discard(&name, &field).await?;
    }
    Ok(NoContent)
}

async fn control(app: App, Path((name, field)): Address, control: Control) -> Result<Json<FieldStatus>> {
    app.engine.catalogs.control(&name, &field, control).await?;
    app.worker.wake();
    get_field(State(app), Path((name, field))).await
}

async fn pause_field(State(app): State<App>, address: Address) -> Result<Json<FieldStatus>> {
    control(app, address, Control::Pause).await
}

async fn resume_field(State(app): State<App>, address: Address) -> Result<Json<FieldStatus>> {
    control(app, address, Control::Resume).await
}

async fn cancel_field(State(app): State<App>, address: Address) -> Result<Json<FieldStatus>> {
    control(app, address, Control::Cancel).await
}

async fn estimate_rerun(
    State(app): State<App>,
    Path((name, field)): Address,
    Json(rerun): Json<Rerun>,
) -> Result<Json<Estimate>> {
    Ok(Json(app.engine.catalogs.estimate_rerun(&name, &field, &rerun).await?))
}

async fn rerun_field(
    State(app): State<App>,
    Who(caller): Who,
    Path((name, field)): Address,
    Idempotency(once): Idempotency,
    Json(rerun): Json<Rerun>,
) -> Result<Accepted<FieldStatus>> {
    require(&caller, Scope::RunsStart)?;
    app.engine.catalogs.rerun(&name, &field, &rerun, once.of(&rerun)?).await?;
    Ok(Accepted(app.working_on(app.engine.catalogs.field(&name, &field).await?)))
}
