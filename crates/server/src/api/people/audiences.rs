//! Who passes a filter. Segments and subscription groups themselves are definitions.

use axum::extract::State;
use errand_access::Scope::PeopleRead;
use errand_filter::Filter;
use errand_people::{Audience, Size};
use errand_store::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ProfileSummary;
use crate::{
    App,
    http::{Json, Result, Routes},
};

const SAMPLE: usize = 10;

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Audiences",
        "Who passes a filter now. `segment = NAME` stands for a segment, and `groups contains NAME` for a \
         subscription group; both are saved as definitions.",
    );
    routes.post_unaudited(
        "/audiences/estimate",
        PeopleRead,
        "Estimate an audience from a sample",
        estimate_audience,
    );
    routes.post_unaudited("/audiences/count", PeopleRead, "Count an audience", count_audience);
    routes.post_unaudited(
        "/audiences/sample",
        PeopleRead,
        "List an audience's ten newest members",
        sample_audience,
    );
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AudienceQuery {
    /// Everyone when absent.
    #[serde(rename = "where")]
    filter: Option<Filter>,
}

impl AudienceQuery {
    async fn compile(&self, app: &App) -> Result<Audience> {
        let Some(filter) = &self.filter else { return Ok(Audience::everyone()) };
        Ok(Audience::compile(&mut *app.db().reader().acquire().await.map_err(Error::from)?, filter).await?)
    }
}

async fn estimate_audience(State(app): State<App>, Json(query): Json<AudienceQuery>) -> Result<Json<Size>> {
    Ok(Json(query.compile(&app).await?.estimate(app.db()).await?))
}

async fn count_audience(State(app): State<App>, Json(query): Json<AudienceQuery>) -> Result<Json<Size>> {
    Ok(Json(query.compile(&app).await?.count(app.db()).await?))
}

#[derive(Serialize, JsonSchema)]
struct AudienceSample {
    people: Vec<ProfileSummary>,
}

async fn sample_audience(
    State(app): State<App>,
    Json(query): Json<AudienceQuery>,
) -> Result<Json<AudienceSample>> {
    let found = app.engine.people.search("", query.filter, None, SAMPLE).await?;
    Ok(Json(AudienceSample { people: found.iter().map(ProfileSummary::from).collect() }))
}
