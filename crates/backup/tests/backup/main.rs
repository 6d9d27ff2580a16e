//! Backups, restores and copies, on both engines.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod files;
mod moving;
mod wholeness;

use std::{fs, io::Cursor};

use errand_backup::{Contents, Key, Restoring, Result};
use errand_store::{Clock, Db};
use errand_testkit::database::Scratch;
use sqlx::AssertSqlSafe;

const USUAL: Restoring<'_> = Restoring { key: Key::Given(None), keep_format: false };
const A_JOB: &str =
    "INSERT INTO jobs (kind, queue, lane, due, payload, batch, owner) VALUES ('k', 'q', 0, 0, '', 1, 0)";

async fn open(location: &str) -> Db {
    Db::open(location, Clock::default()).await.unwrap()
}

async fn connect(location: &str) -> Db {
    Db::connect(location, Clock::default()).await.unwrap()
}

/// A SQLite file in the scratch folder.
fn beside(scratch: &Scratch, name: &str) -> String {
    scratch.folder().join(name).display().to_string()
}

async fn run(db: &Db, sql: &str) {
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(db.writer()).await.unwrap();
}

async fn numbers(db: &Db, sql: &str) -> Vec<i64> {
    sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(db.reader()).await.unwrap()
}

async fn backup(db: &Db) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    errand_backup::backup(db, file.reopen().unwrap(), &drop).await.unwrap();
    fs::read(file).unwrap()
}

async fn restore(db: &Db, file: &[u8], how: Restoring<'_>) -> Result<Contents> {
    errand_backup::restore(db, Cursor::new(file.to_vec()), how, &drop).await
}

#[track_caller]
fn assert_refused<T>(result: Result<T, impl std::fmt::Display>, words: &str) {
    let message = result.err().map(|error| error.to_string());
    assert!(message.as_ref().is_some_and(|message| message.contains(words)), "no {words:?} in {message:?}");
}
