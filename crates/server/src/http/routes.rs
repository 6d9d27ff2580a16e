//! The table of routes. No handler can be served without saying who may call it, nor without appearing
//! in the OpenAPI document.

use std::{any::type_name, sync::Arc};

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request, State},
    handler::Handler,
    http::{Method, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, on},
};
use errand_access::Scope;
use serde_json::Value;
use tower_http::catch_panic::CatchPanicLayer;

use super::{
    ApiError, Result,
    input::LARGEST_BODY,
    openapi::{Described, Document},
};
use crate::{App, api::web_chat, braze, guard};

/// Who may call a route.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Access {
    Anyone,
    /// Any user or key.
    SignedIn,
    Scope(Scope),
}

impl From<Scope> for Access {
    fn from(scope: Scope) -> Self {
        Self::Scope(scope)
    }
}

/// What stands around a family of routes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Frame {
    #[default]
    None,
    /// They answer in Braze's shapes.
    Braze,
    /// Other sites' pages call them.
    WebChat,
}

pub(crate) struct Route {
    /// The handler's name, which is the operation's id.
    pub name: &'static str,
    pub method: Method,
    pub path: String,
    pub access: Access,
    pub summary: &'static str,
    /// Whether a call that succeeds goes in the audit log.
    pub audited: bool,
    pub(super) frame: Frame,
    pub(super) section: &'static str,
    pub(super) query_names: Vec<String>,
    takes_any_query: bool,
}

#[derive(Default)]
pub(crate) struct Routes {
    section: &'static str,
    prefix: &'static str,
    frame: Frame,
    table: Vec<(Route, MethodRouter<App>)>,
    pub(crate) document: Document,
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident: $method:ident, audited = $audited:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<H, T, Args>(&mut self, path: &str, access: impl Into<Access>, summary: &'static str, handler: H)
        where
            H: Handler<T, App> + Described<Args>,
            T: 'static,
        {
            let mut route = Route {
                name: type_name::<H>().rsplit("::").next().unwrap_or_default(),
                method: Method::$method,
                path: format!("{}{path}", self.prefix),
                access: access.into(),
                summary,
                audited: $audited,
                frame: self.frame,
                section: self.section,
                query_names: Vec::new(),
                takes_any_query: false,
            };
            self.document.add(&mut route, H::describe);
            self.table.push((route, on(MethodFilter::$method, handler)));
        }
    )*};
}

impl Routes {
    /// The routes that follow are listed under this title.
    pub fn section(&mut self, title: &'static str, about: &'static str) {
        self.section = title;
        self.document.section(title, about);
    }

    /// The paths that follow start with this.
    pub fn under(&mut self, prefix: &'static str) {
        self.prefix = prefix;
    }

    /// The routes that `add` adds are at the root, and inside `frame`.
    pub fn framed(&mut self, frame: Frame, add: impl FnOnce(&mut Self)) {
        let prefix = std::mem::take(&mut self.prefix);
        self.frame = frame;
        add(self);
        (self.prefix, self.frame) = (prefix, Frame::None);
    }

    /// The last route ignores parameters that it does not know.
    pub fn take_any_query(&mut self) {
        if let Some((route, _)) = self.table.last_mut() {
            route.takes_any_query = true;
        }
    }

    methods! {
        get: GET, audited = false;
        post: POST, audited = true;
        /// A POST that changes nothing, or that has a log of its own, as a run does.
        post_unaudited: POST, audited = false;
        put: PUT, audited = true;
        patch: PATCH, audited = true;
        delete: DELETE, audited = true;
        put_unaudited: PUT, audited = false;
        patch_unaudited: PATCH, audited = false;
        delete_unaudited: DELETE, audited = false;
    }

    pub fn into_document(self) -> Value {
        self.document.finish()
    }

    pub fn into_router(self, app: &App) -> Router {
        let (mut router, mut brazes, mut chats) = (Router::new(), Router::new(), Router::new());
        for (route, handler) in self.table {
            let (path, frame, route) = (route.path.clone(), route.frame, Arc::new(route));
            let handler = handler
                .route_layer(middleware::from_fn_with_state(route.clone(), check_address))
                .route_layer(middleware::from_fn_with_state((app.clone(), route), admit));
            match frame {
                Frame::None => router = router.route(&path, handler),
                Frame::Braze => brazes = brazes.route(&path, handler),
                Frame::WebChat => chats = chats.route(&path, handler),
            }
        }
        let wrong_method = async |method: Method| {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, format!("this address does not take {method}"))
        };
        let brazes = brazes
            .method_not_allowed_fallback(wrong_method)
            .route_layer(middleware::from_fn_with_state(app.clone(), braze::frame));
        let chats = chats
            .method_not_allowed_fallback(wrong_method)
            .route_layer(middleware::from_fn_with_state(app.clone(), web_chat::frame));
        router
            .method_not_allowed_fallback(wrong_method)
            .merge(brazes)
            .merge(chats)
            .layer(DefaultBodyLimit::max(LARGEST_BODY))
            .layer(CatchPanicLayer::custom(|_| ApiError::internal("a handler panicked").into_response()))
            .with_state(app.clone())
    }
}

async fn admit(
    State((app, route)): State<(App, Arc<Route>)>,
    request: Request,
    next: Next,
) -> Result<Response> {
    guard::admit(&app, &route, request, next).await
}

/// A filter that is misspelt must not quietly give everything.
async fn check_address(State(route): State<Arc<Route>>, request: Request, next: Next) -> Result<Response> {
    let (uri, known) = (request.uri(), &route.query_names);
    if uri.path_and_query().is_some_and(|address| address.as_str().contains("%00")) {
        return Err(ApiError::bad_request("an address cannot hold a NUL character"));
    }
    let mut names =
        url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).map(|(name, _)| name);
    if let Some(name) = names.find(|name| !route.takes_any_query && !known.iter().any(|known| known == name))
    {
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        return Err(ApiError::bad_request(format!("unknown parameter {name:?}; this route takes: {known}")));
    }
    Ok(next.run(request).await)
}
