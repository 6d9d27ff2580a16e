//! `date` and `time_zone`. A time is in UTC until `time_zone` moves it.

use std::rc::Rc;

use jiff::{Timestamp, ZonedDateTime, fmt::strtime, tz::TimeZone};

use super::{Applied, Call, calendar, zones};
use crate::{
    Escape,
    error::{Fallible, quoted},
    escape::Safe,
    value::{Builder, Value},
};

/// A date with no time of day starts at midnight in `zone`.
fn time(call: &Call, zone: &TimeZone) -> Option<ZonedDateTime> {
    let instant = match &call.input {
        Value::Time(time) => return Some((**time).clone()),
        Value::Number(seconds) => Timestamp::from_second(seconds.truncate()).ok()?,
        Value::Text(text) => calendar::read(text, zone, || call.world.now())?,
        _ => return None,
    };
    Some(instant.to_zoned_datetime(TimeZone::UTC))
}

/// What is not a time passes through, and a person with no zone gets UTC.
pub(super) fn time_zone<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let name = call.text_at(0)?;
    let zone = zones::find(name.trim()).ok_or_else(|| format!("unknown time zone {}", quoted(&name)))?;
    let time = time(call, &zone).map(|time| time.with_time_zone(zone));
    Ok(time.map_or_else(|| call.input.clone(), |time| Value::Time(Rc::new(time))))
}

pub(super) fn date<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let format = call.text_at(0)?;
    let Some(time) = time(call, &TimeZone::UTC).filter(|_| !format.is_empty()) else {
        return Ok(call.input.clone());
    };
    call.build(|out| {
        // The author's `<br>` in a format is markup, but the spaces in a date do not belong in a URL.
        format.runs().try_for_each(|(run, safe)| {
            let safe = if safe.covers(Escape::Html) { Safe::In(Escape::Html) } else { Safe::Nowhere };
            strftime(&time, run, safe, out)
        })
    })
}

/// Formats as Ruby does: a directive that it does not know is kept as written.
fn strftime(time: &ZonedDateTime, mut format: &str, safe: Safe, out: &mut Builder) -> Fallible<()> {
    while let Some(at) = format.find('%') {
        out.budget.spend(2)?;
        out.push(&format[..at], safe)?;
        let rest = &format[at + 1..];
        let flags = rest.bytes().take_while(|byte| b"-_^#:0123456789".contains(byte)).count();
        let (directive, after) = rest.split_at(rest.ceil_char_boundary(flags + 1));
        let (flags, letter) = directive.split_at(flags);
        out.push(&expand(time, flags, letter).unwrap_or_else(|| format!("%{directive}")), safe)?;
        format = after;
    }
    out.push(format, safe)
}

fn expand(time: &ZonedDateTime, flags: &str, letter: &str) -> Option<String> {
    // jiff refuses two-digit years outside 1969 to 2068, which many dates of birth are.
    let year = time.year().rem_euclid(100);
    let format = match letter {
        "y" if flags == "-" => &year.to_string(),
        "y" => &format!("{year:02}"),
        "D" | "x" => &format!("%m/%d/{year:02}"),
        "c" => "%a %b %e %H:%M:%S %Y",
        "r" => "%I:%M:%S %p",
        "v" => "%e-%^b-%Y",
        "X" => "%H:%M:%S",
        "L" if flags.is_empty() => "%3f",
        "L" => &format!("%{flags}f"),
        "f" | "Q" | "q" | "." => return None,
        _ => &format!("%{flags}{letter}"),
    };
    strtime::format(format, time).ok()
}
