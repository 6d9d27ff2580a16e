//! What a caller asks for, and its limits.

use errand_runs::Mode;
use errand_store::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::{Subject, conversation::Utterance};

const LONGEST_TEXT: usize = 25_000;
const LONGEST_ID: usize = 512;
const LARGEST_JSON: usize = 100_000;
const DEEPEST_JSON: usize = 32;
const MOST_CONTEXT_NAMES: usize = 200;
/// Utterances that have not been played.
pub(crate) const MOST_PENDING: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "BackgroundRequest")]
pub struct Request {
    pub agent: String,
    /// What the agent is to do.
    pub objective: String,
    /// `interactive` when absent.
    pub mode: Option<Mode>,
    /// Played in order. Each answers a question, or else follows up on a result. None approves anything.
    #[serde(default)]
    pub utterances: Vec<String>,
    pub subject: Option<Subject>,
    /// A profile's external id, or a colleague's email address.
    pub user: Option<String>,
    /// Facts for the agent, by name.
    #[serde(default)]
    pub context: Map<String, Value>,
    /// Such as `de` or `pt-BR`. When absent: the profile's, or else that of the objective.
    pub language: Option<String>,
    /// That of a channel identity; `background` when absent.
    pub inbound_id: Option<String>,
    /// A JSON Schema, in place of the agent's own.
    pub output_schema: Option<Value>,
    /// Each message of the agent's is posted here, signed.
    pub callback_url: Option<String>,
    /// A saved version, published or not; takes definitions:write.
    pub version: Option<i64>,
}

/// Someone who says something.
#[derive(Clone)]
pub struct Speaker {
    pub name: String,
    /// `None` for no limit.
    pub scopes: Option<Vec<String>>,
}

/// Where a request comes from.
#[derive(Clone)]
pub struct Origin {
    /// Such as `api` or `trigger:NAME`.
    pub source: String,
    pub speaker: Speaker,
    /// The id of the colleague or key, if it was one.
    pub starter: Option<String>,
}

impl Origin {
    /// A published definition has its author's leave for all that its agent can do.
    pub(crate) fn definition(kind: &str, name: &str) -> Self {
        let source = format!("{kind}:{name}");
        Self { speaker: Speaker { name: source.clone(), scopes: None }, source, starter: None }
    }
}

impl Speaker {
    pub(crate) fn says(&self, text: String) -> Result<Utterance> {
        check_text("text", &text)?;
        Ok(Utterance { text, by: self.name.clone(), scopes: self.scopes.clone() })
    }
}

impl Request {
    pub(crate) fn check(&self) -> Result<()> {
        check_text("objective", &self.objective)?;
        rule(self.utterances.len() <= MOST_PENDING, "utterances", format_args!("at most {MOST_PENDING}"))?;
        for (index, text) in self.utterances.iter().enumerate() {
            check_text(&format!("utterances.{index}"), text)?;
        }
        let subject = self.subject.as_ref().map(|(Subject::Record { id, .. } | Subject::Other(id))| id);
        for (field, id) in [("user", self.user.as_ref()), ("subject", subject)] {
            let is_fit = id.is_none_or(|id| (1..=LONGEST_ID).contains(&id.len()) && !id.contains('\0'));
            rule(is_fit, field, format_args!("an id has 1 to {LONGEST_ID} bytes, and no NUL"))?;
        }
        rule(
            self.context.len() <= MOST_CONTEXT_NAMES,
            "context",
            format_args!("at most {MOST_CONTEXT_NAMES} names"),
        )?;
        check_json("context", &self.context.clone().into())?;
        self.output_schema.iter().try_for_each(|schema| check_json("output_schema", schema))?;
        rule(self.callback_url.as_deref().is_none_or(is_web_address), "callback_url", NOT_A_WEB_ADDRESS)
    }
}

pub(crate) const NOT_A_WEB_ADDRESS: &str = "expected an http:// or https:// address";

pub(crate) fn is_web_address(text: &str) -> bool {
    text.len() <= 2000 && Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

fn rule(holds: bool, field: &str, otherwise: impl std::fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Invalid(format!("{field}: {otherwise}"))) }
}

fn check_text(field: &str, text: &str) -> Result<()> {
    rule(!text.trim().is_empty(), field, "this is blank")?;
    rule(text.len() <= LONGEST_TEXT, field, format_args!("at most {}KB", LONGEST_TEXT / 1000))
}

fn check_json(field: &str, value: &Value) -> Result<()> {
    let is_fit = depth(value) <= DEEPEST_JSON && value.to_string().len() <= LARGEST_JSON;
    rule(is_fit, field, format_args!("at most {}KB, nested {DEEPEST_JSON} deep", LARGEST_JSON / 1000))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
