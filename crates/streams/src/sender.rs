//! A stream's one job. It keeps no cursor: it deletes just the notes that it has sent, so one that commits late,
//! under a lower id, is the first of a later turn.

use std::sync::Arc;

use errand_channels::{Setback, SetbackKind, webhook::Webhook};
use errand_store::{
    Conn, Error, Result, Spec, Statement, Writes,
    jobs::{Batch, Handler, Job, Lane, NewJob, Outcome, Owner, Task},
    params,
};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use crate::{StreamSpec, Streams, backlog, event::Note};

pub const STREAM_JOB: &str = "event_stream";
const QUEUE: &str = "streams:";

/// Requests under way at once, so that a distant receiver keeps up too.
const AT_ONCE: usize = 4;
/// A request holds no more, unless one event is longer.
const MOST_BYTES: usize = 1_000_000;
/// Events that are looked up together. Payloads may be long.
const LOOKED_UP: usize = 256;
/// A stream that has caught up looks again after this, and half as often each time that it finds nothing.
const SHORTEST_REST_MILLIS: i64 = 1000;
const LONGEST_REST_MILLIS: i64 = 10_000;
/// A stream never gives up. Its backoff stays at this step, which is two minutes.
const LAST_BACKOFF: usize = 3;

static FORGET: Statement = Statement::rows("DELETE FROM stream_events WHERE id IN ({list})");
static REPORT: Statement = Statement::rows(
    "UPDATE streams SET sent = sent + v.column3, sent_at = CASE WHEN v.column3 > 0 THEN v.column2 ELSE sent_at END,
         error = COALESCE(v.column4, error),
         error_at = CASE WHEN v.column4 IS NULL THEN error_at ELSE v.column2 END,
         failing_since = CASE WHEN v.column4 IS NOT NULL THEN COALESCE(failing_since, v.column2) END
     FROM (VALUES {rows}) AS v WHERE streams.name = v.column1",
);

#[derive(Serialize, Deserialize)]
struct Ticket {
    stream: String,
    /// Turns in a row that met a setback.
    tries: usize,
    rested_millis: i64,
}

/// What came of one share of a turn's notes.
#[derive(Default)]
struct Progress {
    /// So many of its first notes are done with,
    done: usize,
    /// and so many of those were events that still exist.
    sent: usize,
    setback: Option<Setback>,
}

pub(crate) fn batch(stream: &str) -> Batch {
    Batch::named(&format!("{STREAM_JOB} {stream}"))
}

pub(crate) async fn start(tx: &mut Conn, stream: &str, now: i64) -> Result<()> {
    let mut writes = Writes::default();
    writes.enqueue(NewJob {
        kind: STREAM_JOB,
        queue: QUEUE,
        lane: Lane::Journey,
        due: now,
        payload: serde_json::to_string(&Ticket { stream: stream.into(), tries: 0, rested_millis: 0 })?,
        batch: batch(stream),
        owner: Owner::SHARED,
    });
    writes.apply(tx).await
}

pub struct Senders(pub Arc<Streams>);

#[async_trait::async_trait]
impl Handler for Senders {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        Ok(jobs.into_iter().map(|job| -> Task { Box::pin(self.0.clone().work(job)) }).collect())
    }
}

impl Streams {
    async fn work(self: Arc<Self>, job: Job) -> Result<Outcome> {
        let (mut ticket, mut writes) = (serde_json::from_str::<Ticket>(&job.payload)?, Writes::default());
        let name = &ticket.stream;
        let Some(spec) = StreamSpec::published(&mut *self.db.reader().acquire().await?, name).await? else {
            backlog::drop_up_to(&self.db, name, Note::last(&self.db, name).await?).await?;
            return Ok(Outcome::Done(writes));
        };
        let most = spec.batch_size() * if ticket.tries == 0 { AT_ONCE } else { 1 };
        let notes = Note::oldest(&self.db, name, most).await?;
        let (sent, setback) = match self.send(name, &spec, &notes, &mut writes).await {
            Err(error) if error.is_outage() => return Err(error),
            // Such as a secret that is missing. The job stays, and the stream shows why it is stuck.
            Err(error) => (0, Some(SetbackKind::Passing.because(error.to_string()))),
            Ok(result) => result,
        };

        let now = self.db.clock.millis();
        if !notes.is_empty() || ticket.tries > 0 {
            let error = setback.as_ref().map(|setback| &*setback.reason);
            writes.add(&REPORT, params![&**name, now, sent as i64, error]);
        }
        let wait = match &setback {
            Some(Setback { kind, .. }) => {
                let tries = ticket.tries.min(LAST_BACKOFF);
                kind.backoff_millis(tries).or(SetbackKind::Passing.backoff_millis(tries)).unwrap_or_default()
            }
            None if notes.len() == most => 0,
            None if notes.is_empty() => {
                (2 * ticket.rested_millis).clamp(SHORTEST_REST_MILLIS, LONGEST_REST_MILLIS)
            }
            None => SHORTEST_REST_MILLIS,
        };
        (ticket.tries, ticket.rested_millis) = (setback.map_or(0, |_| ticket.tries + 1), wait);
        Ok(Outcome::Snooze {
            until: Some(now + wait),
            payload: Some(serde_json::to_string(&ticket)?),
            writes,
        })
    }

    /// Returns how many events were taken, and why any were not.
    async fn send(
        &self,
        name: &str,
        spec: &StreamSpec,
        notes: &[Note],
        writes: &mut Writes,
    ) -> Result<(usize, Option<Setback>)> {
        if notes.is_empty() {
            return Ok((0, None));
        }
        let (webhook, shares) = (self.webhook(name, spec).await?, notes.chunks(spec.batch_size()));
        let results =
            join_all(shares.clone().map(|share| self.send_share(&webhook, name, spec, share))).await;
        let (mut sent, mut setback) = (0, None);
        for (share, progress) in shares.zip(results.into_iter().collect::<Result<Vec<_>, Error>>()?) {
            share[..progress.done].iter().for_each(|note| writes.add(&FORGET, params![note.id]));
            (sent, setback) = (sent + progress.sent, setback.or(progress.setback));
        }
        Ok((sent, setback))
    }

    /// In one request, or in several if the events are long.
    async fn send_share(
        &self,
        webhook: &Webhook,
        name: &str,
        spec: &StreamSpec,
        notes: &[Note],
    ) -> Result<Progress> {
        let (mut progress, mut ready) = (Progress::default(), Vec::<Option<String>>::new());
        let mut unread = notes.chunks(LOOKED_UP);
        loop {
            let fitting = fitting(&ready);
            if fitting == ready.len()
                && let Some(more) = unread.next()
            {
                ready.extend(self.events(more, spec.payloads).await?);
                continue;
            }
            if fitting == 0 {
                return Ok(progress);
            }
            let events: Vec<_> = ready[..fitting].iter().flatten().map(String::as_str).collect();
            if !events.is_empty()
                && let Err(setback) = self.post(webhook, name, &events).await
            {
                return Ok(Progress { setback: Some(setback), ..progress });
            }
            (progress.done, progress.sent) = (progress.done + fitting, progress.sent + events.len());
            ready.drain(..fitting);
        }
    }
}

/// How many of these go in the next request.
fn fitting(events: &[Option<String>]) -> usize {
    /// For the stream's name and the brackets.
    const FRAME: usize = 300;
    let sizes = events.iter().scan(FRAME, |sum, event| {
        *sum += event.as_ref().map_or(0, |json| json.len() + 1);
        Some(*sum)
    });
    sizes.take_while(|&sum| sum <= MOST_BYTES).count().max(1).min(events.len())
}
