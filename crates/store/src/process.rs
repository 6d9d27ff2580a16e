//! This process's standing in the database: its lease, its locks, and freeing what dead
//! processes held.

use std::{
    fs::File,
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use sqlx::{AssertSqlSafe, Executor};

use crate::{Conn, Db, Error, Result, Role, migrate};

pub(crate) const LEASE: Duration = Duration::from_secs(10);

pub struct Process {
    db: Db,
    id: i64,
    pub(crate) role: Role,
    name: String,
    started_at: i64,
    lease: Duration,
    standing: Mutex<Standing>,
    has_relief: AtomicBool,
}

struct Standing {
    /// On its own clock, and never later than the database has it.
    lease_until: Instant,
    /// On SQLite, a locked file. The system unlocks it when the process dies, however it dies.
    sign_of_life: Option<File>,
}

pub(crate) enum Renewal {
    Granted,
    /// The process was taken for dead, and its work was handed on.
    TooLate,
}

impl Process {
    pub(crate) async fn register(db: &Db, role: Role, name: &str) -> Result<Self> {
        // Nobody else needs a command's jobs. So where its file lock shows that it lives, it may be
        // suspended for as long as its user likes.
        let lease = if role == Role::Command { db.pick(Duration::from_secs(1 << 32), LEASE) } else { LEASE };
        let standing = Mutex::new(Standing { lease_until: Instant::now(), sign_of_life: None });
        let (name, started_at) = (name.to_owned(), db.clock.millis());
        let mut process = Self {
            db: db.clone(),
            id: 0,
            role,
            name,
            started_at,
            lease,
            standing,
            has_relief: AtomicBool::new(false),
        };
        process.id = process.enter(None).await?;
        Ok(process)
    }

    /// Takes up its id again, with no jobs, locks or shares.
    pub(crate) async fn rejoin(&self) -> Result<()> {
        self.enter(Some(self.id)).await.map(drop)
    }

    async fn enter(&self, id: Option<i64>) -> Result<i64> {
        let (db, asked) = (&self.db, Instant::now());
        let (column, value) = id.map(|id| ("id, ", format!("{id}, "))).unwrap_or_default();
        let sql = format!(
            "INSERT INTO processes ({column}lease_until, name, role, version, started_at, connections) {}
             VALUES ({value}{}, $1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until RETURNING id",
            db.pick("", "OVERRIDING SYSTEM VALUE"),
            self.lease_end()
        );
        let mut tx = db.begin().await?;
        migrate::confirm(&mut tx).await?;
        let id = sqlx::query_scalar(AssertSqlSafe(sql))
            .bind(&self.name)
            .bind(self.role.as_str())
            .bind(env!("CARGO_PKG_VERSION"))
            .bind(self.started_at)
            .bind(db.postgres().map_or("", |postgres| &postgres.label))
            .fetch_one(&mut *tx)
            .await?;
        self.standing().sign_of_life = None;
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
        *self.standing() = Standing { lease_until: asked + self.lease, sign_of_life };
        Ok(id)
    }

    /// Whether any process of any release is working on the database.
    pub async fn any_lives(db: &Db, conn: &mut Conn) -> Result<bool> {
        let sql = format!("SELECT id FROM processes WHERE lease_until >= {}", db.now_sql());
        let leased: Vec<i64> = sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(conn).await?;
        Ok(leased.into_iter().any(|id| !has_ended(db, id)))
    }

    pub fn id(&self) -> i64 {
        self.id
    }

    /// Whether another node was working jobs, at the last look.
    pub(crate) fn has_relief(&self) -> bool {
        self.has_relief.load(Relaxed)
    }

    /// Until then, nobody takes it for dead.
    pub(crate) fn lease_until(&self) -> Instant {
        self.standing().lease_until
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

    /// Fails if a newer release has migrated the database meanwhile.
    pub(crate) async fn renew(&self) -> Result<Renewal> {
        let sql = format!(
            "UPDATE processes SET lease_until = {} WHERE id = {} RETURNING ({})",
            self.lease_end(),
            self.id,
            migrate::FORMAT
        );
        let asked = Instant::now();
        let row = match self.db.postgres() {
            Some(postgres) => postgres.aside(&sql, &[]).await?.pop(),
            None => sqlx::query_as(AssertSqlSafe(sql)).fetch_optional(self.db.writer()).await?,
        };
        let Some((format,)) = row else {
            self.standing().lease_until = asked;
            return Ok(Renewal::TooLate);
        };
        migrate::known(format)?;
        self.standing().lease_until = asked + self.lease;
        Ok(Renewal::Granted)
    }

    /// Returns whether any process had died.
    pub(crate) async fn free_the_dead(&self) -> Result<bool> {
        let (db, now) = (&self.db, self.db.now_sql());
        let sql = format!(
            "SELECT id, lease_until - {now}, role, connections FROM processes WHERE id <> {}",
            self.id
        );
        let others: Vec<(i64, i64, String, String)> = match db.postgres() {
            Some(postgres) => postgres.aside(&sql, &[]).await?,
            None => sqlx::query_as(AssertSqlSafe(sql)).fetch_all(db.reader()).await?,
        };
        let is_server = |role: &str| role != Role::Command.as_str();
        db.peers.set_present(is_server(self.role.as_str()) && others.iter().any(|it| is_server(&it.2)));

        let (dead, living): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| it.1 < 0 || has_ended(db, it.0));
        self.has_relief.store(living.iter().any(|it| it.2.parse().is_ok_and(Role::is_worker)), Relaxed);
        // One that is only suspended may be in a transaction, whose locks everyone else is waiting for.
        for (.., label) in &dead {
            if let Some(postgres) = db.postgres().filter(|it| it.label != *label && !label.is_empty()) {
                let sql = "SELECT COUNT(pg_terminate_backend(pid)) FROM pg_stat_activity
                     WHERE application_name = $1 AND usename = current_user AND datname = current_database()";
                postgres.aside::<(i64,)>(sql, &[label]).await?;
            }
        }
        let mut any = false;
        for &(id, ..) in &dead {
            let unless_renewed =
                if has_ended(db, id) { String::new() } else { format!("AND lease_until < {now}") };
            any |= free(db, id, &unless_renewed).await?;
        }
        Ok(any)
    }

    pub(crate) async fn retire(&self) -> Result<()> {
        free(&self.db, self.id, "").await?;
        *self.standing() = Standing { lease_until: Instant::now(), sign_of_life: None };
        Ok(())
    }

    fn standing(&self) -> MutexGuard<'_, Standing> {
        self.standing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lease_end(&self) -> String {
        format!("{} + {}", self.db.now_sql(), self.lease.as_millis())
    }
}

/// The jobs keep their place in line. A new token fences off whatever the process still commits.
async fn free(db: &Db, id: i64, condition: &str) -> Result<bool> {
    let mut tx = db.begin().await?;
    if db.postgres().is_some() {
        // Whoever has the lock may be the next to be taken for dead.
        tx.execute("SET LOCAL lock_timeout = '3s'").await?;
    }
    let sql = format!("DELETE FROM processes WHERE id = $1 {condition}");
    if sqlx::query(AssertSqlSafe(sql)).bind(id).execute(&mut *tx).await?.rows_affected() == 0 {
        return Ok(false);
    }
    for sql in [
        "DELETE FROM locks WHERE process = $1",
        "DELETE FROM shares WHERE process = $1",
        "UPDATE jobs SET holder = NULL, token = token + 1 WHERE holder = $1",
        "UPDATE jobs SET owner = 0 WHERE owner = $1",
    ] {
        sqlx::query(sql).bind(id).execute(&mut *tx).await?;
    }
    // Before the commit, after which the process may make itself a new one.
    if let Some(path) = life_file(db, id) {
        let _ = std::fs::remove_file(path);
    }
    tx.commit().await?;
    Ok(true)
}

fn life_file(db: &Db, id: i64) -> Option<PathBuf> {
    db.side_file(&format!("-process-{id}"))
}

/// Whether its file shows that a process is gone, whatever is left of its lease.
pub(crate) fn has_ended(db: &Db, id: i64) -> bool {
    life_file(db, id).is_some_and(|path| match File::open(path) {
        Ok(file) => file.try_lock_shared().is_ok(),
        Err(error) => error.kind() == std::io::ErrorKind::NotFound,
    })
}
