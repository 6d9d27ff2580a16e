//! Signing in, people, API keys and the audit log. These changes write their own audit entries.

mod audit;
mod keys;
mod people;
mod session;
mod sign_on;

use crate::http::Routes;

pub(super) fn routes(routes: &mut Routes) {
    session::routes(routes);
    sign_on::routes(routes);
    people::routes(routes);
    keys::routes(routes);
    audit::routes(routes);
}
