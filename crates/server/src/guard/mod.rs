//! Who may call what: authentication, scopes, rate limits, the audit log and a browser's defences.

mod address;
mod audit;
mod browser;
mod headers;
mod limits;
mod visitors;

use std::{num::NonZeroU32, time::Duration};

use axum::{
    extract::{FromRequestParts, Request},
    http::{StatusCode, header, request::Parts},
    middleware::Next,
    response::Response,
};
use errand_access::{Caller, keys, sessions};

pub use self::address::Network;
pub(crate) use self::{
    address::of as address_of,
    audit::Audit,
    browser::{Browser, Cookies, is_own_origin},
    headers::protect,
    limits::Allowance,
    visitors::Seat,
};
use self::{limits::Limits, visitors::VisitorLimits};
use crate::{
    App,
    http::{Access, ApiError, Input, Result, Route},
};

/// What an operator decides about callers.
#[derive(Debug, Clone)]
pub struct GuardOptions {
    /// Whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<Network>,
    /// Requests a second from one person or key, on one node.
    pub rate_limit: NonZeroU32,
    /// Web chat messages a minute from one address, on one node. Visitors' other limits follow from it.
    pub chat_rate_limit: NonZeroU32,
    /// How long a client may keep the server waiting: between requests, within one, or over its answer.
    pub idle_timeout: Duration,
}

impl Default for GuardOptions {
    fn default() -> Self {
        Self {
            trusted_proxies: Vec::new(),
            rate_limit: limits::USUAL,
            chat_rate_limit: visitors::USUAL,
            // Longer than most load balancers keep an idle connection, so that they close it first.
            idle_timeout: Duration::from_secs(75),
        }
    }
}

/// What the guard keeps between requests.
pub(crate) struct Guard {
    keys: keys::Checker,
    limits: Limits,
    pub visitors: VisitorLimits,
}

impl Guard {
    pub fn new(options: &GuardOptions) -> Self {
        Self {
            keys: keys::Checker::default(),
            limits: Limits::new(options.rate_limit),
            visitors: VisitorLimits::new(options.chat_rate_limit),
        }
    }
}

/// Stands before each route's handler. It puts the [`Caller`] in the request's extensions.
pub(crate) async fn admit(app: &App, route: &Route, request: Request, next: Next) -> Result<Response> {
    if matches!(route.access, Access::Anyone) {
        return Ok(next.run(request).await);
    }
    let (mut parts, body) = request.into_parts();
    let caller = authenticate(app, &parts).await?;
    let allowance = app.guard.limits.caller(&caller)?;
    if let Access::Scope(scope) = route.access {
        require(&caller, scope)?;
    }
    let auditor = route.audited.then(|| audit::Pending::new(app, route, &caller, &parts));
    parts.extensions.insert(caller);
    let answer = next.run(Request::from_parts(parts, body));
    let mut response = match auditor {
        Some(auditor) => auditor.watch(answer).await?,
        None => answer.await,
    };
    response.extensions_mut().insert(allowance);
    Ok(response)
}

/// For a handler whose scope depends on what is asked.
/// A run's tools act with no more rights than its caller has.
pub(crate) fn mandate(caller: &Caller) -> errand_runs::Mandate {
    let scopes = caller.scopes().iter().map(|scope| scope.as_str().into()).collect();
    errand_runs::Mandate { scopes: Some(scopes), ..Default::default() }
}

pub(crate) fn require(caller: &Caller, scope: errand_access::Scope) -> Result<()> {
    if caller.can(scope) {
        return Ok(());
    }
    Err(ApiError::forbidden(match caller.who() {
        errand_access::Who::User(_) => format!("this needs the {} role; ask an admin", scope.roles()[0]),
        _ => format!("this needs a key with the scope {scope}"),
    }))
}

/// A key, if one is sent, counts alone. Other schemes are left to the proxies that use them.
async fn authenticate(app: &App, parts: &Parts) -> Result<Caller> {
    let authorization = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let bearer = authorization.and_then(|value| value.split_once(' '));
    let (caller, otherwise) = match bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, key)) => (
            app.guard.keys.caller(app.db(), key.trim()).await?,
            "this API key is unknown, expired or revoked",
        ),
        None => match browser::session(app, parts) {
            Some(token) => {
                browser::must_be_the_console(app, parts)?;
                (sessions::caller(app.db(), &token).await?, "your session has ended; sign in again")
            }
            None => (None, NOBODY),
        },
    };
    // Only failures count against an address, so a stranger there cannot shut out a good key.
    caller.ok_or_else(|| {
        let limited = app.guard.limits.failure(address::of(app, parts)).err();
        limited.unwrap_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, otherwise))
    })
}

const NOBODY: &str = "sign in, or send an API key as `Authorization: Bearer KEY`";

/// Who made the request.
pub(crate) struct Who(pub Caller);

impl Input for Who {}

impl<S: Sync> FromRequestParts<S> for Who {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let caller = parts.extensions.get::<Caller>().cloned();
        caller.map(Self).ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, NOBODY))
    }
}

/// A second scope that a route needs, as in `Also<{ Scope::PeopleRead as u8 }>`. It is checked before the body is read.
pub(crate) struct Also<const SCOPE: u8>;

impl<const SCOPE: u8> Input for Also<SCOPE> {}

impl<S: Sync, const SCOPE: u8> FromRequestParts<S> for Also<SCOPE> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Who(caller) = Who::from_request_parts(parts, state).await?;
        let mut scope = errand_access::Scope::ALL.into_iter().filter(|&scope| scope as u8 == SCOPE);
        scope.try_for_each(|scope| require(&caller, scope)).map(|()| Self)
    }
}

impl From<errand_access::Error> for ApiError {
    fn from(error: errand_access::Error) -> Self {
        use errand_access::Error;
        let message = error.to_string();
        match error {
            Error::Store(error) => error.into(),
            Error::WrongPassword => Self::new(StatusCode::UNAUTHORIZED, message),
            Error::Throttled(wait) => Self::rate_limited(message, wait),
            Error::Forbidden(_) => Self::forbidden(message),
            Error::Invalid(problem) => Self::invalid(message).with_problem(problem),
            // No 5xx: this server is well, and a load balancer must not think otherwise.
            Error::Provider(_) => {
                tracing::warn!("{message}");
                Self::new(StatusCode::FAILED_DEPENDENCY, message)
            }
            Error::Crypto(_) => Self::internal(message),
        }
    }
}
