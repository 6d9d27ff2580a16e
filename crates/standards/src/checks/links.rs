//! Where each message leads. No link is opened.

use std::sync::LazyLock;

use errand_runs::text::{self, Breach, address, opening, pattern, quote};
use regex::Regex;
use url::{Host, Url};

use super::{ANY_MEDIUM, Check, Look, Parameter};
use crate::{
    sample::{Link, Rendering},
    spec::{
        RuleSpec,
        Severity::{Fail, Warning},
    },
};

static MISTYPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\bhttps?(?::/\w|//|;//|:\\\\)"));

pub(super) const CHECKS: &[Check] = &[
    Check::new(
        "malformed_link",
        Fail,
        [
            "Links are well formed",
            "A link that is empty, relative or mistyped.",
            "Write the whole address, starting with https://.",
        ],
        Look::Renderings(ANY_MEDIUM, malformed),
    ),
    Check::new(
        "insecure_link",
        Warning,
        ["Links use HTTPS", "A link that starts with http://.", "Use https://."],
        Look::Renderings(ANY_MEDIUM, |rendering, _| {
            first(rendering, "a link is not encrypted", |_, url| url.scheme() == "http")
        }),
    ),
    Check::new(
        "test_link",
        Warning,
        [
            "Links lead to the real site",
            "A link to localhost, an IP address or a staging host.",
            "Link to the public site.",
        ],
        Look::Renderings(ANY_MEDIUM, |rendering, _| {
            first(rendering, "a link leads to a test or private host", |_, url| is_private(url))
        }),
    ),
    Check::new(
        "untracked_link",
        Warning,
        [
            "Links are tracked",
            "A link whose clicks Errand does not count, and which has no UTM parameter.",
            "Add utm_source and utm_campaign, or make it a link in an email whose channel tracks clicks.",
        ],
        Look::Renderings(ANY_MEDIUM, |rendering, _| {
            let tracked = &rendering.proof.content.as_ref()?.tracked;
            // In text, a link ends where a guess starts, and its parameters may come after.
            let is_cut =
                |link: &Link| rendering.is_guessed && rendering.words.contains(&format!("{}[", link.target));
            first(rendering, "clicks on a link are not tracked", |link, url| {
                rendering.links.iter().any(|it| std::ptr::eq(it, link))
                    && !tracked.contains(&link.target)
                    && !url.query().is_some_and(|query| query.contains("utm_"))
                    && !is_cut(link)
            })
        }),
    ),
    Check::new(
        "allowed_links",
        Fail,
        [
            "Links go only where they may",
            "A link to anywhere but the given hosts.",
            "Change the link. If an agent wrote it, give the agent a guard.",
        ],
        Look::Renderings(ANY_MEDIUM, |rendering, rule| {
            text::foreign(web_links(rendering).map(|(link, _)| link.target.as_str()), &rule.links)
        }),
    )
    .taking(Parameter::Links)
    .optional(),
];

fn web_links(rendering: &Rendering) -> impl Iterator<Item = (&Link, Url)> {
    let parse =
        |link: &Link| if link.is_exact { Url::parse(&link.target).ok() } else { address(&link.target) };
    let links = rendering
        .links
        .iter()
        .chain(&rendering.written_links)
        .filter_map(move |link| Some((link, parse(link)?)));
    links.filter(|(_, url)| matches!(url.scheme(), "http" | "https"))
}

fn first(rendering: &Rendering, message: &str, is_so: impl Fn(&Link, &Url) -> bool) -> Option<Breach> {
    let (link, _) = web_links(rendering).find(|(link, url)| is_so(link, url))?;
    Some(Breach { message: message.into(), evidence: opening(&link.target) })
}

fn is_private(url: &Url) -> bool {
    let Some(Host::Domain(host)) = url.host() else { return true };
    let labels: Vec<_> = host.split('.').collect();
    let (subdomains, last) = (&labels[..labels.len().saturating_sub(2)], labels[labels.len() - 1]);
    ["localhost", "local", "internal", "test"].contains(&last)
        || subdomains
            .iter()
            .flat_map(|label| label.split('-'))
            .any(|word| ["staging", "uat", "qa", "test"].contains(&word))
}

fn malformed(rendering: &Rendering, _: &RuleSpec) -> Option<Breach> {
    let rendered = rendering.links.iter().filter(|_| !rendering.is_far_fetched());
    let breach = |link: &Link| {
        Some(Breach {
            message: format!("a link {}", fault(link)?),
            evidence: format!("\"{}\"", opening(&link.target)),
        })
    };
    rendered.chain(&rendering.written_links).find_map(breach).or_else(|| {
        let found = MISTYPED.find(&rendering.words)?;
        Some(Breach {
            message: "a link has a mistyped start".into(),
            evidence: quote(&rendering.words, found.range()),
        })
    })
}

fn fault(Link { target, is_exact }: &Link) -> Option<&'static str> {
    let url = match target.as_str() {
        "" | "#" => return Some("leads nowhere"),
        within if within.starts_with('#') => return None,
        _ if *is_exact => Url::parse(target).ok(),
        _ => address(target),
    };
    let Some(url) = url else { return Some("is not a whole address") };
    let is_web = matches!(url.scheme(), "http" | "https");
    match url.domain().filter(|_| is_web) {
        _ if !is_web && url.scheme().chars().all(|letter| "htps".contains(letter)) => {
            Some("has a mistyped start")
        }
        _ if is_web && MISTYPED.find(target).is_some_and(|found| found.start() == 0) => {
            Some("has a mistyped start")
        }
        _ if is_web && target.contains(char::is_whitespace) => Some("has a space in it"),
        Some(host)
            if host.contains("..") || host.contains(',') || !(host.contains('.') || host == "localhost") =>
        {
            Some("has no proper host")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_that_cannot_work_is_malformed() {
        let is_malformed = |target: &str| fault(&Link { target: target.into(), is_exact: true }).is_some();
        for target in [
            "",
            "#",
            "/sale",
            "www.example.com",
            "htps://example.com",
            "https:/example.com",
            "https://example",
            "https://a..com",
            "https://example.com/a b",
            "https://https://example.com",
        ] {
            assert!(is_malformed(target), "{target}");
        }
        for target in [
            "https://example.com/a?b=c#d",
            "#top",
            "mailto:help@example.com",
            "tel:+15005550006",
            "shop://cart",
            "https://bücher.example",
        ] {
            assert!(!is_malformed(target), "{target}");
        }
    }
}
