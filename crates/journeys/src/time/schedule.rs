//! When a schedule lets people in, or fires a trigger.

use errand_filter::{Condition, Filter, Op};
use jiff::{Span, Timestamp, civil, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::DAY;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Such as `2027-03-01T09:00`. When absent: once, at the launch.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub at: Option<WallTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<Period>,
    /// The last day.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub until: Option<civil::Date>,
    /// Whether `at` is in each person's own time zone, not the workspace's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local_time: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SchedulePeriod")]
pub enum Period {
    Day,
    Week,
    /// A month without the day has its last.
    Month,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct WallTime(civil::DateTime);

impl TryFrom<String> for WallTime {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // An offset would be read, and dropped.
        let time = text.trim().parse().ok().filter(|_| text.trim().parse::<Timestamp>().is_err());
        time.map(Self).ok_or("expected a date and time with no zone, such as 2027-03-01T09:00")
    }
}

impl From<WallTime> for String {
    fn from(WallTime(time): WallTime) -> Self {
        time.strftime(if time.second() == 0 { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S" }).to_string()
    }
}

/// One instant at which people enter.
pub struct Pass {
    pub at: Timestamp,
    /// Whose turn it is, if not everyone's.
    pub only: Option<Filter>,
}

impl Schedule {
    pub fn fault(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Self { at: None, every: Some(_), .. } | Self { at: None, local_time: true, .. } => {
                Some(("at", "say when"))
            }
            Self { every: None, until: Some(_), .. } => {
                Some(("until", "only a schedule that repeats has a last day"))
            }
            Self { at: Some(at), until: Some(until), .. } if *until < at.0.date() => {
                Some(("until", "this is before the first day"))
            }
            _ => None,
        }
    }

    pub fn next_pass(&self, after: Timestamp, launch: Timestamp, workspace: &TimeZone) -> Option<Pass> {
        let Some(WallTime(first)) = self.at else {
            return (after < launch).then_some(Pass { at: launch, only: None });
        };
        let at_home = self.next_in(first, after, workspace);
        if !self.local_time {
            return at_home.map(|at| Pass { at, only: None });
        }
        let next = |name: &str| self.next_in(first, after, &TimeZone::get(name).ok()?);
        let zones: Vec<_> =
            jiff::tz::db().available().map(|name| (next(name.as_str()), name.to_string())).collect();
        let at = zones.iter().map(|(next, _)| *next).chain([at_home]).flatten().min()?;
        // Whoever has no zone goes with the workspace's, so that one is named by leaving the others out.
        let is_home = at_home == Some(at);
        let names =
            zones.into_iter().filter(|(next, _)| (*next == Some(at)) != is_home).map(|(_, name)| name);
        let only = Condition::new("time_zone", if is_home { Op::NotIn } else { Op::In }, names.collect());
        Some(Pass { at, only: only.ok().map(Filter::Condition) })
    }

    /// Whether it is for once, and some time zone has had its turn.
    pub(crate) fn is_partly_over(&self, now: Timestamp, workspace: &TimeZone) -> bool {
        self.every.is_none()
            && self.at.is_some()
            && self.next_pass(Timestamp::UNIX_EPOCH, now, workspace).is_some_and(|first| first.at <= now)
    }

    /// Each time is counted from the first, so that the 31st comes back after a short month.
    fn next_in(&self, first: civil::DateTime, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let (period, most_days) = match self.every {
            None => return zone.to_timestamp(first).ok().filter(|at| *at > after),
            Some(Period::Day) => (Span::new().days(1), 1),
            Some(Period::Week) => (Span::new().weeks(1), 7),
            Some(Period::Month) => (Span::new().months(1), 31),
        };
        let elapsed = after.as_millisecond() - zone.to_timestamp(first).ok()?.as_millisecond();
        ((elapsed / (most_days * DAY) - 1).max(0)..)
            .map_while(|count| first.checked_add(period.checked_mul(count).ok()?).ok())
            .take_while(|time| self.until.is_none_or(|until| time.date() <= until))
            .map_while(|time| zone.to_timestamp(time).ok())
            .find(|at| *at > after)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    /// The first passes that someone in `zone` is part of.
    fn passes(schedule: Value, zone: Option<&str>, most: usize) -> Vec<String> {
        let (schedule, home): (Schedule, _) =
            (from_value(schedule).unwrap(), TimeZone::get("Europe/Berlin").unwrap());
        let start: Timestamp = "2027-01-01T00:00:00Z".parse().unwrap();
        let next = |after| schedule.next_pass(after, start, &home);
        std::iter::successors(next(start), |pass| next(pass.at))
            .filter(|pass| {
                pass.only.as_ref().is_none_or(|only| {
                    only.matches(&|_| zone.map(Value::from), &errand_filter::Now::utc(start))
                })
            })
            .take(most)
            .map(|pass| pass.at.strftime("%m-%d %H:%M").to_string())
            .collect()
    }

    #[test]
    fn the_31st_falls_on_each_months_last_day() {
        let monthly = json!({"at": "2027-01-31T09:00", "every": "month"});
        assert_eq!(passes(monthly, None, 4), ["01-31 08:00", "02-28 08:00", "03-31 07:00", "04-30 07:00"]);
    }

    #[test]
    fn each_zone_has_one_pass_a_day_across_a_change_of_the_clocks() {
        let daily =
            json!({"at": "2027-03-13T09:00", "every": "day", "until": "2027-03-14", "local_time": true});
        for (zone, expected) in [
            (Some("America/New_York"), ["03-13 14:00", "03-14 13:00"]),
            (Some("Asia/Kathmandu"), ["03-13 03:15", "03-14 03:15"]),
            (Some("Pacific/Kiritimati"), ["03-12 19:00", "03-13 19:00"]),
            (None, ["03-13 08:00", "03-14 08:00"]),
        ] {
            assert_eq!(passes(daily.clone(), zone, 9), expected, "{zone:?}");
        }
    }

    #[test]
    fn a_time_with_an_offset_is_refused() {
        assert!(from_value::<Schedule>(json!({"at": "2027-03-13T09:00+02:00"})).is_err());
    }
}
