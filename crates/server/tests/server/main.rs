//! The HTTP API, through a real socket, on both databases.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod access;
mod agents;
mod catalogs;
mod definitions;
mod harness;
mod runs;
mod service;
