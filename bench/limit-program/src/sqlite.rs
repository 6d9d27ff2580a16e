//! One thread, whose every transaction commits what has been answered and claims as many more.

use std::time::{Duration, Instant};

use anyhow::Result;
use rusqlite::Connection;

use crate::{Answers, COUNT_RIGHT, Caller, MOST_PER_COMMIT, QUEUE_ALL, customer, model::Done};

const TABLES: &str = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;
    CREATE TABLE items (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, answer TEXT);
    CREATE TABLE jobs (id INTEGER PRIMARY KEY, lease INTEGER);
    CREATE INDEX unclaimed ON jobs (id) WHERE lease IS NULL;
    CREATE TABLE log (item INTEGER NOT NULL, at INTEGER NOT NULL, prompt TEXT, output TEXT, tokens INTEGER)";
const CLAIM: &str = "UPDATE jobs SET lease = unixepoch() + 60
    WHERE id IN (SELECT id FROM jobs WHERE lease IS NULL ORDER BY id LIMIT ?)
    RETURNING id, (SELECT customer FROM items WHERE items.id = jobs.id)";

/// Gives the time, and how many rows came out right.
pub fn run(path: &str, rows: i64, caller: &Caller, mut answers: Answers) -> Result<(Duration, i64)> {
    let mut db = Connection::open(path)?;
    db.execute_batch(TABLES)?;
    let tx = db.transaction()?;
    for id in 0..rows {
        tx.prepare_cached("INSERT INTO items VALUES (?, ?, NULL)")?.execute((id, customer(id)))?;
    }
    tx.commit()?;
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;

    let (start, mut claimed, mut done) = (Instant::now(), 0, Vec::new());
    db.execute(QUEUE_ALL, [])?;
    loop {
        let tx = db.transaction()?;
        claimed -= done.len();
        for answer in done.drain(..) {
            let Done { id, prompt, output, tokens } = answer?;
            tx.prepare_cached("INSERT INTO log VALUES (?, unixepoch(), ?, ?, ?)")?
                .execute((id, prompt, &output, tokens))?;
            tx.prepare_cached("UPDATE items SET answer = ? WHERE id = ?")?.execute((output, id))?;
            tx.prepare_cached("DELETE FROM jobs WHERE id = ?")?.execute([id])?;
        }
        let jobs: Vec<(i64, String)> = tx
            .prepare_cached(CLAIM)?
            .query_map([(caller.window - claimed) as i64], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        tx.commit()?;
        claimed += jobs.len();
        if claimed == 0 {
            return Ok((start.elapsed(), db.query_row(COUNT_RIGHT, [], |row| row.get(0))?));
        }
        jobs.into_iter().for_each(|(id, customer)| caller.start(id, customer));
        answers.blocking_recv_many(&mut done, MOST_PER_COMMIT);
    }
}
