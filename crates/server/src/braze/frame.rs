//! What all of Braze's routes share: the size of a body, a key inside it, rate headers and the shape of answers.

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    App, console,
    guard::Allowance,
    http::{ApiError, Told, body},
};

const LARGEST_BODY: usize = 4 << 20;

#[derive(Serialize, JsonSchema)]
pub(crate) struct BrazeError {
    /// What is wrong.
    pub(super) message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) errors: Vec<CatalogFault>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub(super) struct CatalogFault {
    id: &'static str,
    message: String,
    /// Always empty, as are their values: the message names the place.
    parameters: Vec<String>,
    parameter_values: Vec<String>,
}

impl CatalogFault {
    pub fn new(id: &'static str, message: String) -> Self {
        Self { id, message, parameters: Vec::new(), parameter_values: Vec::new() }
    }
}

/// An answer's `message` when nothing is fatal.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(super) enum Message {
    #[default]
    Success,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "BrazeDone")]
pub(super) struct Done {
    pub message: Message,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Fault>,
}

/// One object of a request that was left out, or part of one.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeFault")]
pub(super) struct Fault {
    #[serde(rename = "type")]
    pub reason: String,
    pub input_array: &'static str,
    pub index: usize,
}

/// Refuses a list that is longer than `most`.
pub(super) fn at_most(most: usize, count: usize, what: &str) -> Result<(), ApiError> {
    if count > most {
        return Err(ApiError::bad_request(format!(
            "a request holds at most {most} {what}; this one has {count}"
        )));
    }
    Ok(())
}

pub(crate) async fn frame(State(app): State<App>, request: Request, next: Next) -> Response {
    // The console has pages under `/catalogs` too.
    if console::is_visit(request.method(), request.headers()) {
        return console::file(State(app), Method::GET, request.uri().clone()).await.into_response();
    }
    let mut response = match with_key(request).await {
        Ok(request) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    if let Some(Told(message)) = response.extensions_mut().remove() {
        *response.body_mut() =
            axum::Json(BrazeError { message, errors: Vec::new() }).into_response().into_body();
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    if response.status() == StatusCode::UNPROCESSABLE_ENTITY {
        *response.status_mut() = StatusCode::BAD_REQUEST;
    }
    let spent = (response.status() == StatusCode::TOO_MANY_REQUESTS).then_some(Allowance(0));
    if let Some(Allowance(remaining)) = response.extensions_mut().remove().or(spent) {
        let headers = response.headers_mut();
        headers.insert("x-ratelimit-limit", app.options.guard.rate_limit.get().into());
        headers.insert("x-ratelimit-remaining", remaining.into());
        headers.insert("x-ratelimit-reset", (jiff::Timestamp::now().as_second() + 1).into());
    }
    response
}

/// Older clients send their key in the body.
async fn with_key(request: Request) -> Result<Request, ApiError> {
    #[derive(Deserialize)]
    struct Keyed {
        api_key: String,
    }
    let (mut parts, body) = request.into_parts();
    let bytes = body::read(body, LARGEST_BODY, "a body").await?;
    if !parts.headers.contains_key(header::AUTHORIZATION)
        && let Ok(Keyed { api_key }) = serde_json::from_slice(&bytes)
        && let Ok(bearer) = HeaderValue::try_from(format!("Bearer {api_key}"))
    {
        parts.headers.insert(header::AUTHORIZATION, bearer);
    }
    Ok(Request::from_parts(parts, Body::from(bytes)))
}
