//! Whether a load balancer should send this node requests.

use std::time::{Duration, Instant};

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
    let probed = tokio::select! {
        biased;
        () = app.closing.cancelled() => return unready("this node is shutting down"),
        probed = tokio::time::timeout(PATIENCE, probe(&app)) => probed,
    };
    match probed {
        Err(_) => unready("the database does not answer"),
        Ok(Err(error)) => {
            tracing::warn!("this node is not ready: {error}");
            unready("the database cannot be reached or written")
        }
        Ok(Ok(())) if !app.worker.is_working() => unready("this node holds no lease"),
        Ok(Ok(())) => Ok(Json(Readiness { ok: true })),
    }
}

/// Those who ask together share a probe, so that a crowd of them takes one place in line for the database.
async fn probe(app: &App) -> errand_store::Result<()> {
    let asked = Some(Instant::now());
    let mut probed = app.probed.lock().await;
    if *probed < asked {
        app.db().probe_write().await?;
        *probed = Some(Instant::now());
    }
    Ok(())
}
