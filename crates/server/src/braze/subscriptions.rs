//! Joining and leaving subscription groups.

use axum::extract::State;
use errand_access::Scope;
use errand_people::{Change, Groups, Medium, People, Subscription, Topic, Who};
use errand_store::Error;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    frame::{Done, Fault, Message, at_most},
    identifier::Id,
};
use crate::{
    App,
    http::{ApiError, Created, Json, Result, Routes},
};

const MOST: usize = 50;

pub(super) fn routes(routes: &mut Routes) {
    let summary = "Put people in a subscription group, or take them out";
    routes.post_unaudited("/subscription/status/set", Scope::PeopleWrite, summary, set_subscription_status);
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or a list of texts")]
#[schemars(inline)]
enum Several {
    One(Id),
    Many(Vec<Id>),
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeSubscriptionStatus")]
struct Status {
    /// The group's `api_id` or name.
    subscription_group_id: String,
    subscription_state: Subscription,
    external_id: Option<Several>,
    /// Everyone who has the address. With `external_id`, it is not used.
    email: Option<Several>,
    phone: Option<Several>,
    /// Errand sends no confirmation, so it refuses this rather than subscribe people who have not confirmed.
    use_double_opt_in_logic: Option<bool>,
}

async fn set_subscription_status(
    State(app): State<App>,
    Json(status): Json<Status>,
) -> Result<Created<Done>> {
    let subscribed = status.subscription_state.is_yes();
    if subscribed && status.use_double_opt_in_logic == Some(true) {
        return Err(ApiError::bad_request(
            "use_double_opt_in_logic is not supported; ask for the confirmation first",
        ));
    }
    let (input_array, medium, named) = match (status.external_id, status.email, status.phone) {
        (_, Some(_), Some(_)) => return Err(ApiError::bad_request("give email or phone, not both")),
        (Some(ids), ..) => ("external_id", None, ids),
        (None, Some(emails), None) => ("email", Some(Medium::Email), emails),
        (None, None, Some(phones)) => ("phone", Some(Medium::Sms), phones),
        (None, None, None) => return Err(ApiError::bad_request("give external_id, email or phone")),
    };
    let named = match named {
        Several::One(one) => vec![one],
        Several::Many(many) => many,
    };
    at_most(MOST, named.len(), "people")?;

    let mut conn = app.db().reader().acquire().await.map_err(Error::from)?;
    let Topic { medium: on, group } =
        Groups::load(&mut conn).await?.topic(&status.subscription_group_id).map_err(ApiError::bad_request)?;
    let change = Change::Consent { medium: on, group, subscribed, how: "API".into() };
    let (mut changes, mut indexes) = (Vec::new(), Vec::new());
    for (index, text) in named.into_iter().map(String::from).enumerate() {
        let mut people = Vec::new();
        if let Some(medium) = medium {
            people.extend(People::at_address(&mut conn, medium, &text).await?.into_iter().map(Who::Id));
        }
        // Someone unknown gets a profile, so that their choice is there when the rest arrives.
        people.extend(people.is_empty().then_some(match medium {
            None => Who::External { id: text, create: true },
            Some(Medium::Email) => Who::Email { address: text, create: true },
            Some(_) => Who::Phone { number: text, create: true },
        }));
        indexes.extend(people.iter().map(|_| index));
        changes.extend(people.into_iter().map(|who| (who, change.clone())));
    }
    drop(conn);
    let outcomes = app.engine.people.apply(changes).await?.into_iter().zip(indexes);
    app.worker.wake();
    let errors =
        outcomes.filter_map(|(outcome, index)| Some(Fault { reason: outcome.err()?, input_array, index }));
    Ok(Created(Done { message: Message::Success, errors: errors.collect() }))
}
