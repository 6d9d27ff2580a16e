//! From a rendered body to an email's two parts, and the links in it.

use std::{borrow::Cow, sync::LazyLock};

use errand_runs::{
    html::{self, Genre},
    text::pattern,
};
use html_escape::{decode_html_entities, encode_double_quoted_attribute};
use regex::{Captures, Regex};

/// A delivery has a bit for each.
const MOST_TRACKED: usize = 63;

const OPENING: &str = "<!doctype html><html><head><meta charset=\"utf-8\">\
    <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"></head><body style=\"margin:0\">\
    <div style=\"max-width:560px;margin:0 auto;padding:24px 20px;\
    font:16px/1.55 -apple-system,'Segoe UI',Helvetica,Arial,sans-serif\">\n";
const CLOSING: &str = "\n</div></body></html>";

static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)<(html|body)[\s>]"));
static END_OF_BODY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)</(body|html)\s*>"));
static BLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)<(p|div|table|h[1-6]|[ou]l|br|style|body|html)[\s/>]"));
static LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)(<a\s(?:[^<>]*?\s)?href\s*=\s*)(?:"([^"]*)"|'([^']*)')"#));

/// The HTML part and the text part. Each gets a way to unsubscribe, unless it has one. Values were
/// escaped, so any tag in `body` is its author's.
pub(super) fn lay_out(body: &str, text: Option<String>, unsubscribe: &str) -> (String, String) {
    let is_laid_out = BLOCK.is_match(body);
    let mut html = if is_laid_out { body.to_owned() } else { paragraphs(body) };
    let mut text = text.unwrap_or_else(|| {
        if body.contains('<') { plain(&html) } else { decode_html_entities(body).into_owned() }
    });
    if !text.contains(unsubscribe) {
        text = format!("{text}\n\nUnsubscribe: {unsubscribe}");
    }
    if !LINK.captures_iter(&html).any(|link| target(&link) == unsubscribe) {
        let footer = format!(
            "\n<p style=\"margin-top:32px;padding-top:12px;border-top:1px solid #ddd;font:13px Helvetica,Arial,sans-serif\">\
             <a href=\"{unsubscribe}\" style=\"color:#666\">Unsubscribe</a></p>"
        );
        html.insert_str(END_OF_BODY.find(&html).map_or(html.len(), |end| end.start()), &footer);
    }
    (if is_laid_out && DOCUMENT.is_match(&html) { html } else { format!("{OPENING}{html}{CLOSING}") }, text)
}

fn paragraphs(body: &str) -> String {
    let lines: Vec<_> = body.lines().map(str::trim).collect();
    let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| format!("<p>{}</p>", lines.join("<br>"))).collect::<Vec<_>>().join("\n")
}

fn plain(html: &str) -> String {
    html::read(html, Genre::Email).0.trim_start().to_owned()
}

fn target<'h>(link: &Captures<'h>) -> Cow<'h, str> {
    decode_html_entities(link.get(2).or(link.get(3)).map_or("", |href| href.as_str().trim()))
}

pub(super) fn targets(html: &str) -> impl Iterator<Item = String> {
    LINK.captures_iter(html).map(|link| target(&link).into_owned())
}

/// The web addresses that `html` links to, once each.
pub(super) fn links_in(html: &str, unsubscribe: &str) -> Vec<String> {
    let mut links = Vec::new();
    for target in targets(html) {
        let is_web = url::Url::parse(&target).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if is_web && target != unsubscribe && links.len() < MOST_TRACKED && !links.contains(&target) {
            links.push(target);
        }
    }
    links
}

/// `html` with each link to one of `tracked` pointed at what `stand_in` gives for its place there.
pub(crate) fn with_links(html: &str, tracked: &[String], stand_in: impl Fn(usize) -> String) -> String {
    let replaced = LINK.replace_all(html, |link: &Captures<'_>| {
        let target = target(link);
        match tracked.iter().position(|known| *known == target) {
            Some(n) => format!("{}\"{}\"", &link[1], encode_double_quoted_attribute(&stand_in(n))),
            None => link[0].to_owned(),
        }
    });
    replaced.into_owned()
}

#[cfg(test)]
mod tests {
    use super::plain;

    #[test]
    fn the_text_part_keeps_what_a_reader_needs() {
        for (html, text) in [
            ("<style>p {}</style><h1>A &amp; B</h1><p>One<br>two</p>", "A & B\n\nOne\ntwo"),
            ("<table><tr><td>Left</td><td>Right</td></tr></table>", "Left\nRight"),
            ("<nav><a href='https://shop.example'>Shop</a></nav>", "Shop (https://shop.example)"),
            ("<a href='https://shop.example'>https://shop.example</a>", "https://shop.example"),
            ("<a href='tel:+15005550006'><img alt='Call us'></a>", "Call us (tel:+15005550006)"),
            ("<a href='https://shop.example'><img></a>", "https://shop.example"),
            ("<a href='javascript:go()'>Go</a> if 5 < 6", "Go if 5 < 6"),
            // Looking for each tag's end anew would take minutes.
            (&format!("Hi {}", "<a ".repeat(300_000)), "Hi"),
        ] {
            assert_eq!(plain(html), text);
        }
    }
}
