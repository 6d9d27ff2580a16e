#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod braze;
mod connected_content;
mod errors;
mod escaping;
mod filters;
mod golden;
mod harness;
mod limits;
mod lookups;
mod properties;
mod variables;
