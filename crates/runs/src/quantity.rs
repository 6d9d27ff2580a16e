//! Quantities as people write them in definitions: `20s`, `25KB`, `0.15`.

use std::{fmt, ops, time::Duration};

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A bare number, or text with a unit.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number with its unit, such as 20s or 25KB")]
enum Typed {
    Number(f64),
    Text(String),
}

/// A length of time. A bare number is seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Typed", into = "String")]
pub struct Span(pub Duration);

impl TryFrom<Typed> for Span {
    type Error = String;

    fn try_from(typed: Typed) -> Result<Self, String> {
        let span = match &typed {
            Typed::Number(seconds) => Duration::try_from_secs_f64(*seconds).ok(),
            Typed::Text(text) => text.parse::<SignedDuration>().ok().and_then(|span| span.try_into().ok()),
        };
        span.filter(|span| !span.is_zero())
            .map(Self)
            .ok_or_else(|| "expected a time such as 500ms, 20s or 5m".into())
    }
}

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map_or_else(|_| Typed::Text(text.to_owned()), Typed::Number).try_into()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

/// A number of bytes. A KB is 1,000 of them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Typed", into = "String")]
pub struct Size(pub usize);

impl TryFrom<Typed> for Size {
    type Error = String;

    fn try_from(typed: Typed) -> Result<Self, String> {
        let bytes = match typed {
            Typed::Number(bytes) => Some(bytes),
            Typed::Text(text) => {
                let text = text.to_lowercase();
                let units =
                    [("kib", 1024.0), ("mib", 1_048_576.0), ("kb", 1e3), ("mb", 1e6), ("b", 1.0), ("", 1.0)];
                units.iter().find_map(|(unit, bytes)| {
                    Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * bytes)
                })
            }
        };
        bytes
            .filter(|&bytes| bytes >= 1.0)
            .map(|bytes| Self(bytes as usize))
            .ok_or_else(|| "expected a size such as 25KB".into())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            bytes if bytes % 1_000_000 == 0 => write!(f, "{}MB", bytes / 1_000_000),
            bytes if bytes % 1000 == 0 => write!(f, "{}KB", bytes / 1000),
            bytes => write!(f, "{bytes}B"),
        }
    }
}

impl From<Size> for String {
    fn from(size: Size) -> Self {
        size.to_string()
    }
}

/// Dollars or credits, held in billionths so that sums are exact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64", into = "f64")]
pub struct Amount(pub i64);

impl Amount {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1_000_000_000);

    pub fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(i64::try_from(count).unwrap_or(i64::MAX)))
    }

    /// With cents, and with more digits only where cents would hide it: `$1.50`, `$0.00028`.
    pub fn dollars(self) -> String {
        let dollars = f64::from(self);
        let digits = if self.0 > 0 { (1.0 - dollars.log10().floor()).max(2.0) as usize } else { 2 };
        format!("${dollars:.digits$}")
    }
}

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        if (0.0..=1e9).contains(&amount) {
            Ok(Self((amount * 1e9).round() as i64))
        } else {
            Err("expected an amount from 0 to 1,000,000,000")
        }
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        amount.0 as f64 / 1e9
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f64::from(*self).fmt(f)
    }
}

impl ops::AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn spans_and_sizes_read_as_people_write_them() {
        for (typed, millis) in
            [(json!("20s"), 20_000), (json!("1.5 s"), 1500), (json!("5 min"), 300_000), (json!(2), 2000)]
        {
            assert_eq!(from_value::<Span>(typed).unwrap().0.as_millis(), millis);
        }
        for (typed, bytes) in
            [(json!("25KB"), 25_000), (json!("1 kib"), 1024), (json!("1.5MB"), 1_500_000), (json!(300), 300)]
        {
            assert_eq!(from_value::<Size>(typed).unwrap(), Size(bytes));
        }
        assert!(from_value::<Span>(json!("-2s")).is_err());
        assert!(from_value::<Size>(json!("many")).is_err());
    }

    #[test]
    fn small_sums_of_money_keep_two_significant_digits() {
        let shown = |dollars: f64| Amount::try_from(dollars).unwrap().dollars();
        assert_eq!(
            [shown(0.0), shown(12.5), shown(0.25), shown(0.00028)],
            ["$0.00", "$12.50", "$0.25", "$0.00028"]
        );
    }
}
