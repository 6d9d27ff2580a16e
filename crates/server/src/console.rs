//! The console's files. It is one page, so any address that is no file gets that page.

use std::{borrow::Cow, sync::Arc};

use axum::{
    Router,
    extract::State,
    http::{HeaderMap, Method, Uri, header},
    response::{IntoResponse, Response},
};
use tower_http::compression::CompressionLayer;

use crate::{
    App,
    http::{ApiError, Result},
};

/// The web chat's script, which other sites load on every page, whatever their own encoding.
const WIDGET: &str = "chat.js";
const WIDGET_HEADERS: [(&str, &str); 4] = [
    ("content-type", "text/javascript; charset=utf-8"),
    ("cache-control", "public, max-age=600"),
    ("cross-origin-resource-policy", "cross-origin"),
    ("access-control-allow-origin", "*"),
];

type Read = dyn Fn(&str) -> Option<Cow<'static, [u8]>> + Send + Sync;

/// The built console. The default has no files.
#[derive(Clone, Default)]
pub struct Assets(Option<Arc<Read>>);

impl Assets {
    /// `read` gets a relative path whose every part is a plain name.
    pub fn new(read: impl Fn(&str) -> Option<Cow<'static, [u8]>> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(read)))
    }

    /// With one more file.
    pub fn with(self, name: &'static str, bytes: Vec<u8>) -> Self {
        Self::new(move |path| if path == name { Some(bytes.clone().into()) } else { self.get(path) })
    }

    fn get(&self, path: &str) -> Option<Cow<'static, [u8]>> {
        let is_plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        self.0.as_ref().filter(|_| path.split('/').all(is_plain))?(path)
    }
}

pub(crate) fn service(app: &App) -> Router {
    Router::new().fallback(file).layer(CompressionLayer::new()).with_state(app.clone())
}

/// Whether a person is opening a page, rather than a program calling a route at the same address.
pub(crate) fn is_visit(method: &Method, headers: &HeaderMap) -> bool {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // A proxy's own sign-in adds other schemes.
    let scheme = headers.get(header::AUTHORIZATION).and_then(|value| value.as_bytes().get(..7));
    let has_key = scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"bearer "));
    method == Method::GET && accepted.contains("text/html") && !has_key
}

pub(crate) async fn file(State(app): State<App>, method: Method, uri: Uri) -> Result<Response> {
    let (assets, path) = (&app.options.console, uri.path().trim_start_matches('/'));
    let unknown =
        || ApiError::not_found(format!("there is no route {method} /{path}; see /api/v1/openapi.json"));
    if path.starts_with("api/") || !matches!(method, Method::GET | Method::HEAD) {
        return Err(unknown());
    }
    if path == WIDGET {
        return Ok((WIDGET_HEADERS, assets.get(path).ok_or_else(unknown)?).into_response());
    }
    // These carry a hash of their content in their names.
    let is_hashed = path.starts_with("assets/");
    let (path, bytes) = match assets.get(path) {
        Some(bytes) => (path, bytes),
        None => ("index.html", assets.get("index.html").filter(|_| !is_hashed).ok_or_else(unknown)?),
    };
    let content_type = mime_guess::from_path(path).first_or_octet_stream();
    let caching = if is_hashed { "public, max-age=31536000, immutable" } else { "no-cache" };
    Ok(([(header::CONTENT_TYPE, content_type.as_ref()), (header::CACHE_CONTROL, caching)], bytes)
        .into_response())
}
