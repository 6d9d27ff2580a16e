//! Tools in tests, and conversations in which a model plays the customer.

use errand_testkit::{Call, Play, database::Scratch, on_both_databases};
use reqwest::Method;
use serde_json::json;

use super::{World, each};

const CLERK: &str = "
{kind: tool, name: look, type: http, description: Looks., method: GET, url: SHOP/look}
---
{kind: tool, name: note, type: http, description: Notes., method: POST, url: SHOP/note}
---
{kind: tool, name: refund, type: http, description: Refunds., method: POST, url: SHOP/refund,
 parameters: {fields: {order: string}}}
---
{kind: tool, name: close, type: http, description: Closes., method: POST, url: SHOP/close, supervised: true}
---
{kind: agent, name: clerk, model: mock/m, instructions: 'Help {{ first_name }}.', tools: [look, note, refund, close]}
---
";

/// Gives its order's number when it is asked, thanks once, and then leaves.
fn customer(call: &Call) -> Option<Play> {
    let said = call.input.strip_prefix("scenario: ")?;
    Some(Play::json(match said.lines().next_back()? {
        _ if said.contains("mute") => return Some(Play::server_error()),
        line if line.contains("nothing yet") => json!({"message": "I want my money."}),
        line if line.contains("Which order?") => json!({"done": false, "message": "A-17"}),
        _ if said.contains("Thanks") && !said.contains("chatty") => json!({"done": true, "message": ""}),
        _ => json!({"done": false, "message": "Thanks"}),
    }))
}

fn clerk(call: &Call) -> Play {
    customer(call).unwrap_or_else(|| match &call.tool_results[..] {
        _ if call.input.contains("Thanks") => {
            Play::text(&format!("Welcome, after {}.", call.messages.len() - 1))
        }
        [] => Play::tool_call("ask_user", json!({"question": "Which order?"})),
        [order] => Play::tool_call("refund", json!({"order": order})),
        [.., result] => Play::text(&format!("Refunded: {result}")),
    })
}

on_both_databases! {
    async fn a_tool_that_changes_things_acts_only_if_it_is_allowed_by_name(scratch: &Scratch) {
        let set = "{kind: test_set, name: s, agent: boss, allow_tools: [note, close], mocks: {refund: Paid.}, cases: [
            {calls: [{tool: refund, arguments: {order: A-17}}, {tool: clerk}, {tool: refund, arguments: {order: B}, never: true}]},
            {mocks: {look: {stock: 3}, note: Noted.}, calls: [{tool: refund, arguments: {order: B}}, {tool: close, never: true}]}]}";
        let boss = "{kind: agent, name: boss, model: mock/m, instructions: Lead., team: [clerk]}";
        let world = World::new(scratch, &format!("{CLERK}{boss}\n---\n{set}"), |call| match call.tool_results.len() {
            0 if call.tools[0] == "clerk" => Play::tool_call("clerk", json!({"objective": "Do it all."})),
            0 => Play::tool_calls([
                ("look", json!({})),
                ("note", json!({})),
                ("refund", json!({"order": "A-17"})),
                ("close", json!({})),
            ]),
            _ => Play::text("Done."),
        })
        .await;
        let results = world.results(&world.test(json!({})).await, "").await;
        let [plain, mocked] = [0, 1].map(|place| &results[place]["sides"][0]);
        assert_eq!(each(&plain["grades"], "/status"), json!(["passed", "passed", "passed"]));
        assert_eq!(
            each(&mocked["grades"], "/reason"),
            json!([r#"it was called with {"order":"A-17"}"#, "it was called with {}"])
        );
        let result = |attempt: &serde_json::Value, tool: &str| {
            let call = attempt["calls"].as_array().unwrap().iter().find(|call| call["tool"] == tool).unwrap();
            json!([call["outcome"], call["result"]])
        };
        assert_eq!(result(plain, "look"), json!(["succeeded", "from the shop"]));
        assert_eq!(result(plain, "refund"), json!(["rehearsed", "Paid."]));
        assert_eq!(result(mocked, "look"), json!(["rehearsed", r#"{"stock":3}"#]));
        let mut reached: Vec<_> = world.shop.requests().into_iter().map(|request| request.path).collect();
        reached.sort();
        assert_eq!(reached, ["/look", "/note"]);
        world.api.stop().await;
    }

    async fn on_a_channel_the_customer_chats_with_a_draft_until_it_hands_off(scratch: &Scratch) {
        let yaml = "{kind: agent, name: mood, model: mock/m, instructions: Chat.}
---
{kind: channel, name: site, type: web, agent: mood, origins: ['https://shop.example']}
---
{kind: workflow, name: refunds, state: draft, purpose: Refunds., steps: [{name: Pay, instructions: Pay back., tools: [refund]}]}
---
{kind: test_set, name: s, agent: mood, channel: site, draft_workflows: true, mocks: {refund: Paid.}, cases: [
    {scenario: You want a refund., rubric: [Says Paid],
     calls: [{tool: start_workflow, arguments: {name: refunds}}, {tool: refund, arguments: {order: A-17}}]},
    {scenario: Be chatty., message: A human please, calls: [{tool: hand_off}]},
    {scenario: Be chatty., message: outage, rubric: [Says Paid]}]}";
        let world = World::new(scratch, &format!("{CLERK}{yaml}"), |call| {
            let last = call.messages.last().unwrap();
            customer(call).unwrap_or_else(|| match last.as_str() {
                _ if !call.instructions.contains("Chat kindly.") => Play::text("Not the draft."),
                said if said.contains("outage") => Play::server_error(),
                said if said.contains("human") => Play::tool_call("hand_off", json!({"reason": "Asked."})),
                said if said.contains("my money") => Play::tool_call("start_workflow", json!({"name": "refunds"})),
                said if said.starts_with("Started") => Play::text("Which order?"),
                said if said.contains("A-17") => Play::tool_call("refund", json!({"order": "A-17"})),
                "Paid." => Play::text("Paid back."),
                _ => Play::text("Goodbye."),
            })
        })
        .await;
        world.draft("instructions", "Chat kindly.".into()).await;
        let results = world.results(&world.test(json!({})).await, "").await;
        let [refunded, handed] = [0, 1].map(|place| &results[place]["sides"][0]);
        assert_eq!(
            each(&refunded["transcript"], "/text"),
            json!(["I want my money.", "Which order?", "A-17", "Paid back.", "Thanks", "Goodbye."])
        );
        assert_eq!(each(&refunded["transcript"], "/calls/0/tool"), json!([null, "start_workflow", null, "refund", null, null]));
        assert_eq!(each(&results, "/sides/0/status"), json!(["passed", "passed", "inconclusive"]));
        assert_eq!((&refunded["usage"]["credits"], handed["transcript"].as_array().unwrap().len()), (&json!(3.0), 2));
        let chat = world.api.get(&format!("/chats/{}", handed["chat"].as_str().unwrap())).await.ok();
        assert_eq!(json!([chat["is_preview"], chat["state"]]), json!([true, "closed"]));
        assert!(world.shop.requests().is_empty());
        world.api.stop().await;
    }

    async fn a_model_plays_the_customer_and_a_judge_marks_each_outcome(scratch: &Scratch) {
        let set = "{kind: test_set, name: s, agent: clerk, judge: mock/judge, mocks: {refund: Paid.}, cases: [
            {scenario: You want a refund., user: ada, language: de, rubric: [Pays back A-17, Says Paid],
             calls: [{tool: refund, arguments: {order: A-17}}], checks: {required_words: [which order]}},
            {scenario: Be chatty., message: Refund please, max_turns: 4, rubric: [Says sorry, Is unsure]},
            {scenario: Be brief., max_turns: 1, rubric: [Is unsure]},
            {scenario: Be mute., rubric: [Says Paid]}]}";
        let world = World::new(scratch, &format!("{CLERK}{set}"), clerk).await;
        let refusal = world.api.post("/test-sets/s/tests", json!({})).await;
        assert!(refusal.refused(422).contains("nobody has the external id \"ada\""));
        let ada = json!({"attributes": [{"external_id": "ada", "first_name": "Ada"}]});
        world.api.braze(Method::POST, "/users/track", ada).await.ok();

        let results = world.results(&world.test(json!({})).await, "").await;
        assert_eq!(each(&results, "/sides/0/status"), json!(["passed", "failed", "inconclusive", "inconclusive"]));
        let first = &results[0]["sides"][0];
        assert_eq!(
            each(&first["transcript"], "/text"),
            json!(["I want my money.", "Which order?", "A-17", "Refunded: Paid.", "Thanks", "Welcome, after 4."])
        );
        assert_eq!(each(&first["transcript"], "/calls/0/tool"), json!([null, null, null, "refund", null, null]));
        assert_eq!((&first["usage"]["credits"], &first["grading"]["credits"]), (&json!(2.0), &json!(6.0)));
        assert_eq!(results[1]["sides"][0]["transcript"].as_array().unwrap().len(), 8);
        assert!(world.shop.requests().is_empty());

        let calls = world.model.calls();
        assert!(calls.iter().any(|call| call.instructions.starts_with("Help Ada.") && call.instructions.contains("German")));
        assert!(calls.iter().all(|call| (call.model == "judge") == call.tools.is_empty()));
        // The third ended on a question.
        assert_eq!(world.api.get("/runs?state=waiting").await.ok()["items"], json!([]));
        world.api.stop().await;
    }
}
