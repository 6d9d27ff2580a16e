//! Chats with customers, across a kill and at the terminal.

use std::{io::Write, process::Stdio, thread::sleep, time::Duration};

use errand_testkit::{FakeTwilio, Latch, Play, database::Scratch, on_both_databases};

use crate::harness::{Ran, Workspace};

fn shop<'a>(scratch: &'a Scratch, twilio: &FakeTwilio, latch: &Latch) -> Workspace<'a> {
    let latch = latch.clone();
    let workspace = Workspace::empty(scratch, move |call| match call.input.as_str() {
        "break" => Play::bad_key(),
        said => Play::text(&format!("Re: {said}\n[[More]]")).behind(&latch),
    });
    workspace.provider("");
    workspace.agent("instructions: Help.");
    let (account, token, url) = (FakeTwilio::ACCOUNT, FakeTwilio::TOKEN, twilio.url());
    let fields =
        format!("account_sid: {account}, auth_token: {token}, from: '+15005550006', base_url: '{url}'");
    workspace.apply(&format!("{{kind: channel, name: sms, type: twilio, agent: a, {fields}}}")).exits(0);
    workspace
}

fn until(holds: impl Fn() -> bool) {
    let holds_soon = |_| {
        sleep(Duration::from_millis(20));
        holds()
    };
    assert!((0..3000).any(holds_soon), "it did not happen within a minute");
}

on_both_databases! {
    fn a_text_that_was_acknowledged_is_answered_once_after_a_kill(scratch: &Scratch) {
        let (twilio, latch) = (FakeTwilio::start(|_| None), Latch::default());
        let workspace = shop(scratch, &twilio, &latch);
        let key = workspace.key();
        for is_first in [true, false] {
            let served = workspace.serve(&key, &[]);
            let url = format!("{}/channels/sms", served.url);
            let (signature, body) = FakeTwilio::webhook(&url, &[("MessageSid", "SM1"), ("From", "+12025550101"), ("Body", "Hello")]);
            let post = served.client.post(url).header("x-twilio-signature", signature).body(body);
            if is_first { latch.shut() } else { latch.open() }
            assert_eq!(served.runtime.block_on(async { post.send().await }).unwrap().status(), 200);
            if is_first {
                until(|| workspace.server.call_count() == 1);
            } else {
                until(|| served.get("/deliveries")["items"][0]["state"] == "sent");
                assert_eq!(served.get("/chats")["items"][0]["turns"], 1);
            }
        }
        assert_eq!((twilio.messages().len(), workspace.server.call_count()), (1, 2));
    }

    fn a_preview_is_held_at_the_terminal(scratch: &Scratch) {
        let twilio = FakeTwilio::start(|_| None);
        let workspace = shop(scratch, &twilio, &Latch::default());
        let chat = |args: &[&str], typed: &str| -> Ran {
            let mut command = workspace.command(&[&["chat"], args].concat());
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
            child.wait_with_output().unwrap().into()
        };
        chat(&["sms"], "Hello\n\n1\n").exits(0).prints("Re: Hello [More]\nRe: More");
        chat(&["sms"], "break\n").exits(3).prints("Sorry").says("provider_auth");
        chat(&["sms", "--user", "nobody"], "").exits(1).says("no profile has");
        chat(&["other"], "").exits(1).says("no agent answers");
        assert!(twilio.messages().is_empty());
    }
}
