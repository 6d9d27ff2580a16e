//! Reads a date and time in the many ways that people and systems write them.

use jiff::{
    Timestamp,
    civil::{Date, Time},
    tz::Offset,
};

const LONGEST: usize = 128;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The zones that RFC 2822 names, with their hours from UTC.
#[rustfmt::skip]
const ZONES: [(&str, i32); 12] = [
    ("z", 0), ("ut", 0), ("utc", 0), ("gmt", 0), ("est", -5), ("edt", -4),
    ("cst", -6), ("cdt", -5), ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
];

/// `None` when the text is not a date, or could be two different ones, like `03/04/2025`.
pub(super) fn read(text: &str, now: impl Fn() -> Timestamp) -> Option<Timestamp> {
    if text.len() > LONGEST {
        return None;
    }
    match text.trim().to_ascii_lowercase().as_str() {
        "now" | "today" => Some(now()),
        digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            Timestamp::from_second(digits.parse().ok()?).ok()
        }
        written => written.parse().ok().or_else(|| Fields::read(written)?.instant(now)),
    }
}

#[derive(Default)]
struct Fields<'t> {
    /// The numbers of the date, in the order written.
    numbers: Vec<&'t str>,
    month: Option<i8>,
    clock: Option<&'t str>,
    afternoon: Option<bool>,
    offset_seconds: i32,
}

impl<'t> Fields<'t> {
    fn read(mut rest: &'t str) -> Option<Self> {
        let mut fields = Self::default();
        let mut previous = ' ';
        while let Some(first) = rest.chars().next() {
            let run =
                |allowed: fn(char) -> bool| &rest[..rest.len() - rest[1..].trim_start_matches(allowed).len()];
            let token = match first {
                'a'..='z' => run(|next| next.is_ascii_lowercase()),
                '+' | '-' if fields.clock.is_some() => run(|next| next.is_ascii_digit() || next == ':'),
                '0'..='9' if rest.trim_start_matches(|next: char| next.is_ascii_digit()).starts_with(':') => {
                    run(|next| next.is_ascii_digit() || next == ':' || next == '.')
                }
                '0'..='9' => run(|next| next.is_ascii_digit()),
                '-' if previous == ' ' && fields.numbers.is_empty() => return None,
                ' ' | ',' | '-' | '/' | '.' => &rest[..1],
                // JavaScript ends with the zone's full name in brackets.
                '(' => break,
                _ => return None,
            };
            fields.take(token)?;
            (previous, rest) = (first, &rest[token.len()..]);
        }
        Some(fields)
    }

    fn take(&mut self, token: &'t str) -> Option<()> {
        let abbreviates = |name: &&str| token.len() >= 3 && name.starts_with(token);
        match token {
            " " | "," | "-" | "/" | "." | "t" | "at" | "of" | "st" | "nd" | "rd" | "th" => {}
            "am" | "pm" => {
                self.afternoon = Some(token == "pm");
                self.clock = self.clock.or_else(|| self.numbers.pop());
            }
            _ if token.starts_with(['+', '-']) => self.offset_seconds = offset_seconds(token)?,
            _ if token.contains(':') => self.clock = Some(token),
            _ if token.starts_with(|first: char| first.is_ascii_digit()) => self.numbers.push(token),
            _ if WEEKDAYS.iter().any(abbreviates) => {}
            _ => match MONTHS.iter().position(abbreviates) {
                Some(index) => self.month = Some(index as i8 + 1),
                None => self.offset_seconds = ZONES.iter().find(|(name, _)| *name == token)?.1 * 3600,
            },
        }
        Some(())
    }

    fn instant(&self, now: impl Fn() -> Timestamp) -> Option<Timestamp> {
        let offset = Offset::from_seconds(self.offset_seconds).ok()?;
        let date = self.date(|| offset.to_datetime(now()).date())?;
        offset.to_timestamp(date.to_datetime(self.time()?)).ok()
    }

    fn date(&self, today: impl Fn() -> Date) -> Option<Date> {
        let small = |number: &str| number.parse::<i8>().ok();
        let (year, month, day) = match (self.month, self.numbers.as_slice()) {
            (None, []) => return self.clock.map(|_| today()),
            (None, [year, month, day]) if year.len() == 4 => (year, small(month)?, small(day)?),
            (None, [first, second, year]) if year.len() == 4 => {
                let (first, second) = (small(first)?, small(second)?);
                (first == second || first.max(second) > 12).then_some((
                    year,
                    first.min(second),
                    first.max(second),
                ))?
            }
            (Some(month), [year, day] | [day, year]) if year.len() == 4 => (year, month, small(day)?),
            (Some(month), [year]) if year.len() == 4 => (year, month, 1),
            (Some(month), [day]) => return Date::new(today().year(), month, small(day)?).ok(),
            _ => return None,
        };
        Date::new(year.parse().ok()?, month, day).ok()
    }

    fn time(&self) -> Option<Time> {
        let clock = self.clock.unwrap_or("0");
        let (clock, fraction) = clock.split_once('.').unwrap_or((clock, ""));
        let mut parts = clock.split(':').map(|part| part.parse::<i8>().ok());
        let mut next = || parts.next().unwrap_or(Some(0));
        let (hour, minute, second) = (next()?, next()?, next()?);
        let hour = self.afternoon.map_or(hour, |afternoon| hour % 12 + if afternoon { 12 } else { 0 });
        Time::new(hour, minute, second, format!("{fraction:0<9.9}").parse().ok()?).ok()
    }
}

/// `+05:30`, `-0800` or `+2`.
fn offset_seconds(token: &str) -> Option<i32> {
    let digits = token[1..].replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() > 2 { number / 100 * 60 + number % 100 } else { number * 60 };
    Some(minutes * if token.starts_with('-') { -60 } else { 60 })
}
