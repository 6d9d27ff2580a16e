//! Agents and their runs: the definitions, the one agent loop, its limits and its log.

pub mod agent;
mod assignment;
pub mod causes;
pub mod context;
pub mod direct;
pub mod html;
pub mod judge;
mod limits;
pub mod log;
mod mandate;
pub mod models;
mod outcome;
pub mod packing;
mod prompt;
pub mod proportion;
pub mod quantity;
mod question;
mod rehearsal;
mod retention;
mod reuse;
mod runner;
pub mod subjects;
pub mod text;
mod thrift;
pub mod tools;
mod turn;
pub mod usage;
mod workspace;

pub use assignment::Assignment;
pub use limits::{Budget, Standing, day_of, next_reset, start_of};
pub use mandate::{Attendance, Language, Mandate, Mode};
pub use outcome::{Failure, Halt, Reason, State};
pub use question::{About, Question, Response, respond};
pub use rehearsal::{Offline, Rehearsal, SentRequest};
pub use retention::RetentionDays;
pub use runner::{Caller, Order, Runner, Turn, Verdict};
pub use workspace::{ModelRate, Price, WorkspaceSpec};

/// Deletes what has expired, and merges old totals.
pub async fn tidy(db: &errand_store::Db) -> errand_store::Result<()> {
    db.delete_expired("reusable_answers").await?;
    db.delete_expired("tried_drafts").await?;
    log::expire_owed(db).await?;
    usage::forget_failures(db).await?;
    usage::coarsen(db).await
}
