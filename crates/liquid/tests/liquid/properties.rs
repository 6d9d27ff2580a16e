//! Seeded random templates. `LIQUID_CASES` runs more of them.

use errand_liquid::{Escape, Limits, Options};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::Outside;

const FILTERS: [&str; 3] = [
    "size first last upcase downcase capitalize strip lstrip rstrip squish strip_newlines strip_html escape \
     escape_once newline_to_br compact join reverse sort sort_natural sum uniq abs ceil floor round money \
     number_with_delimiter url_encode url_decode url_escape url_param_escape base64_encode base64_decode \
     base64_url_safe_decode json json_escape json_parse md5 truncate truncatewords",
    "default append prepend remove remove_first remove_last slice split truncate truncatewords compact concat find \
     find_index has join map reject where sort sort_natural sum uniq plus minus times divided_by modulo at_least \
     at_most round date time_zone property_accessor hmac_sha512 number_with_delimiter",
    "replace replace_first replace_last slice truncate truncatewords where reject find",
];
const VALUES: &str = "s s t list list.first rows rows[0] rows[-1].k object ${s} object.${k} nil true blank empty \
    forloop v v v 0 1 -1 2 2.5 -0.001 9223372036854775807 -170141183461469231731687303715884105728 huge tiny \
    (1..3) (-9223372036854775808..9223372036854775807) (2..1) '' 'k' 'é' ',' 'now' '%-10d%3N%^é%999Y%::z%' 'UTC' \
    '9999-12-31T23:59:59-23:59' 253402207200 '1.50' content_blocks.${b}";
const SHARDS: [&str; 30] = [
    "{{",
    "}}",
    "{%",
    "%}",
    "-",
    "${",
    "}",
    "{",
    "[",
    "]",
    "(",
    ")",
    "..",
    ".",
    "|",
    ":",
    ",",
    "'",
    "\"",
    " ",
    "\n",
    "é",
    "#",
    "\\",
    "?",
    "{% raw %}",
    "{% comment %}",
    "{% liquid ",
    "{% endraw %}",
    "{% doc %}",
];

fn cases() -> u64 {
    std::env::var("LIQUID_CASES").map_or(3_000, |count| count.parse().unwrap())
}

fn pick<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(Vec::from_iter(words.split_whitespace())).unwrap()
}

fn pipeline(rng: &mut Rng) -> String {
    let mut source = pick(rng, VALUES).to_owned();
    for _ in 0..rng.usize(..4) {
        let arity = rng.usize(..FILTERS.len());
        let arguments = Vec::from_iter((0..arity).map(|_| pick(rng, VALUES)));
        source += &format!(" | {}: {}", pick(rng, FILTERS[arity]), arguments.join(", "));
    }
    source
}

fn template(rng: &mut Rng, depth: usize) -> String {
    let (a, b, c) = (pick(rng, VALUES), pick(rng, VALUES), pick(rng, VALUES));
    let body = if depth == 0 { String::new() } else { template(rng, depth - 1) + &template(rng, depth - 1) };
    match rng.u8(..16) {
        0 => format!(
            "{{% if {a} {} {b} or {c} %}}{body}{{% else %}}x{{% endif %}}",
            pick(rng, "== < contains")
        ),
        1 => format!("{{% for v in {a} reversed limit: {b} offset: {c} %}}{body}{{% endfor %}}"),
        2 => format!("{{% for v in {a} offset: continue %}}{body}{{% endfor %}}"),
        3 => format!("{{% tablerow v in {a} cols: {b} %}}{body}{{% endtablerow %}}"),
        4 => format!("{{% capture v %}} é{body}{{% endcapture %}}{{{{ v }}}}"),
        5 => format!("{{% case {a} %}}{{% when {b}, {c} %}}{body}{{% endcase %}}"),
        6 => format!(
            "{{% cycle {a}: {b}, {c} %}}{{% increment v %}}{{% {} %}}",
            pick(rng, "break continue random")
        ),
        7 => format!("{{% {} 'b' for {a} as v, w: {b} %}}", pick(rng, "include render")),
        8 => format!("{{% catalog_items C {{{{ {a} }}}} 1 :rerender %}}{{{{ items }}}}"),
        9 => {
            format!("{{% connected_content http://a/{{{{{a}}}}} :body {{\"b\": \"{{{{{b}}}}}\"}} :save v %}}")
        }
        10 | 11 => format!("{{%- assign v = {} -%}}{body}", pipeline(rng)),
        _ => format!("{{{{ {} }}}}{body}", pipeline(rng)),
    }
}

fn mangled(rng: &mut Rng, mut source: String) -> String {
    for _ in 0..rng.usize(1..4) {
        let start = source.floor_char_boundary(rng.usize(..=source.len()));
        let end = source.floor_char_boundary(start + rng.usize(..4).pow(3));
        source.replace_range(start..end, rng.choice(SHARDS).unwrap());
    }
    source
}

fn data() -> Value {
    let text = "<x>é \"&'\r\n%zz&amp;<script 日";
    json!({
        "s": text, "t": "June 3rd 2021, 5:13:41.5pm +02:00", "huge": 1.7e308, "tiny": 5e-324,
        "list": [text, 1, null, [2.5, "b"]], "rows": [{"k": 2}, {"k": text}, {}], "object": {"k": text, "<x>": 1},
    })
}

fn outside() -> Outside {
    Outside {
        blocks: json!({"b": "{{ v }}{% assign v = s %}"}),
        catalogs: json!({"C": [{"id": "1", "text": "{{ s }}"}]}),
        ..Outside::answering(200, r#"{"k": "<x>"}"#)
    }
}

fn options(escape: Escape) -> Options {
    let limits = Limits { steps: 2_000, bytes: 10_000, items: 100, ..Limits::default() };
    Options { escape, limits, seed: Some(1), now: Some(jiff::Timestamp::UNIX_EPOCH) }
}

#[test]
fn broken_templates_give_an_error_inside_their_source() {
    let (data, mut errors) = (data(), 0);
    for seed in 0..cases() {
        let rng = &mut Rng::with_seed(seed);
        let source = template(rng, 1);
        let source = mangled(rng, source);
        if let Err(error) = outside().render_with(&source, &data, &options(Escape::Json)) {
            let line = source.split('\n').nth(error.line - 1).unwrap();
            assert!(error.column <= line.chars().count() + 1, "{source}: {error}");
            errors += 1;
        }
    }
    assert!(errors > cases() / 2);
}

#[test]
fn no_route_through_tags_and_filters_lets_data_become_markup() {
    let (data, mut escaped) = (data(), 0);
    for seed in 0..cases() {
        let source = template(&mut Rng::with_seed(seed), seed as usize % 3);
        errand_liquid::Template::parse(&source).unwrap();
        if let Ok(rendered) = outside().render_with(&source, &data, &options(Escape::Html)) {
            let text = rendered.text.to_lowercase();
            assert!(!text.contains("<x") && !text.contains("<s") && !text.contains('\''), "{source}: {text}");
            escaped += u64::from(text.contains("&lt;x"));
        }
    }
    assert!(escaped > cases() / 20, "{escaped}");
}

#[test]
fn any_text_is_a_date_or_passes_through() {
    for seed in 0..cases() {
        let rng = &mut Rng::with_seed(seed);
        let written = mangled(rng, data()["t"].as_str().unwrap().to_owned());
        let text = outside().text("{{ t | date: '%Y' }}", &json!({"t": written}));
        assert!(text == written || text.parse::<i16>().is_ok(), "{written}: {text}");
    }
}
