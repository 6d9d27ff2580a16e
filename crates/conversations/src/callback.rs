//! Posting the agent's messages: to a request's `callback_url`, and to a channel identity's `url`.

use std::sync::Arc;

use errand_channels::{
    Setback, SetbackKind,
    webhook::{SigningKey, Webhook},
};
use errand_store::{
    Error, Result, Statement, Writes,
    jobs::{Batch, Handler, Job, Lane, NewJob, Outcome, Owner, Task},
    params,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    ConversationId, Conversations, Message,
    conversation::{Conversation, count_change},
    setup::Setup,
};

pub const CALLBACK_JOB: &str = "callback";
pub(crate) const QUEUE: &str = "callbacks:";

static NOTE: Statement = Statement::rows(
    "UPDATE conversations SET callback_error = v.column2 FROM (VALUES {rows}) AS v WHERE conversations.id = v.column1",
);

#[derive(Serialize, Deserialize)]
struct Ticket {
    conversation: ConversationId,
    message: i64,
    is_for_identity: bool,
    /// Its id has the message's time, since a restore gives the number out again. Those of format 1 do not.
    #[serde(default)]
    is_dated: bool,
    tries: usize,
}

/// For its last message.
pub(crate) fn enqueue(writes: &mut Writes, setup: &Setup, it: &Conversation, now: i64) -> Result<()> {
    let identity = it.terms.identity.as_ref().and_then(|name| setup.identities.get(name));
    let wanted =
        [(false, it.terms.callback_url.is_some()), (true, identity.is_some_and(|spec| spec.url.is_some()))];
    for (is_for_identity, _) in wanted.into_iter().filter(|(_, is_wanted)| *is_wanted) {
        let payload = serde_json::to_string(&Ticket {
            conversation: it.id,
            message: it.messages,
            is_for_identity,
            is_dated: true,
            tries: 0,
        })?;
        let (batch, owner) = (Batch::NONE, Owner::SHARED);
        writes.enqueue(NewJob {
            kind: CALLBACK_JOB,
            queue: QUEUE,
            lane: Lane::Journey,
            due: now,
            payload,
            batch,
            owner,
        });
    }
    Ok(())
}

/// Each callback's job that is due at this time or later, with its conversation.
pub(crate) async fn jobs(conn: &mut errand_store::Conn, due_from: i64) -> Result<Vec<(i64, ConversationId)>> {
    let query = sqlx::query_as("SELECT id, payload FROM jobs WHERE batch = $1 AND due >= $2 AND kind = $3");
    let jobs: Vec<(i64, String)> =
        query.bind(Batch::NONE.0).bind(due_from).bind(CALLBACK_JOB).fetch_all(conn).await?;
    jobs.iter()
        .map(|(id, payload)| Ok((*id, serde_json::from_str::<Ticket>(payload)?.conversation)))
        .collect()
}

pub struct Callbacks(pub Arc<Conversations>);

#[async_trait::async_trait]
impl Handler for Callbacks {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(work(self.0.clone(), job)) }).collect())
    }
}

async fn work(all: Arc<Conversations>, job: Job) -> Result<Outcome> {
    let (mut ticket, mut writes) = (serde_json::from_str::<Ticket>(&job.payload)?, Writes::default());
    let setback = match all.send(&ticket).await {
        Ok(sent) => sent.err(),
        // It has been erased.
        Err(Error::NotFound(_)) => None,
        Err(Error::Invalid(why)) => Some(SetbackKind::Refused.because(why)),
        Err(Error::Secret(why)) => Some(SetbackKind::Passing.because(why)),
        Err(error) => return Err(error),
    };
    if setback.is_some() || ticket.tries > 0 {
        writes.add(
            &NOTE,
            params![ticket.conversation.0, setback.as_ref().map(|setback| setback.reason.clone())],
        );
        count_change(&mut writes);
    }
    let Some(wait) = setback.and_then(|setback| setback.kind.backoff_millis(ticket.tries)) else {
        return Ok(Outcome::Done(writes));
    };
    ticket.tries += 1;
    let (until, payload) = (Some(all.db.clock.millis() + wait), Some(serde_json::to_string(&ticket)?));
    Ok(Outcome::Snooze { until, payload, writes })
}

impl Conversations {
    /// What signs the callbacks that one colleague or key asks for. It never changes.
    pub async fn callback_secret(&self, starter: &str) -> Result<String> {
        // Hex digits are base64 too.
        Ok(format!("whsec_{}", self.post.proof("callbacks", starter).await?))
    }

    async fn send(&self, ticket: &Ticket) -> Result<Result<(), Setback>> {
        let (id, mut conn) = (ticket.conversation, self.db.reader().acquire().await?);
        let (setup, terms) =
            (self.setups.current(&mut conn).await?, Conversation::load(&mut conn, id).await?.terms);
        let message =
            crate::message::between::<Message>(&mut conn, id, ticket.message - 1, ticket.message + 1)
                .await?
                .pop();
        let message = message.ok_or_else(|| id.missing())?;
        drop(conn);

        let mut conversation = json!(self.view(id).await?);
        conversation["context"] = terms.context.into();
        let mut body = json!({"type": message.kind, "conversation_id": id, "run_id": message.run_id});
        (body["message"], body["conversation"]) = (json!(message), conversation);
        let (url, key, body) = if ticket.is_for_identity {
            let identity = terms.identity.and_then(|name| setup.identities.get_key_value(&name));
            let Some((name, identity)) = identity else { return Ok(Ok(())) };
            (
                identity.url.clone(),
                self.key_of(name, identity).await?,
                identity.outbound(body, self.db.clock.now())?,
            )
        } else {
            let secret = self.callback_secret(&terms.starter.unwrap_or_default()).await?;
            (terms.callback_url, SigningKey::parse(&secret).map_err(Error::Invalid)?, Some(body))
        };
        let Some((url, body)) = url.zip(body.as_ref().map(Value::to_string)) else { return Ok(Ok(())) };
        let webhook = Webhook::new(self.client.clone().map_err(Error::Invalid)?, url, Some(key));
        let name = format!("{id} {} {}", ticket.message, ticket.is_for_identity);
        let name = if ticket.is_dated { format!("{name} {}", message.at.as_millisecond()) } else { name };
        Ok(webhook.send(&self.post.proof("message", &name).await?, self.db.clock.millis() / 1000, body).await)
    }
}
