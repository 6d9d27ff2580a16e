//! An entry's one job. It does what a transaction cannot, and leaves the rest to a sitting at its commit.

mod agent;
mod commit;
mod tasks;

use std::{collections::HashMap, sync::Arc};

use errand_people::{Profile, ProfileId};
use errand_runs::log::{self, RunId};
use errand_store::{
    Result, Writes,
    jobs::{Batch, Handler, Job, Lane, NewJob, Outcome, Owner, Task},
};
use serde::{Deserialize, Serialize};

use self::commit::Report;
use crate::{
    ActionSpec, Journeys, Status, WAKE_QUEUE,
    board::Place,
    entry::{Entry, EntryId, Next},
    sitting::News,
    values::Scene,
};

pub const STEP_JOB: &str = "step";

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Ticket {
    entry: i64,
    turn: i64,
    profile: i64,
    /// When the work was asked for. A job that only ends a wait has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunId>,
    /// The agent's, once its run has begun.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<i64>,
}

pub(crate) fn enqueue(writes: &mut Writes, entry: &Entry, next: &Next, now: i64) -> Result<()> {
    let (queue, due, since) = match next {
        Next::Nothing => return Ok(()),
        Next::Time(due) => (WAKE_QUEUE, *due, None),
        Next::Work { queue, .. } => (queue.as_str(), now, Some(now)),
    };
    let (EntryId(id), ProfileId(profile)) = (entry.id, entry.profile);
    let ticket =
        Ticket { entry: id, turn: entry.turn, profile, since, run: entry.progress.run, version: None };
    let (payload, batch) = (serde_json::to_string(&ticket)?, Batch::of_entry(id));
    writes.enqueue(NewJob {
        kind: STEP_JOB,
        queue,
        lane: Lane::Journey,
        due,
        payload,
        batch,
        owner: Owner::SHARED,
    });
    Ok(())
}

/// Someone at a step that has work to do.
pub(crate) struct Case {
    pub entry: Entry,
    pub profile: Profile,
    pub place: Place,
}

pub struct Steps(pub Arc<Journeys>);

#[async_trait::async_trait]
impl Handler for Steps {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let tickets: Vec<Ticket> =
            jobs.iter().map(|job| serde_json::from_str(&job.payload)).collect::<Result<_, _>>()?;
        let mut cases = self.0.cases(&tickets).await?;
        let task = |(job, ticket): (Job, Ticket)| -> Task {
            Box::pin(work(self.0.clone(), job, ticket, cases.remove(&(ticket.entry, ticket.turn))))
        };
        Ok(jobs.into_iter().zip(tickets).map(task).collect())
    }
}

impl Journeys {
    /// By entry and turn. There is none for someone who has moved on, or whose journey has changed or paused.
    async fn cases(&self, tickets: &[Ticket]) -> Result<HashMap<(i64, i64), Box<Case>>> {
        let ids: Vec<_> =
            tickets.iter().filter(|it| it.since.is_some()).map(|it| EntryId(it.entry)).collect();
        let mut cases = HashMap::with_capacity(ids.len());
        if ids.is_empty() {
            return Ok(cases);
        }
        let mut conn = self.db.reader().acquire().await?;
        let board = self.board(&mut conn).await?;
        let entries = Entry::load(&mut conn, &board, &ids).await?;
        let people =
            Profile::load_many(&mut conn, &entries.iter().map(|entry| entry.profile).collect::<Vec<_>>())
                .await?;
        for entry in
            entries.into_iter().filter(|entry| entry.is_active() && entry.journey.status == Status::Live)
        {
            if let Ok(place) = entry.journey.locate(&mut conn, &self.runner, &entry).await?
                && let Some(profile) = people.get(&entry.profile).filter(|_| !place.is_removed).cloned()
            {
                cases.insert((entry.id.0, entry.turn), Box::new(Case { entry, profile, place }));
            }
        }
        drop(conn);
        self.runner.notice(board.pulse).await;
        Ok(cases)
    }
}

async fn work(
    journeys: Arc<Journeys>,
    job: Job,
    mut ticket: Ticket,
    case: Option<Box<Case>>,
) -> Result<Outcome> {
    let mut report = Report { ticket, news: None, log: Writes::default(), is_last: true };
    let (mut writes, mut until) = (Writes::default(), None);
    match (case, ticket.run) {
        (None, run) => {
            report.log = run.filter(|_| ticket.version.is_some()).map(log::call_off).unwrap_or_default()
        }
        (Some(case), Some(run)) => {
            report.ticket.profile = case.profile.id.0;
            match Box::pin(journeys.ask(&job, &case, run, &mut ticket, &mut report.log)).await? {
                Ok(answer) => report.news = Some(News::Answer(answer)),
                Err(later) => (until, report.is_last) = (later, false),
            }
        }
        (Some(case), None) => {
            report.news = Some(match &case.place.step().message {
                Some(message) => News::Message(Box::pin(journeys.send(&case, message)).await?),
                None => journeys.work_out(&case, journeys.db.clock.now()).await,
            });
        }
    }
    let is_last = report.is_last;
    writes.leave_to(journeys, report);
    if is_last {
        return Ok(Outcome::Done(writes));
    }
    Ok(Outcome::Snooze { until, payload: Some(serde_json::to_string(&ticket)?), writes })
}

impl Case {
    pub fn scene(&self) -> Scene<'_> {
        self.entry.scene(&self.place.plan)
    }

    pub fn action(&self) -> &ActionSpec {
        &self.place.step().action
    }
}
