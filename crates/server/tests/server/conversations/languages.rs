//! Choosing a language, and translating for a model that lacks it.

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::json;

use super::{World, transcript};

/// The model `big` marks what it translates with the first letter of the language.
fn two_models(call: &Call) -> Play {
    if call.model == "big" {
        let target = &call.instructions["Translate each text into ".len()..][..1];
        let texts = call.input.lines().filter_map(|line| line.split_once(": "));
        let translate =
            |text: &str| if text.contains("drop") { "gone".into() } else { format!("{target}({text})") };
        return Play::json(texts.map(|(name, text)| (name, translate(text))).collect());
    }
    match call.tool_results.first() {
        None => Play::tool_call("ask_user", json!({"question": "Which Trail Blazer?"})),
        Some(answer) if answer.contains("x") => {
            Play::json(json!({"state": "in stock", "reply": "drop Trail Blazer"}))
        }
        Some(answer) => Play::json(json!({"state": "in stock", "reply": answer})),
    }
}

on_both_databases! {
    async fn the_language_is_the_requests_or_the_profiles_or_else_detected(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.apply("{kind: agent, name: clerk, model: mock/m, instructions: Help., languages: {de: Say Sie.}}").await;
        world.api.record(json!({"attributes": [{"external_id": "ada", "language": "fr"}]})).await;
        let (german, told) = ("Wo ist meine Bestellung?", || world.model.calls().pop().unwrap().instructions);

        assert_eq!(world.start(json!({"objective": german, "user": "ada", "language": "pt_br"})).await["language"], "pt-BR");
        assert!(told().contains("in Portuguese (pt-BR)"));
        let it = world.start(json!({"objective": german, "user": "ada"})).await;
        assert_eq!(transcript(&world.say(&it, "break").await)[3], "failure: Désolé, je n’ai pas pu terminer.");

        let it = world.start(json!({"objective": german})).await;
        assert_eq!(world.say(&it, "ok").await["language"], "de");
        assert!(told().contains("in German") && told().ends_with("Say Sie."));
        assert_eq!(world.say(&it, "¿Dónde está mi pedido?").await["language"], "es");
        world.api.stop().await;
    }

    async fn a_translation_that_breaks_a_guard_or_the_schema_is_not_used(scratch: &Scratch) {
        let world = World::with_model(scratch, two_models).await;
        world.api.apply("{kind: workspace, name: default, translator: mock/big, model_languages: {mock/m: [en]}}").await;
        for (reply, guard, fault) in [
            ("string", "forbidden_words: [gone]", Some("forbidden")),
            ("{type: string, minLength: 5}", "max_length: 99", Some("not used")),
            ("string", "field: reply, required_words: [drop]", None),
        ] {
            world.api.apply(&format!("{{kind: agent, name: clerk, model: mock/m, instructions: Help., guards: [{{{guard}}}],
  output: {{fields: {{state: {{enum: [in stock]}}, reply: {reply}}}}}}}")).await;
            let it = world.start(json!({"objective": "Hei", "language": "fi", "utterances": ["x"]})).await;
            let last = &it["last_message"];
            assert_eq!(last["output"]["reply"], if fault.is_some() { "drop Trail Blazer" } else { "gone" }, "{it}");
            assert!(fault.is_none_or(|fault| last["detail"].as_str().unwrap().contains(fault)), "{it}");
        }
        world.api.stop().await;
    }

    async fn a_model_that_lacks_the_language_is_translated_for(scratch: &Scratch) {
        let world = World::with_model(scratch, two_models).await;
        world.api.apply("{kind: workspace, name: default, translator: mock/big, model_languages: {mock/m: [en, fr]}}\n---
{kind: agent, name: clerk, model: mock/m, instructions: Help., protected_terms: [Trail Blazer],
  output: {fields: {state: {enum: [in stock, sold out]}, reply: string}}}").await;
        let it = world.start(json!({"objective": "Hei Trail Blazer", "language": "fi"})).await;
        let it = world.respond(&it, json!({"text": "punainen"})).await;
        assert_eq!(transcript(&it)[1..3], ["question: F(Which Trail Blazer?)", "answer: punainen"]);
        assert_eq!(it["last_message"]["output"], json!({"state": "in stock", "reply": "F(E(punainen))"}));
        let calls = world.model.calls();
        assert_eq!([&calls[0].input, &calls[1].input], ["text_1: Hei [[1]]", "objective: E(Hei Trail Blazer)"]);
        assert!(calls[1].instructions.contains("in English"));
        let logged = world.api.get("/runs?source=translation").await.ok();
        assert_eq!([&logged["items"], &it["translations"]].map(|runs| runs.as_array().unwrap().len()), [4, 4]);

        // A translation that loses a term is not used, and the result still arrives.
        let it = world.start(json!({"objective": "Hei", "language": "fi", "utterances": ["x"]})).await;
        assert_eq!(it["last_message"]["output"]["reply"], "drop Trail Blazer");
        assert!(it["last_message"]["detail"].as_str().unwrap().contains("protected term"));

        let native = world.start(json!({"objective": "Salut", "language": "fr-CA", "utterances": ["rouge"]})).await;
        assert_eq!((&native["translations"], &native["last_message"]["output"]["reply"]), (&json!([]), &json!("rouge")));
        world.api.stop().await;
    }
}
