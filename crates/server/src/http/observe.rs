//! Counts and logs each request by its route's pattern. A path or a query may name a person, or hold a token.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::Response,
};

use crate::App;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/// The console's files, addresses that lead nowhere, and methods that a caller made up.
const OTHER: &str = "(other)";
/// Machines ask for these every few seconds.
pub(crate) const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

pub(crate) async fn observe(State(app): State<App>, request: Request, next: Next) -> Response {
    let method = METHODS.into_iter().find(|known| request.method().as_str() == *known).unwrap_or(OTHER);
    let (matched, start) = (request.extensions().get::<MatchedPath>().cloned(), Instant::now());
    let response = next.run(request).await;
    let (route, status) = (matched.as_ref().map_or(OTHER, MatchedPath::as_str), response.status());
    let took = start.elapsed();
    app.engine.runner.metrics.request_answered(method, route, status.as_str(), took);
    if !(status.is_success() && PROBES.contains(&route)) {
        let (status, ms) = (status.as_u16(), took.as_micros() as f64 / 1000.0);
        tracing::info!(target: "errand::requests", method, route, status, ms, "a request was answered");
    }
    response
}
