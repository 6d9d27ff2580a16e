//! An error names its cause and its place.

use serde_json::json;

use crate::harness::error;

#[test]
fn mistakes_are_explained_with_line_and_column() {
    for (source, message) in [
        ("Hé {{ name", "1:4: this `{{` is never closed with `}}`"),
        ("a\n {% if x", "2:2: this `{%` is never closed with `%}`"),
        ("{{ ${name }", "1:1: this `{{` is never closed with `}}`"),
        ("{{ a b }}", "1:6: expected `|` or `}}`, found `b`"),
        ("{{ a | upcas }}", "1:8: unknown filter `upcas`"),
        ("{{ a | append }}", "1:8: `append` takes 1 argument, found 0"),
        ("{{ a | default: ‘x’ }}", "1:17: expected a value, found a curly quote; use ' or \""),
        ("{{ 'a }}", "1:4: this quote is never closed"),
        ("{% iff a %}", "1:1: unknown tag `iff`"),
        (
            "Use {% promotion('spring') %}",
            "1:5: Braze's `promotion` tag is not supported, as Errand keeps no promotion codes; \
             pass the code in as data, or fetch it with `connected_content`",
        ),
        ("{{${name}} and {{ b }}", "1:10: expected `|` or `}}`, found `}`"),
        ("{% assign adult = age >= 18 %}", "1:23: expected the end of the tag, found `>=`"),
        ("\n{% if a %}", "2:1: this `if` is never closed with `endif`"),
        ("{% if a %}\n{% endfor %}", "2:1: expected `endif` for the `if` on line 1, found `endfor`"),
        ("{% endif %}", "1:1: `endif` has no opening tag"),
        ("{% if a = 1 %}{% endif %}", "1:9: expected a comparison, `and` or `or`, found `=`"),
        ("{% if a | size %}{% endif %}", "1:9: a condition takes no filters; `assign` the result first"),
        ("{% if (a or b) %}{% endif %}", "1:7: parentheses only make a range, such as `(1..5)`"),
        ("{% liquid\n  echo 1\n  echo 1 | divided_by: 0\n%}", "3:12: `divided_by`: cannot divide by zero"),
        ("{% if '2' > 1 %}{% endif %}", "1:7: cannot compare the text `2` with the number 1"),
        ("{% connected_content http://a :sav x %}", "1:31: `connected_content` has no option `sav`"),
        ("a {{content_blocks.${b}}}", "1:5: content block `b`: there is no resolver for look-ups here"),
    ] {
        assert_eq!(error(source, &json!({})), message, "{source}");
    }
}
