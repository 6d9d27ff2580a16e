//! What handlers give.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Operation, Output, Result};

macro_rules! json_answers {
    ($($(#[$doc:meta])* $name:ident = $status:ident;)*) => {$(
        $(#[$doc])*
        pub(crate) struct $name<T>(pub T);

        impl<T: Serialize> IntoResponse for $name<T> {
            fn into_response(self) -> Response {
                (StatusCode::$status, axum::Json(self.0)).into_response()
            }
        }

        impl<T: JsonSchema> Output for $name<T> {
            fn describe(operation: &mut Operation) {
                let schema = operation.output_schema::<T>();
                operation.answer(StatusCode::$status, Some(("application/json", schema)));
            }
        }
    )*};
}

json_answers! {
    /// A request's body too.
    Json = OK;
    Created = CREATED;
    /// The work goes on after the answer.
    Accepted = ACCEPTED;
}

pub(crate) struct NoContent;

impl IntoResponse for NoContent {
    fn into_response(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

impl Output for NoContent {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::NO_CONTENT, None);
    }
}

impl<T: Output, E> Output for Result<T, E> {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
    }
}

/// An answer with headers before it.
impl<Headers, T: Output> Output for (Headers, T) {
    fn describe(operation: &mut Operation) {
        T::describe(operation);
    }
}
