//! Opting out, quiet hours and caps.

use errand_deliveries::{MessageSpec, QuietRule, UNSUBSCRIBE_NAMES};
use errand_people::Medium;
use errand_runs::text::{self, Breach, opening};

use super::{ANY_MEDIUM, Case, Check, Flaw, Kind, Look, Parameter};
use crate::spec::Severity::{Fail, Warning};

const DISTURBING: Kind = Kind::Message(&[Medium::Email, Medium::Sms, Medium::Whatsapp, Medium::Push]);

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        "missing_unsubscribe",
        Warning,
        [
            "An email has its own unsubscribe link",
            "An email with no link to unsubscribe. Errand then adds a plain one at the end.",
            "Add <a href=\"{{ unsubscribe_url }}\">Unsubscribe</a> where it suits the design.",
        ],
        Look::Steps(Kind::Message(&[Medium::Email]), |case, step, _| {
            let has_link = case.draft.steps[step]
                .variables
                .iter()
                .any(|path| UNSUBSCRIBE_NAMES.contains(&path[0].as_str()));
            Flaw::when(!has_link, "it has no unsubscribe link, so a plain one is added at the end")
        }),
    ),
    Check::new(
        "missing_opt_out",
        Warning,
        [
            "An SMS says how to stop",
            "An SMS with neither STOP nor a link to unsubscribe.",
            "Add \"Reply STOP to opt out\".",
        ],
        Look::Renderings(&[Medium::Sms], |rendering, _| {
            let body =
                &rendering.proof.content.as_ref().filter(|content| content.content_sid.is_none())?.body;
            let says_how = body.contains("STOP")
                || body.contains(errand_deliveries::Proof::UNSUBSCRIBE)
                || body.is_empty();
            (!says_how)
                .then(|| Breach { message: "it does not say how to opt out".into(), evidence: opening(body) })
        }),
    ),
    Check::new(
        "ignores_quiet_hours",
        Warning,
        [
            "Quiet hours are kept",
            "A message that is sent in quiet hours.",
            "Hold or skip it, unless it is urgent.",
        ],
        Look::Steps(DISTURBING, |case, step, _| {
            when(case, step, |it| it.quiet_hours == QuietRule::Ignore, "it is sent in quiet hours too")
        }),
    ),
    Check::new(
        "ignores_caps",
        Warning,
        [
            "Frequency caps are kept",
            "A message that the frequency caps do not apply to.",
            "Let the caps apply, unless people asked for it.",
        ],
        Look::Steps(DISTURBING, |case, step, _| {
            when(case, step, |it| it.ignore_caps, "it is sent however many messages came before")
        }),
    ),
    Check::new(
        "no_subscription_group",
        Fail,
        [
            "Messages have a subscription group",
            "A message that names no subscription group.",
            "Choose the group that people agreed to.",
        ],
        Look::Steps(DISTURBING, |case, step, _| {
            when(case, step, |it| it.group.is_none(), "it names no subscription group")
        }),
    )
    .optional(),
    Check::new(
        "required_words",
        Fail,
        [
            "Required wording is there",
            "A message without one of the given phrases, such as a postal address.",
            "Add it, perhaps as a content block.",
        ],
        Look::Renderings(ANY_MEDIUM, |rendering, rule| {
            rendering.proof.content.as_ref().filter(|content| !content.body.is_empty())?;
            text::missing_word(&rendering.words, &rule.words)
        }),
    )
    .taking(Parameter::Words)
    .optional(),
];

fn when(case: &Case<'_>, step: usize, is_so: fn(&MessageSpec) -> bool, message: &str) -> Vec<Flaw> {
    Flaw::when(case.draft.message(step).is_some_and(is_so), message)
}
