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
    AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor,
    any::{AnyConnectOptions, AnyPoolOptions},
};

use crate::{
    Clock, Error, Peers, Result, Tx, migrate,
    postgres::{self, Postgres},
};

pub type Conn = sqlx::AnyConnection;

/// Without `fullfsync`, a commit on macOS may stay in the drive's cache.
const SQLITE_WRITER: &str = "PRAGMA busy_timeout=20000; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;
    PRAGMA cache_size=-20000; PRAGMA wal_autocheckpoint=8000; PRAGMA journal_size_limit=67108864;
    PRAGMA temp_store=MEMORY; PRAGMA secure_delete=ON; PRAGMA fullfsync=ON";
const SQLITE_READER: &str = "PRAGMA busy_timeout=20000; PRAGMA query_only=ON";
/// A restart of the server breaks idle connections, so one that has lain for this long is tried before it is used.
const STALE: Duration = Duration::from_secs(1);

/// For how long after someone waited on a job another is expected to.
const AWAITED_MILLIS: i64 = 5000;
/// Rows that are written in a millisecond or two.
const SHORT_CHUNK: usize = 128;

#[derive(Clone)]
pub struct Db {
    writer: AnyPool,
    reader: AnyPool,
    place: Arc<Place>,
    awaited_until: Arc<AtomicI64>,
    pub peers: Arc<Peers>,
    pub clock: Clock,
}

enum Place {
    File(PathBuf),
    Server(Box<Postgres>),
}

impl Db {
    /// Opens a `postgres://` URL, or opens or creates a SQLite file, and migrates it.
    pub async fn open(location: &str, clock: Clock) -> Result<Self> {
        let db = Self::connect(location, clock).await?;
        migrate::run(&db).await?;
        Ok(db)
    }

    /// Whether `location` is on PostgreSQL.
    pub fn is_url(location: &str) -> bool {
        location.starts_with("postgres://") || location.starts_with("postgresql://")
    }

    /// Like [`Self::open`], but leaves the database in whatever format it has.
    pub async fn connect(location: &str, clock: Clock) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let postgres = Self::is_url(location);
        // A URL may hold a password, before the host or in the query.
        let shown =
            if postgres { location.rsplit('@').next().and_then(|s| s.split('?').next()) } else { None };
        let failed = |cause: String| Error::Open { place: shown.unwrap_or(location).to_owned(), cause };

        let (writer, reader, place) = if postgres {
            let server = Postgres::new(location).map_err(failed)?;
            let pool = pool(server.options.clone(), server.pool_size, postgres::SETUP).await;
            let pool = pool.map_err(|e| failed(postgres::explain(&e)))?;
            (pool.clone(), pool, Place::Server(Box::new(server)))
        } else {
            let file = create_file(location).map_err(|e| failed(e.to_string()))?;
            let url =
                format!("sqlite:{}", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
            let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
            // Switching a new file to WAL fails at once, not after the busy timeout, when two
            // processes do it together.
            let open = async |size, setup| {
                Error::outlast(async || Ok(pool(options.clone(), size, setup).await?)).await
            };
            let writer = open(1, SQLITE_WRITER).await.map_err(|e| failed(e.to_string()))?;
            let reader = open(3, SQLITE_READER).await.map_err(|e| failed(e.to_string()))?;
            (writer, reader, Place::File(file))
        };
        Ok(Self {
            writer,
            reader,
            place: place.into(),
            awaited_until: Arc::default(),
            peers: Arc::default(),
            clock,
        })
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
        Ok(Tx(self.writer.begin_with(self.pick("BEGIN IMMEDIATE", "BEGIN")).await?))
    }

    /// Begins a transaction that only reads, and sees nothing that is committed after its first query.
    pub async fn snapshot(&self) -> Result<Tx> {
        let begin = self.pick("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
        Ok(Tx(self.reader.begin_with(begin).await?))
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

    /// After an erasure, empties SQLite's log, which holds earlier states of the pages. While a long read, such as a
    /// backup, needs the log, this gives way, and the log is written over in time.
    pub async fn scrub(&self) -> Result<()> {
        if self.postgres().is_none() {
            let sql = "PRAGMA busy_timeout=250; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout=20000";
            sqlx::raw_sql(sql).execute(self.writer()).await?;
        }
        Ok(())
    }

    /// Closes the connections, which folds SQLite's log into its file.
    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
        if let Some(postgres) = self.postgres() {
            postgres.close().await;
        }
    }

    /// Whether `path` is the SQLite file, or its log, key or other side file.
    pub fn is_kept_in(&self, path: &Path) -> bool {
        std::fs::canonicalize(path).is_ok_and(|path| {
            ["", "-wal", "-shm", ".key"].iter().any(|suffix| self.side_file(suffix).as_ref() == Some(&path))
        })
    }

    pub fn pick<T>(&self, sqlite: T, postgres: T) -> T {
        if self.postgres().is_none() { sqlite } else { postgres }
    }

    /// An expression for the database's clock, on which all processes agree.
    pub fn now_sql(&self) -> &'static str {
        self.pick(
            "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
            "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)",
        )
    }

    pub(crate) fn postgres(&self) -> Option<&Postgres> {
        match &*self.place {
            Place::File(_) => None,
            Place::Server(postgres) => Some(postgres),
        }
    }

    /// A file beside the SQLite database, named after it.
    pub(crate) fn side_file(&self, suffix: &str) -> Option<PathBuf> {
        let Place::File(file) = &*self.place else { return None };
        let mut name = file.as_os_str().to_owned();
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

async fn pool(options: AnyConnectOptions, size: u32, setup: &'static str) -> sqlx::Result<AnyPool> {
    // The pool would retry a refused connection or a failed set-up until its timeout, and then
    // report only the timeout.
    let mut probe = Conn::connect_with(&options).await?;
    probe.execute(setup).await?;
    probe.close().await?;
    Ok(AnyPoolOptions::new()
        .max_connections(size)
        .test_before_acquire(false)
        .before_acquire(|conn, it| {
            Box::pin(async move { Ok(it.idle_for < STALE || conn.ping().await.map(|()| true)?) })
        })
        .after_connect(move |conn, _| Box::pin(async move { conn.execute(setup).await.map(drop) }))
        .acquire_slow_threshold(Duration::MAX)
        .connect_lazy_with(options))
}
