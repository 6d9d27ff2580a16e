//! Channels, and the messages that go through them to people. [`Post::send`] renders a letter, has the
//! `desk` check and record it, hands it to its channel, and has the desk record what came of that.

mod channel;
mod delivery;
mod desk;
pub mod feed;
mod inbound;
mod links;
pub mod log;
mod message;
mod notice;
mod post;
mod rehearsal;
mod replies;
pub mod retention;
mod retry;
mod rules;
mod seal;
mod setup;
pub mod suppressions;

pub use self::{
    channel::{ChannelSpec, ChannelStatus, ChannelType},
    delivery::{Origin, State, Verdict},
    inbound::{Answerer, Heard, Signed, WHATSAPP_WINDOW_MILLIS},
    links::Subscription,
    message::{
        CONTEXT_NAMES, Content, Message, MessageSpec, Proof, QuietRule, UNSUBSCRIBE_NAMES, is_part_of,
    },
    notice::Notice,
    post::{Letter, Post, Site},
    rehearsal::Preview,
    replies::{Outreach, Reply},
    retry::{RETRY_JOB, Retries, tidy},
    rules::{DeliveryRulesSpec, TimeOfDay},
};

const QUEUE_PREFIX: &str = "channel:";

/// The queue of the jobs that send through a channel.
pub fn queue(channel: &str) -> String {
    format!("{QUEUE_PREFIX}{channel}")
}
