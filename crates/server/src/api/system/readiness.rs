//! Whether a load balancer should send this node requests.

use std::time::Duration;

use axum::{extract::State, http::StatusCode};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    App,
    http::{ApiError, Json, Result},
};

const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, JsonSchema)]
pub(super) struct Readiness {
    ok: bool,
}

/// Anyone may ask, so the answer names the part at fault and leaves its error to the log.
pub(super) async fn get_readiness(State(app): State<App>) -> Result<Json<Readiness>> {
    let unready = |why| Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why));
    let probe = tokio::select! {
        biased;
        () = app.closing.cancelled() => return unready("this node is shutting down"),
        probe = tokio::time::timeout(PATIENCE, app.db().probe_write()) => probe,
    };
    match probe {
        Err(_) => unready("the database does not answer"),
        Ok(Err(error)) => {
            tracing::warn!("this node is not ready: {error}");
            unready("the database cannot be reached or written")
        }
        Ok(Ok(())) if !app.worker.is_working() => unready("this node holds no lease"),
        Ok(Ok(())) => Ok(Json(Readiness { ok: true })),
    }
}
