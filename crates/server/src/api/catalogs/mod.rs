//! Catalogs and their items.

mod fields;
mod imports;

use axum::extract::State;
use errand_access::Scope::{CatalogsRead as Read, CatalogsWrite as Write};
use errand_catalogs::{
    Edit, NewItem,
    browse::{ItemPage, ItemQuery, Overview, ShownItem},
};

use crate::{
    App,
    http::{Created, Download, ExportFormat, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Catalogs",
        "Tables of items. A catalog's description, history and archiving are those of its definition.",
    );
    routes.get("/catalogs", Read, "List catalogs", list_catalogs);
    routes.get("/catalogs/{name}", Read, "Read a catalog's columns and fields", get_catalog);
    routes.get("/catalogs/{name}/export", Read, "Download a catalog", export_catalog);
    routes.get("/catalogs/{name}/items", Read, "List, search, filter and sort items", list_items);
    routes.post("/catalogs/{name}/items", Write, "Add an item", add_item);
    routes.get("/catalogs/{name}/items/{id}", Read, "Read an item", get_item);
    routes.patch("/catalogs/{name}/items/{id}", Write, "Edit an item's cells, or hand them back", edit_item);
    routes.delete("/catalogs/{name}/items/{id}", Write, "Delete an item", delete_item);
    imports::routes(routes);
    fields::routes(routes);
}

async fn list_catalogs(State(app): State<App>, Query(paging): Query<Paging>) -> Result<Json<Page<Overview>>> {
    let Page { items: names, next_cursor } =
        paging.slice(app.engine.catalogs.names().await?, String::clone)?;
    let mut items = Vec::new();
    for name in names {
        items.extend(errand_store::Error::unless_gone(app.engine.catalogs.overview(&name).await)?);
    }
    Ok(Json(Page { items, next_cursor }))
}

async fn get_catalog(State(app): State<App>, Path(name): Path<String>) -> Result<Json<Overview>> {
    Ok(Json(app.engine.catalogs.overview(&name).await?))
}

async fn export_catalog(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(ExportFormat { format }): Query<ExportFormat>,
) -> Result<Download> {
    let stem = name.clone();
    Download::start(&stem, format, async move |out| {
        Ok(app.engine.catalogs.export(&name, format, out).await.map(drop)?)
    })
    .await
}

async fn list_items(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(query): Query<ItemQuery>,
    Query(paging): Query<Paging>,
) -> Result<Json<ItemPage>> {
    Ok(Json(app.engine.catalogs.items(&name, query, paging.cursor()?, paging.limit()?).await?))
}

async fn get_item(
    State(app): State<App>,
    Path((name, id)): Path<(String, String)>,
) -> Result<Json<ShownItem>> {
    Ok(Json(app.engine.catalogs.item(&name, &id).await?))
}

async fn add_item(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(item): Json<NewItem>,
) -> Result<Created<ShownItem>> {
    Ok(Created(app.working_on(app.engine.catalogs.add(&name, item).await?)))
}

async fn edit_item(
    State(app): State<App>,
    Path((name, id)): Path<(String, String)>,
    Json(edit): Json<Edit>,
) -> Result<Json<ShownItem>> {
    Ok(Json(app.working_on(app.engine.catalogs.edit(&name, &id, edit).await?)))
}

async fn delete_item(State(app): State<App>, Path((name, id)): Path<(String, String)>) -> Result<NoContent> {
    app.engine.catalogs.delete(&name, &id).await?;
    Ok(NoContent)
}
