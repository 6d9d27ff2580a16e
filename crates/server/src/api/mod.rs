//! Every route, a module to each subject.

mod access;
mod agents;
mod catalogs;
mod definitions;
mod deliveries;
mod filters;
mod journeys;
mod live;
mod models;
mod people;
mod runs;
mod service;
mod usage;

pub(crate) use self::live::{Pulse, keep_pulse};
use crate::http::Routes;

pub(crate) fn routes() -> Routes {
    let mut routes = Routes::default();
    routes.under("/api/v1");
    agents::routes(&mut routes);
    runs::routes(&mut routes);
    catalogs::routes(&mut routes);
    people::routes(&mut routes);
    journeys::routes(&mut routes);
    deliveries::routes(&mut routes);
    definitions::routes(&mut routes);
    filters::routes(&mut routes);
    models::routes(&mut routes);
    usage::routes(&mut routes);
    access::routes(&mut routes);
    service::routes(&mut routes);
    crate::braze::routes(&mut routes);
    routes
}

/// The OpenAPI document.
pub fn document() -> serde_json::Value {
    routes().into_document()
}
