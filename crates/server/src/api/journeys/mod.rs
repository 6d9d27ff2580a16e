//! Journeys: their figures and experiments. A journey is saved, published and paused as a definition.

mod drafts;
mod entries;

use axum::extract::State;
use errand_access::Scope::{self, DefinitionsRead as Read, DefinitionsWrite as Write};
use errand_definitions::{Document, Stage};
use errand_journeys::{
    ActionSpec, JourneySpec,
    results::{Figures, Outcome, Summary},
};
use errand_store::{Error, Spec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    App,
    guard::{Also, Who},
    http::{ApiError, Json, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Journeys",
        "Who is in a journey, and how it does. A journey is saved and published as a definition.",
    );
    routes.get("/journeys", Read, "List journeys, with how many have entered and converted", list_journeys);
    routes.get("/journeys/{name}", Read, "Read a journey's figures, step by step", get_journey);
    routes.get("/journeys/{name}/experiments/{step}", Read, "Compare an experiment's paths", get_experiment);
    routes.post("/journeys/{name}/experiments/{step}/ship", Write, "Send everyone down one path", ship_path);
    entries::routes(routes);
    drafts::routes(routes);
}

async fn list_journeys(State(app): State<App>, Query(paging): Query<Paging>) -> Result<Json<Page<Summary>>> {
    Ok(Json(paging.slice(app.engine.journeys.summaries().await?, |journey| journey.name.clone())?))
}

async fn get_journey(State(app): State<App>, Path(name): Path<String>) -> Result<Json<Figures>> {
    Ok(Json(app.engine.journeys.figures(&name).await?))
}

#[derive(Deserialize, JsonSchema)]
struct Comparison {
    /// The path to compare with. When absent, the control group, or else the first path.
    baseline: Option<String>,
}

async fn get_experiment(
    State(app): State<App>,
    Path((name, step)): Path<(String, String)>,
    Query(comparison): Query<Comparison>,
) -> Result<Json<Outcome>> {
    Ok(Json(app.engine.journeys.experiment(&name, &step, comparison.baseline.as_deref()).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Shipment {
    path: String,
}

/// Publishes the published version with a winner. A newer draft stays the draft, and gets the winner too.
async fn ship_path(
    State(app): State<App>,
    Who(caller): Who,
    _: Also<{ Scope::PeopleWrite as u8 }>,
    _: Also<{ Scope::RunsStart as u8 }>,
    Path((name, step)): Path<(String, String)>,
    Json(Shipment { path }): Json<Shipment>,
) -> Result<Json<Outcome>> {
    let (key, definitions, journeys) =
        (JourneySpec::key(&name), &app.engine.definitions, &app.engine.journeys);
    if !journeys
        .experiment(&name, &step, None)
        .await?
        .paths
        .iter()
        .any(|it| it.name == path && !it.is_control)
    {
        return Err(ApiError::bad_request(format!("path: the experiment has no path {path:?} to ship")));
    }
    let with_winner = |body: &Value, after| {
        let mut spec = JourneySpec::deserialize(body)?;
        for step in spec.steps.iter_mut().filter(|other| other.id == step) {
            if let ActionSpec::Experiment(experiment) = &mut step.action {
                experiment.winner = Some(path.clone());
            }
        }
        Ok::<_, Error>([Document::new(key.clone(), serde_json::to_value(spec)?, Some(after))])
    };
    let was = definitions.read(&key).await?;
    let published = with_winner(was.published_body.as_ref().unwrap_or(&was.body), was.head.latest)?;
    let shipped = definitions.apply(&published, Stage::Published, caller.author()).await?.commit().await?;
    if was.head.published != Some(was.head.latest) {
        definitions
            .apply(&with_winner(&was.body, shipped[0].version)?, Stage::Draft, caller.author())
            .await?
            .commit()
            .await?;
    }
    Ok(Json(journeys.experiment(&name, &step, None).await?))
}
