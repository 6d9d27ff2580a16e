//! The group commit: many jobs' outcomes in one transaction, each behind its fence.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::sync::{mpsc, oneshot, watch};

use super::{Batch, Claim, ENQUEUE, Lane, Outcome};
use crate::{Db, Error, Hint, Result, Role, Statement, Writes, batch, params};

const MOST_PER_COMMIT: usize = 2048;
/// How long a few bulk outcomes wait for company. Nobody watches one bulk row.
const LINGER: Duration = Duration::from_millis(4);
const WORTH_A_COMMIT: usize = 128;

/// The topics of hints to other nodes. The second is followed by a batch.
pub(super) const CLAIMABLE: &str = "claimable";
const COMMITTED: &str = "committed/";

const FINISH: &str = "DELETE FROM jobs WHERE token = ? AND id IN ({list}) RETURNING id, batch";
/// Changes nothing, but locks the rows until the commit.
const HOLD: &str = "UPDATE jobs SET token = token WHERE token = ? AND id IN ({list}) RETURNING id, batch";
static RELEASE: Statement = Statement::rows(
    "UPDATE jobs SET holder = NULL, token = token + 1, due = COALESCE(v.column2, due),
         payload = COALESCE(v.column3, payload), error = v.column4
     FROM (VALUES {rows}) AS v WHERE jobs.id = v.column1",
);

pub(super) enum Change {
    Checkpoint(Writes),
    End(Outcome),
}

struct Entry {
    claim: Claim,
    lane: Lane,
    change: Change,
    /// Told, after the commit, whether the change was applied.
    done: Box<dyn FnOnce(bool) + Send + Sync>,
}

enum Order {
    Commit(Entry),
    Flush(oneshot::Sender<()>),
}

/// Hints to whoever waits on this process's commits. Waiters also poll.
#[derive(Default)]
pub(super) struct Signals {
    pub committed: watch::Sender<()>,
    /// A job was added or let go of.
    pub claimable: watch::Sender<()>,
    /// For those who wait on one batch, and would be woken in vain by every other's commits.
    batches: Mutex<HashMap<Batch, watch::Sender<()>>>,
}

impl Signals {
    pub fn watch(&self, batch: Batch) -> watch::Receiver<()> {
        let mut batches = self.batches();
        if batches.len() == batches.capacity() {
            batches.retain(|_, signal| !signal.is_closed());
        }
        batches.entry(batch).or_default().subscribe()
    }

    /// Passes on what another node has told.
    pub fn hear(&self, hint: &Hint) {
        if hint.topic == CLAIMABLE {
            self.claimable.send_replace(());
        } else if let Some(batch) = hint.topic.strip_prefix(COMMITTED).and_then(|batch| batch.parse().ok()) {
            self.batches().get(&Batch(batch)).inspect(|signal| signal.send_replace(()));
        }
    }

    fn batches(&self) -> MutexGuard<'_, HashMap<Batch, watch::Sender<()>>> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(super) struct Committer(mpsc::UnboundedSender<Order>);

impl Committer {
    /// The future ends only when the database cannot be written any more. The channel needs no
    /// bound, since a line stops claiming while it has too much uncommitted.
    pub fn new(db: Db, role: Role, signals: Arc<Signals>) -> (Self, impl Future<Output = Result<()>>) {
        let (sender, orders) = mpsc::unbounded_channel();
        (Self(sender), run(db, role, signals, orders))
    }

    pub fn submit(
        &self,
        claim: Claim,
        lane: Lane,
        change: Change,
        done: impl FnOnce(bool) + Send + Sync + 'static,
    ) {
        let _ = self.0.send(Order::Commit(Entry { claim, lane, change, done: Box::new(done) }));
    }

    /// Waits until everything submitted so far is committed.
    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.0.send(Order::Flush(done));
        let _ = flushed.await;
    }
}

async fn run(
    db: Db,
    role: Role,
    signals: Arc<Signals>,
    mut inbox: mpsc::UnboundedReceiver<Order>,
) -> Result<()> {
    let mut orders = Vec::new();
    while inbox.recv_many(&mut orders, MOST_PER_COMMIT).await > 0 {
        let is_bulk = |order: &Order| matches!(order, Order::Commit(Entry { lane: Lane::Bulk, .. }));
        if orders.len() < WORTH_A_COMMIT && orders.iter().all(is_bulk) {
            tokio::time::sleep(LINGER).await;
            orders.extend(std::iter::from_fn(|| inbox.try_recv().ok()).take(MOST_PER_COMMIT));
        }
        let (mut entries, mut flushes) = (Vec::with_capacity(orders.len()), Vec::new());
        for order in orders.drain(..) {
            match order {
                Order::Commit(entry) => entries.push(entry),
                Order::Flush(done) => flushes.push(done),
            }
        }
        commit_around_faults(&db, role, &signals, entries).await?;
        signals.committed.send_replace(());
        drop(flushes);
    }
    Ok(())
}

/// When the database refuses a group, halves it until the bad entry stands alone, and sets that
/// one job aside.
async fn commit_around_faults(db: &Db, role: Role, signals: &Signals, entries: Vec<Entry>) -> Result<()> {
    let mut groups = if db.postgres().is_some() { by_decider(entries) } else { vec![entries] };
    while let Some(mut group) = groups.pop() {
        match commit_surely(db, role, signals, &mut group).await {
            Ok(held) => group.into_iter().for_each(|entry| (entry.done)(held.contains(&entry.claim))),
            Err(error) if error.is_outage() => return Err(error),
            Err(_) if group.len() > 1 => groups.extend([group.split_off(group.len() / 2), group]),
            Err(error) => {
                for mut entry in group {
                    entry.change = Change::End(Outcome::Failed(error.to_string()));
                    commit_surely(db, role, signals, std::slice::from_mut(&mut entry)).await?;
                    (entry.done)(false);
                }
            }
        }
    }
    Ok(())
}

/// Each decider locks people's rows and then shared counters, so two in one transaction could deadlock with anyone. The
/// last group is of those that have none.
fn by_decider(entries: Vec<Entry>) -> Vec<Vec<Entry>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        let decider = match &entry.change {
            Change::End(Outcome::Done(writes) | Outcome::Snooze { writes, .. }) => writes.first_decider(),
            Change::End(Outcome::Failed(_)) | Change::Checkpoint(_) => None,
        };
        groups.entry(decider).or_default().push(entry);
    }
    groups.into_values().rev().collect()
}

/// After a commit that is in doubt, an outcome can be tried again, since it ends its claim. A checkpoint cannot. Its job
/// is let go of, and goes on as after a crash, from whatever the database has.
async fn commit_surely(
    db: &Db,
    role: Role,
    signals: &Signals,
    entries: &mut [Entry],
) -> Result<HashSet<Claim>> {
    let mut doubted = HashSet::new();
    loop {
        if let Some(held) = Error::or_in_doubt(role.outlast(|| commit(db, signals, entries)).await)? {
            return Ok(if doubted.is_empty() { held } else { &held - &doubted });
        }
        for entry in entries.iter_mut().filter(|entry| matches!(entry.change, Change::Checkpoint(_))) {
            entry.change =
                Change::End(Outcome::Snooze { until: None, payload: None, writes: Writes::default() });
            doubted.insert(entry.claim);
        }
    }
}

/// Returns the claims that still held, whose changes were applied.
async fn commit(db: &Db, signals: &Signals, entries: &[Entry]) -> Result<HashSet<Claim>> {
    let mut held = HashSet::with_capacity(entries.len());
    if entries.is_empty() {
        return Ok(held);
    }
    let mut tx = db.begin().await?;
    // Nearly every job is on its first claim, so there are few tokens.
    let mut batches = HashSet::new();
    let mut fences = BTreeMap::<_, Vec<_>>::new();
    for Entry { claim, change, .. } in entries {
        let is_done = matches!(change, Change::End(Outcome::Done(_)));
        fences.entry((is_done, claim.token)).or_default().push(claim.id.into());
    }
    for ((is_done, token), ids) in fences {
        let rows =
            batch::fetch(&mut tx, if is_done { FINISH } else { HOLD }, &params![token], 1, &ids).await?;
        for (id, batch) in rows {
            held.insert(Claim { id, token });
            batches.insert(Batch(batch));
        }
    }

    let mut all = Writes::default();
    for Entry { claim, change, .. } in entries.iter().filter(|entry| held.contains(&entry.claim)) {
        match change {
            Change::Checkpoint(writes) | Change::End(Outcome::Done(writes)) => all.extend(writes),
            Change::End(Outcome::Snooze { until, payload, writes }) => {
                all.extend(writes);
                all.add(&RELEASE, params![claim.id, *until, payload.as_deref(), None::<&str>]);
            }
            Change::End(Outcome::Failed(error)) => {
                // The error may quote data, so it stays with the job.
                tracing::warn!(
                    job = claim.id,
                    "a job was set aside; the console's System page has its error"
                );
                all.add(&RELEASE, params![claim.id, i64::MAX, None::<&str>, error.as_str()]);
            }
        }
    }
    let decided = all.decide(&mut tx).await?;
    all.apply(&mut tx).await?;
    tx.commit().await?;
    if decided || all.touches(&ENQUEUE) || all.touches(&RELEASE) {
        signals.claimable.send_replace(());
    }
    if db.peers.are_present() && entries.iter().any(|entry| entry.lane != Lane::Bulk) {
        batches.iter().for_each(|batch| db.peers.tell(format!("{COMMITTED}{}", batch.0), String::new()));
    }
    let watched = signals.batches();
    batches.iter().filter_map(|batch| watched.get(batch)).for_each(|signal| signal.send_replace(()));
    Ok(held)
}
