//! The condition language, through its public API.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod forms;
mod matching;

use errand_filter::Filter;

fn parse(text: &str) -> Filter {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}
