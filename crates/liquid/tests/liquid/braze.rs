//! Braze's dialect: the values that its documentation gives, and examples of its rules.

use std::collections::BTreeSet;

use errand_liquid::Options;
use serde_json::{Value, json};

use crate::harness::{Outside, assert_renders, render};

#[track_caller]
fn check(data: Value, cases: &[(&str, &str)]) {
    assert_renders(&data, &Options::default(), cases);
}

#[test]
fn profile_attributes_and_defaults() {
    let default = "{{ ${first_name} | default: 'X' }}";
    let blank = "{% if ${first_name} == blank %}Y{% endif %}";
    let null = "{% if ${first_name} == null %}Y{% endif %}";
    check(json!({}), &[("{{${first_name}}}", ""), (default, "X"), (blank, "Y"), (null, "Y")]);
    check(json!({"first_name": "Janet"}), &[(default, "Janet"), (blank, ""), (null, "")]);
    check(json!({"first_name": ""}), &[(default, "X")]);
    check(json!({"first_name": " "}), &[(default, " "), (blank, "Y")]);
}

#[test]
fn a_profile_attribute_is_never_an_assigned_name() {
    check(json!({"city": "Oslo"}), &[("{% assign city = 'Rome' %}{{${city}}} {{city}}", "Oslo Rome")]);
}

#[test]
fn namespaced_attributes() {
    let positive = "{% if {{custom_attribute.${n}}} >0 %}A{% else %}B{% endif %}";
    let city = "{{custom_attribute.${address.city} | default: 'Unknown'}}";
    check(json!({}), &[(positive, "B"), (city, "Unknown")]);
    check(
        json!({
            "custom_attribute": {
                "b": false, "n": 0, "zip code": 10001, "x": 10, "y": 25, "größe": "M",
                "address": {"city": "Oslo"}, "Brands Viewed": ["a", "b", "c"],
            },
            "context": {"order_summary": {"shipping": {"carrier": "overnight"}}},
        }),
        &[
            ("{{custom_attribute.${b} | default: 'X'}}", "X"),
            ("{% if custom_attribute.${b} == blank %}Y{% endif %}", "Y"),
            (positive, "B"),
            (city, "Oslo"),
            ("{{custom_attribute.${zip code}}}", "10001"),
            ("{{custom_attribute.${größe}}}", "M"),
            ("{{custom_attribute.${size}}}", ""),
            ("{{context.${order_summary}.shipping.carrier}}", "overnight"),
            ("{% assign b = {{custom_attribute.${x}}} %}${{custom_attribute.${y} | plus: {{b}}}}", "$35"),
            ("{% assign b = {{custom_attribute.${x} | plus: 50}} %}{{b}}", "60"),
            ("{% for x in {{custom_attribute.${Brands Viewed}}} limit:2 %}{{x}}{% endfor %}", "ab"),
            ("${x} {{ '${x}' }} {% raw %}{{${x}}}{% endraw %}", "${x} ${x} {{${x}}}"),
        ],
    );
}

#[test]
fn braces_inside_a_tag_need_not_pair_up() {
    let data = json!({"tier": "gold", "shop": {"pets": ["cat", "dog"], "n": 2}});
    for (value, expected) in [
        ("{{${tier}} | upcase", "GOLD"),
        ("{{${tier} | upcase", "GOLD"),
        ("{{${tier}}}} | upcase }}", "GOLD"),
        ("{{shop.${pets}} | last }", "dog"),
        ("{shop.${n}} | plus: {{shop.n} | times: 3", "12"),
        ("{{ {{tier}} | append: {{tier}}}} | size", "8"),
        ("{{tier))", "gold"),
        ("{{$tier}}}", "gold"),
        ("{{shop.${pets}}}[1]", "dog"),
        ("{{shop.${pets}}}.size", "2"),
        ("{{ shop.n | times: 4 }} == 'ignored'", "8"),
    ] {
        check(data.clone(), &[(&format!("{{% assign v = {value} %}}{{{{ v }}}}"), expected)]);
    }
    check(
        data,
        &[
            ("{% if {{tier)) == 'tin' %}A{% elsif {shop.${pets}} contains 'dog' %}B{% endif %}", "B"),
            ("{% for pet in {{shop.${pets}} limit: {{1}}} %}{{ pet }}{% endfor %}", "cat"),
            ("{% for n in ({{shop.n}}..3) %}{{ n }}{% endfor %}", "23"),
            ("{% case {{${tier}} %}{% when 'gold' %}G{% endcase %}", "G"),
            ("{{ tier | upcase | }}}", "GOLD}"),
        ],
    );
}

#[test]
fn doubled_signs_join_conditions() {
    let source = "{% for n in (1..6) %}{% if n > 2 && n < 5 %}a{% elsif {{n}} == 1 || n == 6 %}o{% else %}-{% endif %}{% endfor %}";
    check(json!({}), &[(source, "o-aa-o")]);
}

#[test]
fn labels_for_braze_itself_print_nothing() {
    check(
        json!({"name": "Jo"}),
        &[
            ("a{% message_extras :key who :value {{${name}}} isn't shown %}b", "ab"),
            ("{% translation opening %}Hi {{ name }}{% endtranslation %}!", "Hi Jo!"),
        ],
    );
}

#[test]
fn filters() {
    check(
        json!({"event_properties": {"r": 145}, "hash": {"a": 42}, "context": {"t": "2025-08-05T08:15:30-0800"}}),
        &[
            ("${{event_properties.${r} | money}}", "$145.00"),
            ("${{event_properties.${r} | divided_by: 100.00 | money}}", "$1.45"),
            ("{{15 | divided_by: 2}}", "7"),
            ("{{15 | divided_by: 2.0}}", "7.5"),
            ("{{123456 | number_with_delimiter}}", "123,456"),
            (r#"{{"Big Sale" | upcase}}"#, "BIG SALE"),
            ("{{'hey' | md5}}", "6057f13c496ecf7fd777ceb9e79ae285"),
            ("{{'hey' | sha1}}", "7f550a9f4c44173a37664d938f1355f0f92a47a7"),
            ("{{'hey' | sha2}}", "fa690b82061edfd2852629aeba8a8977b57e40fcb77d1a7a28b26cba62591204"),
            ("{{'blah' | base64_encode}}", "YmxhaA=="),
            ("{{'hey' | hmac_sha1_hex: 'secret_key'}}", "2a3969bed25bfeefb00aca4063eb9590b4df8f0e"),
            ("{{'hey' | hmac_sha1_base64: 'secret_key'}}", "KjlpvtJb/u+wCspAY+uVkLTfjw4="),
            (
                "{{'hey' | hmac_sha256_hex: 'secret_key'}}",
                "8df897f8da3d7992fe57c8dbc6f27578cfbf2dcc4d0fbb4000b8c924841d508e",
            ),
            ("{{'hey' | hmac_sha256_base64: 'secret_key'}}", "jfiX+No9eZL+V8jbxvJ1eM+/LcxND7tAALjJJIQdUI4="),
            ("{{'hey<>hi' | url_escape}}", "hey%3C%3Ehi"),
            ("{{'hey<&>hi' | url_param_escape}}", "hey%3C%26%3Ehi"),
            ("{{'google search' | url_encode}}", "google+search"),
            ("{{hash | property_accessor: 'a'}}", "42"),
            ("{{context.${t} | date: '%H:%M'}}", "16:15"),
        ],
    );
}

#[test]
fn catalog_items() {
    let outside =
        Outside { catalogs: json!({"Games": [{"id": "1234", "price": 7.49}]}), ..Outside::default() };
    assert_eq!(outside.text("{% catalog_items Games 1234 %}{{items[0].price}}", &json!({})), "7.49");
    assert_eq!(outside.text("{% catalog_items Games nope %}{{items.size}}", &json!({})), "0");
}

#[test]
fn abort_message_in_each_spelling() {
    let unexplained = "{% abort_message %} called";
    for (call, reason) in [
        ("()", unexplained),
        (" ()", unexplained),
        ("", unexplained),
        ("('too few')", "too few"),
        ("('isn't due (yet)')", "isn't due (yet)"),
    ] {
        let source = format!("Hi {{{{ x }}}}{{% if true %}}{{% abort_message{call} %}}{{% endif %}}");
        let rendered = render(&source, &json!({}), &Options::default()).unwrap();
        assert_eq!((rendered.text.as_str(), rendered.aborted.as_deref()), ("", Some(reason)));
    }
}

#[test]
fn random_covers_its_range_and_follows_the_seed() {
    let text =
        |source, seed| render(source, &json!({}), &Options { seed, ..Options::default() }).unwrap().text;
    let digits = BTreeSet::from_iter((0..200).map(|seed| text("{% random 10 %}", Some(seed))));
    assert_eq!(String::from_iter(digits), "0123456789");
    assert!(
        (0..200).all(|seed| (0.0..1.0).contains(&text("{% random %}", Some(seed)).parse::<f64>().unwrap()))
    );
    assert_eq!(text("{% random %}", Some(1)), text("{% random %}", Some(1)));
    assert_ne!(text("{% random %}", None), text("{% random %}", None));
}
