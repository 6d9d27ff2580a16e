use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use crate::harness::{LABELLER, Workspace, echo};

on_both_databases!(
    fn a_person_is_exported_and_deleted(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        workspace.write(
            "people.csv",
            "external_id,email\nada,ada@example.com\nb1,b@example.com\nb2,b@example.com\n",
        );
        workspace.errand(&["import", "profiles", "people.csv"]).exits(0);
        for subject in ["ada", "stranger"] {
            workspace.errand(&["run", "a", "--input", r#"{"text": "mine"}"#, "--subject", subject]).exits(0);
        }
        let people = |args: &[&str]| workspace.errand(&[&["people"], args].concat());

        let export = people(&["export", "--email", "ADA@example.com"]).exits(0).json();
        assert_eq!(
            (&export["external_id"], &export["runs"][0]["run"]["input"]),
            (&json!("ada"), &json!({"text": "mine"}))
        );
        people(&["delete", "--email", "b@example.com"]).exits(1).says("--profile");
        people(&["delete", "ada"]).exits(0).prints("Erased the profile");
        people(&["delete", "stranger"]).exits(0).prints("no profile");
        people(&["export", "ada"]).exits(1).says("nothing is kept");
        assert!(workspace.runs().is_empty());
    }

    fn someone_who_is_only_in_a_pending_import_is_deleted(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, LABELLER, echo);
        let key = workspace.key();
        let served = workspace.serve(&key, &[]);
        let post = |path: &str, body: &'static str| {
            let request = served.client.post(format!("{}/api/v1{path}", served.url)).bearer_auth(&key);
            let request = request.header("content-type", "application/json").body(body);
            served.runtime.block_on(async { request.send().await?.error_for_status()?.text().await }).unwrap()
        };
        let by_command = |named: &[&str]| {
            workspace.errand(&[&["people", "delete"], named].concat()).exits(0).prints("no profile");
        };
        let ways: [&dyn Fn(); 3] =
            [&|| by_command(&["zed"]), &|| by_command(&["--email", "ZED@example.com"]), &|| {
                drop(post("/people/erase", r#"{"external_id": "zed"}"#))
            }];
        for erase in ways {
            let sent = post("/profile-imports?file=p.csv", "external_id,email\nzed,zed@example.com\n");
            let id = serde_json::from_str::<serde_json::Value>(&sent).unwrap()["id"].to_string();
            erase();
            let import = served.get(&format!("/profile-imports/{}", id.trim_matches('"'))).to_string();
            assert!(import.contains("was erased") && !import.contains("zed"), "{import}");
        }
        served.stop();
    }

    fn a_file_is_filled_by_an_agent_whose_log_keeps_nothing(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, &format!("{LABELLER}drop_payloads: true"), echo);
        workspace.rows(3);
        workspace.enrich(&[]).exits(0);
        assert_eq!(workspace.labelled(), 3);
        assert!(!workspace.run(json!({"text": "mine"}))["output"].is_null());
        let runs = workspace.runs();
        assert_eq!(runs.len(), 4);
        assert!(runs.iter().all(|run| run["input"].is_null()
            && run["output"].is_null()
            && workspace.events(run).is_empty()));

        workspace.errand(&["retention", "apply"]).exits(0).says("everything is kept");
        workspace.errand(&["retention", "show", "--if", "run=3"]).exits(1).says("run_payloads");
        workspace.errand(&["settings", "set", "retention_days.runs", "30"]).exits(0);
        workspace
            .errand(&["retention", "show", "--if", "messages=7"])
            .exits(0)
            .prints("conversations")
            .prints("30");
    }
);
