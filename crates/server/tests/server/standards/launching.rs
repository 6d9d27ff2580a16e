//! Required standards, and waivers.

use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::json;

use super::{Shop, journey, result};

const REQUIRED: &str = "{kind: standard, name: launch, required: true, rulesets: [{use: copy}]}";
const CHEAP: [(&str, &str); 2] = [("a", "Hello"), ("b", "Cheap tents")];

on_both_databases! {
    async fn a_fail_blocks_every_way_of_going_live(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        let (api, live) = (&shop.api, journey("live", &CHEAP));
        let together = shop.try_apply(&format!("{REQUIRED}\n---\n{live}")).await;
        assert!(together.refused(422).contains(r#"steps.1: the step "b" fails forbidden_words of the required standard "launch""#));

        // One that was live before the standard stays so, and can always be stopped.
        api.apply(&live).await;
        api.apply(&format!("{REQUIRED}\n---\n{live}")).await;
        let set_state = async |state: &str| api.put("/definitions/journey/j/state", json!({"state": state})).await;
        set_state("paused").await.ok();
        set_state("active").await.refused(422);
        api.apply(&journey("draft", &CHEAP)).await;
        set_state("active").await.ok();

        let body = &api.get("/definitions/journey/j/versions").await.ok()["items"][1]["body"];
        api.put("/definitions/journey/j", json!({"body": body, "publish": true})).await.refused(422);
        api.post("/definitions/journey/j/publish", json!({"version": 1})).await.refused(422);
        api.post("/definitions/journey/j/restore", json!({"version": 1})).await.refused(422);
        api.put("/definitions/journey/j", json!({"body": body})).await.ok();
        assert_eq!(api.get("/journeys").await.ok()["items"][0]["state"], "draft");

        api.apply(&REQUIRED.replace("true", "true, journeys: [other]")).await;
        api.apply(&live).await;
        shop.api.stop().await;
    }

    async fn a_waiver_lasts_until_what_it_covered_changes(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.api.apply(&format!("{REQUIRED}\n---\n{}", journey("draft", &CHEAP))).await;
        let report = shop.check().await;
        let key = result(&report, "forbidden_words")["key"].as_str().unwrap();
        let waive = async |key: &str, reason: &str| shop.api.post("/journeys/j/waivers", json!({"key": key, "reason": reason})).await;
        waive(key, " ").await.refused(422);
        waive(result(&report, "leftover_placeholder")["key"].as_str().unwrap(), "It passes").await.refused(409);
        let waiver = waive(key, "A clearance sale").await.ok();
        assert!(waiver["author"].as_str().unwrap().contains("test-"));

        shop.api.apply(&journey("live", &[("a", "Good day"), CHEAP[1]])).await;
        let report = shop.check().await;
        assert_eq!((&result(&report, "forbidden_words")["status"], &result(&report, "forbidden_words")["waiver"]), (&json!("ignored"), &waiver));
        shop.try_apply(&journey("live", &[("b", "Cheap boots")])).await.refused(422);

        shop.api.delete(&format!("/journeys/j/waivers/{key}")).await.ok();
        assert_eq!(shop.check().await["blocks_launch"], true);
        shop.api.stop().await;
    }

    async fn a_waiver_does_not_cover_a_later_change_to_a_content_block(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        let block = |content: &str| format!("{{kind: content_block, name: offer, content: {content}}}");
        let messages = [("a", "{{content_blocks.${offer}}}")];
        shop.api.apply(&format!("{REQUIRED}\n---\n{}\n---\n{}", block("Cheap tents"), journey("draft", &messages))).await;
        let waiver = json!({"key": result(&shop.check().await, "forbidden_words")["key"], "reason": "A sale"});
        shop.api.post("/journeys/j/waivers", waiver).await.ok();
        shop.api.apply(&journey("live", &messages)).await;
        shop.try_apply(&block("Cheap boots")).await.refused(422);
        shop.api.apply(&block("Boots")).await;
        shop.api.stop().await;
    }

    async fn a_journey_that_was_launched_can_be_mended_after_its_schedule_has_passed(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        let once = |at: &str, body: &str| format!("{{kind: journey, name: j, state: live, entry: {{type: schedule, at: '{at}'}},
            steps: [{{id: a, type: message, channel: out, body: {body}}}]}}");
        shop.api.apply(&once("2020-01-01T09:00", "Helo")).await;
        shop.api.apply(&REQUIRED.replace("copy", "setup")).await;
        shop.api.apply(&once("2020-01-01T09:00", "Hello")).await;
        assert!(shop.try_apply(&once("2020-01-02T09:00", "Hello")).await.refused(422).contains("schedule_over"));
        shop.api.stop().await;
    }

    async fn a_fail_cannot_come_in_through_what_a_live_journey_uses(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        let block = |content: &str| format!("{{kind: content_block, name: offer, content: {content}}}");
        let live = journey("live", &[("a", "{{content_blocks.${offer}}}")]);
        shop.try_apply(&format!("{REQUIRED}\n---\n{}\n---\n{live}", block("Cheap"))).await.refused(422);
        shop.api.apply(&format!("{REQUIRED}\n---\n{}\n---\n{live}", block("Tents"))).await;
        shop.api.apply(&block("Boots")).await;
        for beside in [String::new(), format!("\n---\n{live}")] {
            let answer = shop.try_apply(&(block("Cheap boots") + &beside)).await;
            assert!(answer.refused(422).contains("this would break journey/j"));
        }
        shop.api.stop().await;
    }
}
