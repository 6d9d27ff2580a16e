//! The HTTP API, through a real socket, on both databases.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod access;
mod agents;
mod braze;
mod catalogs;
mod chats;
mod conversations;
mod definitions;
mod deliveries;
mod harness;
mod journeys;
mod knowledge;
mod people;
mod runs;
mod service;
mod standards;
mod steps;
mod tools;
mod trials;
mod web_chat;
