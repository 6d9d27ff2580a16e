//! Lengths, delays and schedules: pure rules over the calendar.

mod delay;
mod schedule;

use std::fmt;

use jiff::{Span, Timestamp, civil, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{delay::Delay, schedule::Schedule};

const DAY: i64 = 86_400_000;

/// Such as `30m`, `4h`, `3d`, `2w` or `1mo`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Length(Span);

impl Length {
    pub fn days(count: i64) -> Self {
        Self(Span::new().days(count))
    }

    pub fn hours(count: i64) -> Self {
        Self(Span::new().hours(count))
    }

    /// The fewest whole days that it can span.
    pub fn least_days(self) -> i64 {
        self.millis() / DAY - 2 * i64::from(self.0.get_months())
    }

    /// Where no date is at hand, a day has 24 hours and a month 30 days.
    pub fn millis(self) -> i64 {
        let Self(span) = self;
        let months = 12 * i64::from(span.get_years()) + i64::from(span.get_months());
        let days = 30 * months + 7 * i64::from(span.get_weeks()) + i64::from(span.get_days());
        let rest = span.years(0).months(0).weeks(0).days(0).total(jiff::Unit::Millisecond);
        (days * DAY).saturating_add(rest.map_or(i64::MAX, |millis| millis as i64))
    }
}

impl TryFrom<String> for Length {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let length =
            text.trim().to_lowercase().parse().ok().filter(|span: &Span| !span.is_negative()).map(Self);
        let fault = || format!("{text:?} is not a time of up to ten years, such as 30m, 4h, 3d, 2w or 1mo");
        length.filter(|length| length.millis() <= 3660 * DAY).ok_or_else(fault)
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_friendly())
    }
}

impl From<Length> for String {
    fn from(length: Length) -> Self {
        length.to_string()
    }
}

/// An ISO 8601 time. One without an offset is in `zone`.
pub fn instant(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().ok().or_else(|| zone.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok())
}

/// A time as a person in `zone` would say it.
pub fn spoken(time: Timestamp, zone: &TimeZone) -> String {
    time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}
