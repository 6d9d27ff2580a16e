//! `/users/track`: attributes, events and purchases.

use axum::extract::State;
use errand_access::Scope;
use errand_people::{Change, Purchase, Who, attributes};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    frame::{Fault, Message, at_most},
    identifier::{Id, take_who},
};
use crate::{
    App,
    http::{ApiError, Created, Json, Result, Routes},
};

const MOST_OBJECTS: usize = 10_000;
const ARRAYS: [&str; 3] = ["attributes", "events", "purchases"];

pub(super) fn routes(routes: &mut Routes) {
    routes.post_unaudited(
        "/users/track",
        Scope::PeopleWrite,
        "Record attributes, events and purchases",
        track_users,
    );
}

type Object = Map<String, Value>;

/// Each object names its person by `external_id`, `user_alias`, `braze_id`, `email` or `phone`.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeTrack")]
struct Track {
    attributes: Option<Vec<Object>>,
    /// Each with `name`, and perhaps `time` and `properties`.
    events: Option<Vec<Object>>,
    /// Each with `product_id`, `currency` and `price`, and perhaps `quantity`, `time` and `properties`.
    purchases: Option<Vec<Object>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeTracked")]
struct Tracked {
    message: Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes_processed: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events_processed: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    purchases_processed: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Fault>,
}

/// Where a change came from.
struct Origin {
    array: usize,
    index: usize,
    /// Whether it stands for its object in the count.
    is_main: bool,
    /// The refusal that the caller asked for, with `_update_existing_only`.
    expected: Option<String>,
}

async fn track_users(State(app): State<App>, Json(track): Json<Track>) -> Result<Created<Tracked>> {
    let arrays = [track.attributes, track.events, track.purchases];
    at_most(MOST_OBJECTS, arrays.iter().flatten().map(Vec::len).sum(), "objects")?;
    let mut processed = arrays.each_ref().map(|array| array.as_ref().map(|_| 0));
    if processed == [None; 3] {
        return Err(ApiError::bad_request("give attributes, events or purchases"));
    }
    let (mut changes, mut origins, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for (array, objects) in arrays.into_iter().enumerate() {
        for (index, object) in objects.into_iter().flatten().enumerate() {
            let only_existing = object.get("_update_existing_only") == Some(&Value::Bool(true));
            let mut faults = Vec::new();
            match read(array, object, &mut faults) {
                Ok((who, parts)) => {
                    for (part, change) in parts.into_iter().enumerate() {
                        origins.push(Origin {
                            array,
                            index,
                            is_main: part == 0,
                            expected: only_existing.then(|| who.unknown()),
                        });
                        changes.push((who.clone(), change));
                    }
                }
                Err(reason) => faults.push(reason),
            }
            errors.extend(faults.into_iter().map(|reason| Fault {
                reason,
                input_array: ARRAYS[array],
                index,
            }));
        }
    }

    for (outcome, origin) in app.engine.people.apply(changes).await?.into_iter().zip(origins) {
        let Origin { array, index, is_main, expected } = origin;
        match outcome.err().filter(|reason| Some(reason) != expected.as_ref()) {
            Some(reason) => errors.push(Fault { reason, input_array: ARRAYS[array], index }),
            None => processed[array].iter_mut().for_each(|count| *count += usize::from(is_main)),
        }
    }
    app.worker.wake();
    errors.sort_by_key(|fault| (fault.input_array, fault.index));
    let [attributes_processed, events_processed, purchases_processed] = processed;
    Ok(Created(Tracked {
        message: Message::Success,
        attributes_processed,
        events_processed,
        purchases_processed,
        errors,
    }))
}

/// `faults` gets those that cost only one value.
fn read(array: usize, mut object: Object, faults: &mut Vec<String>) -> Result<(Who, Vec<Change>), String> {
    let who = take_who(&mut object)?;
    let changes = match ARRAYS[array] {
        "attributes" => attribute_changes(object, faults),
        "events" => {
            let Event { name, time, properties } = parse(object)?;
            vec![Change::Event { name, properties: properties.unwrap_or_default(), at: moment(time)? }]
        }
        _ => {
            let Bought { product_id, currency, price, quantity, time, properties } = parse(object)?;
            vec![Change::Purchase(Purchase {
                product_id: product_id.into(),
                currency,
                price,
                quantity: quantity.unwrap_or(1),
                properties: properties.unwrap_or_default(),
                at: moment(time)?,
            })]
        }
    };
    Ok((who, changes))
}

/// As in Braze, one bad value does not cost the others. Above all it must not cost an opt-out, so consent
/// goes in changes of its own.
pub(super) fn attribute_changes(mut object: Object, faults: &mut Vec<String>) -> Vec<Change> {
    object.shift_remove("push_token_import");
    faults.extend(attributes::sift(&mut object, None));
    let opt_outs: Object = object
        .iter()
        .filter(|(name, value)| name.ends_with("_subscribe") && *value == "unsubscribed")
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    let groups = match object.shift_remove("subscription_groups") {
        Some(Value::Array(groups)) => groups,
        other => other.into_iter().filter(|other| !other.is_null()).collect(),
    };
    let groups = groups
        .into_iter()
        .map(|group| Object::from_iter([("subscription_groups".to_owned(), vec![group].into())]));
    [object]
        .into_iter()
        .chain((!opt_outs.is_empty()).then_some(opt_outs))
        .chain(groups)
        .map(Change::Attributes)
        .collect()
}

#[derive(Deserialize)]
struct Event {
    name: String,
    time: Option<String>,
    properties: Option<Object>,
}

#[derive(Deserialize)]
struct Bought {
    product_id: Id,
    currency: String,
    price: f64,
    quantity: Option<u32>,
    time: Option<String>,
    properties: Option<Object>,
}

fn parse<T: serde::de::DeserializeOwned>(object: Object) -> Result<T, String> {
    T::deserialize(Value::Object(object)).map_err(|fault| fault.to_string())
}

/// ISO 8601, in UTC unless it says otherwise. Braze also puts a colon before the milliseconds.
fn moment(time: Option<String>) -> Result<Option<Timestamp>, String> {
    let Some(mut text) = time else { return Ok(None) };
    if text.as_bytes().get(19) == Some(&b':') {
        text.replace_range(19..20, ".");
    }
    let parsed =
        text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok());
    let parsed = parsed.filter(|time| *time >= Timestamp::UNIX_EPOCH);
    parsed.map(Some).ok_or_else(|| {
        format!("time: {:?} is not a time such as 2027-01-31T09:00:00Z", attributes::excerpt(&text))
    })
}
