//! Knowledge sources: their sync, their documents, and search.

use axum::extract::State;
use errand_access::Scope::{CatalogsRead as Read, CatalogsWrite as Write};
use errand_knowledge::{
    Found, Search, Status,
    documents::{Document, check_size},
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    App,
    guard::Who,
    http::{Accepted, Created, FileBody, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Knowledge",
        "What agents search. A source itself is a definition of the kind `knowledge_source`.",
    );
    routes.get("/knowledge", Read, "List knowledge sources, with their sync", list_sources);
    routes.get("/knowledge/{name}", Read, "Read how far a source is in sync", get_source);
    routes.post_unaudited("/knowledge/{name}/search", Read, "Search a source", search_source);
    routes.post("/knowledge/{name}/rebuild", Write, "Embed everything in a source anew", rebuild_source);
    routes.get("/knowledge/{name}/documents", Read, "List a source's documents", list_documents);
    routes.post(
        "/knowledge/{name}/documents",
        Write,
        "Add or replace a Markdown, text, HTML or PDF document",
        add_document,
    );
    routes.delete(
        "/knowledge/{name}/documents/{id}",
        Write,
        "Delete a document, by its name",
        delete_document,
    );
}

async fn list_sources(State(app): State<App>, Query(paging): Query<Paging>) -> Result<Json<Page<Status>>> {
    let Page { items: names, next_cursor } =
        paging.slice(app.engine.knowledge.names().await?, String::clone)?;
    let mut items = Vec::new();
    for name in names {
        items.extend(errand_store::Error::unless_gone(app.engine.knowledge.status(&name).await)?);
    }
    Ok(Json(Page { items, next_cursor }))
}

async fn get_source(State(app): State<App>, Path(name): Path<String>) -> Result<Json<Status>> {
    Ok(Json(app.engine.knowledge.status(&name).await?))
}

async fn search_source(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(search): Json<Search>,
) -> Result<Json<Found>> {
    Ok(Json(app.engine.knowledge.search(&name, search).await?))
}

async fn rebuild_source(State(app): State<App>, Path(name): Path<String>) -> Result<Accepted<Status>> {
    app.engine.knowledge.rebuild(&name).await?;
    Ok(Accepted(app.working_on(app.engine.knowledge.status(&name).await?)))
}

async fn list_documents(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Document>>> {
    Ok(Json(paging.slice(app.engine.knowledge.documents(&name).await?, |document| document.name.clone())?))
}

#[derive(Deserialize, JsonSchema)]
struct DocumentName {
    /// The file's name, such as `returns.md`. Its ending says how it is read.
    file: String,
}

async fn add_document(
    State(app): State<App>,
    Who(caller): Who,
    Path(name): Path<String>,
    Query(DocumentName { file }): Query<DocumentName>,
    mut body: FileBody,
) -> Result<Created<Document>> {
    let mut bytes = Vec::new();
    while let Some(more) = body.next().await? {
        bytes.extend_from_slice(&more);
        check_size(&file, bytes.len())?;
    }
    Ok(Created(
        app.working_on(app.engine.knowledge.add_document(&name, &file, bytes, caller.author()).await?),
    ))
}

async fn delete_document(
    State(app): State<App>,
    Path((name, id)): Path<(String, String)>,
) -> Result<NoContent> {
    app.engine.knowledge.delete_document(&name, &id).await?;
    Ok(app.working_on(NoContent))
}
