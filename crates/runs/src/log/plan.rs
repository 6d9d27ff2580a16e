//! A run with all the runs that it handed work to.

use errand_model::Message;
use errand_store::{Clerk, Clock, Db, Result, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Entry, Event, Recaller, Run, RunId,
    read::{get, head, run_from},
};

/// A run and all the runs that it handed work to.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RunPlan")]
pub struct Plan {
    /// The root first.
    pub runs: Vec<PlannedRun>,
}

#[derive(Serialize, JsonSchema)]
pub struct PlannedRun {
    pub run: Run,
    pub events: Vec<PlanEvent>,
}

/// One thing that happened in a run of a plan.
#[derive(Serialize, JsonSchema)]
pub struct PlanEvent {
    #[schemars(with = "Time")]
    at: Timestamp,
    #[serde(flatten)]
    event: Event<PlanRequest>,
}

/// Only a run's first request has its text. A later one would repeat all the events before it.
#[derive(Serialize, JsonSchema)]
struct PlanRequest {
    model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<Vec<Message>>,
}

/// The whole plan that a run is part of.
pub async fn plan(db: &Db, id: RunId) -> Result<Plan> {
    let root = get(db, id).await?.root.unwrap_or(id);
    let below = sqlx::query("SELECT * FROM runs WHERE root = $1 ORDER BY id").bind(root.0);
    let below = below.fetch_all(db.reader()).await?;
    let all = [get(db, root).await].into_iter().chain(below.iter().map(run_from));
    let all = all.collect::<Result<Vec<_>>>()?;
    let ids: Vec<_> = all.iter().map(|run| run.id).collect();
    let mut runs = Vec::new();
    for (run, parts) in all.into_iter().zip(Recaller(db.clone()).serve(&ids).await?) {
        let entries = super::shared::whole(db, run.id, parts.entries()?).await?;
        runs.push(PlannedRun { run, events: events(db, entries).await? });
    }
    Ok(Plan { runs })
}

async fn events(db: &Db, entries: Vec<Entry>) -> Result<Vec<PlanEvent>> {
    let first = entries.iter().find_map(|entry| match &entry.event {
        Event::Request(sent) => Some(&sent.head),
        _ => None,
    });
    let mut first = match first {
        Some(hash) => Some(head(db, hash).await?),
        None => None,
    };
    let shown = |Entry { at, event }| {
        let event = event.with_request(|sent| -> Result<_> {
            let model = sent.model.clone();
            let whole = first.take().map(|head| sent.whole(&head, &mut Vec::new(), &[]));
            let (instructions, messages) = whole.map(|whole| (whole.instructions, whole.messages)).unzip();
            Ok(PlanRequest { model, instructions, messages })
        })?;
        Ok(PlanEvent { at: Clock::timestamp(at), event })
    };
    entries.into_iter().map(shown).collect()
}
