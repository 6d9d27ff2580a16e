//! Channel identities.

use errand_channels::webhook::SigningKey;
use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};

use super::{START, World, transcript};
use crate::harness::{Answer, send};

const SECRET: &str = "whsec_c2FtcGxlIHNlY3JldCBmb3IgdGhlIHRlc3Rz";

impl World {
    async fn identity(&self) {
        self.api.apply(&format!(r#"
kind: channel_identity
name: helpdesk
inbound_id: desk-1
secret: {SECRET}
agent: clerk
inbound: {{text: "{{{{ body.event.said }}}}", user: "{{{{ body.from }}}}", context: {{room: "{{{{ body.room }}}}"}}}}
url: {}/out
outbound: '{{% if message.kind != "approval" %}}{{"room": "{{{{ conversation.context.room }}}}", "say": "{{{{ message.text }}}}"}}{{% endif %}}'
"#, self.pages.url())).await;
    }

    async fn deliver(&self, id: &str, seconds: i64, signed: &str, sent: &str) -> Answer {
        let request = self.api.client.post(format!("{}/channels/desk-1", self.api.url));
        let signature = format!("v1,b2xk {}", SigningKey::parse(SECRET).unwrap().sign(id, seconds, signed));
        let request = request.header("webhook-id", id).header("webhook-timestamp", seconds);
        send(request.header("webhook-signature", signature).body(sent.to_owned())).await
    }

    async fn write(&self, id: &str, from: &str, said: &str) -> Value {
        let body = json!({"from": from, "room": "r1", "event": {"said": said}}).to_string();
        let started = self.deliver(id, START / 1000, &body, &body).await.ok();
        self.settled(&started["conversation_id"]).await
    }
}

on_both_databases! {
    async fn a_message_whose_number_a_restore_gave_out_again_has_its_own_id(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.identity().await;
        for (count, said) in [(1, "first"), (2, "lost"), (3, "new")] {
            world.write(said, "ada", said).await;
            world.received("/out", count).await;
            sqlx::query("UPDATE conversations SET messages = 2").execute(world.api.app.db().writer()).await.unwrap();
            world.pass(1);
        }
        let posted = world.received("/out", 3).await;
        assert_ne!(posted[1].header("webhook-id"), posted[2].header("webhook-id"));
        world.api.stop().await;
    }

    async fn a_callback_that_format_1_queued_keeps_its_id(scratch: &Scratch) {
        let world = World::new(scratch).await;
        let it = world.start(json!({"objective": "ask", "callback_url": format!("{}/busy", world.pages.url())})).await;
        let id = it["id"].as_str().unwrap();
        world.api.until(&super::path(&it), |it| it["callback"]["error"].is_string()).await;
        let undate = sqlx::query(r#"UPDATE jobs SET payload = REPLACE(payload, '"is_dated":true,', '')"#);
        undate.execute(world.api.app.db().writer()).await.unwrap();
        world.pass(1);
        let expected = world.api.app.engine.post.proof("message", &format!("{id} 2 false")).await.unwrap();
        assert_eq!(world.received("/busy", 2).await[1].header("webhook-id").unwrap(), expected);
        world.api.stop().await;
    }

    async fn a_thread_is_mapped_in_and_out(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.identity().await;
        let (it, again, _) = tokio::join!(world.write("1", "ada", "ask"), world.write("1", "ada", "ask"), world.write("1", "ada", "ask"));
        assert_eq!([&it["id"], &it["channel"], &it["inbound_id"]], [&again["id"], &json!("helpdesk"), &json!("desk-1")]);
        world.received("/out", 1).await;
        let it = world.write("2", "ada", "the \"red\" {{ one }}").await;
        assert_eq!(transcript(&it).len(), 4);
        let posted = world.received("/out", 2).await;
        assert_eq!(posted[1].body.parse::<Value>().unwrap(), json!({"room": "r1", "say": "the \"red\" {{ one }}"}));
        let [id, signature] = ["webhook-id", "webhook-signature"].map(|name| posted[1].header(name).unwrap());
        assert_eq!(SigningKey::parse(SECRET).unwrap().sign(id, START / 1000, &posted[1].body), signature);

        world.write("3", "bob", "refund").await;
        let his = world.write("4", "bob", "yes, approve").await;
        assert!(his["id"] != it["id"] && his["question"]["kind"] == "approval");

        world.start(json!({"objective": "by the API", "inbound_id": "desk-1"})).await;
        assert!(world.received("/out", 3).await[2].body.contains("by the API"));
        assert_eq!(world.pages.requests().len(), 3);

        world.api.apply(&format!("{{kind: agent, name: next, model: mock/m, instructions: Help.}}\n---
{{kind: channel_identity, name: helpdesk, inbound_id: desk-1, secret: {SECRET}, agent: next,
  inbound: {{text: hello, user: ada}}}}")).await;
        assert_eq!(world.write("5", "ada", "").await["agent"], "next");
        world.api.stop().await;
    }

    async fn only_what_was_signed_just_now_is_taken(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.identity().await;
        let (body, now) = (r#"{"event": {"said": "hi"}}"#, START / 1000);
        world.deliver("1", now, body, &body.replace("hi", "ho")).await.refused(403);
        assert!(world.deliver("1", now - 301, body, body).await.refused(403).contains("five minutes"));
        send(world.api.client.post(format!("{}/channels/desk-1", world.api.url)).body(body)).await.refused(403);
        assert!(world.deliver("1", now, "hi", "hi").await.refused(422).contains("not JSON"));
        assert_eq!(world.deliver("1", now, "{}", "{}").await.status, 204);
        assert_eq!(world.titles("").await, [""; 0]);

        let rival = format!("{{kind: channel_identity, name: desk-1, secret: {SECRET}}}");
        assert!(world.api.post("/definitions/apply", json!({"yaml": rival})).await.refused(422).contains("has it already"));
        world.api.stop().await;
    }
}
