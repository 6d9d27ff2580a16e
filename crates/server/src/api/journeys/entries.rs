//! The people in journeys.

use axum::extract::State;
use errand_access::Scope::{PeopleRead as Read, PeopleWrite as Write};
use errand_journeys::{
    EntryId, Recipient,
    results::{EntryDetail, EntryFilter, EntrySummary},
};
use errand_people::{People, Profile, ProfileId};
use errand_store::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    App,
    guard::Who,
    http::{ApiError, Created, Idempotency, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.get("/journeys/{name}/entries", Read, "List a journey's entries, newest first", list_entries);
    routes.post_unaudited("/journeys/{name}/entries", Write, "Put a person into a journey", create_entry);
    routes.get(
        "/journeys/{name}/entries/{id}",
        Read,
        "Read one person's path, with the reason for each turn",
        get_entry,
    );
    routes.delete("/journeys/{name}/entries/{id}", Write, "Take a person out of a journey", end_entry);
    routes.get("/entries", Read, "List entries of all journeys, newest first", list_all_entries);
}

async fn page(
    app: &App,
    journey: Option<&str>,
    filter: &EntryFilter,
    paging: &Paging,
) -> Result<Json<Page<EntrySummary>>> {
    let entries = app.engine.journeys.entries(journey, filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(entries, |entry| entry.id)?))
}

async fn list_entries(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(filter): Query<EntryFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<EntrySummary>>> {
    page(&app, Some(&name), &filter, &paging).await
}

async fn list_all_entries(
    State(app): State<App>,
    Query(filter): Query<EntryFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<EntrySummary>>> {
    page(&app, None, &filter, &paging).await
}

/// Names the person by one of `profile` and `external_id`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewEntry {
    profile: Option<ProfileId>,
    external_id: Option<String>,
    #[serde(default)]
    context: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct Entered {
    id: EntryId,
}

async fn create_entry(
    State(app): State<App>,
    Path(name): Path<String>,
    Idempotency(once): Idempotency,
    Json(new): Json<NewEntry>,
) -> Result<Created<Entered>> {
    let (once, mut conn) = (once.of(&new)?, app.db().reader().acquire().await.map_err(Error::from)?);
    let profile = match (new.profile, new.external_id) {
        (Some(id), None) => Profile::load(&mut conn, id).await?.id,
        (None, Some(id)) => {
            let who = errand_people::Who::External { id, create: false };
            People::find(&mut conn, &who).await?.ok_or_else(|| ApiError::not_found(who.unknown()))?
        }
        _ => return Err(ApiError::bad_request("give one of profile and external_id")),
    };
    drop(conn);
    let id = app.engine.journeys.enter_once(&name, Recipient { profile, context: new.context }, once).await?;
    app.worker.wake();
    Ok(Created(Entered { id }))
}

async fn get_entry(
    State(app): State<App>,
    Path((name, id)): Path<(String, EntryId)>,
) -> Result<Json<EntryDetail>> {
    Ok(Json(app.engine.journeys.entry(&name, id).await?))
}

async fn end_entry(
    State(app): State<App>,
    Who(caller): Who,
    Path((name, id)): Path<(String, EntryId)>,
) -> Result<NoContent> {
    app.engine.journeys.take_out(&name, id, caller.author()).await?;
    Ok(NoContent)
}
