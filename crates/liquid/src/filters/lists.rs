//! Filters over lists. Most take the name of a property to look at in each item.

use std::{cmp::Ordering, collections::HashSet};

use super::{Applied, Call, made};
use crate::{
    error::Fallible,
    escape::Safe,
    value::{Number, Operation, Value},
};

/// An item's property, by the rules of Ruby's `[]`: a string has its substrings, and a whole number
/// its bits. `None` for nil and the like, which make the whole filter give nil.
fn property<'a>(call: &Call<'a, '_>, item: &Value<'a>) -> Fallible<Option<Value<'a>>> {
    let name = call.argument(0);
    call.budget.handle(item.bytes() + name.bytes())?;
    Ok(Some(match (item, name) {
        (Value::Object(_) | Value::Loop(_), _) => item.index(name),
        (Value::Text(text), Value::Text(part)) => {
            if text.contains(&**part) {
                name.clone()
            } else {
                Value::Nil
            }
        }
        (Value::Text(text), Value::Number(index)) => {
            let character = usize::try_from(index.truncate()).ok().and_then(|index| text.chars().nth(index));
            character.map_or(Value::Nil, |character| made(character.into(), Safe::Nowhere))
        }
        (Value::Number(Number::Int(bits)), Value::Number(index)) => {
            Value::int((bits >> index.truncate().clamp(0, 127)) & 1)
        }
        (Value::Text(_) | Value::Number(Number::Int(_)), _) => {
            return Err(format!("cannot look up {} in {}", name.describe(), item.describe()));
        }
        _ => return Ok(None),
    }))
}

/// Runs `then` on the items, each after its key: the named property, or else the item itself.
fn with_keys<'a>(
    call: &Call<'a, '_>,
    then: impl FnOnce(Vec<(Value<'a>, Value<'a>)>) -> Fallible<Vec<(Value<'a>, Value<'a>)>>,
) -> Applied<'a> {
    let mut keyed = Vec::new();
    for item in call.input.flatten(call.budget)? {
        let key = if call.argument(0).is_nil() { Some(item.clone()) } else { property(call, &item)? };
        let Some(key) = key else { return Ok(Value::Nil) };
        keyed.push((key, item));
    }
    Ok(Value::list(then(keyed)?.into_iter().map(|(_, item)| item).collect()))
}

pub(super) fn compact<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    with_keys(call, |keyed| Ok(keyed.into_iter().filter(|(key, _)| !key.is_nil()).collect()))
}

pub(super) fn uniq<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    with_keys(call, |keyed| {
        let (mut seen, mut unique) = (HashSet::new(), Vec::new());
        for (key, item) in keyed {
            if seen.insert(key.canonical(call.budget)?) {
                unique.push((key, item));
            }
        }
        Ok(unique)
    })
}

pub(super) fn sort<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    with_keys(call, |keyed| {
        let mut keys = keyed.iter().map(|(key, _)| key).filter(|key| !key.is_nil());
        if let Some(first) = keys.next() {
            for key in keys {
                if first.order(key).is_none() && !first.equals(key, call.budget)? {
                    return Err(first.cannot_compare(key));
                }
                call.budget.handle(key.bytes())?;
            }
        }
        sorted(call, keyed)
    })
}

pub(super) fn sort_natural<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    with_keys(call, |mut keyed| {
        for (key, _) in keyed.iter_mut().filter(|(key, _)| !key.is_nil()) {
            call.budget.handle(key.bytes())?;
            *key = made(key.text(call.budget)?.to_lowercase(), Safe::Nowhere);
        }
        sorted(call, keyed)
    })
}

/// Sorts by keys that are all of one kind, or nil, which goes last.
fn sorted<'a, T>(call: &Call, mut keyed: Vec<(Value<'a>, T)>) -> Fallible<Vec<(Value<'a>, T)>> {
    let rounds = keyed.len().checked_ilog2().unwrap_or(0) as usize;
    call.budget.handle(keyed.iter().map(|(key, _)| (key.bytes() + 16) * rounds).sum())?;
    keyed.sort_by(|(left, _), (right, _)| {
        left.is_nil().cmp(&right.is_nil()).then(left.order(right).unwrap_or(Ordering::Equal))
    });
    Ok(keyed)
}

/// Whether the item's property equals the second argument or, without one, is truthy.
fn matches<'a>(call: &Call<'a, '_>, item: &Value<'a>) -> Fallible<Option<bool>> {
    let Some(found) = property(call, item)? else { return Ok(None) };
    match call.argument(1) {
        Value::Nil => Ok(Some(found.is_truthy())),
        wanted => found.equals(wanted, call.budget).map(Some),
    }
}

/// The items to search. With no property to go by, there are none.
fn candidates<'a>(call: &Call<'a, '_>) -> Fallible<Vec<Value<'a>>> {
    if call.argument(0).is_nil() { Ok(Vec::new()) } else { call.input.flatten(call.budget) }
}

/// `where` and `reject`.
pub(super) fn select<'a>(call: &Call<'a, '_>, keep: bool) -> Applied<'a> {
    let mut selected = Vec::new();
    for item in candidates(call)? {
        let Some(matched) = matches(call, &item)? else { return Ok(Value::Nil) };
        if matched == keep {
            selected.push(item);
        }
    }
    Ok(Value::list(selected))
}

fn search<'a>(
    call: &Call<'a, '_>,
    found: fn(usize, Value<'a>) -> Value<'a>,
    otherwise: Value<'a>,
) -> Applied<'a> {
    for (index, item) in candidates(call)?.into_iter().enumerate() {
        match matches(call, &item)? {
            Some(true) => return Ok(found(index, item)),
            Some(false) => {}
            None => return Ok(Value::Nil),
        }
    }
    Ok(otherwise)
}

pub(super) fn find<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    search(call, |_, item| item, Value::Nil)
}

pub(super) fn find_index<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    search(call, |index, _| Value::count(index), Value::Nil)
}

pub(super) fn has<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    search(call, |_, _| Value::Bool(true), Value::Bool(false))
}

pub(super) fn map<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let items = call.input.flatten(call.budget)?;
    let properties = items.iter().map(|item| Ok(property(call, item)?.unwrap_or_default()));
    properties.collect::<Fallible<_>>().map(Value::list)
}

pub(super) fn sum<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let terms = if call.argument(0).is_nil() { call.input.clone() } else { map(call)? };
    let total = terms.flatten(call.budget)?.iter().try_fold(Number::Int(0), |total, term| {
        call.budget.handle(term.bytes())?;
        total.apply(Operation::Add, term.number())
    });
    total.map(Value::Number)
}

pub(super) fn concat<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let more = call.argument(0);
    if !more.is_array() {
        return Err(format!("expected a list, found {}", more.describe()));
    }
    let mut items = call.input.flatten(call.budget)?;
    call.budget.allow_items(items.len() + more.len())?;
    call.budget.spend(more.len())?;
    items.extend(more.items());
    Ok(Value::list(items))
}

pub(super) fn join<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let separator = call.text_or(0, " ")?;
    call.build(|out| {
        for (index, item) in call.input.flatten(call.budget)?.iter().enumerate() {
            if index > 0 {
                out.append(&separator)?;
            }
            out.append(&item.text(call.budget)?)?;
        }
        Ok(())
    })
}

pub(super) fn reverse<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(Value::list(call.input.flatten(call.budget)?.into_iter().rev().collect()))
}
