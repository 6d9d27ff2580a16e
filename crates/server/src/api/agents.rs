//! Running agents, and trying drafts of them.

use axum::extract::State;
use errand_access::Scope;
use errand_runs::{
    Rehearsal,
    agent::{AgentSpec, AgentTemplate},
    direct::{self, Requests, Trial},
    log::{self, Run},
    usage::{self, AgentSummary},
};
use errand_store::definitions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    App,
    guard::{Who, mandate},
    http::{Accepted, ApiError, Idempotency, Json, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{DefinitionsRead as Read, DefinitionsWrite as Write};
    routes.section("Agents", "Run agents and try drafts. An agent is saved and published as a definition.");
    routes.get("/agents", Read, "List agents, with today's runs and cost", list_agents);
    routes.post_unaudited(
        "/agents/{name}/invoke",
        Scope::RunsStart,
        "Run an agent, and wait for the run",
        invoke_agent,
    );
    // A draft can say anything, so trying one is for those who could publish it.
    routes.post_unaudited("/agents/{name}/preview", Write, "Start a run of an unsaved draft", preview_agent);
    routes.post_unaudited(
        "/agents/{name}/prompt",
        Write,
        "Show what a draft would send, at no cost",
        show_prompt,
    );
    routes.get("/agent-templates", Read, "List agents to start from", list_agent_templates);
    routes.get("/liquid", Read, "List Liquid's tags and filters", get_liquid);
}

#[derive(Deserialize, JsonSchema)]
struct AgentFilter {
    /// Whether archived ones are listed too.
    #[serde(default)]
    archived: bool,
}

async fn list_agents(
    State(app): State<App>,
    Query(filter): Query<AgentFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<AgentSummary>>> {
    let mut agents = usage::overview(app.db()).await?;
    agents.retain(|agent| filter.archived || agent.state != definitions::State::Archived);
    Ok(Json(paging.slice(agents, |agent| agent.name.clone())?))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Invocation {
    #[serde(default)]
    input: Map<String, Value>,
    /// The id of the person whom the run is about.
    subject: Option<String>,
    /// Call the model even if the same request was answered in the last ten minutes.
    #[serde(default)]
    fresh: bool,
}

async fn invoke_agent(
    State(app): State<App>,
    Who(caller): Who,
    Path(name): Path<String>,
    Idempotency(once): Idempotency,
    Json(invocation): Json<Invocation>,
) -> Result<Json<Run>> {
    let (runner, once) = (&app.engine.runner, once.of(&invocation)?);
    let requests = Requests {
        assignment: &*runner.current(&name).await?,
        inputs: std::slice::from_ref(&invocation.input),
        source: "api",
        subject: invocation.subject.as_deref(),
        fresh: invocation.fresh,
        once,
        mandate: mandate(&caller),
    };
    let run = direct::start(runner, &app.worker, requests).await?.wait(runner, &app.worker).await?.pop();
    run.map(Json).ok_or_else(|| ApiError::not_found("the run has been erased"))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AgentDraft {
    body: AgentSpec,
    #[serde(default)]
    input: Map<String, Value>,
}

async fn preview_agent(
    State(app): State<App>,
    Who(caller): Who,
    Path(name): Path<String>,
    Idempotency(once): Idempotency,
    Json(draft): Json<AgentDraft>,
) -> Result<Accepted<Run>> {
    let once = once.of(&draft)?;
    let trial = Trial {
        agent: &name,
        version: 0,
        spec: draft.body,
        input: draft.input,
        source: "preview",
        subject: None,
        mandate: errand_runs::Mandate { is_rehearsal: true, ..mandate(&caller) },
    };
    let started = trial.start(&app.engine.runner, &app.worker, once).await?;
    Ok(Accepted(log::get(app.db(), started.first).await?))
}

async fn show_prompt(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(draft): Json<AgentDraft>,
) -> Result<Json<Rehearsal>> {
    Ok(Json(app.engine.runner.rehearse(&name, draft.body, &draft.input).await?))
}

async fn list_agent_templates() -> Result<Json<Page<AgentTemplate>>> {
    Ok(Json(Page { items: AgentTemplate::all()?, next_cursor: None }))
}

#[derive(Serialize, JsonSchema)]
struct LiquidWords {
    tags: &'static [&'static str],
    filters: Vec<&'static str>,
}

async fn get_liquid() -> Json<LiquidWords> {
    Json(LiquidWords { tags: errand_liquid::TAGS, filters: errand_liquid::filter_names().collect() })
}
