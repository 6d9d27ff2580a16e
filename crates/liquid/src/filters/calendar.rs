//! Reads a date and time in the many ways that people and systems write them.

use jiff::{
    SignedDuration, Timestamp,
    civil::{Date, Time},
    tz::{Offset, TimeZone},
};

const LONGEST: usize = 128;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The zones that RFC 2822 names, and common ones with one meaning, with their hours from UTC.
#[rustfmt::skip]
const ZONES: [(&str, i32); 31] = [
    ("z", 0), ("ut", 0), ("utc", 0), ("gmt", 0), ("est", -5), ("edt", -4),
    ("cst", -6), ("cdt", -5), ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
    ("akst", -9), ("akdt", -8), ("hst", -10), ("brt", -3), ("wet", 0), ("west", 1), ("bst", 1),
    ("cet", 1), ("cest", 2), ("eet", 2), ("eest", 3), ("msk", 3), ("sgt", 8), ("jst", 9), ("kst", 9),
    ("aest", 10), ("aedt", 11), ("nzst", 12), ("nzdt", 13),
];

/// `None` when the text is not a date, or could be two different ones, like `03/04/2025`.
/// A time with no offset is in UTC, but a date with no time is that day in `zone`.
pub(super) fn read(text: &str, zone: &TimeZone, now: impl Fn() -> Timestamp) -> Option<Timestamp> {
    if text.len() > LONGEST {
        return None;
    }
    match text.trim().to_ascii_lowercase().as_str() {
        "now" | "today" => Some(now()),
        digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            Timestamp::from_second(digits.parse().ok()?).ok()
        }
        // jiff would read a leap second as the second before it.
        written => written.parse().ok().filter(|_| !written.contains(":60")).or_else(|| {
            let plain = written.replace(char::is_whitespace, " ").replace("a.m", "am").replace("p.m", "pm");
            Fields::read(&plain)?.instant(zone, now)
        }),
    }
}

#[derive(Default)]
struct Fields<'t> {
    /// The numbers of the date, in the order written.
    numbers: Vec<&'t str>,
    /// Two numbers are a date only with a `/` between them: `10.31` is more likely a price.
    slashed: bool,
    month: Option<i8>,
    clock: Option<&'t str>,
    afternoon: Option<bool>,
    offset_seconds: Option<i32>,
}

impl<'t> Fields<'t> {
    fn read(mut rest: &'t str) -> Option<Self> {
        let mut fields = Self::default();
        let mut previous = " ";
        while let Some(first) = rest.chars().next() {
            let run =
                |allowed: fn(char) -> bool| &rest[..rest.len() - rest[1..].trim_start_matches(allowed).len()];
            let token = match first {
                'a'..='z' => run(|next| next.is_ascii_lowercase()),
                '+' | '-' if fields.clock.is_some() => run(|next| next.is_ascii_digit() || next == ':'),
                '0'..='9' if rest.trim_start_matches(|next: char| next.is_ascii_digit()).starts_with(':') => {
                    run(|next| next.is_ascii_digit() || next == ':' || next == '.')
                }
                '0'..='9' if previous == "t" => run(|next| next.is_ascii_digit() || next == '.'),
                '0'..='9' => run(|next| next.is_ascii_digit()),
                '-' if previous == " " && fields.numbers.is_empty() => return None,
                ' ' | ',' | '-' | '/' | '.' => &rest[..1],
                // JavaScript ends with the zone's full name in brackets.
                '(' => break,
                _ => return None,
            };
            // ISO 8601 lets a time after `T` go without its colons.
            if first.is_ascii_digit() && previous == "t" {
                fields.clock = Some(token);
            } else {
                fields.take(token)?;
            }
            (previous, rest) = (token, &rest[token.len()..]);
        }
        Some(fields)
    }

    fn take(&mut self, token: &'t str) -> Option<()> {
        let abbreviates = |name: &&str| token.len() >= 3 && name.starts_with(token);
        match token {
            "/" => self.slashed = true,
            " " | "," | "-" | "." | "t" | "at" | "of" | "st" | "nd" | "rd" | "th" => {}
            "am" | "pm" => {
                self.afternoon = Some(token == "pm");
                self.clock = self.clock.or_else(|| self.numbers.pop());
            }
            _ if token.starts_with(['+', '-']) => self.offset_seconds = Some(offset_seconds(token)?),
            _ if token.contains(':') => self.clock = Some(token),
            _ if token.starts_with(|first: char| first.is_ascii_digit()) => self.numbers.push(token),
            _ if WEEKDAYS.iter().any(abbreviates) => {}
            _ => match MONTHS.iter().position(abbreviates) {
                Some(index) => self.month = Some(index as i8 + 1),
                None => self.offset_seconds = Some(ZONES.iter().find(|(name, _)| *name == token)?.1 * 3600),
            },
        }
        Some(())
    }

    fn instant(&self, zone: &TimeZone, now: impl Fn() -> Timestamp) -> Option<Timestamp> {
        let zone = match (self.clock, self.offset_seconds) {
            (None, None) => zone,
            (_, seconds) => &TimeZone::fixed(Offset::from_seconds(seconds.unwrap_or(0)).ok()?),
        };
        let midnight = self.date(|| zone.to_datetime(now()).date())?.to_datetime(Time::midnight());
        zone.to_timestamp(midnight).ok()?.checked_add(self.since_midnight()?).ok()
    }

    fn date(&self, today: impl Fn() -> Date) -> Option<Date> {
        let small = |number: &str| number.parse::<i8>().ok();
        let (year, month, day) = match (self.month, self.numbers.as_slice()) {
            (None, []) => return self.clock.map(|_| today()),
            (None, [packed]) if packed.len() == 8 => {
                (&packed[..4], small(&packed[4..6])?, small(&packed[6..])?)
            }
            (None, [year, month, day]) if year.len() == 4 => (*year, small(month)?, small(day)?),
            (None, [year, month]) if self.slashed && year.len() == 4 => (*year, small(month)?, 1),
            (None, [first, second]) if self.slashed => {
                let (month, day) = month_and_day(small(first)?, small(second)?)?;
                return Date::new(today().year(), month, day).ok();
            }
            (None, [first, second, year]) if year.len() == 4 => {
                let (month, day) = month_and_day(small(first)?, small(second)?)?;
                (*year, month, day)
            }
            (Some(month), [year, day] | [day, year]) if year.len() == 4 => (*year, month, small(day)?),
            (Some(month), [day, year]) if year.len() == 2 => (*year, month, small(day)?),
            (Some(month), [year]) if year.len() == 4 => (*year, month, 1),
            (Some(month), [day]) => return Date::new(today().year(), month, small(day)?).ok(),
            _ => return None,
        };
        // As in Ruby, two digits are a year from 1969 to 2068.
        let century = match year {
            _ if year.len() == 4 => 0,
            _ if year < "69" => 2000,
            _ => 1900,
        };
        Date::new(century + year.parse::<i16>().ok()?, month, day).ok()
    }

    /// `24:00` ends the day, and a leap second ends its minute.
    fn since_midnight(&self) -> Option<SignedDuration> {
        let clock = self.clock.unwrap_or("0");
        let (clock, fraction) = clock.split_once('.').unwrap_or((clock, ""));
        let parts = match clock.len() {
            3 if !clock.contains(':') => vec![&clock[..1], &clock[1..]],
            4 | 6 if !clock.contains(':') => {
                (0..clock.len()).step_by(2).map(|at| &clock[at..at + 2]).collect()
            }
            _ => clock.split(':').collect(),
        };
        let part =
            |index: usize| parts.get(index).map_or(Some(0), |part| part.parse::<u8>().ok().map(i64::from));
        let (hour, minute, second) = (part(0)?, part(1)?, part(2)?);
        let valid = hour < 24 && minute < 60 && second <= 60 || (hour, minute, second) == (24, 0, 0);
        let hour = self.afternoon.map_or(hour, |afternoon| hour % 12 + if afternoon { 12 } else { 0 });
        let nanoseconds = format!("{fraction:0<9.9}").parse().ok()?;
        valid.then(|| SignedDuration::new(hour * 3600 + minute * 60 + second, nanoseconds))
    }
}

/// Two numbers in either order, when only one reading makes sense.
fn month_and_day(first: i8, second: i8) -> Option<(i8, i8)> {
    (first == second || first.max(second) > 12).then_some((first.min(second), first.max(second)))
}

/// `+05:30`, `-0800` or `+2`.
pub(super) fn offset_seconds(token: &str) -> Option<i32> {
    let digits = token.strip_prefix(['+', '-'])?.replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    Some(minutes * if token.starts_with('-') { -60 } else { 60 })
}
