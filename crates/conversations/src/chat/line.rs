//! One line of a chat's transcript.

use errand_channels::twilio::Media;
use errand_runs::log::RunId;
use errand_store::{Conn, Result, Writes};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ConversationId, message};

/// The customer sees the first four.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ChatRole")]
pub enum LineRole {
    Customer,
    Agent,
    Staff,
    /// A fixed text of Errand's.
    Notice,
    Note,
    #[default]
    Event,
    /// A run's calls of tools.
    Work,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    /// From 1, in its chat.
    pub id: i64,
    pub role: LineRole,
    pub text: String,
    pub at: i64,
    /// What goes before the text, on a phone. A model that saw it would copy it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disclosure: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<Media>,
    /// The client's own id for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The journey that sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub journey: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<(String, IndexMap<String, String>)>,
    /// Calls with their results, and the line that they were made in answer to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<(Vec<errand_model::Message>, i64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// A keyword, or taken by a journey. No model sees it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_aside: bool,
    /// A person took over before it was sent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_withheld: bool,
    /// The keys of its messages to a phone have its time, since a restore gives its number out again. Those of
    /// format 1 do not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_dated: bool,
}

impl LineRole {
    pub(super) fn is_public(self) -> bool {
        matches!(self, Self::Customer | Self::Agent | Self::Staff | Self::Notice)
    }
}

impl Line {
    pub(super) fn new(role: LineRole, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), ..Self::default() }
    }

    pub(super) fn whole_text(&self) -> String {
        self.disclosure
            .as_ref()
            .map_or_else(|| self.text.clone(), |first| format!("{first}\n\n{}", self.text))
    }

    pub(super) fn save(&self, writes: &mut Writes, chat: ConversationId) -> Result<()> {
        message::save(writes, chat, self.id, self)
    }

    /// Those after the one numbered `after`, up to `last`.
    pub(super) async fn read(
        conn: &mut Conn,
        chat: ConversationId,
        after: i64,
        last: i64,
    ) -> Result<Vec<Self>> {
        message::between(conn, chat, after, last.saturating_add(1)).await
    }
}
