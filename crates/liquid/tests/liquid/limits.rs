//! Runaway templates are stopped, and large honest ones are not.

use errand_liquid::{Limits, Options, Template};
use serde_json::json;

use crate::harness::{Outside, assert_renders, render};

fn small() -> Options {
    Options {
        limits: Limits { steps: 50_000, bytes: 100_000, items: 5_000, ..Limits::default() },
        ..Options::default()
    }
}

#[test]
fn runaway_work_meets_a_limit() {
    let repeat =
        |body: &str| format!("{{% assign a = 'xx' %}}{{% for i in (1..9999999999) %}}{body}{{% endfor %}}");
    let data = json!({"long": "x".repeat(50_000), "list": vec![1; 4_000], "hollow": vec![json!([]); 4_000]});
    for (source, limit) in [
        (repeat(""), "50000 steps"),
        (repeat("{% if list contains 2 %}{% endif %}"), "50000 steps"),
        (repeat("{% if long == blank %}{% endif %}"), "50000 steps"),
        (repeat("{% assign b = hollow | join %}"), "50000 steps"),
        (repeat("{% assign b = long | md5 %}"), "50000 steps"),
        (repeat("{{ long }}"), "100000 bytes"),
        (repeat("{% assign a = a | append: a %}"), "100000 bytes"),
        (repeat("{% capture a %}{{ a }}{{ a }}{% endcapture %}"), "100000 bytes"),
        (repeat("{% assign a = a | json %}"), "100000 bytes"),
        (repeat("{% assign a = a | base64_encode %}"), "100000 bytes"),
        (repeat("{% assign list = list | concat: list %}"), "5000 items"),
        ("{{ long | replace: 'x', long }}".into(), "100000 bytes"),
        ("{{ list | join: long }}".into(), "100000 bytes"),
        ("{{ long | split: '' }}".into(), "5000 items"),
        ("{{ (1..9999999999) | reverse }}".into(), "5000 items"),
        ("{{ (1..9999999999) | json }}".into(), "100000 bytes"),
    ] {
        let error = render(&source, &data, &small()).unwrap_err();
        assert!(error.message.ends_with(&format!("the limit of {limit}")), "{source}: {error}");
    }
}

#[test]
fn ranges_are_lazy() {
    assert_renders(
        &json!({}),
        &small(),
        &[
            (
                "{% for i in (1..10000000000) reversed offset: 9999999998 %}{{ i }} {% endfor %}",
                "10000000000 9999999999 ",
            ),
            (
                "{{ (1..10000000000) | size }} {% if (1..10000000000) contains 77 %}y{% endif %}",
                "10000000000 y",
            ),
        ],
    );
}

#[test]
fn deep_nesting_is_refused_by_the_parser() {
    for (start, opener) in [
        ("", "{% if a %}"),
        ("", "{% for a in b %}"),
        ("", "{% capture a %}"),
        ("{% ", "liquid "),
        ("", "{{ "),
        ("{{ ", "a["),
        ("{{ ", "("),
        ("", "{{ a | plus: "),
    ] {
        let error = Template::parse(&format!("{start}{} %}}", opener.repeat(50_000))).unwrap_err();
        assert!(error.message.contains("nest beyond the limit"), "{opener}: {error}");
    }
    assert!(Template::parse(&"x".repeat(5_000_001)).unwrap_err().message.contains("5000000 bytes"));
}

/// A test's thread has the same 2 MB of stack as a Tokio worker.
#[test]
fn the_deepest_render_fits_the_stack() {
    let deepest = format!(
        "{}{}1{}{}",
        "{% if a %}".repeat(100),
        "{{ a | plus: ".repeat(19),
        "}}".repeat(19),
        "{% endif %}".repeat(100)
    );
    for recursion in [
        "{{content_blocks.${own}}}",
        "{% render 'own' for (1..1) %}",
        "{% for i in (1..1) %}{% include 'own' %}{% endfor %}",
    ] {
        let outside = Outside {
            blocks: json!({"own": format!("{{% catalog_items C 1 :rerender %}}{recursion}")}),
            catalogs: json!({"C": [{"id": "1", "text": deepest}]}),
            ..Outside::default()
        };
        let error = outside.render(recursion, &json!({})).unwrap_err();
        assert!(error.message.contains("limit of 100 levels"), "{error}");
    }
}

#[test]
fn look_ups_are_bounded_and_so_is_the_work_between_them() {
    let outside = Outside { catalogs: json!({"C": []}), ..Outside::default() };
    let many = "{% for i in (1..999) %}{% catalog_items C {{i}} %}{% endfor %}";
    assert!(outside.render(many, &json!({})).unwrap_err().message.contains("limit of 200 look-ups"));
    assert_eq!(outside.asked.lock().unwrap().len(), 200);

    let laborious = format!("{{% for i in (1..40000) %}}{{% endfor %}}{many}");
    let error = outside.render_with(&laborious, &json!({}), &small()).unwrap_err();
    assert!(error.message.contains("too many steps between its look-ups"), "{error}");
}

#[test]
fn a_long_report_is_within_the_defaults() {
    let rows = Vec::from_iter((0..10_000).map(|n| json!({"name": format!("Item {n}"), "price": n})));
    let source = "{% assign sorted = rows | sort: 'name' %}{% for row in sorted %}\
        {% if row.price >= 0 %}{{ row.name | upcase }}: {{ row.price | money }}\n{% endif %}{% endfor %}";
    assert_eq!(
        render(source, &json!({"rows": rows}), &Options::default()).unwrap().text.lines().count(),
        10_000
    );
}
