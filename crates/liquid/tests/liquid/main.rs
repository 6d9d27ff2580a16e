#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod golden;
mod harness;
