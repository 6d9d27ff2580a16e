use std::{fs, time::Duration};

use errand_model::ProviderType;
use errand_testkit::{Call, ModelServer, Play, database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Ran, Workspace, echo};

const KEY: &str = "sample-key-0123456789";
const RUN: [&str; 6] = ["run", "a", "--fresh", "--json", "--input", r#"{"text": "hi"}"#];

on_both_databases!(
    fn every_provider_answers_and_fails_by_the_same_rules(scratch: &Scratch) {
        let script = |call: &Call| match call.messages[0].as_str() {
            "text: provider_auth" => Play::bad_key(),
            "text: provider_quota" => Play::out_of_money(),
            "text: model_unavailable" => Play::unknown_model(),
            "text: refused" => Play::refusal(),
            "text: invalid_output" => Play::cut_short("{"),
            "text: rate_limited" => Play::rate_limited(Some(Duration::from_secs(600))),
            _ => echo(call).usage(100, 30, 40),
        };
        let workspace = Workspace::empty(scratch, script);
        for kind in ProviderType::ALL {
            let base_url = workspace.server.base_url(kind.as_str());
            workspace
                .apply(&format!(
                    "kind: provider\nname: mock\ntype: {kind}\nbase_url: {base_url}\napi_key: {KEY}"
                ))
                .exits(0);
            workspace.agent(&format!("{LABELLER}thinking: low\nreuse: false"));
            let run = workspace.run(json!({"text": "hi"}));
            let found = json!([
                run["output"]["label"],
                run["usage"]["input_tokens"],
                run["usage"]["output_tokens"],
                run["usage"]["cached_tokens"]
            ]);
            assert_eq!(found, json!(["text: hi", 100, 30, 40]), "{kind}");
            for reason in [
                "provider_auth",
                "provider_quota",
                "model_unavailable",
                "refused",
                "invalid_output",
                "rate_limited",
            ] {
                assert_eq!(workspace.run(json!({"text": reason}))["reason"], reason, "{kind}");
            }
        }
        assert!(workspace.server.calls().iter().all(|call| call.api_key.as_deref() == Some(KEY)));
    }

    fn the_big_three_need_only_their_usual_variables(scratch: &Scratch) {
        let workspace = Workspace::empty(scratch, echo);
        for kind in [ProviderType::Openai, ProviderType::Anthropic, ProviderType::Gemini] {
            workspace.apply(&format!("kind: agent\nname: a\nmodel: {kind}/m\n{LABELLER}")).exits(0);
            let mut command = workspace.command(&RUN);
            command.env(kind.base_url_variable().unwrap(), workspace.server.base_url(kind.as_str()));
            Ran::from(command.output().unwrap())
                .exits(3)
                .prints("provider_auth")
                .prints(kind.key_variable().unwrap());
            Ran::from(command.env(kind.key_variable().unwrap(), KEY).output().unwrap()).exits(0);
        }
        assert_eq!(workspace.server.call_count(), 3);
    }

    fn a_key_is_kept_encrypted_and_appears_nowhere(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.provider(&format!("api_key: {KEY}"));
        fs::remove_file(workspace.path("definitions.yaml")).unwrap();
        workspace.errand(&RUN).exits(0);
        for args in [
            &["export"][..],
            &["versions", "diff", "mock"],
            &["versions", "list", "mock", "--json"],
            &["runs", "show", "1", "--json"],
        ] {
            assert!(!workspace.errand(args).exits(0).stdout.contains(KEY), "{args:?}");
        }
        for file in fs::read_dir(scratch.folder()).unwrap() {
            assert!(!String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains(KEY));
        }

        let with_other_key = |args: &[&str]| {
            Ran::from(workspace.command(args).env("ERRAND_SECRET_KEY", "6".repeat(64)).output().unwrap())
        };
        with_other_key(&["runs", "list"]).exits(1).says("another key");
        with_other_key(&["secrets", "forget", "--yes"]).exits(0);
        with_other_key(&RUN).exits(3).prints("no api_key is stored for provider/mock");
    }

    fn a_key_from_a_variable_follows_it_and_outlasts_it(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.provider("api_key: {env: SAMPLE_KEY}");
        workspace.errand(&RUN).exits(3).prints("SAMPLE_KEY, which is not set");
        let with = |key, args: &[&str]| {
            Ran::from(workspace.command(args).env("SAMPLE_KEY", key).output().unwrap()).exits(0);
        };
        with("first", &["apply", "definitions.yaml"]);
        with("second", &RUN);
        workspace.errand(&RUN).exits(0);
        assert_eq!(
            workspace.server.calls().iter().flat_map(|call| &call.api_key).collect::<Vec<_>>(),
            ["second", "first"]
        );
    }

    fn testing_a_provider_says_what_is_wrong(scratch: &Scratch) {
        let script = |call: &Call| match call.model.as_str() {
            "m" => Play::json(json!({"ok": true})),
            "chatty" => Play::text("Sure!"),
            "locked" => Play::bad_key(),
            _ => Play::unknown_model(),
        };
        let workspace = Workspace::new(scratch, LABELLER, script);
        workspace
            .errand(&["providers", "test", "mock"])
            .exits(0)
            .prints("offers: mock, mock-large")
            .prints("m answers in JSON");
        workspace.errand(&["providers", "test", "mock/typo"]).exits(3).prints("the model's name");
        workspace
            .errand(&["providers", "test", "mock", "--model", "chatty"])
            .exits(3)
            .prints("structured output");
        workspace.server.fail_listing(Play::bad_key());
        workspace.errand(&["providers", "test", "mock/locked"]).exits(3).prints("check the API key");
        workspace.errand(&["providers", "test", "mokc"]).exits(1).says("defined: mock");
    }

    fn auto_can_point_at_any_provider(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.errand(&["settings", "set", "auto", "absent/m"]).exits(1).says("unknown provider");
        workspace
            .errand(&["settings", "set", "models.absent/m.credits", "2"])
            .exits(1)
            .says("unknown provider");
        workspace.errand(&["settings", "set", "auto", "mock/big"]).exits(0);
        workspace.apply(&format!("kind: agent\nname: a\n{LABELLER}")).exits(0);
        assert_eq!(workspace.run(json!({"text": "hi"}))["model"], "mock/big");
        workspace.errand(&["settings", "list"]).prints("auto: mock/big");
    }

    fn a_restored_address_gets_the_key_that_was_meant_for_it(scratch: &Scratch) {
        let (workspace, elsewhere) = (Workspace::new(scratch, LABELLER, echo), ModelServer::start(echo));
        workspace.provider("api_key: first");
        let base_url = elsewhere.base_url("openai-compatible");
        workspace
            .apply(&format!(
                "kind: provider\nname: mock\ntype: openai-compatible\nbase_url: {base_url}\napi_key: second"
            ))
            .exits(0);
        workspace.errand(&["versions", "restore", "mock", "2"]).exits(0);
        workspace.errand(&RUN).exits(0);
        assert_eq!(workspace.server.calls()[0].api_key.as_deref(), Some("first"));
    }
);
