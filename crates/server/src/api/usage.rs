//! What runs have used, and what they may.

use axum::extract::State;
use errand_access::Scope;
use errand_runs::{
    Standing,
    usage::{self, Report, UsageQuery},
};

use crate::{
    App,
    http::{Json, Page, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section("Usage", "Runs, outcomes, latency, tokens, credits and money.");
    routes.get("/usage", Scope::RunsRead, "Read totals over time, by agent or model", get_usage);
    routes.get("/budgets", Scope::RunsRead, "List budgets, with what is spent of each", list_budgets);
}

async fn get_usage(State(app): State<App>, Query(query): Query<UsageQuery>) -> Result<Json<Report>> {
    Ok(Json(usage::report(app.db(), &query).await?))
}

async fn list_budgets(State(app): State<App>) -> Result<Json<Page<Standing>>> {
    Ok(Json(Page { items: usage::budgets(app.db()).await?, next_cursor: None }))
}
