//! API keys.

use axum::extract::State;
use errand_access::{
    Scope::AccessAdmin,
    keys::{self, ApiKey, CreatedKey, NewKey},
};

use crate::{
    App,
    guard::Who,
    http::{Created, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("API keys", "Keys for programs. A new key has at most the scopes of whoever makes it.");
    routes.get("/keys", AccessAdmin, "List API keys", list_keys);
    routes.post_unaudited("/keys", AccessAdmin, "Create an API key", create_key);
    routes.delete_unaudited("/keys/{id}", AccessAdmin, "Revoke an API key", revoke_key);
}

async fn list_keys(State(app): State<App>, Query(paging): Query<Paging>) -> Result<Json<Page<ApiKey>>> {
    Ok(Json(paging.slice(keys::list(app.db()).await?, |key| key.id)?))
}

async fn create_key(
    State(app): State<App>,
    Who(caller): Who,
    Json(new): Json<NewKey>,
) -> Result<Created<CreatedKey>> {
    Ok(Created(keys::create(app.db(), &caller, &new).await?))
}

async fn revoke_key(State(app): State<App>, Who(caller): Who, Path(id): Path<i64>) -> Result<NoContent> {
    keys::revoke(app.db(), &caller, id).await?;
    Ok(NoContent)
}
