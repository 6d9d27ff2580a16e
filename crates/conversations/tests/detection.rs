//! Telling languages apart, at default settings.
#![allow(clippy::unwrap_used, reason = "tests")]

use errand_conversations::language::detect;
use serde_json::Value;

#[test]
fn a_short_message_is_told_by_its_words_or_else_left_alone() {
    for (text, expected) in [
        ("Hola, necesito ayuda", Some("es")),
        ("Where is my order?", Some("en")),
        ("Wo ist meine Bestellung A-17?", Some("de")),
        ("Où est ma commande ?", Some("fr")),
        ("Quero cancelar o meu pedido", Some("pt")),
        ("Hvor er pakken min? Takk for hjelpen.", Some("nb")),
        ("Где мой заказ?", Some("ru")),
        ("注文はどこですか", Some("ja")),
        ("Translate спасибо for the customer, please", Some("en")),
        ("Thanks", None),
        ("ok", None),
        ("no", None),
        ("A-17", None),
        ("ada@example.com https://example.com/de/la/el", None),
        ("👍", None),
        ("", None),
    ] {
        assert_eq!(detect(text), expected, "{text}");
    }
}

#[test]
fn a_terse_objective_in_english_is_never_taken_for_another_language() {
    for text in [
        "Refund order A-17",
        "Triage ticket INC0010 urgent",
        "Summarize recent customer complaints",
        "Update product description",
        "Classify incident severity, assign support group, notify manager",
        "Process invoice 4411",
        "Do it",
        "Send a reminder",
        "Plan a client visit in Paris",
        "Review Nike Air Zoom Pegasus sales figures",
        "Generate weekly revenue report per region",
        "Cancel subscription",
    ] {
        assert!([None, Some("en")].contains(&detect(text)), "{text}: {:?}", detect(text));
    }
}

/// An unsure guess counts as a miss.
#[test]
fn sentences_from_the_web_are_mostly_right_and_pairs_of_words_seldom_wrong() {
    let Some(path) = errand_testkit::data::outside("language-lingua/sample.jsonl") else { return };
    let rows: Vec<Value> =
        std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect();
    let shares = |kind: &str| {
        let guesses: Vec<_> = (rows.iter().filter(|row| row["kind"] == kind))
            .map(|row| detect(row["text"].as_str().unwrap()).map(|guess| row["lang"] == guess))
            .collect();
        let share =
            |outcome| guesses.iter().filter(|&&it| it == outcome).count() as f64 / guesses.len() as f64;
        let (right, wrong) = (share(Some(true)), share(Some(false)));
        println!("{kind}: {right:.4} right, {wrong:.4} wrong, {:.4} unsure", share(None));
        (right, wrong)
    };
    assert!(shares("sentence").0 >= 0.95);
    assert!(shares("word-pair").1 <= 0.02);
}
