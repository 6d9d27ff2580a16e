//! Exact checks of a text: its length, its words and its links. Standards, an agent's guards and test sets all use these.

use std::{ops::Range, sync::LazyLock};

use errand_store::Problem;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

pub(crate) const MOST_ENTRIES: usize = 1000;
const LONGEST_ENTRY: usize = 500;
const LARGEST_PATTERN: usize = 1 << 20;
/// How many bytes are quoted on each side of what was found.
const SURROUNDINGS: usize = 40;

/// An address with a scheme, or one that a phone or a mail program would make a link of all the same.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi)
        [a-z][a-z0-9+]*://[^\s<>"`()\[\]]*
        | (?:www\.|(?-u:\B)//[a-z0-9-]+\.)[^\s<>"`()\[\]]+
        | (?:[0-9]{1,3}\.){3}[0-9]{1,3}[:/][^\s<>"`()\[\]]*
        | (?:[a-z0-9-]+\.)+ (?:
            [a-z]{2,}/[^\s<>"`()\[\]]*
            | (?:com|net|org|(?-i:info|biz|gov|edu|app|dev|shop|store|online|site|xyz|top|link|click|club|live
                |ai|au|be|br|ca|cc|ch|cn|co|de|es|eu|fr|gg|in|io|it|jp|ly|me|nl|nz|ru|se|tk|to|tv|uk|us))
              (?:\.[a-z]{2,})* (?-u:\b)
        )"#,
    )
});
static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern("(?i-u)https?://"));

/// For a pattern that is a constant.
#[allow(clippy::expect_used, reason = "tests use each pattern")]
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// How a text fails a check.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Breach {
    /// It quotes nothing of the text.
    pub message: String,
    pub evidence: String,
}

/// What a text must be like.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TextChecks {
    /// In characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_length: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_length: Option<u32>,
    /// Whole words or phrases, in any letter case.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbidden_words: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required_words: Vec<String>,
    /// A regular expression that must match somewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// Hosts, with their subdomains, such as `example.com` or `example.com/help`. An empty list allows no link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_links: Option<Vec<String>>,
}

/// Compiled and valid.
#[derive(Debug, Clone)]
pub struct Checker {
    checks: TextChecks,
    pattern: Option<Regex>,
}

impl TextChecks {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The problem's path starts at one of these fields.
    pub fn compile(&self) -> Result<Checker, Problem> {
        let at = |field: &'static str| move |fault: String| Problem::at(&[field], fault);
        if self.min_length.zip(self.max_length).is_some_and(|(least, most)| least > most) {
            return Err(Problem::at(&["min_length"], "this is more than max_length"));
        }
        check_words(&self.forbidden_words).map_err(at("forbidden_words"))?;
        check_words(&self.required_words).map_err(at("required_words"))?;
        check_links(self.allowed_links.as_deref().unwrap_or_default()).map_err(at("allowed_links"))?;
        let pattern = self.pattern.as_ref().map(|source| {
            RegexBuilder::new(source).size_limit(LARGEST_PATTERN).build().map_err(|error| {
                let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                Problem::at(&["pattern"], format!("not a usable regular expression: {cause}"))
            })
        });
        Ok(Checker { checks: self.clone(), pattern: pattern.transpose()? })
    }
}

impl Checker {
    pub fn breaches(&self, text: &str) -> Vec<Breach> {
        let TextChecks { min_length, max_length, forbidden_words, required_words, allowed_links, .. } =
            &self.checks;
        let unmatched = self.pattern.as_ref().filter(|pattern| !pattern.is_match(text));
        let breaches = [
            min_length.and_then(|least| too_short(text, least as usize)),
            max_length.and_then(|most| too_long(text, most as usize)),
            forbidden_word(text, forbidden_words),
            missing_word(text, required_words),
            unmatched.map(|pattern| of_whole(text, format!("it does not match {pattern}"))),
            allowed_links.as_ref().and_then(|allowed| foreign_link(text, allowed)),
        ];
        breaches.into_iter().flatten().collect()
    }
}

pub fn check_words(words: &[String]) -> Result<(), String> {
    if words.len() > MOST_ENTRIES {
        return Err(format!("at most {MOST_ENTRIES} entries"));
    }
    match words.iter().position(|word| word.trim().is_empty() || word.len() > LONGEST_ENTRY) {
        Some(index) => Err(format!("entry {} must have 1 to {LONGEST_ENTRY} characters", index + 1)),
        None => Ok(()),
    }
}

pub fn check_links(allowed: &[String]) -> Result<(), String> {
    check_words(allowed)?;
    allowed.iter().try_for_each(|entry| check_allowed(entry))
}

pub fn check_allowed(entry: &str) -> Result<(), String> {
    let is_host =
        address(entry).is_some_and(|url| url.host_str().is_some_and(|host| !host.contains(['*', ','])));
    is_host.then_some(()).ok_or_else(|| {
        format!(
            "{entry:?} is not a host, such as example.com or example.com/help; subdomains are allowed with it"
        )
    })
}

/// The text at `found`, with a little of what is around it, on one line.
pub fn quote(text: &str, found: Range<usize>) -> String {
    let start = text.floor_char_boundary(found.start.saturating_sub(SURROUNDINGS));
    let end = text.ceil_char_boundary((found.end + SURROUNDINGS).min(text.len()));
    let words: Vec<_> = text[start..end].split_whitespace().collect();
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), words.join(" "), dots(end < text.len()))
}

/// The start of a text, as evidence about all of it.
pub fn opening(text: &str) -> String {
    quote(text, 0..3 * SURROUNDINGS)
}

fn of_whole(text: &str, message: String) -> Breach {
    Breach { message, evidence: opening(text) }
}

pub fn too_long(text: &str, most: usize) -> Option<Breach> {
    let length = text.chars().count();
    (length > most).then(|| of_whole(text, format!("it has {length} characters, and may have {most}")))
}

pub fn too_short(text: &str, least: usize) -> Option<Breach> {
    let length = text.chars().count();
    (length < least).then(|| of_whole(text, format!("it has {length} characters, and needs {least}")))
}

/// It names all that the text has, and quotes the first.
pub fn forbidden_word(text: &str, words: &[String]) -> Option<Breach> {
    words.first()?;
    let folded = Folded::new(text);
    let found: Vec<_> = words.iter().filter_map(|word| Some((word, folded.find(word)?))).collect();
    let first = &found.first()?.1;
    let evidence = quote(text, folded.origin(first.start)..folded.origin(first.end));
    let names: Vec<_> = found.into_iter().map(|(word, _)| format!("{word:?}")).collect();
    Some(Breach { message: format!("it says {}, which is forbidden", names.join(" and ")), evidence })
}

pub fn missing_word(text: &str, words: &[String]) -> Option<Breach> {
    words.first()?;
    let folded = Folded::new(text);
    let word = words.iter().find(|word| folded.find(word).is_none())?;
    Some(of_whole(text, format!("it does not say {word:?}")))
}

/// A text in lower case, with one space for whatever parts its words, plain apostrophes and no invisible characters.
struct Folded<'a> {
    original: &'a str,
    text: String,
}

fn fold(character: char, into: &mut String) {
    match character {
        '-' | '*' | '\u{2010}'..='\u{2014}' => fold(' ', into),
        '!'..='~' => into.push(character.to_ascii_lowercase()),
        '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => {}
        '‘' | '’' => into.push('\''),
        space if space.is_whitespace() => into.extend((!into.ends_with(' ')).then_some(' ')),
        other => into.extend(other.to_lowercase()),
    }
}

impl<'a> Folded<'a> {
    fn new(original: &'a str) -> Self {
        let mut text = String::with_capacity(original.len());
        original.chars().for_each(|character| fold(character, &mut text));
        Self { original, text }
    }

    /// Where in the original the character starts that is at `offset` here.
    fn origin(&self, offset: usize) -> usize {
        let mut so_far = String::new();
        let passes = |&(_, character): &(usize, char)| {
            fold(character, &mut so_far);
            so_far.len() > offset
        };
        self.original.char_indices().find(passes).map_or(self.original.len(), |(at, _)| at)
    }

    /// Where `word` first stands as a whole.
    fn find(&self, word: &str) -> Option<Range<usize>> {
        // Thai, Chinese, Japanese and their neighbours put no spaces between words.
        let is_spaced =
            |c: char| c.is_alphanumeric() && !matches!(c, '\u{e00}'..='\u{109f}' | '\u{2e80}'..='\u{d7af}');
        let joins = |inner: Option<char>, outer: Option<char>| {
            inner.is_some_and(is_spaced) && outer.is_some_and(is_spaced)
        };
        let word = Folded::new(word).text;
        let (text, word) = (&self.text, word.trim());
        // Far quicker than finding where.
        text.contains(word).then_some(())?;
        let (first, last, mut from) = (word.chars().next()?, word.chars().next_back(), 0);
        loop {
            let start = from + text[from..].find(word)?;
            let end = start + word.len();
            if !joins(Some(first), text[..start].chars().next_back())
                && !joins(last, text[end..].chars().next())
            {
                return Some(start..end);
            }
            from = start + first.len_utf8();
        }
    }
}

/// The links in plain text, Markdown or HTML. One that holds another, as a redirect does, counts as two.
pub fn links(text: &str) -> Vec<&str> {
    let mut links = Vec::new();
    for found in LINK.find_iter(text) {
        let (whole, before, after) = (found.as_str(), &text[..found.start()], &text[found.end()..]);
        let follows_a_name =
            before.strip_suffix('@').is_some_and(|name| name.ends_with(char::is_alphanumeric));
        if !whole.contains('/') && (follows_a_name || after.starts_with('@')) {
            continue;
        }
        let mut start = 0;
        for end in
            SCHEME.find_iter(whole).map(|inner| inner.start()).filter(|&at| at > 0).chain([whole.len()])
        {
            links.push(
                whole[start..end].trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '’', '”', '…']),
            );
            start = end;
        }
    }
    links
}

/// A link as a browser would open it.
pub fn address(link: &str) -> Option<Url> {
    let link = link.trim();
    if link.contains("://") { Url::parse(link) } else { Url::parse(&format!("https://{link}")) }.ok()
}

pub fn is_allowed(link: &str, allowed: &[String]) -> bool {
    let Some(link) = address(link) else { return false };
    let covers = |entry: Url| {
        let above = link.host_str()?.strip_suffix(entry.host_str()?)?;
        let below = link.path().strip_prefix(entry.path().trim_end_matches('/'))?;
        Some((above.is_empty() || above.ends_with('.')) && (below.is_empty() || below.starts_with('/')))
    };
    allowed.iter().filter_map(|entry| address(entry)).any(|entry| covers(entry) == Some(true))
}

pub fn foreign_link(text: &str, allowed: &[String]) -> Option<Breach> {
    foreign(links(text), allowed)
}

/// The first of `links` that is not allowed.
pub fn foreign<'a>(links: impl IntoIterator<Item = &'a str>, allowed: &[String]) -> Option<Breach> {
    let link = links.into_iter().find(|link| !is_allowed(link, allowed))?;
    let message = match allowed {
        [] => "it has a link, and none is allowed".into(),
        _ => format!("it links to somewhere other than {}", allowed.join(", ")),
    };
    Some(Breach { message, evidence: link[..link.floor_char_boundary(LONGEST_ENTRY)].into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_whole_however_it_is_typed() {
        for (text, word, is_found) in [
            ("So CHEAP!", "cheap", true),
            ("cheaper by the day", "cheap", false),
            ("a class act, ass", "ass", true),
            ("risk\n  free", "Risk free", true),
            ("che\u{200b}ap", "cheap", true),
            ("you can’t lose", "can't lose", true),
            ("ÜBER günstig", "über", true),
            ("darüber", "über", false),
            ("今なら無料です", "無料", true),
            ("win $$$now", "$$$", true),
            ("Risk-free, or risk **free**", "risk free", true),
            ("risk **free**", "risk-free", true),
            ("ano no no", "no no", true),
        ] {
            assert_eq!(forbidden_word(text, &[word.into()]).is_some(), is_found, "{word} in {text}");
        }
    }

    #[test]
    fn any_text_is_quoted_around_its_word() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut noise = || {
            (0..random.usize(..90))
                .map(|_| ['İ', 'é', ' ', '語', '\u{ad}', '.'][random.usize(..6)])
                .collect::<String>()
        };
        for _ in 0..300 {
            let text = format!("{} Word {}", noise(), noise());
            assert!(forbidden_word(&text, &["word".into()]).unwrap().evidence.contains("Word"), "{text}");
        }
    }

    #[test]
    fn only_links_to_what_is_allowed_pass() {
        let allowed = ["shop.example".into(), "https://example.com/help/".into()];
        for (text, passes) in [
            ("See https://shop.example/tents?a=1.", true),
            ("(at HTTPS://WWW.Shop.Example)", true),
            ("example.com/help/returns, or write to first.me@other.org", true),
            ("It costs 3.50, e.g. today.Me too.", true),
            ("example.com/helpless", false),
            ("https://example.com/help/../admin", false),
            ("https://myshop.example", false),
            ("https://shop.example.other.example", false),
            ("https://shop.example@other.example/", false),
            ("[a](https://shop.example/)[b](https://other.example)", false),
            ("https://shop.example/go?to=https://other.example", false),
            ("<a href='https://other.example'>shop.example</a>", false),
            ("Go to example.org now", false),
            ("www.other.example", false),
            ("Example.Org", false),
            ("example.us", false),
            ("203.0.113.9/pay", false),
            ("[a](//other.example)", false),
        ] {
            assert_eq!(foreign_link(text, &allowed).is_none(), passes, "{text}");
        }
        assert!(check_allowed("*.example.com").is_err());
    }
}
