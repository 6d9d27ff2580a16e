//! The server itself: whether it is up, what it is doing, and its OpenAPI document.

use std::sync::LazyLock;

use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::live;
use crate::{
    App, ModelLoading,
    http::{Access, Json, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("Server", "The server's health, state and live updates.");
    routes.get("/status", Access::SignedIn, "Read the server's state", get_status);
    routes.get("/events", Access::SignedIn, "Hear of changes as they happen", live::stream_events);
    routes.get("/openapi.json", Access::Anyone, "Read this document", get_openapi);
    routes.under("");
    routes.get("/healthz", Access::Anyone, "Check that the server can reach its database", get_health);
}

#[derive(Serialize, JsonSchema)]
struct Status {
    version: &'static str,
    /// Whether this is the sample workspace.
    demo: bool,
    model: ModelLoading,
}

async fn get_status(State(app): State<App>) -> Json<Status> {
    let model = app.options.model_loading.borrow().clone();
    Json(Status { version: env!("CARGO_PKG_VERSION"), demo: app.options.demo, model })
}

async fn get_openapi() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(super::document);
    Json(&DOCUMENT)
}

#[derive(Serialize, JsonSchema)]
struct Health {
    ok: bool,
}

async fn get_health(State(app): State<App>) -> Result<Json<Health>> {
    errand_store::definitions::pulse(app.db()).await?;
    Ok(Json(Health { ok: true }))
}
