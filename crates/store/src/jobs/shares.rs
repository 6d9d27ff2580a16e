//! Divides limits that hold for a whole workspace among the processes that are using them.
//!
//! A process takes only what nobody holds, and gives back only what it has stopped using. So the shares never add up to
//! more than the whole, and using one asks nothing of the database.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use sqlx::AssertSqlSafe;

use super::Queues;
use crate::{Conn, Db, Process, Result};

const BEAT: Duration = Duration::from_millis(200);
/// Where there are fewer parts than processes, who has them changes this often.
const TURN_MILLIS: i64 = 1000;

/// A limit, as this process applies it.
pub trait Divisible: Send + Sync {
    /// The same in every process.
    fn name(&self) -> &str;

    /// Asked once a beat. `None` while it needs no share.
    fn need(&self) -> Option<Need>;

    /// From now on it starts nothing beyond `held` of `parts`, nor after `until`. Returns how many it is still using.
    fn allow(&self, held: u64, parts: u64, until: Instant) -> u64;

    /// For how long its share has been used up in advance.
    fn owed(&self) -> Duration;

    /// Its share is gone from the database.
    fn forget(&self);
}

#[derive(Debug, Clone, Copy)]
pub struct Need {
    /// What the whole limit is divided into.
    pub parts: u64,
    /// The most that it could use.
    pub most: u64,
    /// Whether anything has had to wait since it was last asked.
    pub is_short: bool,
    /// Whether it has gone unused for so long that its share can go.
    pub is_forgotten: bool,
}

/// In this process's parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Share {
    process: i64,
    wanted: u64,
    held: u64,
}

/// Never ends. While no limit is in use, it sleeps.
pub(super) async fn keep(db: Db, process: Arc<Process>, queues: Arc<dyn Queues>) -> Result<()> {
    loop {
        let mut any = false;
        for limit in queues.limits() {
            let Some(need) = limit.need() else { continue };
            any = true;
            match settle(&db, &process, &*limit, need).await {
                Err(error) if error.is_outage() => tracing::debug!(%error, "a share was not renewed"),
                settled => settled?,
            }
        }
        tokio::select! {
            () = tokio::time::sleep(BEAT), if any => {}
            () = queues.share_wanted() => {}
        }
    }
}

/// A process that ends leaves its shares taken until they are paid off, or short commands would escape any rate.
pub(super) async fn leave_debts(db: &Db, process: i64, queues: &dyn Queues) -> Result<()> {
    let sql = format!(
        "UPDATE shares SET process = -process, wanted = 0, expires_at = {} + $1 WHERE name = $2 AND process = $3",
        db.now_sql()
    );
    for limit in queues.limits().iter().filter(|limit| !limit.owed().is_zero()) {
        let query = sqlx::query(AssertSqlSafe(sql.as_str())).bind(limit.owed().as_millis() as i64);
        query.bind(limit.name()).bind(process).execute(db.writer()).await?;
    }
    Ok(())
}

async fn settle(db: &Db, process: &Process, limit: &dyn Divisible, need: Need) -> Result<()> {
    let (me, name, parts, until) = (process.id(), limit.name(), need.parts, process.lease_until());
    if need.is_forgotten {
        // A call may outlast the time after which a share is forgotten.
        if limit.allow(0, parts, until) > 0 {
            return Ok(());
        }
        let query = sqlx::query("DELETE FROM shares WHERE name = $1 AND process = $2").bind(name).bind(me);
        query.execute(db.writer()).await?;
        limit.forget();
        return Ok(());
    }
    let turn = db.clock.millis() / TURN_MILLIS;
    let decide = |shares: &[Share]| {
        let (was, may_use) = next(shares, me, need, turn);
        let in_use = limit.allow(may_use.held.min(was.map_or(0, |it| it.held)), parts, until);
        let now = Share { held: may_use.held.max(in_use.min(was.map_or(0, |it| it.held))), ..may_use };
        // Alone, it has nobody to tell what it wants.
        let is_news = was.is_none_or(|was| was.held != now.held || (was != now && shares.len() > 1));
        is_news.then_some((now, may_use.held))
    };
    let shares = read(db, &mut *db.reader().acquire().await?, name, parts).await?;
    if decide(&shares).is_none() {
        return Ok(());
    }
    let mut tx = db.begin_exclusive(&format!("shares/{name}")).await?;
    let Some((share, may_use)) = decide(&read(db, &mut tx, name, parts).await?) else { return Ok(()) };
    let sql = format!(
        "INSERT INTO shares (name, process, parts, wanted, held) SELECT $1, id, $2, $3, $4 FROM processes WHERE id = $5 {}
         ON CONFLICT (name, process) DO UPDATE SET parts = excluded.parts, wanted = excluded.wanted, held = excluded.held",
        db.pick("", "FOR KEY SHARE")
    );
    let query = sqlx::query(AssertSqlSafe(sql)).bind(name).bind(parts as i64).bind(share.wanted as i64);
    let is_living = query.bind(share.held as i64).bind(me).execute(&mut *tx).await?.rows_affected() > 0;
    let sql = format!("DELETE FROM shares WHERE name = $1 AND expires_at <= {}", db.now_sql());
    sqlx::query(AssertSqlSafe(sql)).bind(name).execute(&mut *tx).await?;
    tx.commit().await?;
    limit.allow(if is_living { may_use } else { 0 }, parts, until);
    Ok(())
}

/// Others count in other parts until they have seen a change to the limit.
async fn read(db: &Db, conn: &mut Conn, name: &str, parts: u64) -> Result<Vec<Share>> {
    let query = sqlx::query_as(AssertSqlSafe(format!(
        "SELECT process, parts, wanted, held FROM shares WHERE name = $1 AND (expires_at IS NULL OR expires_at > {})",
        db.now_sql()
    )));
    let rows: Vec<(i64, i64, i64, i64)> = query.bind(name).fetch_all(conn).await?;
    let share = |(process, theirs, wanted, held): (i64, i64, i64, i64)| {
        let scaled = |count: i64| (count.unsigned_abs() * parts).div_ceil(theirs.unsigned_abs());
        Share { process, wanted: scaled(wanted), held: scaled(held) }
    };
    Ok(rows.into_iter().map(share).collect())
}

/// This process's share as it stands, and as it should be now.
fn next(shares: &[Share], me: i64, need: Need, turn: i64) -> (Option<Share>, Share) {
    let was = shares.iter().copied().find(|it| it.process == me);
    let mut all: Vec<_> = shares.iter().copied().filter(|it| it.process != me).collect();
    let free = need.parts.saturating_sub(all.iter().map(|it| it.held).sum());
    // What is not needed is given up little by little, but for a few parts that the next caller finds ready.
    let eased = was.filter(|_| !need.is_short).map(|it| (it.wanted * 3 / 4).max(need.parts / 16));
    let wanted = eased.unwrap_or(need.parts).min(need.most);
    all.push(Share { process: me, wanted, held: 0 });
    all.sort_by_key(|it| it.process);
    let first = turn.unsigned_abs() as usize % all.len();
    let due = divide(need.parts, &all.iter().map(|it| it.wanted).collect::<Vec<_>>(), first);
    let mine = all.iter().zip(due).find(|(it, _)| it.process == me).map_or(0, |(_, due)| due);
    (was, Share { process: me, wanted, held: mine.min(free) })
}

/// Equal shares, except that what one does not want goes to those who do. What nobody wants is spread evenly too. Those
/// who would go without take turns, starting at `first`.
fn divide(parts: u64, wants: &[u64], first: usize) -> Vec<u64> {
    let count = wants.len();
    let is_scarce = parts < wants.iter().filter(|want| **want > 0).count() as u64;
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&at| if is_scarce { (at + count - first) as u64 % count as u64 } else { wants[at] });
    let (mut shares, mut left) = (vec![0; count], parts);
    for (served, &at) in order.iter().enumerate() {
        let even = if is_scarce { left.min(1) } else { left / (count - served) as u64 };
        shares[at] = wants[at].min(even);
        left -= shares[at];
    }
    for (served, share) in shares.iter_mut().enumerate() {
        let even = left.div_ceil((count - served) as u64);
        (*share, left) = (*share + even, left - even);
    }
    shares
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_is_divided_fairly() {
        for (parts, wants, first, shares) in [
            (64, &[0][..], 0, &[64][..]),
            (64, &[64, 64, 64], 1, &[21, 21, 22]),
            (64, &[64, 4, 64], 0, &[30, 4, 30]),
            (64, &[4, 4], 0, &[32, 32]),
            (2, &[2, 2, 2], 0, &[1, 1, 0]),
            (2, &[2, 2, 2], 2, &[1, 0, 1]),
            (1, &[0, 1, 0], 0, &[0, 1, 0]),
        ] {
            assert_eq!(divide(parts, wants, first), shares, "{parts} for {wants:?}");
        }
    }

    #[test]
    fn shares_never_exceed_the_whole_and_nobody_starves() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (parts, count) = (random.u64(1..40), random.i64(1..6));
            let (mut shares, mut served) = (Vec::<Share>::new(), false);
            for step in 0..600 {
                let me = if step < 300 { random.i64(0..count) } else { step % count };
                let need =
                    Need { parts, most: parts, is_short: me == 0 || random.bool(), is_forgotten: false };
                let (_, share) = next(&shares, me, need, step / 25);
                shares.retain(|it| it.process != me);
                shares.push(share);
                assert!(shares.iter().map(|it| it.held).sum::<u64>() <= parts, "seed {seed}");
                served |= step >= 300 && me == 0 && share.held > 0;
            }
            assert!(served, "seed {seed}");
        }
    }
}
