//! The run log.

use std::time::Duration;

use axum::extract::State;
use errand_access::Scope;
use errand_runs::{
    direct,
    log::{self, Run, RunEvent, RunFilter, RunId, RunQuery},
    quantity::Span,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    App,
    guard::{Who, mandate, require},
    http::{
        Accepted, ApiError, Download, ExportFormat, Idempotency, Json, Page, Paging, Path, Query, Result,
        Routes,
    },
};

const LONGEST_WAIT: Span = Span(Duration::from_secs(120));

pub(super) fn routes(routes: &mut Routes) {
    use Scope::RunsRead as Read;
    routes.section("Runs", "Every execution of an agent, with exactly what was sent and what came back.");
    routes.get("/runs", Read, "List runs, newest first", list_runs);
    routes.get("/runs/export", Read, "Download every run that passes the filters", export_runs);
    routes.get("/runs/{id}", Read, "Read a run, waiting for its end or its question if asked", get_run);
    routes.get("/runs/{id}/events", Read, "List a run's requests, replies and errors", list_run_events);
    routes.get(
        "/runs/{id}/plan",
        Read,
        "Read a run with the runs that it handed work to, and all their events",
        get_run_plan,
    );
    let about = "Start a run of the same input on the agent's latest draft; takes runs:read too";
    routes.post_unaudited("/runs/{id}/replay", Scope::RunsStart, about, replay_run);
}

async fn list_runs(
    State(app): State<App>,
    Query(filter): Query<RunFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Run>>> {
    let query = RunQuery {
        filter,
        batch: None,
        after: paging.cursor()?,
        newest_first: true,
        limit: paging.limit()? + 1,
    };
    Ok(Json(paging.page(log::list(app.db(), &query).await?, Run::place)?))
}

async fn export_runs(
    State(app): State<App>,
    Query(filter): Query<RunFilter>,
    Query(ExportFormat { format }): Query<ExportFormat>,
) -> Result<Download> {
    Download::start("runs", format, async move |out| Ok(log::export(app.db(), filter, format, out).await?))
        .await
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Wait {
    /// Such as `10s`, and at most `2m`. The answer comes as soon as the run has ended or waits for a person.
    wait: Option<String>,
}

impl Wait {
    pub fn time(self) -> Result<Option<Duration>> {
        let time = |text: String| {
            let time = text.parse().ok().map(|Span(time)| time).filter(|time| *time <= LONGEST_WAIT.0);
            time.ok_or_else(|| {
                ApiError::bad_request(format!(
                    "wait: {text:?} is not a time such as 10s, of at most {LONGEST_WAIT}"
                ))
            })
        };
        self.wait.map(time).transpose()
    }
}

async fn get_run(
    State(app): State<App>,
    Path(id): Path<RunId>,
    Query(wait): Query<Wait>,
) -> Result<Json<Run>> {
    if let Some(run) = app.within(wait.time()?, log::settled(app.db(), &app.worker, id)).await? {
        return Ok(Json(run));
    }
    Ok(Json(log::get(app.db(), id).await?))
}

async fn list_run_events(State(app): State<App>, Path(id): Path<RunId>) -> Result<Json<Page<RunEvent>>> {
    log::get(app.db(), id).await?;
    Ok(Json(Page { items: log::events(app.db(), id).await?, next_cursor: None }))
}

async fn get_run_plan(State(app): State<App>, Path(id): Path<RunId>) -> Result<Json<log::Plan>> {
    Ok(Json(log::plan(app.db(), id).await?))
}

async fn replay_run(
    State(app): State<App>,
    Who(caller): Who,
    Path(id): Path<RunId>,
    Idempotency(once): Idempotency,
) -> Result<Accepted<Run>> {
    // The new run shows the old one's input.
    require(&caller, Scope::RunsRead)?;
    let started = direct::replay(&app.engine.runner, &app.worker, id, mandate(&caller), once).await?;
    Ok(Accepted(log::get(app.db(), started.first).await?))
}
