//! What the name of a field in a filter over people stands for.

use errand_store::Clock;
use serde_json::Value;

use crate::{Medium, Profile, activity, attributes::STANDARD};

pub(super) enum Field {
    /// With dots, it may reach into an object.
    Attribute(String),
    ExternalId,
    CreatedAt,
    RandomBucket,
    Standing(Medium),
    /// The subscription groups that they are in.
    Groups,
    /// The media on which they have an address and consent.
    Reachable,
    Tally(Tally),
    /// For the caller to supply.
    Extra,
}

/// A figure about one kind of event.
pub(super) struct Tally {
    pub event: String,
    pub measure: Measure,
    /// How far back it looks.
    pub millis: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) enum Measure {
    Count,
    Revenue,
    First,
    Last,
}

impl Field {
    pub fn parse(name: &str) -> Result<Self, String> {
        Ok(match name {
            "external_id" | "user_id" => Self::ExternalId,
            "created_at" => Self::CreatedAt,
            "random_bucket_number" => Self::RandomBucket,
            "groups" => Self::Groups,
            "reachable" => Self::Reachable,
            _ if name.starts_with("context.") || name.starts_with("event.") => Self::Extra,
            _ if let Some(rest) = name.strip_prefix("events.") => Self::Tally(Tally::parse(rest).ok_or_else(|| {
                format!(
                    "{name:?} is not a field; after events.NAME. comes count, revenue, first or last, or a \
                     window such as count_30d or revenue_12h"
                )
            })?),
            _ if let Some(custom) = name.strip_prefix("custom_attribute.") => Self::Attribute(custom.to_owned()),
            _ if let Some(medium) = Medium::of_attribute(name) => Self::Standing(medium),
            _ => Self::Attribute(name.to_owned()),
        })
    }

    /// The attributes that its value depends on.
    pub fn attributes(&self) -> Vec<&str> {
        match self {
            Self::Attribute(path) => {
                [path.split('.').next(), Some(path), standard_for(path)].into_iter().flatten().collect()
            }
            Self::Reachable => vec!["email", "phone"],
            _ => Vec::new(),
        }
    }

    pub fn reads_reach(&self) -> bool {
        matches!(self, Self::Standing(_) | Self::Groups | Self::Reachable)
    }

    /// `None` also for what is not in the profile: tallies and extras.
    pub fn value(&self, profile: &Profile) -> Option<Value> {
        match self {
            Self::Attribute(path) => {
                let all = &profile.attributes;
                dig(all, path).or_else(|| all.get(standard_for(path)?).cloned())
            }
            Self::ExternalId => profile.external_id.clone().map(Value::from),
            Self::CreatedAt => Some(profile.created_at.to_string().into()),
            Self::RandomBucket => Some(profile.random_bucket().into()),
            Self::Standing(medium) => profile.standing(*medium).map(|state| state.as_str().into()),
            Self::Groups => {
                let joined = profile.choices().iter().filter(|choice| choice.state.is_yes());
                Some(joined.filter_map(|choice| choice.topic.group.as_deref()).collect())
            }
            Self::Reachable => Some(profile.reachable().map(Medium::as_str).collect()),
            Self::Tally(_) | Self::Extra => None,
        }
    }
}

/// The standard attribute that templates know by this name.
fn standard_for(variable: &str) -> Option<&'static str> {
    STANDARD.iter().find(|(_, known)| *known == variable).map(|(name, _)| *name)
}

/// The value that has this name or, by its dots, lies within one.
pub fn dig(values: &serde_json::Map<String, Value>, path: &str) -> Option<Value> {
    values.get(path).cloned().or_else(|| {
        let (name, rest) = path.split_once('.')?;
        within(values.get(name)?, rest)
    })
}

/// In a list of objects, it is the list of what each has there.
fn within(value: &Value, path: &str) -> Option<Value> {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => Some(items.iter().filter_map(|item| within(item, path)).collect()),
        (_, Some((name, rest))) => within(value.get(name)?, rest),
        (_, None) => value.get(path).cloned(),
    }
}

impl Tally {
    fn parse(text: &str) -> Option<Self> {
        let (event, figure) = text.rsplit_once('.').filter(|(event, _)| !event.is_empty())?;
        let (measure, window) =
            figure.split_once('_').map_or((figure, None), |(name, window)| (name, Some(window)));
        let measure = match (measure, window) {
            ("count", _) => Measure::Count,
            ("revenue", _) => Measure::Revenue,
            ("first", None) => Measure::First,
            ("last", None) => Measure::Last,
            _ => return None,
        };
        let length = |window: &str| {
            let hours =
                |(unit, hours)| Some(i64::from(window.strip_suffix(unit)?.parse::<u16>().ok()?) * hours);
            [('d', 24), ('h', 1)].into_iter().find_map(hours).map(|hours| hours * 3_600_000)
        };
        let millis = match window {
            Some(window) => Some(length(window)?),
            None => None,
        };
        Some(Self { event: event.to_owned(), measure, millis })
    }
}

impl Measure {
    pub fn sql(self) -> &'static str {
        match self {
            Self::Count => "COUNT(*)",
            Self::Revenue => "SUM(revenue)",
            Self::First => "MIN(at)",
            Self::Last => "MAX(at)",
        }
    }

    /// `stored` is `None` for someone with no such event.
    pub fn value(self, stored: Option<i64>) -> Option<Value> {
        Some(match self {
            Self::Count => stored.unwrap_or(0).into(),
            Self::Revenue => activity::revenue(stored.unwrap_or(0)).into(),
            Self::First | Self::Last => Clock::timestamp(stored?).to_string().into(),
        })
    }
}
