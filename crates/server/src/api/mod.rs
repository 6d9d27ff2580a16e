//! Every route, a module to each subject.

mod access;
mod agents;
mod alerts;
mod catalogs;
mod chats;
mod conversations;
mod definitions;
mod deliveries;
mod filters;
mod journeys;
mod knowledge;
mod live;
mod mcp;
mod models;
mod people;
mod privacy;
mod runs;
mod service;
mod standards;
mod system;
mod tools;
mod trials;
mod usage;
pub(crate) mod web_chat;

pub(crate) use self::live::{Pulse, keep_pulse};
use crate::http::Routes;

pub(crate) fn routes() -> Routes {
    let mut routes = Routes::default();
    routes.under("/api/v1");
    agents::routes(&mut routes);
    runs::routes(&mut routes);
    conversations::routes(&mut routes);
    chats::routes(&mut routes);
    catalogs::routes(&mut routes);
    knowledge::routes(&mut routes);
    people::routes(&mut routes);
    privacy::routes(&mut routes);
    journeys::routes(&mut routes);
    standards::routes(&mut routes);
    deliveries::routes(&mut routes);
    tools::routes(&mut routes);
    trials::routes(&mut routes);
    mcp::routes(&mut routes);
    definitions::routes(&mut routes);
    filters::routes(&mut routes);
    models::routes(&mut routes);
    usage::routes(&mut routes);
    alerts::routes(&mut routes);
    access::routes(&mut routes);
    system::routes(&mut routes);
    service::routes(&mut routes);
    system::probes(&mut routes);
    web_chat::routes(&mut routes);
    crate::braze::routes(&mut routes);
    routes
}

/// The OpenAPI document.
pub fn document() -> serde_json::Value {
    routes().into_document()
}
