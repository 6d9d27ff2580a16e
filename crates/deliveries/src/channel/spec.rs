//! A channel, as an admin defines it.

use std::net::IpAddr;

use errand_channels::{
    fcm::{self, ServiceAccount},
    smtp::Sender,
    twilio::{self, is_sid},
    webhook::{SigningKey, Webhook},
};
use errand_people::Medium;
use errand_runs::agent::AgentSpec;
use errand_store::{Conn, Problem, Reference, Result, Secret, Spec, definitions};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChannelType {
    Sandbox,
    Smtp,
    Twilio,
    Fcm,
    Webhook,
    InApp,
    /// The chat widget.
    Web,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SmtpSecurity {
    #[default]
    Starttls,
    Tls,
    None,
}

/// A way to reach people. Which fields apply depends on its type.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChannelSpec {
    #[serde(rename = "type")]
    pub channel_type: ChannelType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Sandbox: what it stands in for; email when absent. Twilio: `whatsapp` for a Messaging Service on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub medium: Option<Medium>,
    /// SMTP: an address. Twilio: a number, `whatsapp:NUMBER`, `rcs:SENDER` or a Messaging Service's SID.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// When absent: 587 for `starttls`, 465 for `tls`, and 25 for `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// `starttls` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security: Option<SmtpSecurity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<Secret>,
    /// Whether an email's links go through this server; true when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub track_clicks: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub account_sid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auth_token: Option<Secret>,
    /// Twilio posts to /channels/INBOUND_ID; the channel's name when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inbound_id: Option<String>,
    /// The answer to HELP, where Twilio gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// FCM: the text of a service account's JSON key file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_account: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Webhook: what requests are signed with. In-app and web: what the tokens of known people are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Secret>,
    /// Who answers people's messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The sites that may show the widget, such as `https://shop.example`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub origins: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Such as `#0b7285`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// What the widget says before anyone has written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opening: Option<String>,
    /// Quick replies to the opening.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// Whether visitors may write without saying who they are; true when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anonymous: Option<bool>,
    /// The email or SMS channel that sends one-time codes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub codes_by: Option<String>,
}

impl ChannelType {
    /// The fields that it needs, and those that it may have.
    fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Sandbox => (&[], &["medium"]),
            Self::Smtp => {
                (&["host", "from"], &["port", "security", "username", "password", "reply_to", "track_clicks"])
            }
            Self::Twilio => (
                &["account_sid", "auth_token", "from"],
                &["medium", "inbound_id", "help", "base_url", "agent"],
            ),
            Self::Fcm => (&["service_account"], &["base_url"]),
            Self::Webhook => (&["url"], &["secret"]),
            Self::InApp => (&[], &["secret"]),
            Self::Web => (
                &["agent", "origins"],
                &["title", "color", "opening", "suggestions", "anonymous", "secret", "codes_by"],
            ),
        }
    }
}

impl ChannelSpec {
    pub fn medium(&self) -> Medium {
        match self.channel_type {
            ChannelType::Sandbox => self.medium.unwrap_or(Medium::Email),
            ChannelType::Smtp => Medium::Email,
            ChannelType::Twilio if self.from.as_ref().is_some_and(|from| from.starts_with("whatsapp:")) => {
                Medium::Whatsapp
            }
            ChannelType::Twilio => self.medium.unwrap_or(Medium::Sms),
            ChannelType::Fcm => Medium::Push,
            ChannelType::Webhook => Medium::Webhook,
            ChannelType::InApp | ChannelType::Web => Medium::InApp,
        }
    }

    /// Where its provider's webhooks arrive, if it has any.
    pub(crate) fn inbound_id<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        (self.channel_type == ChannelType::Twilio).then(|| self.inbound_id.as_deref().unwrap_or(name))
    }

    pub(super) fn service_url(&self) -> &str {
        let usual = if self.channel_type == ChannelType::Fcm { fcm::BASE_URL } else { twilio::BASE_URL };
        self.base_url.as_deref().unwrap_or(usual)
    }

    pub(super) fn smtp_port(&self) -> u16 {
        self.port.unwrap_or(match self.security.unwrap_or_default() {
            SmtpSecurity::Starttls => 587,
            SmtpSecurity::Tls => 465,
            SmtpSecurity::None => 25,
        })
    }

    /// Whether its mail server or service is at a loopback address.
    pub(crate) fn is_on_this_machine(&self) -> bool {
        let service = || Some(Url::parse(self.base_url.as_ref()?).ok()?.host_str()?.to_owned());
        self.host.clone().or_else(service).is_some_and(|host| {
            host.eq_ignore_ascii_case("localhost")
                || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
        })
    }

    /// Every published channel, with its name.
    pub async fn all(conn: &mut Conn) -> Result<Vec<(String, Self)>> {
        let mut all = Vec::new();
        for head in definitions::list(conn).await?.into_iter().filter(|head| head.key.kind == Self::KIND) {
            all.extend(Self::published(conn, &head.key.name).await?.map(|spec| (head.key.name, spec)));
        }
        Ok(all)
    }

    fn misplaced_fields(&self) -> Vec<Problem> {
        let (needed, optional) = self.channel_type.fields();
        let body = serde_json::to_value(self).unwrap_or_default();
        let (kind, takes) = (body["type"].as_str().unwrap_or_default(), [needed, optional].concat());
        let missing = needed.iter().filter(|field| body[field].is_null() || body[field] == "");
        let given = body.as_object().into_iter().flat_map(|body| body.keys().map(String::as_str));
        let stray = given.filter(|field| !["type", "description"].contains(field) && !takes.contains(field));
        missing
            .map(|field| Problem::at(&[field], format!("a channel of type {kind} needs {field}")))
            .chain(stray.map(|field| {
                Problem::at(&[field], format!("a channel of type {kind} takes only: {}", takes.join(", ")))
            }))
            .collect()
    }

    fn faulty_values(&self) -> Vec<Problem> {
        let is = |channel_type| self.channel_type == channel_type;
        let unless = |holds: bool, fault: &str| (!holds).then(|| fault.to_owned());
        let web = |url: &Option<String>| Webhook::check_url(url.as_ref()?).err();
        let sender =
            |text: &Option<String>| Sender::parse(text.as_ref().filter(|_| is(ChannelType::Smtp))?).err();
        let typed = |secret: &Option<Secret>| match secret {
            Some(Secret::Text(text)) => Some(text.clone()),
            _ => None,
        };
        let is_phone = matches!(self.medium(), Medium::Sms | Medium::Whatsapp);
        let faults = [
            ("url", web(&self.url)),
            ("base_url", web(&self.base_url)),
            ("origins", self.origins.iter().find_map(|origin| fault_in_origin(origin))),
            ("color", unless(self.color.as_deref().is_none_or(is_color), "expected a color such as #0b7285")),
            ("title", unless(self.title.as_ref().is_none_or(|it| it.len() <= 200), "at most 200 bytes")),
            ("opening", unless(self.opening.as_ref().is_none_or(|it| it.len() <= 4000), "at most 4KB")),
            (
                "suggestions",
                unless(
                    self.suggestions.len() <= 10
                        && self.suggestions.iter().all(|it| (1..=200).contains(&it.len())),
                    "at most 10, each of 1 to 200 bytes",
                ),
            ),
            (
                "anonymous",
                unless(
                    self.anonymous != Some(false) || self.secret.is_some() || self.codes_by.is_some(),
                    "nobody could write; give a secret or codes_by",
                ),
            ),
            ("from", sender(&self.from)),
            ("reply_to", sender(&self.reply_to)),
            (
                "host",
                self.host.as_ref().and_then(|host| {
                    unless(is_host(host), "expected a host alone, such as smtp.example.com")
                }),
            ),
            (
                "password",
                unless(
                    self.username.is_some() == self.password.is_some(),
                    "give both a username and a password, or neither",
                ),
            ),
            (
                "account_sid",
                self.account_sid
                    .as_ref()
                    .and_then(|sid| unless(is_sid("AC", sid), "expected AC and 32 hex digits")),
            ),
            ("medium", unless(!is(ChannelType::Twilio) || is_phone, "expected sms or whatsapp")),
            ("inbound_id", self.inbound_id.as_ref().and_then(|id| definitions::check_name(id).err())),
            (
                "secret",
                typed(&self.secret)
                    .filter(|_| is(ChannelType::Webhook))
                    .and_then(|text| SigningKey::parse(&text).err()),
            ),
            (
                "secret",
                typed(&self.secret)
                    .filter(|_| is(ChannelType::InApp) || is(ChannelType::Web))
                    .and_then(|text| unless(text.len() >= 24, "at least 24 characters")),
            ),
            (
                "service_account",
                typed(&self.service_account).and_then(|text| ServiceAccount::parse(&text).err()),
            ),
        ];
        faults.into_iter().filter_map(|(field, fault)| Some(Problem::at(&[field], fault?))).collect()
    }
}

fn is_color(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|c| c.is_ascii_hexdigit()))
}

/// A browser sends an origin in just one form.
fn fault_in_origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    match url.map(|url| url.origin().ascii_serialization()).filter(|origin| !origin.contains('*')) {
        Some(origin) if origin == text => None,
        Some(origin) => Some(format!("write {text:?} as {origin}")),
        None => Some(format!("{text:?} is no origin; name each site, as in https://shop.example")),
    }
}

fn is_host(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok() || url::Host::parse(text).is_ok()
}

impl Spec for ChannelSpec {
    const KIND: &'static str = "channel";
    const IS_SETTING: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let misplaced = self.misplaced_fields();
        if misplaced.is_empty() { self.faulty_values() } else { misplaced }
    }

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        if let Some(other) = &self.codes_by
            && let Some(other) = Self::published(conn, other).await?
            && !matches!(other.medium(), Medium::Email | Medium::Sms)
        {
            return Ok(vec![Problem::at(&["codes_by"], "codes go by email or SMS")]);
        }
        let Some(id) = self.inbound_id(name) else { return Ok(Vec::new()) };
        let others = Self::all(conn).await?.into_iter();
        let rivals = others.filter(|(other, spec)| other != name && spec.inbound_id(other) == Some(id));
        Ok(rivals
            .map(|(other, _)| Problem::at(&["inbound_id"], format!("the channel {other:?} has it already")))
            .collect())
    }

    fn references(&self) -> Vec<Reference> {
        let named = [("agent", AgentSpec::KIND, &self.agent), ("codes_by", Self::KIND, &self.codes_by)];
        named
            .iter()
            .filter_map(|(field, kind, name)| Some(Reference::new(field, kind, name.as_ref()?)))
            .collect()
    }

    fn audience(&self) -> String {
        match self.channel_type {
            ChannelType::Smtp => format!("{}:{}", self.host.as_deref().unwrap_or_default(), self.smtp_port()),
            ChannelType::Twilio | ChannelType::Fcm => Url::parse(self.service_url())
                .map(|url| url.origin().ascii_serialization())
                .unwrap_or_default(),
            // Their secrets sign, and are sent nowhere.
            ChannelType::Webhook | ChannelType::InApp | ChannelType::Web | ChannelType::Sandbox => {
                "signatures".into()
            }
        }
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        let fields = [
            ("password", &mut self.password),
            ("auth_token", &mut self.auth_token),
            ("service_account", &mut self.service_account),
            ("secret", &mut self.secret),
        ];
        fields.into_iter().filter_map(|(field, secret)| Some((field, secret.as_mut()?))).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_loopback_service_can_follow_links_to_a_server_with_no_public_url() {
        for (body, is_local) in [
            (json!({"type": "smtp", "host": "127.0.0.1"}), true),
            (json!({"type": "smtp", "host": "LocalHost"}), true),
            (json!({"type": "smtp", "host": "::1"}), true),
            (json!({"type": "smtp", "host": "smtp.example.com"}), false),
            (json!({"type": "smtp", "host": "localhost.example.com"}), false),
            (json!({"type": "twilio", "base_url": "http://[::1]:9000"}), true),
            (json!({"type": "twilio"}), false),
        ] {
            assert_eq!(ChannelSpec::deserialize(&body).unwrap().is_on_this_machine(), is_local, "{body}");
        }
    }
}
