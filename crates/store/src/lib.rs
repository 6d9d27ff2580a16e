//! Errand's storage on SQLite and PostgreSQL: connections, migrations, definitions, secrets, jobs
//! and the group commit. Features bring their own SQL, written once for both engines.

pub mod batch;
mod clock;
mod db;
pub mod definitions;
mod error;
pub mod jobs;
mod migrate;
mod process;
mod secrets;
mod spec;
mod writes;

pub use clock::Clock;
pub use db::{Conn, Db, Tx, take_ids};
pub use error::{Error, Result};
pub use process::Process;
pub use secrets::{Environment, Secret, Secrets};
pub use spec::{Problem, Reference, Spec};
pub use writes::{Statement, Writes};
