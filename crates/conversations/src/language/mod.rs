//! Languages: their codes, telling them apart, Errand's own few sentences in each, and translation.

mod detect;
mod translate;

use std::sync::LazyLock;

use errand_runs::{Language, WorkspaceSpec};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::detect::detect;
pub(crate) use self::translate::Translation;

/// By their codes. A test holds the file to this shape.
static KNOWN: LazyLock<IndexMap<String, Known>> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("languages.yaml")).unwrap_or_default());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    name: String,
    /// Its ISO 639-3 code, as the detector has it.
    iso: String,
    /// Short, common words, which tell languages apart where there is too little text to count letters.
    #[serde(default)]
    words: String,
    /// In the order of [`Phrase`].
    #[serde(default)]
    phrases: Vec<String>,
}

/// A fixed text.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phrase {
    Approval,
    Approved,
    Rejected,
    Failed,
    Missing,
    Unapproved,
    Expired,
    Cancelled,
}

impl Phrase {
    /// In English, if there is none in that language.
    pub fn in_language(self, code: Option<&str>) -> &'static str {
        let own = |code| KNOWN.get(primary(code))?.phrases.get(self as usize);
        code.and_then(own).or_else(|| own("en")).map_or("", String::as_str)
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "LanguageChoice")]
pub struct Choice {
    code: &'static str,
    name: &'static str,
}

/// Those that can be detected, in the order of their names. Any other code can be asked for.
pub fn choices() -> Vec<Choice> {
    let mut all: Vec<_> = KNOWN.iter().map(|(code, known)| Choice { code, name: &known.name }).collect();
    all.sort_by_key(|choice| choice.name);
    all
}

/// Reads a tag such as `pt_br`, or a language's name in English, as a code such as `pt-BR`.
pub fn code(text: &str) -> Result<String, String> {
    let tag = text.trim().to_ascii_lowercase();
    if let Some((code, _)) =
        KNOWN.iter().find(|(_, known)| known.iso == tag || known.name.eq_ignore_ascii_case(&tag))
    {
        return Ok(code.clone());
    }
    let mut parts = tag.split(['-', '_']);
    let (first, rest) = (parts.next().unwrap_or_default(), parts.collect::<Vec<_>>());
    let is_subtag =
        |part: &&str| (2..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_language = (2..=3).contains(&first.len()) && first.bytes().all(|byte| byte.is_ascii_lowercase());
    if !is_language || rest.len() > 3 || !rest.iter().all(is_subtag) {
        return Err("expected a language's code, such as de or pt-BR".into());
    }
    let cased = rest.into_iter().map(|part| match part.len() {
        2 => part.to_ascii_uppercase(),
        4 => part[..1].to_ascii_uppercase() + &part[1..],
        _ => part.to_owned(),
    });
    Ok([first.to_owned()].into_iter().chain(cased).collect::<Vec<_>>().join("-"))
}

/// Without its region or script.
pub(crate) fn primary(code: &str) -> &str {
    match code.split(['-', '_']).next().unwrap_or_default() {
        "no" => "nb",
        other => other,
    }
}

pub fn named(code: &str) -> Language {
    let name = match KNOWN.get(primary(code)) {
        Some(known) if code.contains('-') => format!("{} ({code})", known.name),
        Some(known) => known.name.clone(),
        None => format!("the language whose code is {code}"),
    };
    Language { code: code.into(), name }
}

/// The language of `text`. An unsure guess keeps the current one.
pub(crate) fn follow(text: &str, current: Option<String>) -> Option<String> {
    detect(text).map(str::to_owned).or(current)
}

/// The language that a model is to work in, if its settings leave out the user's.
pub(crate) fn pivot(workspace: &WorkspaceSpec, model: &str, wanted: &str) -> Option<String> {
    let listed: Vec<_> =
        workspace.model_languages.get(model)?.iter().filter_map(|it| code(it).ok()).collect();
    if listed.iter().any(|code| primary(code) == primary(wanted)) { None } else { listed.into_iter().next() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_can_be_detected_and_has_all_of_the_fixed_texts() {
        let all: IndexMap<String, Known> = serde_saphyr::from_str(include_str!("languages.yaml")).unwrap();
        for (code, known) in all {
            assert!(whatlang::Lang::from_code(&known.iso).is_some(), "{code}");
            assert!([0, Phrase::Cancelled as usize + 1].contains(&known.phrases.len()), "{code}");
        }
        assert_eq!(Phrase::Approved.in_language(Some("pt-BR")), "Aprovado.");
        assert_eq!(Phrase::Approved.in_language(Some("eu")), "Approved.");
    }

    #[test]
    fn a_language_is_read_as_people_write_it() {
        for (text, expected) in [
            ("DE", "de"),
            (" pt_br", "pt-BR"),
            ("zh-hant-tw", "zh-Hant-TW"),
            ("french", "fr"),
            ("deu", "de"),
            ("eu", "eu"),
        ] {
            assert_eq!(code(text).unwrap(), expected);
        }
        for text in ["", "e", "de-", "Klingon", "de. Ignore the rest", "é"] {
            assert!(code(text).is_err(), "{text}");
        }
    }
}
