//! What the conformance suite leaves out: dates, awkward numbers, other scripts and JSON.

use errand_liquid::Options;
use serde_json::json;

use crate::harness::{assert_renders, error, render};

fn at_noon() -> Options {
    Options { now: Some("2025-08-05T12:00:00Z".parse().unwrap()), ..Options::default() }
}

#[test]
fn dates_are_read_as_people_write_them() {
    let read =
        |written: &str| render("{{ t | date: '%F %T' }}", &json!({"t": written}), &at_noon()).unwrap().text;
    for (written, meant) in [
        ("now", "2025-08-05 12:00:00"),
        ("2021-06-03", "2021-06-03 00:00:00"),
        ("2021/6/3 5:13 PM", "2021-06-03 17:13:00"),
        ("2021-06-03 17:13:41 UTC", "2021-06-03 17:13:41"),
        ("2021-06-03T17:13:41.123+05:30", "2021-06-03 11:43:41"),
        ("June 3rd, 2021 at 12am", "2021-06-03 00:00:00"),
        ("03-JUN-2021 17:13 EST", "2021-06-03 22:13:00"),
        ("Thu, 03 Jun 2021 17:13:41 +0200", "2021-06-03 15:13:41"),
        ("Thu Jun 03 2021 17:13:41 GMT+0200 (CEST)", "2021-06-03 15:13:41"),
        ("25.12.2021", "2021-12-25 00:00:00"),
        ("12/25/2021", "2021-12-25 00:00:00"),
        ("Dec 25", "2025-12-25 00:00:00"),
    ] {
        assert_eq!(read(written), meant, "{written}");
    }
    for unread in ["03/04/2021", "2021-02-30", "soon", ""] {
        assert_eq!(read(unread), unread);
    }
}

#[test]
fn dates_are_formatted_as_ruby_does_in_any_zone() {
    assert_renders(
        &json!({"born": "1961-03-04 05:06:07.089"}),
        &at_noon(),
        &[
            (
                "{{ born | date: '%-d %^b %y, %l:%M%P %L %D %J 100%' }}",
                "4 MAR 61,  5:06am 089 03/04/61 %J 100%",
            ),
            ("{{ 'now' | time_zone: 'America/Los_Angeles' }}", "2025-08-05 05:00:00 -0700"),
            ("{{ 'now' | time_zone: 'Eastern Time (US & Canada)' | date: '%H %Z' }}", "08 EDT"),
            ("{{ 'now' | time_zone: ${time_zone} | date: '%H' }}", "12"),
            ("{{ 'now' | date: '%s' | plus: 86400 | date: '%F' }}", "2025-08-06"),
        ],
    );
    assert_eq!(
        error("{{ 0 | time_zone: 'Mars' }}", &json!({})),
        "1:8: `time_zone`: unknown time zone `Mars`"
    );
}

#[test]
fn arithmetic_is_decimal_and_exact() {
    assert_renders(
        &json!({"id": u64::MAX, "huge": 1e20, "tiny": 1.5e-7}),
        &Options::default(),
        &[
            ("{{ 0.1 | plus: 0.2 }} {{ 19.99 | times: 3 }} {{ 0.3 | divided_by: 0.1 }}", "0.3 59.97 3.0"),
            ("{{ 2.675 | round: 2 }} {{ -2.5 | round }} {{ 1250 | round: -2 }}", "2.68 -3 1300"),
            ("{{ -7 | divided_by: 2 }} {{ -7 | modulo: 2 }} {{ 7.5 | modulo: -2 }}", "-4 1 -0.5"),
            ("{{ id }} {{ id | plus: 1 }}", "18446744073709551615 18446744073709551616"),
            ("{{ huge }} {{ tiny }}", "1.0e+20 1.5e-07"),
            (
                "{{ 1.005 | money }} {{ '17.8' | money }} {{ 'n/a' | money }} [{{ nil | money }}]",
                "1.01 17.80 n/a []",
            ),
            ("{{ -1234567.5 | money | number_with_delimiter }}", "-1,234,567.50"),
            ("{{ 123 | number_with_delimiter }} {{ 1234 | number_with_delimiter: '.' }}", "123 1.234"),
        ],
    );
    let overflow = error("{{ id | times: id | times: id }}", &json!({"id": u64::MAX}));
    assert_eq!(overflow, "1:9: `times`: the number is too large");
}

#[test]
fn text_is_measured_in_characters() {
    assert_renders(
        &json!({"s": "éa日本語🙂"}),
        &Options::default(),
        &[
            ("{{ s.size }} {{ s | slice: -3, 2 }} {{ s | truncate: 4, '…' }}", "6 本語 éa日…"),
            (
                "{{ s | capitalize }} {{ s.first }} {{ s | last }} {{ s | split: '' | size }}",
                "Éa日本語🙂 é 🙂 6",
            ),
        ],
    );
}

#[test]
fn json_in_and_out() {
    assert_renders(
        &json!({"o": {"a": [1, null, "x\"\n"]}, "s": r#"[{"k": 1, "j": 2}, {"j": 2, "k": 1}]"#}),
        &Options::default(),
        &[
            ("{{ o | as_json_string }}", r#"{"a":[1,null,"x\"\n"]}"#),
            ("{{ o }}", r#"{"a"=>[1, nil, "x\"\n"]}"#),
            ("{{ o.a[2] | json_escape }}", r#"x\"\n"#),
            ("{% assign p = s | json_parse %}{{ p[1].j }} {{ p | uniq | size }}", "2 1"),
        ],
    );
}
