//! Deliveries, the addresses that get none, and the channels that they go through.

mod feed;
mod inbound;
mod links;

use axum::extract::State;
use errand_access::Scope;
use errand_deliveries::{
    ChannelStatus,
    log::{Delivery, DeliveryDetail, DeliveryFilter},
    suppressions::Suppression,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    App,
    http::{Accepted, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{PeopleRead as Read, PeopleWrite as Write};
    routes.section(
        "Deliveries",
        "Every message to a person, what became of it, and the channels that carry them.",
    );
    routes.get("/deliveries", Read, "List deliveries, newest first", list_deliveries);
    routes.get("/deliveries/{id}", Read, "Read a delivery, with what it said", get_delivery);
    routes.post("/deliveries/{id}/retry", Write, "Send an unknown or failed delivery again", retry_delivery);
    routes.post("/deliveries/{id}/dismiss", Write, "Dismiss an unknown delivery", dismiss_delivery);
    routes.get("/suppressions", Read, "List the addresses that nothing is sent to", list_suppressions);
    routes.delete("/suppressions/{id}", Write, "Lift a suppression", lift_suppression);
    routes.get("/channels", Scope::DefinitionsRead, "List the published channels", list_channels);
    routes.post("/channels/{name}/test", Scope::SettingsWrite, "Send a test through a channel", test_channel);
    feed::routes(routes);

    routes.under("");
    routes.section(
        "Recipients",
        "What a message's reader, their app and their provider call, at the root. Each is signed, and takes no key.",
    );
    links::routes(routes);
    inbound::routes(routes);
    feed::signed_routes(routes);
    routes.under("/api/v1");
}

async fn list_deliveries(
    State(app): State<App>,
    Query(filter): Query<DeliveryFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Delivery>>> {
    let found = app.engine.post.list(&filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, |delivery| delivery.place)?))
}

async fn get_delivery(State(app): State<App>, Path(id): Path<String>) -> Result<Json<DeliveryDetail>> {
    Ok(Json(app.engine.post.get(&id).await?))
}

async fn retry_delivery(State(app): State<App>, Path(id): Path<String>) -> Result<Accepted<DeliveryDetail>> {
    app.engine.post.retry(&id).await?;
    app.worker.wake();
    Ok(Accepted(app.engine.post.get(&id).await?))
}

async fn dismiss_delivery(State(app): State<App>, Path(id): Path<String>) -> Result<Json<DeliveryDetail>> {
    app.engine.post.dismiss(&id).await?;
    Ok(Json(app.engine.post.get(&id).await?))
}

#[derive(Deserialize, JsonSchema)]
struct SuppressionFilter {
    /// A whole email address or phone number.
    address: Option<String>,
}

async fn list_suppressions(
    State(app): State<App>,
    Query(SuppressionFilter { address }): Query<SuppressionFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Suppression>>> {
    let found =
        app.engine.post.suppressions(address.as_deref(), paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, Suppression::place)?))
}

async fn lift_suppression(State(app): State<App>, Path(id): Path<String>) -> Result<NoContent> {
    app.engine.post.lift(&id).await?;
    Ok(NoContent)
}

async fn list_channels(
    State(app): State<App>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ChannelStatus>>> {
    Ok(Json(paging.slice(app.engine.post.channels().await?, |channel| channel.name.clone())?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChannelTest {
    /// An email address, a phone number or a push token. A webhook needs none.
    #[serde(default)]
    address: String,
}

#[derive(Serialize, JsonSchema)]
struct ChannelTestResult {
    state: errand_deliveries::State,
    reason: Option<String>,
}

async fn test_channel(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(test): Json<ChannelTest>,
) -> Result<Json<ChannelTestResult>> {
    let (state, reason) = app.engine.post.test_channel(&name, &test.address).await?;
    Ok(Json(ChannelTestResult { state, reason }))
}
