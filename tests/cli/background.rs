//! The Background channel, across a restart and at the terminal.

use std::{io::Write, process::Stdio};

use errand_testkit::{Call, PageServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Ran, Workspace};

/// It asks until it is told which order, refunds that, and says what came of it.
fn clerk(call: &Call) -> Play {
    match call.tool_results.iter().position(|result| result == "A-17") {
        None => Play::tool_call("ask_user", json!({"question": "Which order?"})),
        Some(at) if at + 1 == call.tool_results.len() => Play::tool_call("refund", json!({"order": "A-17"})),
        Some(at) => Play::text(&call.tool_results[at + 1]),
    }
}

fn shop(scratch: &Scratch) -> (Workspace<'_>, PageServer) {
    let (workspace, bank) = (Workspace::empty(scratch, clerk), PageServer::start(|_| (200, "paid".into())));
    workspace.provider("");
    let tool = "kind: tool\nname: refund\ntype: http\ndescription: Refunds.\nmethod: POST\nsupervised: true";
    workspace
        .apply(&format!("{tool}\nurl: {}/refund\nparameters: {{fields: {{order: string}}}}", bank.url()))
        .exits(0);
    workspace.agent("instructions: Help.\ntools: [refund]");
    (workspace, bank)
}

fn kinds(conversation: &Value) -> Vec<&str> {
    conversation["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["kind"].as_str().unwrap())
        .collect()
}

on_both_databases! {
    fn one_objective_in_both_modes_outlives_a_kill_while_it_waits(scratch: &Scratch) {
        let ((workspace, bank), objective) = (shop(scratch), "Refund my order");
        let (key, host) = (workspace.key(), bank.address());
        let serve = || workspace.serve(&key, &["--allow-host", &host]);
        let served = serve();
        let [asking, alone] = ["interactive", "non_interactive"].map(|mode| {
            let request = json!({"agent": "a", "objective": objective, "mode": mode});
            served.call(Method::POST, "/api/v1/background/conversations?wait=60s", Some(request))
        });
        let read = |started: &Value| format!("/conversations/{}?wait=60s", started["conversation_id"].as_str().unwrap());
        let respond = format!("/api/v1/runs/{}/respond", asking["run_id"].as_str().unwrap());
        assert_eq!(asking["conversation"]["question"]["text"], "Which order?");
        drop(served);

        let served = serve();
        served.call(Method::POST, &respond, Some(json!({"text": "A-17"})));
        assert_eq!(served.get(&read(&asking))["question"]["arguments"], json!({"order": "A-17"}));
        assert!(bank.requests().is_empty());
        drop(served);

        let served = serve();
        served.call(Method::POST, &respond, Some(json!({"approve": true})));
        let (asking, alone) = (served.get(&read(&asking)), served.get(&read(&alone)));
        assert_eq!(kinds(&asking), ["utterance", "question", "answer", "approval", "decision", "output"]);
        assert_eq!((&asking["plans"][0]["output"], bank.requests().len()), (&json!("paid"), 1));
        assert_eq!(kinds(&alone), ["utterance", "failure"]);
        assert_eq!(alone["plans"][0]["reason"], "missing_information");
        assert_eq!(alone["last_message"]["text"], "I could not finish, because some information is missing: Which order?");
        assert_eq!(workspace.server.call_count(), 3 + 2);
    }

    fn an_objective_is_asked_about_at_the_terminal(scratch: &Scratch) {
        let (workspace, bank) = shop(scratch);
        let run = |more: &[&str], typed: &str| -> Ran {
            let mut command = workspace.command(&[&["run", "a", "--objective", "Refund", "--allow-host", &bank.address()], more].concat());
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
            child.wait_with_output().unwrap().into()
        };
        run(&["--mode", "interactive"], "A-17\nyes\n").exits(0).says("Which order?").prints("paid");
        run(&["--say", "A-17"], "too late\n").exits(0).prints("Their reason: too late");
        assert_eq!(run(&["--say", "A-17", "--json"], "").exits(3).says("is waiting").json()["state"], "waiting");
        run(&[], "").exits(3).says("missing_information");
        assert_eq!(bank.requests().len(), 1);
    }

    fn a_waiting_plan_is_answered_decided_or_cancelled_by_a_later_command(scratch: &Scratch) {
        let (workspace, bank) = shop(scratch);
        let start = || {
            let ran = workspace.errand(&["run", "a", "--objective", "Refund", "--mode", "interactive", "--json"]);
            ran.exits(3).says("errand runs respond").json()["id"].as_str().unwrap().to_owned()
        };
        let respond = |id: &str, more: &[&str]| {
            workspace.errand(&[&["runs", "respond", id, "--allow-host", &bank.address()], more].concat())
        };
        let [approved, rejected, cancelled] = [start(), start(), start()];
        workspace.errand(&["runs", "show", &approved]).prints("Asks      Which order?");
        respond(&approved, &[]).exits(2);
        respond(&approved, &["--approve"]).exits(1).says("has asked a question");
        for id in [&approved, &rejected] {
            respond(id, &["A-17"]).exits(3).says("is waiting");
        }
        respond(&rejected, &["--reject", "too late"]).exits(0).prints("Their reason: too late");
        assert!(bank.requests().is_empty());
        respond(&approved, &["--approve"]).exits(0).prints("paid");
        respond(&approved, &["--approve"]).exits(1).says("not waiting");
        workspace.errand(&["runs", "cancel", &cancelled]).exits(0);
        respond(&cancelled, &["A-17"]).exits(1).says("it is cancelled");
        assert_eq!(bank.requests().len(), 1);
    }

    fn a_command_leaves_a_plan_that_a_server_started_to_a_server(scratch: &Scratch) {
        let (workspace, _bank) = shop(scratch);
        let (key, request) = (workspace.key(), json!({"agent": "a", "objective": "Refund"}));
        let started = workspace.serve(&key, &[]).call(Method::POST, "/api/v1/background/conversations?wait=60s", Some(request));
        let id = started["run_id"].as_str().unwrap();
        workspace.errand(&["runs", "respond", id, "A-17"]).exits(0).says("left to a server");
        assert_eq!(workspace.server.call_count(), 1);
        assert_eq!(workspace.serve(&key, &[]).get(&format!("/runs/{id}?wait=60s"))["question"]["tool"], "refund");
    }

    fn a_plan_is_shown_whole_from_any_of_its_runs(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, "description: Counts.\ninstructions: Count.", |call| {
            match (call.instructions.contains("Lead."), call.tool_results.is_empty()) {
                (true, true) => Play::tool_call("a", json!({"objective": "Count the mugs"})),
                (true, false) => Play::text("Counted"),
                (false, _) => Play::text("Twelve"),
            }
        });
        workspace.apply("{kind: agent, name: lead, model: mock/m, instructions: Lead., team: [a]}").exits(0);
        let root = workspace.errand(&["run", "lead", "--objective", "Take stock", "--json"]).exits(0).json();
        let root = root["id"].as_str().unwrap();
        let plan = workspace.errand(&["runs", "show", root, "--plan", "--json"]).exits(0).json();
        let member = &plan["runs"][1]["run"];
        assert_eq!(member["output"], "Twelve");
        let shown = workspace.errand(&["runs", "show", member["id"].as_str().unwrap(), "--plan"]);
        shown.exits(0).prints("Counted").prints("Twelve").prints(&format!("Parent    run {root}"));
        let shown = workspace.errand(&["runs", "show", root]).stdout;
        for line in ["  uses agent/a, version 1", r#"  calls a with {"objective":"Count the mugs"}"#] {
            assert!(shown.contains(line) && !shown.contains("null:"), "{shown}");
        }
    }

    fn a_conversation_starts_under_a_channel_identity(scratch: &Scratch) {
        let workspace = Workspace::new(scratch, "instructions: Help.", |_| Play::text("Done"));
        let secret = format!("whsec_{}", "c2FtcGxl".repeat(4));
        workspace.apply(&format!("{{kind: channel_identity, name: desk, inbound_id: desk-1, agent: a, secret: {secret}}}")).exits(0);
        let run = |id| workspace.errand(&["run", "a", "--objective", "Help", "--inbound-id", id]);
        run("desk-2").exits(1).says("there are: background, desk-1");
        run("desk-1").exits(0).prints("Done");
        assert_eq!(workspace.serve(&workspace.key(), &[]).get("/conversations")["items"][0]["channel"], "desk");
    }
}
