//! Sending a file of people, reviewing where its columns go, and importing it.

use axum::extract::State;
use errand_access::Scope::{PeopleRead as Read, PeopleWrite as Write};
use errand_people::import::{Settings, Upload};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    App,
    http::{Accepted, FileBody, Idempotency, Json, NoContent, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Profile imports",
        "Send a file, read its import until that is `ready`, change the settings if need be, and commit it. Nothing \
         changes before that.",
    );
    let one = |rest: &str| format!("/profile-imports/{{id}}{rest}");
    routes.post_unaudited(
        "/profile-imports",
        Write,
        "Send a CSV, TSV, XLSX or JSON Lines file of people",
        upload_profiles,
    );
    routes.get("/profile-imports", Read, "List imports of people that are not done", list_profile_imports);
    routes.get(&one(""), Read, "Read an import of people and its report", get_profile_import);
    routes.put_unaudited(
        &one("/settings"),
        Write,
        "Read the file of people again with other settings",
        set_profile_import,
    );
    routes.post(&one("/commit"), Write, "Import the file of people", commit_profile_import);
    routes.delete_unaudited(&one(""), Write, "Drop an import of people, or stop it", delete_profile_import);
}

#[derive(Deserialize, JsonSchema)]
struct FileName {
    /// The file's name, such as `customers.csv`.
    file: String,
}

async fn upload_profiles(
    State(app): State<App>,
    Query(FileName { file }): Query<FileName>,
    Idempotency(once): Idempotency,
    mut body: FileBody,
) -> Result<Accepted<Upload>> {
    let mut receiver = app.engine.people.receive(&file).await?;
    while let Some(bytes) = body.next().await? {
        receiver.write(&bytes).await?;
    }
    Ok(Accepted(app.working_on(app.engine.people.received(receiver, once).await?)))
}

#[derive(Serialize, JsonSchema)]
struct ProfileImports {
    imports: Vec<Upload>,
}

async fn list_profile_imports(State(app): State<App>) -> Result<Json<ProfileImports>> {
    Ok(Json(ProfileImports { imports: app.engine.people.uploads().await? }))
}

async fn get_profile_import(State(app): State<App>, Path(id): Path<i64>) -> Result<Json<Upload>> {
    Ok(Json(app.engine.people.upload(id).await?))
}

async fn set_profile_import(
    State(app): State<App>,
    Path(id): Path<i64>,
    Json(settings): Json<Settings>,
) -> Result<Accepted<Upload>> {
    Ok(Accepted(app.working_on(app.engine.people.resettle_upload(id, settings).await?)))
}

async fn commit_profile_import(State(app): State<App>, Path(id): Path<i64>) -> Result<Accepted<Upload>> {
    Ok(Accepted(app.working_on(app.engine.people.commit_upload(id).await?)))
}

async fn delete_profile_import(State(app): State<App>, Path(id): Path<i64>) -> Result<NoContent> {
    app.engine.people.delete_upload(id).await?;
    Ok(NoContent)
}
