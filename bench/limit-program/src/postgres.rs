//! One connection claims while another commits, each in one statement.

use std::time::{Duration, Instant};

use anyhow::Result;
use sqlx::{Connection, Executor, PgConnection};
use tokio::sync::Semaphore;

use crate::{Answers, COUNT_RIGHT, Caller, MOST_PER_COMMIT, QUEUE_ALL, customer};

const BY_INDEXES: &str =
    "SET jit=off; SET enable_seqscan=off; SET enable_hashjoin=off; SET enable_mergejoin=off";
const TABLES: &str = "CREATE TABLE items (id BIGINT PRIMARY KEY, customer TEXT NOT NULL, answer TEXT);
    CREATE TABLE jobs (id BIGINT PRIMARY KEY, lease TIMESTAMPTZ);
    CREATE INDEX unclaimed ON jobs (id) WHERE lease IS NULL;
    CREATE TABLE log (id BIGSERIAL PRIMARY KEY, item BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL, prompt TEXT, output TEXT,
        tokens BIGINT)";
const SEED: &str =
    "INSERT INTO items SELECT n - 1, customer FROM unnest($1::TEXT[]) WITH ORDINALITY AS c (customer, n)";
const CLAIM: &str = "WITH claimed AS (
        UPDATE jobs SET lease = now() + INTERVAL '60 s'
        WHERE id = ANY(ARRAY(SELECT id FROM jobs WHERE lease IS NULL ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED))
        RETURNING id)
    SELECT id, customer FROM claimed JOIN items USING (id)";
const COMMIT: &str = "WITH
    done AS (SELECT * FROM unnest($1::BIGINT[], $2::TEXT[], $3::TEXT[], $4::BIGINT[]) AS d (id, prompt, output, tokens)),
    logged AS (INSERT INTO log (item, at, prompt, output, tokens) SELECT id, now(), prompt, output, tokens FROM done),
    answered AS (UPDATE items SET answer = output FROM done WHERE items.id = done.id)
    DELETE FROM jobs WHERE id = ANY($1)";
const PER_CLAIM: u32 = 512;

/// Gives the time, and how many rows came out right.
pub async fn run(url: String, rows: i64, caller: Caller, mut answers: Answers) -> Result<(Duration, i64)> {
    let (mut claimer, mut committer) =
        (PgConnection::connect(&url).await?, PgConnection::connect(&url).await?);
    claimer.execute(TABLES).await?;
    sqlx::query(SEED).bind((0..rows).map(customer).collect::<Vec<_>>()).execute(&mut claimer).await?;
    for sql in ["ANALYZE items", "CHECKPOINT", BY_INDEXES] {
        claimer.execute(sql).await?;
    }
    committer.execute(BY_INDEXES).await?;

    let (start, room) = (Instant::now(), Semaphore::new(caller.window));
    claimer.execute(QUEUE_ALL).await?;
    claimer.execute("ANALYZE jobs").await?;
    let claim = async {
        loop {
            room.acquire_many(PER_CLAIM).await?.forget();
            let jobs: Vec<(i64, String)> =
                sqlx::query_as(CLAIM).bind(i64::from(PER_CLAIM)).fetch_all(&mut claimer).await?;
            if jobs.is_empty() {
                return anyhow::Ok(());
            }
            jobs.into_iter().for_each(|(id, customer)| caller.start(id, customer));
        }
    };
    let commit = async {
        let (mut left, mut done) = (rows, Vec::new());
        while left > 0 {
            let count = answers.recv_many(&mut done, MOST_PER_COMMIT).await;
            let columns = done.drain(..).map(|done| done.map(|it| (it.id, it.prompt, it.output, it.tokens)));
            let (ids, prompts, outputs, tokens): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
                columns.collect::<Result<_>>()?;
            sqlx::query(COMMIT)
                .bind(ids)
                .bind(prompts)
                .bind(outputs)
                .bind(tokens)
                .execute(&mut committer)
                .await?;
            room.add_permits(count);
            left -= count as i64;
        }
        Ok(())
    };
    tokio::try_join!(claim, commit)?;
    Ok((start.elapsed(), sqlx::query_scalar(COUNT_RIGHT).fetch_one(&mut committer).await?))
}
