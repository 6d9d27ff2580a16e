//! How Braze's requests name a person.

use errand_people::{Alias, Medium, People, Priority, ProfileId, Who};
use errand_store::Conn;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// Clients send ids as numbers too.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an id, as text or a whole number")]
#[schemars(inline)]
pub(super) enum Id {
    Text(String),
    Number(i64),
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        match id {
            Id::Text(text) => text,
            Id::Number(number) => number.to_string(),
        }
    }
}

/// Takes out of a `/users/track` object what says whom it is about. An email address or a phone number stays,
/// since it is an attribute too.
pub(super) fn take_who(object: &mut Map<String, Value>) -> Result<Who, String> {
    let mut take = |name| object.shift_remove(name).filter(|value| !value.is_null());
    let only_existing = take("_update_existing_only").and_then(|value| value.as_bool());
    let create = only_existing != Some(true);
    let text =
        |name, value| Id::deserialize(value).map(String::from).map_err(|fault| format!("{name}: {fault}"));
    match (take("external_id"), take("user_alias"), take("braze_id")) {
        (Some(id), None, None) => Ok(Who::External { id: text("external_id", id)?, create }),
        (None, Some(alias), None) => {
            let Alias { name, label } =
                Alias::deserialize(alias).map_err(|fault| format!("user_alias: {fault}"))?;
            Ok(Who::Alias { name, label, create: only_existing == Some(false) })
        }
        (None, None, Some(id)) => ProfileId::try_from(text("braze_id", id)?).map(Who::Id),
        (None, None, None) => match ["email", "phone"].map(|name| object.get(name).and_then(Value::as_str)) {
            [Some(address), _] => Ok(Who::Email { address: address.to_owned(), create }),
            [None, Some(number)] => Ok(Who::Phone { number: number.to_owned(), create }),
            [None, None] => Err("give external_id, user_alias, braze_id, email or phone".into()),
        },
        _ => Err("give only one of external_id, user_alias and braze_id".into()),
    }
}

/// One of these. An address that several people share needs `prioritization`.
#[derive(Default, Deserialize, JsonSchema)]
#[schemars(rename = "BrazeIdentifier")]
pub(super) struct Identifier {
    pub external_id: Option<Id>,
    pub user_alias: Option<Alias>,
    pub email: Option<String>,
    pub phone: Option<String>,
    #[serde(default)]
    pub prioritization: Vec<Priority>,
}

impl Identifier {
    pub async fn find(self, conn: &mut Conn) -> errand_store::Result<Option<ProfileId>> {
        match self {
            Self { external_id: Some(id), .. } => {
                People::find(conn, &Who::External { id: id.into(), create: false }).await
            }
            Self { user_alias: Some(Alias { name, label }), .. } => {
                People::find(conn, &Who::Alias { name, label, create: false }).await
            }
            Self { email: Some(email), .. } => {
                People::single_out(conn, Medium::Email, &email, &self.prioritization).await
            }
            Self { phone: Some(phone), .. } => {
                People::single_out(conn, Medium::Sms, &phone, &self.prioritization).await
            }
            _ => Ok(None),
        }
    }
}
