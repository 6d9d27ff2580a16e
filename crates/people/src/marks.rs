//! Recognising people in what carries no subject: a file that waits to be imported, or a test case.

use std::collections::HashSet;

use crate::Profile;

/// Fewer digits than this are more likely some other number.
const SHORTEST_PHONE: usize = 8;
const LONGEST_COUNTRY_CODE: usize = 3;

/// The external ids, email addresses and phone numbers of some people.
#[derive(Debug, Default)]
pub struct Marks {
    names: HashSet<String>,
    emails: HashSet<String>,
    /// Each number's digits, with and without what may be its country's code.
    phones: HashSet<String>,
}

impl Marks {
    /// `strangers` are external ids that no profile has.
    pub fn of<'a>(profiles: impl IntoIterator<Item = &'a Profile>, strangers: &[String]) -> Self {
        let mut marks = Self { names: strangers.iter().cloned().collect(), ..Self::default() };
        for profile in profiles {
            marks.names.extend(profile.external_id.clone());
            marks.emails.extend(profile.text("email").map(str::to_lowercase));
            let number = digits(profile.text("phone").unwrap_or_default());
            let endings = (0..=LONGEST_COUNTRY_CODE).filter_map(|skipped| number.get(skipped..));
            marks.phones.extend(endings.map(digits).filter(|ending| ending.len() >= SHORTEST_PHONE));
        }
        marks
    }

    /// An external id can be any word or number, so ask this only of a value that is meant as one.
    pub fn has_name(&self, external_id: &str) -> bool {
        self.names.contains(external_id.trim())
    }

    /// Whether the text holds one of their email addresses or phone numbers, whole.
    pub fn is_addressed_in(&self, text: &str) -> bool {
        let words = || text.split(|c: char| !c.is_alphanumeric() && !"@.+-_'".contains(c));
        let is_email = |word: &str| {
            word.contains('@') && self.emails.contains(&word.trim_matches(['.', '\'']).to_lowercase())
        };
        let numbers = || text.split(|c: char| !c.is_ascii_digit() && !" ()-./".contains(c));
        let is_phone = |number: &str| number.len() >= SHORTEST_PHONE && self.phones.contains(&digits(number));
        words().any(is_email) || numbers().flat_map(|run| run.split(' ').chain([run])).any(is_phone)
    }
}

/// Without the zeros that a number is dialled with.
fn digits(number: &str) -> String {
    number.chars().filter(char::is_ascii_digit).skip_while(|&digit| digit == '0').collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ProfileId;

    #[test]
    fn only_a_whole_address_is_theirs() {
        let mut ada = Profile::new(ProfileId(1), jiff::Timestamp::UNIX_EPOCH);
        ada.attributes
            .extend([("email".into(), "Ada@example.com".into()), ("phone".into(), "+442079460123".into())]);
        let marks = Marks::of([&ada], &[]);
        for (text, is_theirs) in [
            ("Write to ADA@example.com.", true),
            ("<ada@example.com>,\nthanks", true),
            ("canada@example.com", false),
            ("ada@example.com.au", false),
            ("Ring (020) 7946-0123 today", true),
            ("+44 20 7946 0123", true),
            ("order 17 00442079460123", true),
            ("order 92079460123", false),
            ("9460123", false),
        ] {
            assert_eq!(marks.is_addressed_in(text), is_theirs, "{text}");
        }
    }
}
