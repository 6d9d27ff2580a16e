//! A test: what was asked for, and how far it has got.

use std::time::Duration;

use errand_runs::{agent::AgentSpec, log, models::ModelName};
use errand_store::{
    Clock, Conn, Error, Result, Time,
    jobs::{Batch, Worker},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Id, Score, Status, TestSetSpec, Trials, change};

/// All that its attempts need besides their cases.
#[derive(Serialize, Deserialize)]
pub(crate) struct Terms {
    /// Without its cases.
    pub set: TestSetSpec,
    pub sides: Vec<Side>,
    pub judge: ModelName,
    pub judge_queue: String,
    /// Those of whoever started it.
    pub scopes: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Side {
    pub version: i64,
    pub spec: AgentSpec,
    /// What `auto` stood for, if the agent uses that.
    pub model: String,
    pub queue: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Test {
    pub id: Id,
    pub set: String,
    pub agent: String,
    pub state: TestState,
    pub author: String,
    #[schemars(with = "Time")]
    pub created_at: Timestamp,
    pub cases: u64,
    /// Attempts that are graded.
    pub done: u64,
    /// Cases times sides.
    pub total: u64,
    /// The set's `pass_rate`.
    pub needs: f64,
    /// Whether it took only some of the cases, and so cannot let an agent be published.
    pub is_sample: bool,
    /// Whether the last side reached what it needs. Null until it is done.
    pub passes: Option<bool>,
    /// Of two, the first is the baseline.
    pub sides: Vec<SideScore>,
    #[serde(skip)]
    pub(crate) terms: Terms,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TestSide")]
pub struct SideScore {
    /// 0 for one that was not saved.
    pub version: i64,
    pub model: String,
    pub score: Score,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TestState {
    Running,
    Done,
    Cancelled,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct TestFilter {
    pub set: Option<String>,
    pub agent: Option<String>,
}

/// That of all its attempts but those that need one of their own.
pub(crate) fn shared_batch(test: Id) -> Batch {
    Batch::named(&format!("test {}", test.0))
}

impl Test {
    pub(crate) async fn load(conn: &mut Conn, id: Id) -> Result<Self> {
        let sql = "SELECT test_set, agent, author, created_at, basis, terms FROM tests WHERE id = $1";
        let row: Option<(String, String, String, i64, Option<String>, String)> =
            sqlx::query_as(sql).bind(id.0).fetch_optional(&mut *conn).await?;
        let (set, agent, author, at, basis, terms) =
            row.ok_or_else(|| Error::NotFound(format!("there is no test {}", id.0)))?;
        let terms: Terms = serde_json::from_str(&terms)?;
        let unscored = |side: &Side| SideScore {
            version: side.version,
            model: side.model.clone(),
            score: Score::default(),
        };
        let mut sides: Vec<_> = terms.sides.iter().map(unscored).collect();

        let sql = "SELECT side, status, COUNT(*) FROM test_results WHERE test = $1 GROUP BY side, status";
        let counts: Vec<(i64, String, i64)> = sqlx::query_as(sql).bind(id.0).fetch_all(conn).await?;
        let (mut state, mut total) = (TestState::Done, 0);
        for (side, status, count) in counts {
            let status = Status::read(&status);
            total += count.unsigned_abs();
            sides[side as usize].score.add(status, count.unsigned_abs());
            match status {
                Status::Pending => state = TestState::Running,
                Status::Cancelled => state = TestState::Cancelled,
                _ => {}
            }
        }
        let needs = terms.set.needs();
        Ok(Self {
            id,
            set,
            agent,
            state,
            author,
            created_at: Clock::timestamp(at),
            cases: total / sides.len() as u64,
            done: sides.iter().map(|side| side.score.graded()).sum(),
            total,
            needs,
            is_sample: basis.is_none(),
            passes: sides.last().filter(|_| state == TestState::Done).map(|side| side.score.reaches(needs)),
            sides,
            terms,
        })
    }
}

/// Deletes these tests, which have ended. Their runs stay in the log.
pub async fn expire(tx: &mut Conn, ids: &[errand_store::batch::Param]) -> Result<()> {
    errand_store::batch::execute(tx, "DELETE FROM test_results WHERE test IN ({list})", 1, ids).await?;
    errand_store::batch::execute(tx, "DELETE FROM tests WHERE id IN ({list})", 1, ids).await?;
    change().apply(tx).await
}

impl SideScore {
    pub fn title(&self) -> String {
        match self.version {
            0 => format!("unsaved, on {}", self.model),
            version => format!("version {version} on {}", self.model),
        }
    }
}

impl Trials {
    pub async fn get(&self, id: Id) -> Result<Test> {
        Test::load(&mut *self.db.reader().acquire().await?, id).await
    }

    /// Newest first.
    pub async fn list(&self, filter: &TestFilter, before: Option<i64>, limit: usize) -> Result<Vec<Test>> {
        let sql = "SELECT id FROM tests WHERE $1 IN (test_set, '') AND $2 IN (agent, '') AND id < $3
                   ORDER BY id DESC LIMIT $4";
        let query = sqlx::query_scalar(sql)
            .bind(filter.set.as_deref().unwrap_or_default())
            .bind(filter.agent.as_deref().unwrap_or_default())
            .bind(before.unwrap_or(i64::MAX))
            .bind(limit as i64);
        let mut tests = Vec::new();
        for id in query.fetch_all(self.db.reader()).await? {
            tests.extend(Error::unless_gone(self.get(Id(id)).await)?);
        }
        Ok(tests)
    }

    /// The test, once it has ended, in this process or another.
    pub async fn settled(&self, worker: &Worker, id: Id) -> Result<Test> {
        let ended = || async {
            let conn = &mut *self.db.reader().acquire().await?;
            if let Some(fault) = shared_batch(id).fault(conn).await? {
                return Err(Error::Stopped(fault));
            }
            let sql = "SELECT side FROM test_results WHERE test = $1 AND side IN (0, 1) AND status = 'pending' LIMIT 1";
            Ok(sqlx::query(sql).bind(id.0).fetch_optional(conn).await?.is_none().then_some(()))
        };
        worker.wait_for(Duration::from_millis(10), ended).await?;
        self.get(id).await
    }

    /// What is graded stays.
    pub async fn cancel(&self, id: Id) -> Result<Test> {
        let query = "UPDATE test_results SET status = 'cancelled' WHERE test = $1 AND status = 'pending'";
        self.stop(id, &[query]).await?;
        self.get(id).await
    }

    /// Its runs stay in the log.
    pub async fn delete(&self, id: Id) -> Result<()> {
        self.stop(id, &["DELETE FROM test_results WHERE test = $1", "DELETE FROM tests WHERE id = $1"]).await
    }

    async fn stop(&self, id: Id, then: &[&'static str]) -> Result<()> {
        Error::outlast(|| async {
            let mut tx = self.db.begin().await?;
            Test::load(&mut tx, id).await?;
            let sql = "SELECT DISTINCT batch FROM test_results WHERE test = $1 AND status = 'pending'";
            for batch in sqlx::query_scalar(sql).bind(id.0).fetch_all(&mut *tx).await? {
                log::cancel(&mut tx, Batch(batch)).await?;
            }
            for &sql in then {
                sqlx::query(sql).bind(id.0).execute(&mut *tx).await?;
            }
            change().apply(&mut tx).await?;
            Ok(tx.commit().await?)
        })
        .await
    }
}
