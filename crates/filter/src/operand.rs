//! Compares a record's value with one of a filter's, whichever of them is text and whichever a number.

use std::{borrow::Cow, cmp::Ordering};

use serde_json::Value;

use crate::moment::{Moment, Now, Time};

/// One of a filter's values, read in every way that it can be.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    /// In lower case.
    pub text: String,
    pub number: Option<Number>,
    pub moment: Option<Moment>,
}

impl Operand {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_lowercase(), number: Number::parse(text), moment: Moment::parse(text) }
    }

    pub fn equals(&self, value: &Scalar<'_>, now: &Now) -> bool {
        let (ours, theirs) = (self.text.trim(), value.lowercase.trim());
        match value.value {
            _ if ours == theirs => true,
            Value::Bool(boolean) => ours == if *boolean { "yes" } else { "no" },
            // As text, 01234 is not 1234; but a number has no zeros to keep.
            Value::String(_) if self.number.is_some() && (is_code(ours) || is_code(theirs)) => false,
            _ => self.place(value, now) == Some(Ordering::Equal),
        }
    }

    /// Whether the value is below, at or above this, as a number or a time.
    pub fn place(&self, value: &Scalar<'_>, now: &Now) -> Option<Ordering> {
        match self.number {
            Some(number) => Number::parse(&value.lowercase)?.compare(number),
            None => self.moment.as_ref()?.place(value.time()?, now),
        }
    }
}

/// Digits whose spelling matters, such as 007, +1555 and 12e3.
fn is_code(text: &str) -> bool {
    matches!(text.as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', ..])
        || (text.contains('e') && !text.contains(['.', '-', '+']))
}

/// A record's text, number or boolean.
pub(crate) struct Scalar<'a> {
    value: &'a Value,
    pub lowercase: String,
}

impl<'a> Scalar<'a> {
    pub fn new(value: &'a Value) -> Option<Self> {
        Some(Self { value, lowercase: text(value)?.to_lowercase() })
    }

    pub fn time(&self) -> Option<Time> {
        Time::parse(self.value.as_str()?)
    }
}

pub(crate) fn text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Whole numbers are kept whole, so that long ids that differ in their last digit are not equal.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        if !text.contains(['.', 'e', 'E']) {
            return text.parse().ok().map(Self::Whole);
        }
        text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real)
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(left), Self::Whole(right)) => Some(left.cmp(&right)),
            (left, right) => left.real().partial_cmp(&right.real()),
        }
    }

    fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}
