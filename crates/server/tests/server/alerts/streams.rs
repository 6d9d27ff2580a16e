//! Event streams. Their deliveries and chats are tested beside those.

use std::collections::BTreeSet;

use errand_access::Scope;
use errand_store::{Writes, outbox::Topic};
use reqwest::Method;

use super::*;
use crate::harness::send;

impl Watched {
    async fn streaming(scratch: &Scratch, more: &str) -> Self {
        let it = Self::new(scratch, "").await;
        it.api.apply(&it.receiver.stream(more)).await;
        it.pass(0).await;
        it
    }

    async fn status(&self) -> Value {
        items(&self.api, "/event-streams").await.remove(0)
    }

    async fn set_state(&self, state: &str) {
        self.api.put("/definitions/event_stream/w/state", json!({"state": state})).await.ok();
        self.pass(0).await;
    }

    async fn events(&self) -> Vec<Value> {
        self.receiver.drained(&self.api).await
    }

    /// The id of a run that waits for an answer.
    async fn asking(&self) -> String {
        let request = json!({"agent": "a", "objective": "Please ask.", "mode": "interactive"});
        let id = self.api.post("/background/conversations", request).await.ok()["run_id"]
            .as_str()
            .unwrap()
            .to_owned();
        assert_eq!(self.api.get(&format!("/runs/{id}?wait=60s")).await.ok()["state"], "waiting");
        id
    }

    async fn notes(&self) -> i64 {
        sqlx::query_scalar("SELECT COUNT(*) FROM stream_events")
            .fetch_one(self.api.app.db().reader())
            .await
            .unwrap()
    }
}

on_both_databases! {
    async fn each_way_that_a_run_ends_or_waits_is_one_event_with_no_payload(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "").await;
        let (good, bad) = (it.run("a private matter").await, it.run("refuse").await);
        let (answered, cancelled) = (it.asking().await, it.asking().await);
        it.api.post(&format!("/runs/{answered}/respond"), json!({"text": "The blue one."})).await.ok();
        it.api.until(&format!("/runs/{answered}"), |run| run["state"] == "succeeded").await;
        it.api.post(&format!("/runs/{cancelled}/cancel"), json!({})).await.ok();

        let events = it.events().await;
        let types = ["succeeded", "failed", "waiting", "waiting", "succeeded", "cancelled"].map(|what| format!("run.{what}"));
        assert_eq!(each(&events, "/type"), types);
        let (good_id, bad_id) = (good["id"].as_str().unwrap(), bad["id"].as_str().unwrap());
        assert_eq!(each(&events, "/data/run_id"), [good_id, bad_id, &answered, &cancelled, &answered, &cancelled]);
        assert_eq!(each(&events, "/id").into_iter().collect::<BTreeSet<_>>().len(), 6);
        assert_eq!([&events[0]["id"], &events[0]["at"]], [&json!(format!("run.succeeded:{good_id}")), &json!("2027-01-05T12:00:00Z")]);
        assert_eq!([&events[0]["data"]["usage"], &events[1]["data"]["reason"]], [&good["usage"], &json!("refused")]);
        let all = json!(events).to_string();
        assert!(["private", "Fine.", "parcel", "payload"].iter().all(|word| !all.contains(word)), "{all}");
        assert_eq!(it.status().await["sent"], 6);
    }

    async fn payloads_go_only_when_asked_for_and_never_from_an_agent_that_drops_them(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "payloads: true").await;
        it.run("a private matter").await;
        it.asking().await;
        let events = it.events().await;
        assert_eq!([&events[0]["payload"]["input"]["text"], &events[0]["payload"]["output"]], ["a private matter", "Fine."]);
        assert_eq!(events[1]["payload"]["question"]["text"], "Which parcel?");

        it.set_state("paused").await;
        it.agent("drop_payloads: true").await;
        it.run("go").await;
        it.asking().await;
        it.agent("").await;
        it.set_state("active").await;
        let events = it.events().await;
        assert!(events.len() == 4 && events[2..].iter().all(|event| event.get("payload").is_none()), "{events:#?}");
    }

    async fn an_archived_agent_sends_no_payload(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "payloads: true").await;
        it.set_state("paused").await;
        it.run("a private matter").await;
        it.agent("drop_payloads: true").await;
        it.api.put("/definitions/agent/a/state", json!({"state": "archived"})).await.ok();
        it.set_state("active").await;
        let events = it.events().await;
        assert!(events.len() == 1 && events[0].get("payload").is_none(), "{events:#?}");
    }

    async fn changing_a_stream_takes_the_right_to_read_all_that_it_may_send(scratch: &Scratch) {
        use Scope::*;
        let it = Watched::new(scratch, "").await;
        let needed = [DefinitionsWrite, SettingsWrite, RunsRead, PeopleRead, InboxRead];
        for lacking in [SettingsWrite, RunsRead, PeopleRead, InboxRead, SystemRead] {
            let key = it.api.key_with(&Vec::from_iter(needed.into_iter().filter(|&scope| scope != lacking))).await;
            let request = it.api.bare(Method::POST, "/definitions/apply").bearer_auth(key);
            let answer = send(request.json(&json!({"yaml": it.receiver.stream("payloads: true")}))).await;
            assert_eq!(answer.status, if needed.contains(&lacking) { 403 } else { 200 }, "{}", answer.text());
        }
    }

    async fn long_payloads_are_split_among_requests(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "payloads: true").await;
        it.runs(60, &"long ".repeat(4000)).await;
        assert_eq!(it.events().await.len(), 60);
        let sizes: Vec<_> = it.receiver.server.requests().iter().map(|request| request.body.len()).collect();
        assert!(sizes.len() >= 2 && sizes.iter().all(|&size| size <= 1_000_000), "{sizes:?}");
    }

    async fn a_day_of_refusals_and_a_restart_lose_nothing_and_raise_one_alert(scratch: &Scratch) {
        let mut it = Watched::streaming(scratch, "batch_size: 3").await;
        it.receiver.answer(401);
        let runs = it.runs(20, "go").await;
        assert_eq!(it.open_after(30).await, NONE);
        assert_eq!(it.open_after(300).await, ["stream_failing"]);
        let next = Watched::node(scratch, &it.now, &it.receiver).await;
        std::mem::replace(&mut it.api, next).stop().await;
        for _ in 0..12 {
            it.pass(2 * 3600).await;
        }
        let status = it.status().await;
        assert_eq!([&status["backlog"], &status["error"]], [&json!(20), &json!("the receiver answered 401: not now")]);

        it.receiver.answer(200);
        it.pass(120).await;
        let (events, status) = (it.receiver.events(), it.status().await);
        assert_eq!(events.len(), 20);
        assert_eq!(BTreeSet::from_iter(each(&events, "/data/run_id")), BTreeSet::from_iter(each(&runs, "/id")));
        assert!(it.receiver.taken().iter().all(|body| body["stream"] == "w" && body["events"].as_array().unwrap().len() <= 3));
        assert!(status["backlog"] == 0 && status["failing_since"].is_null() && status["error"].is_string(), "{status}");
        it.pass(30).await;
        assert_eq!(it.open_after(300).await, NONE);
        assert_eq!(it.alerts().await.len(), 1);
        it.pass(24 * 3600).await;
        assert!(it.status().await["error"].is_null());
    }

    async fn a_backlog_raises_an_alert_at_half_and_loses_its_oldest_past_its_bound(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "max_backlog: 100").await;
        it.set_state("paused").await;
        let oldest = it.runs(49, "go").await;
        assert_eq!(it.open_after(30).await, NONE);
        let newest = it.runs(100, "go").await;
        assert_eq!(it.open_after(30).await, ["stream_backlog"]);
        it.pass(600).await;
        assert_eq!(it.status().await["dropped"], oldest.len());
        assert!(it.receiver.taken().is_empty());
        it.set_state("active").await;
        assert_eq!(BTreeSet::from_iter(each(&it.events().await, "/data/run_id")), BTreeSet::from_iter(each(&newest, "/id")));
    }

    async fn each_stream_gets_its_own_topics_and_an_archived_one_leaves_nothing(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "events: [chats]").await;
        it.api.apply(&it.receiver.stream("events: [runs]").replace("name: w", "name: x")).await;
        it.run("go").await;
        it.events().await;
        assert_eq!(each(&it.receiver.taken(), "/stream"), ["x"]);

        it.api.put("/definitions/event_stream/x/state", json!({"state": "archived"})).await.ok();
        it.api.apply(&it.receiver.stream("")).await;
        it.set_state("paused").await;
        it.run("go").await;
        assert_eq!(it.notes().await, 1);
        it.set_state("archived").await;
        it.run("go").await;
        assert!(it.notes().await == 0 && items(&it.api, "/event-streams").await.is_empty());
        it.api.post("/event-streams/w/test", json!({})).await.refused(404);
        assert_eq!(it.receiver.taken().len(), 1);
    }

    async fn what_is_erased_before_it_is_sent_never_leaves(scratch: &Scratch) {
        let it = Watched::streaming(scratch, "payloads: true").await;
        it.set_state("paused").await;
        it.api.braze(Method::POST, "/users/track", json!({"attributes": [{"external_id": "ada", "first_name": "Ada"}]})).await.ok();
        let request = json!({"agent": "a", "objective": "A private matter.", "mode": "non_interactive", "user": "ada"});
        let run = it.api.post("/background/conversations", request).await.ok();
        it.api.get(&format!("/runs/{}?wait=60s", run["run_id"].as_str().unwrap())).await.ok();
        let kept = it.run("go").await;
        it.api.braze(Method::POST, "/users/delete", json!({"external_ids": ["ada"]})).await.ok();
        assert_eq!(it.notes().await, 2);
        it.set_state("active").await;
        assert_eq!(each(&it.events().await, "/data/run_id"), each(&[kept], "/id"));
    }
}

/// SQLite has one writer, and so commits in order.
#[tokio::test(flavor = "multi_thread")]
async fn on_postgres_a_note_that_commits_after_later_ones_is_still_sent() {
    let Some(scratch) = &Scratch::postgres().unwrap() else { return };
    let it = Watched::new(scratch, "").await;
    let early = it.run("go").await;
    assert_eq!(it.notes().await, 0);
    it.api.apply(&it.receiver.stream("")).await;
    let (mut slow, mut writes) = (it.api.app.db().begin().await.unwrap(), Writes::default());
    Topic::Runs.note(&mut writes, "succeeded", early["id"].as_str().unwrap(), "", START);
    writes.apply(&mut slow).await.unwrap();
    let late = it.run("go").await;
    assert_eq!(it.events().await.len(), 1);
    slow.commit().await.unwrap();
    assert_eq!(each(&it.events().await, "/data/run_id"), each(&[late, early], "/id"));
}
