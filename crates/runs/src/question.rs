//! What a waiting run asks of a person, and their response.

use errand_store::{Conn, Error, Result, Time, Writes, jobs::Batch};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::log::{self, Entry, Event, RunId};

const LONGEST_RESPONSE: usize = 25_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunQuestion")]
pub struct Question {
    /// Give it with the response, so that it cannot be taken for the response to a later question.
    pub id: String,
    /// The run that asks, which may be a child of the one that waits.
    pub run: RunId,
    /// The call's place in its step.
    pub call: usize,
    #[serde(flatten)]
    pub about: About,
    #[schemars(with = "Time")]
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[schemars(inline)]
pub enum About {
    Information {
        text: String,
    },
    /// Of exactly these arguments.
    Approval {
        tool: String,
        arguments: Value,
        /// Whether it is for the customer in a chat to give, and not for staff.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        of_customer: bool,
    },
}

impl Question {
    pub fn is_confirmation(&self) -> bool {
        matches!(self.about, About::Approval { of_customer: true, .. })
    }

    /// Whether it is for staff to approve or reject.
    pub fn is_approval(&self) -> bool {
        matches!(self.about, About::Approval { of_customer: false, .. })
    }
}

/// `text` answers a question. `approve` decides an approval, and a `text` with it gives the reason.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RunResponse")]
pub struct Response {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve: Option<bool>,
    /// The id of the question that was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

/// Lets a waiting run go on, and returns what it had asked. Only staff may be let to give `approve`.
pub async fn respond(tx: &mut Conn, id: RunId, response: Response, by: &str, now: i64) -> Result<Question> {
    let query = sqlx::query_as(
        "UPDATE runs SET batch = batch WHERE id = $1 RETURNING state, batch, subject, question, root",
    );
    type Row = (String, i64, Option<String>, Option<String>, Option<i64>);
    let found: Option<Row> = query.bind(id.0).fetch_optional(&mut *tx).await?;
    let (state, batch, subject, question, root) = found.ok_or_else(|| log::missing(id))?;
    if let Some(root) = root {
        return Err(Error::Conflict(format!(
            "the run {id} asks through the run {root}; respond to that one"
        )));
    }
    let Some(question) = question.filter(|_| state == "waiting") else {
        return Err(Error::Conflict(format!("the run {id} is not waiting for anyone; it is {state}")));
    };
    let question: Question = serde_json::from_str(&question)?;
    if response.question.as_ref().is_some_and(|seen| *seen != question.id) {
        return Err(Error::Conflict(format!(
            "that has been answered; the run {id} now waits for something else"
        )));
    }
    let text = response.text.as_deref().unwrap_or_default();
    match (&question.about, response.approve) {
        _ if text.len() > LONGEST_RESPONSE => Err("text: at most 25KB".into()),
        (About::Information { .. }, None) if !text.trim().is_empty() => Ok(()),
        (About::Information { .. }, _) => {
            Err("the run has asked a question; give text, and no approve".into())
        }
        (About::Approval { tool, .. }, None) => {
            Err(format!("the run waits for approval of {tool}; give approve: true or false"))
        }
        (About::Approval { .. }, Some(_)) => Ok(()),
    }
    .map_err(Error::Invalid)?;

    // A run and its children share one job, whose next turn finds which of them still wait.
    let sql = "UPDATE runs SET state = 'running', question = NULL WHERE batch = $1 AND state = 'waiting'";
    sqlx::query(sql).bind(batch).execute(&mut *tx).await?;
    let last =
        sqlx::query_scalar::<_, i64>("SELECT MAX(part) FROM run_events WHERE run = $1").bind(question.run.0);
    let (part, mut writes) = (last.fetch_one(&mut *tx).await? + 1, Writes::default());
    let event = Event::Answered {
        call: question.call,
        text: response.text,
        approve: response.approve,
        by: by.into(),
    };
    log::append(&mut writes, question.run, part, subject.as_deref(), &[Entry { at: now, event }])?;
    writes.apply(tx).await?;
    Batch(batch).hasten(tx, now).await?;
    Ok(question)
}
