//! Any schema can be sent, and an answer that fits what was sent fits the original.

use errand_model::ProviderType::*;

use crate::*;

async fn sent(provider_type: ProviderType, schema: &Value) -> Call {
    let rig = Rig::playing(provider_type, Play::text("{}"));
    rig.ask(&with_schema(schema.clone())).await.unwrap();
    rig.last_call()
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

#[tokio::test]
async fn references_are_followed_and_unenforced_rules_are_described() {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"score": {"type": "integer", "minimum": 1, "multipleOf": 2, "description": "Stars"}},
        "allOf": [object(json!({"score": {"$ref": "#/$defs/score"}})), object(json!({"mood": {"enum": ["up", "down"]}}))],
        "required": ["score"],
    });
    let closed = |properties: Value, required: Value| {
        Some(
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
        )
    };
    let padded = json!({
        "score": {"type": "integer", "minimum": 1, "description": "Stars (multipleOf: 2)"},
        "mood": {"type": ["string", "null"], "enum": ["up", "down", null]},
    });
    assert_eq!(sent(Openai, &schema).await.schema, closed(padded, json!(["score", "mood"])));
    let optional = json!({
        "score": {"type": "integer", "description": "Stars (minimum: 1, multipleOf: 2)"},
        "mood": {"type": "string", "enum": ["up", "down"]},
    });
    assert_eq!(sent(Anthropic, &schema).await.schema, closed(optional, json!(["score"])));
}

#[tokio::test]
async fn a_schema_that_cannot_be_strict_goes_whole() {
    let mut doubling = object(json!({"a": {"$ref": "#/$defs/0"}}));
    doubling["$defs"] = (0..40)
        .map(|n| (n.to_string(), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{}", n + 1)}); 9]})))
        .chain([("40".to_owned(), json!({"type": "string"}))])
        .collect();
    for schema in [
        json!({"type": "object"}),
        object(json!({"anything": {}})),
        object(json!({"counts": {"type": "object", "additionalProperties": {"type": "integer"}}})),
        object(json!({"pair": {"type": "array", "prefixItems": [{"type": "string"}]}})),
        object(json!({"children": {"type": "array", "items": {"$ref": "#"}}})),
        object(json!({"itself": {"$ref": "#/properties/itself"}})),
        doubling,
    ] {
        let call = sent(Openai, &schema).await;
        assert_eq!(
            (call.schema.as_ref(), &call.body["text"]["format"]["strict"]),
            (Some(&schema), &json!(false))
        );
        let call = sent(Anthropic, &schema).await;
        assert!(call.schema.is_none() && call.instructions.ends_with(&schema.to_string()));
    }
}

#[tokio::test]
async fn a_self_hosted_model_is_shown_the_descriptions() {
    let schema = object(json!({"country": {"type": "string", "description": "Two letters"}}));
    let call = sent(OpenaiCompatible, &schema).await;
    assert!(call.schema.is_some() && call.instructions.contains("Two letters"));
    assert_eq!(sent(Openai, &schema).await.instructions, "Judge the review.");
}

#[tokio::test]
async fn only_the_nulls_that_stand_for_absence_are_removed() {
    let schema = object(json!({"note": {"type": "string"}, "owner": {"type": ["string", "null"]}}));
    let rig = Rig::playing(Openai, Play::json(json!({"note": null, "owner": null})));
    assert_eq!(rig.ask(&with_schema(schema)).await.unwrap().text, r#"{"owner":null}"#);
}

fn random_object(random: &mut fastrand::Rng, depth: usize) -> Value {
    // Names that are also keywords must stay names.
    let names = &["type", "required", "a b"][..random.usize(1..=3)];
    let mut schema = object(names.iter().map(|name| (*name, random_schema(random, depth + 1))).collect());
    schema["required"] = names.iter().copied().filter(|_| random.bool()).collect();
    schema
}

fn random_schema(random: &mut fastrand::Rng, depth: usize) -> Value {
    match random.usize(..if depth < 4 { 11 } else { 6 }) {
        0 => json!({"type": "string"}),
        1 => json!({"type": ["integer", "null"]}),
        2 => json!({"type": ["boolean", "number"]}),
        3 => json!({"enum": ["a", 7, null]}),
        4 => json!({"const": "fixed"}),
        5 => json!({"type": ["string", "null"], "enum": ["a", "b"]}),
        6 => json!({"type": "array", "items": random_schema(random, depth + 1)}),
        7 => {
            json!({"anyOf": [random_schema(random, depth + 1), random_schema(random, depth + 1), {"type": "null"}]})
        }
        8 => json!({"anyOf": [random_object(random, depth), random_object(random, depth)]}),
        _ => random_object(random, depth),
    }
}

/// What a model that is held to `schema` might write.
fn random_answer(random: &mut fastrand::Rng, schema: &Value) -> Value {
    let mut pick = |list: &Value| list.as_array().map(|list| random.choice(list).unwrap().clone());
    if let Some(choice) = pick(&schema["enum"]) {
        return choice;
    }
    if let Some(variant) = pick(&schema["anyOf"]) {
        return random_answer(random, &variant);
    }
    match pick(&schema["type"]).unwrap_or(schema["type"].clone()).as_str().unwrap() {
        "object" => {
            assert_eq!(schema["additionalProperties"], false);
            let required = |name: &String| schema["required"].as_array().unwrap().contains(&json!(name));
            let properties = schema["properties"].as_object().unwrap().iter();
            let chosen: Vec<_> = properties.filter(|(name, _)| required(name) || random.bool()).collect();
            chosen.into_iter().map(|(name, schema)| (name, random_answer(random, schema))).collect()
        }
        "array" => (0..2).map(|_| random_answer(random, &schema["items"])).collect(),
        "string" => json!("null"),
        "integer" => json!(3),
        "number" => json!(0.5),
        "boolean" => json!(true),
        _ => Value::Null,
    }
}

#[tokio::test]
async fn whatever_fits_the_sent_schema_fits_the_original() {
    for provider_type in [Openai, Gemini] {
        let rig = Rig::new(provider_type, |call| {
            Play::json(random_answer(
                &mut fastrand::Rng::with_seed(call.number as u64),
                call.schema.as_ref().unwrap(),
            ))
        });
        for seed in 0..200 {
            let schema = random_object(&mut fastrand::Rng::with_seed(seed), 0);
            let answer = rig.ask(&with_schema(schema.clone())).await.unwrap().text;
            assert!(
                jsonschema::is_valid(&schema, &serde_json::from_str(&answer).unwrap()),
                "{schema}\n{answer}"
            );
        }
    }
}
