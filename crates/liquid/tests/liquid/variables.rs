//! What a template reads, and which of it turned out empty.

use errand_liquid::{Options, Template};
use serde_json::json;

use crate::harness::render;

#[test]
fn variables_are_the_fixed_start_of_each_path_into_the_data() {
    for (source, expected) in [
        (r#"{{ input["Body (HTML)"].size }}"#, "input/Body (HTML)/size"),
        ("{{ input[key].x }} {{ input }} {{ a.b[0].c }}", "input key a/b"),
        (
            "{{${first_name}}} {{custom_attribute.${zip code} | plus: {{n}}}}",
            "first_name custom_attribute/zip code n",
        ),
        ("{% assign a = a | plus: b %}{{ a.c }}{{${a}.d}}", "a b a/d"),
        ("{% capture c %}{{ d }}{% endcapture %}{{ c }}", "d"),
        ("{% for i in (1..n) limit: m %}{{ i.x }}{{ forloop.index }}{% endfor %}{{ i }}", "n m i"),
        ("{% if a %}{% elsif b contains c %}{% endif %}{% case d %}{% when e %}{% endcase %}", "a b c d e"),
        ("{% catalog_items C {{ id }} %}{{ items[0] }}", "id"),
        ("{% connected_content http://a/{{ b }} :body c={{ c }} :save r %}{{ r.x }}", "b c"),
        (
            "{% comment %}{{ a }}{% endcomment %}{% raw %}{{ b }}{% endraw %}{{content_blocks.${c}}}{{ nil }}",
            "",
        ),
    ] {
        let template = Template::parse(source).unwrap();
        let paths = Vec::from_iter(template.variables().iter().map(|variable| variable.path.join("/")));
        assert_eq!(paths.join(" "), expected, "{source}");
    }
}

#[test]
fn a_variable_knows_where_it_is_first_read() {
    let template = Template::parse("{{ a }}\né {{ b }} {{ a }}").unwrap();
    let places = Vec::from_iter(template.variables().iter().map(|variable| (variable.line, variable.column)));
    assert_eq!(places, [(1, 4), (2, 6)]);
}

#[test]
fn blocks_and_catalogs_are_listed_when_named_outright() {
    let template = Template::parse(
        "{{content_blocks.${b}}}{% render 'a' %}{% include x %}{{content_blocks.${b}}}\
         {% catalog_items Games 1 %}{% catalog_selection_items 'My Shop' top %}{% catalog_items {{c}} 1 %}",
    )
    .unwrap();
    assert_eq!(template.content_blocks(), ["a", "b"]);
    assert_eq!(template.catalogs(), ["Games", "My Shop"]);
    assert!(template.has_lookups());
    assert!(!Template::parse("{{ a }}").unwrap().has_lookups());
}

#[test]
fn credentials_are_listed_when_named_outright() {
    let template = Template::parse(
        "{% connected_content http://a :basic_auth shop %}{% connected_content http://a :basic_auth {{ c }} %}\
         {% if x %}{% connected_content http://a :auth_credentials 'my crm' :basic_auth shop %}{% endif %}",
    )
    .unwrap();
    assert_eq!(template.credentials(), ["my crm", "shop"]);
}

#[test]
fn fixed_text_is_what_every_render_prints() {
    for (source, expected) in [
        ("Hi {{ a }}, {% if b %}no{% else %}no{% endif %}bye {{- c }}.", "Hi , bye."),
        (
            "a{% capture c %}no{% endcapture %}{% comment %}no{% endcomment %}{% raw %}{{b}}{% endraw %}",
            "a{{b}}",
        ),
        ("a{% for i in x %}no{% break %}{% endfor %}b{% if x %}{% break %}{% endif %}no", "ab"),
    ] {
        assert_eq!(Template::parse(source).unwrap().fixed_text(), expected, "{source}");
    }
}

#[test]
fn empty_lists_the_data_that_was_printed_as_nothing() {
    let data = json!({"full": "x", "none": null, "text": "", "list": [], "no": false, "rows": [{}]});
    for (source, expected) in [
        ("{{ full }}{{ no }}{{ none }}{{ text }}{{ list }}{{ none }}", "none text list"),
        ("{{ ${a} }}{{custom_attribute.${b c}}}{{ d['e'] | upcase }}", "${a} custom_attribute.${b c} d['e']"),
        ("{{ none | append: '!' }}{{ 'Hi ' | append: text }}", "none text"),
        ("{{ none | default: 'x' }}{{ none | upcase | default: '' }}{{ full | default: none }}", ""),
        ("{{ none | default: text }}", "text"),
        ("{% if none %}{{ text }}{% endif %}{% for x in none %}{% endfor %}", ""),
        ("{% assign a = none %}{% capture b %}{{ text }}{% endcapture %}", ""),
        ("{% assign a = none %}{% capture b %}Hi {{ text }}{% endcapture %}{{ a }}{{ b }}", "none text"),
        ("{% assign a = none %}{{ a | default: 'x' }}", ""),
        ("{% assign a = '' %}{{ a }}{% for row in rows %}{{ row.x }}{% endfor %}", ""),
    ] {
        assert_eq!(render(source, &data, &Options::default()).unwrap().empty.join(" "), expected, "{source}");
    }
}
