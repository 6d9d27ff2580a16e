//! The wire formats of email, Twilio, push and webhooks, and the guarded HTTP client.

pub mod fcm;
mod guarded;
mod setback;
pub mod smtp;
pub mod twilio;
pub mod webhook;

pub use guarded::{GuardedClient, HttpError, HttpRequest, HttpResponse};
pub use setback::{Setback, SetbackKind};
