//! A scripted model server, stand-ins for channels and scratch databases, for tests and benchmarks.

pub mod data;
#[cfg(feature = "database")]
pub mod database;
mod fcm;
mod loopback;
mod mailpit;
mod model_server;
mod page_server;
mod twilio;

pub use fcm::FakeFcm;
pub use mailpit::Mailpit;
pub use model_server::{Call, Latch, ModelServer, Play};
pub use page_server::{PageRequest, PageServer};
pub use twilio::FakeTwilio;
