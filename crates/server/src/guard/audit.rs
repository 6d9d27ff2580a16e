//! The audit entry of each changing route: who, the route's summary, and the names in its path.

use std::convert::Infallible;

use axum::{
    http::request::Parts,
    response::{IntoResponseParts, Response, ResponseParts},
};
use errand_access::{Caller, audit};
use percent_encoding::percent_decode_str;

use crate::{
    App,
    http::{ApiError, Result, Route},
};

/// What a handler can add to its entry, by answering `(Audit::…, answer)`.
#[derive(Clone)]
pub(crate) enum Audit {
    /// Names and numbers, such as `version 3`. Never a secret, nor customers' data.
    Detail(String),
    /// Nothing changed, as in a dry run.
    Nothing,
}

impl IntoResponseParts for Audit {
    type Error = Infallible;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, Infallible> {
        parts.extensions_mut().insert(self);
        Ok(parts)
    }
}

pub(super) struct Pending {
    app: App,
    caller: Caller,
    action: &'static str,
    target: String,
}

impl Pending {
    pub fn new(app: &App, route: &Route, caller: &Caller, parts: &Parts) -> Self {
        let target = target(&route.path, parts.uri.path());
        Self { app: app.clone(), caller: caller.clone(), action: route.summary, target }
    }

    /// On a task of its own, so that hanging up after the change does not keep it out of the log.
    pub async fn watch(self, answer: impl Future<Output = Response> + Send + 'static) -> Result<Response> {
        let Self { app, caller, action, target } = self;
        let task = tokio::spawn(async move {
            let mut response = answer.await;
            let detail = match response.extensions_mut().remove() {
                _ if !response.status().is_success() => return response,
                Some(Audit::Nothing) => return response,
                Some(Audit::Detail(detail)) => detail,
                None => String::new(),
            };
            // The change stands, so the caller is not told that it failed.
            if let Err(error) = audit::record(app.db(), &caller, action, &target, &detail).await {
                tracing::error!(
                    "not in the audit log: {}: {action}: {target} {detail}: {error}",
                    caller.id()
                );
            }
            response
        });
        task.await.map_err(ApiError::internal)
    }
}

/// The path's parameters, up to any catalog item: an item's id may be a customer's address.
fn target(pattern: &str, path: &str) -> String {
    let parts = pattern.split('/').zip(path.split('/')).take_while(|&(pattern, _)| pattern != "items");
    let names = parts.filter(|(pattern, _)| pattern.starts_with('{'));
    names.map(|(_, name)| percent_decode_str(name).decode_utf8_lossy()).collect::<Vec<_>>().join("/")
}
