//! Works one queue: claims what it can start now, and hands the jobs to their handlers.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use tokio::{
    sync::{Notify, watch},
    task::{Id, JoinSet},
    time::timeout,
};

use super::{
    Claim, Handler, Job, Lane, Outcome, Queues, Task,
    claim::Claimer,
    committer::{Change, Committer},
};
use crate::{Error, Result};

/// How often an idle line looks for jobs that another process added.
pub(super) const POLL: Duration = Duration::from_millis(500);
/// How long a nearly full line waits for enough room to make a claim worth its transaction.
const GATHER: Duration = Duration::from_millis(5);
const MOST_PER_CLAIM: usize = 1024;
/// While people are waiting, bulk jobs start so many at a time, this far apart. Those that start together end together,
/// and such a wave holds up everything else.
const PACED_CLAIM: usize = 16;
const PACE: Duration = Duration::from_millis(5);

pub(super) type Handlers = HashMap<&'static str, Arc<dyn Handler>>;

pub(super) struct Line {
    queue: String,
    claimer: Claimer,
    handlers: Arc<Handlers>,
    queues: Arc<dyn Queues>,
    load: Arc<Load>,
    tasks: JoinSet<()>,
    /// The job of each task, in case it panics.
    claims: HashMap<Id, (Claim, Lane)>,
}

#[derive(Default)]
struct Load {
    running: AtomicUsize,
    uncommitted: AtomicUsize,
    /// The line is woken when `running` falls to this.
    wake_at: AtomicUsize,
    eased: Notify,
}

impl Load {
    fn end(self: &Arc<Self>, committer: &Committer, claim: Claim, lane: Lane, outcome: Outcome) {
        self.uncommitted.fetch_add(1, SeqCst);
        let load = self.clone();
        committer.submit(claim, lane, Change::End(outcome), move |_| {
            load.uncommitted.fetch_sub(1, SeqCst);
            load.eased.notify_one();
        });
        if self.running.fetch_sub(1, SeqCst) <= self.wake_at.load(SeqCst) + 1 {
            self.eased.notify_one();
        }
    }
}

impl Line {
    pub fn new(queue: String, claimer: Claimer, handlers: Arc<Handlers>, queues: Arc<dyn Queues>) -> Self {
        Self {
            queue,
            claimer,
            handlers,
            queues,
            load: Arc::default(),
            tasks: JoinSet::new(),
            claims: HashMap::new(),
        }
    }

    pub async fn run(mut self, mut claimable: watch::Receiver<()>) -> Result<()> {
        loop {
            let mut room = self.room().await;
            claimable.mark_unchanged();
            let first_due = self.claimer.role.outlast(|| self.claimer.first_due(&self.queue)).await?;
            let paused_for = self.queues.capacity(&self.queue).paused_for;
            let now = self.claimer.db.clock.millis();

            let mut idle = paused_for.unwrap_or(POLL).min(POLL);
            for (lane, due) in Lane::ALL.into_iter().zip(first_due) {
                let Some(due) = due.filter(|_| room > 0 && (lane == Lane::Chat || paused_for.is_none()))
                else {
                    continue;
                };
                idle = idle.min(Duration::from_millis(due.saturating_sub(now).max(0).unsigned_abs()));
                if due <= now {
                    let is_paced = lane == Lane::Bulk && room > PACED_CLAIM && self.claimer.db.is_awaited();
                    let most = if is_paced { PACED_CLAIM } else { room };
                    let jobs =
                        self.claimer.role.outlast(|| self.claimer.claim(&self.queue, lane, most)).await?;
                    room -= jobs.len();
                    self.start(jobs).await;
                    if is_paced {
                        tokio::time::sleep(PACE).await;
                    }
                }
            }
            if !idle.is_zero() {
                let _ = timeout(idle, claimable.changed()).await;
            }
        }
    }

    /// Waits until the queue can start more jobs, and returns how many. Uncommitted outcomes hold
    /// it back too, which bounds both memory and the calls that a crash repeats.
    async fn room(&mut self) -> usize {
        let mut gathered = false;
        loop {
            self.collect_tasks();
            let wanted = self.queues.capacity(&self.queue).jobs;
            let (running, uncommitted) = (self.load.running.load(SeqCst), self.load.uncommitted.load(SeqCst));
            let room =
                wanted.saturating_sub(running).min((2 * wanted + 16).saturating_sub(running + uncommitted));
            let enough = (wanted / 4).clamp(1, 128);
            if room >= enough || (room > 0 && gathered) {
                return room.min(MOST_PER_CLAIM);
            }
            let (awaited, patience) = if room == 0 { (1, 10 * GATHER) } else { (enough, GATHER) };
            self.load.wake_at.store(wanted.saturating_sub(awaited), SeqCst);
            gathered = timeout(patience, self.load.eased.notified()).await.is_err();
        }
    }

    async fn start(&mut self, jobs: Vec<Job>) {
        self.load.running.fetch_add(jobs.len(), SeqCst);
        let mut by_kind = HashMap::<String, Vec<Job>>::new();
        for mut job in jobs {
            by_kind.entry(std::mem::take(&mut job.kind)).or_default().push(job);
        }
        for (kind, jobs) in by_kind {
            let claims: Vec<_> = jobs.iter().map(|job| (job.claim, job.lane)).collect();
            let tasks = match self.handlers.get(kind.as_str()) {
                Some(handler) => handler.clone().start(jobs).await,
                None => Err(Error::NotFound(format!("nothing handles jobs of kind {kind:?}"))),
            };
            match tasks {
                Ok(tasks) => claims
                    .into_iter()
                    .zip(tasks)
                    .for_each(|((claim, lane), task)| self.spawn(claim, lane, task)),
                Err(error) => claims.into_iter().for_each(|(claim, lane)| {
                    let outcome = Outcome::from_error(&error, self.claimer.db.clock.millis());
                    self.load.end(&self.claimer.committer, claim, lane, outcome);
                }),
            }
        }
    }

    fn spawn(&mut self, claim: Claim, lane: Lane, task: Task) {
        let (load, committer, clock) =
            (self.load.clone(), self.claimer.committer.clone(), self.claimer.db.clock.clone());
        let handle = self.tasks.spawn(async move {
            let outcome = task.await.unwrap_or_else(|error| Outcome::from_error(&error, clock.millis()));
            load.end(&committer, claim, lane, outcome);
        });
        self.claims.insert(handle.id(), (claim, lane));
    }

    fn collect_tasks(&mut self) {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            let id = ended.as_ref().map_or_else(|error| error.id(), |(id, ())| *id);
            if let (Some((claim, lane)), Err(panic)) = (self.claims.remove(&id), ended) {
                self.load.end(&self.claimer.committer, claim, lane, Outcome::Failed(panic.to_string()));
            }
        }
    }
}
