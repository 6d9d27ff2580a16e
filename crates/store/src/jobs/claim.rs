//! The SQL that finds and claims jobs.

use sqlx::AssertSqlSafe;

use super::{Batch, Claim, Job, Lane, Owner, committer::Committer};
use crate::{Db, Error, Result, Role, batch, params};

/// One process's view of the jobs that it may claim.
#[derive(Clone)]
pub(super) struct Claimer {
    pub db: Db,
    pub process: i64,
    pub role: Role,
    pub owner: Owner,
    pub committer: Committer,
}

/// The queues that have unclaimed jobs of `owner`, in one index step each.
pub(super) async fn queues(db: &Db, owner: Owner) -> Result<Vec<String>> {
    let mut queues: Vec<String> = Vec::new();
    loop {
        let next = sqlx::query_scalar(
            "SELECT queue FROM jobs WHERE holder IS NULL AND owner = $1 AND queue > $2 ORDER BY queue LIMIT 1",
        )
        .bind(owner.0)
        .bind(queues.last().cloned().unwrap_or_default());
        match next.fetch_optional(db.reader()).await? {
            Some(queue) => queues.push(queue),
            None => return Ok(queues),
        }
    }
}

impl Claimer {
    pub async fn queues(&self) -> Result<Vec<String>> {
        queues(&self.db, self.owner).await
    }

    /// When the first unclaimed job of each lane is due.
    pub async fn first_due(&self, queue: &str) -> Result<[Option<i64>; 3]> {
        let first = |lane: Lane| {
            format!(
                "(SELECT due FROM jobs WHERE holder IS NULL AND owner = $1 AND queue = $2 AND lane = {}
                  ORDER BY due LIMIT 1)",
                lane as i64
            )
        };
        let sql = format!("SELECT {}", Lane::ALL.map(first).join(", "));
        let query = sqlx::query_as::<_, (_, _, _)>(AssertSqlSafe(sql)).bind(self.owner.0).bind(queue);
        Ok(query.fetch_one(self.db.reader()).await?.into())
    }

    /// Claims up to `most` jobs that are due, oldest first.
    pub async fn claim(&self, queue: &str, lane: Lane, most: usize) -> Result<Vec<Job>> {
        if lane == Lane::Chat {
            self.db.note_awaited();
        }
        // A process that has been taken for dead claims nothing, or nobody would free it.
        let sql = format!(
            "WITH living AS MATERIALIZED (SELECT id FROM processes WHERE id = $6 {}),
             chosen AS MATERIALIZED (
                 SELECT id FROM jobs WHERE holder IS NULL AND owner = $1 AND queue = $2 AND lane = $3 AND due <= $4
                     AND EXISTS (SELECT id FROM living)
                 ORDER BY due, id LIMIT $5 {})
             UPDATE jobs SET holder = $6, token = token + 1 WHERE id IN (SELECT id FROM chosen)
             RETURNING due, id, token, kind, payload, batch",
            self.db.pick("", "FOR KEY SHARE"),
            self.db.pick("", "FOR UPDATE SKIP LOCKED")
        );
        // In a transaction, so that an error on the way leaves no job claimed and forgotten.
        let mut tx = self.db.begin().await?;
        let mut rows: Vec<(i64, i64, i64, String, String, i64)> = sqlx::query_as(AssertSqlSafe(sql))
            .bind(self.owner.0)
            .bind(queue)
            .bind(lane as i64)
            .bind(self.db.clock.millis())
            .bind(most as i64)
            .bind(self.process)
            .fetch_all(&mut *tx)
            .await?;
        if Error::or_in_doubt(tx.commit().await.map_err(Error::from))?.is_none() {
            let ids: Vec<_> = rows.drain(..).map(|(_, id, ..)| id.into()).collect();
            self.role.outlast(|| self.let_go(queue, &ids)).await?;
        }
        rows.sort_unstable_by_key(|&(due, id, ..)| (due, id));
        let job = |(_, id, token, kind, payload, batch)| Job {
            payload,
            lane,
            batch: Batch(batch),
            owner: self.owner,
            kind,
            claim: Claim { id, token },
            committer: self.committer.clone(),
        };
        Ok(rows.into_iter().map(job).collect())
    }

    /// Undoes a claim that may or may not have happened. If that is still committing, this waits for its rows.
    async fn let_go(&self, queue: &str, ids: &[batch::Param]) -> Result<()> {
        let sql =
            "UPDATE jobs SET holder = NULLIF(holder, ?) WHERE queue = ? AND id IN ({list}) RETURNING id";
        let conn = &mut *self.db.writer().acquire().await?;
        batch::fetch::<(i64,)>(conn, sql, &params![self.process, queue], 1, ids).await.map(drop)
    }
}
