//! Drafts, publishing, history and providers.

use errand_access::Scope;
use errand_testkit::{Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    agents::{judge, with_triage},
    harness::{Api, send},
};

const A: &str = "/definitions/agent/a";

fn saying(instructions: &str, after: i64, publish: bool) -> Value {
    json!({"body": {"instructions": instructions}, "after": after, "publish": publish})
}

fn stands(definition: &Value) -> (i64, Option<i64>) {
    (definition["latest"].as_i64().unwrap(), definition["published"].as_i64())
}

on_both_databases!(
    async fn a_draft_may_have_faults_but_cannot_be_published_with_them(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let draft = api.put(A, saying("Hi {% if %}", 0, false)).await.ok();
        assert_eq!((stands(&draft), &draft["problems"][0]["path"]), ((1, None), &json!(["instructions"])));
        let refused = api.post(&format!("{A}/publish"), json!({"version": 1})).await;
        refused.refused(422);
        assert_eq!(refused.json["error"]["problems"], draft["problems"]);
        assert!(api.post("/agents/a/invoke", json!({})).await.refused(404).contains("only a draft"));

        assert!(
            api.put(A, json!({"body": {"instructions": "Hi", "modle": "x"}}))
                .await
                .refused(422)
                .contains("modle")
        );
        assert!(
            api.put(A, json!({"body": {"instructions": "Hi", "brand": "x"}}))
                .await
                .refused(422)
                .contains("unknown brand")
        );
        assert_eq!(stands(&api.get(A).await.ok()), (1, None));
    }

    async fn a_save_over_a_newer_version_is_a_conflict(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        api.put(A, saying("One", 0, true)).await.ok();
        assert_eq!(api.put(A, saying("One", 0, true)).await.refused(409), "agent/a already exists");
        api.put(A, saying("Two", 1, false)).await.ok();
        for stale in ["Three", "One"] {
            assert!(api.put(A, saying(stale, 1, true)).await.refused(409).contains("in version 2"));
        }
        let undone = api.put(A, saying("One", 2, false)).await.ok();
        assert_eq!((stands(&undone), &undone["body"]), ((3, Some(1)), &undone["published_body"]));
    }

    async fn history_can_be_paged_compared_and_restored(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        for after in 0..5 {
            api.put(A, saying(&format!("Take {}", after + 1), after, true)).await.ok();
        }
        let (mut numbers, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(query) = cursor {
            let page = api.get(&format!("{A}/versions?limit=2{query}")).await.ok();
            numbers
                .extend(page["items"].as_array().unwrap().iter().map(|version| version["version"].clone()));
            cursor = page["next_cursor"].as_str().map(|next| format!("&cursor={next}"));
        }
        assert_eq!(numbers, [5, 4, 3, 2, 1]);
        let diff = api.get(&format!("{A}/diff?from=2")).await.ok();
        assert!(diff["diff"].as_str().unwrap().contains("-instructions: Take 2\n+instructions: Take 5"));
        let restored = api.post(&format!("{A}/restore"), json!({"version": 2})).await.ok();
        assert_eq!((stands(&restored), &restored["body"]["instructions"]), ((6, Some(6)), &json!("Take 2")));
        api.post(&format!("{A}/restore"), json!({"version": 9})).await.refused(404);
    }

    async fn what_is_in_use_stays_and_what_is_archived_can_return(scratch: &Scratch) {
        let api = with_triage(scratch, &judge()).await;
        let archive = async |path: &str| {
            api.put(&format!("/definitions/{path}/state"), json!({"state": "archived"})).await
        };
        assert_eq!(
            api.get("/definitions/provider/mock").await.ok()["used_by"],
            json!([{"kind": "agent", "name": "triage"}])
        );
        assert!(archive("provider/mock").await.refused(409).contains("agent/triage"));
        api.put("/definitions/provider/mock/state", json!({"state": "paused"})).await.refused(422);

        assert_eq!(
            api.post("/definitions/agent/triage/duplicate", json!({"name": "copy"})).await.status,
            201
        );
        archive("agent/triage").await.ok();
        let count = async |path| api.get(path).await.ok()["items"].as_array().unwrap().len();
        assert_eq!((count("/agents").await, count("/agents?archived=true").await), (1, 2));
        assert_eq!(
            (count("/definitions").await, count("/definitions?kind=agent&archived=true").await),
            (2, 2)
        );
        assert!(api.post("/agents/triage/invoke", json!({})).await.refused(404).contains("archived"));
        assert_eq!(
            api.post("/definitions/agent/triage/publish", json!({"version": 1})).await.ok()["state"],
            "active"
        );
    }

    async fn a_check_converts_both_ways_and_places_each_fault(scratch: &Scratch) {
        let api = Api::start(scratch).await;
        let check = async |field: &str, value: Value| {
            api.post("/definitions/check", json!({"kind": "agent", "name": "a", field: value})).await.ok()
        };
        let body = json!({"instructions": "Hi", "temperature": 9});
        let yaml = check("body", body.clone()).await["yaml"].take();
        let back = check("yaml", yaml).await;
        assert_eq!((&back["body"], &back["problems"][0]["yaml_line"]), (&body, &json!(4)));
        for unreadable in
            ["kind: agent\nname: a\ntags: [", "kind: agent\nname: a\ntags: 5", "kind: agent\nname: b", ""]
        {
            let checked = check("yaml", unreadable.into()).await;
            assert!(checked["body"].is_null() && checked["problems"][0]["message"].is_string(), "{checked}");
        }
        api.get(A).await.refused(404);
    }

    async fn settings_are_for_admins_by_every_route(scratch: &Scratch) {
        let api = with_triage(scratch, &judge()).await;
        let editor = api.key_with(&[Scope::DefinitionsRead, Scope::DefinitionsWrite]).await;
        let before = api.get("/definitions/export").await.ok();
        for (method, path, body) in [
            (Method::PUT, "workspace/default", json!({"body": {"max_daily_runs": 9}, "publish": true})),
            (Method::PUT, "credential/c", json!({"body": {}})),
            (
                Method::POST,
                "apply",
                json!({"yaml": "{kind: brand, name: b}\n---\n{kind: workspace, name: default}"}),
            ),
            (Method::POST, "provider/mock/publish", json!({"version": 1})),
            (Method::POST, "provider/mock/restore", json!({"version": 1})),
            (Method::POST, "provider/mock/duplicate", json!({"name": "copy"})),
            (Method::PUT, "provider/mock/state", json!({"state": "archived"})),
        ] {
            let request = api.bare(method, &format!("/definitions/{path}")).bearer_auth(&editor).json(&body);
            assert!(send(request).await.refused(403).contains("settings:write"));
        }
        assert_eq!(api.get("/definitions/export").await.ok(), before);
    }

    async fn a_providers_key_is_used_but_never_shown(scratch: &Scratch) {
        let (api, model) = (Api::start(scratch).await, judge());
        let body = json!({"type": "openai-compatible", "base_url": model.base_url("openai-compatible"), "api_key": "sk-hush"});
        let saved = api.put("/definitions/provider/p", json!({"body": body, "publish": true})).await;
        assert_eq!(saved.json["body"]["api_key"], json!({"stored": true}));
        assert_eq!(api.get("/providers/p/models").await.ok()["items"], json!(["mock", "mock-large"]));
        assert_eq!(api.post("/providers/p/test", json!({"model": "m"})).await.ok()["ok"], true);
        assert_eq!(model.calls()[0].header("authorization"), Some("Bearer sk-hush"));

        model.fail_listing(Play::bad_key());
        let tested = api.post("/providers/p/test", json!({})).await;
        assert!(tested.json["ok"] == false && tested.text().contains("check the API key"));
        assert!(!saved.text().contains("hush") && !tested.text().contains("hush"));
        for path in [
            "/models",
            "/audit",
            "/definitions/export",
            "/definitions/provider/p/versions",
            "/definitions/provider/p/diff",
            "/providers/p/models",
        ] {
            assert!(!api.get(path).await.text().contains("hush"), "{path}");
        }
    }
);
