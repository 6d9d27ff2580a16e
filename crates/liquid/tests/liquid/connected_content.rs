//! The requests that `connected_content` makes, and what becomes of the responses.

use std::time::Duration;

use errand_liquid::HttpRequest;
use serde_json::{Value, json};

use crate::harness::Outside;

const AWKWARD: &str = "a&b=\"c\"/\r\n";

fn data() -> Value {
    json!({"x": AWKWARD, "url": "https://shop.example/a?b=1", "up": "..", "document": "{\"a\": 1}"})
}

/// `before` is Liquid that runs ahead of the tag.
fn request_after(before: &str, arguments: &str) -> HttpRequest {
    let outside = Outside::answering(200, "");
    outside.text(&format!("{before}{{% connected_content {arguments} %}}"), &data());
    outside.last_request()
}

fn request(arguments: &str) -> HttpRequest {
    request_after("", arguments)
}

fn json_body(request: &HttpRequest) -> Value {
    serde_json::from_str(request.body.as_ref().unwrap()).unwrap()
}

#[test]
fn data_in_the_url_stays_in_its_place() {
    let expected = "https://shop.example/?q=a%26b%3D%22c%22%2F%0D%0A&n=1";
    assert_eq!(request("https://shop.example/?q={{ x }}&n=1 :save r").url, expected);
    assert_eq!(request("https://shop.example/?q={{ ${x} | url_encode }}&n=1").url, expected);
    let built = "{% assign u = 'https://shop.example/?q=' | append: x | append: '&n=1' %}";
    assert_eq!(request_after(built, "{{u}}").url, expected);
    assert_eq!(request("{{ url | raw }}").url, "https://shop.example/a?b=1");
}

#[test]
fn a_post_has_headers_a_form_and_credentials() {
    let arguments = r#"https://shop.example
        :method post
        :headers {
            "X-Note": "a :b {{ x }}", "X-Count": 2
        }
        :body q={{ x }}&n=1
        :basic_auth shop"#;
    let headers = [
        ("X-Note", "a :b a&b=\"c\"/  "),
        ("X-Count", "2"),
        ("Content-Type", "application/x-www-form-urlencoded"),
    ];
    let expected = HttpRequest {
        method: "POST".into(),
        url: "https://shop.example".into(),
        headers: headers.map(|(name, value)| (name.into(), value.into())).into(),
        body: Some("q=a%26b%3D%22c%22%2F%0D%0A&n=1".into()),
        credentials: Some("shop".into()),
        cache_for: None,
    };
    assert_eq!(request(arguments), expected);
}

#[test]
fn a_json_body_keeps_data_inside_its_strings() {
    let expected = json!({"q": AWKWARD});
    let captured = r#"{% capture b %} {"q": "{{ x }}"} {% endcapture %}"#;
    for body in [
        r#":body {"q": "{{ x }}"}"#,
        r#":body {"q": "{{ x | json_escape }}"} :no_cache"#,
        r#":body {"q": {{ x | json }}}"#,
        ":body {{b}} :content_type application/json",
        ":body q={{ x }} :content_type application/json",
        r#":headers {"content-type": "application/json"} :body q={{ x }}"#,
    ] {
        let request = request_after(captured, &format!("https://shop.example :method post {body}"));
        assert_eq!(json_body(&request), expected, "{body}");
        assert_eq!(request.headers, [("Content-Type".into(), "application/json".into())]);
    }
    assert_eq!(json_body(&request("https://shop.example :body {{ document | raw }}")), json!({"a": 1}));
}

#[test]
fn caching_follows_the_method_and_the_options() {
    for (options, seconds) in [
        ("", Some(300)),
        (":cache_max_age 900", Some(900)),
        (":cache_max_age 99999", Some(14400)),
        (":no_cache", None),
        (":method post", None),
        (":method post :cache_max_age 60", Some(60)),
    ] {
        let request = request(&format!("https://shop.example {options}"));
        assert_eq!(request.cache_for, seconds.map(Duration::from_secs), "{options}");
    }
}

#[test]
fn an_unsound_request_is_refused_before_it_is_made() {
    for (arguments, cause) in [
        ("{{ url }}", "a whole URL from data needs `| raw`"),
        ("https://shop.example/users/{{ up }}/orders", "`..` segment"),
        ("https://shop.example :method delete", "must be GET or POST"),
        ("https://shop.example :headers nope", "must be a JSON object"),
        (r#"https://shop.example :headers {"{{ x }}": "1"}"#, "is not a header's name"),
        ("https://shop.example :body {{ document }} :content_type application/json", "needs `| raw`"),
    ] {
        let outside = Outside::answering(200, "");
        let error = outside.render(&format!("{{% connected_content {arguments} %}}"), &data()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert!(outside.asked.lock().unwrap().is_empty());
    }
}

#[test]
fn responses_are_printed_or_saved() {
    for (status, body, rest, expected) in [
        (200, "plain {{ 1 }}", "%}", "plain {{ 1 }}"),
        (200, "plain {{ 1 }}", ":rerender %}", "plain 1"),
        (404, "Not found", "%}", ""),
        (200, "plain", ":save r %}[{{ r }}]", "[plain]"),
        (200, r#"{"a": [7]}"#, "%}<{{ connected.a[0] }}>", "<7>"),
        (200, r#"["{{ 1 }}"]"#, ":rerender %}<{{ connected[0] }}>", "<1>"),
        (500, r#"{"a": 1}"#, "%}{% if connected == nil %}failed{% endif %}", "failed"),
        (200, "[1, 2]", ":save r %}{{ r[1] }}", "2"),
        (200, r#"{"a": "{{ 1 }}"}"#, ":save r %}{{ r.a }} {{ r.__http_status_code__ }}", "{{ 1 }} 200"),
        (200, r#"{"a": "{{ 1 }}"}"#, ":save r :rerender %}{{ r.a }}", "1"),
        (500, "<html>", ":save r %}{{ r.__http_status_code__ }}", "500"),
    ] {
        let source = format!("{{% connected_content https://shop.example {rest}");
        assert_eq!(Outside::answering(status, body).text(&source, &json!({})), expected, "{source}");
    }
}

#[test]
fn retry_turns_a_failed_response_into_an_error() {
    let outcome =
        Outside::answering(503, "").render("{% connected_content https://shop.example :retry %}", &json!({}));
    assert_eq!(outcome.unwrap_err().message, "connected_content: the server answered with status 503");
}
