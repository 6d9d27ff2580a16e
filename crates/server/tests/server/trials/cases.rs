//! Cases from files and from the log.

use errand_testkit::{Latch, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::{MOOD, World, each, moods};
use crate::harness::{Answer, send};

const EMPTY: &str = "{kind: test_set, name: s, agent: mood}";

impl World {
    async fn import(&self, query: &str, file: &'static str) -> Answer {
        send(self.api.request(Method::POST, &format!("/test-sets/s/imports?file={query}")).body(file)).await
    }

    async fn stored(&self) -> Value {
        self.api.get("/test-sets/s/cases").await.ok()["items"].take()
    }

    async fn save(&self, run: &Value) -> Value {
        self.api.post("/test-sets/s/cases", json!({"run": run})).await.ok()
    }
}

on_both_databases! {
    async fn a_file_is_matched_to_the_agents_inputs_and_outputs(scratch: &Scratch) {
        let world = World::new(scratch, &format!("{MOOD}\n---\n{EMPTY}"), moods).await;
        let file = "My cases\n\nText;Verdict;Language;Shop\nawful; BAD ;German;1\n\nfine;good;;2\nunlabelled;;;3\n;bad;;4\n";
        let read = world.import("a.csv&dry_run=true", file).await.ok();
        assert_eq!(each(&read["columns"], "/role"), json!(["input", "unused", "language", "unused"]));
        assert!(world.import("a.csv", file).await.refused(422).contains("no column holds the right answers"));
        assert_eq!(world.stored().await, json!([]));

        let imported = world.import("a.csv&expect=mood=verdict", file).await.ok();
        assert!(imported["warnings"].to_string().contains("expect nothing are left out: 1"));
        assert!(imported["warnings"].to_string().contains("lack an input are left out: 1 (the first is line 8"));
        assert_eq!(each(&world.stored().await, "/case"), json!([
            {"input": {"text": "awful"}, "language": "German", "expected": {"mood": "bad"}},
            {"input": {"text": "fine"}, "expected": {"mood": "good"}},
        ]));
        for (file, fault) in [
            ("text,mood\na,good\nb,so-so\n", "b.csv, line 3: mood: the agent cannot answer \"so-so\""),
            ("words,mood\na,good\n", "the agent needs a column \"text\""),
            ("text,expected_mod\na,good\n", "names no output"),
            ("text,mood,expected\na,good,bad\n", "hold the same right answer"),
            ("text,mood\n", "no rows"),
            ("text,mood\n\"a,good\n", "b.csv, line 2"),
        ] {
            let answer = world.import("b.csv&replace=true", file).await;
            assert!(answer.refused(422).contains(fault), "{}", answer.text());
        }
        assert_eq!(world.api.get("/test-sets").await.ok()["items"][0]["cases"], 2);

        world.import("c.jsonl&replace=true", r#"{"text": "ok", "expected": "good", "rubric": ["Says good"]}"#).await.ok();
        let only = world.stored().await[0].take();
        assert_eq!(only["case"], json!({"input": {"text": "ok"}, "expected": {"mood": "good"}, "rubric": ["Says good"]}));
        let address = format!("/test-sets/s/cases/{}", only["id"].as_str().unwrap());
        world.api.put(&address, json!({"expected": {"mood": "fair"}})).await.refused(422);
        world.api.put(&address, json!({"input": {"text": "ok"}, "expected": {"mood": "bad"}})).await.ok();
        assert_eq!(world.api.get(&world.test(json!({})).await).await.ok()["passes"], false);
        world.api.delete(&address).await.ok();
        world.api.delete(&address).await.refused(404);
        world.api.stop().await;
    }

    async fn expected_values_take_the_types_of_the_output_and_never_reach_the_agent(scratch: &Scratch) {
        let agent = "{kind: agent, name: mood, model: mock/m, instructions: Read.,
            output: {fields: {price: number, zip: string, urgent: boolean, tags: list}}}";
        let world = World::new(scratch, &format!("{agent}\n---\n{EMPTY}"), moods).await;
        let file = "name;Price;Expected zip;expected.urgent;tags\nLamp;12,50;01234;Yes;[\"a\"]\n";
        assert_eq!(
            world.import("a.csv", file).await.ok()["sample"],
            json!([{"input": {"name": "Lamp"}, "expected": {"price": 12.5, "zip": "01234", "urgent": true, "tags": ["a"]}}])
        );
        world.api.stop().await;
    }

    async fn a_case_from_a_visitors_chat_goes_with_that_chat_or_with_whoever_they_turn_out_to_be(scratch: &Scratch) {
        let yaml = "{kind: agent, name: mood, model: mock/m, instructions: Chat.}\n---
{kind: channel, name: site, type: web, agent: mood, origins: ['https://shop.example']}\n---";
        let world = World::new(scratch, &format!("{yaml}\n{EMPTY}"), moods).await;
        let (api, mut chats) = (&world.api, Vec::new());
        for text in ["first", "second", "third"] {
            let id = api.post("/chat_previews", json!({"channel": "site"})).await.ok()["id"].as_str().unwrap().to_owned();
            api.post(&format!("/chat_previews/{id}/messages"), json!({"text": text})).await.ok();
            let chat = api.until(&format!("/chats/{id}"), |chat| chat["is_typing"] == false).await;
            world.save(&chat["lines"].as_array().unwrap().last().unwrap()["run_id"]).await;
            chats.push(id);
        }
        api.delete(&format!("/chats/{}", chats[0])).await.ok();
        api.braze(Method::POST, "/users/track", json!({"attributes": [{"external_id": "ada"}]})).await.ok();
        let signs_in = sqlx::query("UPDATE chats SET profile = 1 WHERE id = $1").bind(chats[1].parse::<i64>().unwrap());
        signs_in.execute(api.app.db().writer()).await.unwrap();
        api.delete("/profiles/1").await.ok();
        assert_eq!(each(&world.stored().await, "/case/input/message"), json!(["third"]));
        world.api.stop().await;
    }

    async fn a_case_from_a_persons_run_is_erased_with_them_even_during_a_test(scratch: &Scratch) {
        let latch = Latch::default();
        let held = latch.clone();
        let world = World::new(scratch, &format!("{MOOD}\n---\n{EMPTY}"), move |call| moods(call).behind(&held)).await;
        let api = &world.api;
        // She has no profile yet when the first run names her.
        let request = json!({"agent": "mood", "objective": "Go.", "user": "ada", "context": {"text": "secret one"}});
        let early = api.post("/background/conversations", request).await.ok()["run_id"].take();
        api.get(&format!("/runs/{}?wait=60s", early.as_str().unwrap())).await.ok();
        assert_eq!(world.save(&early).await["subject"], "ada");
        api.braze(Method::POST, "/users/track", json!({"attributes": [{"external_id": "ada"}]})).await.ok();
        let ada = api.get("/profiles").await.ok()["items"][0]["id"].as_str().unwrap().to_owned();
        let invoke = async |body| api.post("/agents/mood/invoke", body).await.ok()["id"].take();
        let hers = invoke(json!({"input": {"text": "secret two, awful"}, "subject": format!("profile:{ada}")})).await;
        assert_eq!(world.save(&hers).await["case"], json!({"input": {"text": "secret two, awful"}, "expected": {"mood": "bad"}}));
        world.save(&invoke(json!({"input": {"text": "nobody's"}})).await).await;

        let done = world.test(json!({})).await;
        latch.shut();
        let (calls, running) = (world.model.call_count(), world.start(json!({})).await);
        api.until(&running, |_| world.model.call_count() == calls + 3).await;
        api.delete(&format!("/profiles/{ada}")).await.ok();
        latch.open();
        assert_eq!(api.get(&format!("{running}?wait=60s")).await.ok()["total"], 1);
        world.test(json!({})).await;

        assert_eq!(each(&world.stored().await, "/case/input/text"), json!(["nobody's"]));
        assert_eq!(each(&world.results(&done, "").await, "/place"), json!([3]));
        for sql in ["SELECT input FROM runs", "SELECT events FROM run_events", "SELECT body || attempt FROM test_results"] {
            let texts: Vec<String> = sqlx::query_scalar(sql).fetch_all(api.app.db().reader()).await.unwrap();
            assert!(!texts.is_empty() && !texts.concat().contains("secret"), "{sql}: {texts:?}");
        }
        world.api.stop().await;
    }
}
