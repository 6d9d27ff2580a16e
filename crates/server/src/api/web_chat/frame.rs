//! What all of the web chat's routes share: the channel, which sites may call, and who the visitor is.

use std::{collections::HashMap, net::IpAddr};

use axum::{
    body::Body,
    extract::{FromRequestParts, Request, State},
    http::{HeaderName, HeaderValue, Method, StatusCode, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use errand_conversations::chat::{Visitor, WebCustomer};
use errand_visitors::{Session, WebChannel};
use serde_json::json;

use crate::{
    App, guard,
    http::{ApiError, Input, Operation, Path, Result, body},
};

/// The longest message fits, with every character escaped.
const LARGEST_BODY: usize = 64_000;
const SESSION: &str = "X-Errand-Session";
const PREFLIGHT: [(HeaderName, &str); 3] = [
    (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE"),
    (header::ACCESS_CONTROL_ALLOW_HEADERS, "Content-Type, X-Errand-Session"),
    (header::ACCESS_CONTROL_MAX_AGE, "7200"),
];

/// Another site's page is refused before anything is done for it, and not only kept from reading the answer.
pub(crate) async fn frame(
    State(app): State<App>,
    Path(path): Path<HashMap<String, String>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let channel = app.engine.visitors.channel(path.get("channel").map_or("", String::as_str)).await?;
    let (mut parts, body) = request.into_parts();
    let origin = parts.headers.get(header::ORIGIN).cloned();
    if let Some(origin) = origin.as_ref().map(|origin| String::from_utf8_lossy(origin.as_bytes()))
        && !channel.spec.origins.iter().any(|listed| *listed == origin)
        && !guard::is_own_origin(&app, &parts, &origin)
    {
        return Err(ApiError::forbidden(format!("{origin} is not among this channel's origins")));
    }

    let mut response = if parts.method == Method::OPTIONS && origin.is_some() {
        (StatusCode::NO_CONTENT, PREFLIGHT).into_response()
    } else {
        match body::read(body, LARGEST_BODY, "a request to a web chat").await {
            Ok(body) => {
                let client = guard::address_of(&app, &parts);
                parts.extensions.insert(Site { channel, client });
                next.run(Request::from_parts(parts, Body::from(body))).await
            }
            Err(refusal) => refusal.into_response(),
        }
    };
    if let Some(origin) = origin {
        let headers = response.headers_mut();
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::VARY, HeaderValue::from_static("Origin"));
    }
    Ok(response)
}

/// The channel that was called, and from where.
#[derive(Clone)]
pub(super) struct Site {
    pub channel: WebChannel,
    pub client: IpAddr,
}

impl Input for Site {}

impl FromRequestParts<App> for Site {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        parts.extensions.remove().ok_or_else(|| ApiError::internal("a web chat's route is outside its frame"))
    }
}

/// The secret of a session, unchecked.
pub(super) struct Presented(pub Option<String>);

impl Presented {
    fn describe_as(operation: &mut Operation, required: bool) {
        operation.parameter(json!({
            "name": SESSION,
            "in": "header",
            "required": required,
            "description": "The `session` that starting one gave.",
            "schema": {"type": "string"},
        }));
    }
}

impl Input for Presented {
    fn describe(operation: &mut Operation) {
        Self::describe_as(operation, false);
    }
}

impl FromRequestParts<App> for Presented {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        Ok(Self(parts.headers.get(SESSION).and_then(|value| value.to_str().ok()).map(Into::into)))
    }
}

/// A visitor whose session holds.
pub(super) struct Chatter {
    pub site: Site,
    pub session: Session,
    pub secret: String,
}

impl Input for Chatter {
    fn describe(operation: &mut Operation) {
        Presented::describe_as(operation, true);
    }
}

impl FromRequestParts<App> for Chatter {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let site = Site::from_request_parts(parts, app).await?;
        app.guard.visitors.request(site.client)?;
        let Presented(Some(secret)) = Presented::from_request_parts(parts, app).await? else {
            let message = format!("start a session, and send it in the header {SESSION}");
            return Err(ApiError::new(StatusCode::UNAUTHORIZED, message));
        };
        Ok(Self { session: app.engine.visitors.session(&site.channel, &secret).await?, site, secret })
    }
}

impl Chatter {
    pub fn customer(&self) -> WebCustomer {
        let Session { id, profile, .. } = &self.session;
        let visitor = profile.map_or_else(|| Visitor::Anonymous(id.clone()), Visitor::Known);
        WebCustomer { channel: self.site.channel.name.clone(), visitor }
    }

    /// A customer can have any number of sessions, which share one limit.
    pub fn count_message(&self, app: &App) -> Result<()> {
        let Session { id, profile, .. } = &self.session;
        let writer = profile.map_or_else(|| id.clone(), |profile| profile.subject());
        app.guard.visitors.message(self.site.client, writer, profile.is_some())
    }
}

impl From<errand_visitors::Error> for ApiError {
    fn from(error: errand_visitors::Error) -> Self {
        use errand_visitors::Error;
        match error {
            Error::Store(error) => error.into(),
            Error::Access(error) => error.into(),
            Error::Denied(why) => Self::new(StatusCode::UNAUTHORIZED, why),
            Error::Throttled(wait) => Self::rate_limited(error.to_string(), wait),
        }
    }
}
