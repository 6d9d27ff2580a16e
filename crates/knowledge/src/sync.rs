//! Embedding a whole source, by a server's job or by a command, and telling how far that is.

use std::{collections::HashSet, sync::Arc, time::Duration};

use errand_catalogs::changes;
use errand_model::ModelError;
use errand_store::{
    Clock, Error, Result, Spec, Time, Writes, definitions,
    jobs::{Handler, Job, Outcome, Task},
};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Knowledge, KnowledgeSpec, origin::Origin, plan::Plan, source::Source};

const AFTER_FAILURE: Duration = Duration::from_secs(60);
const AFTER_RATE_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "KnowledgeStatus")]
pub struct Status {
    pub name: String,
    /// Null for a source of documents.
    pub catalog: Option<String>,
    /// The embedding model.
    pub model: String,
    pub state: SyncState,
    /// Rows or passages, at the last sync.
    pub items: usize,
    /// Those of them that can be found by meaning. All can be found by their words.
    pub embedded: usize,
    pub error: Option<String>,
    #[schemars(with = "Option<Time>")]
    pub synced_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncState {
    Syncing,
    Ready,
    Failed,
}

/// How the last step of a sync left a space.
#[derive(Default, Serialize, Deserialize)]
struct Report {
    key: i64,
    stamp: i64,
    items: usize,
    embedded: usize,
    error: Option<String>,
}

enum Step {
    Done,
    /// After this pause.
    More(Duration),
    Failed(String),
}

impl Knowledge {
    /// Those that are published.
    pub async fn names(&self) -> Result<Vec<String>> {
        let heads = definitions::list(&mut *self.db.reader().acquire().await?).await?.into_iter();
        let sources = heads.filter(|head| head.key.kind == KnowledgeSpec::KIND && head.published.is_some());
        Ok(sources
            .filter(|head| head.state != definitions::State::Archived)
            .map(|head| head.key.name)
            .collect())
    }

    pub async fn status(&self, name: &str) -> Result<Status> {
        let conn = &mut *self.db.reader().acquire().await?;
        let plan = Plan::load(conn, name, None).await?;
        let query =
            sqlx::query_as("SELECT synced_at, sync FROM knowledge_spaces WHERE space = $1").bind(plan.space);
        let (at, text): (i64, String) = query.fetch_optional(&mut *conn).await?.unwrap_or((0, "null".into()));
        let report: Option<Report> = serde_json::from_str(&text)?;
        let synced_at = report.as_ref().map(|_| Clock::timestamp(at));
        let Report { key, stamp, items, embedded, error } = report.unwrap_or_default();
        let is_current = (key, stamp) == (plan.key, Origin::stamp(conn, &plan).await?);
        let error = error.filter(|_| is_current);
        let state = match error {
            Some(_) => SyncState::Failed,
            None if is_current && embedded == items => SyncState::Ready,
            None => SyncState::Syncing,
        };
        let (name, catalog, model) = (plan.name, plan.spec.catalog, plan.model);
        Ok(Status { name, catalog, model, state, items, embedded, error, synced_at })
    }

    /// Embeds all that is left. `progress` is told how many of how many are embedded.
    pub async fn sync(&self, name: &str, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<()> {
        loop {
            let (source, _) = self.open(name, None).await?;
            match self.step(&source).await? {
                Step::Done => return Ok(()),
                Step::Failed(error) => return Err(Error::Invalid(error)),
                Step::More(pause) => {
                    let (embedded, items) = source.counts().await;
                    progress(embedded, items);
                    tokio::time::sleep(pause).await;
                }
            }
        }
    }

    /// Has everything embedded anew.
    pub async fn rebuild(&self, name: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        KnowledgeSpec::require(&mut tx, name).await?;
        Plan::renew(&mut tx, name).await?;
        changes::wake(&mut tx, KnowledgeSpec::KIND, name, self.db.clock.millis()).await?;
        Ok(tx.commit().await?)
    }

    async fn step(&self, source: &Source) -> Result<Step> {
        let (stamp, step) = match source.refresh().await {
            Err(Error::Invalid(fault) | Error::NotFound(fault)) => {
                (source.stamp().await?, Step::Failed(fault))
            }
            stamp => (stamp?, Self::embed(source).await?),
        };
        let (embedded, items) = source.counts().await;
        let error = if let Step::Failed(error) = &step { Some(error.clone()) } else { None };
        let report = serde_json::to_string(&Report { key: source.plan.key, stamp, items, embedded, error })?;
        let save = sqlx::query(
            "INSERT INTO knowledge_spaces (space, synced_at, sync) VALUES ($1, $2, $3)
             ON CONFLICT (space) DO UPDATE SET synced_at = excluded.synced_at, sync = excluded.sync",
        );
        save.bind(source.plan.space)
            .bind(self.db.clock.millis())
            .bind(report)
            .execute(self.db.writer())
            .await?;
        Ok(step)
    }

    async fn embed(source: &Source) -> Result<Step> {
        Ok(match source.embed_some().await? {
            Ok(false) => Step::Done,
            Ok(true) => Step::More(Duration::ZERO),
            Err(ModelError::RateLimited { retry_after, .. }) => {
                Step::More(retry_after.unwrap_or(AFTER_RATE_LIMIT))
            }
            Err(error) => Step::Failed(source.describe(&error)),
        })
    }

    async fn work(self: Arc<Self>, job: Job) -> Result<Outcome> {
        job.batch.cancel_waiting(&mut *self.db.writer().acquire().await?).await?;
        let step = match self.open(&job.payload, None).await {
            Err(Error::NotFound(_)) => Step::Done,
            opened => self.step(&opened?.0).await?,
        };
        let pause = match step {
            Step::Done => return Ok(Outcome::Done(Writes::default())),
            Step::More(pause) => pause,
            Step::Failed(_) => AFTER_FAILURE,
        };
        let until = Some(self.db.clock.millis().saturating_add(pause.as_millis() as i64));
        Ok(Outcome::Snooze { until, payload: None, writes: Writes::default() })
    }
}

/// Works the jobs that a change to a source, its catalog or its documents enqueues.
pub struct Syncs(pub Arc<Knowledge>);

#[async_trait::async_trait]
impl Handler for Syncs {
    async fn start(self: Arc<Self>, jobs: Vec<Job>) -> Result<Vec<Task>> {
        let mut seen = HashSet::new();
        let task = |job: Job| -> Task {
            if seen.insert(job.batch) {
                Box::pin(self.0.clone().work(job))
            } else {
                Box::pin(async { Ok(Outcome::Done(Writes::default())) })
            }
        };
        Ok(jobs.into_iter().map(task).collect())
    }
}
