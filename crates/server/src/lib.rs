//! Errand over HTTP: the REST API with its OpenAPI document, and the console's files. Handlers read a
//! request, call the same functions that the CLI does, and shape the answer.

mod api;
mod app;
mod braze;
mod connections;
mod console;
mod guard;
mod http;
mod mcp;
mod serve;

pub use self::{
    api::document,
    app::{App, ModelLoading, Options},
    console::Assets,
    guard::{GuardOptions, Network},
    mcp::serve_mcp,
    serve::Server,
};
