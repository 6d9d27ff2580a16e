//! Workflows, their attributes and figures, confirmations, and previews.

use super::*;

fn yaml() -> String {
    format!(
        "{MOVE}\n---
{{kind: tool, name: note_reason, type: log_event, event: complained, parameters: {{fields: {{why: string}}}}, pinned: {{why: workflow.reason}}}}\n---
{{kind: segment, name: adas, where: {{field: first_name, op: equals, value: Ada}}}}\n---
{{kind: workflow, name: booking, purpose: Change a booking., verified: true,
  steps: [{{instructions: Ask for the day.}}, {{name: Move, instructions: 'Move it for {{{{ first_name }}}}.', tools: [move_booking]}}]}}\n---
{{kind: workflow, name: complaint, purpose: Take a complaint., channels: [sms], segments: [adas],
  attributes: {{reason: {{values: [{{value: late, description: not in time}}, {{value: damaged}}]}}}},
  steps: [{{instructions: Note why., tools: [note_reason]}}]}}\n---
{{kind: workflow, name: returns, state: draft, purpose: Take a return., steps: [{{instructions: Take it.}}]}}\n---
{{kind: channel, name: hook, type: webhook, url: 'PAGES/hook'}}\n---
{{kind: journey, name: amends, state: live, entry: {{type: event, event: complained}},
  steps: [{{id: tell, type: message, channel: hook, body: 'It was {{{{ context.why }}}}'}}]}}"
    )
}

const BOOK: &str =
    r#"please call start_workflow {"name": "booking"}; move_booking {"day": "Friday"}; finish_workflow"#;

on_both_databases! {
    async fn only_workflows_that_are_open_to_the_customer_are_offered(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", &yaml()).await;
        for (from, open) in [(ADA, [true, true]), (BOB, [true, false]), (&format!("whatsapp:{ADA}"), [true, false]), (STRANGER, [false, false])] {
            shop.ask(from, "Hello").await;
            let instructions = shop.model.calls().pop().unwrap().instructions;
            assert_eq!(["- booking:", "- complaint:"].map(|it| instructions.contains(it)), open, "{from}");
            assert!(!instructions.contains("returns"));
        }
        assert!(shop.ask(BOB, r#"please call start_workflow {"name": "complaint"}"#).await.contains("not accepted"));
        assert!(shop.ask(BOB, r#"please call move_booking {"day": "Friday"}"#).await.contains("there is no tool"));
    }

    async fn a_call_is_made_only_after_a_plain_yes_to_it(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", &yaml()).await;
        assert_eq!(shop.ask(ADA, BOOK).await, "Please confirm: Move booking\nDay: Friday\n\n1. Yes\n2. No\nReply with a number.");
        let second = &shop.model.calls()[1];
        assert!(second.instructions.contains("Step 2 (Move): Move it for Ada.") && !second.body["tools"].to_string().contains("\"customer\""));
        assert_eq!(shop.ask(ADA, "yes, but on Monday").await, "Re: yes, but on Monday");
        shop.ask(ADA, r#"please call move_booking {"day": "Sunday"}"#).await;
        assert!(shop.ask(ADA, "2").await.contains("did not confirm"));

        // A yes that was typed before the question was asked is no answer to it.
        shop.latch.shut();
        let calls = shop.model.call_count();
        shop.text(ADA, r#"please call move_booking {"day": "Saturday"}"#).await;
        shop.until(|| shop.model.call_count() > calls).await;
        shop.text(ADA, "yes").await;
        shop.latch.open();
        assert!(shop.sent().await.last().unwrap().ends_with("Saturday\"}\nyes"));
        assert!(shop.pages.requests().is_empty());

        shop.ask(ADA, r#"please call move_booking {"day": "Monday"}; finish_workflow"#).await;
        assert_eq!(shop.ask(ADA, "Yes!").await, "Finished.");
        assert_eq!(shop.pages.requests().iter().map(|it| &it.body).collect::<Vec<_>>(), [r#"{"day":"Monday","customer":"ada"}"#]);
        let chat = shop.chat().await;
        assert_eq!(lines(&chat, "work").pop().unwrap()["calls"][0]["arguments"], json!({"day": "Monday"}));
        assert_eq!(shop.count("runs WHERE state IN ('queued', 'running', 'waiting')").await, 0);
    }

    async fn attributes_are_typed_an_event_starts_a_journey_and_each_workflow_has_one_end(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", &yaml()).await;
        shop.ask(ADA, r#"please call start_workflow {"name": "booking"}"#).await;
        assert!(shop.ask(ADA, r#"please call start_workflow {"name": "complaint"}; note_reason"#).await.contains("needs workflow.reason"));
        assert!(shop.ask(ADA, r#"please call set_attributes {"reason": "rude"}"#).await.contains("not accepted"));
        assert_eq!(shop.ask(ADA, r#"please call set_attributes {"reason": "late"}; note_reason; finish_workflow"#).await, "Finished.");
        assert!(shop.pages.requests()[0].body.contains("It was late"));
        assert_eq!(shop.chat().await["attributes"], json!({"reason": "late"}));
        shop.ask(BOB, r#"please call start_workflow {"name": "booking"}; hand_off {"reason": "Unsure."}"#).await;
        shop.ask(STRANGER, "Hello").await;
        shop.pass(25 * 60);
        shop.sent().await;

        let row = |it: &Value| json!(["workflow", "started", "completed", "handed_off", "abandoned"].map(|name| &it[name]));
        let figures = shop.list("/chat_figures").await;
        assert_eq!(json!(figures.iter().map(row).collect::<Vec<_>>()), json!([["", 1, 1, 0, 0], ["booking", 2, 0, 1, 1], ["complaint", 1, 1, 0, 0]]));
        assert_eq!(figures.iter().map(|it| it["turns"].as_u64().unwrap()).collect::<Vec<_>>(), [1, 2, 3]);
    }

    async fn a_preview_changes_and_sends_nothing(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", &yaml()).await;
        let ada = shop.list("/profiles?search=ada").await[0]["id"].clone();
        let unsaved = json!({"name": "gift", "body": {"purpose": "Wrap a gift.", "steps": [{"instructions": "Wrap it."}]}});
        let preview = shop.api.post("/chat_previews", json!({"channel": "sms", "profile": ada, "drafts": true, "workflow": unsaved})).await.ok();
        let path = format!("/chat_previews/{}/messages?wait=60s", preview["id"].as_str().unwrap());
        let say = async |text: &str| shop.api.post(&path, json!({"text": text})).await.ok();
        assert_eq!(lines(&say(BOOK).await, "agent")[0]["choices"], json!(["Yes", "No"]));
        assert!(lines(&say("1").await, "work")[0]["calls"][1]["result"].as_str().unwrap().starts_with("This is a test"));
        assert_eq!(say("human").await["state"], "queued");
        assert!(["- gift:", "- returns:"].iter().all(|it| shop.model.calls()[0].instructions.contains(it)));
        assert_eq!((shop.sent().await.len(), shop.pages.requests().len()), (0, 0));
        for rows in ["activity", "deliveries", "chat_totals", "chat_turns", "chats WHERE queued_at IS NOT NULL"] {
            assert_eq!(shop.count(rows).await, 0, "{rows}");
        }
        shop.ask(ADA, "A real one").await;
        let real = shop.path().await.replace("chats", "chat_previews");
        shop.api.post(&format!("{real}/messages"), json!({"text": "As Ada"})).await.refused(404);
    }

    async fn a_faulty_workflow_is_refused_at_its_place(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", &yaml()).await;
        for (fields, fault) in [
            ("steps: []", "from 1 to 10 steps"),
            ("steps: [{instructions: '{{ workflow.size }}'}]", "no attribute of this workflow"),
            ("steps: [{instructions: a, tools: [nothing]}]", "nothing"),
            ("steps: [{instructions: a}], channels: [hook]", "has no agent"),
            ("steps: [{instructions: a}], attributes: {n: {type: integer, values: [{value: one}]}}", "not of the type"),
        ] {
            let yaml = format!("{{kind: workflow, name: w, purpose: p, {fields}}}");
            let answer = shop.api.post("/definitions/apply", json!({"yaml": yaml})).await;
            assert!(answer.refused(422).contains(fault), "{}", answer.text());
        }
    }
}
