//! `limit DATABASE MOCK_URL RULES ROWS IN_FLIGHT`: claims rows, asks the mock about each, and commits the answers with a
//! log entry, in groups. It prints the seconds from queueing the rows until the last commit.
//!
//! It reads and writes no file, and has no templates, schema validator, limits, retries or indexes on its log.

mod model;
mod postgres;
mod sqlite;

use std::{env, sync::Arc};

use anyhow::{Result, bail, ensure};
use tokio::sync::{Semaphore, mpsc};

use crate::model::{Done, Model};

const MOST_PER_COMMIT: usize = 1024;
const QUEUE_ALL: &str = "INSERT INTO jobs (id) SELECT id FROM items";
const COUNT_RIGHT: &str = "SELECT COUNT(*) FROM items JOIN log ON log.item = items.id
    WHERE answer = output AND answer LIKE '%User ' || items.id || '\"%' AND NOT EXISTS (SELECT 1 FROM jobs)";

/// Starts a call for each claimed row, once there is a slot for it.
#[derive(Clone)]
struct Caller {
    model: Arc<Model>,
    slots: Arc<Semaphore>,
    done: mpsc::UnboundedSender<Result<Done>>,
    /// The most rows that are claimed and not yet committed.
    window: usize,
}

type Answers = mpsc::UnboundedReceiver<Result<Done>>;

impl Caller {
    fn start(&self, id: i64, customer: String) {
        let Self { model, slots, done, .. } = self.clone();
        tokio::spawn(async move {
            let _slot = slots.acquire().await;
            let _ = done.send(model.ask(id, &customer).await);
        });
    }
}

fn customer(id: i64) -> String {
    serde_json::json!({"name": format!("User {id}"), "city": "Lisbon", "orders": id % 17}).to_string()
}

#[tokio::main]
async fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let Ok([database, url, rules, rows, in_flight]) = <[String; 5]>::try_from(args) else {
        bail!("usage: limit DATABASE MOCK_URL RULES ROWS IN_FLIGHT");
    };
    let (rows, in_flight): (i64, usize) = (rows.parse()?, in_flight.parse()?);
    let (done, answers) = mpsc::unbounded_channel();
    let model = Arc::new(Model::new(&url, rules)?);
    let caller =
        Caller { model, slots: Semaphore::new(in_flight).into(), done, window: in_flight + MOST_PER_COMMIT };
    let (time, right) = if database.starts_with("postgres") {
        tokio::spawn(postgres::run(database, rows, caller, answers)).await??
    } else {
        tokio::task::spawn_blocking(move || sqlite::run(&database, rows, &caller, answers)).await??
    };
    ensure!(right == rows, "{right} of {rows} rows have their own answer, once");
    println!("{}", time.as_secs_f64());
    Ok(())
}
