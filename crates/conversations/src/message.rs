//! What is said in a conversation.

use errand_runs::{About, Failure, Question, Reason, log::RunId};
use errand_store::{Conn, Result, Statement, Time, Writes, params};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{ConversationId, language::Phrase};

/// Of what came before a follow-up, its model is given the latest messages within these limits.
pub(crate) const MOST_RECALLED: i64 = 40;
pub(crate) const MOST_RECALLED_BYTES: usize = 50_000;

static SAVE: Statement = Statement::rows(
    "INSERT INTO conversation_messages (conversation, number, body) VALUES {rows}
     ON CONFLICT (conversation, number) DO UPDATE SET body = excluded.body",
);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ConversationMessage")]
pub struct Message {
    /// From 1, in its conversation.
    pub id: i64,
    pub role: Role,
    pub kind: MessageKind,
    /// Plain text, fit to show to the user.
    pub text: String,
    pub run_id: RunId,
    #[schemars(with = "Time")]
    pub at: Timestamp,
    /// Who said it; `script` for a scripted utterance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve: Option<bool>,
    /// On a failure, the agent's fallback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// For staff: why the run, or the translation of this message, failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
    /// What the agent wrote, if `text` is a translation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// What the agent was given, if `text` had to be translated for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub translation: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ConversationRole")]
pub enum Role {
    User,
    Agent,
}

/// Each plan opens with an `utterance`, and closes with one `output`, `failure` or `cancelled`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ConversationMessageKind")]
pub enum MessageKind {
    Utterance,
    Answer,
    Decision,
    Question,
    Approval,
    Output,
    Failure,
    Cancelled,
}

/// What the agent is about to say.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Saying {
    /// All of it but the text.
    pub message: Message,
    /// The fixed text that it starts with.
    phrase: Option<Phrase>,
    /// The rest, which a model or an author wrote.
    pub content: Value,
}

pub(crate) fn save(
    writes: &mut Writes,
    id: ConversationId,
    number: i64,
    message: &impl Serialize,
) -> Result<()> {
    writes.add(&SAVE, params![id.0, number, serde_json::to_string(message)?]);
    Ok(())
}

/// Those whose numbers lie between the two, in order.
pub(crate) async fn between<T: DeserializeOwned>(
    conn: &mut Conn,
    id: ConversationId,
    after: i64,
    before: i64,
) -> Result<Vec<T>> {
    let query = sqlx::query_scalar(
        "SELECT body FROM conversation_messages WHERE conversation = $1 AND number > $2 AND number < $3
         ORDER BY number",
    );
    let bodies: Vec<String> = query.bind(id.0).bind(after).bind(before).fetch_all(conn).await?;
    bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
}

impl Message {
    /// It gets its number and time when it is posted.
    pub(crate) fn new(kind: MessageKind, run_id: RunId, text: String) -> Self {
        let is_users = matches!(kind, MessageKind::Utterance | MessageKind::Answer | MessageKind::Decision);
        Self {
            id: 0,
            role: if is_users { Role::User } else { Role::Agent },
            kind,
            text,
            run_id,
            at: Timestamp::UNIX_EPOCH,
            by: None,
            approve: None,
            output: None,
            reason: None,
            detail: None,
            question: None,
            original: None,
            translation: None,
        }
    }

    pub(crate) fn save(&self, writes: &mut Writes, conversation: ConversationId) -> Result<()> {
        save(writes, conversation, self.id, self)
    }

    /// In the model's language.
    pub(crate) fn as_worked_with(&self) -> &str {
        self.translation.as_ref().or(self.original.as_ref()).unwrap_or(&self.text)
    }
}

/// Earlier messages as a model takes them. They start with one that opened a plan.
pub(crate) fn history(messages: &[Message]) -> Vec<errand_model::Message> {
    let sizes = messages.iter().rev().scan(0, |sum, message| {
        *sum += message.as_worked_with().len();
        Some(*sum)
    });
    let fitting = &messages[messages.len() - sizes.take_while(|&sum| sum <= MOST_RECALLED_BYTES).count()..];
    let turn = |message: &Message| match message.role {
        Role::User => errand_model::Message::user(message.as_worked_with()),
        Role::Agent => errand_model::Message::assistant(message.as_worked_with()),
    };
    fitting.iter().skip_while(|message| message.kind != MessageKind::Utterance).map(turn).collect()
}

impl Saying {
    fn new(kind: MessageKind, run: RunId, phrase: Option<Phrase>, content: Value) -> Self {
        Self { message: Message::new(kind, run, String::new()), phrase, content }
    }

    pub fn output(run: RunId, output: Value) -> Self {
        Self::new(MessageKind::Output, run, None, output)
    }

    pub fn cancelled(run: RunId) -> Self {
        Self::new(MessageKind::Cancelled, run, Some(Phrase::Cancelled), Value::Null)
    }

    pub fn asking(run: RunId, question: Question) -> Self {
        let mut saying = match &question.about {
            About::Information { text } => Self::new(MessageKind::Question, run, None, text.as_str().into()),
            About::Approval { tool, arguments, .. } => Self::new(
                MessageKind::Approval,
                run,
                Some(Phrase::Approval),
                format!("{tool} {arguments}").into(),
            ),
        };
        saying.message.question = Some(question);
        saying
    }

    /// The user is told what was missing, and never of a provider's or a template's troubles.
    pub fn failure(run: RunId, failure: Failure, fallback: Option<Value>) -> Self {
        let (phrase, content) = match (failure.reason, failure.lacking(), &fallback) {
            (Reason::ApprovalRequired, lacking, _) => (Some(Phrase::Unapproved), lacking.into()),
            (Reason::MissingInformation, lacking, _) => (Some(Phrase::Missing), lacking.into()),
            (Reason::NoActivity, ..) => (Some(Phrase::Expired), Value::Null),
            (_, _, Some(Value::String(text))) if !text.trim().is_empty() => (None, text.as_str().into()),
            _ => (Some(Phrase::Failed), Value::Null),
        };
        let mut saying = Self::new(MessageKind::Failure, run, phrase, content);
        let Message { reason, detail, output, .. } = &mut saying.message;
        (*reason, *detail, *output) = (Some(failure.reason), Some(failure.message), fallback);
        saying
    }

    /// A call is shown exactly as it would be made.
    pub fn may_be_translated(&self) -> bool {
        !matches!(self.phrase, Some(Phrase::Approval | Phrase::Unapproved))
    }

    pub fn translate(&mut self, content: Value) {
        self.message.original = Some(plain(&std::mem::replace(&mut self.content, content)));
    }

    pub fn in_language(self, language: Option<&str>) -> Message {
        let Self { mut message, phrase, content } = self;
        message.text = match phrase.map(|phrase| phrase.in_language(language)) {
            Some(phrase) if content.is_null() => phrase.into(),
            Some(phrase) => format!("{phrase} {}", plain(&content)),
            None => plain(&content),
        };
        if message.kind == MessageKind::Output {
            message.output = Some(content);
        }
        message
    }
}

/// An object has a line for each field.
fn plain(value: &Value) -> String {
    let inline = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => fields
            .iter()
            .map(|(name, value)| format!("{name}: {}", inline(value)))
            .collect::<Vec<_>>()
            .join("\n"),
        None => inline(value),
    }
}

#[cfg(test)]
mod tests {
    use super::{MessageKind::*, *};

    #[test]
    fn history_that_is_cut_starts_where_a_plan_did() {
        let long = "x".repeat(MOST_RECALLED_BYTES);
        let said = [
            (Utterance, &*long),
            (Question, "which?"),
            (Answer, "this"),
            (Output, "done"),
            (Utterance, "again"),
            (Output, "ok"),
        ];
        let messages = said.map(|(kind, text)| Message::new(kind, RunId(1), text.into()));
        let kept = history(&messages);
        assert_eq!(kept.iter().map(errand_model::Message::content).collect::<Vec<_>>(), ["again", "ok"]);
    }
}
