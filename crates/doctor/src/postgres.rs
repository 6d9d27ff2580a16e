//! PostgreSQL's settings, and the way to it.

use std::time::{Duration, Instant};

use errand_store::{Db, Result};
use serde::Deserialize;
use sqlx::AssertSqlSafe;
use url::Url;

use crate::{Finding, address::is_local};

const OLDEST_TESTED: i64 = 15;
/// A node's pool.
const NODE_CONNECTIONS: i64 = 8;
const SLOW_ROUND_TRIP: Duration = Duration::from_millis(5);
/// Due times come from each node's clock, and leases from the database's.
const SKEW_MILLIS: (i64, i64) = (1000, 30_000);

const SETTINGS: &str = "SELECT CAST(json_build_object(
    'version', current_setting('server_version'),
    'major', CAST(current_setting('server_version_num') AS INT) / 10000,
    'bytes', pg_database_size(current_database()),
    'fsync', current_setting('fsync') = 'on',
    'full_page_writes', current_setting('full_page_writes') = 'on',
    'synchronous_commit', current_setting('synchronous_commit'),
    'has_standby', EXISTS (SELECT 1 FROM pg_stat_replication),
    'waits_for_standby', current_setting('synchronous_standby_names') <> '',
    'autovacuum', current_setting('autovacuum') = 'on',
    'connections', (SELECT SUM(numbackends) FROM pg_stat_database),
    'most_connections', CAST(current_setting('max_connections') AS INT)
        - CAST(current_setting('superuser_reserved_connections') AS INT),
    'is_encrypted', EXISTS (SELECT 1 FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl)
) AS TEXT)";

#[derive(Deserialize)]
struct Settings {
    version: String,
    major: i64,
    bytes: u64,
    fsync: bool,
    full_page_writes: bool,
    synchronous_commit: String,
    has_standby: bool,
    waits_for_standby: bool,
    autovacuum: bool,
    connections: i64,
    most_connections: i64,
    is_encrypted: bool,
}

pub(crate) async fn examine(db: &Db, location: &str) -> Result<Vec<Finding>> {
    let settings: String = sqlx::query_scalar(SETTINGS).fetch_one(db.reader()).await?;
    let settings: Settings = serde_json::from_str(&settings)?;
    let (round_trip, skew) = time(db).await?;
    let encryption = encryption(location, std::env::var("PGSSLMODE").ok(), settings.is_encrypted);
    let own = [settings.version(), settings.durability(), settings.connections()];
    Ok(own.into_iter().chain([encryption, latency(round_trip), clock(skew)]).collect())
}

/// The quickest of a few round trips, and how far this machine's clock was ahead in that one.
async fn time(db: &Db) -> Result<(Duration, i64)> {
    let (mut conn, mut best) = (db.reader().acquire().await?, (Duration::MAX, 0));
    for _ in 0..7 {
        let (ours, start) = (db.clock.millis(), Instant::now());
        let now = sqlx::query_scalar(AssertSqlSafe(format!("SELECT {}", db.now_sql())));
        let (theirs, took): (i64, _) = (now.fetch_one(&mut *conn).await?, start.elapsed());
        best = best.min((took, ours + took.as_millis() as i64 / 2 - theirs));
    }
    Ok(best)
}

impl Settings {
    fn version(&self) -> Finding {
        let message = format!("PostgreSQL {}, {}", self.version, crate::files::size(self.bytes));
        if self.major < OLDEST_TESTED {
            Finding::warning(
                "database",
                message,
                format!("upgrade to {OLDEST_TESTED} or later, which Errand is tested on"),
            )
        } else if !self.autovacuum {
            let advice = "set autovacuum = on; without it, the jobs table grows and slows";
            Finding::warning("database", format!("{message}, with autovacuum off"), advice)
        } else {
            Finding::ok("database", message)
        }
    }

    fn durability(&self) -> Finding {
        const CHECK: &str = "durability";
        let settings = [
            ("fsync", self.fsync),
            ("full_page_writes", self.full_page_writes),
            ("synchronous_commit", self.synchronous_commit != "off"),
        ];
        let off: Vec<_> = settings.into_iter().filter(|(_, is_on)| !is_on).map(|(name, _)| name).collect();
        let is_replicated = self.waits_for_standby && self.synchronous_commit != "local";
        if !off.is_empty() {
            let message = "a crash can lose what was acknowledged, and messages may then be sent twice";
            Finding::problem(CHECK, message, format!("turn on {} in PostgreSQL", off.join(", ")))
        } else if self.has_standby && !is_replicated {
            let message = "commits do not wait for the standby, so failing over to it can lose the last ones";
            Finding::warning(CHECK, message, "set synchronous_standby_names, with synchronous_commit = on")
        } else if is_replicated && !self.has_standby {
            let message = "commits wait for a standby, and none is connected";
            Finding::problem(CHECK, message, "start the standby, or clear synchronous_standby_names")
        } else {
            Finding::ok(
                CHECK,
                format!("each commit is flushed{}", if is_replicated { ", and replicated" } else { "" }),
            )
        }
    }

    fn connections(&self) -> Finding {
        let message = format!("{} of {} are in use", self.connections, self.most_connections);
        if self.most_connections - self.connections >= NODE_CONNECTIONS {
            return Finding::ok("connections", message);
        }
        let advice =
            format!("raise max_connections, or use PgBouncer; another node would need {NODE_CONNECTIONS}");
        Finding::warning("connections", message, advice)
    }
}

/// Behind a pooler, `is_encrypted` is about the pooler's own connection, so the URL's demand counts first.
fn encryption(location: &str, usual_mode: Option<String>, is_encrypted: bool) -> Finding {
    const ADVICE: &str = "add sslmode=verify-full to the URL, and sslrootcert=FILE for a private authority";
    let url = Url::parse(location).ok();
    let given = |name: &str| {
        url.iter()
            .flat_map(Url::query_pairs)
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    };
    let host = given("host").or_else(|| Some(url.as_ref()?.host_str()?.to_owned())).unwrap_or_default();
    let is_socket = host.is_empty() || host.starts_with('/') || host.to_lowercase().starts_with("%2f");
    match given("sslmode").or(usual_mode).unwrap_or_default().as_str() {
        _ if is_socket => Finding::ok("TLS", "the database is on this machine"),
        "verify-full" => Finding::ok("TLS", "the connection is encrypted, and the server's name is verified"),
        _ if is_local(&host) => Finding::ok("TLS", "the database is on this machine"),
        mode if is_encrypted || matches!(mode, "require" | "verify-ca") => Finding::warning(
            "TLS",
            "the server's name is not verified, so another could stand in for it",
            ADVICE,
        ),
        _ => Finding::warning("TLS", "customers' data crosses the network unencrypted", ADVICE),
    }
}

fn latency(round_trip: Duration) -> Finding {
    let message = format!("a round trip takes {:.2} ms", round_trip.as_secs_f64() * 1000.0);
    if round_trip < SLOW_ROUND_TRIP {
        return Finding::ok("latency", message);
    }
    Finding::warning("latency", message, "run nodes in the database's zone; each commit takes several")
}

fn clock(skew: i64) -> Finding {
    const ADVICE: &str =
        "run a time service, such as chrony, on both; delays and schedules are off by as much";
    let side = if skew > 0 { "ahead of" } else { "behind" };
    let message = format!("this machine's is {:.1} s {side} the database's", skew.abs() as f64 / 1000.0);
    match skew.abs() {
        skew if skew < SKEW_MILLIS.0 => Finding::ok("clock", "this machine's agrees with the database's"),
        skew if skew < SKEW_MILLIS.1 => Finding::warning("clock", message, ADVICE),
        _ => Finding::problem("clock", message, ADVICE),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Status::{Ok, Problem, Warning};

    #[test]
    fn settings_that_put_commits_at_risk_are_found() {
        let cases = [
            (json!({}), [Ok, Ok, Ok]),
            (json!({"major": 13, "fsync": false}), [Warning, Problem, Ok]),
            (json!({"autovacuum": false, "synchronous_commit": "off"}), [Warning, Problem, Ok]),
            (json!({"has_standby": true, "connections": 90}), [Ok, Warning, Warning]),
            (json!({"has_standby": true, "waits_for_standby": true}), [Ok, Ok, Ok]),
            (
                json!({"has_standby": true, "waits_for_standby": true, "synchronous_commit": "local"}),
                [Ok, Warning, Ok],
            ),
            (json!({"waits_for_standby": true}), [Ok, Problem, Ok]),
        ];
        for (changes, expected) in cases {
            let mut settings = json!({
                "version": "15.1", "major": 15, "bytes": 1, "fsync": true, "full_page_writes": true,
                "synchronous_commit": "on", "has_standby": false, "waits_for_standby": false, "autovacuum": true,
                "connections": 9, "most_connections": 97, "is_encrypted": false,
            });
            settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            let it: Settings = serde_json::from_value(settings).unwrap();
            assert_eq!(
                [it.version(), it.durability(), it.connections()].map(|it| it.status),
                expected,
                "{changes}"
            );
        }
    }

    #[test]
    fn a_connection_that_leaves_the_machine_must_be_verified() {
        for (url, is_encrypted, expected) in [
            ("postgres://u@127.0.0.1/d", false, "on this machine"),
            ("postgres://u@[::1]/d", false, "on this machine"),
            ("postgres:///d?host=/run/postgresql", false, "on this machine"),
            ("postgres://u@db.example/d", false, "unencrypted"),
            ("postgres://u@db.example/d", true, "not verified"),
            ("postgres://u@db.example/d?sslmode=require", false, "not verified"),
            ("postgres://u@db.example/d?sslmode=verify-full", false, "is verified"),
        ] {
            assert!(encryption(url, None, is_encrypted).message.contains(expected), "{url}");
        }
    }

    #[test]
    fn a_clock_may_be_off_in_either_direction() {
        assert_eq!(
            [-999, 1000, -29_999, -30_000].map(|skew| clock(skew).status),
            [Ok, Warning, Warning, Problem]
        );
        assert!(clock(-2000).message.contains("2.0 s behind"));
    }
}
