use std::{process::Stdio, thread::sleep, time::Duration};

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::harness::{ENRICH, LABELLER, Workspace, echo};

fn packer(rows: usize, more: &str) -> String {
    format!("{LABELLER}rows_per_call: {rows}\n{more}")
}

/// As [`echo`], and last row first, so that only the keys can tell whose an answer is.
fn echo_all(call: &Call) -> Play {
    let answer = |(key, input)| (key, json!({"label": input}));
    call.rows().map_or_else(|| echo(call), |rows| Play::answers(rows.into_iter().rev().map(answer)))
}

/// How many rows each call had, from most to fewest.
fn sizes(workspace: &Workspace<'_>) -> Vec<usize> {
    let size = |call: &Call| call.rows().map_or(1, |rows| rows.len());
    let mut sizes: Vec<_> = workspace.server.calls().iter().map(size).collect();
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    sizes
}

#[track_caller]
fn expect_own_labels(workspace: &Workspace<'_>, rows: usize) {
    assert_eq!(workspace.column("label"), (0..rows).map(|n| format!("text: row {n}")).collect::<Vec<_>>());
}

/// In billionths, as amounts are kept.
fn total(runs: &[Value], of: &str) -> i64 {
    runs.iter().map(|run| (run["usage"][of].as_f64().unwrap() * 1e9).round() as i64).sum()
}

fn kinds(events: &[Value]) -> String {
    events.iter().map(|event| event["type"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn run_of(runs: &[Value], row: usize) -> &Value {
    runs.iter().find(|run| run["input"]["text"] == format!("row {row}")).unwrap()
}

fn price(workspace: &Workspace<'_>, price: &str) {
    workspace.errand(&["settings", "set", "models.mock/m.price", price]).exits(0);
}

const ONE: i64 = 1_000_000_000;

on_both_databases!(
    fn rows_share_calls_and_their_runs_add_up_to_the_bill(scratch: &Scratch) {
        let script = |call: &Call| echo_all(call).usage(1003, 101, 997).reasoning(37);
        let workspace = Workspace::new(scratch, &packer(10, ""), script);
        price(&workspace, "{input: 1, cached_input: 0.1, output: 4}");
        workspace.rows(25);
        let summary = workspace.enrich(&["--json"]).exits(0).json();
        expect_own_labels(&workspace, 25);
        assert_eq!(sizes(&workspace), [10, 10, 5]);

        let runs = workspace.runs();
        let totals = ["input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "credits"];
        assert_eq!(totals.map(|of| total(&runs, of)), [1003, 997, 101, 37, 1].map(|each| 3 * each * ONE));
        assert_eq!((runs.len(), total(&runs, "cost")), (25, 3 * (6_000 + 99_700 + 404_000)));
        assert_eq!((&summary["input_tokens"], &summary["runs"]), (&json!(3009), &json!(25)));

        for row in [0, 7, 24] {
            let (run, input) = (run_of(&runs, row), format!("text: row {row}"));
            let events = workspace.events(run);
            assert_eq!(kinds(&events), "shared request reply");
            let own = (events[0]["key"].as_u64().unwrap(), input);
            let calls = workspace.server.calls();
            let call = calls.iter().find(|call| call.rows().unwrap().contains(&own)).unwrap();
            assert_eq!(events[1]["instructions"], call.instructions);
            assert_eq!(events[1]["messages"], json!([{"role": "user", "content": call.input}]));
            assert_eq!(Some(&events[1]["schema"]), call.schema.as_ref());
            assert_eq!(events[0]["share"]["input_tokens"], run["usage"]["input_tokens"]);
            assert_eq!(events[2]["usage"]["input_tokens"], 1003);
        }
    }

    fn a_row_whose_answer_is_missing_doubled_or_wrong_is_asked_alone(scratch: &Scratch) {
        let script = |call: &Call| {
            let Some(rows) = call.rows() else { return echo(call) };
            let answers = |(key, input): (u64, String)| match &*input {
                "text: row 0" => vec![(key + 1000, json!({"label": input}))],
                "text: row 1" => vec![(key, json!({"label": input})), (key, json!({"label": "other"}))],
                "text: row 2" => vec![(key, json!({"label": 2}))],
                "text: row 3" => vec![(key, json!({"label": "cheap"}))],
                _ => vec![(key, json!({"label": input}))],
            };
            Play::answers(rows.into_iter().flat_map(answers))
        };
        let more = "guards: [{forbidden_words: [cheap]}]\nlimits: {daily_runs: 7}";
        let workspace = Workspace::new(scratch, &packer(10, more), script);
        workspace.rows(7);
        workspace.enrich(&[]).exits(0);
        expect_own_labels(&workspace, 7);
        assert_eq!(sizes(&workspace), [7, 1, 1, 1, 1]);

        let runs = workspace.runs();
        assert_eq!([total(&runs, "input_tokens"), total(&runs, "credits")], [500 * ONE, 5 * ONE]);
        for (row, fault) in ["no answer", "more than one", "label: 2 is not", "cheap"].iter().enumerate() {
            let events = workspace.events(run_of(&runs, row));
            assert_eq!(kinds(&events), "shared request reply rejected request reply");
            assert!(events[3]["fault"].as_str().unwrap().contains(fault), "{}", events[3]);
            assert_eq!(
                events[4]["messages"],
                json!([{"role": "user", "content": format!("text: row {row}")}])
            );
        }
    }

    fn limits_hold_to_the_row_and_rate_limits_lose_none(scratch: &Scratch) {
        let script = |call: &Call| match call.number {
            1 => Play::rate_limited(Some(Duration::from_millis(50))),
            _ => echo_all(call),
        };
        let workspace = Workspace::new(scratch, &packer(10, "limits: {daily_runs: 50}"), script);
        workspace.rows(50);
        workspace.enrich(&[]).exits(0);
        assert_eq!((sizes(&workspace), workspace.runs().len()), (vec![10; 6], 50));

        workspace.agent(&packer(10, "limits: {daily_runs: 73}"));
        workspace.rows(100);
        workspace.enrich(&[]).exits(3).says("raise limits.daily_runs");
        assert_eq!((workspace.labelled(), sizes(&workspace).iter().sum::<usize>()), (73, 83));
        workspace.agent(&packer(10, ""));
        workspace.enrich(&[]).exits(0);
        expect_own_labels(&workspace, 100);
    }

    fn a_budget_is_never_passed_and_its_end_goes_to_single_rows(scratch: &Scratch) {
        // Each call costs its worst case, at a dollar for each token.
        let script = |call: &Call| {
            let cap = call.body.get("max_tokens").unwrap_or(&call.body["max_completion_tokens"]);
            echo_all(call).usage(1, cap.as_u64().unwrap(), 0)
        };
        let workspace = Workspace::new(scratch, LABELLER, script);
        price(&workspace, "{input: 0, output: 1000000}");
        workspace.agent(&packer(10, "limits: {output_tokens: 8, budget: {daily: 830}}"));
        workspace.rows(50);
        workspace.enrich(&[]).exits(3).says("budget");
        assert_eq!(sizes(&workspace), [10, 10, 1, 1, 1]);
        assert_eq!((workspace.labelled(), total(&workspace.runs(), "cost")), (23, 824 * ONE));
    }
);

#[test]
fn after_kill_9_every_row_has_its_answer_and_one_run() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::new(&scratch, &packer(10, ""), echo_all);
    workspace.provider("max_concurrency: 4");
    workspace.rows(2000);
    let mut child = workspace.command(&ENRICH).stderr(Stdio::null()).spawn().unwrap();
    while workspace.server.call_count() < 80 && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    workspace.enrich(&[]).exits(0);
    expect_own_labels(&workspace, 2000);
    let runs = workspace.runs();
    assert_eq!((runs.len(), total(&runs, "input_tokens")), (2000, 200 * 100 * ONE));
    assert!(workspace.server.call_count() < 250 && workspace.server.peak_in_flight() <= 4);
}

#[test]
fn a_call_that_fails_as_a_whole_costs_no_row_its_answer() {
    let failures = [
        (Play::refusal(), "the model refused"),
        (Play::server_error(), "HTTP 500"),
        (Play::hang(), "no answer within 4s"),
        (Play::bad_request("context length exceeded"), "context length"),
        (Play::cut_short("{\"answers\": ["), "cut short"),
        (Play::text("Sure!"), "not a list of answers"),
    ];
    for (failure, cause) in failures {
        let scratch = Scratch::sqlite().unwrap().unwrap();
        let script = move |call: &Call| if call.rows().is_some() { failure.clone() } else { echo(call) };
        let workspace = Workspace::new(&scratch, &packer(3, "limits: {timeout: 2s}"), script);
        workspace.rows(3);
        workspace.enrich(&[]).exits(0).says("asked alone").says(cause);
        expect_own_labels(&workspace, 3);
    }
}

#[test]
fn a_guards_judge_rules_on_each_rows_answer_by_itself() {
    let script = |call: &Call| match call.rows() {
        Some(rows) => Play::answers(
            rows.into_iter().map(|(key, input)| (key, json!({"label": input.replace("row 1", "rude")}))),
        ),
        None if call.input.starts_with("rule:") => {
            let verdict = if call.input.contains("rude") { "fail" } else { "pass" };
            Play::json(json!({"evidence": "", "reason": "Its tone.", "verdict": verdict, "fix": ""}))
        }
        None => echo(call),
    };
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::new(&scratch, &packer(3, "guards: [{rule: Be polite.}]"), script);
    workspace.rows(3);
    let summary = workspace.enrich(&["--json"]).exits(0).json();
    expect_own_labels(&workspace, 3);
    // Three rulings, the second row alone, and a ruling on that.
    assert_eq!((sizes(&workspace), &summary["input_tokens"]), (vec![3, 1, 1, 1, 1, 1], &json!(600)));
}

#[test]
fn a_row_that_was_set_apart_stays_alone_after_a_rate_limit() {
    let script = |call: &Call| match call.number {
        0 => Play::answers([]),
        1..4 => Play::rate_limited(Some(Duration::from_millis(20))),
        _ => echo_all(call),
    };
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::new(&scratch, &packer(3, ""), script);
    workspace.rows(3);
    workspace.enrich(&[]).exits(0);
    expect_own_labels(&workspace, 3);
    assert_eq!(sizes(&workspace), [3, 1, 1, 1, 1, 1, 1]);
    assert_eq!(total(&workspace.runs(), "input_tokens"), 400 * ONE);
}

#[test]
fn only_rows_with_the_same_instructions_share_and_no_call_passes_the_input_limit() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let agent =
        "instructions: 'Label it in {{ input.language }}.{% if input.price > 100 %} It is dear.{% endif %}'
inputs: {text: required}\noutput: {fields: {label: string}}\nrows_per_call: 10\nlimits: {input: 300}";
    let workspace = Workspace::new(&scratch, agent, echo_all);
    let row =
        |n: usize| format!("row {n},{},{}\n", ["fr", "de", "nl"][n % 3], if n < 30 { n } else { 100 + n });
    workspace.write("in.csv", "text,language,price\n".to_owned() + &(0..60).map(row).collect::<String>());
    workspace.enrich(&[]).exits(0);
    expect_own_labels(&workspace, 60);
    assert_eq!(sizes(&workspace), [10; 6]);
    for call in workspace.server.calls() {
        for (_, input) in call.rows().unwrap() {
            let n: usize = input.trim_start_matches("text: row ").parse().unwrap();
            assert!(call.instructions.starts_with(&format!("Label it in {}.", ["fr", "de", "nl"][n % 3])));
            assert_eq!(call.instructions.contains("dear"), n >= 30);
        }
    }

    let long = |n: usize| format!("{n}{},fr,1\n", "x".repeat(90));
    workspace.write("in.csv", "text,language,price\n".to_owned() + &(0..6).map(long).collect::<String>());
    workspace.enrich(&[]).exits(0);
    assert_eq!(sizes(&workspace)[6..], [3, 3]);
}

#[test]
fn nothing_but_catalog_rows_without_tools_shares_a_call() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::new(&scratch, &packer(10, ""), echo_all);
    workspace.write("inputs", "{\"text\": \"a\"}\n{\"text\": \"b\"}\n");
    workspace.errand(&["run", "a", "--inputs", "inputs"]).exits(0);
    let tool = "kind: tool\nname: t\ntype: http\ndescription: Looks.\nurl: https://shop.example/look";
    workspace.apply(tool).exits(0);
    workspace.agent(&packer(10, "tools: [t]"));
    workspace.rows(2);
    workspace.enrich(&[]).exits(0).says("despite rows_per_call: an agent with tools");
    assert_eq!(sizes(&workspace), [1; 4]);

    workspace.apply(&format!("kind: agent\nname: a\n{}", packer(10, ""))).exits(0);
    workspace.enrich(&["--dry-run"]).exits(0).says("despite rows_per_call: a built-in model");
    workspace.apply(&format!("kind: agent\nname: a\n{}", packer(101, ""))).exits(1).says("from 1 to 100");
}

#[test]
fn every_kind_of_output_packs_in_every_providers_strict_mode() {
    let tagged = "{properties: {a: {$ref: '#/$defs/tag'}, b: {$ref: '#/properties/a'}}, required: [a], $defs: {tag: {enum: [x, z]}}}";
    let outputs = [
        (String::new(), json!("plain")),
        ("output: integer".into(), json!(3)),
        ("output: list".into(), json!(["x"])),
        (format!("output: {tagged}"), json!({"a": "x"})),
    ];
    let scratch = Scratch::sqlite().unwrap().unwrap();
    for (output, answer) in outputs {
        let given = answer.clone();
        let workspace = Workspace::empty(&scratch, move |call| {
            // Where every property is required, a model says null for one that it leaves out.
            let required =
                call.schema.as_ref().unwrap().pointer("/properties/answers/items/properties/answer/required");
            let given = if required == Some(&json!(["a", "b"])) {
                json!({"a": "x", "b": null})
            } else {
                given.clone()
            };
            Play::answers(call.rows().unwrap().into_iter().map(|(key, _)| (key, given.clone())))
        });
        workspace.rows(2);
        for kind in errand_model::ProviderType::ALL.map(|kind| kind.as_str()) {
            let (url, example) =
                (workspace.server.base_url(kind), json!([{"input": {"text": "e"}, "output": answer}]));
            let provider =
                format!("{{kind: provider, name: p, type: {kind}, base_url: '{url}', api_key: sample-key}}");
            let agent = format!(
                "kind: agent\nname: a\nmodel: p/m\ninstructions: Do.\nrows_per_call: 5\nexamples: {example}"
            );
            workspace.apply(&format!("{provider}\n---\n{agent}\n{output}")).exits(0);
            workspace.enrich(&["--fresh"]).exits(0);
        }
        let calls = workspace.server.calls();
        assert_eq!(calls.len(), errand_model::ProviderType::ALL.len());
        for call in calls {
            assert!(
                !call.schema.unwrap().to_string().contains("$ref")
                    && !call.body.to_string().contains("\"strict\":false")
            );
            assert_eq!(
                serde_json::from_str::<Value>(&call.messages[1]).unwrap()["answers"][0]["answer"],
                answer
            );
        }
        assert_eq!(workspace.runs().iter().filter(|run| run["output"] == answer).count(), 12);
    }
}

#[test]
fn the_estimate_says_what_packing_saves_and_changing_it_asks_nothing_again() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let agent = LABELLER.replace("Label it.", &"Label it with care. ".repeat(60));
    let workspace = Workspace::new(&scratch, &agent, echo_all);
    workspace.rows(100);
    workspace
        .enrich(&["--dry-run"])
        .exits(0)
        .prints("With `rows_per_call: 20` in the agent, it would take about 5 calls");
    let off = workspace.enrich(&["--dry-run", "--json"]).json();
    assert_eq!(
        (&off["input_tokens"], &off["credits"]),
        (&off["packing"]["alone"]["input_tokens"], &json!(100.0))
    );

    workspace.agent(&format!("{agent}rows_per_call: 20"));
    let on =
        workspace.enrich(&["--json"]).exits(0).says("Up to 20 rows share a call").json()["estimate"].take();
    assert_eq!(
        (&on["input_tokens"], &on["credits"]),
        (&off["packing"]["packed"]["input_tokens"], &json!(5.0))
    );
    let bytes = |call: &Call| {
        call.instructions.len() + call.input.len() + call.schema.as_ref().unwrap().to_string().len()
    };
    let sent = workspace.server.calls().iter().map(bytes).sum::<usize>() as f64 / 4.0;
    assert!((0.8..1.25).contains(&(on["input_tokens"].as_f64().unwrap() / sent)), "{on} for {sent}");

    workspace.agent(&agent);
    workspace.enrich(&[]).exits(0).says("100 answered before");
}

#[test]
fn an_agent_that_drops_payloads_keeps_none_of_a_shared_call() {
    let scratch = Scratch::sqlite().unwrap().unwrap();
    let workspace = Workspace::new(&scratch, &packer(10, "drop_payloads: true"), echo_all);
    workspace.rows(3);
    workspace.enrich(&[]).exits(0);
    let runs = workspace.runs();
    assert_eq!((sizes(&workspace), total(&runs, "input_tokens")), (vec![3], 100 * ONE));
    assert!(runs.iter().all(|run| workspace.events(run).is_empty()));
}
