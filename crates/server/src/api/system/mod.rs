//! What an operator watches: nodes, queues, providers, and the jobs that were set aside.

mod metrics;
mod readiness;

use axum::extract::State;
use errand_access::Scope;
use errand_runs::usage::{self, ProviderHealth};
use errand_store::{
    Db, Node,
    jobs::{Backlog, SetAside},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    App,
    guard::Audit,
    http::{Access, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("System", "Nodes, queues, providers' health, and jobs that were set aside.");
    routes.get(
        "/system",
        Scope::SystemRead,
        "Read the nodes, the queues and the providers' health",
        get_system,
    );
    // An error may quote data, as a run's may.
    routes.get("/system/jobs", Scope::RunsRead, "List the jobs that were set aside", list_set_aside_jobs);
    routes.post("/system/jobs/retry", Scope::SettingsWrite, "Retry every job that was set aside", retry_jobs);
    routes.post("/system/jobs/{id}/retry", Scope::SettingsWrite, "Retry a job that was set aside", retry_job);
}

/// Those that every node serves, at the root, whatever its role.
pub(super) fn probes(routes: &mut Routes) {
    routes.get("/readyz", Access::Anyone, "Check that this node can do its work", readiness::get_readiness);
    routes.get(
        "/metrics",
        Scope::SystemRead,
        "Read metrics in Prometheus's text format",
        metrics::get_metrics,
    );
}

/// The same from every node.
#[derive(Serialize, JsonSchema)]
struct System {
    nodes: Vec<Node>,
    jobs: Backlog,
    providers: Vec<Provider>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ProviderHealth")]
struct Provider {
    #[serde(flatten)]
    health: ProviderHealth,
    /// What is wrong, and what to do.
    summary: String,
}

impl System {
    async fn read(db: &Db) -> Result<Self> {
        let providers = usage::providers(db).await?.into_iter();
        let providers = providers.map(|health| Provider { summary: health.summary(), health }).collect();
        Ok(Self { nodes: Node::all(db).await?, jobs: Backlog::read(db).await?, providers })
    }
}

async fn get_system(State(app): State<App>) -> Result<Json<System>> {
    System::read(app.db()).await.map(Json)
}

async fn list_set_aside_jobs(
    State(app): State<App>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<SetAside>>> {
    let jobs = SetAside::list(app.db(), paging.cursor()?.unwrap_or(0), paging.limit()? + 1).await?;
    paging.page(jobs, |job| job.id).map(Json)
}

async fn retry_job(State(app): State<App>, Path(id): Path<i64>) -> Result<NoContent> {
    SetAside::retry(app.db(), id).await?;
    Ok(app.working_on(NoContent))
}

#[derive(Serialize, JsonSchema)]
struct RetriedJobs {
    retried: u64,
}

async fn retry_jobs(State(app): State<App>) -> Result<(Audit, Json<RetriedJobs>)> {
    let retried = app.working_on(SetAside::retry_all(app.db()).await?);
    Ok((Audit::Detail(format!("{retried} jobs")), Json(RetriedJobs { retried })))
}
