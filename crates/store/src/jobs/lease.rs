//! Keeps a process's lease through outages, and hands on the work of those that have lost theirs.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use sqlx::Connection;
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{sleep, timeout},
};

use super::committer::Signals;
use crate::{
    Db, Error, Process, Result, Role,
    error::PATIENCE,
    process::{LEASE, Renewal},
};

const BEAT: Duration = Duration::from_millis(2500);
const RETRY: Duration = Duration::from_millis(250);

pub(super) struct Lease {
    pub process: Arc<Process>,
    /// From when it is found to be lost until the process has joined again.
    is_lost: watch::Sender<bool>,
    /// After an outage the others' leases have lapsed too, through no fault of theirs. They have until then to renew.
    truce: watch::Sender<Instant>,
}

impl Lease {
    pub fn new(process: Arc<Process>) -> Self {
        Self { process, is_lost: watch::Sender::new(false), truce: watch::Sender::new(Instant::now()) }
    }

    pub async fn keep(&self) -> Result<()> {
        let is_command = self.process.role == Role::Command;
        let mut outage = None::<Instant>;
        loop {
            sleep(if outage.is_some() { RETRY } else { BEAT }).await;
            let _ = self.is_lost.subscribe().wait_for(|is_lost| !is_lost).await.is_ok();
            match self.process.renew().await {
                Ok(Renewal::Granted) => {}
                Ok(Renewal::TooLate) if is_command => {
                    return Err(Error::Stopped(
                        "this process was silent for longer than its lease, and its work was handed on"
                            .into(),
                    ));
                }
                Ok(Renewal::TooLate) => drop(self.is_lost.send_replace(true)),
                Err(error) if error.is_outage() => {
                    let since = *outage.get_or_insert_with(|| {
                        tracing::warn!("the database is unavailable, and work waits for it: {error}");
                        Instant::now()
                    });
                    if is_command && since.elapsed() > PATIENCE {
                        return Err(error);
                    }
                    self.truce.send_replace(Instant::now() + LEASE / 2);
                    continue;
                }
                Err(error) => return Err(error),
            }
            if let Some(since) = outage.take() {
                tracing::warn!("the database is back, after {:.0?}", since.elapsed());
                self.truce.send_replace(Instant::now() + LEASE / 2);
            }
        }
    }

    /// Nothing can end a query on a connection that was cut without a word. So after a silence every connection has to
    /// answer, or the process stops, lest it keep a lease on jobs that it cannot finish.
    pub async fn watch_pool(db: &Db) -> Result<()> {
        let Some(postgres) = db.postgres() else { return Ok(()) };
        loop {
            postgres.silence.notified().await;
            while postgres.aside::<()>("SELECT 1", &[]).await.is_err() {
                sleep(RETRY).await;
            }
            let is_sound = all_answer(db).await || all_answer(db).await;
            if !is_sound && postgres.aside::<()>("SELECT 1", &[]).await.is_ok() {
                return Err(Error::Stopped(
                    "connections to PostgreSQL have hung since it fell silent; start this process again"
                        .into(),
                ));
            }
        }
    }

    /// Never ends.
    pub async fn watch_others(&self, signals: &Signals) -> Result<()> {
        loop {
            let now = Instant::now();
            if now >= *self.truce.borrow() && now < self.process.lease_until() {
                match self.process.free_the_dead().await {
                    Ok(true) => signals.claimable.send_replace(()),
                    Ok(false) => {}
                    Err(error) if error.is_outage() => tracing::debug!(%error, "other nodes cannot be seen"),
                    Err(error) => return Err(error),
                }
            }
            sleep(BEAT).await;
        }
    }

    /// Does `work` for as long as the lease holds, and anew each time that the process has had to join again.
    pub async fn cover<F: Future<Output = Result<()>>>(&self, mut work: impl FnMut() -> F) -> Result<()> {
        let mut is_lost = self.is_lost.subscribe();
        loop {
            tokio::select! {
                ended = work() => return ended,
                _ = async { is_lost.wait_for(|is_lost| *is_lost).await.is_ok() } => {}
            }
            tracing::warn!(
                "this node was silent for longer than its lease, so its work was handed on; it joins again"
            );
            while Error::or_in_doubt(self.process.role.outlast(|| self.process.rejoin()).await)?.is_none() {}
            self.is_lost.send_replace(false);
        }
    }
}

/// Takes the whole pool for a moment.
async fn all_answer(db: &Db) -> bool {
    let mut pings = JoinSet::new();
    for _ in 0..db.writer().options().get_max_connections() {
        let pool = db.writer().clone();
        pings.spawn(async move {
            let mut conn = pool.acquire().await?;
            conn.ping().await.map(|()| conn)
        });
    }
    timeout(LEASE / 2, pings.join_all()).await.is_ok()
}
