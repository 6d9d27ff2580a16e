//! What must hold for any input at all. A target panics when it does not.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a panic is how a target reports")]

mod liquid;
mod webhooks;

pub type Target = fn(&[u8]);

/// Each has a folder of first inputs under `seeds/`.
pub const TARGETS: [(&str, Target); 5] = [
    ("liquid-parse", liquid::parse),
    ("liquid-render", liquid::render),
    ("liquid-filters", liquid::filters),
    ("twilio", webhooks::twilio),
    ("webhook", webhooks::standard),
];

pub fn target(name: &str) -> Target {
    TARGETS.iter().find(|target| target.0 == name).unwrap_or_else(|| panic!("there is no target {name:?}")).1
}
