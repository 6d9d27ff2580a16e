//! Who may do what: people and their roles, sessions, one-time links, API keys and the audit log.
//!
//! Each change takes the [`Caller`] who makes it, and writes its audit entry in its own transaction.

pub mod account;
pub mod audit;
mod caller;
mod error;
mod input;
pub mod keys;
pub mod links;
mod password;
mod scope;
pub mod sessions;
pub mod sso;
pub mod throttle;
pub mod token;
pub mod users;

use errand_store::{Db, Tx};

pub use caller::{Caller, Who};
pub use error::{Error, Result};
pub use links::{demo_link, first_admin_link, has_admin};
pub use scope::{Role, Scope};

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;

/// Deletes what has expired. Expired keys stay listed until someone revokes them.
pub async fn tidy(db: &Db) -> errand_store::Result<()> {
    for table in ["sessions", "known_browsers", "password_attempts", "one_time_links", "pending_sign_ins"] {
        db.delete_expired(table).await?;
    }
    Ok(())
}

/// Changes of access take turns, so that two admins cannot remove each other at once.
async fn begin(db: &Db) -> errand_store::Result<Tx> {
    db.begin_exclusive("access").await
}

/// The API's ids are strings.
fn id_as_text<S: serde::Serializer>(id: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}
