//! Errand's storage on SQLite and PostgreSQL: connections, migrations, definitions, secrets, jobs
//! and the group commit. Features bring their own SQL, written once for both engines.

pub mod batch;
mod clock;
mod db;
pub mod definitions;
mod desk;
mod error;
pub mod jobs;
pub mod migrate;
mod node;
mod once;
pub mod outbox;
mod peers;
mod postgres;
mod probe;
mod process;
mod secrets;
mod spec;
mod tx;
pub mod uploads;
mod writes;

pub use clock::{Clock, Time};
pub use db::{Conn, Db, Hold, take_ids};
pub use desk::{Clerk, Desk};
pub use error::{Error, Fault, Result};
pub use node::{Node, Role};
pub use once::Once;
pub use peers::{Hint, Peers};
pub use process::Process;
pub use secrets::{Environment, Secret, Secrets};
pub use spec::{Problem, Reference, Spec};
pub use tx::Tx;
pub use writes::{Statement, Writes};
