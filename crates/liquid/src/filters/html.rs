//! Filters that write or remove HTML.

use super::{
    Applied, Call, made,
    strings::{line_breaks, splice},
};
use crate::{Escape, escape::Safe, value::Text};

const HTML: Safe = Safe::In(Escape::Html);

pub(super) fn escape<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.convert(HTML, |text| Ok(Escape::Html.apply(text)))
}

pub(super) fn escape_once<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let mut escaped = String::new();
    for (plain, entity) in entities(&call.text()?) {
        Escape::Html.write(plain, &mut escaped);
        escaped.push_str(entity);
    }
    Ok(made(escaped, HTML))
}

pub(super) fn newline_to_br<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let text = call.text()?;
    splice(call, &text, line_breaks(&text), &Text::Borrowed("<br />\n", HTML))
}

/// The entities that remain are already escaped, so an HTML destination leaves them alone.
pub(super) fn strip_html<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let visible =
        remove_between(&call.text()?, [("<script", "</script>"), ("<!--", "-->"), ("<style", "</style>")]);
    let text = remove_between(&visible, [("<", ">")]);
    call.build(|out| {
        entities(&text).try_for_each(|(plain, entity)| {
            out.push(plain, Safe::Nowhere)?;
            out.push(entity, HTML)
        })
    })
}

/// Removes everything from an opener, which starts with `<`, to the next closer that goes with it.
fn remove_between<const N: usize>(text: &str, pairs: [(&str, &str); N]) -> String {
    // A closer that was not found once is never searched for again, which keeps this linear.
    let mut pairs = pairs.map(Some);
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(at) = rest.find('<') {
        kept.push_str(&rest[..at]);
        rest = &rest[at..];
        let after = pairs.iter_mut().find_map(|pair| {
            let (opener, closer) = (*pair)?;
            let found = rest.strip_prefix(opener)?.split_once(closer);
            *pair = pair.filter(|_| found.is_some());
            found.map(|(_, after)| after)
        });
        rest = after.unwrap_or_else(|| {
            kept.push('<');
            &rest[1..]
        });
    }
    kept + rest
}

/// Splits text into pairs of plain text and the entity after it, such as `&amp;` or `&#39;`.
fn entities(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let entity = |(at, _)| Some((at, entity_length(&text[at..])?));
        let (at, length) = text.match_indices('&').find_map(entity).unwrap_or((text.len(), 0));
        let pair = (&text[..at], &text[at..at + length]);
        text = &text[at + length..];
        (at + length > 0).then_some(pair)
    })
}

fn entity_length(text: &str) -> Option<usize> {
    let (start, allowed): (_, fn(&u8) -> bool) =
        if text.starts_with("&#") { (2, u8::is_ascii_digit) } else { (1, u8::is_ascii_alphabetic) };
    let end = start + text[start..].bytes().take_while(allowed).count();
    (end > start && text[end..].starts_with(';')).then_some(end + 1)
}
