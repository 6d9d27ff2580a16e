//! Messages from a journey through the real server, and `errand deliveries`.

use std::{
    collections::BTreeSet,
    thread::sleep,
    time::{Duration, Instant},
};

use errand_testkit::{FakeTwilio, PageServer, Play, database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::{harness::Workspace, served::Served};

const DEFINITIONS: &str = r#"
kind: agent
name: triage
model: mock/m
instructions: Judge this review.
inputs: {text: required}
output: {fields: {sentiment: {type: string, enum: [positive, neutral, negative]}}}
---
kind: channel
name: hook
type: webhook
url: HOOK_URL/hook
---
kind: channel
name: sms
type: twilio
account_sid: AC00000000000000000000000000000000
auth_token: {env: TWILIO_TOKEN}
from: "+15005550006"
base_url: TWILIO_URL
---
kind: journey
name: follow-up
state: live
entry: {type: event, event: reviewed}
steps:
  - {id: judge, type: agent, agent: triage, input: {text: "{{ context.text }}"}, save_as: verdict}
  - {id: text, type: message, channel: sms, body: "We hear that it was {{ context.verdict.sentiment }}."}
  - {id: sorry, type: message, channel: hook, body: "Sorry, {{${first_name} | default: 'friend'}}."}
"#;

/// Its agent fails on a review that says `garbled`.
fn workspace<'a>(scratch: &'a Scratch, hook: &PageServer, twilio: &FakeTwilio) -> Workspace<'a> {
    let workspace = Workspace::empty(scratch, |call| {
        if call.input.contains("garbled") {
            Play::refusal()
        } else {
            Play::json(json!({"sentiment": "negative"}))
        }
    });
    workspace.provider("");
    workspace
        .write("all.yaml", DEFINITIONS.replace("HOOK_URL", &hook.url()).replace("TWILIO_URL", &twilio.url()));
    let applied =
        workspace.command(&["apply", "all.yaml"]).env("TWILIO_TOKEN", FakeTwilio::TOKEN).output().unwrap();
    assert!(applied.status.success(), "{applied:?}");
    workspace
}

fn phone(n: usize) -> String {
    format!("+120255501{n:02}")
}

fn opt_in(server: &Served, people: usize) {
    let person = |n| json!({"external_id": format!("u{n}"), "phone": phone(n), "sms_subscribe": "opted_in"});
    server.track(json!({"attributes": Vec::from_iter((0..people).map(person))}));
}

fn review(n: usize, text: &str) -> Value {
    json!({"external_id": format!("u{n}"), "name": "reviewed", "properties": {"text": text}})
}

fn post_as_twilio(server: &Served, url: &str, fields: &[(&str, &str)]) {
    let (signature, body) = FakeTwilio::webhook(url, fields);
    let url = format!("{}{}", server.url, &url[url.find("/channels/").unwrap()..]);
    let request = server.client.post(url).header("x-twilio-signature", signature).body(body);
    assert_eq!(server.runtime.block_on(async { request.send().await }).unwrap().status(), 200);
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "it never came to that");
        sleep(Duration::from_millis(5));
    }
}

on_both_databases! {
    fn a_journey_sends_a_text_and_a_webhook_and_hears_back_from_twilio(scratch: &Scratch) {
        let (hook, twilio) = (PageServer::start(|_| (200, String::new())), FakeTwilio::start(|_| None));
        let workspace = workspace(scratch, &hook, &twilio);
        let server = workspace.serve(&workspace.key(), &["--allow-host", &hook.address(), "--public-url", "https://errand.example"]);
        opt_in(&server, 3);
        post_as_twilio(&server, "https://errand.example/channels/sms", &[("MessageSid", "SM1"), ("From", &phone(1)), ("Body", "stopall")]);
        let events = [review(0, "It broke."), review(1, "It broke."), review(2, "garbled")];
        server.track(json!({"attributes": [{"external_id": "u0", "first_name": "O'Neil & Co"}], "events": events}));
        wait_until(|| hook.requests().len() == 3);

        let hooks = hook.requests().into_iter().map(|request| serde_json::from_str::<Value>(&request.body).unwrap());
        let said: BTreeSet<_> = hooks.map(|json| format!("{} {}", json["external_id"], json["body"])).collect();
        assert_eq!(Vec::from_iter(said), [r#""u0" "Sorry, O'Neil & Co.""#, r#""u1" "Sorry, friend.""#, r#""u2" "Sorry, friend.""#]);
        let [text] = &twilio.messages()[..] else { panic!("{:?}", twilio.messages()) };
        assert_eq!([&text["To"], &text["Body"]], [&phone(0), "We hear that it was negative."]);
        assert!(text["StatusCallback"].starts_with("https://errand.example/channels/sms"));
        post_as_twilio(&server, &text["StatusCallback"], &[("MessageSid", "SM2"), ("MessageStatus", "delivered")]);

        let texts = |to| workspace.errand(&["deliveries", "list", "--channel", "sms", "--to", to]);
        texts("u0").prints("delivered  We hear that it was negative.");
        texts("u1").prints("skipped  unsubscribed from SMS");
        texts("u2").prints("skipped  it prints context.verdict.sentiment");
        assert_eq!(workspace.errand(&["deliveries", "list", "--json"]).lines().len(), 6);
        assert_eq!(workspace.errand(&["deliveries", "list", "--json", "--limit", "2"]).lines().len(), 2);
        workspace.errand(&["deliveries", "list", "--state", "lost"]).exits(2).says("`unknown`");
    }

    fn after_a_kill_nobody_gets_a_text_twice_unless_someone_asks(scratch: &Scratch) {
        const PEOPLE: usize = 60;
        let hook = PageServer::start(|_| (200, String::new()));
        let twilio = FakeTwilio::slow(Duration::from_millis(700), |_| None);
        let workspace = workspace(scratch, &hook, &twilio);
        let key = workspace.key();
        let serve = || workspace.serve(&key, &["--allow-host", &hook.address()]);
        let server = serve();
        opt_in(&server, PEOPLE);
        server.track(json!({"events": Vec::from_iter((0..PEOPLE).map(|n| review(n, "It broke.")))}));
        wait_until(|| twilio.messages().len() >= 2);
        drop(server);

        let server = serve();
        wait_until(|| hook.requests().len() == PEOPLE);
        let texts = |state| workspace.errand(&["deliveries", "list", "--json", "--channel", "sms", "--state", state]).lines();
        let (unknown, before) = (texts("unknown"), twilio.messages());
        assert!((2..=32).contains(&unknown.len()), "{}", unknown.len());
        assert_eq!(unknown.len() + texts("sent").len(), PEOPLE);
        assert_eq!(before.iter().map(|text| &text["To"]).collect::<BTreeSet<_>>().len(), before.len());

        let id = |n: usize| unknown[n]["id"].as_str().unwrap();
        workspace.errand(&["deliveries", "dismiss", id(0)]).exits(0);
        workspace.errand(&["deliveries", "retry", id(0)]).exits(1).says("this one is dismissed");
        workspace.errand(&["deliveries", "retry", id(1)]).exits(0);
        wait_until(|| server.get(&format!("/deliveries/{}", id(1)))["state"] == "sent");
        let [again] = &twilio.messages()[before.len()..] else { panic!("{:?}", twilio.messages()) };
        let shown = workspace.errand(&["deliveries", "show", id(1)]).json();
        assert_eq!([&shown["address"], &shown["content"]["body"]], [&again["To"], &again["Body"]]);
    }
}
