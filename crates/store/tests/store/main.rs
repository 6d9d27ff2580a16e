//! The store's one suite, run on both engines.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod database;
mod definitions;
mod doubt;
mod jobs;
mod migrations;
mod nodes;
mod secrets;

use errand_store::{Clock, Db};
use errand_testkit::database::Scratch;

async fn open(scratch: &Scratch) -> Db {
    Db::open(&scratch.location, Clock::default()).await.unwrap()
}
