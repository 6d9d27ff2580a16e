//! Times in a filter: dates, instants, and distances from now.

use std::cmp::Ordering;

use jiff::{
    Span, Timestamp, ZonedDateTime,
    civil::{Date, DateTime},
    tz::TimeZone,
};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;

/// When a filter is tested, and where its days begin and end.
#[derive(Clone, Debug)]
pub struct Now {
    pub at: Timestamp,
    pub zone: TimeZone,
}

impl Now {
    pub fn utc(at: Timestamp) -> Self {
        Self { at, zone: TimeZone::UTC }
    }

    fn day_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }
}

/// A time as it was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Time {
    pub at: Timestamp,
    /// Without one it is read as UTC, and its date is the same in every zone.
    has_offset: bool,
}

impl Time {
    /// ISO 8601 text. The hyphens are required, because 20240131 is as likely an id.
    pub fn parse(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.as_bytes().get(4) == Some(&b'-'))?;
        if let Ok(at) = text.parse() {
            return Some(Self { at, has_offset: true });
        }
        Some(Self { at: TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()?, has_offset: false })
    }

    fn day(self, now: &Now) -> Date {
        if self.has_offset { now.day_of(self.at) } else { utc(self.at).date() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Moment {
    Instant(Time),
    Day(Date),
    FromNow(Span),
    DaysFromToday(i8),
}

impl Moment {
    pub fn parse(text: &str) -> Option<Self> {
        let words = text.trim().to_lowercase();
        let ahead = words.strip_suffix(" from now").or_else(|| words.strip_prefix("in "));
        Some(match words.as_str() {
            "now" => Self::FromNow(Span::new()),
            "yesterday" => Self::DaysFromToday(-1),
            "today" => Self::DaysFromToday(0),
            "tomorrow" => Self::DaysFromToday(1),
            _ if let Some(length) = words.strip_suffix(" ago") => Self::FromNow(-span(length)?),
            _ if let Some(length) = ahead => Self::FromNow(span(length)?),
            _ if words.len() == 10 => Self::Day(utc(Time::parse(text)?.at).date()),
            _ => Self::Instant(Time::parse(text)?),
        })
    }

    /// Whether `time` is before, at or after this. Any time of a day is at that day.
    pub fn place(&self, time: Time, now: &Now) -> Option<Ordering> {
        match self {
            Self::Instant(instant) => Some(time.at.cmp(&instant.at)),
            Self::FromNow(span) => Some(time.at.cmp(&shift(now.at, *span)?)),
            Self::Day(_) | Self::DaysFromToday(_) => Some(time.day(now).cmp(&self.date(now)?)),
        }
    }

    pub fn date(&self, now: &Now) -> Option<Date> {
        match self {
            Self::Instant(instant) => Some(instant.day(now)),
            Self::Day(date) => Some(*date),
            Self::FromNow(span) => {
                now.zone.to_datetime(now.at).checked_add(*span).ok().map(|then| then.date())
            }
            Self::DaysFromToday(days) => now.day_of(now.at).checked_add(Span::new().days(*days)).ok(),
        }
    }

    /// Whether `time` falls on this day of some year. February 29 falls on the 28th in other years.
    pub fn is_anniversary_of(&self, time: Time, now: &Now) -> bool {
        // Many systems write a birthday as its midnight in UTC.
        let is_date = time.at.as_millisecond() % DAY_MILLIS == 0;
        let first = if is_date { utc(time.at).date() } else { time.day(now) };
        self.date(now).is_some_and(|day| {
            first.month() == day.month() && first.day().min(day.days_in_month()) == day.day()
        })
    }
}

/// A length of time, such as `30 days` or `2h`.
pub(crate) fn span(text: &str) -> Option<Span> {
    text.trim().to_lowercase().parse::<Span>().ok().filter(|span| !span.is_negative())
}

pub(crate) fn shift(now: Timestamp, span: Span) -> Option<Timestamp> {
    Some(utc(now).checked_add(span).ok()?.timestamp())
}

fn utc(time: Timestamp) -> ZonedDateTime {
    time.to_zoned_datetime(TimeZone::UTC)
}
