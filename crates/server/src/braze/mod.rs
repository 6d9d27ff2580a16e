//! Braze's REST routes, at the root and in Braze's shapes, so that an integration changes only its base URL
//! and its key.

mod audience;
mod catalogs;
mod frame;
mod identifier;
mod items;
mod subscriptions;
mod track;
mod triggers;
mod users;

pub(crate) use self::frame::{BrazeError, frame};
use crate::http::{Frame, Routes};

pub(crate) fn routes(routes: &mut Routes) {
    routes.section(
        "Braze",
        "Braze's routes and shapes, at the root. An error is `{\"message\": …}`, and a body holds at most 4 MB.",
    );
    routes.framed(Frame::Braze, |routes| {
        track::routes(routes);
        users::routes(routes);
        subscriptions::routes(routes);
        triggers::routes(routes);
        catalogs::routes(routes);
        items::routes(routes);
    });
}
