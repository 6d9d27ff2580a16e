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
        ("2021-12-31T24:00+01:00", "2021-12-31 23:00:00"),
        ("2021-02-28 24:00:00", "2021-03-01 00:00:00"),
        ("2016-12-31 23:59:60 UTC", "2017-01-01 00:00:00"),
        ("20210603T171341", "2021-06-03 17:13:41"),
        ("20210603T2400Z", "2021-06-04 00:00:00"),
        ("2021-06-03T17", "2021-06-03 17:00:00"),
        ("June 3, 2021 5:13\u{202f}p.m. CEST", "2021-06-03 15:13:00"),
        ("2016-12-31T23:59:60Z", "2017-01-01 00:00:00"),
        ("2021/06", "2021-06-01 00:00:00"),
        ("10/31", "2025-10-31 00:00:00"),
        ("3-Jun-21", "2021-06-03 00:00:00"),
        ("Jun 3, 85", "1985-06-03 00:00:00"),
        ("Dec 25", "2025-12-25 00:00:00"),
    ] {
        assert_eq!(read(written), meant, "{written}");
    }
    for unread in [
        "03/04/2021",
        "3/4",
        "10.31",
        "2021-02-30",
        "2021-06-03T24:01",
        "2021-06-03 25:00",
        "2021-06-03 10:60",
        "soon",
        "",
    ] {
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
fn a_zone_is_an_iana_name_a_rails_name_or_an_offset() {
    for (zone, offset) in [
        ("'Asia/Tokyo'", "+0900"),
        ("'London'", "+0100"),
        ("'Buenos Aires'", "-0300"),
        ("'Mumbai'", "+0530"),
        ("'Samoa'", "+1300"),
        ("-0007", "-0700"),
        ("5.5", "+0530"),
        ("-18000", "-0500"),
        ("'+05:45'", "+0545"),
        ("'-0900'", "-0900"),
    ] {
        let source = format!("{{{{ 'now' | time_zone: {zone} | date: '%z' }}}}");
        assert_renders(&json!({}), &at_noon(), &[(&source, offset)]);
    }
}

#[test]
fn a_date_without_a_time_is_the_same_day_in_every_zone() {
    assert_renders(
        &json!({}),
        &at_noon(),
        &[
            ("{{ '2021-06-03' | time_zone: 'America/Denver' }}", "2021-06-03 00:00:00 -0600"),
            ("{{ '2021-06-03 00:00' | time_zone: 'America/Denver' }}", "2021-06-02 18:00:00 -0600"),
        ],
    );
}

#[test]
fn a_time_in_a_sum_is_its_seconds() {
    assert_renders(
        &json!({"ends": "2025-08-05T13:00:00Z"}),
        &at_noon(),
        &[
            ("{{ ends | plus: 0 }}", "1754398800"),
            ("{% assign t = 'now' | time_zone: 'Tokyo' %}{{ ends | minus: t }}", "3600"),
            ("{{ '2025-08' | plus: 0 }}", "2025"),
        ],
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
