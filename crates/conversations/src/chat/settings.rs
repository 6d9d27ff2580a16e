//! What holds for all chats: limits, staffed hours, alerts and wording.

use errand_deliveries::{ChannelSpec, TimeOfDay};
use errand_people::Medium;
use errand_runs::quantity::Span;
use errand_store::{Conn, Problem, Reference, Result, Spec};
use indexmap::IndexMap;
use jiff::{Timestamp, civil, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{record::ChatMedium, wording::Wording};
use crate::language;

const MOST_ALERTS: usize = 20;
const MINUTE: i64 = 60_000;
const LONGEST_IDLE: i64 = 30 * 24 * 60 * MINUTE;

/// What holds for all chats.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChatSettingsSpec {
    /// The agent's turns for one person in a UTC day; 100 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub daily_turns: Option<u32>,
    /// The same for all who are not known by an external id, together; 5,000 when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strangers_daily_turns: Option<u32>,
    /// The silence after which a chat ends; when absent, 30m on the web and 24h by phone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle: Option<Span>,
    /// Always when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staffed: Option<StaffedHours>,
    /// Who is told when a chat needs a person.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<ChatAlert>,
    /// By a language's code, texts in place of Errand's own.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub wording: IndexMap<String, Wording>,
}

/// In the workspace's time zone. Hours that end before they start run into the next day.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StaffedHours {
    pub days: Vec<StaffedDay>,
    /// Such as `09:00`.
    #[schemars(with = "String")]
    pub from: TimeOfDay,
    #[schemars(with = "String")]
    pub until: TimeOfDay,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StaffedDay {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChatAlert {
    /// An email or webhook channel.
    pub channel: String,
    /// An email address; when absent, everyone with the support role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl ChatSettingsSpec {
    pub const NAME: &str = "default";

    pub(super) fn daily_turns(&self) -> i64 {
        self.daily_turns.unwrap_or(100).into()
    }

    pub(super) fn strangers_daily_turns(&self) -> i64 {
        self.strangers_daily_turns.unwrap_or(5000).into()
    }

    pub(super) fn idle_millis(&self, medium: ChatMedium) -> i64 {
        let usual = if medium == ChatMedium::Web { 30 * MINUTE } else { 24 * 60 * MINUTE };
        self.idle.map_or(usual, |span| span.0.as_millis().try_into().unwrap_or(i64::MAX))
    }

    pub(super) fn is_staffed(&self, now: Timestamp, zone: &TimeZone) -> bool {
        let Some(StaffedHours { days, from, until }) = &self.staffed else { return true };
        let (local, from, until) =
            (zone.to_datetime(now), civil::Time::from(*from), civil::Time::from(*until));
        let is_open =
            |day: civil::Weekday| days.iter().any(|open| *open as i8 == day.to_monday_zero_offset());
        let (today, time) = (local.weekday(), local.time());
        if from < until {
            is_open(today) && (from..until).contains(&time)
        } else {
            (is_open(today) && time >= from) || (is_open(today.previous()) && time < until)
        }
    }
}

impl Spec for ChatSettingsSpec {
    const KIND: &'static str = "chat_settings";
    const IS_SETTING: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        let faults = [
            ("name", name != Self::NAME, format!("the chat settings are always named {:?}", Self::NAME)),
            ("daily_turns", self.daily_turns == Some(0), "at least 1".into()),
            ("idle", self.idle_millis(ChatMedium::Web) > LONGEST_IDLE, "at most 720h".into()),
            ("alerts", self.alerts.len() > MOST_ALERTS, format!("at most {MOST_ALERTS}")),
        ];
        let mut problems: Vec<_> = faults
            .into_iter()
            .filter(|fault| fault.1)
            .map(|(field, _, why)| Problem::at(&[field], why))
            .collect();
        for (n, alert) in self.alerts.iter().enumerate() {
            let fault = alert.to.as_deref().and_then(|to| errand_people::address::email(to).err());
            problems.extend(fault.map(|fault| Problem::at(&["alerts", &n.to_string(), "to"], fault)));
        }
        for (code, wording) in &self.wording {
            let fault = language::code(code).err().or_else(|| wording.fault());
            problems.extend(fault.map(|fault| Problem::at(&["wording", code], fault)));
        }
        problems
    }

    async fn check_in(&self, conn: &mut Conn, _name: &str) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for (n, alert) in self.alerts.iter().enumerate() {
            let medium = ChannelSpec::published(conn, &alert.channel).await?.map(|channel| channel.medium());
            if !matches!(medium, None | Some(Medium::Email | Medium::Webhook)) {
                problems.push(Problem::at(
                    &["alerts", &n.to_string(), "channel"],
                    "alerts go by email or webhook",
                ));
            }
        }
        Ok(problems)
    }

    fn references(&self) -> Vec<Reference> {
        self.alerts.iter().map(|alert| Reference::new("alerts", ChannelSpec::KIND, &alert.channel)).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_night_shift_belongs_to_the_day_on_which_it_starts() {
        let staffed = json!({"staffed": {"days": ["fri"], "from": "22:00", "until": "06:00"}});
        let (settings, zone) =
            (ChatSettingsSpec::deserialize(staffed).unwrap(), TimeZone::get("Europe/Berlin").unwrap());
        for (time, is_staffed) in [
            ("2027-01-08T04:00:00Z", false),
            ("2027-01-08T20:59:00Z", false),
            ("2027-01-08T21:00:00Z", true),
            ("2027-01-09T04:59:00Z", true),
            ("2027-01-09T05:00:00Z", false),
            ("2027-01-09T21:30:00Z", false),
        ] {
            assert_eq!(settings.is_staffed(time.parse().unwrap(), &zone), is_staffed, "{time}");
        }
    }
}
