//! Trying a draft. A trial is an ordinary run, logged and under the agent's limits, but it always calls
//! the model, and needs nothing to be published or even saved.

use errand_store::{Db, Error, Once, Result, Spec, Statement, Writes, definitions, jobs::Worker, params};
use serde_json::{Map, Value};

use super::{Requests, Started};
use crate::{
    Mandate, Runner,
    agent::AgentSpec,
    log::{self, RunId},
};

const KEPT_MILLIS: i64 = 24 * 3_600_000;

static KEEP: Statement = Statement::rows(
    "INSERT INTO tried_drafts (hash, body, expires_at) VALUES {rows}
     ON CONFLICT (hash) DO UPDATE SET expires_at = excluded.expires_at",
);

/// One run of a draft.
pub struct Trial<'a> {
    pub agent: &'a str,
    /// 0 for a draft that is not saved.
    pub version: i64,
    pub spec: AgentSpec,
    pub input: Map<String, Value>,
    pub source: &'a str,
    pub subject: Option<&'a str>,
    pub mandate: Mandate,
}

impl Trial<'_> {
    pub async fn start(self, runner: &Runner, worker: &Worker, once: Once) -> Result<Started> {
        let Self { agent, version, spec, input, source, subject, mandate } = self;
        let assignment = &*runner.trial(agent, version, spec).await?;
        assignment.check_prices()?;
        super::start(
            runner,
            worker,
            Requests { assignment, inputs: &[input], source, subject, fresh: true, once, mandate },
        )
        .await
    }
}

/// Gives a run's input to the latest version of its agent, published or not. Its tools change nothing.
pub async fn replay(
    runner: &Runner,
    worker: &Worker,
    id: RunId,
    mandate: Mandate,
    once: Once,
) -> Result<Started> {
    let run = log::get(&runner.db, id).await?;
    run.check_payload("replayed")?;
    let (key, mut conn) = (AgentSpec::key(&run.agent), runner.db.reader().acquire().await?);
    let head = definitions::head(&mut conn, &key).await?;
    if head.state == definitions::State::Archived {
        return Err(definitions::unknown(&mut conn, &key).await);
    }
    let spec = definitions::version(&mut conn, &key, head.latest).await?.parse()?;
    drop(conn);
    let (input, subject) = (serde_json::from_value(run.input)?, run.subject.as_deref());
    let mandate = Mandate { is_rehearsal: true, ..mandate };
    let trial =
        Trial { agent: &run.agent, version: head.latest, spec, input, source: "replay", subject, mandate };
    trial.start(runner, worker, once).await
}

/// Jobs hold only ids, so the draft waits in a table. Returns its hash.
pub(super) fn keep(writes: &mut Writes, spec: &AgentSpec, now: i64) -> Result<String> {
    let body = serde_json::to_string(spec)?;
    let hash = blake3::hash(body.as_bytes()).to_hex()[..32].to_owned();
    writes.add(&KEEP, params![&*hash, body, now + KEPT_MILLIS]);
    Ok(hash)
}

pub(super) async fn kept(db: &Db, hash: &str) -> Result<AgentSpec> {
    let query = sqlx::query_scalar::<_, String>("SELECT body FROM tried_drafts WHERE hash = $1").bind(hash);
    let body = query.fetch_optional(db.reader()).await?;
    Ok(serde_json::from_str(
        &body.ok_or_else(|| Error::NotFound("the draft waited too long to be tried".into()))?,
    )?)
}
