//! Trying a message out: a preview, and a test send. Neither counts as a message to the person.

use errand_people::{Medium, Profile, ProfileId};
use errand_store::{Error, Result, Spec, definitions};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    ChannelSpec, ChannelType, Content, Letter, Message, MessageSpec, Post, State,
    channel::{Channel, Parcel},
    delivery::Stop,
    desk::checks::{Case, Facts},
    links,
    message::Draft,
    setup::Setup,
};

/// A message as one person would get it now.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "MessagePreview")]
pub struct Preview {
    pub channel: String,
    pub medium: Medium,
    pub address: Option<String>,
    /// Null if it cannot be rendered.
    pub content: Option<Content>,
    pub warnings: Vec<String>,
    /// Why it would not be sent.
    pub stopped: Option<String>,
}

impl Post {
    pub async fn preview(&self, letter: &Letter<'_>) -> Result<Preview> {
        let (setup, now) = (self.setups.current().await?, self.db.clock.now());
        let (channel, Draft { content, empty, stop }) = self.draft(&setup, letter).await?;
        let case = Case { setup: &setup, channel, profile: letter.profile, terms: &letter.message.terms };
        let facts =
            Facts::read(&mut *self.db.reader().acquire().await?, std::slice::from_ref(&case), now).await?;

        let mut warnings: Vec<_> =
            empty.iter().map(|variable| format!("{variable} is empty for this person")).collect();
        if let Some(reason) = case.unreachable().filter(|_| channel.is_sandbox()) {
            warnings.push(format!("{reason}, so only a sandbox would take it"));
        }
        let mut stopped = None;
        for stop in [stop, facts.stop(&case, "", now)].into_iter().flatten() {
            match stop {
                Stop::End(_, reason) => stopped = stopped.or(Some(reason)),
                Stop::Hold(until) => {
                    let until = letter.profile.time_zone(&setup.time_zone).to_datetime(until);
                    warnings.push(format!(
                        "it would wait for their quiet hours to end at {}",
                        until.strftime("%H:%M")
                    ));
                }
            }
        }
        let Channel { name, medium, .. } = channel;
        let address =
            case.addresses().first().filter(|_| *medium != Medium::Push).map(|&address| address.into());
        Ok(Preview { channel: name.clone(), medium: *medium, address, content, warnings, stopped })
    }

    /// Sends it to `address` instead, once, whatever the person's consent, unless it is suppressed. Only a sandbox keeps it.
    pub async fn test_send(&self, letter: &Letter<'_>, address: &str) -> Result<(State, Option<String>)> {
        let (setup, now) = (self.setups.current().await?, self.db.clock.now());
        let (channel, Draft { content, stop, .. }) = self.draft(&setup, letter).await?;
        if let Some(Stop::End(state, reason)) = stop {
            return Ok((state, Some(reason)));
        }
        let (id, content) =
            (setup.seal.delivery_id(&format!("test {}", fastrand::u128(..))), content.unwrap_or_default());
        match channel.spec.channel_type {
            ChannelType::Sandbox => {
                self.keep(letter.record(id, channel), address, "a test", &content).await?;
                Ok((State::Sent, None))
            }
            ChannelType::Web => {
                Err(Error::Invalid("nothing is sent to a web chat; use a workflow's preview".into()))
            }
            ChannelType::InApp => {
                Err(Error::Invalid("an in-app message has no address to test; use its preview".into()))
            }
            ChannelType::Twilio | ChannelType::Fcm if address.contains('@') => Err(Error::Invalid(format!(
                "the channel {:?} cannot reach an email address; use its preview",
                channel.name
            ))),
            _ => {
                // A receiver that does not know of tests must not take it for a message to the person.
                let (origin, addresses) = (&letter.origin, &[tidy_address(channel.medium, address)?]);
                if let Some(why) = self.suppression(&setup, channel, &addresses[0]).await? {
                    return Ok((State::Skipped, Some(why)));
                }
                let parcel = Parcel {
                    id: &id,
                    external_id: None,
                    origin,
                    addresses,
                    content: &content,
                    links: None,
                    is_test: true,
                };
                Ok(match channel.transmit(&parcel, now).await.result {
                    Ok(_) => (State::Sent, None),
                    Err(setback) => (State::Failed, Some(setback.reason)),
                })
            }
        }
    }

    /// Sends a fixed message through a channel, to show whether it is set up right.
    pub async fn test_channel(&self, name: &str, address: &str) -> Result<(State, Option<String>)> {
        let spec = MessageSpec {
            channel: name.into(),
            subject: Some("A test from Errand".into()),
            body: "This is a test from Errand. The channel works.".into(),
            ..MessageSpec::default()
        };
        let message = &Message::compile(&spec).map_err(|_| Error::Invalid("name a channel".into()))?;
        let profile = &Profile::new(ProfileId(0), self.db.clock.now());
        let (key, variables, origin) = Default::default();
        let letter = Letter { key, profile, message, variables, null_outputs: &[], origin, wanted: None };
        self.test_send(&letter, address).await
    }

    async fn draft<'a>(&self, setup: &'a Setup, letter: &Letter<'_>) -> Result<(&'a Channel, Draft)> {
        let name = &letter.message.channel;
        let Some(channel) = setup.channels.get(name) else {
            return Err(definitions::unknown(
                &mut *self.db.reader().acquire().await?,
                &ChannelSpec::key(name),
            )
            .await);
        };
        let unsubscribe = links::idle_unsubscribe(self.site_url());
        Ok((
            channel,
            letter.render(&channel.spec, &unsubscribe, &self.runner.lookups, self.db.clock.now()).await,
        ))
    }
}

fn tidy_address(medium: Medium, address: &str) -> Result<String> {
    match medium {
        Medium::Sms | Medium::Whatsapp => {
            errand_people::address::phone(address, None).map_err(Error::Invalid)
        }
        _ => Ok(address.trim().to_owned()),
    }
}
