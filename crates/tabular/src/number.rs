//! Numbers as people spell them, and the digits that only look like numbers.

use serde_json::Value;

/// Whole numbers with more digits are ids: a spreadsheet shows a 12-digit barcode as 1.23457E+11.
const WHOLE_DIGITS: usize = 11;
/// The most significant digits that a double is ever written with.
const SIGNIFICANT_DIGITS: usize = 17;

/// Reads `text` with `decimal` as its decimal mark, unless something would be lost: a leading zero,
/// a phone number's plus, or the digits of an id.
pub(crate) fn parse(text: &str, decimal: char) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '−']).unwrap_or(text);
    let sign = if unsigned.len() < text.len() { -1.0 } else { 1.0 };
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    if is_digits(unsigned) {
        let survives = unsigned.len() <= WHOLE_DIGITS && !has_leading_zero(unsigned);
        return unsigned.parse::<f64>().ok().filter(|_| survives).map(|number| sign * number);
    }

    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = match mantissa.split_once(decimal) {
        Some((whole, fraction)) if is_digits(fraction) => (whole, fraction),
        Some(_) => return None,
        // Without a fraction or a sign, 12E3 is a product code.
        None if exponent.is_empty() || exponent.contains(['+', '-']) => (mantissa, ""),
        None => return None,
    };
    if has_leading_zero(whole)
        || !(whole.is_empty() || is_digits(whole) || is_grouped(whole, fraction, decimal))
    {
        return None;
    }
    let mut plain = String::with_capacity(unsigned.len() + 1);
    plain.extend(whole.chars().filter(char::is_ascii_digit));
    let digits =
        plain.bytes().chain(fraction.trim_end_matches('0').bytes()).skip_while(|&digit| digit == b'0');
    if plain.len() > 15 || digits.count() > SIGNIFICANT_DIGITS {
        return None;
    }
    plain.extend([".", fraction, exponent]);
    let in_range = |number: &f64| number.is_normal() || !mantissa.contains(|c| matches!(c, '1'..='9'));
    plain.parse().ok().filter(in_range).map(|number| sign * number)
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_leading_zero(whole: &str) -> bool {
    whole.len() > 1 && whole.starts_with('0')
}

/// Whether `whole` is digits in threes, such as 1,234,567.
fn is_grouped(whole: &str, fraction: &str, decimal: char) -> bool {
    let mark = match whole.chars().find(|c| !c.is_ascii_digit()) {
        Some(mark @ ('.' | ',' | '\u{a0}' | '\u{202f}' | '\'' | '’')) if mark != decimal => mark,
        // Without a fraction, 612 345 678 is a phone number.
        Some(' ') if !fraction.is_empty() => ' ',
        _ => return false,
    };
    let mut groups = whole.split(mark);
    groups.next().is_some_and(|first| is_digits(first) && first.len() <= 3)
        && groups.all(|group| is_digits(group) && group.len() == 3)
}

/// A number as JSON, whole where it is whole.
pub(crate) fn to_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 2f64.powi(53) { (number as i64).into() } else { number.into() }
}

/// A JSON number, unless it is a whole number too long to hold exactly.
pub(crate) fn from_json(json: &str) -> Option<serde_json::Number> {
    let number: serde_json::Number = json.parse().ok()?;
    (!number.is_f64() || json.contains(['.', 'e', 'E'])).then_some(number)
}
