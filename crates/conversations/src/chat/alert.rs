//! Telling staff that a chat needs them. An alert holds a link, and nothing that the customer said.

use std::sync::Arc;

use errand_access::Role;
use errand_channels::SetbackKind;
use errand_deliveries::Notice;
use errand_people::Medium;
use errand_store::{
    Error, Result, Writes,
    jobs::{Batch, Handler, Job, Lane, NewJob, Outcome, Owner, Task},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Chat, sitting::Sitting, turn};
use crate::{ConversationId, Conversations, callback};

pub const ALERT_JOB: &str = "chat_alert";

const HOUR: i64 = 3_600_000;
/// Anyone can open a chat and ask for a person. Further ones join the queue with no alert.
const STRANGERS_AN_HOUR: i64 = 20;

#[derive(Serialize, Deserialize)]
struct Ticket {
    chat: ConversationId,
    /// Tells one call for a person from the next.
    line: i64,
    /// Tells it from one at the same line before a restore. Format 1 has none.
    spoken_at: Option<i64>,
    /// Its place in the settings.
    alert: usize,
    tries: usize,
}

impl Sitting<'_> {
    /// Puts it in the inbox's queue too.
    pub fn alert(&mut self, it: &mut Chat) {
        it.standing.queued_at.get_or_insert(self.now);
        let (line, spoken_at) = (it.standing.lines, Some(it.standing.spoken_at));
        for alert in (0..self.settings().alerts.len()).filter(|_| !it.is_preview()) {
            self.writes.enqueue(NewJob {
                kind: ALERT_JOB,
                queue: callback::QUEUE,
                lane: Lane::Chat,
                due: self.now,
                payload: json!(Ticket { chat: it.id, line, spoken_at, alert, tries: 0 }).to_string(),
                batch: Batch::NONE,
                owner: Owner::SHARED,
            });
        }
    }
}

pub struct Alerts(pub Arc<Conversations>);

#[async_trait::async_trait]
impl Handler for Alerts {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(work(self.0.clone(), job)) }).collect())
    }
}

async fn work(all: Arc<Conversations>, job: Job) -> Result<Outcome> {
    let (mut ticket, setup) = (serde_json::from_str::<Ticket>(&job.payload)?, all.setup().await?);
    let chat = Chat::load_many(&mut *all.db.reader().acquire().await?, &[ticket.chat]).await?.pop();
    let waiting = chat.filter(|it| it.standing.queued_at.is_some());
    let Some((it, alert)) = waiting.zip(setup.chat.settings.alerts.get(ticket.alert)) else {
        return Ok(Outcome::Done(Writes::default()));
    };
    if !it.standing.is_known && ticket.tries == 0 {
        let (who, hour_end) = (format!("alert {}", ticket.alert), (all.db.clock.millis() / HOUR + 1) * HOUR);
        if !turn::count(&mut *all.db.writer().acquire().await?, &who, hour_end, STRANGERS_AN_HOUR).await? {
            return Ok(Outcome::Done(Writes::default()));
        }
    }
    let is_email = all.post.channel(&alert.channel).await?.is_some_and(|it| it.medium() == Medium::Email);
    let addresses = match &alert.to {
        None if is_email => {
            let staff = errand_access::users::inbox_staff(&all.db).await.map_err(|error| match error {
                errand_access::Error::Store(error) => error,
                other => Error::Stopped(other.to_string()),
            })?;
            staff.into_iter().filter(|user| user.role == Role::Support).map(|user| user.email).collect()
        }
        to => vec![to.clone().unwrap_or_default()],
    };
    let need = if it.needs_approval() { "an approval" } else { "a person" };
    let subject = &format!("A chat on {} needs {need}", it.channel);
    let body = &format!("{subject}: {}/inbox/{}", all.post.site_url(), it.id);
    let (mut setback, mut has_arrived) = (None::<SetbackKind>, false);
    let time = ticket.spoken_at.map(|at| format!(" {at}")).unwrap_or_default();
    for to in &addresses {
        let key = format!("alert {} {} {} {to}{time}", it.id, ticket.line, ticket.alert);
        match all.post.notify(&alert.channel, Notice { key, to, about: None, subject, body }).await? {
            Ok(()) => has_arrived = true,
            Err(fault) => {
                tracing::warn!(
                    chat = it.id.0,
                    channel = alert.channel,
                    cause = ?fault.kind,
                    "an alert was not sent"
                );
                setback = Some(fault.kind);
            }
        }
    }
    let Some(wait) = setback.filter(|_| !has_arrived).and_then(|kind| kind.backoff_millis(ticket.tries))
    else {
        return Ok(Outcome::Done(Writes::default()));
    };
    ticket.tries += 1;
    let (until, payload) = (Some(all.db.clock.millis() + wait), Some(serde_json::to_string(&ticket)?));
    Ok(Outcome::Snooze { until, payload, writes: Writes::default() })
}
