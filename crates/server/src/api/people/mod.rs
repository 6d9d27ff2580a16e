//! Profiles: finding, reading, changing and erasing them.

mod audiences;
mod imports;

use std::{num::ParseIntError, str::FromStr};

use axum::extract::State;
use errand_access::Scope::{PeopleRead as Read, PeopleWrite as Write};
use errand_filter::Filter;
use errand_people::{
    Activity, Alias, Change, Choice, Groups, Medium, People, Profile, ProfileFields, ProfileId, Topic, Total,
};
use errand_store::{Error, Time};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    App,
    guard::Who,
    http::{ApiError, Created, Json, NoContent, Page, Paging, Path, Query, Result, Routes},
};

pub(super) fn routes(routes: &mut Routes) {
    routes.section(
        "Profiles",
        "People, what they did and what they agreed to. `/users/track` adds them in bulk.",
    );
    routes.get("/profiles", Read, "List or search profiles, newest first", list_profiles);
    routes.post("/profiles", Write, "Add a profile", add_profile);
    routes.get("/profiles/{id}", Read, "Read a profile", get_profile);
    routes.patch("/profiles/{id}", Write, "Change a profile's attributes", change_profile);
    routes.delete("/profiles/{id}", Write, "Erase a person", delete_profile);
    routes.put("/profiles/{id}/consent", Write, "Record a person's consent", set_consent);
    routes.get("/profiles/{id}/timeline", Read, "List what a person did, newest first", list_activity);
    routes.get(
        "/profile-fields",
        Read,
        "List the custom attributes and events seen so far",
        list_profile_fields,
    );
    audiences::routes(routes);
    imports::routes(routes);
}

#[derive(Serialize, JsonSchema)]
struct ProfileSummary {
    id: ProfileId,
    /// Their name, or failing that an address or an id.
    label: String,
    external_id: Option<String>,
    email: Option<String>,
    phone: Option<String>,
    /// The media on which they have an address and consent.
    reachable: Vec<Medium>,
    #[schemars(with = "Time")]
    created_at: Timestamp,
    #[schemars(with = "Time")]
    updated_at: Timestamp,
}

impl From<&Profile> for ProfileSummary {
    fn from(profile: &Profile) -> Self {
        Self {
            id: profile.id,
            label: profile.label(),
            external_id: profile.external_id.clone(),
            email: profile.text("email").map(str::to_owned),
            phone: profile.text("phone").map(str::to_owned),
            reachable: profile.reachable().collect(),
            created_at: profile.created_at,
            updated_at: profile.updated_at,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Profile")]
struct ProfileView {
    #[serde(flatten)]
    summary: ProfileSummary,
    /// Standard and custom ones.
    attributes: Map<String, Value>,
    /// What they last said on each medium and group.
    consent: Vec<Choice>,
    aliases: Vec<Alias>,
    /// How many push tokens they have.
    devices: usize,
    events: Vec<Total>,
    segments: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// A whole external id, email address or phone number; or words from those and from the name.
    #[serde(default)]
    search: String,
    /// A filter, such as `segment = regulars`.
    #[serde(rename = "where")]
    #[schemars(with = "Option<String>")]
    filter: Option<Filter>,
}

async fn list_profiles(
    State(app): State<App>,
    Query(Search { search, filter }): Query<Search>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ProfileSummary>>> {
    let before = paging.cursor()?.map(ProfileId);
    let found = app.engine.people.search(&search, filter, before, paging.limit()? + 1).await?;
    Ok(Json(paging.page(found.iter().map(ProfileSummary::from).collect(), |profile| profile.id)?))
}

async fn get_profile(State(app): State<App>, Path(id): Path<ProfileId>) -> Result<Json<ProfileView>> {
    Ok(Json(view(&app, id).await?))
}

async fn view(app: &App, id: ProfileId) -> errand_store::Result<ProfileView> {
    let conn = &mut *app.db().reader().acquire().await?;
    let profile = Profile::load(conn, id).await?;
    Ok(ProfileView {
        summary: (&profile).into(),
        consent: profile.choices().to_vec(),
        aliases: profile.aliases().to_vec(),
        devices: profile.push_tokens().len(),
        events: People::totals(conn, id).await?,
        segments: app.engine.people.segments_of(conn, &profile).await?,
        attributes: profile.attributes,
    })
}

async fn apply(app: &App, who: errand_people::Who, change: Change) -> Result<Json<ProfileView>> {
    let unknown = who.unknown();
    let outcome = app.engine.people.apply(vec![(who, change)]).await?.remove(0);
    let id = outcome.map_err(|fault| {
        if fault == unknown { ApiError::not_found(fault) } else { ApiError::invalid(fault) }
    })?;
    app.worker.wake();
    Ok(Json(view(app, id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewProfile {
    external_id: String,
    #[serde(default)]
    attributes: Map<String, Value>,
}

async fn add_profile(State(app): State<App>, Json(new): Json<NewProfile>) -> Result<Created<ProfileView>> {
    let who = errand_people::Who::External { id: new.external_id, create: true };
    let holder = People::find(&mut *app.db().reader().acquire().await.map_err(Error::from)?, &who).await?;
    if let Some(id) = holder {
        return Err(Error::Conflict(format!("the profile {id} already has {who}")).into());
    }
    Ok(Created(apply(&app, who, Change::Attributes(new.attributes)).await?.0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProfileChange {
    /// Those to set. Null removes one.
    attributes: Map<String, Value>,
}

async fn change_profile(
    State(app): State<App>,
    Path(id): Path<ProfileId>,
    Json(change): Json<ProfileChange>,
) -> Result<Json<ProfileView>> {
    apply(&app, errand_people::Who::Id(id), Change::Attributes(change.attributes)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ConsentChange {
    medium: Medium,
    /// A subscription group on that medium; the whole medium when absent.
    group: Option<String>,
    subscribed: bool,
}

async fn set_consent(
    State(app): State<App>,
    Who(caller): Who,
    Path(id): Path<ProfileId>,
    Json(ConsentChange { medium, mut group, subscribed }): Json<ConsentChange>,
) -> Result<Json<ProfileView>> {
    if let Some(name) = group {
        let groups = Groups::load(&mut *app.db().reader().acquire().await.map_err(Error::from)?).await?;
        let Topic { medium: own, group: found } = groups.topic(&name).map_err(ApiError::invalid)?;
        if own != medium {
            return Err(ApiError::invalid(format!("the group {name} is for {own}")));
        }
        group = found;
    }
    let how = format!("recorded by {}", caller.author());
    apply(&app, errand_people::Who::Id(id), Change::Consent { medium, group, subscribed, how }).await
}

async fn delete_profile(State(app): State<App>, Path(id): Path<ProfileId>) -> Result<NoContent> {
    match app.engine.people.erase(&[id]).await? {
        0 => Err(ApiError::not_found(errand_people::Who::Id(id).unknown())),
        _ => Ok(NoContent),
    }
}

async fn list_activity(
    State(app): State<App>,
    Path(id): Path<ProfileId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Activity>>> {
    let conn = &mut *app.db().reader().acquire().await.map_err(Error::from)?;
    Profile::load(conn, id).await?;
    let before = paging.cursor()?.map(|Moment(at, id)| (at, id));
    let entries = People::timeline(conn, id, before, paging.limit()? + 1).await?;
    Ok(Json(paging.page(entries, |entry| format!("{}_{}", entry.at.as_millisecond(), entry.id))?))
}

/// The time and the id of an entry in a timeline.
struct Moment(i64, i64);

impl FromStr for Moment {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (at, id) = text.split_once('_').unwrap_or_default();
        Ok(Self(at.parse()?, id.parse()?))
    }
}

async fn list_profile_fields(State(app): State<App>) -> Result<Json<ProfileFields>> {
    Ok(Json(People::fields(&mut *app.db().reader().acquire().await.map_err(Error::from)?).await?))
}
