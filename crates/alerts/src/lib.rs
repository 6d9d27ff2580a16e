//! Alerts. One job, the watch, looks at totals and counters that are kept anyway, and alone opens and resolves alerts.
//! So a run pays nothing for them, and any number of nodes raise each once.

mod alert;
mod notice;
mod rules;
mod signs;
mod watch;

use std::sync::Arc;

use errand_channels::GuardedClient;
use errand_deliveries::Post;
use errand_store::{Db, Result, Secrets};

pub use self::{
    alert::{Alert, AlertFilter, AlertKind, acknowledge, list, open_count, pulse},
    notice::{NOTICE_JOB, Notices},
    rules::AlertRulesSpec,
    watch::{WATCH_JOB, Watch},
};

pub struct Alerts {
    db: Db,
    post: Arc<Post>,
    secrets: Arc<Secrets>,
    client: Result<GuardedClient, String>,
}

impl Alerts {
    pub fn new(db: Db, post: Arc<Post>, secrets: Arc<Secrets>, allow_hosts: &[String]) -> Self {
        Self { db, post, secrets, client: GuardedClient::new(allow_hosts) }
    }
}

/// Deletes the alerts that were resolved long ago.
pub async fn tidy(db: &Db) -> Result<()> {
    db.delete_expired("alerts").await
}
