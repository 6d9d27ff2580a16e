//! MCP's streamable HTTP transport, without sessions, so that any node can answer.

use std::sync::Arc;

use axum::{
    body::{Body, to_bytes},
    extract::{FromRequest, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use errand_access::Scope;
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService,
    streamable_http_server::session::never::NeverSessionManager,
};
use serde_json::json;

use crate::{
    App,
    guard::{self, Who},
    http::{ApiError, Input, Operation, Output, Result, Routes, body},
    mcp::Agents,
};

const LARGEST_MESSAGE: usize = 4 << 20;
const LONGEST_REFUSAL: usize = 100_000;

pub(super) fn routes(routes: &mut Routes) {
    routes.section("MCP", "Published agents as tools, for any client of the Model Context Protocol.");
    routes.post_unaudited(
        "/mcp",
        Scope::RunsStart,
        "Take a message of MCP's streamable HTTP transport",
        answer_mcp,
    );
}

/// A JSON-RPC message, or the answer to one.
struct Rpc<T>(T);

impl Input for Rpc<Request> {
    fn describe(operation: &mut Operation) {
        operation.body("application/json", json!({"type": "object", "additionalProperties": true}));
    }
}

impl<S: Sync> FromRequest<S> for Rpc<Request> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let bytes = body::read(body, LARGEST_MESSAGE, "a message of MCP").await?;
        body::check_json(&bytes)?;
        Ok(Self(Request::from_parts(parts, bytes.into())))
    }
}

impl Output for Rpc<Response> {
    fn describe(operation: &mut Operation) {
        // The protocol gives some of its errors a status too.
        for status in [StatusCode::OK, StatusCode::BAD_REQUEST, StatusCode::NOT_FOUND] {
            operation.answer(
                status,
                Some(("application/json", json!({"type": "object", "additionalProperties": true}))),
            );
        }
        operation.answer(StatusCode::ACCEPTED, None);
    }
}

impl IntoResponse for Rpc<Response> {
    fn into_response(self) -> Response {
        self.0
    }
}

async fn answer_mcp(
    State(app): State<App>,
    Who(caller): Who,
    Rpc(request): Rpc<Request>,
) -> Result<Rpc<Response>> {
    // The guard has checked a key, which no page that rebinds a name has.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let config = config.with_legacy_session_mode(false).with_json_response(true);
    let mandate = guard::mandate(&caller);
    let agents = move || Ok(Agents { workplace: app.clone(), mandate: mandate.clone() });
    let service = StreamableHttpService::new(agents, Arc::new(NeverSessionManager::default()), config);
    let response = service.handle(request).await.map(Body::new);

    let status = response.status();
    if status.is_success()
        || response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json")
    {
        return Ok(Rpc(response));
    }
    let said = to_bytes(response.into_body(), LONGEST_REFUSAL).await.unwrap_or_default();
    Err(ApiError::new(status, String::from_utf8_lossy(&said)))
}
