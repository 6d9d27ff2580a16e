//! Content blocks and catalogs.

use errand_liquid::{Lookup, Options, Template};
use serde_json::{Map, json};

use crate::harness::Outside;

fn shop() -> Outside {
    let items = json!([{"id": "a", "title": "Hi {{${first_name}}}"}, {"id": "b 2"}, {"id": "3"}]);
    Outside { catalogs: json!({"Shop": items, "Big": vec![json!({}); 60]}), ..Outside::default() }
}

#[test]
fn a_template_and_its_render_can_cross_threads() {
    fn shareable(_: impl Send + Sync) {}
    fn sendable(_: impl Send) {}
    let template = Template::parse("").unwrap();
    sendable(template.render_with(&Map::new(), &Options::default(), &Outside::default()));
    shareable(template);
}

#[test]
fn blocks_nest_and_share_variables() {
    let blocks =
        json!({"outer": "[{{content_blocks.${inner}}}]", "inner": "{{ a }}{% assign b = 2 %}{{ c }}"});
    let source = "{% assign a = 1 %}{{content_blocks.${outer} | id: 'cb1'}}{{ b }}";
    let rendered = Outside::with_blocks(blocks).render(source, &json!({})).unwrap();
    assert_eq!((rendered.text.as_str(), rendered.empty), ("[1]2", vec!["c".to_owned()]));
}

#[test]
fn a_block_can_abort_the_message() {
    let outside = Outside::with_blocks(json!({"guard": "{% abort_message('no') %}"}));
    assert_eq!(outside.render("{{content_blocks.${guard}}}", &json!({})).unwrap().aborted.unwrap(), "no");
}

#[test]
fn a_fault_in_a_block_names_both_places() {
    let outside = Outside::with_blocks(json!({
        "broken": "\n{% if %}", "failing": "\n{{ 1 | modulo: 0 }}", "own": "{% include 'own' %}",
    }));
    for (name, message) in [
        ("absent", "1:3: content block `absent`: there is none by that name"),
        ("broken", "1:3: content block `broken`: 2:7: expected a value, found nothing"),
        ("failing", "1:3: content block `failing`: 2:8: `modulo`: cannot divide by zero"),
        (
            "own",
            "1:3: content block `own`: 1:1: blocks and content blocks nest beyond the limit of 100 levels",
        ),
    ] {
        let error = outside.render(&format!("  {{% include '{name}' %}}"), &json!({})).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

#[test]
fn only_what_is_reached_is_asked_and_only_once() {
    let outside = Outside::with_blocks(json!({"a": "x"}));
    let source =
        "{% for i in (1..3) %}{% include 'a' %}{% endfor %}{% if false %}{% include 'b' %}{% endif %}";
    assert_eq!(outside.text(source, &json!({})), "xxx");
    assert_eq!(*outside.asked.lock().unwrap(), [Lookup::ContentBlock("a".into())]);
}

#[test]
fn the_clock_and_chance_hold_still_across_look_ups() {
    let outside = shop();
    let source =
        "{% capture id %}{% random %}{{ 'now' | date: '%N' }}{% endcapture %}{% catalog_items Shop {{id}} %}";
    outside.text(source, &json!({}));
    assert_eq!(outside.asked.lock().unwrap().len(), 1);
}

#[test]
fn ids_may_be_words_quoted_or_computed() {
    let data = json!({"c": "Shop", "custom_attribute": {"wish list": ["3", "a"], "n": 3}});
    for (arguments, ids) in [
        ("Shop a 'b 2' 3", "a,b 2,3"),
        ("{{ c }} {{custom_attribute.${wish list}}}", "3,a"),
        ("Shop custom_attribute.${n} {{ missing }}", "3"),
        (r#"Shop "b {{ 1 | plus: 1 }}""#, "b 2"),
    ] {
        let source = format!("{{% catalog_items {arguments} %}}{{{{ items | map: 'id' | join: ',' }}}}");
        assert_eq!(shop().text(&source, &data), ids);
    }
}

#[test]
fn catalog_text_is_liquid_only_with_rerender() {
    let data = json!({"first_name": "{{ 1 }}"});
    assert_eq!(shop().text("{% catalog_items Shop a %}{{ items[0].title }}", &data), "Hi {{${first_name}}}");
    assert_eq!(shop().text("{% catalog_items Shop a :rerender %}{{ items[0].title }}", &data), "Hi {{ 1 }}");
}

#[test]
fn a_selection_has_at_most_fifty_items() {
    assert_eq!(shop().text("{% catalog_selection_items Big all %}{{ items.size }}", &json!({})), "50");
}

#[test]
fn the_resolvers_error_fails_the_render() {
    let error = shop().render("\n{% catalog_items Nope 1 %}", &json!({})).unwrap_err();
    assert_eq!(error.to_string(), "2:1: catalog `Nope`: no such catalog");
}
