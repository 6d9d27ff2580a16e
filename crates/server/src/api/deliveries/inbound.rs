//! Providers' signed webhooks.

use axum::{
    body::{Bytes, to_bytes},
    extract::{FromRequest, Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_deliveries::Signed;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{
    App,
    http::{Access, ApiError, Input, Operation, Output, Path, Query, Result, Routes},
};

const LARGEST_FORM: usize = 100_000;

pub(super) fn routes(routes: &mut Routes) {
    let about = "Take Twilio's report on a message, or a message from a person";
    routes.post_unaudited("/channels/{inbound_id}", Access::Anyone, about, receive_webhook);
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
    Posted { path, signature, body }: Posted,
) -> Result<Twiml> {
    let about = delivery.as_deref().zip(attempt);
    let request = Signed { inbound_id: &inbound_id, path: &path, about, signature: &signature, body: &body };
    let answer = app.engine.post.receive(request).await?.map(Twiml).ok_or_else(|| {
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
    signature: String,
    body: Bytes,
}

impl Input for Posted {
    fn describe(operation: &mut Operation) {
        let text = json!({"type": "string"});
        operation.parameter(
            json!({"name": "X-Twilio-Signature", "in": "header", "required": true, "schema": text}),
        );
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
        let too_large = |_| {
            ApiError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a form holds at most {} KB", LARGEST_FORM / 1000),
            )
        };
        let signature = parts.headers.get("x-twilio-signature").and_then(|value| value.to_str().ok());
        Ok(Self {
            path: parts.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            signature: signature.unwrap_or_default().to_owned(),
            body: to_bytes(body, LARGEST_FORM).await.map_err(too_large)?,
        })
    }
}

struct Twiml(String);

impl IntoResponse for Twiml {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "text/xml")], self.0).into_response()
    }
}

impl Output for Twiml {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::OK, Some(("text/xml", json!({"type": "string"}))));
    }
}
