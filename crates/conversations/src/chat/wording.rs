//! The few things that Errand itself says to a customer.

use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChatSettingsSpec, text};
use crate::language::primary;

const LONGEST: usize = 500;

/// By their languages' codes. A test holds the file to this shape.
static OWN: LazyLock<IndexMap<String, Wording>> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("wording.yaml")).unwrap_or_default());

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ChatPhrase")]
pub enum Phrase {
    Disclosure,
    Failure,
    Handoff,
    Away,
    Limit,
    Approval,
    Confirm,
    Yes,
    No,
    Numbered,
}

/// By the name of a phrase: disclosure, failure, handoff, away, limit, approval, confirm, yes, no or numbered.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ChatWording")]
pub struct Wording(#[schemars(with = "IndexMap<String, String>")] IndexMap<Phrase, String>);

impl Wording {
    pub(super) fn fault(&self) -> Option<String> {
        let is_unfit = |text: &String| !(1..=LONGEST).contains(&text.trim().chars().count());
        self.0.values().any(is_unfit).then(|| format!("each text has from 1 to {LONGEST} characters"))
    }
}

impl ChatSettingsSpec {
    /// In English, if there is none in that language.
    pub(super) fn phrase(&self, phrase: Phrase, language: Option<&str>) -> &str {
        let in_language = |code: &str| {
            let mut all = self.wording.iter().chain(OWN.iter());
            let is_it = |key: &str| key.eq_ignore_ascii_case(code) || key.eq_ignore_ascii_case(primary(code));
            all.find_map(|(key, wording)| wording.0.get(&phrase).filter(|_| is_it(key)))
        };
        language.and_then(in_language).or_else(|| in_language("en")).map_or("", |text| text.trim())
    }

    /// Whether `said` is a plain yes or a plain no. Anything more is neither.
    pub(super) fn verdict(&self, said: &str, language: Option<&str>) -> Option<bool> {
        let said = text::bare(said);
        let is = |phrase, others: &[&str]| {
            others.contains(&&*said)
                || [language, None].iter().any(|language| text::bare(self.phrase(phrase, *language)) == said)
        };
        match () {
            () if said.is_empty() => None,
            () if is(Phrase::Yes, &["y", "yes", "yes please", "ok", "okay", "confirm", "si"]) => Some(true),
            () => is(Phrase::No, &["n", "no", "no thanks"]).then_some(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_has_every_phrase() {
        let all: IndexMap<String, Wording> = serde_saphyr::from_str(include_str!("wording.yaml")).unwrap();
        for (code, wording) in all {
            assert_eq!(wording.0.len(), Phrase::Numbered as usize + 1, "{code}");
        }
    }

    #[test]
    fn only_a_plain_yes_confirms() {
        let settings = ChatSettingsSpec::default();
        for (said, verdict) in [
            (" YES! ", Some(true)),
            ("Ja", Some(true)),
            ("nein.", Some(false)),
            ("yes, but on Friday", None),
            ("?", None),
        ] {
            assert_eq!(settings.verdict(said, Some("de-AT")), verdict, "{said}");
        }
    }
}
