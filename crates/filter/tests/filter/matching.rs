//! Which values each operator passes.

use errand_filter::Now;
use serde_json::{Value, json};

use crate::parse;

fn passes(filter: &str, value: &Value) -> bool {
    parse(filter).matches(&|_| Some(value.clone()), &Now::utc("2025-02-28T12:00:00Z".parse().unwrap()))
}

/// Each case is a filter, the values that pass it and the values that do not.
fn check(cases: &[(&str, Value, Value)]) {
    for (filter, passing, failing) in cases {
        for (values, expected) in [(passing, true), (failing, false)] {
            for value in values.as_array().unwrap() {
                assert_eq!(passes(filter, value), expected, "{filter} on {value}");
            }
        }
    }
}

#[test]
fn equality_does_what_is_meant_for_text_and_numbers() {
    check(&[
        ("x = 01234", json!(["01234", 1234]), json!(["1234", "001234"])),
        ("x = 1001", json!(["1001", 1001, 1001.0, " 1001 "]), json!(["01001", "+1001", 1002, "1001a"])),
        ("x = 12.50", json!([12.5, "12.5", "12.50"]), json!([12, "12,5"])),
        ("x = 12e3", json!(["12E3"]), json!(["12000"])),
        (
            "x = 9007199254740993",
            json!([9_007_199_254_740_993_u64]),
            json!([9_007_199_254_740_992_u64, "9007199254740992"]),
        ),
        ("x = Active", json!(["active", "ACTIVE ", ["new", "active"]]), json!(["inactive", {"a": "active"}])),
        ("x = café", json!(["CAFÉ"]), json!(["cafe"])),
        ("x is TRUE", json!([true, "true"]), json!([false, 1])),
        ("x = no", json!([false, "No"]), json!([true])),
        ("x in (S, 10, \"a, b\")", json!(["s", 10, "A, B"]), json!(["a", "M"])),
        ("x != draft", json!(["active", ["a"]]), json!(["Draft", ["a", "draft"]])),
    ]);
}

#[test]
fn order_is_numeric_even_in_text() {
    check(&[
        ("x > 10", json!([10.5, "100", [1, 11]]), json!([10, "9", "abc", true, "inf"])),
        ("x >= 10", json!([10, "10.0"]), json!([9.99])),
        ("x < -1", json!([-2]), json!([-1, 0])),
        ("x <= 0", json!([0]), json!([1])),
    ]);
}

#[test]
fn text_is_searched_and_lists_hold_whole_items() {
    check(&[
        ("x contains men", json!(["Women", ["men", "sale"]]), json!([["women"], "man"])),
        ("x contains any (wool, silk)", json!(["Silk scarf"]), json!(["linen"])),
        ("x contains all (a, b)", json!([["b", "c", "a"], "cab"]), json!([["a"], "a"])),
        ("x contains none of a, b", json!([["c"]]), json!([["c", "b"]])),
        ("x starts with 10", json!([1001, "10-A"]), json!([210])),
        ("x ends with .COM", json!(["a@b.com"]), json!(["a@b.co"])),
        (r"x matches ^(ab|cd)-\d+$", json!(["AB-12", ["x", "cd-1"]]), json!(["ab-"])),
    ]);
}

#[test]
fn a_date_is_its_whole_day_and_relative_times_count_from_now() {
    check(&[
        (
            "x = 2024-01-31",
            json!(["2024-01-31 23:59:00", "2024-01-31"]),
            json!(["2024-01-31T23:00:00-05:00"]),
        ),
        ("x after 2024-01-31", json!(["2024-02-01"]), json!(["2024-01-31T18:00:00Z", 20_240_201])),
        ("x <= 2024-01-31", json!(["2024-01-31T18:00:00Z"]), json!(["2024-02-01"])),
        ("x > 2024-01-31 10:00", json!(["2024-01-31T10:00:01Z"]), json!(["2024-01-31T10:00:00Z"])),
        ("x before 30 days ago", json!(["2025-01-29T11:59:00Z"]), json!(["2025-01-29T12:01:00Z"])),
        ("x after 2 hours from now", json!(["2025-02-28T14:01:00Z"]), json!(["2025-02-28T13:00:00Z"])),
        ("x is yesterday", json!(["2025-02-27"]), json!(["2025-02-28"])),
        ("x in the last 7 days", json!(["2025-02-22"]), json!(["2025-02-20", "2025-03-01"])),
        ("x within next 1 month", json!(["2025-03-28"]), json!(["2025-03-29", "2025-02-27"])),
        ("x anniversary today", json!(["1990-02-28", "1996-02-29"]), json!(["1990-02-27", "1990-03-28"])),
    ]);
}

#[test]
fn an_unset_value_matches_only_is_blank_and_the_negative_operators() {
    let passing = [
        "is blank",
        "= ''",
        "!= 0",
        "not in (a)",
        "does not contain a",
        "not matches .*",
        "not starts with a",
    ];
    let failing =
        ["is not blank", "= 0", "= false", "< 5", "in (a)", "contains a", "matches .*", "before now"];
    for (tests, expected) in [(&passing[..], true), (&failing[..], false)] {
        for filter in tests.iter().map(|test| format!("x {test}")) {
            assert_eq!(
                parse(&filter).matches(&|_| None, &Now::utc(jiff::Timestamp::UNIX_EPOCH)),
                expected,
                "{filter}"
            );
            for blank in [json!(null), json!(""), json!("  "), json!([])] {
                assert_eq!(passes(&filter, &blank), expected, "{filter} on {blank}");
            }
        }
    }
}

#[test]
fn not_binds_tighter_than_and_and_and_than_or() {
    check(&[
        ("x = 1 or x > 5 and x < 7", json!([1, 6]), json!([8])),
        ("(x = 1 or x > 5) and not x = 6", json!([1, 8]), json!([6, 2])),
        ("not x = 1 and x < 3", json!([2]), json!([1, 4])),
    ]);
}

#[test]
fn days_are_those_of_the_zone_and_a_written_date_stays_what_it_is() {
    // It is March 1 in both places, and in UTC the day before or after.
    for (zone, at) in
        [("Australia/Sydney", "2025-02-28T22:00Z"), ("America/Los_Angeles", "2025-03-02T03:00Z")]
    {
        let now = Now { at: at.parse().unwrap(), zone: jiff::tz::TimeZone::get(zone).unwrap() };
        for (filter, passing, failing) in [
            ("x = today", "2025-03-01", "2025-02-28"),
            ("x = today", "2025-03-01T23:30", "2025-03-02T00:30"),
            ("x = today", at, "2025-03-02T09:00Z"),
            ("x = 2025-03-01", at, "2025-02-28T12:00Z"),
            ("x anniversary today", "1990-03-01", "1990-03-02"),
            ("x anniversary today", "1990-03-01T00:00:00Z", "1990-03-02T00:00:00Z"),
            ("x anniversary 3 days from now", "1990-03-04", "1990-03-03"),
        ] {
            let passes = |value: &str| parse(filter).matches(&|_| Some(value.into()), &now);
            assert!(
                parse(filter).reads_days() && passes(passing) && !passes(failing),
                "{filter}, {passing}, {zone}"
            );
        }
    }
}
