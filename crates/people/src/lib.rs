//! Profiles, what they did and agreed to, and segments over both.

mod activity;
pub mod address;
mod apply;
pub mod attributes;
mod audience;
mod browse;
mod change;
pub mod claims;
mod consent;
mod groups;
mod identity;
pub mod import;
mod keys;
mod marks;
mod people;
mod profile;
mod segment;

use errand_store::{Db, Result, uploads};

pub use activity::{Activity, OWN_EVENTS, REVENUE_UNIT, Total, revenue};
pub use audience::{Audience, Size, dig};
pub use browse::ProfileFields;
pub use change::{Change, Happening, Listener, Purchase, What, Who};
pub use consent::{Choice, Medium, NoConsent, Subscription, Topic};
pub use groups::{GroupSpec, Groups};
pub use identity::Priority;
pub use marks::Marks;
pub use people::People;
pub use profile::{Alias, Profile, ProfileId, PushToken, is_subject};
pub use segment::SegmentSpec;

/// A number that differs after anyone is added or erased, does something, or is being imported.
pub async fn pulse(db: &Db) -> Result<i64> {
    let (highest, count) = People::census(&mut *db.reader().acquire().await?).await?;
    let latest: Option<i64> =
        sqlx::query_scalar("SELECT MAX(id) FROM activity").fetch_one(db.reader()).await?;
    Ok(2 * highest - count as i64 + latest.unwrap_or(0) + uploads::pulse(db, import::TARGET).await?)
}

/// Deletes old uploads.
pub async fn tidy(db: &Db) -> Result<()> {
    for id in uploads::expired(db, import::TARGET).await? {
        uploads::delete(db, id).await?;
    }
    Ok(())
}
