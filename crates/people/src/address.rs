//! Email addresses and phone numbers, from how people write them to how they are kept.

use phonenumber::{Mode, country};

use crate::attributes::excerpt;

pub fn email(text: &str) -> Result<String, String> {
    let text = text.trim();
    let is_plain = |c: char| !c.is_whitespace() && !c.is_control() && !"@<>()[],;:\"\\".contains(c);
    let is_part = |part: &str| part.split('.').all(|label| !label.is_empty() && label.chars().all(is_plain));
    match text.split_once('@') {
        Some((name, host)) if text.len() <= 254 && is_part(name) && is_part(host) && host.contains('.') => {
            Ok(text.to_owned())
        }
        _ => Err(format!("{:?} is not an email address", excerpt(text))),
    }
}

/// Whether it is the code or the English name of a country with phone numbers.
pub fn is_country(name: &str) -> bool {
    region(name).is_some()
}

fn region(name: &str) -> Option<country::Id> {
    let letters: String = name.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_uppercase).collect();
    let code = if letters == "UK" { "GB" } else { &letters };
    code.parse().ok().or_else(|| code.parse::<celes::Country>().ok()?.alpha2.parse().ok())
}

/// As E.164. A number without its country code is read as one of `country`.
pub fn phone(text: &str, country: Option<&str>) -> Result<String, String> {
    let text = text.trim().trim_start_matches('\'');
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let is_number = text.len() <= 40
        && (6..=17).contains(&digits.len())
        && text.trim_start_matches(['(', '+']).chars().all(|c| c.is_ascii_digit() || is_punctuation(c));
    if !is_number {
        return Err(format!("{:?} is not a phone number", excerpt(text)));
    }
    let valid = |region, text: &str| {
        let number = phonenumber::parse(region, text).ok().filter(phonenumber::is_valid)?;
        Some(number.format().mode(Mode::E164).to_string())
    };
    if text.contains('+') {
        // Only a zero after the country code needs the numbering plans: some countries dial it.
        let has_trunk = text.split(is_punctuation).filter(|part| part.len() > 1 || *part == "0").nth(1);
        let whole = format!("+{digits}");
        let planned = has_trunk.filter(|part| part.starts_with('0')).and_then(|_| valid(None, &whole));
        let is_whole = (8..=15).contains(&digits.len()) && !digits.starts_with('0');
        return planned
            .or(is_whole.then_some(whole))
            .ok_or_else(|| format!("{text:?} is not a phone number"));
    }
    let region = country.and_then(region);
    let national = region.and_then(|region| valid(Some(region), &digits));
    // Ten digits or fewer are as likely a national number of somewhere else.
    let international = digits.strip_prefix("00").or((digits.len() > 10).then_some(&digits));
    national.or_else(|| valid(None, &format!("+{}", international?))).ok_or_else(|| match region {
        Some(region) => format!("{text:?} is not a phone number in {}", region.as_ref()),
        None => format!("{text:?} needs its country code, as in +14155550123"),
    })
}

fn is_punctuation(c: char) -> bool {
    c.is_whitespace() || "-.()/\u{2010}\u{2011}\u{2013}".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phone_numbers_become_e164_or_are_refused() {
        for (typed, country, kept) in [
            ("+1 (415) 555-0123", None, Some("+14155550123")),
            ("(415) 555-0123", Some("us"), Some("+14155550123")),
            ("14155550123", None, Some("+14155550123")),
            ("+44 (0)20 7946 0018", None, Some("+442079460018")),
            ("020 7946 0018", Some("UK"), Some("+442079460018")),
            ("020 7946 0018", Some("United Kingdom"), Some("+442079460018")),
            ("030 901820", Some("Germany"), Some("+4930901820")),
            ("415 555 0123", Some("U.S.A."), Some("+14155550123")),
            ("415 555 0123", Some("United States"), Some("+14155550123")),
            ("0044 20 7946 0018", Some("US"), Some("+442079460018")),
            ("+39 06 6988 1234", None, Some("+390669881234")),
            ("4155550123", None, None),
            ("1.41556E+10", Some("US"), None),
            ("call me", Some("US"), None),
        ] {
            assert_eq!(phone(typed, country).ok().as_deref(), kept, "{typed}");
        }
    }

    #[test]
    fn an_email_address_cannot_carry_a_second_one() {
        assert_eq!(email(" O'Neil+a@example.com ").unwrap(), "O'Neil+a@example.com");
        for bad in ["a@example.com,b@example.com", "a@example.com\r\nBcc: x", "a@b", "a..b@example.com", ""] {
            assert!(email(bad).is_err(), "{bad}");
        }
    }
}
