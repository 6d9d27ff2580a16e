//! Dates as people spell them, turned into ISO 8601.

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    fmt::strtime,
};
use serde::{Deserialize, Serialize};

use crate::number::is_digits;

/// How a column spells 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

const NAMED_MONTHS: [&str; 7] =
    ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// Whether `text` is already an ISO 8601 date, with or without a time.
pub(crate) fn is_iso(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _] | [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', ..]
    ) && (text.parse::<DateTime>().is_ok() || text.parse::<Timestamp>().is_ok())
}

/// `text` in ISO 8601. A date that depends on the order of day and month is read only if given one.
pub(crate) fn to_iso(text: &str, order: Option<DateOrder>) -> Option<String> {
    if !(8..=48).contains(&text.len()) {
        return None;
    }
    if is_iso(text) {
        return Some(text.to_owned());
    }
    if let Ok(moment) = strtime::parse("%Y-%m-%d %H:%M:%S %z", text) {
        return moment.to_string("%Y-%m-%dT%H:%M:%S%:z").ok();
    }
    let Some(colon) = text.find(':') else {
        return date(text, order).map(|date| date.to_string());
    };
    let (day, clock) = text.split_at(text[..colon].rfind(' ')?);
    let clock = CLOCKS.iter().find_map(|format| Time::strptime(format, clock.trim_start()).ok())?;
    Some(date(day.trim_end_matches([',', ' ']), order)?.to_datetime(clock).to_string())
}

fn date(text: &str, order: Option<DateOrder>) -> Option<Date> {
    let date = if text.contains(char::is_alphabetic) {
        NAMED_MONTHS.iter().find_map(|format| Date::strptime(format, text).ok())
    } else {
        numeric_date(text, order)
    };
    // A two-digit year leaves the century to a guess.
    date.filter(|date| date.year() >= 1000)
}

fn numeric_date(text: &str, order: Option<DateOrder>) -> Option<Date> {
    let mark = text.chars().find(|c| matches!(c, '/' | '.' | '-'))?;
    let mut parts = text.split(mark).map(|part| is_digits(part).then_some(part));
    let (first, second, third) = (parts.next()??, parts.next()??, parts.next()??);
    let (year, month, day) = match order {
        _ if parts.next().is_some() => return None,
        // 2024.1.5 is more often a version than a date.
        _ if mark == '.' && first.len() == 4 && text.len() < 10 => return None,
        _ if first.len() == 4 => (first, second, third),
        // Nobody who writes dates with points puts the month first.
        _ if mark == '.' => (third, second, first),
        Some(DateOrder::DayFirst) => (third, second, first),
        Some(DateOrder::MonthFirst) => (third, first, second),
        None => return None,
    };
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}
