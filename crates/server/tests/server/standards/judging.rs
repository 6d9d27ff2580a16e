//! Rules in plain language.

use errand_testkit::{Play, database::Scratch, on_both_databases};
use serde_json::json;

use super::{NOTHING, Shop, broken, journey, result};

const VOICE: &str = "
kind: standard
name: voice
required: true
model: mock/m
rulesets:
  - {name: Messages, scope: message_step, rules: [{id: calm, rule: No guarantees.}]}
  - {name: Branches, scope: branch_step, rules: [{rule: Paths have clear names.}]}
";

on_both_databases! {
    async fn a_rerun_judges_only_what_changed(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.api.apply(VOICE).await;
        shop.api.apply("{kind: content_block, name: bye, content: Bye}").await;
        let mut messages = [("a", "Hello"), ("b", "We promise sun"), ("c", "{{content_blocks.${bye}}}")];
        shop.api.apply(&journey("draft", &messages)).await;
        assert_eq!(shop.check().await["unjudged"], 3);

        let first = shop.evaluate().await;
        assert_eq!((broken(&first), shop.model.call_count()), (vec!["calm at b".into()], 3));
        let calm = result(&first, "calm");
        assert_eq!([&calm["evidence"], &calm["fix"]], ["We promise sun", "Do not."]);
        assert_eq!(shop.api.get(&format!("/runs/{}", calm["run"].as_str().unwrap())).await.ok()["source"], "standards:j");
        assert_eq!(result(&first, "branches-1")["status"], "not_applicable");
        assert_eq!(result(&shop.evaluate().await, "calm"), calm);
        assert_eq!(shop.model.call_count(), 3);

        let is_stale = async || shop.api.get("/evaluations?journey=j&standard=voice").await.ok()["items"][0]["stale"] == true;
        assert!(!is_stale().await);
        messages[1].1 = "We hope for sun";
        shop.api.apply(&journey("draft", &messages)).await;
        assert!(is_stale().await);
        assert!(shop.try_apply(&journey("live", &messages)).await.refused(422).contains("has not been judged"));
        let second = shop.evaluate().await;
        assert_eq!(broken(&second), NOTHING);
        assert_eq!((&second["judged"], &second["kept"], shop.model.call_count()), (&json!(1), &json!(2), 4));
        shop.api.apply(&journey("live", &messages)).await;
        assert!(!is_stale().await);

        shop.api.apply("{kind: content_block, name: bye, content: We promise}").await;
        assert!(is_stale().await);
        assert_eq!((broken(&shop.evaluate().await), shop.model.call_count()), (vec!["calm at c".into()], 5));
        assert_eq!(shop.api.get("/evaluations?standard=voi").await.ok()["items"], json!([]));
        shop.api.stop().await;
    }

    async fn a_rule_that_could_not_be_judged_never_passes_and_is_tried_again(scratch: &Scratch) {
        let shop = Shop::with_model(scratch, |call| if call.number == 0 { Play::refusal() } else { super::judge(call) }).await;
        shop.api.apply(VOICE).await;
        shop.api.apply(&journey("draft", &[("a", "Hello")])).await;
        let failed = shop.evaluate().await;
        assert_eq!([&failed["blocks_launch"], &result(&failed, "calm")["unjudged"]], [true, true]);
        assert_eq!(broken(&shop.evaluate().await), NOTHING);

        shop.api.apply(&journey("draft", &[("a", "Well, perhaps")])).await;
        assert_eq!(broken(&shop.evaluate().await), ["calm at a"]);
        shop.api.stop().await;
    }

    async fn waiving_the_lack_of_a_ruling_does_not_waive_the_ruling(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.api.apply(&format!("{VOICE}---\n{}", journey("draft", &[("a", "We promise")]))).await;
        let waiver = json!({"key": result(&shop.check().await, "calm")["key"], "reason": "The model is down"});
        shop.api.post("/journeys/j/waivers", waiver).await.ok();
        assert_eq!(shop.check().await["blocks_launch"], false);
        assert_eq!(shop.evaluate().await["blocks_launch"], true);
        shop.api.stop().await;
    }

    async fn an_unsaved_standard_is_previewed_whole_or_by_ruleset(scratch: &Scratch) {
        let shop = Shop::new(scratch).await;
        shop.api.apply(&journey("draft", &[("a", "We promise it is cheap")])).await;
        let standard = json!({"model": "mock/m", "rulesets": [{"use": "copy"}, {"name": "All", "rules": [{"rule": "Be modest.", "severity": "warning"}]}]});
        let preview = async |ruleset: Option<usize>| shop.api.post("/standards/preview", json!({"standard": standard, "journey": "j", "ruleset": ruleset})).await;
        assert_eq!(broken(&preview(None).await.ok()), ["all-1", "forbidden_words at a"]);
        assert_eq!(preview(Some(1)).await.ok()["counts"], json!({"pass": 0, "warning": 1, "fail": 0, "not_applicable": 0, "ignored": 0}));
        preview(Some(2)).await.refused(422);
        assert_eq!(shop.api.get("/evaluations").await.ok()["items"], json!([]));
        shop.api.stop().await;
    }
}
