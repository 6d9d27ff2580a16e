//! How each channel stands on this server.

use errand_people::Medium;
use errand_store::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Channel, ChannelType, Transport, transmit::NO_WAY_BACK};
use crate::Post;

const NO_REPORTS: &str =
    "Twilio cannot report deliveries, nor pass on a STOP, until the server has a --public-url";

/// A published channel.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ChannelStatus {
    pub name: String,
    #[serde(rename = "type")]
    pub channel_type: ChannelType,
    pub medium: Medium,
    /// Where its provider is to post messages from people.
    pub inbound_url: Option<String>,
    /// What keeps it from working in full.
    pub problem: Option<String>,
}

impl Post {
    pub async fn channels(&self) -> Result<Vec<ChannelStatus>> {
        Ok(self.setups.current().await?.channels.values().map(|channel| self.status(channel)).collect())
    }

    fn status(&self, channel: &Channel) -> ChannelStatus {
        let Channel { name, spec, medium, transport, .. } = channel;
        let problem = match transport {
            Err(why) => Some(why.as_str()),
            Ok(_) if self.is_reached_from(channel) => None,
            Ok(Transport::Smtp(_)) => Some(NO_WAY_BACK),
            Ok(Transport::Twilio(_)) => Some(NO_REPORTS),
            Ok(_) => None,
        };
        ChannelStatus {
            name: name.clone(),
            channel_type: spec.channel_type,
            medium: *medium,
            inbound_url: spec.inbound_id(name).map(|id| format!("{}/channels/{id}", self.site_url())),
            problem: problem.map(Into::into),
        }
    }
}
