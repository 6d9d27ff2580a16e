//! A scripted model server and scratch databases, for tests and benchmarks.

pub mod data;
#[cfg(feature = "database")]
pub mod database;
mod loopback;
mod model_server;
mod page_server;

pub use model_server::{Call, Latch, ModelServer, Play};
pub use page_server::{PageRequest, PageServer};
