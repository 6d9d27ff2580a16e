//! Data is escaped for its destination exactly once; the template's own text never is.

use errand_liquid::Escape;
use serde_json::{Value, json};

use crate::harness::{Outside, assert_renders, escaping};

fn data() -> Value {
    json!({"x": "<a&b>", "name": "O'Neil \"Jo\"\r\nBcc: é", "list": ["<", ">"], "rich": "<i>a &amp; b</i> <"})
}

#[test]
fn each_destination_has_its_own_escaping() {
    for (escape, expected) in [
        (Escape::None, "<\"O'Neil \"Jo\"\r\nBcc: é\">"),
        (Escape::Html, "<\"O&#39;Neil &quot;Jo&quot;\r\nBcc: é\">"),
        (Escape::Json, r#"<"O'Neil \"Jo\"\r\nBcc: é">"#),
        (Escape::Url, "<\"O%27Neil%20%22Jo%22%0D%0ABcc%3A%20%C3%A9\">"),
        (Escape::Header, "<\"O'Neil \"Jo\"  Bcc: é\">"),
    ] {
        assert_renders(&data(), &escaping(escape), &[("<\"{{ name }}\">", expected)]);
    }
}

#[test]
fn in_html_a_value_in_a_links_query_stays_one_value() {
    let data = json!({"x": "a&b c", "url": "/?a=1&b=2"});
    let cases = [
        ("<a href=\"/?q={{ x }}&amp;r=-{{ x }}\">", "<a href=\"/?q=a%26b%20c&amp;r=-a%26b%20c\">"),
        ("<img SRC = '/?q={{ x | url_encode }}'>", "<img SRC = '/?q=a%26b+c'>"),
        ("<a href=\"{{ url }}&to={{ url }}\">", "<a href=\"/?a=1&amp;b=2&to=%2F%3Fa%3D1%26b%3D2\">"),
        ("<a href=\"/?{{ x }}\" title=\"?q={{ x }}\">", "<a href=\"/?a&amp;b c\" title=\"?q=a&amp;b c\">"),
        ("<a href=\"/\">?q={{ x }}</a>", "<a href=\"/\">?q=a&amp;b c</a>"),
    ];
    assert_renders(&data, &escaping(Escape::Html), &cases);
}

#[test]
fn html_is_escaped_once_on_every_route() {
    let once = "&lt;a&amp;b&gt;";
    let routes = [
        "{% echo x %}",
        "{% cycle x %}",
        "{{ x | escape }}",
        "{{ x | escape_once }}",
        "{{ x | escape | strip | downcase | append: '' | split: ',' | first }}",
        "{{ nil | default: x }}",
        "{{ 'X' | replace: 'X', x }}",
        "{% assign y = x | escape %}{{ y }}",
        "{% capture y %}{{ x }}{% endcapture %}{% capture z %}{{ y }}{% endcapture %}{{ z }}",
        "{% capture y %}{{ x }}{% endcapture %}{{ y | escape }}",
        "{% ifchanged %}{{ x }}{% endifchanged %}",
        "{{ x | base64_encode | base64_decode }}",
        "{{ x | url_encode | url_decode }}",
        "{{ x | json | json_parse }}",
        "{{ x | json_escape }}",
        "{{ 0 | date: x }}",
    ];
    assert_renders(&data(), &escaping(Escape::Html), &routes.map(|route| (route, once)));
}

#[test]
fn the_authors_markup_survives_beside_data() {
    assert_renders(
        &data(),
        &escaping(Escape::Html),
        &[
            ("{{ x | raw }}", "<a&b>"),
            ("{{ x | raw | append: x }}", "<a&b>&lt;a&amp;b&gt;"),
            ("{{ list | join: '<br>' }} {{ list }}", "&lt;<br>&gt; &lt;&gt;"),
            ("{{ x | prepend: '<b>' | append: '</b>' | upcase }}", "<B>&lt;A&amp;B&gt;</B>"),
            ("{% capture y %} <b>{{ x }}</b> {% endcapture %}{{ y | strip }}", "<b>&lt;a&amp;b&gt;</b>"),
            ("{{ name | newline_to_br }}", "O&#39;Neil &quot;Jo&quot;<br />\nBcc: é"),
            ("{{ rich | strip_html }}", "a &amp; b &lt;"),
            ("{{ 0 | date: '%Y<br>%m' }}", "1970<br>01"),
        ],
    );
}

#[test]
fn conditions_and_filters_see_unescaped_text() {
    let source = "{% capture y %}{{ x }}{% endcapture %}\
        {% if y == x %}{{ y.size }} {{ y | truncate: 2, '' }} {{ y | url_encode }}{% endif %}";
    assert_renders(&data(), &escaping(Escape::Html), &[(source, "5 &lt;a %3Ca%26b%3E")]);
}

#[test]
fn a_filter_excuses_only_its_own_destination() {
    assert_renders(
        &data(),
        &escaping(Escape::Json),
        &[
            ("{{ name | json_escape }}", r#"O'Neil \"Jo\"\r\nBcc: é"#),
            ("{{ name | escape }}", r"O&#39;Neil &quot;Jo&quot;\r\nBcc: é"),
            (r#"{"a": {{ list | json }}}"#, r#"{"a": ["<",">"]}"#),
        ],
    );
    assert_renders(
        &data(),
        &escaping(Escape::Url),
        &[("{{ x | url_encode }}", "%3Ca%26b%3E"), ("{{ 0 | date: '%b %d' }}", "Jan%2001")],
    );
}

#[test]
fn a_content_block_is_markup_and_its_data_is_escaped_once() {
    let outside = Outside::with_blocks(json!({"b": "<b>{{ x }}</b>"}));
    for source in [
        "{{content_blocks.${b}}}",
        "{{content_blocks.${b} | strip}}",
        "{% include 'b' %}",
        "{% render 'b' %}",
    ] {
        let rendered = outside.render_with(source, &data(), &escaping(Escape::Html)).unwrap();
        assert_eq!(rendered.text, "<b>&lt;a&amp;b&gt;</b>", "{source}");
    }
}

#[test]
fn data_is_never_run_as_liquid() {
    let source = "{% capture y %}{{ x | raw }}{% endcapture %}{{ y }}";
    assert_renders(&json!({"x": "{{ 1 }}{% if %}"}), &escaping(Escape::None), &[(source, "{{ 1 }}{% if %}")]);
}
