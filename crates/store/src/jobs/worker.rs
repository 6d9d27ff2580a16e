//! The job loop of one process: its lease, its committer, and a line for each queue.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use tokio::{
    sync::{Mutex, watch},
    task::{AbortHandle, JoinSet},
    time::timeout,
};

use super::{
    Batch, Capacity, Handler, Owner, Queues,
    claim::Claimer,
    committer::{CLAIMABLE, Committer, Signals},
    lease::Lease,
    line::{Handlers, Line, POLL},
    shares,
};
use crate::{Db, Error, Process, Result, Role, Tx};

pub struct Worker {
    process: Arc<Process>,
    claimer: Claimer,
    signals: Arc<Signals>,
    fault: watch::Sender<Option<String>>,
    intake: Arc<Intake>,
    lines: Mutex<JoinSet<()>>,
    sharing: AbortHandle,
    _services: JoinSet<()>,
}

/// The queues, all paused once the worker winds down.
struct Intake {
    queues: Arc<dyn Queues>,
    winding_down: AtomicBool,
    process: Arc<Process>,
}

impl Queues for Intake {
    fn capacity(&self, queue: &str) -> Capacity {
        let capacity = self.queues.capacity(queue);
        if !self.winding_down.load(SeqCst) {
            return capacity;
        }
        // Other nodes' callers keep coming, and whatever is running when the time is up is cut off.
        let is_relieved = self.process.role == Role::Worker || self.process.has_relief();
        Capacity { jobs: if is_relieved { 0 } else { capacity.jobs }, paused_for: Some(POLL) }
    }
}

impl Worker {
    /// `name` is what operators know the process by.
    pub async fn start(
        db: &Db,
        (role, name): (Role, &str),
        handlers: Vec<(&'static str, Arc<dyn Handler>)>,
        queues: Arc<dyn Queues>,
    ) -> Result<Self> {
        let process = Arc::new(Process::register(db, role, name).await?);
        let (lease, signals) = (Arc::new(Lease::new(process.clone())), Arc::new(Signals::default()));
        let (committer, committing) = Committer::new(db.clone(), role, signals.clone());
        let owner = if role == Role::Command { Owner(process.id()) } else { Owner::SHARED };
        let claimer = Claimer { db: db.clone(), process: process.id(), role, owner, committer };

        let fault = watch::Sender::new(None);
        let (mut services, mut lines) = (JoinSet::new(), JoinSet::new());
        services.spawn(report(fault.clone(), committing));
        let sharing =
            services.spawn(report(fault.clone(), shares::keep(db.clone(), process.clone(), queues.clone())));
        services.spawn(report(fault.clone(), keep_company(db.clone(), lease.clone(), signals.clone())));
        let intake =
            Arc::new(Intake { queues, winding_down: AtomicBool::new(false), process: process.clone() });
        let parts =
            (claimer.clone(), Arc::new(Handlers::from_iter(handlers)), intake.clone(), signals.clone());
        let work = move || open_lines(parts.0.clone(), parts.1.clone(), parts.2.clone(), parts.3.clone());
        lines.spawn(report(fault.clone(), async move { lease.cover(work).await }));
        Ok(Self {
            process,
            claimer,
            signals,
            fault,
            intake,
            lines: Mutex::new(lines),
            sharing,
            _services: services,
        })
    }

    /// Whether it holds a lease now.
    pub fn is_working(&self) -> bool {
        self.fault.borrow().is_none() && Instant::now() < self.process.lease_until()
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The owner to give the jobs that this worker should work.
    pub fn owner(&self) -> Owner {
        self.claimer.owner
    }

    /// Makes a batch's waiting jobs its own, unless a command has them or they are held. Returns whether any is.
    pub async fn adopt(&self, batch: Batch) -> Result<bool> {
        let sql = "UPDATE jobs SET owner = $1 WHERE batch = $2 AND owner = $3 AND holder IS NULL";
        let query = sqlx::query(sql).bind(self.owner().0).bind(batch.0).bind(Owner::SHARED.0);
        Ok(query.execute(self.claimer.db.writer()).await?.rows_affected() > 0)
    }

    /// Commits a transaction that added jobs, and starts on them.
    pub async fn commit(&self, tx: Tx) -> Result<()> {
        tx.commit().await?;
        self.wake();
        Ok(())
    }

    /// Looks for new jobs now, rather than at the next poll.
    pub fn wake(&self) {
        self.signals.claimable.send_replace(());
        if self.claimer.role == Role::Api {
            self.claimer.db.peers.tell(CLAIMABLE.into(), String::new());
        }
    }

    /// Asks `check` after this process's commits, at most once per `pace`, and twice a second
    /// anyway, until it has a value. Fails if the worker can no longer work.
    pub async fn wait_for<T, F>(&self, pace: Duration, check: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        self.wait(self.signals.committed.subscribe(), pace, check).await
    }

    /// Like [`Self::wait_for`], at once after each commit of one batch's jobs.
    pub async fn wait_on<T, F>(&self, batch: Batch, check: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        self.wait(self.signals.watch(batch), Duration::ZERO, check).await
    }

    /// Changes at each commit of a batch's jobs in this process, and at most of those in other servers.
    pub fn commits(&self, batch: Batch) -> watch::Receiver<()> {
        self.signals.watch(batch)
    }

    async fn wait<T, F>(
        &self,
        mut committed: watch::Receiver<()>,
        pace: Duration,
        mut check: impl FnMut() -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        loop {
            if let Some(value) = Error::outlast(&mut check).await? {
                return Ok(value);
            }
            if let Some(fault) = self.fault.borrow().clone() {
                return Err(Error::Stopped(fault));
            }
            if !pace.is_zero() {
                tokio::time::sleep(pace).await;
            }
            let _ = timeout(POLL, committed.changed()).await;
        }
    }

    /// Why it can no longer work, once that is so.
    pub async fn fault(&self) -> Error {
        let mut fault = self.fault.subscribe();
        let fault = fault.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone());
        Error::Stopped(fault.unwrap_or_default())
    }

    /// From now on, starts only what its own callers are waiting for, and only if no other node can.
    pub fn wind_down(&self) {
        self.intake.winding_down.store(true, SeqCst);
    }

    /// Waits until it holds no job.
    pub async fn idle(&self) -> Result<()> {
        let check = || async {
            let held = sqlx::query("SELECT id FROM jobs WHERE holder = $1 LIMIT 1").bind(self.process.id());
            Ok(held.fetch_optional(self.claimer.db.reader()).await?.is_none().then_some(()))
        };
        self.wait_for(Duration::from_millis(20), check).await
    }

    /// Abandons running jobs, and commits the outcomes that are in.
    pub async fn halt(&self) {
        self.lines.lock().await.shutdown().await;
        self.claimer.committer.flush().await;
    }

    /// Halts, then gives up this process's locks and jobs.
    pub async fn stop(&self) -> Result<()> {
        self.halt().await;
        self.sharing.abort();
        shares::leave_debts(&self.claimer.db, self.process.id(), &*self.intake.queues).await?;
        self.process.retire().await
    }
}

async fn report(fault: watch::Sender<Option<String>>, service: impl Future<Output = Result<()>>) {
    if let Err(error) = service.await {
        fault.send_replace(Some(error.to_string()));
    }
}

/// All that goes on between this process and the others.
async fn keep_company(db: Db, lease: Arc<Lease>, signals: Arc<Signals>) -> Result<()> {
    let hints = async {
        if let Some(postgres) = db.postgres() {
            let hearing = db.peers.hear(|hint| {
                signals.hear(&hint);
                true
            });
            tokio::join!(db.peers.exchange(postgres), hearing);
        }
        Ok(())
    };
    tokio::try_join!(lease.keep(), lease.watch_others(&signals), Lease::watch_pool(&db), hints).map(drop)
}

async fn open_lines(
    claimer: Claimer,
    handlers: Arc<Handlers>,
    queues: Arc<dyn Queues>,
    signals: Arc<Signals>,
) -> Result<()> {
    if claimer.role == Role::Api {
        return std::future::pending().await;
    }
    let (mut open, mut lines) = (HashSet::new(), JoinSet::new());
    let mut claimable = signals.claimable.subscribe();
    loop {
        for queue in claimer.role.outlast(|| claimer.queues()).await? {
            if open.insert(queue.clone()) {
                let line = Line::new(queue, claimer.clone(), handlers.clone(), queues.clone());
                lines.spawn(line.run(signals.claimable.subscribe()));
            }
        }
        tokio::select! {
            _ = timeout(POLL, claimable.changed()) => {}
            Some(ended) = lines.join_next() => return ended.map_err(|panic| Error::Stopped(panic.to_string()))?,
        }
    }
}
