//! Ties a tool's arguments to the person whom a run is about, so that no model can name anyone else.

use std::sync::Arc;

use errand_people::{Profile, address};
use errand_runs::{
    Mandate,
    tools::{Action, Call, Callable, Tool, ToolError},
};
use errand_store::Db;
use indexmap::IndexMap;
use serde_json::Value;

use crate::{ToolSpec, profile};

/// What a pin's source starts with if it is an attribute of the workflow, not of the profile.
pub(crate) const OF_WORKFLOW: &str = "workflow.";

struct Bound {
    db: Db,
    inner: Arc<dyn Callable>,
    pinned: IndexMap<String, String>,
    unpinned: Vec<String>,
}

/// Hides the pinned parameters that `tool` has from the model, and fills them in at each call.
pub(crate) fn bind(db: &Db, spec: &ToolSpec, tool: &mut Tool) {
    let Action::Call(inner) = tool.action.clone() else { return };
    let (schema, mut pinned) = (&mut tool.offer.parameters, spec.pinned.clone());
    let mut shown = schema.get_mut("properties").and_then(Value::as_object_mut);
    pinned.retain(|name, _| shown.as_mut().is_some_and(|shown| shown.shift_remove(name).is_some()));
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| name.as_str().is_none_or(|name| !pinned.contains_key(name)));
    }
    tool.action =
        Action::Call(Arc::new(Bound { db: db.clone(), inner, pinned, unpinned: spec.unpinned.clone() }));
}

/// The attribute of a person that a parameter with this name is taken to hold.
pub(crate) fn identifier(parameter: &str) -> Option<&'static str> {
    const PEOPLE: [&str; 9] =
        ["customer", "user", "account", "member", "client", "person", "profile", "contact", "external"];
    let name = parameter.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let name = name
        .strip_suffix("es")
        .filter(|name| name.ends_with("address"))
        .or(name.strip_suffix('s'))
        .unwrap_or(&name);
    let forms =
        ["address", "addres", "number", "uuid", "id", "no"].iter().filter_map(|form| name.strip_suffix(form));
    let ends_in = |words: &[&str]| {
        forms.clone().chain([name]).any(|stem| words.iter().any(|word| stem.ends_with(word)))
    };
    match () {
        () if ends_in(&["email"]) => Some("email"),
        () if ends_in(&["phone", "mobile", "msisdn"])
            && !ends_in(&["headphone", "iphone", "smartphone", "microphone"]) =>
        {
            Some("phone")
        }
        () => (ends_in(&PEOPLE) && !name.contains("addres")).then_some("external_id"),
    }
}

fn is_own(person: &Profile, attribute: &str, given: &Value) -> bool {
    let text =
        |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let Some(own) = profile::read(person, attribute).as_ref().map(text) else { return false };
    match attribute {
        "email" => text(given).eq_ignore_ascii_case(&own),
        "phone" => address::phone(&text(given), person.text("country")).is_ok_and(|phone| phone == own),
        _ => text(given) == own,
    }
}

impl Bound {
    /// Each value, at any depth, that stands under a name for a person.
    fn identifiers<'a>(
        &self,
        name: &'a str,
        value: &'a Value,
        found: &mut Vec<(&'a str, &'static str, &'a Value)>,
    ) {
        match value {
            _ if self.unpinned.iter().any(|free| free == name) => {}
            Value::Object(fields) => {
                let is_person = identifier(name) == Some("external_id");
                for (inner, value) in fields {
                    self.identifiers(if is_person && inner == "id" { name } else { inner }, value, found);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.identifiers(name, item, found)),
            Value::Null | Value::Bool(_) => {}
            _ => found.extend(identifier(name).map(|attribute| (name, attribute, value))),
        }
    }
}

#[async_trait::async_trait]
impl Callable for Bound {
    fn whole(&self, arguments: &Value, mandate: &Mandate) -> Value {
        let mut arguments = arguments.clone();
        for (name, source) in &self.pinned {
            if let Some(attribute) = source.strip_prefix(OF_WORKFLOW) {
                arguments[name] = mandate.workflow.get(attribute).cloned().unwrap_or_default();
            }
        }
        arguments
    }

    async fn call(&self, call: Call<'_>) -> Result<Value, ToolError> {
        // The model chooses a workflow's attributes as it does the arguments.
        let (chosen, mut named) = (self.whole(call.arguments, call.mandate), Vec::new());
        if call.mandate.is_for_customer {
            self.identifiers("", &chosen, &mut named);
        }
        let needs_person =
            !named.is_empty() || self.pinned.values().any(|from| !from.starts_with(OF_WORKFLOW));
        let person = if needs_person { Some(profile::subject(&self.db, call.subject).await?) } else { None };
        for (name, attribute, given) in named {
            if !person.as_ref().is_some_and(|person| is_own(person, attribute, given)) {
                return Err(ToolError::Failed(format!(
                    "{name} is not this customer's own, and the tool acts for nobody else"
                )));
            }
        }
        let mut arguments = chosen;
        for (name, source) in &self.pinned {
            let value = match source.strip_prefix(OF_WORKFLOW) {
                Some(_) => Some(arguments[name].take()),
                None => person.as_ref().and_then(|person| profile::read(person, source)),
            };
            // A service might take a blank for "anyone".
            let value = value.filter(|value| !value.is_null() && value != "");
            arguments[name] = value
                .ok_or_else(|| ToolError::Failed(format!("the tool needs {source}, which is not set")))?;
        }
        self.inner.call(Call { arguments: &arguments, ..call }).await
    }
}

#[cfg(test)]
mod tests {
    use super::identifier;

    #[test]
    fn a_name_for_a_person_is_known_however_it_is_spelled() {
        for name in [
            "customer",
            "customerId",
            "user_id",
            "USER-ID",
            "external_id",
            "account_number",
            "customer_uuid",
            "user_ids",
        ] {
            assert_eq!(identifier(name), Some("external_id"), "{name}");
        }
        for name in ["billing_email", "e-mail", "emailAddress", "email_addresses", "email_id", "emails"] {
            assert_eq!(identifier(name), Some("email"), "{name}");
        }
        for name in ["phoneNumber", "shipping_phone", "telephone", "mobile_no"] {
            assert_eq!(identifier(name), Some("phone"), "{name}");
        }
        for name in [
            "",
            "id",
            "order_id",
            "number",
            "username_style",
            "emails_sent",
            "customer_address",
            "headphones",
        ] {
            assert_eq!(identifier(name), None, "{name}");
        }
    }
}
