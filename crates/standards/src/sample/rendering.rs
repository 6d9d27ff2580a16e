//! One message as one person, or stand-in, would get it.

use std::sync::LazyLock;

use errand_deliveries::{Content, MessageSpec, Proof};
use errand_runs::text::{self, pattern};
use regex::Regex;
use serde_json::{Map, Value};

use super::Who;
use crate::draft::without_markup;

static ANCHOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<[aA]\s.*?</[aA]>"));

pub(crate) struct Rendering {
    pub who: Who,
    /// Whether it holds a value that stands for one which is not known.
    pub is_guessed: bool,
    /// The names in its context that a failed agent left null.
    pub unanswered: Vec<String>,
    pub proof: Proof,
    /// Its subject and its text.
    pub words: String,
    pub links: Vec<Link>,
}

pub(crate) struct Link {
    pub target: String,
    /// Whether it is opened exactly as it stands, and not picked out of text.
    pub is_exact: bool,
}

impl Rendering {
    pub fn new(
        who: Who,
        is_guessed: bool,
        looks_up: bool,
        context: &Map<String, Value>,
        message: &MessageSpec,
        proof: Proof,
    ) -> Self {
        let (mut words, mut links) = (String::new(), Vec::new());
        if let Some(Content { subject, body, html, link, content_variables, .. }) = &proof.content {
            let parts = || subject.iter().chain([body]).chain(content_variables.values());
            words = parts().map(String::as_str).collect::<Vec<_>>().join("\n");
            // A text part that is made from the HTML only repeats its links.
            let shown = html.as_ref().map(|html| without_markup(&ANCHOR.replace_all(html, " ")));
            let texts = parts().filter(|part| html.is_none() || message.text.is_some() || *part != body);
            let in_text = texts.chain(&shown).flat_map(|part| text::links(part));
            let exact = proof.anchors().into_iter().chain(link.clone());
            links.extend(exact.map(|target| Link { target, is_exact: true }));
            links.extend(in_text.map(|target| Link { target: target.into(), is_exact: false }));
            links.retain(|link| {
                link.target != Proof::UNSUBSCRIBE && !(is_guessed && has_unknown_host(&link.target, looks_up))
            });
        }
        let unanswered =
            context.iter().filter(|(_, value)| value.is_null()).map(|(name, _)| name.clone()).collect();
        Self { who, is_guessed, unanswered, proof, words, links }
    }

    /// Whether something is missing from it that may never be missing for anyone real.
    pub fn is_far_fetched(&self) -> bool {
        self.who.profile().is_none() && !self.proof.empty.is_empty()
    }
}

/// A link in text ends at the bracket of a guess, and a look-up by a guess finds nothing.
fn has_unknown_host(link: &str, looks_up: bool) -> bool {
    let host =
        link.split_once("://").map_or(link, |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    link.ends_with("://") || (looks_up && host.is_empty()) || host.contains(['[', '%', '…'])
}
