//! This process's standing in the database: its lease, its locks, and freeing what dead
//! processes held.

use std::{
    fs::File,
    path::PathBuf,
    time::{Duration, Instant},
};

use sqlx::AssertSqlSafe;

use crate::{Db, Error, Result, jobs::Scope};

pub(crate) const LEASE: Duration = Duration::from_secs(10);

pub struct Process {
    db: Db,
    id: i64,
    lease: Duration,
    /// On SQLite, a locked file. The system unlocks it when the process dies, however it dies.
    sign_of_life: Option<File>,
}

impl Process {
    pub(crate) async fn register(db: &Db, scope: Scope) -> Result<Self> {
        // Nobody else needs a command's jobs. So where its file lock shows that it lives, it may be
        // suspended for as long as its user likes.
        let lease = if scope == Scope::Own { db.pick(Duration::from_secs(1 << 32), LEASE) } else { LEASE };
        let mut tx = db.begin().await?;
        let sql =
            format!("INSERT INTO processes (lease_until) VALUES ({}) RETURNING id", lease_end(db, lease));
        let id = sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(&mut *tx).await?;
        let sign_of_life = life_file(db, id)
            .map(|path| {
                let file = File::create(&path).and_then(|file| file.lock().map(|()| file));
                file.map_err(|cause| Error::Open {
                    place: path.display().to_string(),
                    cause: cause.to_string(),
                })
            })
            .transpose()?;
        tx.commit().await?;
        Ok(Self { db: db.clone(), id, lease, sign_of_life })
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    /// Takes the lock `name` until [`Self::unlock`] or this process's end. Returns `false` if a
    /// living process has it, which on PostgreSQL takes a lease's length to tell.
    pub async fn lock(&self, name: &str) -> Result<bool> {
        let give_up = Instant::now() + self.db.pick(Duration::ZERO, LEASE + Duration::from_secs(1));
        loop {
            self.free_the_dead().await?;
            let taken =
                sqlx::query("INSERT INTO locks (name, process) VALUES ($1, $2) ON CONFLICT DO NOTHING")
                    .bind(name)
                    .bind(self.id)
                    .execute(self.db.writer())
                    .await?;
            if taken.rows_affected() == 1 || Instant::now() >= give_up {
                return Ok(taken.rows_affected() == 1);
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }

    pub async fn unlock(&self, name: &str) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM locks WHERE name = $1 AND process = $2").bind(name).bind(self.id);
        query.execute(self.db.writer()).await?;
        Ok(())
    }

    pub(crate) async fn renew(&self) -> Result<()> {
        let sql =
            format!("UPDATE processes SET lease_until = {} WHERE id = $1", lease_end(&self.db, self.lease));
        if sqlx::query(AssertSqlSafe(sql)).bind(self.id).execute(self.db.writer()).await?.rows_affected() == 0
        {
            return Err(Error::Stopped(
                "this process was silent for longer than its lease, and its work was handed on".into(),
            ));
        }
        Ok(())
    }

    /// Returns whether any process had died.
    pub(crate) async fn free_the_dead(&self) -> Result<bool> {
        let sql = format!("SELECT id, lease_until - {} FROM processes WHERE id <> $1", now(&self.db));
        let others: Vec<(i64, i64)> =
            sqlx::query_as(AssertSqlSafe(sql)).bind(self.id).fetch_all(self.db.reader()).await?;
        let mut any = false;
        for (id, lease_left) in others {
            if lease_left < 0 || life_file(&self.db, id).is_some_and(|path| is_unlocked(&path)) {
                free(&self.db, id).await?;
                any = true;
            }
        }
        Ok(any)
    }

    pub(crate) async fn retire(&self) -> Result<()> {
        free(&self.db, self.id).await?;
        if let Some(file) = &self.sign_of_life {
            let _ = file.unlock();
        }
        Ok(())
    }
}

/// The jobs keep their place in line. A new token fences off whatever the process still commits.
async fn free(db: &Db, id: i64) -> Result<()> {
    let mut tx = db.begin().await?;
    for sql in [
        "DELETE FROM processes WHERE id = $1",
        "DELETE FROM locks WHERE process = $1",
        "UPDATE jobs SET holder = NULL, token = token + 1 WHERE holder = $1",
        "UPDATE jobs SET owner = 0 WHERE owner = $1",
    ] {
        sqlx::query(sql).bind(id).execute(&mut *tx).await?;
    }
    tx.commit().await?;
    if let Some(path) = life_file(db, id) {
        let _ = std::fs::remove_file(path);
    }
    Ok(())
}

fn life_file(db: &Db, id: i64) -> Option<PathBuf> {
    db.side_file(&format!("-process-{id}"))
}

fn is_unlocked(path: &std::path::Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_ok(),
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    }
}

/// The database's clock, on which all processes agree.
fn now(db: &Db) -> &'static str {
    db.pick(
        "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
        "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
    )
}

fn lease_end(db: &Db, lease: Duration) -> String {
    format!("{} + {}", now(db), lease.as_millis())
}
