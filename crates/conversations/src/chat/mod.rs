//! Chats: conversations with customers, on the web and by phone. A chat changes only in a [sitting](sitting), and has
//! one job for as long as it is open, which runs its agent, sends its replies, and ends it when it has been idle.

mod alert;
mod approvals;
mod attendant;
mod door;
mod figures;
mod follow;
mod handoff;
mod history;
mod line;
mod outbox;
mod preview;
mod record;
mod settings;
mod setup;
mod sitting;
mod spoken;
mod staff;
mod text;
mod turn;
mod view;
mod wording;
mod work;
mod workflow;

use errand_store::{Db, Result};

pub use self::{
    alert::{ALERT_JOB, Alerts},
    approvals::Approval,
    door::{Said, Visitor, WebCustomer},
    figures::Figures,
    follow::{Cursor, Follower, PublicLine, Status, Update},
    line::{Line, LineRole},
    preview::{Preview, UnsavedWorkflow},
    record::{ChatState, Colleague},
    settings::ChatSettingsSpec,
    spoken::Spoken,
    staff::{Action, StaffReply},
    view::{ChatDetail, ChatFilter, ChatView, Waiting},
    work::{CHAT_JOB, Chats},
    workflow::WorkflowSpec,
};
pub(crate) use self::{
    door::{Door, merge},
    follow::Hub,
    record::Chat,
    setup::ChatSetup,
};
use crate::ConversationId;

/// Not a provider's, where a fill could be holding every place. The provider's gate still paces the calls.
pub(crate) const QUEUE: &str = "chats:";

const PREVIEWS_KEPT_MILLIS: i64 = 7 * 24 * 3_600_000;

/// Deletes old previews, and the counts of past days.
pub async fn tidy(db: &Db) -> Result<()> {
    let (now, mut tx) = (db.clock.millis(), db.begin().await?);
    sqlx::query("DELETE FROM chat_turns WHERE expires_at < $1").bind(now).execute(&mut *tx).await?;
    let old = sqlx::query_scalar("SELECT id FROM chats WHERE is_preview = 1 AND updated_at < $1 LIMIT 1000");
    let old: Vec<i64> = old.bind(now - PREVIEWS_KEPT_MILLIS).fetch_all(&mut *tx).await?;
    crate::erasure::erase(&mut tx, &old.into_iter().map(ConversationId).collect::<Vec<_>>()).await?;
    Ok(tx.commit().await?)
}
