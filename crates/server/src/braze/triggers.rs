//! Starting a journey, as a Canvas or as a campaign.

use axum::extract::State;
use errand_access::Scope;
use errand_journeys::{Recipient, Status, check_context};
use errand_people::{Alias, Priority, ProfileId, Who};
use errand_store::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    audience,
    frame::{Done, Fault, at_most},
    identifier::{Id, Identifier},
    track::attribute_changes,
};
use crate::{
    App,
    http::{ApiError, Created, Json, Result, Routes},
};

const MOST_RECIPIENTS: usize = 50;

type Object = Map<String, Value>;

pub(super) fn routes(routes: &mut Routes) {
    routes.post_unaudited(
        "/canvas/trigger/send",
        Scope::PeopleWrite,
        "Put people into a journey",
        trigger_canvas,
    );
    routes.post_unaudited(
        "/campaigns/trigger/send",
        Scope::PeopleWrite,
        "Put people into a campaign",
        trigger_campaign,
    );
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeCanvasTrigger")]
struct CanvasTrigger {
    /// The journey's `api_id` or name.
    canvas_id: String,
    #[serde(flatten)]
    trigger: Trigger,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeCampaignTrigger")]
struct CampaignTrigger {
    /// The journey's `api_id` or name.
    campaign_id: String,
    /// Errand sends none, so it refuses this rather than send the message without.
    attachments: Option<Vec<Value>>,
    #[serde(flatten)]
    trigger: Trigger,
}

#[derive(Deserialize, JsonSchema)]
struct Trigger {
    #[serde(flatten)]
    context: Context,
    /// With no recipients, this must be true: everyone in the audience enters.
    broadcast: Option<bool>,
    /// Narrows the journey's own audience.
    audience: Option<Object>,
    recipients: Option<Vec<Addressee>>,
}

/// Braze has had three names for it.
#[derive(Deserialize, JsonSchema)]
struct Context {
    context: Option<Object>,
    canvas_entry_properties: Option<Object>,
    trigger_properties: Option<Object>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeRecipient")]
struct Addressee {
    external_user_id: Option<Id>,
    user_alias: Option<Alias>,
    email: Option<String>,
    #[serde(default)]
    prioritization: Vec<Priority>,
    /// Over the request's own.
    #[serde(flatten)]
    context: Context,
    /// They are set first.
    attributes: Option<Object>,
    /// With `false`, someone unknown gets a profile.
    send_to_existing_only: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeDispatch")]
struct Dispatch {
    dispatch_id: String,
    /// Its `errors` say who did not enter, and why.
    #[serde(flatten)]
    done: Done,
    /// Why nobody entered, if the journey is not live.
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
}

impl Context {
    fn over(self, mut shared: Object) -> Object {
        shared.extend(
            [self.trigger_properties, self.canvas_entry_properties, self.context]
                .into_iter()
                .flatten()
                .flatten(),
        );
        shared
    }
}

async fn trigger_canvas(
    State(app): State<App>,
    Json(canvas): Json<CanvasTrigger>,
) -> Result<Created<Dispatch>> {
    dispatch(&app, &canvas.canvas_id, canvas.trigger).await
}

async fn trigger_campaign(
    State(app): State<App>,
    Json(campaign): Json<CampaignTrigger>,
) -> Result<Created<Dispatch>> {
    if campaign.attachments.is_some_and(|attachments| !attachments.is_empty()) {
        return Err(ApiError::bad_request("attachments are not supported; link to the file instead"));
    }
    dispatch(&app, &campaign.campaign_id, campaign.trigger).await
}

async fn dispatch(app: &App, id: &str, trigger: Trigger) -> Result<Created<Dispatch>> {
    let (journeys, context) = (&app.engine.journeys, trigger.context.over(Object::new()));
    let only = trigger.audience.as_ref().map(audience::filter).transpose();
    let only = only.map_err(|fault| ApiError::bad_request(format!("audience: {fault}")))?;
    let (name, status) = journeys.by_api_id(id).await?;
    let mut errors = Vec::new();
    match (trigger.recipients.filter(|all| !all.is_empty()), trigger.broadcast.unwrap_or_default()) {
        (None, true) => journeys.broadcast(&name, context, only).await?,
        (Some(addressees), false) => {
            at_most(MOST_RECIPIENTS, addressees.len(), "recipients")?;
            let (indexes, recipients): (Vec<_>, _) =
                resolve(app, addressees, &context, &mut errors).await?.into_iter().unzip();
            let mut tx = app.db().begin().await?;
            let outcomes = journeys.enter(&mut tx, &name, recipients, only.as_ref()).await?;
            tx.commit().await.map_err(Error::from)?;
            let refusals = indexes.into_iter().zip(outcomes).filter(|_| status == Status::Live);
            errors.extend(refusals.filter_map(|(index, outcome)| Some(fault(index, outcome.err()?))));
        }
        (None, false) => return Err(ApiError::bad_request("give recipients, or set broadcast to true")),
        (Some(_), true) => {
            return Err(ApiError::bad_request("give recipients or set broadcast to true, not both"));
        }
    }
    app.worker.wake();
    errors.sort_by_key(|fault| fault.index);
    Ok(Created(Dispatch {
        dispatch_id: format!("{:032x}", fastrand::u128(..)),
        done: Done { errors, ..Done::default() },
        notice: (status != Status::Live)
            .then(|| format!("the journey {name:?} is {}, so nobody entered", status.as_str())),
    }))
}

fn fault(index: usize, reason: String) -> Fault {
    Fault { reason, input_array: "recipients", index }
}

/// Finds or creates each person and sets their attributes. Returns them with their places in the request.
async fn resolve(
    app: &App,
    addressees: Vec<Addressee>,
    shared: &Object,
    errors: &mut Vec<Fault>,
) -> Result<Vec<(usize, Recipient)>> {
    let mut conn = app.db().reader().acquire().await.map_err(Error::from)?;
    let (mut people, mut changes, mut owners) =
        (Vec::<(Option<ProfileId>, _)>::new(), Vec::new(), Vec::new());
    for (index, addressee) in addressees.into_iter().enumerate() {
        let Addressee { external_user_id, user_alias, email, prioritization, context, attributes, .. } =
            addressee;
        let (external_id, create) =
            (external_user_id.map(String::from), addressee.send_to_existing_only == Some(false));
        let new = match (external_id.clone(), user_alias.clone(), email.clone()) {
            (Some(id), None, None) => Who::External { id, create },
            (None, Some(Alias { name, label }), None) => Who::Alias { name, label, create },
            (None, None, Some(address)) => Who::Email { address, create },
            _ => {
                return Err(ApiError::bad_request(format!(
                    "recipients[{index}]: give one of external_user_id, user_alias and email"
                )));
            }
        };
        let identifier = Identifier {
            external_id: external_id.map(Id::Text),
            user_alias,
            email,
            phone: None,
            prioritization,
        };
        let found = identifier.find(&mut conn).await?;
        let context = context.over(shared.clone());
        check_context(&context)?;
        people.push((found, context));
        if found.is_none() && !create {
            errors.push(fault(index, new.unknown()));
        } else if let Some(attributes) = attributes.or_else(|| found.is_none().then(Object::new)) {
            let (who, mut faults) = (found.map_or(new, Who::Id), Vec::new());
            for change in attribute_changes(attributes, &mut faults) {
                changes.push((who.clone(), change));
                owners.push(index);
            }
            errors.extend(faults.into_iter().map(|reason| fault(index, reason)));
        }
    }
    drop(conn);
    if !changes.is_empty() {
        for (index, outcome) in owners.into_iter().zip(app.engine.people.apply(changes).await?) {
            match outcome {
                Ok(id) => people[index].0 = Some(id),
                Err(reason) => errors.push(fault(index, reason)),
            }
        }
    }
    let recipient = |(index, (profile, context)): (usize, (Option<_>, _))| {
        Some((index, Recipient { profile: profile?, context }))
    };
    Ok(people.into_iter().enumerate().filter_map(recipient).collect())
}
