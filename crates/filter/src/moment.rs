//! Times in a filter: dates, instants, and distances from now. Days are UTC.

use std::cmp::Ordering;

use jiff::{
    Span, Timestamp, ZonedDateTime,
    civil::{Date, DateTime},
    tz::TimeZone,
};

#[derive(Clone, Debug)]
pub(crate) enum Moment {
    Instant(Timestamp),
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
            _ if words.len() == 10 => Self::Day(utc(timestamp(text)?).date()),
            _ => Self::Instant(timestamp(text)?),
        })
    }

    /// Whether `time` is before, at or after this. Any time of a day is at that day.
    pub fn place(&self, time: Timestamp, now: Timestamp) -> Option<Ordering> {
        match self {
            Self::Instant(instant) => Some(time.cmp(instant)),
            Self::FromNow(span) => Some(time.cmp(&shift(now, *span)?)),
            Self::Day(_) | Self::DaysFromToday(_) => Some(utc(time).date().cmp(&self.date(now)?)),
        }
    }

    pub fn date(&self, now: Timestamp) -> Option<Date> {
        match self {
            Self::Instant(instant) => Some(utc(*instant).date()),
            Self::Day(date) => Some(*date),
            Self::FromNow(span) => Some(utc(shift(now, *span)?).date()),
            Self::DaysFromToday(days) => utc(now).date().checked_add(Span::new().days(*days)).ok(),
        }
    }

    /// Whether `time` falls on this day of some year. February 29 falls on the 28th in other years.
    pub fn is_anniversary_of(&self, time: Timestamp, now: Timestamp) -> bool {
        let first = utc(time).date();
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

/// ISO 8601 text. The hyphens are required, because 20240131 is as likely an id.
pub(crate) fn timestamp(text: &str) -> Option<Timestamp> {
    let text = Some(text.trim()).filter(|text| text.as_bytes().get(4) == Some(&b'-'))?;
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

pub(crate) fn utc(time: Timestamp) -> ZonedDateTime {
    time.to_zoned_datetime(TimeZone::UTC)
}
