//! Quiet hours and frequency caps, both in each person's own time.

use errand_people::Medium;
use errand_store::{Problem, Spec};
use jiff::{Span, Timestamp, civil, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_CAPS: usize = 10;
const MOST_DAYS: u8 = 30;

/// When people may be sent messages, and how many. In-app messages disturb nobody, and are left out.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeliveryRulesSpec {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quiet_hours: Option<QuietHours>,
    /// A message must pass them all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frequency_caps: Vec<FrequencyCap>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuietHours {
    /// Such as `21:00`.
    #[schemars(with = "String")]
    pub from: TimeOfDay,
    #[schemars(with = "String")]
    pub until: TimeOfDay,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TimeOfDay(civil::Time);

/// At most so many messages to one person in so many of their calendar days, today included.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FrequencyCap {
    /// All together when absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub medium: Option<Medium>,
    pub messages: u16,
    pub days: u8,
}

impl TryFrom<String> for TimeOfDay {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        civil::Time::strptime("%H:%M", text.trim())
            .map(Self)
            .map_err(|_| "expected a time of day, such as 21:00")
    }
}

impl From<TimeOfDay> for civil::Time {
    fn from(time: TimeOfDay) -> Self {
        time.0
    }
}

impl From<TimeOfDay> for String {
    fn from(time: TimeOfDay) -> Self {
        time.0.strftime("%H:%M").to_string()
    }
}

impl DeliveryRulesSpec {
    pub const NAME: &str = "default";
}

impl Spec for DeliveryRulesSpec {
    const KIND: &'static str = "delivery_rules";
    const IS_SETTING: bool = true;

    fn check(&self, name: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        if name != Self::NAME {
            problems.push(Problem::at(
                &["name"],
                format!("the delivery rules are always named {:?}", Self::NAME),
            ));
        }
        if self.quiet_hours.is_some_and(|hours| hours.from == hours.until) {
            problems.push(Problem::at(&["quiet_hours", "until"], "they cannot end when they start"));
        }
        if self.frequency_caps.len() > MOST_CAPS {
            problems.push(Problem::at(&["frequency_caps"], format!("at most {MOST_CAPS}")));
        }
        for (n, cap) in self.frequency_caps.iter().enumerate() {
            let faults = [
                ("messages", cap.messages == 0, "at least 1".into()),
                ("days", !(1..=MOST_DAYS).contains(&cap.days), format!("from 1 to {MOST_DAYS}")),
                ("medium", cap.medium == Some(Medium::InApp), "in-app messages are never capped".into()),
            ];
            let at = |(field, _, why)| Problem::at(&["frequency_caps", &n.to_string(), field], why);
            problems.extend(faults.into_iter().filter(|fault| fault.1).map(at));
        }
        problems
    }
}

impl QuietHours {
    /// When they end, if `now` is in them.
    pub(crate) fn end(&self, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let (from, until, local) = (self.from.0, self.until.0, zone.to_datetime(now));
        let time = local.time();
        let is_quiet =
            if from < until { (from..until).contains(&time) } else { !(until..from).contains(&time) };
        if !is_quiet {
            return None;
        }
        let day = if time < until { local.date() } else { local.date().tomorrow().ok()? };
        // When the clocks go back, `until` may come twice.
        let end = zone.to_ambiguous_timestamp(day.to_datetime(until));
        [end.compatible(), end.later()].into_iter().flatten().find(|end| *end > now)
    }
}

impl FrequencyCap {
    /// No cap looks further back than this, in any zone.
    pub(crate) const HORIZON_MILLIS: i64 = (MOST_DAYS as i64 + 1) * 24 * 3_600_000;

    /// Why one more message by `medium` would be too many, after those that were `sent`.
    pub(crate) fn refusal(
        &self,
        medium: Medium,
        sent: &[(Medium, i64)],
        now: Timestamp,
        zone: &TimeZone,
    ) -> Option<String> {
        let covers = |medium| self.medium.is_none_or(|only| only == medium);
        let first_day =
            zone.to_datetime(now).date().checked_sub(Span::new().days(self.days.saturating_sub(1))).ok()?;
        let since = zone.to_timestamp(first_day.into()).ok()?.as_millisecond();
        let count = sent.iter().filter(|&&(medium, at)| covers(medium) && at >= since).count();
        (covers(medium) && count >= self.messages.into()).then(|| match self.days {
            1 => format!("over the frequency cap of {} a day", self.messages),
            days => format!("over the frequency cap of {} in {days} days", self.messages),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quiet_hours_end_by_the_local_clock() {
        let zone = TimeZone::get("America/New_York").unwrap();
        for (from, until, now, end) in [
            ("21:00", "08:00", "2027-01-05T20:59-05", None),
            ("21:00", "08:00", "2027-01-05T21:00-05", Some("2027-01-06T08:00-05")),
            ("21:00", "08:00", "2027-01-31T23:59-05", Some("2027-02-01T08:00-05")),
            ("21:00", "08:00", "2027-01-06T08:00-05", None),
            ("12:00", "14:00", "2027-01-06T13:00-05", Some("2027-01-06T14:00-05")),
            ("12:00", "14:00", "2027-01-06T23:00-05", None),
            // A short night, and an end that the clocks skip.
            ("21:00", "08:00", "2027-03-13T22:00-05", Some("2027-03-14T08:00-04")),
            ("21:00", "02:30", "2027-03-13T22:00-05", Some("2027-03-14T03:30-04")),
            // A long night, and an end that comes twice.
            ("21:00", "08:00", "2027-11-06T22:00-04", Some("2027-11-07T08:00-05")),
            ("21:00", "01:30", "2027-11-07T01:10-04", Some("2027-11-07T01:30-04")),
            ("21:00", "01:30", "2027-11-07T01:10-05", Some("2027-11-07T01:30-05")),
        ] {
            let time = |text: &str| text.to_owned().try_into().unwrap();
            let hours = QuietHours { from: time(from), until: time(until) };
            assert_eq!(
                hours.end(now.parse().unwrap(), &zone),
                end.map(|end| end.parse().unwrap()),
                "{until} {now}"
            );
        }
    }
}
