//! One message as one person, or stand-in, would get it.

use std::sync::LazyLock;

use errand_deliveries::{Content, MessageSpec, Proof};
use errand_runs::text::{self, pattern};
use regex::Regex;
use serde_json::{Map, Value};

use super::Who;
use crate::draft::{Parts, without_liquid, without_markup};

static ANCHOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<[aA]\s.*?</[aA]>"));

static HREF: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<[aA]\s[^<>]*?(?i-u:href)\s*=\s*["']([^"']*)"#));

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
    /// Those in the source, which may be in a branch that no rendering takes. Only a step's first has them.
    pub written_links: Vec<Link>,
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
            if let Some(html) = html.as_ref().filter(|_| message.text.is_some()) {
                words = [words, without_markup(html)].join("\n");
            }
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
        Self { who, is_guessed, unanswered, proof, words, links, written_links: Vec::new() }
    }

    /// Whether something is missing from it that may never be missing for anyone real.
    pub fn is_far_fetched(&self) -> bool {
        self.who.profile().is_none() && !self.proof.empty.is_empty()
    }
}

/// Each ends where its Liquid starts. One whose host that leaves open is left out.
pub(super) fn written_links(parts: &Parts) -> Vec<Link> {
    let mut links = Vec::new();
    for source in parts.all().map(|template| without_liquid(template.source())) {
        let hrefs = HREF.captures_iter(&source).map(|anchor| anchor[1].to_owned());
        for text in hrefs.chain([without_markup(&source)]) {
            let text = text.replace('…', "\0 ");
            let is_open = |link: &&str| {
                link.ends_with('\0') && !link.rsplit("://").next().is_some_and(|rest| rest.contains('/'))
            };
            let known = text::links(&text).into_iter().filter(|link| !is_open(link));
            links.extend(
                known.map(|link| Link { target: link.trim_end_matches('\0').into(), is_exact: false }),
            );
        }
    }
    links
}

/// A link in text ends at the bracket of a guess, and a look-up by a guess finds nothing.
fn has_unknown_host(link: &str, looks_up: bool) -> bool {
    let host =
        link.split_once("://").map_or(link, |(_, rest)| rest).split(['/', '?']).next().unwrap_or_default();
    link.ends_with("://") || (looks_up && host.is_empty()) || host.contains(['[', '%', '…'])
}
