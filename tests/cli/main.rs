//! Drives the real binary, on both databases, against a scripted model server or the real small model.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod access;
mod built_in;
mod catalogs;
mod crashes;
mod definitions;
mod demo;
mod enrich;
mod files;
mod harness;
mod limits;
mod outcomes;
mod people;
mod prompts;
mod providers;
mod render;
mod shop_exports;
