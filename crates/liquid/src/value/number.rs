//! Arithmetic as Liquid does it: whole numbers stay whole, and fractions are worked in decimal, so
//! that 0.1 plus 0.2 is 0.3.

use std::{cmp::Ordering, fmt};

use super::is_space;
use crate::error::Fallible;

/// A float is always finite.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

const TOO_LARGE: &str = "the number is too large";

impl Number {
    /// Reads text that is a decimal number; failing that, the whole number that it starts with, or 0.
    pub fn leading(text: &str) -> Self {
        let text = text.trim_matches(is_space);
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let length = match unsigned.split_once('.') {
            Some((whole, fraction)) if digits(whole) && digits(fraction) => unsigned.len(),
            _ => unsigned.bytes().take_while(u8::is_ascii_digit).count(),
        };
        Self::parse(&text[..text.len() - unsigned.len() + length]).unwrap_or(Self::Int(0))
    }

    /// Reads digits with an optional sign and point.
    pub fn parse(digits: &str) -> Option<Self> {
        digits.parse().map(Self::Int).ok().or_else(|| Self::finite(digits.parse().ok()?))
    }

    fn finite(float: f64) -> Option<Self> {
        float.is_finite().then_some(Self::Float(float))
    }

    pub fn float(self) -> f64 {
        match self {
            Self::Int(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    fn whole(self) -> i128 {
        match self {
            Self::Int(whole) => whole,
            Self::Float(float) => float as i128,
        }
    }

    /// Drops the fraction, and saturates.
    pub fn truncate(self) -> i64 {
        self.whole().clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// A total order, which stays exact for whole numbers that a float cannot tell apart.
    pub fn compare(self, other: Self) -> Ordering {
        let roughly = self.float().partial_cmp(&other.float()).unwrap_or(Ordering::Equal);
        roughly.then(self.whole().cmp(&other.whole()))
    }

    pub fn apply(self, operation: Operation, other: Self) -> Fallible<Self> {
        if matches!(operation, Operation::Divide | Operation::Modulo) && other.float() == 0.0 {
            return Err("cannot divide by zero".into());
        }
        let result = match (self, other) {
            (Self::Int(left), Self::Int(right)) => operation.on_integers(left, right).map(Self::Int),
            _ => Self::finite(
                operation
                    .on_decimals(self, other)
                    .unwrap_or(operation.on_floats(self.float(), other.float())),
            ),
        };
        result.ok_or_else(|| TOO_LARGE.into())
    }

    /// Makes a whole number with `f64::ceil` or `f64::floor`.
    pub fn to_whole(self, direction: fn(f64) -> f64) -> Fallible<Self> {
        match self {
            Self::Int(_) => Ok(self),
            Self::Float(float) if float.abs() < i128::MAX as f64 => Ok(Self::Int(direction(float) as i128)),
            Self::Float(_) => Err(TOO_LARGE.into()),
        }
    }

    /// Rounds halves away from zero. With no places after the point, the result is a whole number.
    pub fn round(self, places: i64) -> Fallible<Self> {
        let Decimal { mut digits, mut exponent } = Decimal::of(self).ok_or(TOO_LARGE)?;
        let wanted = -(places.clamp(-400, 400) as i32);
        if exponent < wanted {
            digits = match 10_i128.checked_pow(wanted.abs_diff(exponent)) {
                Some(unit) => {
                    digits / unit + if (digits % unit).abs() >= unit / 2 { digits.signum() } else { 0 }
                }
                None => 0,
            };
            exponent = wanted;
        }
        let rounded = Decimal { digits, exponent };
        let result = match self {
            Self::Float(_) if places > 0 => rounded.float().and_then(Self::finite),
            _ => rounded.digits_at(0).map(Self::Int),
        };
        result.ok_or_else(|| TOO_LARGE.into())
    }
}

impl Operation {
    /// Division rounds down, and a remainder takes the divisor's sign.
    fn on_integers(self, left: i128, right: i128) -> Option<i128> {
        let overshoots = || left % right != 0 && (left < 0) != (right < 0);
        match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => Some(left.checked_div(right)? - i128::from(overshoots())),
            Self::Modulo => Some(left.checked_rem(right)? + if overshoots() { right } else { 0 }),
        }
    }

    /// `None` when the exact answer needs more than 38 digits.
    fn on_decimals(self, left: Number, right: Number) -> Option<f64> {
        let (left, right) = (Decimal::of(left)?, Decimal::of(right)?);
        if self == Self::Multiply {
            let digits = left.digits.checked_mul(right.digits)?;
            return Decimal { digits, exponent: left.exponent + right.exponent }.float();
        }
        if self == Self::Divide {
            let scale = 37_u32.saturating_sub(left.digits.unsigned_abs().checked_ilog10()?);
            let digits = left.digits.checked_mul(10_i128.pow(scale))?.checked_div(right.digits)?;
            let quotient = Decimal { digits, exponent: left.exponent - right.exponent - scale as i32 };
            return quotient.float().filter(|_| digits.unsigned_abs() > 10_u128.pow(19));
        }
        let exponent = left.exponent.min(right.exponent);
        Decimal { digits: self.on_integers(left.digits_at(exponent)?, right.digits_at(exponent)?)?, exponent }
            .float()
    }

    fn on_floats(self, left: f64, right: f64) -> f64 {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Modulo => left - right * (left / right).floor(),
        }
    }
}

/// `digits` times ten to the power of `exponent`.
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// A float stands for the shortest decimal that prints it.
    fn of(number: Number) -> Option<Self> {
        let Number::Float(float) = number else { return Some(Self { digits: number.whole(), exponent: 0 }) };
        let printed = format!("{float:e}");
        let (digits, exponent) = printed.split_once('e')?;
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        Some(Self {
            digits: digits.replace('.', "").parse().ok()?,
            exponent: exponent.parse::<i32>().ok()? - places,
        })
    }

    /// The same number's digits at an exponent that is no higher.
    fn digits_at(&self, exponent: i32) -> Option<i128> {
        if self.digits == 0 {
            return Some(0);
        }
        self.digits.checked_mul(10_i128.checked_pow(self.exponent.abs_diff(exponent))?)
    }

    fn float(&self) -> Option<f64> {
        format!("{}e{}", self.digits, self.exponent).parse().ok()
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self::Float(float) = self else { return self.whole().fmt(out) };
        let printed = format!("{float:?}");
        let Some((digits, exponent)) = printed.split_once('e') else { return out.write_str(&printed) };
        let point = if digits.contains('.') { "" } else { ".0" };
        write!(out, "{digits}{point}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
    }
}
