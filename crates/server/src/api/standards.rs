//! Checking journeys against standards. A standard is saved and published as a definition. Results quote real people's
//! messages, so seeing them takes the right to read people.

use axum::extract::State;
use errand_access::Scope::{self, DefinitionsRead as Read, DefinitionsWrite as Write};
use errand_journeys::JourneySpec;
use errand_standards::{
    Against, Catalogue, Evaluation, EvaluationFilter, Report, StandardSpec, Summary, Waiver,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    App,
    guard::{Also, Audit, Who},
    http::{Created, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

type ReadsPeople = Also<{ Scope::PeopleRead as u8 }>;
type StartsRuns = Also<{ Scope::RunsStart as u8 }>;

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Standards",
        "Checking a journey against the built-in checks and its standards. What shows results also takes the scope \
         people:read, and what has a model judge takes runs:start.",
    );
    routes.get("/standards/checks", Read, "List the exact checks and the ready-made rulesets", list_checks);
    routes.post_unaudited(
        "/standards/preview",
        Write,
        "Try a standard, saved or not, on a journey",
        preview_standard,
    );
    routes.post_unaudited(
        "/journeys/{name}/check",
        Read,
        "Check a journey at once, with no model",
        check_journey,
    );
    routes.post(
        "/journeys/{name}/evaluations",
        Write,
        "Have a model judge what changed, and keep the results",
        evaluate_journey,
    );
    routes.get("/evaluations", Read, "List evaluations, newest first", list_evaluations);
    routes.get("/evaluations/{id}", Read, "Read an evaluation", get_evaluation);
    routes.get("/journeys/{name}/waivers", Read, "List a journey's waivers, lapsed ones too", list_waivers);
    routes.post("/journeys/{name}/waivers", Write, "Waive a Fail or a Warning", waive_result);
    routes.delete("/journeys/{name}/waivers/{key}", Write, "Withdraw a waiver", withdraw_waiver);
}

async fn list_checks() -> Json<Catalogue> {
    Json(Catalogue::default())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StandardPreviewRequest {
    standard: StandardSpec,
    /// Its latest version is checked.
    journey: String,
    /// The place of the only ruleset to try, from 0.
    ruleset: Option<usize>,
}

async fn preview_standard(
    State(app): State<App>,
    _: ReadsPeople,
    _: StartsRuns,
    Json(preview): Json<StandardPreviewRequest>,
) -> Result<Json<Report>> {
    let standards = &app.engine.standards;
    let review =
        standards.review(&preview.journey, None, Against::Draft(preview.standard, preview.ruleset)).await?;
    Ok(Json(standards.examine(&review, Some(&app.worker)).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StandardCheckRequest {
    /// A JourneySpec, which may be half typed. The latest version when absent.
    body: Option<Map<String, Value>>,
}

async fn check_journey(
    State(app): State<App>,
    _: ReadsPeople,
    Path(name): Path<String>,
    Json(check): Json<StandardCheckRequest>,
) -> Result<Json<Report>> {
    let body = match check.body.map(|body| serde_json::from_value(body.into())).transpose() {
        Ok(body) => body,
        Err(fault) => return Ok(Json(Report::unreadable(&fault.to_string()))),
    };
    let standards = &app.engine.standards;
    Ok(Json(standards.examine(&standards.review(&name, body, Against::All).await?, None).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StandardEvaluationRequest {
    /// The latest version when absent.
    body: Option<JourneySpec>,
    /// All that apply when absent.
    standards: Option<Vec<String>>,
}

async fn evaluate_journey(
    State(app): State<App>,
    Who(caller): Who,
    _: ReadsPeople,
    _: StartsRuns,
    Path(name): Path<String>,
    Json(request): Json<StandardEvaluationRequest>,
) -> Result<Created<Evaluation>> {
    let (standards, against) =
        (&app.engine.standards, request.standards.as_deref().map_or(Against::All, Against::Named));
    let review = standards.review(&name, request.body, against).await?;
    Ok(Created(standards.evaluate(&review, Some(&app.worker), caller.author()).await?))
}

async fn list_evaluations(
    State(app): State<App>,
    Query(filter): Query<EvaluationFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Summary>>> {
    let found = app.engine.standards.evaluations(&filter, paging.cursor()?, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found, |summary| summary.id.clone())?))
}

async fn get_evaluation(
    State(app): State<App>,
    _: ReadsPeople,
    Path(id): Path<String>,
) -> Result<Json<Evaluation>> {
    Ok(Json(app.engine.standards.evaluation(&id).await?))
}

async fn list_waivers(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Waiver>>> {
    Ok(Json(paging.slice(app.engine.standards.waivers(&name).await?, |waiver| waiver.key.clone())?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StandardWaiverRequest {
    /// Of the result.
    key: String,
    reason: String,
    /// The journey that has that result. The latest version when absent.
    body: Option<JourneySpec>,
}

async fn waive_result(
    State(app): State<App>,
    Who(caller): Who,
    Path(name): Path<String>,
    Json(request): Json<StandardWaiverRequest>,
) -> Result<(Audit, Created<Waiver>)> {
    let standards = &app.engine.standards;
    let review = standards.review(&name, request.body, Against::All).await?;
    let waiver = standards.waive(&review, &request.key, &request.reason, caller.author()).await?;
    let place = waiver.step.as_ref().map(|step| format!(" at {step}")).unwrap_or_default();
    Ok((Audit::Detail(format!("{}{place}: {}", waiver.rule, waiver.reason)), Created(waiver)))
}

async fn withdraw_waiver(
    State(app): State<App>,
    Path((name, key)): Path<(String, String)>,
) -> Result<NoContent> {
    app.engine.standards.withdraw(&name, &key).await?;
    Ok(NoContent)
}
