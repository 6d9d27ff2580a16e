//! Filters that cut and join text. They keep track of which parts are data.

use std::ops::Range;

use super::{Applied, Call};
use crate::{
    escape::Safe,
    value::{Text, Value, is_space},
};

pub(super) fn join<'a>(call: &Call<'a, '_>, first: Text, second: Text) -> Applied<'a> {
    call.build(|out| out.append(&first).and_then(|()| out.append(&second)))
}

pub(super) fn recase<'a>(call: &Call<'a, '_>, change: fn(&str) -> String) -> Applied<'a> {
    call.build(|out| call.text()?.runs().try_for_each(|(run, safe)| out.push(&change(run), safe)))
}

pub(super) fn capitalize<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.build(|out| {
        call.text()?.runs().enumerate().try_for_each(|(index, (run, safe))| {
            let (initial, rest) = run.split_at(if index == 0 { run.ceil_char_boundary(1) } else { 0 });
            out.push(&(initial.to_uppercase() + &rest.to_lowercase()), safe)
        })
    })
}

pub(super) fn strip<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.text().map(|text| Value::Text(text.keep(text.trim_matches(is_space))))
}

pub(super) fn lstrip<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.text().map(|text| Value::Text(text.keep(text.trim_start_matches(is_space))))
}

pub(super) fn rstrip<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.text().map(|text| Value::Text(text.keep(text.trim_end_matches(is_space))))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// The first words of the text, with one space between each two.
fn rejoin<'a>(call: &Call<'a, '_>, text: &Text, count: usize, ending: &Text) -> Applied<'a> {
    call.build(|out| {
        for (index, word) in words(text).take(count).enumerate() {
            call.budget.spend(1)?;
            out.push(if index == 0 { "" } else { " " }, Safe::Nowhere)?;
            out.append_range(text, text.range_of(word))?;
        }
        out.append(ending)
    })
}

pub(super) fn squish<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    rejoin(call, &call.text()?, usize::MAX, &Text::Borrowed("", Safe::Nowhere))
}

pub(super) fn strip_newlines<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let text = call.text()?;
    splice(call, &text, line_breaks(&text), &Text::Borrowed("", Safe::Nowhere))
}

pub(super) fn line_breaks(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('\n').map(|(at, _)| at - usize::from(text[..at].ends_with('\r'))..at + 1)
}

/// The text with `replacement` in each of the places.
pub(super) fn splice<'a>(
    call: &Call<'a, '_>,
    text: &Text,
    places: impl Iterator<Item = Range<usize>>,
    replacement: &Text,
) -> Applied<'a> {
    call.build(|out| {
        let mut done = 0;
        for place in places {
            call.budget.spend(1)?;
            out.append_range(text, done..place.start)?;
            out.append(replacement)?;
            done = place.end;
        }
        out.append_range(text, done..text.len())
    })
}

fn place((at, found): (usize, &str)) -> Range<usize> {
    at..at + found.len()
}

pub(super) fn replace<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (text, sought) = (call.text()?, call.text_at(0)?);
    splice(call, &text, text.match_indices(&*sought).map(place), &call.text_at(1)?)
}

pub(super) fn replace_first<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (text, sought) = (call.text()?, call.text_at(0)?);
    splice(call, &text, text.match_indices(&*sought).take(1).map(place), &call.text_at(1)?)
}

pub(super) fn replace_last<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (text, sought) = (call.text()?, call.text_at(0)?);
    splice(call, &text, text.rmatch_indices(&*sought).take(1).map(place), &call.text_at(1)?)
}

/// Where the character with this index starts, or the end of the text.
fn offset_of(text: &str, characters: usize) -> usize {
    text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at)
}

/// Takes characters from text, or items from a list.
pub(super) fn slice<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let offset = call.argument(0).integer()?;
    let length = if call.argument(1).is_truthy() { call.argument(1).integer()? } else { 1 };
    let within = |size: usize| {
        let start = usize::try_from(if offset < 0 { offset + size as i64 } else { offset }).unwrap_or(size);
        start.min(size)..start.saturating_add(usize::try_from(length).unwrap_or(0)).min(size)
    };
    match &call.input {
        Value::Array(items) => Ok(Value::Array(&items[within(items.len())])),
        Value::List(items) => {
            let items = &items[within(items.len())];
            call.budget.spend(items.len())?;
            Ok(Value::list(items.to_vec()))
        }
        _ => {
            let text = call.text()?;
            let Range { start, end } = within(text.chars().count());
            Ok(Value::Text(text.slice(offset_of(&text, start)..offset_of(&text, end))))
        }
    }
}

/// A single space splits at any run of white space. Empty parts at the end are dropped.
pub(super) fn split<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let (text, separator) = (call.text()?, call.text_at(0)?);
    let parts: &mut dyn Iterator<Item = &str> = match &*separator {
        " " => &mut words(&text),
        "" => &mut text.split_inclusive(|_| true),
        separator => &mut text.split(separator),
    };
    let mut items = Vec::new();
    for part in parts {
        call.budget.spend(2)?;
        call.budget.allow_items(items.len() + 1)?;
        items.push(Value::Text(text.keep(part)));
    }
    while items.pop_if(|last| last.is_empty()).is_some() {}
    Ok(Value::list(items))
}

pub(super) fn truncate<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    if call.input.is_nil() {
        return Ok(Value::Nil);
    }
    let (text, length, ending) = (call.text()?, call.integer_or(0, 50)?, call.text_or(1, "...")?);
    if text.chars().count() as i64 <= length {
        return Ok(Value::Text(text));
    }
    let kept = usize::try_from(length).unwrap_or(0).saturating_sub(ending.chars().count());
    join(call, text.slice(0..offset_of(&text, kept)), ending)
}

pub(super) fn truncate_words<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    if call.input.is_nil() {
        return Ok(Value::Nil);
    }
    let text = call.text()?;
    let count = usize::try_from(call.integer_or(0, 15)?).unwrap_or(0).max(1);
    // As in Ruby, even white space after the last word counts as something cut off.
    if words(&text).nth(count - 1).is_none_or(|last| text.range_of(last).end == text.len()) {
        return Ok(Value::Text(text));
    }
    rejoin(call, &text, count, &call.text_or(1, "...")?)
}
