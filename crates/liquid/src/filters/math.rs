//! Filters that calculate, and that format numbers.

use jiff::{Timestamp, tz::TimeZone};

use super::{Applied, Call, calendar, made};
use crate::{
    escape::Safe,
    value::{Number, Operation, Value},
};

pub(super) fn calculate<'a>(call: &Call<'a, '_>, operation: Operation) -> Applied<'a> {
    let term =
        |value| seconds(call, value).map_or_else(|| value.number(), |seconds| Number::Int(seconds.into()));
    term(&call.input).apply(operation, term(call.argument(0))).map(Value::Number)
}

/// A time as seconds since 1970. Braze has authors add 0 to a time attribute before comparing it.
fn seconds(call: &Call, value: &Value) -> Option<i64> {
    match value {
        Value::Time(time) => Some(time.timestamp().as_second()),
        Value::Text(text) => match text.as_bytes() {
            [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', ..] => {
                calendar::read(text, &TimeZone::UTC, || call.world.now()).map(Timestamp::as_second)
            }
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn abs<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(Value::Number(match call.input.number() {
        Number::Float(float) => Number::Float(float.abs()),
        whole @ Number::Int(0..) => whole,
        negative => Number::Int(0).apply(Operation::Subtract, negative)?,
    }))
}

pub(super) fn at_least<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (number, least) = (call.input.number(), call.argument(0).number());
    Ok(Value::Number(if number.compare(least).is_lt() { least } else { number }))
}

pub(super) fn at_most<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (number, most) = (call.input.number(), call.argument(0).number());
    Ok(Value::Number(if number.compare(most).is_gt() { most } else { number }))
}

pub(super) fn round<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.input.number().round(call.argument(0).number().truncate()).map(Value::Number)
}

/// Two decimal places and no currency sign. A missing price stays missing, and never reads as free.
pub(super) fn money<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let amount = match &call.input {
        Value::Number(amount) => *amount,
        Value::Text(text) => match Number::parse(text.trim()) {
            Some(amount) => amount,
            None => return Ok(call.input.clone()),
        },
        other => return Ok(other.clone()),
    };
    let text = match amount.round(2)? {
        Number::Int(whole) => format!("{whole}.00"),
        Number::Float(float) => format!("{float:.2}"),
    };
    Ok(made(text, Safe::Nowhere))
}

/// Groups the thousands. What is not a number is left as it is.
pub(super) fn number_with_delimiter<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (text, delimiter) = (call.text()?, call.text_or(0, ",")?);
    let number = text.trim();
    if Number::parse(number).is_none() {
        return Ok(call.input.clone());
    }
    let start = usize::from(number.starts_with(['-', '+']));
    let end = start + number[start..].bytes().take_while(u8::is_ascii_digit).count();
    call.build(|out| {
        let mut done = 0;
        for cut in (start + 1..end).filter(|cut| (end - cut).is_multiple_of(3)) {
            out.push(&number[done..cut], Safe::Nowhere)?;
            out.append(&delimiter)?;
            done = cut;
        }
        out.push(&number[done..], Safe::Nowhere)
    })
}
