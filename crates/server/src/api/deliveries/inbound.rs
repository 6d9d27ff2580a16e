//! Providers' signed webhooks.

use axum::{
    body::Bytes,
    extract::{FromRequest, Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_conversations::Started;
use errand_deliveries::Signed;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    App,
    http::{
        Accepted, Access, ApiError, Input, NoContent, Operation, Output, Path, Query, Result, Routes, body,
    },
};

const LARGEST_FORM: usize = 100_000;
const IDENTITY_HEADERS: [&str; 3] = ["webhook-id", "webhook-timestamp", "webhook-signature"];

pub(super) fn routes(routes: &mut Routes) {
    let about = "Take a report or a message from Twilio, or a message for a channel identity";
    routes.post_unaudited("/channels/{inbound_id}", Access::Anyone, about, receive_webhook);
    // The address that is set in Twilio may have a query of its owner's, which is signed with the rest.
    routes.take_any_query();
}

/// Errand puts these in the callback of each message that it sends.
#[derive(Deserialize, JsonSchema)]
struct About {
    delivery: Option<String>,
    attempt: Option<i64>,
}

async fn receive_webhook(
    State(app): State<App>,
    Path(inbound_id): Path<String>,
    Query(About { delivery, attempt }): Query<About>,
    Posted { path, headers, body }: Posted,
) -> Result<Receipt> {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (conversations, signature) = (&app.engine.conversations, header("x-twilio-signature"));
    if signature.is_empty() && conversations.listens_at(&inbound_id).await? {
        let [id, timestamp, signature] = IDENTITY_HEADERS.map(header);
        body::check_json(&body)?;
        let signed = errand_conversations::Signed { id, timestamp, signature, body: &body };
        let started = conversations.receive(&app.worker, &inbound_id, signed).await?;
        return Ok(started.map_err(ApiError::forbidden)?.map_or(Receipt::Ignored, Receipt::Started));
    }
    let about = delivery.as_deref().zip(attempt);
    let request = Signed { inbound_id: &inbound_id, path: &path, about, signature, body: &body };
    let answer = app.engine.post.receive(request, &**conversations).await?.map(Receipt::Twiml).ok_or_else(|| {
        ApiError::forbidden(format!(
            "X-Twilio-Signature does not hold for {}{path}; check the channel's auth_token and the server's --public-url",
            app.url()
        ))
    })?;
    app.worker.wake();
    Ok(answer)
}

/// A request exactly as it was signed.
struct Posted {
    path: String,
    headers: HeaderMap,
    body: Bytes,
}

impl Input for Posted {
    fn describe(operation: &mut Operation) {
        let text = json!({"type": "string"});
        for name in ["X-Twilio-Signature"].into_iter().chain(IDENTITY_HEADERS) {
            operation.parameter(json!({"name": name, "in": "header", "schema": text}));
        }
        operation.body("application/json", json!({}));
        operation.body(
            "application/x-www-form-urlencoded",
            json!({"type": "object", "additionalProperties": text}),
        );
    }
}

impl<S: Sync> FromRequest<S> for Posted {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let body = body::read(body, LARGEST_FORM, "a webhook").await?;
        Ok(Self {
            path: parts.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            headers: parts.headers,
            body,
        })
    }
}

enum Receipt {
    Twiml(String),
    Started(Started),
    /// An identity's mapping found no text in it.
    Ignored,
}

impl IntoResponse for Receipt {
    fn into_response(self) -> Response {
        match self {
            Self::Twiml(text) => ([(header::CONTENT_TYPE, "text/xml")], text).into_response(),
            Self::Started(started) => Accepted(started).into_response(),
            Self::Ignored => NoContent.into_response(),
        }
    }
}

impl Output for Receipt {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::OK, Some(("text/xml", json!({"type": "string"}))));
        Accepted::<Started>::describe(operation);
        NoContent::describe(operation);
    }
}
