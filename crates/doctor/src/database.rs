//! Opening the database, and what is asked of either engine.

use std::sync::Arc;

use errand_store::{Clock, Db, Error, Result, Secrets, migrate};

use crate::{Finding, PATIENCE, Setup};

pub(crate) async fn connect(location: &str) -> Result<Db, Finding> {
    let advice = if Db::is_url(location) {
        "check that PostgreSQL is running, and the host, user, password, database and sslmode in --db or ERRAND_DB"
    } else {
        "check --db or ERRAND_DB, and that this user may write the file and its folder; if it is damaged, use `errand restore`"
    };
    // Connecting would make one.
    if !Db::is_url(location) && !std::fs::metadata(location).is_ok_and(|file| file.len() > 0) {
        let advice = "name the database with --db or ERRAND_DB, or make a new one with `errand serve`";
        return Err(Finding::problem("database", format!("there is no database at {location}"), advice));
    }
    match tokio::time::timeout(PATIENCE, Db::connect(location, Clock::default())).await {
        Ok(connected) => connected.map_err(|error| Finding::problem("database", error.to_string(), advice)),
        Err(_) => Err(Finding::problem("database", format!("it gave no answer within {PATIENCE:?}"), advice)),
    }
}

pub(crate) async fn sqlite(db: &Db) -> Result<Vec<Finding>> {
    let facts = sqlx::query_as(
        "SELECT sqlite_version(), page_count * page_size, journal_mode, synchronous
         FROM pragma_page_count, pragma_page_size, pragma_journal_mode, pragma_synchronous",
    );
    let (version, bytes, journal, synchronous): (String, i64, String, i64) =
        facts.fetch_one(db.writer()).await?;
    let durability = if journal == "wal" && synchronous >= 2 {
        Finding::ok("durability", "each commit is flushed to a write-ahead log")
    } else {
        let message = format!("the journal mode is {journal}, and synchronous is {synchronous}");
        Finding::problem("durability", message, "keep the database on a local disk")
    };
    let size = crate::files::size(bytes.unsigned_abs());
    Ok(vec![Finding::ok("database", format!("SQLite {version}, {size}")), durability])
}

pub(crate) async fn format(db: &Db) -> Finding {
    let found = async { migrate::found(&mut *db.reader().acquire().await?).await };
    match found.await {
        Ok(migrate::LATEST) => {
            Finding::ok("format", format!("format {}, as this release writes", migrate::LATEST))
        }
        Ok(0) => Finding::problem(
            "format",
            "the database holds no workspace",
            "check --db or ERRAND_DB, or make one there with `errand serve`",
        ),
        Ok(found) => Finding::warning(
            "format",
            format!(
                "format {found}, and this release writes {}, so its contents were not checked",
                migrate::LATEST
            ),
            "stop the older nodes and take a backup; any other command then migrates it",
        ),
        Err(error @ Error::NewerFormat { .. }) => Finding::problem(
            "format",
            error.to_string(),
            "use the release that last wrote it, or a later one",
        ),
        Err(error) => {
            Finding::problem("format", error.to_string(), "check that --db or ERRAND_DB names the right one")
        }
    }
}

pub(crate) async fn writing(db: &Db) -> Result<Vec<Finding>> {
    Ok(vec![match db.probe_write().await {
        Ok(()) => Finding::ok("writing", "the database takes writes"),
        Err(error) => Finding::problem(
            "writing",
            error.to_string(),
            "connect to the primary, not a standby, as a user who may write",
        ),
    }])
}

/// As a server has them: it reads no variable that a definition names.
pub(crate) async fn secrets(db: &Db, setup: &Setup<'_>) -> Result<Secrets> {
    Secrets::open(db, setup.secret_key.as_deref(), Arc::new(|_| None)).await
}

pub(crate) async fn secret_key(db: &Db, setup: &Setup<'_>) -> Result<Vec<Finding>> {
    const CHECK: &str = "secret key";
    let names: Vec<String> = sqlx::query_scalar("SELECT name FROM secrets").fetch_all(db.reader()).await?;
    let opened = async {
        let secrets = secrets(db, setup).await?;
        for name in &names {
            secrets.get(&mut *db.reader().acquire().await?, name).await?;
        }
        Ok(secrets)
    };
    Ok(vec![match opened.await {
        Err(Error::Secret(fault)) => {
            Finding::problem(CHECK, fault, "give every node and command the workspace's one key")
        }
        Err(error) => return Err(error),
        Ok(secrets) if !secrets.can_store() => Finding::warning(
            CHECK,
            "there is none, so no API key or password can be saved",
            "set ERRAND_SECRET_KEY to the output of `openssl rand -hex 32`, the same on every node",
        ),
        Ok(_) if names.is_empty() => Finding::ok(CHECK, "no secret is stored yet"),
        Ok(_) => Finding::ok(CHECK, format!("it opens every stored secret ({})", names.len())),
    }])
}
