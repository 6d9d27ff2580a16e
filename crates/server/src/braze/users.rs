//! Exporting, deleting, identifying and merging people.

use axum::extract::State;
use errand_access::Scope::{PeopleRead as Read, PeopleWrite as Write};
use errand_people::{Alias, Change, Medium, People, Profile, ProfileId, Total, Who, attributes::STANDARD};
use errand_store::{Conn, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    frame::{Done, Fault, Message, at_most},
    identifier::{Id, Identifier},
};
use crate::{
    App,
    guard::Audit,
    http::{Accepted, ApiError, Created, Json, Result, Routes},
};

const MOST: usize = 50;

pub(super) fn routes(routes: &mut Routes) {
    routes.post_unaudited("/users/export/ids", Read, "Export profiles by identifier", export_users);
    routes.post("/users/delete", Write, "Erase people", delete_users);
    routes.post_unaudited(
        "/users/identify",
        Write,
        "Give external ids to unidentified profiles",
        identify_users,
    );
    routes.post_unaudited(
        "/users/alias/new",
        Write,
        "Add aliases, or profiles that have only one",
        add_aliases,
    );
    routes.post("/users/merge", Write, "Merge profiles", merge_users);
}

fn by_id(id: Id) -> Identifier {
    Identifier { external_id: Some(id), ..Identifier::default() }
}

fn by_alias(alias: Alias) -> Identifier {
    Identifier { user_alias: Some(alias), ..Identifier::default() }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeExport")]
struct Export {
    external_ids: Option<Vec<Id>>,
    user_aliases: Option<Vec<Alias>>,
    braze_id: Option<String>,
    email_address: Option<String>,
    phone: Option<String>,
    /// All when absent.
    fields_to_export: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeExported")]
struct Exported {
    message: Message,
    users: Vec<Map<String, Value>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    invalid_user_ids: Vec<String>,
}

async fn export_users(State(app): State<App>, Json(export): Json<Export>) -> Result<Created<Exported>> {
    let Export { external_ids, user_aliases, braze_id, email_address, phone, fields_to_export } = export;
    let ids = external_ids
        .into_iter()
        .flatten()
        .map(String::from)
        .map(|id| (id.clone(), Who::External { id, create: false }));
    let aliases = user_aliases.into_iter().flatten();
    let aliases =
        aliases.map(|Alias { name, label }| (name.clone(), Who::Alias { name, label, create: false }));
    let own = braze_id.map(|id| (id.clone(), Who::Id(ProfileId::try_from(id).unwrap_or(ProfileId(0)))));
    let named: Vec<_> = ids.chain(aliases).chain(own).collect();
    at_most(MOST, named.len(), "identifiers")?;
    if named.is_empty() && email_address.is_none() && phone.is_none() {
        return Err(ApiError::bad_request(
            "give external_ids, user_aliases, braze_id, email_address or phone",
        ));
    }

    let conn = &mut *app.db().reader().acquire().await.map_err(Error::from)?;
    let (mut found, mut invalid_user_ids) = (Vec::new(), Vec::new());
    for (name, who) in named {
        match People::find(conn, &who).await? {
            Some(id) => found.push(id),
            None => invalid_user_ids.push(name),
        }
    }
    for (medium, address) in [(Medium::Email, email_address), (Medium::Sms, phone)] {
        let Some(address) = address else { continue };
        let sharers = People::at_address(conn, medium, &address).await?;
        invalid_user_ids.extend(sharers.is_empty().then_some(address));
        found.extend(sharers.into_iter().take(MOST));
    }
    let (mut profiles, mut users) = (Profile::load_many(conn, &found).await?, Vec::new());
    let wants =
        |field: &str| fields_to_export.as_ref().is_none_or(|fields| fields.iter().any(|one| one == field));
    for profile in found.iter().filter_map(|id| profiles.remove(id)).collect::<Vec<_>>() {
        let mut user = exported(conn, &profile).await?;
        user.retain(|field, value| wants(field) && ![json!(null), json!([]), json!({})].contains(value));
        users.push(user);
    }
    Ok(Created(Exported { message: Message::Success, users, invalid_user_ids }))
}

async fn exported(conn: &mut Conn, profile: &Profile) -> Result<Map<String, Value>> {
    let (bought, mut events) =
        (People::purchases(conn, profile.id).await?, People::totals(conn, profile.id).await?);
    events.retain(|total| !errand_people::OWN_EVENTS.contains(&total.name.as_str()));
    let summary = |total: &Total| json!({"name": total.name, "first": total.first, "last": total.last, "count": total.count});
    let tokens = profile
        .push_tokens()
        .iter()
        .map(|held| json!({"app": held.app_id, "token": held.token, "device_id": held.device_id}));
    let others = [
        ("external_id", json!(profile.external_id)),
        ("braze_id", json!(profile.id)),
        ("created_at", json!(profile.created_at)),
        ("random_bucket", json!(profile.random_bucket())),
        ("user_aliases", json!(profile.aliases())),
        ("email_subscribe", json!(profile.standing(Medium::Email))),
        ("push_subscribe", json!(profile.standing(Medium::Push))),
        ("push_tokens", tokens.collect()),
        ("custom_attributes", profile.custom_attributes().into()),
        ("custom_events", events.iter().map(summary).collect()),
        ("purchases", bought.iter().map(summary).collect()),
        (
            "total_revenue",
            json!((bought.iter().map(|total| total.revenue).sum::<f64>() * 1e3).round() / 1e3 + 0.0),
        ),
    ];
    let standard = STANDARD.map(|(name, _)| (name, json!(profile.attributes.get(name))));
    Ok(others.into_iter().chain(standard).map(|(name, value)| (name.to_owned(), value)).collect())
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeDelete")]
struct Delete {
    external_ids: Option<Vec<Id>>,
    user_aliases: Option<Vec<Alias>>,
    braze_ids: Option<Vec<String>>,
    email_addresses: Option<Vec<Identifier>>,
    phone_numbers: Option<Vec<Identifier>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeDeleted")]
struct Deleted {
    message: Message,
    /// How many people were found and erased.
    deleted: usize,
}

async fn delete_users(
    State(app): State<App>,
    Json(delete): Json<Delete>,
) -> Result<(Audit, Created<Deleted>)> {
    let Delete { external_ids, user_aliases, braze_ids, email_addresses, phone_numbers } = delete;
    let names: Vec<String> = external_ids.into_iter().flatten().map(Into::into).collect();
    let named: Vec<_> = (user_aliases.into_iter().flatten().map(by_alias))
        .chain([email_addresses, phone_numbers].into_iter().flatten().flatten())
        .collect();
    let own = braze_ids.unwrap_or_default();
    at_most(MOST, names.len() + named.len() + own.len(), "identifiers")?;
    if names.is_empty() && named.is_empty() && own.is_empty() {
        return Err(ApiError::bad_request(
            "give external_ids, user_aliases, braze_ids, email_addresses or phone_numbers",
        ));
    }
    let mut ids: Vec<_> = own.into_iter().filter_map(|id| ProfileId::try_from(id).ok()).collect();
    for identifier in named {
        ids.extend(find(&app, identifier).await?);
    }
    // A run or a conversation can name someone who has no profile.
    let mut strangers = Vec::new();
    for name in names {
        match find(&app, by_id(Id::Text(name.clone()))).await? {
            Some(id) => ids.push(id),
            None => {
                strangers.extend(Some(name).filter(|name| !name.trim().is_empty() && !name.contains('\0')))
            }
        }
    }
    let deleted = app.engine.people.erase_with(&ids, &strangers).await?;
    Ok((Audit::Detail(format!("{deleted} erased")), Created(Deleted { message: Message::Success, deleted })))
}

async fn find(app: &App, identifier: Identifier) -> Result<Option<ProfileId>> {
    Ok(identifier.find(&mut *app.db().reader().acquire().await.map_err(Error::from)?).await?)
}

/// In each object, `external_id` is the id to give, and the rest says to whom.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeIdentify")]
struct Identify {
    aliases_to_identify: Option<Vec<Identifier>>,
    emails_to_identify: Option<Vec<Identifier>>,
    phone_numbers_to_identify: Option<Vec<Identifier>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeAliased")]
struct Aliased {
    message: Message,
    aliases_processed: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Fault>,
}

impl Aliased {
    fn of(outcomes: Vec<(&'static str, usize, Result<(), String>)>) -> Self {
        let count = outcomes.len();
        let faults = outcomes.into_iter().filter_map(|(input_array, index, outcome)| {
            Some(Fault { reason: outcome.err()?, input_array, index })
        });
        let errors: Vec<_> = faults.collect();
        Self { message: Message::Success, aliases_processed: count - errors.len(), errors }
    }
}

const NOBODY: &str = "it names nobody, or more than one person";

async fn identify_users(State(app): State<App>, Json(identify): Json<Identify>) -> Result<Created<Aliased>> {
    let arrays = [
        ("aliases_to_identify", identify.aliases_to_identify.unwrap_or_default()),
        ("emails_to_identify", identify.emails_to_identify.unwrap_or_default()),
        ("phone_numbers_to_identify", identify.phone_numbers_to_identify.unwrap_or_default()),
    ];
    at_most(MOST, arrays.iter().map(|(_, objects)| objects.len()).sum(), "objects")?;
    let mut outcomes = Vec::new();
    for (array, objects) in arrays {
        for (index, mut object) in objects.into_iter().enumerate() {
            let outcome = match (object.external_id.take(), find(&app, object).await?) {
                (Some(id), Some(profile)) => app.engine.people.identify(profile, id.into()).await?,
                (None, _) => Err("give external_id".into()),
                (_, None) => Err(NOBODY.into()),
            };
            outcomes.push((array, index, outcome));
        }
    }
    app.worker.wake();
    Ok(Created(Aliased::of(outcomes)))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeNewAliases")]
struct NewAliases {
    user_aliases: Vec<NewAlias>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct NewAlias {
    /// Without it, the alias gets a profile of its own.
    external_id: Option<Id>,
    alias_name: String,
    alias_label: String,
}

async fn add_aliases(State(app): State<App>, Json(new): Json<NewAliases>) -> Result<Created<Aliased>> {
    at_most(MOST, new.user_aliases.len(), "aliases")?;
    let change = |NewAlias { external_id, alias_name: name, alias_label: label }| {
        let alias = Alias { name: name.clone(), label: label.clone() };
        let who = external_id.map_or(Who::Alias { name, label, create: true }, |id| Who::External {
            id: id.into(),
            create: false,
        });
        (who, Change::Alias(alias))
    };
    let outcomes = app.engine.people.apply(new.user_aliases.into_iter().map(change).collect()).await?;
    app.worker.wake();
    let outcomes =
        outcomes.into_iter().enumerate().map(|(index, outcome)| ("user_aliases", index, outcome.map(drop)));
    Ok(Created(Aliased::of(outcomes.collect())))
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeMerges")]
struct Merges {
    merge_updates: Vec<Merge>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct Merge {
    identifier_to_merge: Identifier,
    identifier_to_keep: Identifier,
}

async fn merge_users(State(app): State<App>, Json(merges): Json<Merges>) -> Result<Accepted<Done>> {
    at_most(MOST, merges.merge_updates.len(), "merges")?;
    let mut errors = Vec::new();
    for (index, merge) in merges.merge_updates.into_iter().enumerate() {
        match (find(&app, merge.identifier_to_merge).await?, find(&app, merge.identifier_to_keep).await?) {
            (Some(from), Some(into)) => app.engine.people.merge(from, into).await?,
            _ => errors.push(Fault { reason: NOBODY.into(), input_array: "merge_updates", index }),
        }
    }
    app.worker.wake();
    Ok(Accepted(Done { message: Message::Success, errors }))
}
