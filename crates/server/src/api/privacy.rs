//! Retention, and exporting and erasing a person.

use axum::extract::State;
use errand_access::Scope;
use errand_people::{People, ProfileId};
use errand_privacy::{Dossier, Person, retention};
use errand_runs::RetentionDays;
use errand_store::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    App,
    guard::Also,
    http::{ApiError, Json, NoContent, Path, Result, Routes},
};

type ReadsRuns = Also<{ Scope::RunsRead as u8 }>;
type ReadsChats = Also<{ Scope::InboxRead as u8 }>;
type ReadsCases = Also<{ Scope::DefinitionsRead as u8 }>;

pub(super) fn routes(routes: &mut Routes) {
    routes.section("Privacy", "How long data is kept, and all that is kept about one person.");
    let about = "Count what some retention periods would remove";
    routes.post_unaudited("/retention/estimate", Scope::SettingsWrite, about, estimate_retention);
    // These are POSTs, so that the audit log has each export, and no address has an external id.
    let about = "Export a person; takes runs:read, inbox:read and definitions:read too";
    routes.post("/profiles/{id}/export", Scope::PeopleRead, about, export_profile);
    let about = "Export a person by external id; takes runs:read, inbox:read and definitions:read too";
    routes.post("/people/export", Scope::PeopleRead, about, export_person);
    routes.post("/people/erase", Scope::PeopleWrite, "Erase a person by external id", erase_person);
}

async fn estimate_retention(
    State(app): State<App>,
    Json(periods): Json<RetentionDays>,
) -> Result<Json<retention::Estimate>> {
    Ok(Json(retention::estimate(app.db(), periods).await?))
}

/// Someone who may have no profile, and be named only as a run's `subject` or a conversation's `user`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NamedPerson")]
struct Named {
    external_id: String,
}

impl Named {
    async fn find(self, app: &App) -> Result<Person> {
        if self.external_id.trim().is_empty() || self.external_id.contains('\0') {
            return Err(ApiError::invalid("external_id: give some text, with no NUL"));
        }
        let who = errand_people::Who::External { id: self.external_id.clone(), create: false };
        let found = People::find(&mut *app.db().reader().acquire().await.map_err(Error::from)?, &who).await?;
        Ok(found.map_or(Person::Stranger(self.external_id), Person::Profile))
    }
}

async fn export_profile(
    State(app): State<App>,
    _: ReadsRuns,
    _: ReadsChats,
    _: ReadsCases,
    Path(id): Path<ProfileId>,
) -> Result<Json<Dossier>> {
    Ok(Json(app.engine.sources().export(&Person::Profile(id)).await?))
}

async fn export_person(
    State(app): State<App>,
    _: ReadsRuns,
    _: ReadsChats,
    _: ReadsCases,
    Json(named): Json<Named>,
) -> Result<Json<Dossier>> {
    Ok(Json(app.engine.sources().export(&named.find(&app).await?).await?))
}

async fn erase_person(State(app): State<App>, Json(named): Json<Named>) -> Result<NoContent> {
    match named.find(&app).await? {
        Person::Profile(id) => app.engine.people.erase(&[id]).await?,
        Person::Stranger(name) => app.engine.people.erase_with(&[], &[name]).await?,
    };
    Ok(NoContent)
}
