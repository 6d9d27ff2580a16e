//! One test of one field: checked and compiled once, then evaluated.

use std::cmp::Ordering;

use jiff::Span;
use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use crate::{
    Error, Now, Op,
    moment::{self, Moment},
    op::Takes,
    operand::{self, Operand, Scalar},
};

const MAX_VALUES: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Condition {
    field: String,
    op: Op,
    #[serde(skip_serializing_if = "Value::is_null")]
    value: Value,
    #[serde(skip)]
    test: Test,
}

/// What the condition's value was compiled to.
#[derive(Clone, Debug)]
enum Test {
    Present,
    Values(Vec<Operand>),
    Pattern(Regex),
    Window(Box<Span>),
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        (&self.field, self.op, &self.value) == (&other.field, other.op, &other.value)
    }
}

impl Condition {
    /// `value` is null for `is_blank` and `is_not_blank`.
    pub fn new(field: impl Into<String>, op: Op, value: Value) -> Result<Self, Error> {
        let field = field.into();
        if field.trim().is_empty() {
            return Err(Error::new("the field's name is blank"));
        }
        let is_empty_text = value.as_str().is_some_and(|text| text.trim().is_empty());
        let (op, value) = match (op, value) {
            (Op::Equals, _) if is_empty_text => (Op::IsBlank, Value::Null),
            (Op::NotEquals, _) if is_empty_text => (Op::IsNotBlank, Value::Null),
            (Op::In | Op::NotIn | Op::ContainsAll, one) if !one.is_array() => (op, vec![one].into()),
            other => other,
        };
        let test = compile(op, &value).map_err(|problem| Error::new(format!("{field:?}: {problem}")))?;
        Ok(Self { field, op, value, test })
    }

    pub fn field(&self) -> &str {
        &self.field
    }

    pub fn op(&self) -> Op {
        self.op
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub(crate) fn follows_clock(&self) -> bool {
        let is_relative =
            |operand: &Operand| matches!(operand.moment, Some(Moment::FromNow(_) | Moment::DaysFromToday(_)));
        match &self.test {
            Test::Window(_) => true,
            Test::Values(operands) => operands.iter().any(is_relative),
            Test::Present | Test::Pattern(_) => false,
        }
    }

    pub(crate) fn reads_days(&self) -> bool {
        let is_day =
            |operand: &Operand| matches!(operand.moment, Some(Moment::Day(_) | Moment::DaysFromToday(_)));
        self.op == Op::Anniversary
            || matches!(&self.test, Test::Values(operands) if operands.iter().any(is_day))
    }

    /// Whether the field's value passes; an unset one is null.
    pub fn matches(&self, value: &Value, now: &Now) -> bool {
        let denied = self.op.denies();
        (!is_blank(value) && self.holds(denied.unwrap_or(self.op), value, now)) != denied.is_some()
    }

    /// Tests a value that is not blank with a positive operator. A list passes if any item does.
    fn holds(&self, op: Op, value: &Value, now: &Now) -> bool {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let scalars = || items.iter().filter_map(Scalar::new);
        match &self.test {
            Test::Present => true,
            Test::Pattern(pattern) => {
                items.iter().filter_map(operand::text).any(|text| pattern.is_match(&text))
            }
            Test::Window(span) => moment::shift(now.at, **span).is_some_and(|end| {
                let window = now.at.min(end)..=now.at.max(end);
                scalars().any(|item| item.time().is_some_and(|time| window.contains(&time.at)))
            }),
            Test::Values(operands) => {
                // A list contains its items, not their parts: the tag "women" is not the tag "men".
                let each = if value.is_array() && matches!(op, Op::Contains | Op::ContainsAll) {
                    Op::Equals
                } else {
                    op
                };
                if op == Op::ContainsAll {
                    return operands
                        .iter()
                        .all(|operand| scalars().any(|item| compare(&item, each, operand, now)));
                }
                scalars().any(|item| operands.iter().any(|operand| compare(&item, each, operand, now)))
            }
        }
    }
}

fn compare(value: &Scalar<'_>, op: Op, operand: &Operand, now: &Now) -> bool {
    let is = |wanted: fn(Ordering) -> bool| operand.place(value, now).is_some_and(wanted);
    match op {
        Op::GreaterThan | Op::After => is(Ordering::is_gt),
        Op::AtLeast => is(Ordering::is_ge),
        Op::LessThan | Op::Before => is(Ordering::is_lt),
        Op::AtMost => is(Ordering::is_le),
        Op::Contains | Op::ContainsAll => value.lowercase.contains(&operand.text),
        Op::StartsWith => value.lowercase.trim_start().starts_with(&operand.text),
        Op::EndsWith => value.lowercase.trim_end().ends_with(&operand.text),
        Op::Anniversary => operand
            .moment
            .as_ref()
            .zip(value.time())
            .is_some_and(|(day, time)| day.is_anniversary_of(time, now)),
        _ => operand.equals(value, now),
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim_start().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn compile(op: Op, value: &Value) -> Result<Test, String> {
    match (op, value) {
        (Op::IsBlank | Op::IsNotBlank, Value::Null) => Ok(Test::Present),
        (Op::IsBlank | Op::IsNotBlank, _) => Err("is_blank and is_not_blank take no value".to_owned()),
        (_, Value::Array(_)) if op.spelling(Takes::List).is_none() => {
            Err("this operator takes one value; for a list, use in or contains".to_owned())
        }
        (_, Value::Array(items)) if !(1..=MAX_VALUES).contains(&items.len()) => {
            Err(format!("a list needs from 1 to {MAX_VALUES} values"))
        }
        (_, Value::Array(items)) => items
            .iter()
            .map(|item| Ok(Operand::new(&text(item)?)))
            .collect::<Result<_, _>>()
            .map(Test::Values),
        (_, value) => compile_one(op, &text(value)?),
    }
}

fn text(value: &Value) -> Result<String, String> {
    let text = operand::text(value).filter(|text| !text.is_empty());
    let problem = "the value must be text, a number, true or false; to find missing values, use is blank";
    text.map(Into::into).ok_or_else(|| problem.to_owned())
}

fn compile_one(op: Op, text: &str) -> Result<Test, String> {
    const TIMES: &str = "2024-01-31, today, 30 days ago or 2 hours from now";
    match op {
        Op::Matches | Op::NotMatches => crate::pattern::compile(text).map(Test::Pattern),
        Op::WithinLast | Op::WithinNext => {
            let span = moment::span(text)
                .ok_or_else(|| format!("{text:?} is not a length of time, such as 30 days"))?;
            Ok(Test::Window(Box::new(if op == Op::WithinLast { -span } else { span })))
        }
        Op::Before | Op::After | Op::Anniversary if Moment::parse(text).is_none() => {
            Err(format!("{text:?} is not a time, such as {TIMES}"))
        }
        Op::GreaterThan | Op::AtLeast | Op::LessThan | Op::AtMost
            if matches!(Operand::new(text), Operand { number: None, moment: None, .. }) =>
        {
            Err(format!("{text:?} is neither a number, such as 1234.5, nor a time, such as {TIMES}"))
        }
        _ => Ok(Test::Values(vec![Operand::new(text)])),
    }
}
