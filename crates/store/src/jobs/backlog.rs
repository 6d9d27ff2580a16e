//! The jobs as an operator sees them: how many wait and for how long, and those that were set aside.

use schemars::JsonSchema;
use serde::Serialize;
use sqlx::AssertSqlSafe;

use super::{Lane, Owner, PARKED};
use crate::{Db, Error, Result};

/// Counting stops here, so that looking stays cheap however much is waiting.
pub const MOST_COUNTED: i64 = 100_000;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Backlog {
    /// Each lane that has jobs in line. Running jobs are in none.
    pub lines: Vec<Waiting>,
    /// Jobs that met a fault of Errand's own, and wait for an operator.
    pub set_aside: i64,
    /// Jobs from a restored backup, which wait for `errand db resume`.
    pub held: u64,
    /// No count goes past this.
    pub most_counted: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "QueueLane")]
pub struct Waiting {
    pub queue: String,
    /// `chat`, `journey` or `bulk`.
    pub lane: &'static str,
    /// Jobs that could start now.
    pub due: i64,
    /// Jobs that wait for their time, as after a delay or a backoff.
    pub later: i64,
    /// For how long the first in line has been due.
    pub age_ms: i64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "SetAsideJob")]
pub struct SetAside {
    pub id: i64,
    pub kind: String,
    pub queue: String,
    pub error: String,
}

impl Lane {
    fn as_str(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Journey => "journey",
            Self::Bulk => "bulk",
        }
    }
}

impl Backlog {
    pub async fn read(db: &Db) -> Result<Self> {
        let (now, mut lines) = (db.clock.millis(), Vec::<Waiting>::new());
        let line = "FROM jobs WHERE holder IS NULL AND owner = $1 AND queue = $2 AND lane = $3";
        let sql = format!(
            "SELECT (SELECT due {line} AND due <= $4 ORDER BY due LIMIT 1), {}, {}",
            count(&format!("{line} AND due <= $4 ORDER BY due")),
            count(&format!("{line} AND due > $4 AND due < {PARKED} ORDER BY due")),
        );
        for (owner, queue) in queues(db).await? {
            for lane in Lane::ALL {
                let query = sqlx::query_as(AssertSqlSafe(sql.as_str())).bind(owner).bind(&queue);
                let (first, due, later): (Option<i64>, i64, i64) =
                    query.bind(lane as i64).bind(now).fetch_one(db.reader()).await?;
                let (lane, age_ms) = (lane.as_str(), first.map_or(0, |due| now.saturating_sub(due)));
                // A command's own jobs stand in a line beside the servers'.
                match lines.iter_mut().find(|line| line.queue == queue && line.lane == lane) {
                    Some(line) => {
                        line.due = (line.due + due).min(MOST_COUNTED);
                        line.later = (line.later + later).min(MOST_COUNTED);
                        line.age_ms = line.age_ms.max(age_ms);
                    }
                    None if due + later > 0 => {
                        lines.push(Waiting { queue: queue.clone(), lane, due, later, age_ms })
                    }
                    None => {}
                }
            }
        }
        let (set_aside, held) = (SetAside::count(db).await?, super::held(db).await?);
        Ok(Self { lines, set_aside, held, most_counted: MOST_COUNTED })
    }
}

impl SetAside {
    pub async fn count(db: &Db) -> Result<i64> {
        let sql = format!("SELECT {}", count("FROM jobs WHERE error IS NOT NULL ORDER BY id"));
        Ok(sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(db.reader()).await?)
    }

    /// Oldest first.
    pub async fn list(db: &Db, after: i64, most: usize) -> Result<Vec<Self>> {
        let sql = "SELECT id, kind, queue, error FROM jobs WHERE error IS NOT NULL AND id > $1 ORDER BY id LIMIT $2";
        let rows = sqlx::query_as(sql).bind(after).bind(most as i64).fetch_all(db.reader()).await?;
        Ok(rows.into_iter().map(|(id, kind, queue, error)| Self { id, kind, queue, error }).collect())
    }

    /// Puts one back in line.
    pub async fn retry(db: &Db, id: i64) -> Result<()> {
        match revive(db, id, id).await? {
            0 => Err(Error::NotFound(format!("job {id} is not set aside"))),
            _ => Ok(()),
        }
    }

    /// Puts each back in line once, in short transactions, and returns how many there were.
    pub async fn retry_all(db: &Db) -> Result<u64> {
        let (mut after, mut retried) = (0, 0);
        while let Some(last) = Self::list(db, after, db.chunk(2048)).await?.last() {
            retried += revive(db, after + 1, last.id).await?;
            after = last.id;
        }
        Ok(retried)
    }
}

async fn revive(db: &Db, first: i64, last: i64) -> Result<u64> {
    let sql = "UPDATE jobs SET due = $1, error = NULL WHERE error IS NOT NULL AND id >= $2 AND id <= $3";
    let revived = sqlx::query(sql).bind(db.clock.millis()).bind(first).bind(last).execute(db.writer());
    Ok(revived.await?.rows_affected())
}

/// `rows` are in an index's order, which keeps PostgreSQL from looking for them in the whole table.
fn count(rows: &str) -> String {
    format!("(SELECT COUNT(*) FROM (SELECT 1 {rows} LIMIT {MOST_COUNTED}) AS counted)")
}

/// Each owner's queues, in one index step each.
async fn queues(db: &Db) -> Result<Vec<(i64, String)>> {
    let (mut queues, mut owner) = (Vec::new(), Owner::SHARED.0 - 1);
    let next = "SELECT owner FROM jobs WHERE holder IS NULL AND owner > $1 ORDER BY owner LIMIT 1";
    while let Some(found) = sqlx::query_scalar(next).bind(owner).fetch_optional(db.reader()).await? {
        owner = found;
        queues.extend(super::claim::queues(db, Owner(owner)).await?.into_iter().map(|it| (owner, it)));
    }
    Ok(queues)
}
