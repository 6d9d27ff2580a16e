//! Profiles, what they did and agreed to, and segments over both.

mod activity;
pub mod address;
mod apply;
pub mod attributes;
mod audience;
mod change;
mod consent;
mod groups;
mod identity;
mod keys;
mod people;
mod profile;
mod segment;

pub use activity::{Activity, Total};
pub use audience::{Audience, Size};
pub use change::{Change, Happening, Listener, Purchase, What, Who};
pub use consent::{Choice, Medium, NoConsent, Subscription, Topic};
pub use groups::{GroupSpec, Groups};
pub use people::People;
pub use profile::{Alias, Profile, ProfileId, PushToken};
pub use segment::SegmentSpec;
