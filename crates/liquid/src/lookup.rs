//! What a template asks of the world outside its data.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

/// Answers a template's look-ups. Each different look-up is asked once per render.
#[async_trait]
pub trait Resolver: Send + Sync {
    /// An `Err` fails the render with that message, at the tag that asked.
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    /// Answer with a string of Liquid source, or null when there is no such block.
    /// `include` and `render` ask this too.
    ContentBlock(String),
    /// Answer with an array of the items that exist, in the order of `ids`.
    CatalogItems { catalog: String, ids: Vec<String> },
    /// Answer with an array of items.
    CatalogSelection { catalog: String, selection: String },
    /// Answer with `{"status": 200, "body": "text"}`, whatever the status.
    ConnectedContent(HttpRequest),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HttpRequest {
    /// `GET` or `POST`.
    pub method: String,
    pub url: String,
    /// Holds `Content-Type` whenever there is a body.
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    /// The name given to `:basic_auth` or `:auth_credentials`.
    pub credentials: Option<String>,
    /// How long a successful answer may serve other renders.
    pub cache_for: Option<Duration>,
}
