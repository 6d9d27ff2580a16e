//! Alerts, and the event streams' state. The alert rules and the streams themselves are definitions.

use axum::extract::State;
use errand_access::Scope;
use errand_alerts::{Alert, AlertFilter};
use errand_streams::StreamStatus;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    App,
    guard::Who,
    http::{Json, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{DefinitionsWrite, RunsRead, SettingsWrite};
    routes.section("Alerts", "What needs someone's attention, and what has.");
    routes.get("/alerts", RunsRead, "List alerts, newest first", list_alerts);
    routes.post("/alerts/{id}/acknowledge", DefinitionsWrite, "Acknowledge an alert", acknowledge_alert);
    routes.post("/alerts/test", SettingsWrite, "Send a test to the alerts' webhook", test_alerts);

    routes.section("Event streams", "Run and message events, posted in batches to a webhook.");
    routes.get(
        "/event-streams",
        RunsRead,
        "List the published streams, with their backlogs",
        list_event_streams,
    );
    routes.post(
        "/event-streams/{name}/test",
        SettingsWrite,
        "Send a test event to a stream",
        test_event_stream,
    );
}

#[derive(Serialize, JsonSchema)]
struct WebhookTest {
    /// Null if the receiver took it.
    error: Option<String>,
}

async fn list_alerts(
    State(app): State<App>,
    Query(filter): Query<AlertFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Alert>>> {
    let found = errand_alerts::list(app.db(), &filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, |alert| alert.id)?))
}

async fn acknowledge_alert(
    State(app): State<App>,
    Who(caller): Who,
    Path(id): Path<i64>,
) -> Result<Json<Alert>> {
    Ok(Json(errand_alerts::acknowledge(app.db(), id, caller.author()).await?))
}

async fn test_alerts(State(app): State<App>) -> Result<Json<WebhookTest>> {
    Ok(Json(WebhookTest { error: app.engine.alerts.test().await? }))
}

async fn list_event_streams(
    State(app): State<App>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<StreamStatus>>> {
    Ok(Json(paging.slice(errand_streams::statuses(app.db()).await?, |stream| stream.name.clone())?))
}

async fn test_event_stream(State(app): State<App>, Path(name): Path<String>) -> Result<Json<WebhookTest>> {
    Ok(Json(WebhookTest { error: app.engine.streams.test(&name).await? }))
}
