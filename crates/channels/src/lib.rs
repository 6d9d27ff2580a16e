//! The guarded HTTP client.

mod guarded;

pub use guarded::{GuardedClient, HttpError, HttpRequest, HttpResponse};
