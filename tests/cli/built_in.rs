//! The real small model, downloaded at first use.

use std::{fs, path::Path};

use errand_testkit::{data::outside, database::Scratch};
use serde_json::json;

use crate::harness::{Workspace, echo, table};

const MODEL: &str = "built-in/HuggingFaceTB/SmolLM2-135M-Instruct";

fn on_the_small_model(test: impl FnOnce(&Workspace<'_>)) {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::empty(&scratch, echo);
    workspace.errand(&["settings", "set", "auto", MODEL]).exits(0);
    test(&workspace);
}

fn example(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name).display().to_string()
}

#[test]
fn the_examples_get_the_right_answers() {
    on_the_small_model(|workspace| {
        let enrich = |file, agent, more: &[&str]| {
            let args = ["enrich", &example(file), "--agent", &example(agent), "--out", "out.csv"];
            workspace.errand(&[&args, more].concat()).exits(0).says("Nothing leaves this machine");
        };
        enrich("reviews.csv", "review-sentiment.yaml", &[]);
        assert_eq!(
            workspace.column("sentiment"),
            [["positive", "negative"].repeat(9), vec!["", "positive"]].concat()
        );
        enrich("shop-export.csv", "product-type.yaml", &["--into", "type=Type"]);
        let types: Vec<_> = workspace.column("Type").into_iter().filter(|kind| !kind.is_empty()).collect();
        assert_eq!(types, ["Jacket", "Socks", "Tent", "Stove", "Daypack", "Boots"]);
        enrich("shop-export.csv", "seo-description.yaml", &["--into", "description=SEO Description"]);
        assert!(workspace.column("SEO Description")[0].contains("Jacket"));
        assert!(workspace.runs().iter().all(|run| run["model"] == MODEL));
    });
}

#[test]
fn it_labels_real_reviews() {
    let Some(folder) = outside("sentiment-uci") else { return };
    on_the_small_model(|workspace| {
        workspace.apply(
            "kind: agent\nname: a\ninstructions: You read a review. Say whether it is positive or negative.\n\
             inputs: {column_1: required}\noutput: {fields: {sentiment: {enum: [positive, negative]}}}\nlimits: {timeout: 5m}",
        );
        for file in ["amazon_cells_labelled.txt", "imdb_labelled.txt"] {
            let sample: String =
                fs::read_to_string(folder.join(file)).unwrap().split_inclusive('\n').step_by(5).collect();
            workspace.write("in.txt", sample);
            workspace.errand(&["enrich", "in.txt", "--agent", "a", "--out", "out.csv"]).exits(0);
            let rows = &table(&workspace.path("out.csv"))[1..];
            let right = rows.iter().filter(|row| (row[1] == "1") == (row[2] == "positive")).count();
            assert!(rows.len() == 200 && right >= 170, "{file}: {right} of {}", rows.len());
        }
    });
}

#[test]
fn descriptions_reach_the_model_and_a_shortened_answer_is_a_warning() {
    on_the_small_model(|workspace| {
        let output =
            "{fields: {story: {type: string, maxLength: 12, description: A long story about a fox.}}}";
        workspace.apply(&format!("kind: agent\nname: a\ninstructions: Write.\noutput: {output}")).exits(0);
        let run = workspace.run(json!({"topic": "Once upon a time"}));
        assert!(workspace.events(&run)[0]["instructions"].as_str().unwrap().contains("about a fox"));
        assert!(run["warnings"][0].as_str().unwrap().starts_with("the answer was ended early"), "{run}");
    });
}

#[test]
fn input_is_fitted_to_the_context_window() {
    on_the_small_model(|workspace| {
        // Each digit is a token, so this is under the input limit and over the window.
        workspace.apply("kind: agent\nname: a\ninstructions: Is this a number?\noutput: boolean\nlimits: {timeout: 10m}").exits(0);
        let run = workspace.run(json!({"digits": "1234567890".repeat(1000), "unit": "mm"}));
        assert_eq!(
            run["warnings"],
            json!(["the input was truncated to fit the model's context window; cut: digits"])
        );
        assert!(run["output"].is_boolean());
        let sent = &workspace.events(&run)[0]["messages"][0]["content"];
        assert!(sent.as_str().is_some_and(|sent| sent.len() < 8192 && sent.ends_with("\nunit: mm")));
    });
}
