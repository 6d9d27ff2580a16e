//! A message as it would be rendered, for those who check it before anything is sent.

use errand_liquid::Resolver;
use jiff::Timestamp;

use super::{Content, Draft, email};
use crate::{ChannelSpec, Letter, State, delivery::Stop};

pub struct Proof {
    /// `None` if it aborted, or could not be rendered.
    pub content: Option<Content>,
    /// The variables, as written, that were printed as nothing.
    pub empty: Vec<String>,
    /// Why its delivery would fail.
    pub failure: Option<String>,
}

impl Proof {
    /// Stands for the link that unsubscribes, and is about as long.
    pub const UNSUBSCRIBE: &str =
        "https://errand.example/unsubscribe/0000000000000000000000000000000000000000000000000000000000000000";

    /// Where each link of an email leads, as it is written.
    pub fn anchors(&self) -> Vec<String> {
        self.content.iter().flat_map(|content| &content.html).flat_map(|html| email::targets(html)).collect()
    }
}

impl Letter<'_> {
    pub async fn proof(&self, channel: &ChannelSpec, resolver: &dyn Resolver, now: Timestamp) -> Proof {
        let Draft { content, empty, stop } = self.render(channel, Proof::UNSUBSCRIBE, resolver, now).await;
        let failure = if let Some(Stop::End(State::Failed, why)) = stop { Some(why) } else { None };
        Proof { content, empty, failure }
    }
}
