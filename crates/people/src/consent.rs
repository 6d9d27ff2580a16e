//! What a person has agreed to receive.

use std::fmt;

use errand_store::Time;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Profile;

/// A way to reach a person. `sms` includes RCS.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Medium {
    Email,
    Sms,
    Whatsapp,
    Push,
    Webhook,
    InApp,
}

impl Medium {
    pub const ALL: [Self; 6] =
        [Self::Email, Self::Sms, Self::Whatsapp, Self::Push, Self::Webhook, Self::InApp];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Email => "email",
            Self::Sms => "sms",
            Self::Whatsapp => "whatsapp",
            Self::Push => "push",
            Self::Webhook => "webhook",
            Self::InApp => "in_app",
        }
    }

    /// Whether nothing may be sent until the person has said yes.
    pub fn needs_opt_in(self) -> bool {
        matches!(self, Self::Sms | Self::Whatsapp)
    }

    /// The medium whose consent an attribute such as `email_subscribe` sets.
    pub(crate) fn of_attribute(name: &str) -> Option<Self> {
        let medium = name.strip_suffix("_subscribe")?;
        [Self::Email, Self::Sms, Self::Whatsapp, Self::Push].into_iter().find(|one| one.as_str() == medium)
    }
}

impl fmt::Display for Medium {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sms => "SMS",
            Self::Whatsapp => "WhatsApp",
            Self::InApp => "in-app",
            other => other.as_str(),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subscription {
    OptedIn,
    Subscribed,
    Unsubscribed,
}

impl Subscription {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OptedIn => "opted_in",
            Self::Subscribed => "subscribed",
            Self::Unsubscribed => "unsubscribed",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let all = [Self::OptedIn, Self::Subscribed, Self::Unsubscribed];
        all.into_iter().find(|one| one.as_str().eq_ignore_ascii_case(text.trim()))
    }

    pub fn is_yes(self) -> bool {
        self != Self::Unsubscribed
    }
}

/// What a choice is about: a whole medium, or one subscription group on it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Topic {
    pub medium: Medium,
    pub group: Option<String>,
}

/// A person's latest word on a topic.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ConsentChoice")]
pub struct Choice {
    pub topic: Topic,
    pub state: Subscription,
    #[schemars(with = "Time")]
    pub at: Timestamp,
    /// Where it came from, such as `API` or `file import`.
    pub how: String,
}

/// Why a message may not go to a person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoConsent {
    Unsubscribed(Medium),
    NoOptIn(Medium),
    NotInGroup(String),
}

impl fmt::Display for NoConsent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsubscribed(medium) => write!(f, "unsubscribed from {medium}"),
            Self::NoOptIn(medium) => write!(f, "no recorded opt-in for {medium}"),
            Self::NotInGroup(group) => write!(f, "not subscribed to the group {group}"),
        }
    }
}

impl Profile {
    /// Leaving a medium leaves all its groups. Joining a group is an opt-in for that group alone.
    pub fn consent(&self, medium: Medium, group: Option<&str>) -> Result<(), NoConsent> {
        match (self.subscription(medium, None), group) {
            (Some(Subscription::Unsubscribed), _) => Err(NoConsent::Unsubscribed(medium)),
            (_, Some(name)) if !self.subscription(medium, group).is_some_and(Subscription::is_yes) => {
                Err(NoConsent::NotInGroup(name.to_owned()))
            }
            (None, None) if medium.needs_opt_in() => Err(NoConsent::NoOptIn(medium)),
            _ => Ok(()),
        }
    }

    /// What they last said, if anything.
    pub fn subscription(&self, medium: Medium, group: Option<&str>) -> Option<Subscription> {
        let is_it =
            |choice: &&Choice| choice.topic.medium == medium && choice.topic.group.as_deref() == group;
        self.reach.choices.iter().find(is_it).map(|choice| choice.state)
    }

    /// Their standing on a whole medium, as Braze words it.
    pub fn standing(&self, medium: Medium) -> Option<Subscription> {
        self.subscription(medium, None).or((!medium.needs_opt_in()).then_some(Subscription::Subscribed))
    }

    /// The media on which they have an address and consent.
    pub fn reachable(&self) -> impl Iterator<Item = Medium> {
        let can =
            |medium: &Medium| !self.addresses(*medium).is_empty() && self.consent(*medium, None).is_ok();
        Medium::ALL.into_iter().filter(can)
    }

    pub fn choices(&self) -> &[Choice] {
        &self.reach.choices
    }

    /// Saying the same again keeps the record of when it was first said.
    pub(crate) fn choose(&mut self, choice: Choice) {
        match self.reach.choices.iter_mut().find(|known| known.topic == choice.topic) {
            Some(known) if known.state == choice.state => {}
            Some(known) => *known = choice,
            None => self.reach.choices.push(choice),
        }
    }
}
