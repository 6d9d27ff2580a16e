//! Telling the webhook that an alert has opened or resolved.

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

use crate::{
    Alert, AlertRulesSpec, Alerts,
    alert::{self, count_change},
};

pub const NOTICE_JOB: &str = "alert_notice";
const QUEUE: &str = "alerts:";

static NOTE: Statement = Statement::rows(
    "UPDATE alerts SET webhook_error = v.column2 FROM (VALUES {rows}) AS v WHERE alerts.id = v.column1",
);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum News {
    #[serde(rename = "alert.opened")]
    Opened,
    #[serde(rename = "alert.resolved")]
    Resolved,
    #[serde(rename = "test")]
    Test,
}

#[derive(Serialize, Deserialize)]
struct Ticket {
    alert: i64,
    news: News,
    tries: usize,
}

/// Slack shows `text`, and the rest is for programs.
#[derive(Serialize)]
struct Body<'a> {
    text: String,
    #[serde(rename = "type")]
    news: News,
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    alert: Option<&'a Alert>,
}

fn batch(alert: i64, news: News) -> Batch {
    Batch::named(&format!("{NOTICE_JOB} {alert} {news:?}"))
}

pub(crate) fn enqueue(writes: &mut Writes, alert: i64, news: News, now: i64) -> Result<()> {
    writes.enqueue(NewJob {
        kind: NOTICE_JOB,
        queue: QUEUE,
        lane: Lane::Journey,
        due: now,
        payload: serde_json::to_string(&Ticket { alert, news, tries: 0 })?,
        batch: batch(alert, news),
        owner: Owner::SHARED,
    });
    Ok(())
}

pub struct Notices(pub Arc<Alerts>);

#[async_trait::async_trait]
impl Handler for Notices {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(self.0.clone().work(job)) }).collect())
    }
}

impl Alerts {
    /// Posts a test now. Returns why it was not taken, if it was not.
    pub async fn test(&self) -> Result<Option<String>> {
        let webhook = self.webhook().await?;
        let webhook =
            webhook.ok_or_else(|| Error::Conflict("the alert rules have no url to send to".into()))?;
        let name = self.db.clock.now().to_string();
        let body = self.body(News::Test, None);
        Ok(self.send(&webhook, &name, &body).await?.err().map(|setback| setback.reason))
    }

    async fn work(self: Arc<Self>, job: Job) -> Result<Outcome> {
        let (mut ticket, mut writes) = (serde_json::from_str::<Ticket>(&job.payload)?, Writes::default());
        let now = self.db.clock.millis();
        // A receiver that heard of the opening last would take the alert for open.
        if ticket.news == News::Resolved {
            let opening =
                batch(ticket.alert, News::Opened).first_due(&mut *self.db.reader().acquire().await?).await?;
            if let Some(due) = opening {
                return Ok(Outcome::Snooze { until: Some(due.max(now) + 1000), payload: None, writes });
            }
        }
        let setback = match self.tell(&ticket).await {
            Ok(sent) => sent.err(),
            Err(Error::NotFound(_)) => None,
            Err(Error::Invalid(why) | Error::Secret(why)) => Some(SetbackKind::Passing.because(why)),
            Err(error) => return Err(error),
        };
        writes.add(&NOTE, params![ticket.alert, setback.as_ref().map(|setback| &*setback.reason)]);
        count_change(&mut writes);
        let Some(wait) = setback.and_then(|setback| setback.kind.backoff_millis(ticket.tries)) else {
            return Ok(Outcome::Done(writes));
        };
        ticket.tries += 1;
        Ok(Outcome::Snooze {
            until: Some(now + wait),
            payload: Some(serde_json::to_string(&ticket)?),
            writes,
        })
    }

    async fn tell(&self, &Ticket { alert, news, .. }: &Ticket) -> Result<Result<(), Setback>> {
        let Some(webhook) = self.webhook().await? else { return Ok(Ok(())) };
        let alert = Alert { webhook_error: None, ..alert::get(&self.db, alert).await? };
        self.send(&webhook, &format!("{} {news:?}", alert.id), &self.body(news, Some(&alert))).await
    }

    async fn webhook(&self) -> Result<Option<Webhook>> {
        let conn = &mut *self.db.reader().acquire().await?;
        let rules = AlertRulesSpec::load(conn).await?;
        let (Some(url), named) = (&rules.url, (AlertRulesSpec::NAME, &rules)) else { return Ok(None) };
        let url = self.secrets.reveal(conn, named, "url", url).await?;
        let key = match &rules.secret {
            Some(secret) => {
                let secret = self.secrets.reveal(conn, named, "secret", secret).await?;
                Some(SigningKey::parse(&secret).map_err(|fault| Error::Invalid(format!("secret: {fault}")))?)
            }
            None => None,
        };
        Ok(Some(Webhook::new(self.client.clone().map_err(Error::Invalid)?, url, key)))
    }

    /// Each try at what has one `name` has one id, which no other workspace gives.
    async fn send(&self, webhook: &Webhook, name: &str, body: &Body<'_>) -> Result<Result<(), Setback>> {
        let (id, body) = (self.post.proof("alert", name).await?, serde_json::to_string(body)?);
        Ok(webhook.send(&id, self.db.clock.now().as_second(), body).await)
    }

    fn body<'a>(&self, news: News, alert: Option<&'a Alert>) -> Body<'a> {
        let url = format!("{}/alerts", self.post.site_url());
        let text = match alert {
            Some(Alert { title, .. }) if news == News::Resolved => format!("Resolved: {title}."),
            Some(Alert { title, detail, .. }) => format!("Alert: {title}.\n{detail}"),
            None => "This is a test of Errand's alerts.".into(),
        };
        // Slack reads these three as its markup for links and mentions.
        let text = format!("{text}\n{url}").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        Body { text, news, url, alert }
    }
}
