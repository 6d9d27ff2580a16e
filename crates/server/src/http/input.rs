//! What handlers take: axum's extractors, refusing in our error shape and described in OpenAPI.

use std::{future::poll_fn, pin::pin};

use axum::{
    body::{BodyDataStream, Bytes, HttpBody},
    extract::{self, FromRequest, FromRequestParts, Request, State},
    http::{HeaderMap, StatusCode, request::Parts},
};
use errand_access::Caller;
use errand_store::Once;
use futures_util::StreamExt;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{ApiError, Input, Json, Operation, Result, body};
use crate::guard::Who;

/// The most bytes in a JSON body.
pub(super) const LARGEST_BODY: usize = 10_000_000;
/// The same from someone with no key or session.
const LARGEST_FORM: usize = 64_000;
const LARGEST_FILE: u64 = 2_000_000_000;
const LONGEST_KEY: usize = 255;

impl<S> Input for State<S> {}
impl Input for HeaderMap {}

/// The parameters in a route's path, which the document takes from the path itself.
pub(crate) struct Path<T>(pub T);

impl<T> Input for Path<T> {}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0))
            .map_err(|_| ApiError::not_found(format!("there is nothing at {}", parts.uri.path())))
    }
}

/// A handler may take several. A parameter that none of them has is refused.
pub(crate) struct Query<T>(pub T);

impl<T: JsonSchema> Input for Query<T> {
    fn describe(operation: &mut Operation) {
        operation.query::<T>();
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = errand_intake::as_new(|| extract::Query::try_from_uri(&parts.uri));
        query.map(|query| Self(query.0)).map_err(|fault| ApiError::bad_request(fault.body_text()))
    }
}

impl<T: JsonSchema> Input for Json<T> {
    fn describe(operation: &mut Operation) {
        let schema = operation.input_schema::<T>();
        operation.body("application/json", schema);
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let is_known = parts.extensions.get::<Caller>().is_some();
        let bytes =
            body::read(body, if is_known { LARGEST_BODY } else { LARGEST_FORM }, "a JSON body").await?;
        body::check_json(&bytes)?;
        let mut read = pin!(axum::Json::from_request(Request::from_parts(parts, bytes.into()), state));
        let read = poll_fn(|context| errand_intake::as_new(|| read.as_mut().poll(context))).await;
        read.map(|read| Self(read.0)).map_err(|fault| ApiError::new(fault.status(), fault.body_text()))
    }
}

/// The `Idempotency-Key` header, bound to the caller and the address. Add the body with [`Once::of`].
pub(crate) struct Idempotency(pub Once);

impl Input for Idempotency {
    fn describe(operation: &mut Operation) {
        operation.parameter(json!({
            "name": "Idempotency-Key",
            "in": "header",
            "description": "Sent again within 24 hours, the same key and request start nothing new, and answer about \
                            the work that they started. With another request, the key is a conflict.",
            "schema": {"type": "string", "minLength": 1, "maxLength": LONGEST_KEY},
        }));
    }
}

impl<S: Sync> FromRequestParts<S> for Idempotency {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Some(key) = parts.headers.get("idempotency-key").cloned() else {
            return Ok(Self(Once::default()));
        };
        if !(1..=LONGEST_KEY).contains(&key.len()) {
            return Err(ApiError::bad_request(format!(
                "an Idempotency-Key has 1 to {LONGEST_KEY} characters"
            )));
        }
        let Who(caller) = Who::from_request_parts(parts, state).await?;
        Ok(Self(Once::new(&caller.id(), key.as_bytes(), &format!("{} {}", parts.method, parts.uri))))
    }
}

/// A file's bytes, as they come.
pub(crate) struct FileBody {
    chunks: BodyDataStream,
    bytes: u64,
}

impl Input for FileBody {
    fn describe(operation: &mut Operation) {
        operation.body("application/octet-stream", json!({"type": "string", "format": "binary"}));
    }
}

impl<S: Sync> FromRequest<S> for FileBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        check_file_size(request.body().size_hint().lower())?;
        Ok(Self { chunks: request.into_body().into_data_stream(), bytes: 0 })
    }
}

impl FileBody {
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let chunk = self.chunks.next().await.transpose();
        let chunk = chunk.map_err(body::cut_short)?;
        self.bytes += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        check_file_size(self.bytes).map(|()| chunk)
    }
}

fn check_file_size(bytes: u64) -> Result<()> {
    if bytes > LARGEST_FILE {
        let message = format!("a file holds at most {} GB", LARGEST_FILE / 1_000_000_000);
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    Ok(())
}
