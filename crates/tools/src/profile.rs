//! Reading and changing the person whom a run is about. No argument can name anyone else.

use std::sync::Arc;

use errand_people::{Change, Profile, ProfileId, Who, attributes};
use errand_runs::{
    causes,
    tools::{Action, Call, Callable, Effect, Offer, Tool, ToolError},
};
use errand_store::{Db, Result};
use serde_json::{Map, Value, json};

use crate::{ToolSpec, ToolType, Tools, spec::unfit};

fn subject_id(subject: Option<&str>) -> Result<ProfileId, ToolError> {
    let id = subject.and_then(ProfileId::of_subject);
    id.ok_or_else(|| {
        ToolError::Failed(
            "this tool acts for the person whom the run is about, and it has no profile: nobody is signed in"
                .into(),
        )
    })
}

pub(crate) async fn subject(db: &Db, subject: Option<&str>) -> Result<Profile, ToolError> {
    let id = subject_id(subject)?;
    let load = async { Profile::load(&mut *db.reader().acquire().await?, id).await };
    load.await.map_err(|error| ToolError::Failed(error.to_string()))
}

pub(crate) fn read(profile: &Profile, name: &str) -> Option<Value> {
    match name {
        "external_id" => profile.external_id.clone().map(Value::from),
        _ => profile.attributes.get(name).cloned(),
    }
}

struct Person {
    tools: Tools,
    spec: ToolSpec,
}

pub(crate) fn open(tools: &Tools, spec: &ToolSpec) -> Result<Tool> {
    let names = spec.attributes.join(", ");
    let (description, parameters, effect) = match spec.tool_type {
        ToolType::GetProfile => {
            (format!("Reads the user's {names}."), spec.parameters().map_err(unfit)?, Effect::None)
        }
        ToolType::UpdateProfile => {
            (format!("Sets any of the user's {names}."), settable(&spec.attributes), Effect::Repeatable)
        }
        _ => {
            let event = spec.event.as_deref().unwrap_or_default();
            (format!("Logs the event {event} for the user."), spec.parameters().map_err(unfit)?, Effect::Once)
        }
    };
    Ok(Tool {
        offer: Offer { name: String::new(), description, parameters },
        supervised: false,
        confirm: false,
        effect,
        scope: Some(if effect == Effect::None { "people:read" } else { "people:write" }),
        action: Action::Call(Arc::new(Person { tools: tools.clone(), spec: spec.clone() })),
    })
}

/// No objects, which `inc` and `add` are: setting must be safe to repeat.
fn settable(names: &[String]) -> Value {
    let text = json!({"type": "string"});
    let any =
        json!({"anyOf": [text, {"type": "number"}, {"type": "boolean"}, {"type": "array", "items": text}]});
    let schema =
        |name: &String| (name.clone(), if attributes::is_standard(name) { &text } else { &any }.clone());
    let values = json!({"type": "object", "properties": names.iter().map(schema).collect::<Map<_, _>>(), "additionalProperties": false});
    json!({"type": "object", "properties": {"values": values}, "required": ["values"], "additionalProperties": false})
}

impl Person {
    /// A customer who could set what tools know them by could become someone else.
    async fn keep_identity(&self, values: &Map<String, Value>) -> Result<(), ToolError> {
        let tools = self.tools.all().await?;
        let identifies = |name: &&String| {
            ["email", "phone"].contains(&name.as_str()) || tools.iter().any(|tool| tool.relies_on(name))
        };
        values.keys().find(identifies).map_or(Ok(()), |name| {
            Err(ToolError::Failed(format!(
                "{name} says who the customer is, so it cannot be changed in a chat"
            )))
        })
    }

    async fn change(&self, id: ProfileId, change: Change) -> Result<Result<ProfileId, String>> {
        let mut tx = self.tools.db.begin().await?;
        let outcome = self.tools.people.apply_in(&mut tx, vec![(Who::Id(id), change)]).await?.pop();
        tx.commit().await?;
        Ok(outcome.unwrap_or(Ok(id)))
    }
}

#[async_trait::async_trait]
impl Callable for Person {
    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
        let change = match self.spec.tool_type {
            ToolType::GetProfile => {
                let profile = subject(&self.tools.db, call.subject).await?;
                let read = |name: &String| read(&profile, name).unwrap_or_default();
                return Ok(self.spec.attributes.iter().map(|name| (name.clone(), read(name))).collect());
            }
            ToolType::UpdateProfile => {
                let values = members(&call.arguments["values"]);
                if call.mandate.is_for_customer {
                    self.keep_identity(&values).await?;
                }
                Change::Attributes(values)
            }
            _ => {
                let name = self.spec.event.clone().unwrap_or_default();
                Change::Event { name, properties: members(call.arguments), at: None }
            }
        };
        let changing = self.change(subject_id(call.subject)?, change);
        causes::during(call.mandate.causes.clone(), changing).await?.map_err(ToolError::Failed)?;
        Ok("Done.".into())
    }
}
