//! Trying a journey that need not be saved. What shows a person's data needs the right to read it.

use axum::extract::State;
use errand_access::{Scope, account};
use errand_deliveries::Preview;
use errand_journeys::{Estimate, JourneySpec, Sample, Test, TestRun};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    App,
    guard::{Also, Who},
    http::{ApiError, Json, Path, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    use Scope::{DefinitionsWrite as Write, PeopleRead};
    routes.post_unaudited(
        "/journeys/{name}/estimate",
        PeopleRead,
        "Estimate a draft's audience and cost",
        estimate_journey,
    );
    routes.post_unaudited("/journeys/{name}/test", Write, "Walk one person through a draft", test_journey);
    routes.post_unaudited(
        "/journeys/{name}/preview",
        Write,
        "Show a message as one person would get it",
        preview_message,
    );
    routes.post("/journeys/{name}/test-send", Write, "Send a message to your own address", send_test_message);
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JourneyDraft {
    body: JourneySpec,
}

async fn estimate_journey(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(draft): Json<JourneyDraft>,
) -> Result<Json<Estimate>> {
    Ok(Json(app.engine.journeys.estimate(&name, draft.body).await?))
}

async fn test_journey(
    State(app): State<App>,
    _: Also<{ Scope::PeopleRead as u8 }>,
    Path(name): Path<String>,
    Json(test): Json<Test>,
) -> Result<Json<TestRun>> {
    Ok(Json(app.engine.journeys.test(&app.worker, &name, test).await?))
}

async fn preview_message(
    State(app): State<App>,
    _: Also<{ Scope::PeopleRead as u8 }>,
    Path(name): Path<String>,
    Json(sample): Json<Sample>,
) -> Result<Json<Preview>> {
    Ok(Json(app.engine.journeys.preview(&name, &sample).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TestSend {
    sample: Sample,
    /// Your phone number or push token. Email always goes to the address that you sign in with.
    to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct TestSent {
    to: String,
    state: errand_deliveries::State,
    reason: Option<String>,
}

async fn send_test_message(
    State(app): State<App>,
    Who(caller): Who,
    _: Also<{ Scope::PeopleRead as u8 }>,
    _: Also<{ Scope::PeopleWrite as u8 }>,
    Path(name): Path<String>,
    Json(test): Json<TestSend>,
) -> Result<Json<TestSent>> {
    let own = account::me(app.db(), &caller).await?.email;
    let to = test.to.filter(|to| !to.contains('@')).or(own);
    let to =
        to.ok_or_else(|| ApiError::bad_request("a key has no email address; sign in to send a test email"))?;
    let (state, reason) = app.engine.journeys.test_send(&name, &test.sample, &to).await?;
    Ok(Json(TestSent { to, state, reason }))
}
