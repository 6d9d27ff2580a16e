//! The audit log.

use axum::extract::State;
use errand_access::{
    Scope::AccessAdmin,
    audit::{self, Entry, Facets, Filter},
};

use crate::{
    App,
    http::{Json, Page, Paging, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("Audit log", "Who changed what, and when.");
    routes.get("/audit", AccessAdmin, "List changes, newest first", list_audit);
    routes.get("/audit/facets", AccessAdmin, "List the actors and actions in the log", get_audit_facets);
}

async fn list_audit(
    State(app): State<App>,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Entry>>> {
    let entries = audit::list(app.db(), &filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(entries, |entry| entry.id)?))
}

async fn get_audit_facets(State(app): State<App>) -> Result<Json<Facets>> {
    Ok(Json(audit::facets(app.db()).await?))
}
