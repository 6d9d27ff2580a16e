//! Braze's routes. `scripts/test-braze` drives them with Braze's clients too.

mod catalogs;
mod frame;
mod users;
