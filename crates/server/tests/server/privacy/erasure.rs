//! One person goes through every feature, is exported, and is erased.

use errand_testkit::{database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{MARK, PHONE, World, id, node};
use crate::harness::send;

const WHO: &str = "zq-id";
/// For them, until an hour after the start. Made with Python's `hmac`.
const TOKEN: &str = "1799154000.2138cf21d21bad6e2feeecec3483a3bf33ebf3dacdcf1cd338194504a55ef0cb";

const JOURNEY: &str = "{kind: journey, name: j, state: live, entry: {type: event, event: go}, reentry: {overlap: true}, steps: [
  {id: ask, type: agent, agent: lead, input: {text: '{{ context.text }}'}, save_as: said},
  {id: say, type: message, channel: out, body: \"We promise, {{ ${first_name} | default: 'you' }}: {{ context.said | default: '' }}\"},
  {id: wait, type: delay, for: 3d}]}
---
{kind: trigger, name: t, agent: echo, when: {type: event, event: browsed}, objective: '{{ event.properties.text }}'}
---
{kind: trigger, name: faulty, agent: echo, when: {type: event, event: browsed}, objective: '{% if event.properties.text > 1 %}Hi{% endif %}'}";
const STANDARD: &str = "{kind: brand, name: shop, forbidden_words: [cheap]}
---
{kind: standard, name: s, model: mock/m, rulesets: [{name: Voice, scope: message_step, rules: [{id: calm, rule: Be calm.}]}]}";
const TEST_SET: &str =
    "{kind: agent, name: mood, model: mock/m, instructions: Judge it., inputs: {text: required}}
---
{kind: test_set, name: s, agent: mood, rubric: [Be calm.], cases: [
  {input: {text: zq-typed-user}, user: zq-id},
  {input: {text: zq-typed-about}, about: zq-id},
  {input: {text: 'zq-typed-address, from ZQ-mail@example.com'}},
  {input: {text: of somebody else}}]}";

/// Each is kept somewhere until they are erased.
const MARKERS: &[&str] = &[
    "zq-id",
    "zq-mail",
    "zq-name",
    "zq-attribute",
    "zq-alias",
    "zq-token",
    "zq-imported",
    "zq-twin-attribute",
    "zq-twin-event",
    "zq-twin-run",
    "zq-before-profile",
    "zq-entry",
    "zq-text",
    "zq-visitor",
    "zq-signed-in",
    "zq-objective",
    "zq-context",
    "zq-waiting",
    "zq-invoked",
    "zq-team",
    "zq-refuse",
    "zq-preview-chat",
    "zq-preview-journey",
    "zq-typed-user",
    "zq-typed-about",
    "zq-typed-address",
    "zq-case-column",
    "zq-case-phone",
    "zq-case-saved",
    "2025550142",
];

impl World {
    /// The import's address, once its file is read.
    async fn upload(&self, file: &'static str) -> String {
        let sent =
            send(self.api.request(Method::POST, "/profile-imports?file=people.csv").body(file)).await.ok();
        self.settle().await;
        format!("/profile-imports/{}", id(&sent["id"]))
    }

    /// Returns their profile's id.
    async fn become_known(&self) -> String {
        self.ask("echo", "zq-before-profile", json!({"user": WHO})).await;
        let import = self.upload("external_id,email,phone,note\nzq-id,zq-mail@example.com,zq-no-number,zq-imported\nbob,bob@example.com,,kept\n").await;
        self.api.post(&format!("{import}/commit"), json!({})).await.ok();
        self.settle().await;
        let own = json!({"external_id": WHO, "first_name": "zq-name cheap", "phone": PHONE, "likes": "zq-attribute", "push_tokens": [{"token": "zq-token"}]});
        self.api
            .record(json!({"attributes": [own, {"external_id": "zq-twin", "shoe": "zq-twin-attribute"}]}))
            .await;
        let alias = json!({"external_id": WHO, "alias_name": "zq-alias", "alias_label": "shop"});
        self.api.braze(Method::POST, "/users/alias/new", json!({"user_aliases": [alias]})).await.ok();

        self.does("zq-twin", "browsed", "zq-twin-event").await;
        assert!(self.api.get("/triggers").await.text().contains("cannot compare"));
        self.invoke("echo", "zq-twin-run", Some("zq-twin")).await;
        let merge = json!({"identifier_to_merge": {"external_id": "zq-twin"}, "identifier_to_keep": {"external_id": WHO}});
        self.api.braze(Method::POST, "/users/merge", json!({"merge_updates": [merge]})).await.ok();
        id(&self.api.person(WHO).await["id"])
    }

    async fn converse(&self, profile: &str) {
        self.text("zq-text").await;
        let visitor = id(&self.widget(None, "sessions", json!({})).await["session"]);
        self.widget(Some(&visitor), "messages", json!({"text": "zq-visitor"})).await;
        self.settle().await;
        let session =
            self.widget(Some(&visitor), "sessions", json!({"external_id": WHO, "token": TOKEN})).await;
        self.widget(Some(&id(&session["session"])), "messages", json!({"text": "zq-signed-in"})).await;
        let preview =
            self.api.post("/chat_previews", json!({"channel": "site", "profile": profile})).await.ok();
        self.api
            .post(
                &format!("/chat_previews/{}/messages", id(&preview["id"])),
                json!({"text": "zq-preview-chat"}),
            )
            .await
            .ok();

        let callback = format!("{}/callback", self.pages.url());
        self.ask(
            "lead",
            "zq-objective",
            json!({"user": WHO, "context": {"a": "zq-context"}, "callback_url": callback}),
        )
        .await;
        self.ask("asker", "zq-waiting", json!({"user": WHO})).await;
    }

    async fn be_run_and_tested(&self, profile: &str) {
        let run = self.invoke("echo", "zq-invoked", Some(WHO)).await;
        assert_eq!(self.invoke("echo", "zq-invoked", Some(WHO)).await["reused"], true);
        self.api.post(&format!("/runs/{}/replay", id(&run["id"])), json!({})).await.ok();
        self.invoke("lead", "zq-team", Some(&format!("profile:{profile}"))).await;
        assert!(id(&self.invoke("echo", "zq-refuse", Some(WHO)).await["message"]).contains("zq-refuse"));
        let body = self.list("/definitions/journey/j/versions").await[0]["body"].take();
        self.api
            .post(
                "/journeys/j/test",
                json!({"body": body, "profile": profile, "context": {"text": "zq-preview-journey"}}),
            )
            .await
            .ok();
        self.apply(STANDARD).await;
        assert!(self.api.post("/journeys/j/evaluations", json!({})).await.text().contains("zq-name"));

        self.apply(TEST_SET).await;
        let file =
            "text,Customer ID\nzq-case-column,zq-id\nzq-case-phone: ring (202) 555-0142,\nof Bob,bob\n";
        send(self.api.request(Method::POST, "/test-sets/s/imports?file=a.csv").body(file)).await.ok();
        let saved = self.invoke("mood", "zq-case-saved", Some(WHO)).await;
        self.api.post("/test-sets/s/cases", json!({"run": saved["id"]})).await.ok();
        self.api.post("/test-sets/s/tests", json!({})).await.ok();
        self.settle().await;
    }

    /// As if a handler had failed on each of their jobs, and on a callback, with an error that quotes them.
    async fn have_jobs_set_aside(&self) {
        let db = self.api.app.db();
        let sql = format!(
            "UPDATE jobs SET due = {never}, error = 'zq-error' WHERE kind IN ('plan', 'chat') OR id = (SELECT MIN(id) FROM jobs WHERE kind = 'step');
             INSERT INTO jobs (kind, queue, lane, due, payload, batch, owner, error)
             SELECT 'callback', 'callbacks:', 1, {never}, '{{\"conversation\":\"' || id || '\",\"message\":1,\"is_for_identity\":false,\"tries\":0}}',
                 -{never} - 1, 0, 'zq-error' FROM conversations WHERE person = '{WHO}';
             INSERT INTO jobs (kind, queue, lane, due, payload, batch, owner, error)
             SELECT 'delivery', 'channel:out', 1, {never}, id, -{never} - 1, 0, 'zq-error' FROM deliveries WHERE content LIKE '%zq-%'",
            never = i64::MAX
        );
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(db.writer()).await.unwrap();
    }
}

on_both_databases! {
    async fn all_of_a_person_is_exported_and_then_nothing_of_them_is_left(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.apply(JOURNEY).await;
        let profile = world.become_known().await;
        world.does(WHO, "go", "zq-entry").await;
        world.settle().await;
        world.does("bob", "go", "of Bob").await;
        world.converse(&profile).await;
        world.be_run_and_tested(&profile).await;
        world.invoke("echo", "of Bob", Some("bob")).await;
        let theirs = world.upload("external_id,note\nbob,new\nzq-id,zq-waiting-file\n").await;
        let others = world.upload("external_id,note\nbob,newer\n").await;

        let export = world.api.post(&format!("/profiles/{profile}/export"), json!({})).await;
        let (text, kept) = (export.text(), world.search(MARK).await);
        for marker in MARKERS {
            assert!(kept.iter().any(|(_, value)| value.contains(marker)), "{marker} was never kept");
            assert!(text.contains(marker), "{marker} is not in the export");
        }
        assert!(!text.contains("of Bob") && !text.contains("somebody else"));
        assert_eq!(world.api.post("/people/export", json!({"external_id": WHO})).await.ok(), export.json);
        let their_runs = "runs WHERE input LIKE '%zq-%' OR id IN (SELECT run FROM run_events WHERE events LIKE '%zq-%')";
        assert!(export.json["runs"].as_array().unwrap().len() as i64 >= world.count(their_runs).await);

        // A journey's step, a background run and a direct one are at the model when the erasure comes.
        world.have_jobs_set_aside().await;
        world.latch.shut();
        let calls = world.model.call_count();
        world.does(WHO, "go", "zq-slow").await;
        world.api.post("/background/conversations", json!({"agent": "echo", "objective": "zq-slow", "user": WHO})).await.ok();
        let invoking = world.api.post("/agents/echo/invoke", json!({"input": {"text": "zq-slow"}, "subject": WHO}));
        let erasing = async {
            world.until(async || world.model.call_count() == calls + 3).await;
            world.api.delete(&format!("/profiles/{profile}")).await.ok();
            world.latch.open();
        };
        tokio::join!(invoking, erasing).0.refused(404);
        world.settle().await;
        world.assert_nowhere(MARK).await;
        world.assert_nowhere("2025550142").await;

        let bob = world.api.post("/people/export", json!({"external_id": "bob"})).await.ok();
        for part in ["events", "entries", "deliveries", "runs", "test_cases", "test_results"] {
            assert!(bob[part].to_string().contains("of Bob"), "{part}");
        }
        assert_eq!(world.list("/test-sets").await[0]["cases"], 2);
        assert!(id(&world.api.get(&theirs).await.ok()["error"]).contains("was erased"));
        world.api.post(&format!("{theirs}/commit"), json!({})).await.refused(409);
        assert_eq!(world.api.get(&others).await.ok()["state"], "ready");
        assert!(world.api.get("/audit").await.text().contains("Export a person"));
    }

    async fn someone_who_has_no_profile_is_exported_and_erased_by_their_id(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.api.record(json!({"attributes": [{"external_id": "bob"}]})).await;
        let bobs = format!("profile:{}", id(&world.api.person("bob").await["id"]));
        world.invoke("echo", "of Bob", Some(&bobs)).await;
        world.invoke("lead", "zq-run", Some(WHO)).await;
        world.ask("echo", "zq-objective", json!({"user": WHO})).await;

        let export = world.api.post("/people/export", json!({"external_id": WHO})).await.ok();
        assert_eq!((&export["profile"], export["runs"].as_array().unwrap().len()), (&Value::Null, 3));
        world.api.post("/people/erase", json!({"external_id": WHO})).await.ok();
        world.assert_nowhere(MARK).await;
        world.erase(&bobs).await;
        assert_eq!(world.count("runs").await, 1);

        world.invoke("echo", "zq-again", Some(WHO)).await;
        world.erase(WHO).await;
        world.assert_nowhere(MARK).await;
        for file in ["", "-wal"].map(|ending| format!("{}{ending}", scratch.location)).iter().filter(|_| !scratch.is_postgres()) {
            assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(MARK), "{file}");
        }
    }

    async fn a_file_in_which_their_id_is_only_some_other_number_is_left_to_be_imported(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let mut imports = Vec::new();
        for file in ["external_id,visits\n7,42\n", "email,visits\nbob@example.com,42\n", "external_id,visits\n42,7\n", "Kunde,visits\n42,7\n"] {
            imports.push(world.upload(file).await);
        }
        world.erase("42").await;
        for (import, is_discarded) in imports.iter().zip([false, false, true, true]) {
            assert_eq!(world.api.get(import).await.text().contains("was erased"), is_discarded, "{import}");
        }
    }

    async fn a_test_that_is_trying_a_case_about_them_is_stopped(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.apply("{kind: test_set, name: s, agent: echo, cases: [{input: {text: zq-slow, user_id: zq-id}, expected: x}, {input: {text: slow}, expected: x}]}").await;
        world.latch.shut();
        let test = world.api.post("/test-sets/s/tests", json!({})).await.ok();
        world.until(async || world.model.call_count() == 2).await;
        world.erase(WHO).await;
        world.latch.open();
        world.api.app.worker.idle().await.unwrap();
        assert_eq!(world.api.get(&format!("/tests/{}", id(&test["id"]))).await.ok()["state"], "cancelled");
        world.assert_nowhere(MARK).await;
    }

    async fn an_erasure_on_one_node_empties_anothers_connected_content(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let other = node(scratch, &world.now, &world.pages).await;
        let source = format!("{{% connected_content {}/zq-id %}}", world.pages.url());
        let (template, variables, options) = (errand_liquid::Template::parse(&source).unwrap(), Default::default(), Default::default());
        let fetches = async || {
            template.render_with(&variables, &options, &other.app.engine.runner.lookups).await.unwrap();
            world.pages.requests().len()
        };
        assert_eq!([fetches().await, fetches().await], [1, 1]);
        world.erase(WHO).await;
        world.until(async || fetches().await == 2).await;
    }
}
