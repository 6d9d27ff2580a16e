//! Errand's storage on SQLite and PostgreSQL: connections, migrations, definitions, secrets, jobs
//! and the group commit. Features bring their own SQL, written once for both engines.

pub mod batch;
mod clock;
mod db;
pub mod definitions;
mod desk;
mod error;
pub mod jobs;
mod migrate;
mod once;
mod process;
mod secrets;
mod spec;
pub mod uploads;
mod writes;

pub use clock::{Clock, Time};
pub use db::{Conn, Db, Hold, Tx, take_ids};
pub use desk::{Clerk, Desk};
pub use error::{Error, Fault, Result};
pub use once::Once;
pub use process::Process;
pub use secrets::{Environment, Secret, Secrets};
pub use spec::{Problem, Reference, Spec};
pub use writes::{Statement, Writes};
