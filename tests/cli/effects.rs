//! A server that dies in the middle of a tool's call.

use std::{thread::sleep, time::Duration};

use errand_testkit::{PageServer, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use crate::harness::Workspace;

on_both_databases!(
    fn a_call_that_was_cut_off_is_made_again_only_if_that_is_harmless(scratch: &Scratch) {
        let shop = PageServer::slow(Duration::from_secs(2), |_| (200, "fine".into()));
        let workspace = Workspace::empty(scratch, |call| match call.tool_results.first() {
            None => Play::tool_call(&call.tools[0], json!({})),
            Some(result) => Play::text(result),
        });
        workspace.provider("");
        for method in ["GET", "POST"] {
            let url = shop.url();
            let tool = format!(
                "{{kind: tool, name: {method}, type: http, description: Calls., method: {method}, url: '{url}'}}"
            );
            let agent = format!(
                "{{kind: agent, name: {method}, model: mock/m, instructions: Call., tools: [{method}]}}"
            );
            workspace.apply(&format!("{tool}\n---\n{agent}")).exits(0);
        }
        let (key, address) = (workspace.key(), shop.address());
        let server = workspace.serve(&key, &["--allow-host", &address]);
        let [reading, writing] = ["GET", "POST"].map(|agent| {
            let request = json!({"agent": agent, "objective": "Go.", "mode": "non_interactive"});
            server.call(Method::POST, "/api/v1/background/conversations", Some(request))["run_id"]
                .as_str()
                .unwrap()
                .to_owned()
        });
        while shop.requests().len() < 2 {
            sleep(Duration::from_millis(5));
        }
        drop(server);

        let server = workspace.serve(&key, &["--allow-host", &address]);
        assert_eq!(server.get(&format!("/runs/{reading}?wait=60s"))["output"], "fine");
        assert_eq!(server.get(&format!("/runs/{writing}?wait=60s"))["reason"], "effect_unknown");
        let made = |method| shop.requests().iter().filter(|request| request.method == method).count();
        assert_eq!((made("GET"), made("POST"), workspace.server.call_count()), (2, 1, 3));
    }
);
