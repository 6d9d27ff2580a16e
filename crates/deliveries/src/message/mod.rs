//! What a message says: as it is typed, compiled, and rendered for one person.

pub(crate) mod email;
mod proof;
mod render;

use errand_channels::twilio::is_sid;
use errand_liquid::Template;
use errand_people::{GroupSpec, Medium};
use errand_runs::context;
use errand_store::{Problem, Result, Spec};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::render::Draft;
pub use self::{
    proof::Proof,
    render::{CONTEXT_NAMES, UNSUBSCRIBE_NAMES, is_part_of},
};
use crate::{ChannelSpec, ChannelType};

/// What a message step says. Each text is Liquid.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MessageSpec {
    pub channel: String,
    /// For email, HTML or plain paragraphs.
    pub body: String,
    /// An email's subject, or the title of a push or in-app message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// An email's plain-text part; made from the body when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What a push or in-app message opens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// A template that Twilio holds, sent in place of the body. WhatsApp needs one to start a conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_sid: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub content_variables: IndexMap<String, String>,
    /// The subscription group that the person must be in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub quiet_hours: QuietRule,
    /// Whether it is neither stopped by the frequency caps nor counted by them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore_caps: bool,
}

/// What becomes of a message that is due in quiet hours.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QuietRule {
    #[default]
    Hold,
    Skip,
    Ignore,
}

/// What is checked before each try at a delivery.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Terms {
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub quiet_hours: QuietRule,
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_caps: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_template: bool,
    /// To someone who has written, which needs no opt-in.
    #[serde(skip_serializing_if = "is_default")]
    pub is_reply: bool,
}

/// A message as one person gets it.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "MessageContent")]
pub struct Content {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Plain text. For an email, its text part.
    pub body: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_sid: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub content_variables: IndexMap<String, String>,
    /// The addresses in `html` that were sent as links through this server.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tracked: Vec<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl MessageSpec {
    pub fn check(&self) -> Vec<Problem> {
        Message::compile(self).err().unwrap_or_default()
    }

    /// Whether it suits its channel and its group.
    pub fn check_beside(&self, channel: &ChannelSpec, group: Option<&GroupSpec>) -> Vec<Problem> {
        let medium = channel.medium();
        let (is_email, is_phone) =
            (medium == Medium::Email, matches!(medium, Medium::Sms | Medium::Whatsapp));
        let has_subject = self.subject.as_ref().is_some_and(|subject| !subject.trim().is_empty());
        let faults = [
            (
                "subject",
                channel.channel_type == ChannelType::Smtp && !has_subject,
                "an email needs a subject",
            ),
            (
                "channel",
                channel.channel_type == ChannelType::Web,
                "a web chat only answers; use an in-app channel",
            ),
            ("subject", is_phone && has_subject, "a text message has no subject"),
            ("text", !is_email && self.text.is_some(), "only an email has a separate text part"),
            (
                "link",
                (is_email || is_phone) && self.link.is_some(),
                "on this channel, put the link in the body",
            ),
            (
                "content_sid",
                !is_phone && self.content_sid.is_some(),
                "only SMS, RCS and WhatsApp have templates",
            ),
            (
                "group",
                group.is_some_and(|group| group.medium != medium),
                "this group is for another kind of channel",
            ),
        ];
        faults.into_iter().filter(|fault| fault.1).map(|(field, _, why)| Problem::at(&[field], why)).collect()
    }

    /// The kind and the name of each definition that it uses.
    pub fn references(&self) -> Vec<(&'static str, String)> {
        let texts = [&self.subject, &self.text, &self.link].into_iter().flatten();
        let texts = texts.chain([&self.body]).chain(self.content_variables.values());
        let mut used = vec![(ChannelSpec::KIND, self.channel.clone())];
        used.extend(self.group.clone().map(|group| (GroupSpec::KIND, group)));
        used.extend(texts.flat_map(|text| context::named_in(text)));
        used
    }
}

/// Compiled and valid.
pub struct Message {
    pub(crate) channel: String,
    pub(crate) terms: Terms,
    body: Template,
    subject: Option<Template>,
    text: Option<Template>,
    link: Option<Template>,
    content_sid: Option<String>,
    content_variables: Vec<(String, Template)>,
}

impl Message {
    pub fn compile(spec: &MessageSpec) -> Result<Self, Vec<Problem>> {
        let faults = [
            ("channel", spec.channel.is_empty(), "choose a channel"),
            ("body", spec.body.trim().is_empty(), "write the message"),
            (
                "content_sid",
                spec.content_sid.as_ref().is_some_and(|sid| !is_sid("HX", sid)),
                "expected HX and 32 hex digits",
            ),
            (
                "content_variables",
                spec.content_sid.is_none() && !spec.content_variables.is_empty(),
                "these need a content_sid",
            ),
        ];
        let mut problems: Vec<_> = faults
            .into_iter()
            .filter(|fault| fault.1)
            .map(|(field, _, why)| Problem::at(&[field], why))
            .collect();
        let mut parse = |path: &[&str], source: &str| {
            context::parse(path, source).map_err(|problem| problems.push(problem)).ok()
        };

        let body = parse(&["body"], &spec.body);
        let [subject, text, link] = [("subject", &spec.subject), ("text", &spec.text), ("link", &spec.link)]
            .map(|(field, source)| {
                parse(&[field], source.as_ref().filter(|source| !source.trim().is_empty())?)
            });
        let content_variables = (spec.content_variables.iter())
            .filter_map(|(name, source)| Some((name.clone(), parse(&["content_variables", name], source)?)))
            .collect();
        let Some(body) = body.filter(|_| problems.is_empty()) else { return Err(problems) };

        let MessageSpec { channel, content_sid, group, quiet_hours, ignore_caps, .. } = spec.clone();
        let terms =
            Terms { group, quiet_hours, ignore_caps, is_template: content_sid.is_some(), is_reply: false };
        Ok(Self { channel, terms, body, subject, text, link, content_sid, content_variables })
    }
}
