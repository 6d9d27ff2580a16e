//! What a person decides about a delivery that went wrong, and those that nothing came back for.

use std::sync::Arc;

use errand_store::{
    Db, Error, Result, Writes,
    jobs::{Batch, Handler, Job, Lane, NewJob, Outcome, Owner, Task},
};

use crate::{
    Post, State, Verdict,
    delivery::Record,
    desk::{
        Begin,
        table::{self, Changes},
    },
    log, queue,
};

pub const RETRY_JOB: &str = "delivery";

const HOUR: i64 = 3_600_000;

impl Post {
    /// Sends an unknown or failed delivery again, as it was and under its id. It is checked like a new one.
    pub async fn retry(&self, id: &str) -> Result<()> {
        let (setup, now) = (self.setups.current().await?, self.db.clock.millis());
        let mut tx = self.db.begin().await?;
        let mut record = table::hold(&mut tx, id).await?;
        if !matches!(record.state, State::Unknown | State::Failed) {
            return Err(only(&record, "an unknown or failed delivery can be sent again"));
        }
        if crate::retention::kept_links(&mut tx, id).await?.is_some() {
            return Err(Error::Conflict(
                "its content has expired (the workspace's retention_days.messages)".into(),
            ));
        }
        if record.attempts == 0 {
            return Err(Error::Conflict(
                "this message was at fault itself, so another try would fail too".into(),
            ));
        }
        if setup.channels.get(&record.channel).is_none_or(|channel| channel.medium != record.medium) {
            return Err(Error::Conflict(format!(
                "the channel {:?} is gone, or has changed its kind",
                record.channel
            )));
        }
        record.wait(now);
        let mut writes = Writes::default();
        writes.enqueue(NewJob {
            kind: RETRY_JOB,
            queue: &queue(&record.channel),
            lane: Lane::Journey,
            due: now,
            payload: record.id.clone(),
            batch: Batch::NONE,
            owner: Owner::SHARED,
        });
        writes.apply(&mut tx).await?;
        Changes { changed: vec![&record], ..Changes::default() }.apply(&mut tx, now).await?;
        Ok(tx.commit().await?)
    }

    /// Leaves an unknown delivery as it is, and out of those that want a decision.
    pub async fn dismiss(&self, id: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let mut record = table::hold(&mut tx, id).await?;
        if record.state != State::Unknown {
            return Err(only(&record, "an unknown delivery can be dismissed"));
        }
        record.state = State::Dismissed;
        Changes { changed: vec![&record], ..Changes::default() }
            .apply(&mut tx, self.db.clock.millis())
            .await?;
        Ok(tx.commit().await?)
    }

    async fn try_again(self: Arc<Self>, job: Job) -> Result<Outcome> {
        let setup = self.setups.current().await?;
        let record = table::find(&mut *self.db.reader().acquire().await?, &job.payload).await?;
        let writes = Writes::default();
        let Some((channel, record)) =
            record.and_then(|record| Some((setup.channels.get(&record.channel)?, record)))
        else {
            return Ok(Outcome::Done(writes));
        };
        let begin = Begin { record, content: None, stop: None, wanted: None };
        Ok(match self.attempt(&setup, channel, begin, None).await? {
            Verdict::Ended { .. } => Outcome::Done(writes),
            Verdict::Later { until } => {
                Outcome::Snooze { until: Some(until.as_millisecond()), payload: None, writes }
            }
        })
    }
}

fn only(record: &Record, what: &str) -> Error {
    Error::Conflict(format!("only {what}, and this one is {}", record.state.as_str()))
}

pub struct Retries(pub Arc<Post>);

#[async_trait::async_trait]
impl Handler for Retries {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(self.0.clone().try_again(job)) }).collect())
    }
}

/// Ends the deliveries whose sender has not come back, as when the person left their journey between tries.
pub async fn tidy(db: &Db) -> Result<()> {
    let overdue = [
        (State::Sending, HOUR, State::Unknown, "the server stopped while it was being sent"),
        (State::Retrying, 24 * HOUR, State::Failed, "whatever sent it did not come back to try again"),
    ];
    for (state, patience, end, reason) in overdue {
        let now = db.clock.millis();
        for id in log::overdue(db, state, now - patience).await? {
            let mut tx = db.begin().await?;
            let mut record = match table::hold(&mut tx, &id).await {
                Err(Error::NotFound(_)) => continue,
                held => held?,
            };
            if record.state == state && record.due.is_some_and(|due| due < now - patience) {
                record.end(end, Some(reason.into()));
                Changes { changed: vec![&record], ..Changes::default() }.apply(&mut tx, now).await?;
            }
            tx.commit().await?;
        }
    }
    Ok(())
}
