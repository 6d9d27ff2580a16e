//! Connections to either engine. SQLite has one writer beside a pool of readers.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::{
    Any, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor,
    any::{AnyConnectOptions, AnyPoolOptions},
};

use crate::{Clock, Error, Result, migrate};

pub type Conn = sqlx::AnyConnection;
pub type Tx = sqlx::Transaction<'static, Any>;

const SQLITE_WRITER: &str = "PRAGMA busy_timeout=20000; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;
    PRAGMA cache_size=-20000; PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=67108864;
    PRAGMA temp_store=MEMORY";
const SQLITE_READER: &str = "PRAGMA busy_timeout=20000; PRAGMA query_only=ON";
/// Tables here go from empty to millions of rows between two runs of the statistics collector. A
/// plan made from stale statistics, or cached while a table was small, then scans it for each
/// batch. So PostgreSQL plans each time, and as SQLite does: by indexes and nested loops.
const POSTGRES: &str = "SET plan_cache_mode=force_custom_plan; SET jit=off; SET enable_seqscan=off;
    SET enable_bitmapscan=off; SET enable_hashjoin=off; SET enable_mergejoin=off;
    SET max_parallel_workers_per_gather=0; SET client_min_messages=warning";

/// For how long after someone waited on a job another is expected to.
const AWAITED_MILLIS: i64 = 5000;
/// Rows that are written in a millisecond or two.
const SHORT_CHUNK: usize = 128;

#[derive(Clone)]
pub struct Db {
    writer: AnyPool,
    reader: AnyPool,
    /// The SQLite file; `None` on PostgreSQL.
    file: Option<Arc<Path>>,
    awaited_until: Arc<AtomicI64>,
    pub clock: Clock,
}

impl Db {
    /// Opens a `postgres://` URL, or opens or creates a SQLite file, and migrates it.
    pub async fn open(location: &str, clock: Clock) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let postgres = location.starts_with("postgres://") || location.starts_with("postgresql://");
        // A URL may hold a password, before the host or in the query.
        let shown =
            if postgres { location.rsplit('@').next().and_then(|s| s.split('?').next()) } else { None };
        let failed = |cause: String| Error::Open { place: shown.unwrap_or(location).to_owned(), cause };

        let db = if postgres {
            let pool = pool(location, 8, POSTGRES).await.map_err(|e| failed(e.to_string()))?;
            Self { writer: pool.clone(), reader: pool, file: None, awaited_until: Arc::default(), clock }
        } else {
            let file = create_file(location).map_err(|e| failed(e.to_string()))?;
            let url =
                format!("sqlite:{}", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
            // Switching a new file to WAL fails at once, not after the busy timeout, when two
            // processes do it together.
            let open = async |size, setup| Error::outlast(async || Ok(pool(&url, size, setup).await?)).await;
            let writer = open(1, SQLITE_WRITER).await.map_err(|e| failed(e.to_string()))?;
            let reader = open(3, SQLITE_READER).await.map_err(|e| failed(e.to_string()))?;
            Self { writer, reader, file: Some(file.into()), awaited_until: Arc::default(), clock }
        };
        migrate::run(&db).await?;
        Ok(db)
    }

    /// For queries that only read.
    pub fn reader(&self) -> &AnyPool {
        &self.reader
    }

    /// For a write that is one statement. It waits while this task holds a [`Tx`] on SQLite.
    pub fn writer(&self) -> &AnyPool {
        &self.writer
    }

    pub async fn begin(&self) -> Result<Tx> {
        // A deferred SQLite transaction fails if it reads, then writes after someone else has.
        Ok(self.writer.begin_with(self.pick("BEGIN IMMEDIATE", "BEGIN")).await?)
    }

    /// Begins a transaction that takes turns with every other one of the same `name`.
    pub async fn begin_exclusive(&self, name: &str) -> Result<Tx> {
        let mut tx = self.begin().await?;
        Hold::Alone.take(&mut tx, name).await?;
        Ok(tx)
    }

    /// Whether this process has lately started a job that someone waits for.
    pub fn is_awaited(&self) -> bool {
        self.clock.millis() < self.awaited_until.load(Relaxed)
    }

    pub(crate) fn note_awaited(&self) {
        self.awaited_until.store(self.clock.millis() + AWAITED_MILLIS, Relaxed);
    }

    /// How many rows a transaction of bulk work should take. While people wait it is few, since each
    /// of their writes may queue behind one.
    pub fn chunk(&self, most: usize) -> usize {
        if self.is_awaited() { most.min(SHORT_CHUNK) } else { most }
    }

    /// Deletes, in short transactions, the rows of `table` whose indexed `expires_at` has passed.
    pub async fn delete_expired(&self, table: &'static str) -> Result<()> {
        let row = self.pick("rowid", "ctid");
        let sql = format!(
            "DELETE FROM {table} WHERE {row} IN (SELECT {row} FROM {table} WHERE expires_at <= $1 LIMIT 4096)"
        );
        let delete = || sqlx::query(AssertSqlSafe(sql.as_str())).bind(self.clock.millis());
        while delete().execute(self.writer()).await?.rows_affected() > 0 {}
        Ok(())
    }

    /// Closes the connections, which folds SQLite's log into its file.
    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
    }

    /// Whether `path` is the SQLite file, or its log, key or other side file.
    pub fn is_kept_in(&self, path: &Path) -> bool {
        std::fs::canonicalize(path).is_ok_and(|path| {
            ["", "-wal", "-shm", ".key"].iter().any(|suffix| self.side_file(suffix).as_ref() == Some(&path))
        })
    }

    pub(crate) fn pick<T>(&self, sqlite: T, postgres: T) -> T {
        if self.file.is_some() { sqlite } else { postgres }
    }

    /// A file beside the SQLite database, named after it.
    pub(crate) fn side_file(&self, suffix: &str) -> Option<PathBuf> {
        let mut name = self.file.as_deref()?.as_os_str().to_owned();
        name.push(suffix);
        Some(name.into())
    }
}

/// A named lock, until a transaction ends. On SQLite, having the only writer is enough.
#[derive(Clone, Copy)]
pub enum Hold {
    Alone,
    /// Beside others who share it.
    Shared,
}

impl Hold {
    pub async fn take(self, tx: &mut Conn, name: &str) -> Result<()> {
        let sql = match self {
            Self::Alone => "SELECT 1 FROM pg_advisory_xact_lock(hashtext($1))",
            Self::Shared => "SELECT 1 FROM pg_advisory_xact_lock_shared(hashtext($1))",
        };
        if tx.backend_name() == "PostgreSQL" {
            sqlx::query(sql).bind(name).execute(tx).await?;
        }
        Ok(())
    }
}

/// Takes `count` consecutive ids that are never handed out again, and returns the first.
pub async fn take_ids(conn: &mut Conn, sequence: &str, count: usize) -> Result<i64> {
    let next: i64 = sqlx::query_scalar(
        "INSERT INTO sequences (name, next) VALUES ($1, $2 + 1)
         ON CONFLICT (name) DO UPDATE SET next = sequences.next + $2 RETURNING next",
    )
    .bind(sequence)
    .bind(count as i64)
    .fetch_one(conn)
    .await?;
    Ok(next - count as i64)
}

/// The database holds customers' data, so a new one is for its owner's eyes only. The path is
/// resolved so that every process finds the same side files.
fn create_file(path: &str) -> std::io::Result<PathBuf> {
    if !Path::new(path).exists() {
        let mut options = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).create(true).open(path)?;
    }
    std::fs::canonicalize(path)
}

async fn pool(url: &str, size: u32, setup: &'static str) -> sqlx::Result<AnyPool> {
    let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
    // The pool would retry a refused connection or a failed set-up until its timeout, and then
    // report only the timeout.
    let mut probe = Conn::connect_with(&options).await?;
    probe.execute(setup).await?;
    probe.close().await?;
    Ok(AnyPoolOptions::new()
        .max_connections(size)
        .test_before_acquire(false)
        .after_connect(move |conn, _| Box::pin(async move { conn.execute(setup).await.map(drop) }))
        .acquire_slow_threshold(Duration::MAX)
        .connect_lazy_with(options))
}
