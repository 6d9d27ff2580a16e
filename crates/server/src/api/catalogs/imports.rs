//! Sending a file, reviewing what it would change, and importing it.

use axum::extract::State;
use errand_access::Scope::{CatalogsRead as Read, CatalogsWrite as Write};
use errand_catalogs::import::{Settings, Upload};
use errand_tabular::Format;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    App,
    guard::Who,
    http::{
        Accepted, Download, FileBody, Idempotency, Json, NoContent, Page, Paging, Path, Query, Result, Routes,
    },
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Imports",
        "Send a file, read its import until that is `ready`, change the settings if need be, and commit it. Nothing \
         changes before that, and the catalog need not exist.",
    );
    let one = |rest: &str| format!("/catalogs/{{name}}/imports/{{id}}{rest}");
    routes.post_unaudited(
        "/catalogs/{name}/imports",
        Write,
        "Send a CSV, TSV, XLSX or JSON Lines file",
        upload_file,
    );
    routes.get("/catalogs/{name}/imports", Read, "List imports that are not done", list_imports);
    routes.get(&one(""), Read, "Read an import and its report", get_import);
    routes.put_unaudited(
        &one("/settings"),
        Write,
        "Read the file again with other settings",
        set_import_settings,
    );
    routes.post(&one("/commit"), Write, "Commit an import", commit_import);
    routes.get(&one("/rejected"), Read, "Download the rejected rows as CSV", export_rejected_rows);
    routes.delete_unaudited(&one(""), Write, "Drop an import", delete_import);
}

type Address = Path<(String, i64)>;

#[derive(Deserialize, JsonSchema)]
struct FileName {
    /// The file's name, such as `products.csv`.
    file: String,
}

async fn upload_file(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(FileName { file }): Query<FileName>,
    Idempotency(once): Idempotency,
    mut body: FileBody,
) -> Result<Accepted<Upload>> {
    let mut receiver = app.engine.catalogs.receive(&name, &file).await?;
    while let Some(bytes) = body.next().await? {
        receiver.write(&bytes).await?;
    }
    Ok(Accepted(app.working_on(app.engine.catalogs.received(&name, receiver, once).await?)))
}

async fn list_imports(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Upload>>> {
    let mut uploads = app.engine.catalogs.uploads(&name).await?;
    let before = paging.cursor()?.unwrap_or(i64::MAX);
    uploads.retain(|&(id, _)| id < before);
    Ok(Json(
        paging.page(uploads.into_iter().map(|(_, upload)| upload).collect(), |upload| upload.id.clone())?,
    ))
}

async fn get_import(State(app): State<App>, Path((name, id)): Address) -> Result<Json<Upload>> {
    Ok(Json(app.engine.catalogs.upload(&name, id).await?))
}

async fn set_import_settings(
    State(app): State<App>,
    Path((name, id)): Address,
    Json(settings): Json<Settings>,
) -> Result<Accepted<Upload>> {
    Ok(Accepted(app.working_on(app.engine.catalogs.resettle_upload(&name, id, settings).await?)))
}

async fn commit_import(
    State(app): State<App>,
    Who(caller): Who,
    Path((name, id)): Address,
) -> Result<Accepted<Upload>> {
    Ok(Accepted(app.working_on(app.engine.catalogs.commit_upload(&name, id, caller.author()).await?)))
}

async fn export_rejected_rows(State(app): State<App>, Path((name, id)): Address) -> Result<Download> {
    let stem = format!("{name}-rejected");
    Download::start(&stem, Format::Csv, async move |out| {
        Ok(app.engine.catalogs.export_rejected(&name, id, out).await?)
    })
    .await
}

async fn delete_import(State(app): State<App>, Path((name, id)): Address) -> Result<NoContent> {
    app.engine.catalogs.delete_upload(&name, id).await?;
    Ok(NoContent)
}
