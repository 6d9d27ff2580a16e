//! The Golden Liquid suite (github.com/jg-rp/golden-liquid), whose results are Ruby Liquid's.

use serde_json::Value;

use crate::harness::Outside;

/// `docs/liquid.md` gives the reason: the suite also has this template as a valid case.
fn is_exception(case: &Value) -> bool {
    case["tags"].as_array().is_some_and(|tags| tags.contains(&"strict2".into()))
        && case["template"].as_str().unwrap().contains("when 'bar' and")
}

#[test]
fn golden_liquid_passes() {
    let Some(path) = errand_testkit::data::outside("golden-liquid/golden_liquid.json") else { return };
    let suite: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let cases = suite["tests"].as_array().unwrap();
    assert!(cases.len() > 800);

    let mut wrong = Vec::new();
    for case in cases {
        let outside = Outside::with_blocks(case["templates"].clone());
        let outcome = outside.render(case["template"].as_str().unwrap(), &case["data"]);
        let passed = match &outcome {
            Err(_) => case["invalid"] == true,
            Ok(rendered) => {
                let mut accepted = case["results"].as_array().into_iter().flatten().chain([&case["result"]]);
                accepted.any(|result| *result == rendered.text)
            }
        };
        if passed == is_exception(case) {
            wrong.push(format!("{case}\n    gave {outcome:?}"));
        }
    }
    assert!(wrong.is_empty(), "{} of {} cases:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}
