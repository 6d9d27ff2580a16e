//! A channel identity: another system's own way in to the Background channel, and out of it.

mod inbound;

use errand_channels::webhook::SigningKey;
use errand_liquid::Escape;
use errand_runs::{Mode, agent::AgentSpec};
use errand_store::{Conn, Error, Problem, Reference, Result, Secret, Spec, definitions};
use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::inbound::Signed;
use crate::{
    Conversations,
    mapping::{self, Scene},
    request::{NOT_A_WEB_ADDRESS, is_web_address},
    setup,
};

/// An address of its own on the Background channel, for another system to talk to an agent through.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ChannelIdentitySpec")]
pub struct IdentitySpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// It listens at /channels/INBOUND_ID; its name when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inbound_id: Option<String>,
    /// What requests in both directions are signed with.
    pub secret: Secret,
    /// Who answers. Without one, it takes no messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// `interactive` when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inbound: Option<Inbound>,
    /// Where the agent's messages are posted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Liquid that gives their JSON, from `message` and `conversation`. Nothing is sent if it is blank.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outbound: Option<String>,
}

/// Liquid over the request's `body`. Each that is absent is the body's field of the same name.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "InboundMapping")]
pub struct Inbound {
    /// What was said. A request for which it is blank is ignored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A profile's external id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Messages with the same user and thread make one conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub context: IndexMap<String, String>,
}

impl Inbound {
    fn parts(&self) -> [(&'static str, &Option<String>); 4] {
        [("text", &self.text), ("user", &self.user), ("thread", &self.thread), ("language", &self.language)]
    }
}

impl IdentitySpec {
    pub(crate) fn inbound_id<'a>(&'a self, name: &'a str) -> &'a str {
        self.inbound_id.as_deref().unwrap_or(name)
    }

    /// What to post in place of the usual body, if anything.
    pub(crate) fn outbound(&self, usual: Value, now: Timestamp) -> Result<Option<Value>> {
        let Some(source) = &self.outbound else { return Ok(Some(usual)) };
        let text = Scene { variables: serde_json::from_value(usual)?, now }.render(
            "outbound",
            source,
            Escape::Json,
        )?;
        let json = text.map(|text| serde_json::from_str(&text)).transpose();
        json.map_err(|fault| Error::Invalid(format!("outbound: this does not give JSON: {fault}")))
    }
}

impl Conversations {
    pub(crate) async fn key_of(&self, name: &str, identity: &IdentitySpec) -> Result<SigningKey> {
        let mut conn = self.db.reader().acquire().await?;
        let secret = self.secrets.reveal(&mut conn, (name, identity), "secret", &identity.secret).await?;
        SigningKey::parse(&secret).map_err(|fault| Error::Secret(format!("the secret of {name}: {fault}")))
    }
}

impl Spec for IdentitySpec {
    const KIND: &'static str = "channel_identity";
    const IS_SETTING: bool = true;

    fn check(&self, _name: &str) -> Vec<Problem> {
        let typed = if let Secret::Text(text) = &self.secret { Some(text) } else { None };
        let faults = [
            ("secret", typed.and_then(|text| SigningKey::parse(text).err())),
            ("inbound_id", self.inbound_id.as_ref().and_then(|id| definitions::check_name(id).err())),
            ("url", self.url.as_ref().filter(|url| !is_web_address(url)).map(|_| NOT_A_WEB_ADDRESS.into())),
            (
                "url",
                (self.outbound.is_some() && self.url.is_none())
                    .then(|| "say where `outbound` is posted".into()),
            ),
            ("agent", (self.inbound.is_some() && self.agent.is_none()).then(|| "say who answers".into())),
        ];
        let mut problems: Vec<_> =
            faults.into_iter().filter_map(|(field, fault)| Some(Problem::at(&[field], fault?))).collect();
        problems.extend(self.outbound.as_ref().and_then(|source| mapping::problem(&["outbound"], source)));
        if let Some(inbound) = &self.inbound {
            let parts = inbound.parts().into_iter();
            problems.extend(
                parts.filter_map(|(name, source)| mapping::problem(&["inbound", name], source.as_ref()?)),
            );
            let context = inbound.context.iter();
            problems.extend(
                context.filter_map(|(name, source)| mapping::problem(&["inbound", "context", name], source)),
            );
        }
        problems
    }

    async fn check_in(&self, conn: &mut Conn, name: &str) -> Result<Vec<Problem>> {
        let all = setup::active::<Self>(conn).await?;
        let rivals = all
            .iter()
            .filter(|(other, spec)| *other != name && spec.inbound_id(other) == self.inbound_id(name));
        Ok(rivals
            .map(|(other, _)| Problem::at(&["inbound_id"], format!("the identity {other:?} has it already")))
            .collect())
    }

    fn references(&self) -> Vec<Reference> {
        self.agent.iter().map(|agent| Reference::new("agent", AgentSpec::KIND, agent)).collect()
    }

    fn secrets(&mut self) -> Vec<(&'static str, &mut Secret)> {
        vec![("secret", &mut self.secret)]
    }

    /// Its secret signs, and is sent nowhere.
    fn audience(&self) -> String {
        "signatures".into()
    }
}
