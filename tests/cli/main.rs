//! Drives the real binary, on both databases, against a scripted model server or the real small model.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod access;
mod agent_files;
mod background;
mod backups;
mod built_in;
mod catalogs;
mod chats;
mod completions;
mod crashes;
mod definitions;
mod deliveries;
mod demo;
mod docs;
mod doctor;
mod effects;
mod enrich;
mod files;
mod harness;
mod journeys;
mod knowledge;
mod limits;
mod outcomes;
mod packing;
mod people;
mod privacy;
mod prompts;
mod providers;
mod render;
mod served;
mod shop_exports;
mod standards;
mod telemetry;
mod trials;
