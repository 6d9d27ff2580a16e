//! A person, as stored and as templates see them.

use std::{collections::HashMap, fmt};

use errand_store::{Clock, Conn, Error, Result, batch, batch::Param};
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Choice, Medium, attributes::STANDARD};

const OTHER_VARIABLES: [&str; 4] = ["user_id", "braze_id", "random_bucket_number", "custom_attribute"];

/// A profile's id. In JSON it is a string, so that clients treat it as a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub struct ProfileId(pub i64);

impl ProfileId {
    /// What runs about this person carry as their subject.
    pub fn subject(self) -> String {
        format!("profile:{self}")
    }

    pub fn of_subject(subject: &str) -> Option<Self> {
        subject.strip_prefix("profile:")?.parse().ok().map(Self)
    }

    pub(crate) fn params(ids: &[Self]) -> Vec<Param> {
        ids.iter().map(|id| id.0.into()).collect()
    }
}

/// Whether a run that has this external id as its subject is about that person, and not about a profile or a chat
/// that Errand names alike.
pub fn is_subject(external_id: &str) -> bool {
    !external_id.starts_with("profile:") && !external_id.starts_with("chat:")
}

impl fmt::Display for ProfileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<ProfileId> for String {
    fn from(id: ProfileId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for ProfileId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("{text:?} is not a profile's id"))
    }
}

/// Another system's name for a person.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Alias {
    #[serde(rename = "alias_name")]
    pub name: String,
    #[serde(rename = "alias_label")]
    pub label: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PushToken {
    pub token: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device_id: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reach {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Choice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Alias>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_tokens: Vec<PushToken>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Profile {
    pub id: ProfileId,
    pub external_id: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// Standard and custom ones together. None is null.
    pub attributes: Map<String, Value>,
    pub(crate) reach: Reach,
}

impl Profile {
    /// Someone of whom nothing is known yet.
    pub fn new(id: ProfileId, now: Timestamp) -> Self {
        let (attributes, reach) = Default::default();
        Self { id, external_id: None, created_at: now, updated_at: now, attributes, reach }
    }

    pub async fn load(conn: &mut Conn, id: ProfileId) -> Result<Self> {
        let found = Self::load_many(conn, &[id]).await?.remove(&id);
        found.ok_or_else(|| Error::NotFound(format!("there is no profile {id}")))
    }

    /// Those of `ids` that exist.
    pub async fn load_many(conn: &mut Conn, ids: &[ProfileId]) -> Result<HashMap<ProfileId, Self>> {
        Self::read(conn, ids, "").await
    }

    /// Also holds their rows until the transaction ends. Take these locks before any other.
    pub async fn lock_many(tx: &mut Conn, ids: &[ProfileId]) -> Result<HashMap<ProfileId, Self>> {
        let lock = if tx.backend_name() == "PostgreSQL" { "ORDER BY id FOR UPDATE" } else { "" };
        Self::read(tx, ids, lock).await
    }

    async fn read(conn: &mut Conn, ids: &[ProfileId], lock: &str) -> Result<HashMap<ProfileId, Self>> {
        let mut ids = ProfileId::params(ids);
        ids.sort_unstable();
        ids.dedup();
        let sql = format!(
            "SELECT id, external_id, created_at, updated_at, attributes, reach FROM profiles
             WHERE id IN ({{list}}) {lock}"
        );
        type Row = (i64, Option<String>, i64, i64, String, String);
        let profile = |(id, external_id, created_at, updated_at, attributes, reach): Row| {
            let profile = Self {
                id: ProfileId(id),
                external_id,
                created_at: Clock::timestamp(created_at),
                updated_at: Clock::timestamp(updated_at),
                attributes: serde_json::from_str(&attributes)?,
                reach: serde_json::from_str(&reach)?,
            };
            Ok((profile.id, profile))
        };
        batch::fetch(conn, &sql, &[], 1, &ids).await?.into_iter().map(profile).collect()
    }

    /// What runs about them carry: Errand's own name for them, or the external id that a caller gave.
    pub fn subjects(&self) -> Vec<String> {
        [self.id.subject()].into_iter().chain(self.external_id.clone().filter(|id| is_subject(id))).collect()
    }

    /// An attribute that is text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.attributes.get(name)?.as_str()
    }

    pub fn custom_attributes(&self) -> Map<String, Value> {
        let custom =
            self.attributes.iter().filter(|(name, _)| !STANDARD.iter().any(|(known, _)| known == name));
        custom.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub fn aliases(&self) -> &[Alias] {
        &self.reach.aliases
    }

    pub fn push_tokens(&self) -> &[PushToken] {
        &self.reach.push_tokens
    }

    /// From 0 to 9,999, evenly spread and fixed for life.
    pub fn random_bucket(&self) -> u64 {
        fastrand::Rng::with_seed(self.id.0.unsigned_abs()).u64(..10_000)
    }

    /// What a template can read, under Braze's Liquid names.
    pub fn variables(&self) -> Map<String, Value> {
        let standard =
            STANDARD.iter().map(|(name, variable)| (*variable, self.attributes.get(*name).cloned()));
        let others = [
            self.external_id.clone().map(Value::from),
            Some(self.id.to_string().into()),
            Some(self.random_bucket().into()),
            Some(self.custom_attributes().into()),
        ];
        let others = OTHER_VARIABLES.into_iter().zip(others);
        standard.chain(others).filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    /// Whether [`Self::variables`] may hold this name.
    pub fn has_variable(name: &str) -> bool {
        OTHER_VARIABLES.contains(&name) || STANDARD.iter().any(|(_, variable)| *variable == name)
    }

    pub fn time_zone(&self, workspace: &TimeZone) -> TimeZone {
        self.text("time_zone").and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| workspace.clone())
    }

    /// Empty for webhooks and the in-app feed, which need none.
    pub fn addresses(&self, medium: Medium) -> Vec<&str> {
        match medium {
            Medium::Email => self.text("email").into_iter().collect(),
            Medium::Sms | Medium::Whatsapp => self.text("phone").into_iter().collect(),
            Medium::Push => self.reach.push_tokens.iter().map(|held| held.token.as_str()).collect(),
            Medium::Webhook | Medium::InApp => Vec::new(),
        }
    }

    /// What to call them in a list.
    pub fn label(&self) -> String {
        let names: Vec<_> = ["first_name", "last_name"].iter().filter_map(|name| self.text(name)).collect();
        if !names.is_empty() {
            return names.join(" ");
        }
        let other = self.text("email").or(self.external_id.as_deref()).or(self.text("phone"));
        other.map_or_else(|| format!("Profile {}", self.id), str::to_owned)
    }
}
