//! Triggers, and the guard against loops.

use errand_access::Scope;
use errand_testkit::{Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::{Value, json};

use super::World;
use crate::harness::send;

impl World {
    async fn trigger(&self, body: &str) {
        self.api.apply(&format!("kind: trigger\nname: t\nagent: clerk\n{body}")).await;
    }

    /// The trigger, once it has fired and been stopped that often.
    async fn counts(&self, fired: u64, stopped: u64) -> Value {
        let reached =
            |page: &Value| page["items"][0]["fired"] == fired && page["items"][0]["stopped"] == stopped;
        self.api.until("/triggers", reached).await["items"][0].clone()
    }

    async fn set(&self, id: &str, values: Value) {
        self.api.patch(&format!("/catalogs/tickets/items/{id}"), json!({"values": values})).await.ok();
    }
}

on_both_databases! {
    async fn a_record_fires_when_it_changes_and_passes(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.tickets().await;
        world.ticket("old", "open").await;
        let rest = "objective: 'See {{ record.id }}: {{ record.text }}'";
        world.trigger(&format!("when: {{type: record, catalog: tickets, if: status = open}}\n{rest}")).await;
        world.ticket("shut", "closed").await;
        world.ticket("new", "open").await;
        world.counts(1, 0).await;

        let state = async |state| world.api.put("/definitions/trigger/t/state", json!({"state": state})).await.ok();
        state("paused").await;
        world.ticket("missed", "open").await;
        state("active").await;
        world.set("shut", json!({"status": "open"})).await;
        world.counts(2, 0).await;
        assert_eq!(world.titles("source=trigger:t&mode=non_interactive").await, ["See new: text of new", "See shut: text of shut"]);

        // More than one transaction takes.
        world.trigger(&format!("when: {{type: record, catalog: tickets, on: created}}\nlimits: {{total: 5}}\n{rest}")).await;
        world.set("old", json!({"text": "changed"})).await;
        for first in (0..300).step_by(50) {
            let items: Vec<_> = (first..first + 50).map(|n| json!({"id": format!("n{n}")})).collect();
            world.api.braze(Method::POST, "/catalogs/tickets/items", json!({"items": items})).await.ok();
        }
        assert!(world.counts(5, 297).await["last_stop"].as_str().unwrap().contains("limits.total"));

        let misspelt = format!("kind: trigger\nname: u\nagent: clerk\nwhen: {{type: record, catalog: tickets, if: staus = a}}\n{rest}");
        assert!(world.api.post("/definitions/apply", json!({"yaml": misspelt})).await.refused(422).contains("staus"));
        let writer = world.api.key_with(&[Scope::DefinitionsRead, Scope::DefinitionsWrite]).await;
        let apply = world.api.bare(Method::POST, "/definitions/apply").bearer_auth(writer);
        send(apply.json(&json!({"yaml": misspelt.replace("staus", "status")}))).await.refused(403);
        world.api.stop().await;
    }

    async fn an_agent_that_changes_its_own_record_is_not_started_again(scratch: &Scratch) {
        let world = World::with_model(scratch, |call| match call.tool_results.first() {
            Some(result) => Play::text(result),
            None => Play::tool_call("note", json!({"id": "t1", "values": {"text": format!("note {}", call.number)}})),
        })
        .await;
        world.tickets().await;
        world.api.apply("{kind: tool, name: note, type: update_record, description: Notes., catalog: tickets, fields: [text]}\n---
{kind: agent, name: clerk, model: mock/m, instructions: Note it., tools: [note]}").await;
        world.trigger("when: {type: record, catalog: tickets}\nobjective: Note").await;
        world.ticket("t1", "open").await;
        assert!(world.counts(1, 1).await["last_stop"].as_str().unwrap().ends_with("t → t"));
        world.set("t1", json!({"status": "urgent"})).await;
        world.counts(2, 2).await;
        world.api.stop().await;
    }

    async fn an_event_fires_for_its_person_five_times_in_a_quarter_of_an_hour(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.trigger("when: {type: event, event: reviewed, if: stars < 3}\nobjective: '{{${user_id}}} gave {{ event.properties.stars }}'").await;
        let review = |who: &str, stars: u8| json!({"external_id": who, "name": "reviewed", "properties": {"stars": stars}});
        let mut events = vec![review("ada", 1); 7];
        events.extend([review("bob", 5), review("bob", 2), json!({"external_id": "bob", "name": "other"})]);
        world.api.record(json!({"events": events})).await;
        world.counts(6, 2).await;
        assert_eq!(world.titles("user=bob").await, ["bob gave 2"]);
        world.pass(16);
        world.api.record(json!({"events": [review("ada", 2)]})).await;
        world.counts(7, 2).await;
        world.api.until("/conversations?state=succeeded", |page| page["items"].as_array().unwrap().len() == 7).await;
        world.api.stop().await;
    }

    async fn a_schedule_fires_once_each_time_for_the_records_that_pass(scratch: &Scratch) {
        let world = World::new(scratch).await;
        world.tickets().await;
        for (id, status) in [("a", "closed"), ("b", "open"), ("c", "open"), ("d", "open")] {
            world.ticket(id, status).await;
        }
        let when = "when: {type: schedule, at: '2027-01-01T13:00', every: day, catalog: tickets, if: status = open, limit: 2}";
        world.trigger(&format!("{when}\nobjective: Chase {{{{ record.id }}}}")).await;
        assert_eq!(world.counts(0, 0).await["next_at"], "2027-01-05T13:00:00Z");
        world.pass(60);
        world.counts(2, 0).await;
        world.trigger(&format!("{when}\nobjective: Nudge {{{{ record.id }}}}")).await;
        world.pass(3 * 24 * 60);
        assert_eq!(world.counts(4, 0).await["next_at"], "2027-01-09T13:00:00Z");
        assert_eq!(world.titles("").await, ["Chase b", "Chase c", "Nudge b", "Nudge c"]);
        world.api.stop().await;
    }
}
