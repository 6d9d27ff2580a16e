//! Which column of a file goes where in a profile, and what that makes of a row.

use errand_tabular::{Cell, Column, Kind, Layout, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Settings;
use crate::{Groups, Medium, ProfileId, Subscription, Who, attributes, keys::Key};

const OPT_OUT: &str = "email_unsubscribed";
const GROUP: &str = "group:";

/// Each target, and the headers that suggest it, in lower case and with letters and digits only. The
/// earlier of two columns wins, unless the later has the target's own name.
const SUGGESTIONS: [(&str, &str); 21] = [
    ("external_id", "id userid customerid contactid memberid externaluserid customernumber"),
    ("braze_id", ""),
    ("user_alias_name", "aliasname"),
    ("user_alias_label", "aliaslabel"),
    ("email", "emailaddress mail primaryemail customeremail"),
    ("phone", "phonenumber mobile mobilephone mobilenumber cell cellphone telephone tel"),
    ("first_name", "givenname forename fname"),
    ("last_name", "surname familyname lname"),
    ("country", "countrycode defaultaddresscountrycode"),
    ("home_city", "city town defaultaddresscity"),
    ("language", "lang locale"),
    ("time_zone", "tz"),
    ("gender", ""),
    ("dob", "dateofbirth birthday birthdate"),
    (
        "email_subscribe",
        "acceptsemailmarketing acceptsmarketing emailconsent emailmarketingconsent emailoptin subscribed",
    ),
    ("sms_subscribe", "acceptssmsmarketing smsconsent smsmarketingconsent smsoptin"),
    ("whatsapp_subscribe", "whatsappconsent whatsappoptin"),
    ("push_subscribe", ""),
    (OPT_OUT, "unsubscribed optout optedout emailoptout donotemail unsubscribedfromallemail"),
    ("subscription_group_id", ""),
    ("subscription_state", ""),
];

/// One of a file's columns, and where it goes.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MappedColumn {
    pub name: String,
    pub kind: Kind,
    /// Null if it is left out.
    pub target: Option<String>,
    pub examples: Vec<String>,
}

impl MappedColumn {
    /// Whether it says who a row is about.
    pub(super) fn identifies(&self) -> bool {
        let ids = ["external_id", "braze_id", "user_alias_name", "email", "phone"];
        self.target.as_deref().is_some_and(|target| ids.contains(&target))
    }
}

pub(super) struct Mapping {
    pub columns: Vec<MappedColumn>,
    layout: Layout,
    country: Option<String>,
    groups: Groups,
}

/// What one row asks for.
pub(super) struct Person {
    pub who: Who,
    pub attributes: Map<String, Value>,
    /// Why some of its values were left out.
    pub dropped: Vec<String>,
}

fn bare(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Mapping {
    pub fn new(
        layout: Layout,
        examples: Vec<Vec<String>>,
        settings: &Settings,
        groups: Groups,
    ) -> Result<Self, String> {
        let mut targets: Vec<Option<Option<String>>> = vec![None; layout.columns.len()];
        for (name, target) in &settings.columns {
            let index = layout.find(name).ok_or_else(|| format!("the file has no column {name:?}"))?;
            if let Some(target) = target {
                attributes::check_name(target)?;
                target.strip_prefix(GROUP).map(|group| groups.topic(group)).transpose()?;
                if targets.contains(&Some(Some(target.clone()))) {
                    return Err(format!("two columns go to {target}"));
                }
            }
            targets[index] = Some(target.clone());
        }
        let headers: Vec<_> = layout.columns.iter().map(|column| bare(&column.name)).collect();
        for (target, others) in SUGGESTIONS {
            let free = |wanted: &dyn Fn(&str) -> bool| {
                (0..headers.len()).find(|&i| targets[i].is_none() && wanted(&headers[i]))
            };
            let found = free(&|header| header == bare(target)).or_else(|| {
                free(&|header| !header.is_empty() && others.split(' ').any(|other| other == header))
            });
            if let Some(index) = found.filter(|_| !targets.contains(&Some(Some(target.to_owned())))) {
                targets[index] = Some(Some(target.to_owned()));
            }
        }
        let examples = examples.into_iter().chain(std::iter::repeat(Vec::new()));
        let column = |((column, target), examples): ((&Column, &Option<Option<String>>), _)| {
            let own = Some(column.name.clone()).filter(|name| !targets.contains(&Some(Some(name.clone()))));
            MappedColumn {
                name: column.name.clone(),
                kind: column.kind,
                target: target.clone().unwrap_or(own),
                examples,
            }
        };
        let columns = layout.columns.iter().zip(&targets).zip(examples).map(column).collect();
        Ok(Self { columns, layout, country: settings.country.clone(), groups })
    }

    pub fn identifies(&self) -> bool {
        self.columns.iter().any(MappedColumn::identifies)
    }

    /// An error rejects the row.
    pub fn person(&self, row: &Row) -> Result<Person, String> {
        let (mut written, mut dropped, mut groups) = (Map::new(), Vec::new(), Vec::new());
        let (mut external_id, mut id, mut alias, mut label, mut group, mut state) =
            (None, None, None, None, None, None);
        let mut is_out = false;
        for ((mapped, column), cell) in self.columns.iter().zip(&self.layout.columns).zip(&row.cells) {
            let Some(target) = mapped.target.as_deref().filter(|_| !is_blank(cell)) else { continue };
            let text = || as_meant(cell);
            // A guess could write to someone who said no.
            let answer = || {
                answer(&text()).ok_or_else(|| {
                    format!("{}: {:?} is neither yes nor no", column.name, attributes::excerpt(&text()))
                })
            };
            match target {
                "external_id" => external_id = Some(unrounded(text())?),
                "braze_id" => id = Some(ProfileId::try_from(text())?),
                "user_alias_name" => alias = Some(text()),
                "user_alias_label" => label = Some(text()),
                "subscription_group_id" => group = Some(text()),
                "subscription_state" => state = Some(answer()?),
                OPT_OUT => {
                    is_out = status(&text())
                        .map_or_else(|| answer().map(Subscription::is_yes), |state| Ok(!state.is_yes()))?
                }
                "dob" => match column.value(cell) {
                    Value::String(date) if date.as_bytes().get(4) == Some(&b'-') => {
                        drop(written.insert(target.into(), date.into()))
                    }
                    _ => dropped.push(format!(
                        "dob: {:?} is not a date that reads one way only",
                        attributes::excerpt(&text())
                    )),
                },
                _ if let Some(name) = target.strip_prefix(GROUP) => groups.push((name.to_owned(), answer()?)),
                _ if Medium::of_attribute(target).is_some() => {
                    drop(written.insert(target.into(), answer()?.as_str().into()))
                }
                _ if attributes::is_standard(target) => drop(written.insert(target.into(), text().into())),
                _ => drop(written.insert(target.into(), column.value(cell))),
            }
        }
        if is_out {
            written.insert("email_subscribe".into(), Subscription::Unsubscribed.as_str().into());
        }
        let had_phone = written.contains_key("phone");
        dropped.extend(attributes::sift(&mut written, self.country.as_deref()));
        let lost_phone = had_phone && !written.contains_key("phone");
        let mut choices = Vec::new();
        for (id, state) in groups.into_iter().chain(group.zip(state)) {
            // As in `sift`, a yes goes with the number that it came with.
            if !(self.groups.topic(&id)?.medium.needs_opt_in() && lost_phone && state.is_yes()) {
                choices.push(json!({"subscription_group_id": id, "subscription_state": state}));
            }
        }
        if !choices.is_empty() {
            written.insert("subscription_groups".into(), choices.into());
        }

        let text = |name| written.get(name).and_then(Value::as_str).map(str::to_owned);
        let who = (external_id.map(|id| Who::External { id, create: true }))
            .or(alias.zip(label).map(|(name, label)| Who::Alias { name, label, create: true }))
            .or(id.map(Who::Id))
            .or_else(|| text("email").map(|address| Who::Email { address, create: true }))
            .or_else(|| text("phone").map(|number| Who::Phone { number, create: true }));
        let Some(who) = who else {
            dropped.insert(0, "it has no usable id, email address or phone number".into());
            return Err(dropped.join("; "));
        };
        Key::of(&who)?;
        Ok(Person { who, attributes: written, dropped })
    }
}

/// Data tools write a whole number as `1001.0`, which would be another id, or a longer phone number.
fn as_meant(cell: &Cell) -> String {
    let text = cell.text();
    let whole =
        text.trim().strip_suffix(".0").filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    whole.unwrap_or(text.trim()).to_owned()
}

/// Ids that a spreadsheet has rounded would make one person of several.
fn unrounded(id: String) -> Result<String, String> {
    if id.contains("E+") && id.parse::<f64>().is_ok() {
        return Err(format!("a spreadsheet has rounded the id to {id}; save that column as text"));
    }
    Ok(id)
}

fn is_blank(cell: &Cell) -> bool {
    matches!(cell.text().trim(), "" | "[]" | "{}")
}

/// A word that means the same under any header.
fn status(text: &str) -> Option<Subscription> {
    Some(match bare(text).as_str() {
        "optedin" => Subscription::OptedIn,
        "subscribed" => Subscription::Subscribed,
        "unsubscribed" | "notsubscribed" | "neversubscribed" | "optedout" => Subscription::Unsubscribed,
        _ => return None,
    })
}

fn answer(text: &str) -> Option<Subscription> {
    match text.to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" => Some(Subscription::Subscribed),
        "no" | "n" | "false" | "0" => Some(Subscription::Unsubscribed),
        _ => status(text),
    }
}
