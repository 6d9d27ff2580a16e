//! One change to a copy of one profile. Nothing here reads or writes the database.

use errand_runs::{WorkspaceSpec, quantity::Amount};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Source;
use crate::{
    Change, Choice, Groups, Medium, Profile, Purchase, PushToken, Subscription, Topic, What, activity,
    attributes::{self, MOST_ATTRIBUTES, MOST_PROFILE_BYTES, MOST_VALUE_BYTES},
    keys::{Key, check_identifier},
};

pub(super) const GROUPS: &str = "subscription_groups";
const TOKENS: &str = "push_tokens";
const MERGES: &str = "_merge_objects";
/// A person's oldest token gives way to their newest.
const MOST_TOKENS: usize = 20;
const MOST_ALIASES: usize = 100;

#[derive(Deserialize)]
struct GroupChoice {
    subscription_group_id: String,
    subscription_state: Subscription,
}

pub(crate) struct Edit<'a> {
    pub profile: Profile,
    pub event: Option<(Timestamp, What)>,
    /// The topics that they said yes to in a way that overrides an opt-out.
    pub agreed: Vec<Topic>,
    source: Source,
    groups: &'a Groups,
    workspace: &'a WorkspaceSpec,
    now: Timestamp,
}

/// What the change would make its person's own, and that someone else may hold.
pub(super) fn claims(change: &Change) -> Vec<Key> {
    match change {
        Change::Alias(alias) => vec![Key::alias(alias)],
        Change::Identify(id) => vec![Key::External(id.clone())],
        Change::Attributes(all) => {
            let tokens = all.get(TOKENS).and_then(Value::as_array).into_iter().flatten();
            tokens.filter_map(|held| Some(Key::address(Medium::Push, held["token"].as_str()?))).collect()
        }
        _ => Vec::new(),
    }
}

impl<'a> Edit<'a> {
    pub fn new(
        profile: Profile,
        source: Source,
        groups: &'a Groups,
        workspace: &'a WorkspaceSpec,
        now: Timestamp,
    ) -> Self {
        Self { profile, event: None, agreed: Vec::new(), source, groups, workspace, now }
    }

    pub fn apply(&mut self, change: &Change) -> Result<(), String> {
        match change {
            Change::Attributes(written) => self.attributes(written)?,
            Change::Event { name, properties, at } => {
                self.event(name, properties.clone(), *at, Amount::ZERO)?
            }
            Change::Purchase(purchase) => self.purchase(purchase)?,
            Change::Consent { medium, group, subscribed, how } => {
                let state = match self.profile.subscription(*medium, group.as_deref()) {
                    _ if !subscribed => Subscription::Unsubscribed,
                    Some(Subscription::OptedIn) => Subscription::OptedIn,
                    _ => Subscription::Subscribed,
                };
                self.choose(Topic { medium: *medium, group: group.clone() }, state, how);
            }
            Change::DropAddress { medium: Medium::Push, address } => {
                self.profile.reach.push_tokens.retain(|held| held.token != *address);
            }
            Change::DropAddress { medium, address } => {
                if self.profile.addresses(*medium).iter().any(|own| own.eq_ignore_ascii_case(address)) {
                    self.set(if *medium == Medium::Email { "email" } else { "phone" }, Value::Null);
                }
            }
            Change::Alias(alias) => {
                check_identifier("alias_name", &alias.name)
                    .and(check_identifier("alias_label", &alias.label))?;
                let aliases = &mut self.profile.reach.aliases;
                match aliases.iter().find(|own| own.label == alias.label) {
                    Some(own) if own == alias => {}
                    Some(_) => return Err(format!("they have another alias under {:?}", alias.label)),
                    None if aliases.len() >= MOST_ALIASES => {
                        return Err(format!("they have {MOST_ALIASES} aliases, the limit"));
                    }
                    None => aliases.push(alias.clone()),
                }
            }
            Change::Identify(id) => {
                check_identifier("external_id", id)?;
                if self.profile.external_id.get_or_insert_with(|| id.clone()) != id {
                    return Err("they already have another external_id".into());
                }
            }
        }
        Ok(())
    }

    fn attributes(&mut self, written: &Map<String, Value>) -> Result<(), String> {
        let merges = written.get(MERGES) == Some(&Value::Bool(true));
        // Before any consent, which is for the number that comes with it.
        if let Some(phone) = written.get("phone") {
            let country = written.get("country").and_then(Value::as_str).or(self.profile.text("country"));
            let phone = attributes::standard("phone", phone, country)?;
            self.set("phone", phone);
        }
        let how = if self.source == Source::Api { "API" } else { "file import" };
        for (name, value) in written {
            match name.as_str() {
                "phone" | MERGES => {}
                "external_id" | "braze_id" | "user_alias" => {
                    return Err(format!("{name} is not an attribute"));
                }
                GROUPS => {
                    for choice in Option::<Vec<GroupChoice>>::deserialize(value)
                        .map_err(|fault| format!("{name}: {fault}"))?
                        .unwrap_or_default()
                    {
                        self.choose(
                            self.groups.topic(&choice.subscription_group_id)?,
                            choice.subscription_state,
                            how,
                        );
                    }
                }
                TOKENS => self.push_tokens(value).map_err(|fault| format!("{name}: {fault}"))?,
                _ if let Some(medium) = Medium::of_attribute(name) => {
                    if let Some(state) = attributes::subscription(name, value)? {
                        self.choose(Topic { medium, group: None }, state, how);
                    }
                }
                _ if attributes::is_standard(name) => {
                    self.set(name, attributes::standard(name, value, None)?)
                }
                _ => {
                    attributes::check_name(name)?;
                    let new = attributes::custom(self.profile.attributes.get(name), value, merges);
                    self.set(name, new.map_err(|fault| format!("{name}: {fault}"))?);
                }
            }
        }
        let all = &self.profile.attributes;
        if all.len() > MOST_ATTRIBUTES || attributes::members_weight(all, 0) > MOST_PROFILE_BYTES {
            return Err(format!("a profile may hold {MOST_ATTRIBUTES} attributes, and 1 MB in all"));
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: Value) {
        let attributes = &mut self.profile.attributes;
        if name == "phone" && attributes.get(name).is_some_and(|old| *old != value) {
            // An opt-in was given for one number, and says nothing of who answers another.
            let choices = &mut self.profile.reach.choices;
            choices.retain(|choice| !(choice.topic.medium.needs_opt_in() && choice.state.is_yes()));
        }
        match attributes.get_mut(name) {
            _ if value.is_null() => drop(attributes.shift_remove(name)),
            Some(old) => *old = value,
            None => drop(attributes.insert(name.to_owned(), value)),
        }
    }

    fn choose(&mut self, topic: Topic, state: Subscription, how: &str) {
        if state.is_yes() && self.source == Source::Api {
            self.agreed.push(topic.clone());
        } else if self.profile.subscription(topic.medium, topic.group.as_deref())
            == Some(Subscription::Unsubscribed)
        {
            return;
        }
        self.profile.choose(Choice { topic, state, at: self.now, how: how.to_owned() });
    }

    /// Null removes them all.
    fn push_tokens(&mut self, value: &Value) -> Result<(), String> {
        let held = &mut self.profile.reach.push_tokens;
        let given = Option::<Vec<PushToken>>::deserialize(value).map_err(|fault| fault.to_string())?;
        if given.is_none() {
            held.clear();
        }
        for new in given.unwrap_or_default() {
            let length = [&new.app_id, &new.device_id].into_iter().flatten().map(String::len).sum::<usize>();
            if new.token.trim().is_empty() || new.token.len() + length > 4096 {
                return Err("a token must have 1 to 4,096 bytes".into());
            }
            held.retain(|old| old.token != new.token);
            held.push(new);
            held.drain(..held.len().saturating_sub(MOST_TOKENS));
        }
        Ok(())
    }

    fn purchase(&mut self, purchase: &Purchase) -> Result<(), String> {
        let Purchase { product_id, currency, price, quantity, properties, at } = purchase;
        attributes::check_name(product_id).map_err(|fault| format!("product_id: {fault}"))?;
        let revenue = price * f64::from(*quantity) * self.workspace.exchange_rate(currency);
        if *quantity == 0 || !(-1e9..=1e9).contains(&revenue) {
            return Err("a purchase needs a quantity from 1, and a total of at most 1,000,000,000".into());
        }
        let mut properties = properties.clone();
        let price = if price.fract() == 0.0 { Value::from(*price as i64) } else { Value::from(*price) };
        let own = [
            ("product_id", product_id.as_str().into()),
            ("price", price),
            ("quantity", (*quantity).into()),
            ("currency", currency.as_str().into()),
        ];
        properties.extend(own.map(|(name, value)| (name.to_owned(), value)));
        let units = (revenue / activity::revenue(1)).round() as i64;
        self.event("purchase", properties, *at, Amount(units * activity::REVENUE_UNIT.0))
    }

    fn event(
        &mut self,
        name: &str,
        properties: Map<String, Value>,
        at: Option<Timestamp>,
        revenue: Amount,
    ) -> Result<(), String> {
        attributes::check_name(name)?;
        if attributes::members_weight(&properties, 0) > MOST_VALUE_BYTES {
            return Err("properties may hold 100 KB, nested 32 deep".into());
        }
        let at = at.map_or(self.now, |at| at.min(self.now));
        self.event = Some((at, What::Event { name: name.to_owned(), properties, revenue }));
        Ok(())
    }
}
