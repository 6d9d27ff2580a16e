//! The input is a template's source.

use std::{
    pin::pin,
    sync::LazyLock,
    task::{Context, Poll, Waker},
};

use errand_liquid::{Error, Escape, Limits, Lookup, Options, Rendered, Resolver, Template};
use serde_json::{Map, Value, json};

/// Small, so that work which escapes them shows as a timeout or as memory.
const LIMITS: Limits = Limits { steps: 2000, depth: 20, bytes: 20_000, items: 2000, lookups: 8 };

static DATA: LazyLock<Map<String, Value>> = LazyLock::new(|| {
    let data = json!({
        "s": "Grüße, <b>\"Ada\" & 世界</b> 🙂\r\n", "e": "", "n": null, "t": true,
        "i": 7, "z": 0, "m": -3, "f": 2.5, "hi": i64::MAX, "lo": i64::MIN, "u": u64::MAX, "g": 1e308,
        "d": "2024-02-29T23:59:59+05:30", "j": "{\"a\":[1,{\"b\":null}]}",
        "l": [3, "b", null, 1.5, [1, 2], "B", {"k": 1}],
        "p": [{"k": 2, "v": "x"}, {"k": "1"}, {"v": [1]}],
        "o": {"k": {"k": "deep"}, "size": 1},
    });
    serde_json::from_value(data).unwrap()
});

const EXTREMES: [&str; 14] = [
    "-1",
    "1",
    "38",
    "4294967296",
    "-0.0",
    "0.00000000000000000000000000000000000001",
    "99999999999999999999999999999999999999",
    "-170141183460469231731687303715884105728",
    "(lo..hi)",
    "(hi..hi)",
    "(1..3)",
    "'9999-12-30 23:59'",
    "'Pacific/Kiritimati'",
    "empty",
];

pub fn parse(input: &[u8]) {
    let Ok(source) = str::from_utf8(input) else { return };
    match Template::parse(source) {
        Ok(template) => {
            assert!(template.fixed_text().len() <= source.len());
            assert!(template.has_lookups() || template.catalogs().is_empty());
        }
        Err(error) => assert_is_within(source, &error),
    }
}

pub fn render(input: &[u8]) {
    let Some(template) = str::from_utf8(input).ok().and_then(|source| Template::parse(source).ok()) else {
        return;
    };
    let escape = [Escape::None, Escape::Html, Escape::Json, Escape::Url, Escape::Header][input.len() % 5];
    let now = "2024-03-31T01:30:00Z".parse().ok();
    let options = Options { escape, now, seed: Some(1), limits: LIMITS };
    let rendered = at_once(&template, &options);
    assert_eq!(rendered, at_once(&template, &options), "two renders differ");
    match rendered {
        Ok(rendered) => {
            assert!(rendered.text.len() <= LIMITS.bytes);
            assert!(rendered.aborted.is_none() || rendered.text.is_empty());
        }
        Err(error) => assert_is_within(template.source(), &error),
    }
}

/// Mutated source seldom parses, so here each few bytes choose a filter and its arguments.
pub fn filters(input: &[u8]) {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| errand_liquid::filter_names().collect());
    let (choices, typed) = input.split_at(input.len().min(13));
    let typed = format!("'{}'", String::from_utf8_lossy(typed).replace('\'', ""));
    let literals = EXTREMES.into_iter().chain([typed.as_str(); 6]);
    let values: Vec<_> = DATA.keys().map(String::as_str).chain(literals).collect();
    let value = |byte: &u8| values[usize::from(*byte) % values.len()];
    let Some((first, chain)) = choices.split_first() else { return };
    let chain = chain.chunks(4).map(|choice| {
        let arguments = choice[1..].iter().take_while(|&&byte| byte >= 64).map(value).collect::<Vec<_>>();
        let colon = if arguments.is_empty() { "" } else { ":" };
        format!(" | {}{colon} {}", NAMES[usize::from(choice[0]) % NAMES.len()], arguments.join(", "))
    });
    render(format!("{{{{ {}{} }}}}", value(first), chain.collect::<String>()).as_bytes());
}

fn assert_is_within(source: &str, error: &Error) {
    let line = source.split('\n').nth(error.line - 1).unwrap_or_else(|| panic!("no such line: {error}"));
    assert!((1..=line.chars().count() + 1).contains(&error.column), "no such column: {error}");
}

fn at_once(template: &Template, options: &Options) -> Result<Rendered, Error> {
    let resolver = Echo(template.source());
    match pin!(template.render_with(&DATA, options, &resolver)).poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(rendered) => rendered,
        Poll::Pending => panic!("it waits for nothing"),
    }
}

/// Answers with what the template holds, so that the fuzzer writes the answers too. It calls nobody.
struct Echo<'a>(&'a str);

#[async_trait::async_trait]
impl Resolver for Echo<'_> {
    async fn resolve(&self, lookup: &Lookup) -> Result<Value, String> {
        Ok(match lookup {
            Lookup::ContentBlock(name) if name == "self" => self.0.into(),
            Lookup::ContentBlock(name) => self.0.split_once('§').map_or(name.as_str(), |it| it.1).into(),
            Lookup::CatalogItems { ids, .. } => {
                ids.iter().map(|id| json!({"id": id, "v": "{{ s }}"})).collect()
            }
            Lookup::CatalogSelection { .. } => DATA["p"].clone(),
            Lookup::ConnectedContent(request) => {
                json!({"status": 200, "body": request.body.as_deref().unwrap_or("{\"k\":\"{{ i }}\"}")})
            }
        })
    }
}
