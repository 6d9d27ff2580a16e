//! Conversations on the Background channel. A request, a trigger or a channel identity opens one; each thing that
//! its user says starts a plan, which is a run, or answers one. Those with customers are in [`chat`].

mod actions;
mod callback;
pub mod chat;
mod conversation;
mod erasure;
mod finder;
mod identity;
pub mod language;
mod mapping;
mod message;
mod opening;
mod request;
mod setup;
mod sitting;
mod trigger;
mod view;
mod work;

use std::sync::Arc;

use errand_catalogs::Catalogs;
use errand_channels::GuardedClient;
use errand_deliveries::Post;
use errand_runs::Runner;
use errand_store::{Db, Desk, Result, Secrets, jobs::Capacity};

pub use self::{
    callback::{CALLBACK_JOB, Callbacks},
    conversation::{ConversationId, ConversationState, Subject},
    erasure::{chat_subjects, erase, expire, subject_of},
    identity::{IdentitySpec, Signed},
    message::{Message, MessageKind},
    opening::Started,
    request::{Origin, Request, Speaker},
    trigger::{CHANGES_JOB, SCHEDULE_JOB, TriggerSpec, TriggerSummary, Triggers},
    view::{ConversationDetail, ConversationFilter, ConversationView, Feed, Reader},
    work::{PLAN_JOB, Plans},
};
use self::{
    finder::Finder,
    opening::Opener,
    setup::{Looker, Setups},
};

/// The name and the inbound id of the channel, where no identity gives its own.
const BACKGROUND: &str = "background";
const DEVICE_TYPE: &str = "AI Agent Background";

pub struct Conversations {
    db: Db,
    runner: Arc<Runner>,
    catalogs: Arc<Catalogs>,
    post: Arc<Post>,
    secrets: Arc<Secrets>,
    client: Result<GuardedClient, String>,
    setups: Arc<Setups>,
    looker: Desk<Looker>,
    finder: Desk<Finder>,
    desk: Desk<Opener>,
    door: Desk<chat::Door>,
    hub: Arc<chat::Hub>,
}

impl Conversations {
    /// `allow_hosts` are the private hosts that callbacks may reach.
    pub fn new(
        runner: Arc<Runner>,
        catalogs: Arc<Catalogs>,
        post: Arc<Post>,
        secrets: Arc<Secrets>,
        allow_hosts: &[String],
    ) -> Self {
        let (db, setups) = (runner.db.clone(), Arc::<Setups>::default());
        let (looker, finder) =
            (Desk::start(Looker(db.clone(), setups.clone())), Desk::start(Finder(db.clone())));
        let desk = Desk::start(Opener { db: db.clone(), setups: setups.clone() });
        Self {
            door: Desk::start(chat::Door(db.clone(), setups.clone())),
            hub: Arc::default(),
            db,
            runner,
            catalogs,
            post,
            secrets,
            client: GuardedClient::new(allow_hosts),
            setups,
            looker,
            finder,
            desk,
        }
    }

    /// Of a queue that is this feature's own.
    pub fn capacity(queue: &str) -> Option<Capacity> {
        let jobs = match queue {
            callback::QUEUE => 64,
            chat::QUEUE => 4096,
            _ => return None,
        };
        Some(Capacity { jobs, paused_for: None })
    }
}

/// A number that differs after any change to a conversation.
pub async fn pulse(db: &Db) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT next FROM sequences WHERE name = $1").bind(conversation::CHANGES);
    Ok(query.fetch_optional(db.reader()).await?.unwrap_or(0))
}
