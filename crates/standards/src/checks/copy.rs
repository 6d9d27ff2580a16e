//! The words and the length of each message.

use std::sync::LazyLock;

use errand_deliveries::Content;
use errand_people::Medium;
use errand_runs::text::{self, Breach, opening, pattern, quote};
use regex::Regex;

use super::{ANY_MEDIUM, Case, Check, Flaw, Kind, Look, Parameter};
use crate::{
    sample::Rendering,
    spec::{
        RuleSpec,
        Severity::{Fail, Warning},
    },
};

const USUAL_SEGMENTS: u32 = 1;
const USUAL_SUBJECT: u32 = 78;
const USUAL_PUSH: u32 = 178;
const TO_BE_READ: &[Medium] = &[Medium::Email, Medium::Sms, Medium::Whatsapp, Medium::Push, Medium::InApp];

/// The GSM 03.38 alphabet beyond ASCII, and the characters that take two places in it.
const GSM: &str = "£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà\n\r";
const GSM_EXTENSION: &str = "^{}\\[~]|€\u{c}";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        (?i:lorem\ ipsum) | \bTODO: | \b(?:TBD|FIXME|XXX+)\b
        | (?i:\[(?:insert|your|first[\ _]?name|name|link|url|date|company)[\w\ ]*\]) (?:[\s.,!?:]|$)
        | \*\|\w+\|\* | %%\w+%% | \$\{\w+\}",
    )
});
static IMAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?i-u:img)\s[^<>]*>"));
static ALT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\salt\b"));

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        "forbidden_words",
        Fail,
        [
            "No forbidden words",
            "One of the given words, or of the brand's forbidden words.",
            "Reword it. If an agent wrote it, give the agent a guard.",
        ],
        Look::Steps(Kind::Message(ANY_MEDIUM), forbidden_words),
    )
    .taking(Parameter::Words),
    Check::new(
        "leftover_placeholder",
        Fail,
        [
            "No placeholders are left",
            "Filler such as lorem ipsum, TBD or [insert name], or a merge tag that is not Liquid.",
            "Write the real text, or a variable such as {{ ${first_name} }}.",
        ],
        Look::Steps(Kind::Message(ANY_MEDIUM), |case, step, _| {
            let wording = case.draft.steps[step].wording();
            let flaw = |found: regex::Match<'_>| {
                Flaw::new(format!("{:?} looks like a placeholder", found.as_str().trim()))
                    .quoting(quote(&wording, found.range()))
            };
            PLACEHOLDER.find(&wording).map(flaw).into_iter().collect()
        }),
    ),
    Check::new(
        "sms_segments",
        Warning,
        [
            "An SMS is short",
            "An SMS of more segments than `max`. Each is billed.",
            "Shorten it, or replace characters outside the GSM alphabet.",
        ],
        Look::Renderings(&[Medium::Sms], sms_segments),
    )
    .up_to(USUAL_SEGMENTS),
    Check::new(
        "missing_subject",
        Fail,
        [
            "An email has a subject",
            "An email whose subject is absent, or comes out empty.",
            "Write one, or give its variable a default.",
        ],
        Look::Renderings(&[Medium::Email], |rendering, _| {
            let Content { subject, body, .. } = rendering.proof.content.as_ref()?;
            (subject.is_none() && !rendering.is_far_fetched())
                .then(|| Breach { message: "it has no subject".into(), evidence: opening(body) })
        }),
    ),
    Check::new(
        "subject_length",
        Warning,
        ["Subjects are short", "A subject or title of more characters than `max`.", "Shorten it."],
        Look::Renderings(&[Medium::Email, Medium::Push, Medium::InApp], |rendering, rule| {
            text::too_long(
                rendering.proof.content.as_ref()?.subject.as_ref()?,
                rule.max.unwrap_or(USUAL_SUBJECT) as usize,
            )
        }),
    )
    .up_to(USUAL_SUBJECT),
    Check::new(
        "push_length",
        Warning,
        ["A push fits a lock screen", "A push of more characters than `max`.", "Shorten it."],
        Look::Renderings(&[Medium::Push], |rendering, rule| {
            body_length(rendering, rule.max.unwrap_or(USUAL_PUSH))
        }),
    )
    .up_to(USUAL_PUSH),
    Check::new(
        "shouting",
        Warning,
        [
            "Nothing shouts",
            "A subject in capitals, or a row of exclamation marks.",
            "Use ordinary capitals and punctuation.",
        ],
        Look::Renderings(TO_BE_READ, shouting),
    ),
    Check::new(
        "image_without_alt",
        Warning,
        [
            "Images are described",
            "An image with no `alt`.",
            "Describe it in `alt`, or leave that empty for a decoration.",
        ],
        Look::Renderings(&[Medium::Email], |rendering, _| {
            let html = rendering.proof.content.as_ref()?.html.as_ref()?;
            let image = IMAGE.find_iter(html).find(|image| !ALT.is_match(image.as_str()))?;
            Some(Breach { message: "an image has no alt text".into(), evidence: opening(image.as_str()) })
        }),
    ),
    Check::new(
        "message_length",
        Fail,
        ["Messages are short", "A message whose text has more characters than `max`.", "Shorten it."],
        Look::Renderings(ANY_MEDIUM, |rendering, rule| body_length(rendering, rule.max?)),
    )
    .taking(Parameter::Max)
    .optional(),
];

fn forbidden_words(case: &Case<'_>, step: usize, rule: &RuleSpec) -> Vec<Flaw> {
    let mut words = [rule.words.as_slice(), &case.draft.uses.brand_words].concat();
    words.sort_unstable();
    words.dedup();
    match words.first().and_then(|_| text::forbidden_word(&case.draft.steps[step].wording(), &words)) {
        Some(breach) => vec![Flaw::of(breach, None)],
        None => case.first_rendering(step, |rendering| text::forbidden_word(&rendering.words, &words)),
    }
}

fn body_length(rendering: &Rendering, most: u32) -> Option<Breach> {
    text::too_long(&rendering.proof.content.as_ref()?.body, most as usize)
}

fn shouting(rendering: &Rendering, _: &RuleSpec) -> Option<Breach> {
    const LONGER_THAN_AN_ACRONYM: usize = 8;
    let (words, subject) =
        (&rendering.words, rendering.proof.content.as_ref()?.subject.as_deref().unwrap_or_default());
    if !subject.contains(char::is_lowercase)
        && subject.matches(char::is_uppercase).count() >= LONGER_THAN_AN_ACRONYM
    {
        return Some(Breach { message: "the subject is all in capitals".into(), evidence: opening(subject) });
    }
    let at = words.find("!!")?;
    Some(Breach { message: "it has a row of exclamation marks".into(), evidence: quote(words, at..at + 2) })
}

fn sms_segments(rendering: &Rendering, rule: &RuleSpec) -> Option<Breach> {
    let body = &rendering.proof.content.as_ref().filter(|content| content.content_sid.is_none())?.body;
    let (count, most) = (segments(body), rule.max.unwrap_or(USUAL_SEGMENTS));
    let message = format!("it takes {count} segments, and may take {most}");
    (count > most as usize).then(|| {
        match body.char_indices().find(|&(_, character)| septets(character).is_none()) {
            Some((at, _)) => Breach {
                message: format!(
                    "{message}; a character outside the GSM alphabet makes each hold 67, not 153"
                ),
                evidence: quote(body, at..at),
            },
            None => Breach { message, evidence: opening(body) },
        }
    })
}

fn septets(character: char) -> Option<usize> {
    let is_plain = (matches!(character, ' '..='~') && character != '`') || GSM.contains(character);
    if GSM_EXTENSION.contains(character) { Some(2) } else { is_plain.then_some(1) }
}

/// No character is split between two.
fn segments(text: &str) -> usize {
    let (sizes, alone, joined) = match text.chars().map(septets).collect::<Option<Vec<_>>>() {
        Some(sizes) => (sizes, 160, 153),
        None => (text.chars().map(char::len_utf16).collect(), 70, 67),
    };
    if sizes.iter().sum::<usize>() <= alone {
        return 1;
    }
    sizes
        .into_iter()
        .fold(
            (1, 0),
            |(count, used), size| if used + size > joined { (count + 1, size) } else { (count, used + size) },
        )
        .0
}

#[cfg(test)]
mod tests {
    use super::segments;

    #[test]
    fn an_sms_is_split_as_the_network_splits_it() {
        let a = |count| "a".repeat(count);
        for (text, expected) in [
            (a(160), 1),
            (a(161), 2),
            (a(306), 2),
            (a(307), 3),
            ("é".repeat(160), 1),
            ("€".repeat(81), 2),
            (format!("{}€{}", a(152), a(152)), 3),
            (format!("’{}", a(69)), 1),
            (format!("’{}", a(70)), 2),
            (format!("{}🙂{}", a(66), a(66)), 3),
        ] {
            assert_eq!(segments(&text), expected, "{text}");
        }
    }
}
