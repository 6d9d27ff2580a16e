//! The HTTP API, through a real socket, on both databases.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod access;
mod agents;
mod alerts;
mod braze;
mod catalogs;
mod chats;
mod conversations;
mod definitions;
mod deliveries;
mod formats;
mod harness;
mod input_limits;
mod journeys;
mod knowledge;
mod nodes;
mod people;
mod privacy;
mod runs;
mod service;
mod standards;
mod steps;
mod system;
mod tools;
mod trials;
mod web_chat;
