//! The one shape of every error. What the caller can mend is told in full; a fault of the server goes
//! to the operator's log, and the caller gets no details of it.

use std::time::Duration;

use axum::{
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_store::{Error, Problem};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    message: String,
    problems: Vec<Problem>,
    retry_after: Option<Duration>,
}

/// An error's message, in its response's extensions, for routes that answer in another shape.
#[derive(Clone)]
pub(crate) struct Told(pub String);

#[derive(Serialize, JsonSchema)]
pub(super) struct ErrorBody {
    error: ErrorDetail,
}

#[derive(Serialize, JsonSchema)]
struct ErrorDetail {
    code: ErrorCode,
    /// What is wrong, and what to do, for a person to read.
    message: String,
    /// Each fault in a definition, with its place.
    problems: Vec<Problem>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ErrorCode {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    Conflict,
    TooLarge,
    UnsupportedMediaType,
    Invalid,
    RateLimited,
    Internal,
    Unavailable,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), problems: Vec::new(), retry_after: None }
    }

    pub fn rate_limited(message: impl Into<String>, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..Self::new(StatusCode::TOO_MANY_REQUESTS, message) }
    }

    pub fn with_problem(mut self, problem: Problem) -> Self {
        self.problems.push(problem);
        self
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("a request failed: {cause}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; its log has the cause")
    }

    fn code(&self) -> ErrorCode {
        match self.status.as_u16() {
            401 => ErrorCode::Unauthorized,
            403 => ErrorCode::Forbidden,
            404 => ErrorCode::NotFound,
            405 => ErrorCode::MethodNotAllowed,
            409 => ErrorCode::Conflict,
            413 => ErrorCode::TooLarge,
            415 => ErrorCode::UnsupportedMediaType,
            422 => ErrorCode::Invalid,
            429 => ErrorCode::RateLimited,
            424 | 503 => ErrorCode::Unavailable,
            500.. => ErrorCode::Internal,
            _ => ErrorCode::BadRequest,
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::NotFound(_) => Self::not_found(message),
            Error::Invalid(_) | Error::Secret(_) => Self::invalid(message),
            Error::Faults(faults) => Self {
                problems: faults.into_iter().map(|fault| fault.problem).collect(),
                ..Self::invalid(message)
            },
            Error::Conflict(_) => Self::new(StatusCode::CONFLICT, message),
            error if error.is_unstorable_text() => {
                Self::invalid("a name or an id cannot hold a NUL character")
            }
            error if error.is_in_doubt() => {
                tracing::warn!("a request failed: {message}");
                let doubt = "the database went away while this was being saved, so it may have taken effect";
                Self::new(StatusCode::SERVICE_UNAVAILABLE, doubt)
            }
            error if error.is_outage() || matches!(error, Error::Stopped(_)) => {
                tracing::warn!("a request failed: {message}");
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server cannot do this now; try again shortly")
            }
            _ => Self::internal(message),
        }
    }
}

impl From<errand_catalogs::Error> for ApiError {
    fn from(error: errand_catalogs::Error) -> Self {
        match error {
            errand_catalogs::Error::Store(error) => error.into(),
            file => Self::invalid(file.to_string()),
        }
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let told = axum::Extension(Told(self.message.clone()));
        let error = ErrorDetail { code: self.code(), message: self.message, problems: self.problems };
        let wait = self
            .retry_after
            .map(|wait| [(header::RETRY_AFTER, wait.as_millis().div_ceil(1000).max(1) as u64)]);
        (self.status, wait, told, axum::Json(ErrorBody { error })).into_response()
    }
}
