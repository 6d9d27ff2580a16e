//! How a process connects to PostgreSQL.

use std::time::Duration;

use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, Executor, FromRow,
    any::{AnyConnectOptions, AnyRow},
    postgres::PgListener,
};
use tokio::{
    sync::{Mutex, Notify},
    time::timeout,
};

use crate::{Conn, Result};

/// Tables here go from empty to millions of rows between two runs of the statistics collector. A
/// plan made from stale statistics, or cached while a table was small, then scans it for each
/// batch. So PostgreSQL plans each time, and as SQLite does: by indexes and nested loops.
///
/// The timeout frees the locks of a suspended command, which may have no lease to lose.
pub(crate) const SETUP: &str = "SET plan_cache_mode=force_custom_plan; SET jit=off; SET enable_seqscan=off;
    SET enable_bitmapscan=off; SET enable_hashjoin=off; SET enable_mergejoin=off;
    SET max_parallel_workers_per_gather=0; SET client_min_messages=warning;
    SET idle_in_transaction_session_timeout='30s'";
/// A lease need not wait for a standby: one that a failover sets back is renewed before anyone judges it.
const ASIDE_SETUP: &str = "SET synchronous_commit=local; SET statement_timeout='4s'";
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
const USUAL_CONNECTIONS: u32 = 8;
/// Some work reads on one connection while it holds another.
const FEWEST_CONNECTIONS: u32 = 4;

pub(crate) struct Postgres {
    pub options: AnyConnectOptions,
    pub pool_size: u32,
    /// The `application_name` of all its connections, and of no other process's.
    pub label: String,
    aside: Mutex<Option<Conn>>,
    /// Told whenever that connection has met silence.
    pub silence: Notify,
}

impl Postgres {
    pub fn new(url: &str) -> Result<Self, String> {
        let options = url.parse::<AnyConnectOptions>().map_err(|error| error.to_string())?;
        let mut options = options.disable_statement_logging();
        let (sizes, others): (Vec<_>, Vec<_>) =
            options.database_url.query_pairs().into_owned().partition(|(name, _)| name == "connections");
        let pool_size = sizes
            .last()
            .map_or(Some(USUAL_CONNECTIONS), |(_, size)| size.parse().ok())
            .filter(|size| *size >= FEWEST_CONNECTIONS)
            .ok_or_else(|| format!("`connections` must be a number, {FEWEST_CONNECTIONS} or more"))?;
        let label = format!("errand-{:016x}", fastrand::u64(..));
        options
            .database_url
            .query_pairs_mut()
            .clear()
            .extend_pairs(others)
            .append_pair("application_name", &label);
        Ok(Self { options, pool_size, label, aside: Mutex::default(), silence: Notify::new() })
    }

    /// Runs a short statement outside the pool, which may be wholly taken by work that is waiting for a lock. Silence is
    /// an error here, where a pooled connection would wait for ever.
    pub async fn aside<T>(&self, sql: &str, texts: &[&str]) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
    {
        let mut kept = self.aside.lock().await;
        let attempt = async {
            let mut conn = match kept.take() {
                Some(conn) => conn,
                None => {
                    let mut conn = Conn::connect_with(&self.options).await?;
                    conn.execute(ASIDE_SETUP).await?;
                    conn
                }
            };
            let query =
                texts.iter().fold(sqlx::query_as(AssertSqlSafe(sql)), |query, text| query.bind(*text));
            let rows = query.fetch_all(&mut conn).await?;
            *kept = Some(conn);
            Ok(rows)
        };
        let silent = |_| {
            self.silence.notify_one();
            Err(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()))
        };
        Ok(timeout(LONGEST_SILENCE, attempt).await.unwrap_or_else(silent)?)
    }

    pub async fn listen(&self, channel: &str) -> Result<PgListener> {
        let mut listener = PgListener::connect(self.options.database_url.as_str()).await?;
        listener.eager_reconnect(false);
        listener.listen(channel).await?;
        Ok(listener)
    }

    pub async fn close(&self) {
        if let Some(conn) = self.aside.lock().await.take() {
            let _ = conn.close().await;
        }
    }
}

/// What to do about a refused connection, where the server's own words do not say.
pub(crate) fn explain(error: &sqlx::Error) -> String {
    let text = error.to_string();
    if text.contains("extra_float_digits") {
        return format!("{text}; in pgbouncer.ini, set `ignore_startup_parameters = extra_float_digits`");
    }
    text
}
