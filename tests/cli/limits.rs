use std::{process::Stdio, thread, time::Duration};

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Ran, Workspace, echo};

fn price(workspace: &Workspace<'_>, price: &str) {
    workspace.errand(&["settings", "set", "models.mock/m.price", price]).exits(0);
}

on_both_databases!(
    fn two_processes_share_one_daily_limit_exactly(scratch: &Scratch) {
        let agent = format!("{LABELLER}fallback: {{label: none}}\nlimits: {{daily_runs: 100}}");
        let workspace = Workspace::new(scratch, &agent, |call| echo(call).after(Duration::from_millis(300)));
        let runs: Vec<_> = thread::scope(|scope| {
            let start = |name: &str| {
                workspace.write(
                    name,
                    (0..1000).map(|n| format!("{{\"text\": \"{name} {n}\"}}\n")).collect::<String>(),
                );
                let child = workspace
                    .command(&["run", "a", "--inputs", name, "--json"])
                    .stdout(Stdio::piped())
                    .spawn()
                    .unwrap();
                scope.spawn(|| Ran::from(child.wait_with_output().unwrap()).exits(3).lines())
            };
            [start("one"), start("two")].into_iter().flat_map(|process| process.join().unwrap()).collect()
        });
        assert_eq!((workspace.server.call_count(), runs.len()), (100, 2000));
        let refused = json!(["daily_limit", {"label": "none"}, true, 0.0]);
        let refusals = runs.iter().filter(|run| {
            json!([run["reason"], run["output"], run["used_fallback"], run["usage"]["credits"]]) == refused
        });
        assert_eq!(refusals.count(), 1900);
    }

    fn at_the_daily_limit_enrich_writes_what_it_has_and_a_higher_one_finishes(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &format!("{LABELLER}limits: {{daily_runs: 40}}"), echo);
        workspace.rows(100);
        workspace
            .enrich(&[])
            .exits(3)
            .says("leaves 40 for today")
            .says("raise limits.daily_runs")
            .says("T00:00:00Z");
        assert_eq!(
            (workspace.labelled(), workspace.server.call_count(), workspace.runs().len()),
            (40, 40, 40)
        );
        workspace.agent(&format!("{LABELLER}limits: {{daily_runs: 100}}"));
        workspace.enrich(&[]).exits(0);
        assert_eq!((workspace.labelled(), workspace.server.call_count()), (100, 100));
    }

    fn a_limit_above_the_workspaces_maximum_needs_that_raised(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        assert_eq!(workspace.errand(&["agents", "list", "--json"]).json()["daily_runs"], 250_000);
        let greedy =
            format!("kind: agent\nname: a\nmodel: mock/m\n{LABELLER}limits: {{daily_runs: 1000001}}");
        workspace.apply(&greedy).exits(1).says("definitions.yaml:7").says("max_daily_runs");
        workspace.errand(&["settings", "set", "max_daily_runs", "2000000"]).exits(0);
        workspace.apply(&greedy).exits(0);
    }

    fn max_concurrency_is_never_passed(scratch: &Scratch) {
        let workspace =
            Workspace::new(scratch, LABELLER, |call| echo(call).after(Duration::from_millis(100)));
        workspace.provider("max_concurrency: 3");
        workspace.rows(20);
        workspace.enrich(&[]).exits(0);
        assert_eq!((workspace.labelled(), workspace.server.peak_in_flight()), (20, 3));
    }

    fn commands_one_after_another_keep_to_a_providers_rate(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.provider("requests_per_minute: 30");
        let start = std::time::Instant::now();
        for text in ["one", "two", "three"] {
            workspace.run(json!({"text": text}));
        }
        assert!(start.elapsed() > Duration::from_millis(3900), "{:?}", start.elapsed());
    }

    fn a_fill_loses_no_row_to_rate_limits(scratch: &Scratch) {
        let script = |call: &Call| {
            if call.number % 40 == 39 {
                Play::rate_limited(Some(Duration::from_millis(50)))
            } else {
                echo(call)
            }
        };
        let workspace = Workspace::new(scratch, &format!("{LABELLER}limits: {{daily_runs: 120}}"), script);
        workspace.rows(120);
        workspace.enrich(&[]).exits(0);
        assert_eq!(
            (workspace.labelled(), workspace.runs().len(), workspace.server.call_count()),
            (120, 120, 123)
        );
    }

    fn cached_tokens_are_priced_once_and_credits_follow_the_ratio(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, |call| echo(call).usage(1000, 0, 800));
        price(&workspace, "{input: 1, cached_input: 0.1, output: 4}");
        workspace.errand(&["settings", "set", "models.mock/m.credits", "2.5"]).exits(0);
        let usage = &workspace.run(json!({"text": "one"}))["usage"];
        assert_eq!(
            json!([usage["input_tokens"], usage["cost"], usage["credits"]]),
            json!([1000, 0.00028, 2.5])
        );

        workspace.run(json!({"text": "two"}));
        let report = workspace.errand(&["usage", "--json"]).json();
        let (total, agent) = (&report["usage"][0], &report["agents"][0]);
        assert_eq!(json!([total["runs"], total["cost"], total["credits"]]), json!([2, 0.00056, 5.0]));
        assert_eq!(json!([agent["runs_today"], agent["daily_credit_ceiling"]]), json!([2, 625_000.0]));
        workspace.errand(&["usage"]).prints("$0.00056").prints("Daily limits reset at");
    }

    fn writing_to_a_cache_costs_more_and_is_reserved_for(scratch: &Scratch) {
        // The server says that it wrote half of what it had not cached.
        let agent = format!("{LABELLER}reuse: false\nlimits: {{budget: {{daily: 1}}}}");
        let workspace = Workspace::new(scratch, &agent, |call| echo(call).usage(1000, 0, 200));
        let base_url = workspace.server.base_url("anthropic");
        workspace
            .apply(&format!(
                "{{kind: provider, name: mock, type: anthropic, base_url: '{base_url}', api_key: k}}"
            ))
            .exits(0);
        let run = |prices| {
            price(&workspace, prices);
            workspace.run(json!({"text": "one"}))
        };
        assert_eq!(run("{input: 1, cached_input: 0, output: 0}")["usage"]["cost"], 0.0009);
        assert_eq!(run("{input: 1, cached_input: 0, cache_write: 2, output: 0}")["usage"]["cost"], 0.0012);
        assert_eq!(run("{input: 1, cache_write: 1000000, output: 0}")["reason"], "budget");
    }

    fn a_budget_is_used_up_but_never_passed_and_warns_from_80_percent(scratch: &Scratch) {
        // Each run costs a cent, and might cost five.
        let agent = format!("{LABELLER}limits: {{output_tokens: 50, budget: {{daily: 1}}}}");
        let workspace = Workspace::new(scratch, &agent, |call| echo(call).usage(10, 10, 0));
        workspace.rows(200);
        workspace.enrich(&[]).exits(1).says("mock/m has no price");
        price(&workspace, "{input: 0, output: 1000}");
        workspace.enrich(&[]).exits(3).says("96% of the daily budget").says("raise limits.budget.daily");
        assert_eq!((workspace.labelled(), workspace.server.call_count()), (96, 96));
        let run = workspace.run(json!({"text": "one more"}));
        assert_eq!(json!([run["reason"], run["usage"]["credits"]]), json!(["budget", 0.0]));
        assert!(run["warnings"][0].as_str().unwrap().starts_with("96% of"));
    }

    fn an_answer_that_is_cut_off_counts_toward_a_budget_and_a_server_error_does_not(scratch: &Scratch) {
        // The budget has room for one call's worst case.
        let agent = format!("{LABELLER}limits: {{output_tokens: 10, budget: {{daily: 0.015}}}}");
        let script = |call: &Call| {
            if call.number == 0 { Play::server_error() } else { Play::raw(200, &" ".repeat(17 << 20)) }
        };
        let workspace = Workspace::new(scratch, &agent, script);
        price(&workspace, "{input: 0, output: 1000}");
        let reasons =
            ["one", "two", "three"].map(|text| workspace.run(json!({"text": text}))["reason"].take());
        assert_eq!(reasons, ["model_unavailable", "model_unavailable", "budget"]);
    }

    fn the_workspaces_budget_binds_all_agents_together(scratch: &Scratch) {
        let agent = format!("{LABELLER}limits: {{output_tokens: 10}}");
        let workspace = Workspace::new(scratch, &agent, |call| echo(call).usage(10, 10, 0));
        price(&workspace, "{input: 0, output: 1000}");
        workspace.errand(&["settings", "set", "budget.monthly", "0.015"]).exits(0);
        workspace.errand(&["versions", "duplicate", "a", "b"]).exits(0);
        workspace.errand(&["run", "b", "--input", r#"{"text": "one"}"#]).exits(0);
        let run = workspace.run(json!({"text": "two"}));
        assert!(run["message"].as_str().unwrap().starts_with("the monthly budget of the workspace"), "{run}");
    }

    fn an_identical_request_reuses_its_answer_for_nothing(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &format!("{LABELLER}limits: {{daily_runs: 3}}"), echo);
        let (first, second) =
            (workspace.run(json!({"text": "hi"})), workspace.run(json!({"text": "hi", "unselected": 1})));
        assert_eq!(
            json!([second["reused_from"], second["output"], second["usage"]["credits"]]),
            json!([first["id"], first["output"], 0.0])
        );
        for more in [&["--fresh"][..], &["--subject", "someone-else"]] {
            let run = workspace
                .errand(&[&["run", "a", "--json", "--input", r#"{"text": "hi"}"#], more].concat())
                .exits(0)
                .json();
            assert_eq!(run["reused"], false);
        }
        assert_eq!(workspace.run(json!({"text": "hi"}))["reused"], true);
        workspace.agent(&format!("{LABELLER}reuse: false"));
        assert_eq!(workspace.run(json!({"text": "hi"}))["reused"], false);
        assert_eq!(workspace.server.call_count(), 4);
    }

    fn money_that_another_process_holds_is_waited_for(scratch: &Scratch) {
        let agent = format!("{LABELLER}limits: {{output_tokens: 600, budget: {{daily: 1}}}}");
        let workspace =
            Workspace::new(scratch, &agent, |call| echo(call).usage(10, 10, 0).after(Duration::from_secs(1)));
        price(&workspace, "{input: 0, output: 1000}");
        thread::scope(|scope| {
            let runs = ["one", "two"].map(|text| {
                let workspace = &workspace;
                scope.spawn(move || workspace.run(json!({"text": text})))
            });
            runs.into_iter().for_each(|run| assert_eq!(run.join().unwrap()["state"], "succeeded"));
        });
        assert_eq!(workspace.server.peak_in_flight(), 1);
    }

    fn a_timeout_and_a_reply_without_usage_count_toward_the_budget(scratch: &Scratch) {
        let agent = format!("{LABELLER}limits: {{timeout: 2s, output_tokens: 500, budget: {{daily: 2}}}}");
        let workspace = Workspace::new(scratch, &agent, |call| {
            if call.number == 0 { Play::hang() } else { echo(call).usage(0, 0, 0) }
        });
        price(&workspace, "{input: 0, output: 1000}");
        workspace.run(json!({"text": "hi"}));
        let run = workspace.run(json!({"text": "hi"}));
        assert!(
            run["usage"]["cost"] == 0.007 && run["warnings"][0].as_str().unwrap().contains("no usage"),
            "{run}"
        );
        assert_eq!(workspace.errand(&["usage", "--json"]).json()["budgets"][0]["spent"], 0.507);
    }

    fn a_run_that_a_provider_turns_away_leaves_the_daily_limit_alone(scratch: &Scratch) {
        let script = |call: &Call| {
            if call.number == 0 { Play::rate_limited(Some(Duration::from_secs(600))) } else { echo(call) }
        };
        let workspace = Workspace::new(scratch, &format!("{LABELLER}limits: {{daily_runs: 1}}"), script);
        let reasons =
            ["one", "two", "three"].map(|text| workspace.run(json!({"text": text}))["reason"].clone());
        assert_eq!(json!(reasons), json!(["rate_limited", null, "daily_limit"]));
    }
);
