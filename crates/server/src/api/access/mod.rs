//! Signing in, people, API keys and the audit log. These changes write their own audit entries.

mod audit;
mod keys;
mod people;
mod session;

use crate::http::Routes;

pub(super) fn routes(routes: &mut Routes) {
    session::routes(routes);
    people::routes(routes);
    keys::routes(routes);
    audit::routes(routes);
}
