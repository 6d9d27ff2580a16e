//! SMS, RCS and WhatsApp, against a stand-in for Twilio.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use errand_testkit::{FakeTwilio, data, on_both_databases};
use futures_util::future::join_all;

use super::{webhook::cut_off, *};
use crate::harness::{Answer, send};

const PUBLIC: &str = "https://errand.example";
const ADA: &str = "+12025550101";

fn channel(name: &str, base_url: &str, more: &str) -> String {
    let (account, token) = (FakeTwilio::ACCOUNT, FakeTwilio::TOKEN);
    format!(
        "{{kind: channel, name: {name}, type: twilio, account_sid: {account}, auth_token: {token}, base_url: '{base_url}', {more}}}"
    )
}

/// With Ada, who has opted in.
async fn open(scratch: &Scratch, base_url: &str) -> (Office, ProfileId) {
    let options = Options { public_url: Some(PUBLIC.parse().unwrap()), ..Options::default() };
    let yaml = channel("out", base_url, "from: '+15005550006', help: 'Sample Shop <help> & more'");
    let office = Office::open_with(scratch, &yaml, options, Vec::new()).await;
    let attributes = json!({"phone": ADA, "sms_subscribe": "opted_in", "whatsapp_subscribe": "opted_in", "first_name": "<b>O'Neil & Co</b>"});
    let ada = office.person("ada", attributes).await;
    (office, ada)
}

impl Office {
    /// Posts to this server what Twilio would post to the public `url`.
    async fn hear(&self, url: &str, fields: &[(&str, &str)]) -> Answer {
        let (signature, body) = FakeTwilio::webhook(url, fields);
        let path = &url[url.find("/channels/").unwrap()..];
        send(
            self.api
                .client
                .post(format!("{}{path}", self.api.url))
                .header("x-twilio-signature", signature)
                .body(body),
        )
        .await
    }

    async fn report(&self, url: &str, status: &str, code: &str) -> Value {
        let sid = format!("SM{:032x}", 1);
        self.hear(url, &[("MessageSid", &sid), ("MessageStatus", status), ("ErrorCode", code)]).await.ok();
        self.latest().await
    }

    /// Returns the TwiML.
    async fn text(&self, sid: &str, from: &str, body: &str) -> String {
        let fields = [("MessageSid", sid), ("From", from), ("To", "+15005550006"), ("Body", body)];
        let answer = self.hear(&format!("{PUBLIC}/channels/out"), &fields).await;
        assert_eq!((answer.status, answer.headers["content-type"].to_str().unwrap()), (200, "text/xml"));
        answer.text()
    }
}

on_both_databases! {
    async fn each_network_is_asked_as_twilios_specification_says(scratch: &Scratch) {
        let twilio = FakeTwilio::start(|_| None);
        let (office, ada) = open(scratch, &twilio.url()).await;
        let (service, template) = (format!("MG{:032}", 0), format!("HX{:032}", 0));
        for (name, from) in [("rcs", "rcs:shop"), ("whatsapp", "whatsapp:+15005550006"), ("service", &service)] {
            office.api.apply(&channel(name, &twilio.url(), &format!("from: '{from}'"))).await;
        }
        for channel in ["out", "rcs", "service"] {
            assert_eq!(office.send(channel, ada, json!({"channel": channel, "body": "Hi {{${first_name}}} é+%"})).await, SENT);
        }
        let variables = json!({"1": "\"{{${first_name}}}\""});
        let templated = json!({"channel": "whatsapp", "body": "Hi", "content_sid": template, "content_variables": variables});
        assert_eq!(office.send("whatsapp", ada, templated).await, SENT);

        let (sent, body) = (twilio.messages(), "Hi <b>O'Neil & Co</b> é+%");
        let fields = |n: usize, names: [&str; 3]| names.map(|name| sent[n][name].as_str());
        assert_eq!(fields(0, ["To", "From", "Body"]), [ADA, "+15005550006", body]);
        assert_eq!(fields(1, ["To", "From", "Body"]), ["rcs:+12025550101", "rcs:shop", body]);
        assert_eq!(fields(2, ["To", "MessagingServiceSid", "Body"]), [ADA, &service, body]);
        assert_eq!(fields(3, ["To", "From", "ContentSid"]), ["whatsapp:+12025550101", "whatsapp:+15005550006", &template]);
        assert_eq!(sent[3]["ContentVariables"], r#"{"1":"\"<b>O'Neil & Co</b>\""}"#);
        assert!(sent[1]["StatusCallback"].starts_with("https://errand.example/channels/rcs?"));

        let Some(file) = data::outside("api-specs/twilio.json") else { return };
        let document: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let operation = &document["paths"]["/2010-04-01/Accounts/{AccountSid}/Messages.json"]["post"];
        let mut schema = operation["requestBody"]["content"]["application/x-www-form-urlencoded"]["schema"].clone();
        schema["properties"].as_object_mut().unwrap().retain(|_, field| field["$ref"].is_null());
        schema["additionalProperties"] = false.into();
        for form in sent {
            jsonschema::validate(&schema, &json!(form)).unwrap();
        }
    }

    async fn reports_only_move_a_delivery_forward_and_must_be_signed(scratch: &Scratch) {
        let twilio = FakeTwilio::start(|_| None);
        let (office, ada) = open(scratch, &twilio.url()).await;
        assert_eq!(office.send("1", ada, hello()).await, SENT);
        let callback = twilio.messages()[0]["StatusCallback"].clone();
        let elsewhere = callback.replace(PUBLIC, "https://other.example");
        let forged = office.hear(&elsewhere, &[("MessageSid", "SM1"), ("MessageStatus", "read")]).await;
        assert!(forged.refused(403).contains("--public-url"));
        send(office.api.client.post(format!("{}/channels/out", office.api.url)).body("Body=STOP")).await.refused(403);
        office.hear(&format!("{PUBLIC}/channels/none"), &[]).await.refused(404);

        for (status, state) in [("sent", "sent"), ("delivered", "delivered"), ("delivered", "delivered"), ("queued", "delivered"), ("failed", "delivered")] {
            assert_eq!(office.report(&callback, status, "").await["state"], state, "{status}");
        }
        // A callback that is set in Twilio has only the message's SID.
        assert_eq!(office.report(&format!("{PUBLIC}/channels/out"), "read", "").await["state"], "read");
        assert_eq!([office.events(ada, "message_sent").await, office.events(ada, "message_delivered").await], [1, 1]);

        office.send("2", ada, hello()).await;
        let late = office.report(&twilio.messages()[1]["StatusCallback"], "undelivered", "63016").await;
        assert_eq!(late["state"], "failed");
        assert!(late["reason"].as_str().unwrap().contains("only a template"));
        assert!(office.list("/suppressions").await.is_empty());
    }

    async fn a_rejected_number_is_suppressed_for_everyone_until_it_is_lifted(scratch: &Scratch) {
        let twilio = FakeTwilio::start(|form| (form["Body"] == "First.").then_some((400, 21614)));
        let (office, ada) = open(scratch, &twilio.url()).await;
        assert_ended(office.send("1", ada, json!({"body": "First."})).await, State::Failed, "error 21614");
        assert_ended(office.send("2", ada, hello()).await, State::Skipped, "suppressed");
        let found = office.list("/suppressions?address=%2B1%20(202)%20555-0101").await;
        assert_eq!([&found[0]["address"], &found[0]["cause"], &found[0]["medium"]], [ADA, "rejected", "sms"]);
        assert!(office.list("/suppressions?address=other@example.com").await.is_empty());

        office.api.app.engine.people.erase(&[ada]).await.unwrap();
        let kept = office.list("/suppressions").await.remove(0);
        assert_eq!([&kept["address"], &kept["profile"], &kept["delivery"]], [&Value::Null; 3]);
        let bob = office.person("bob", json!({"phone": ADA, "sms_subscribe": "opted_in"})).await;
        assert_ended(office.send("3", bob, hello()).await, State::Skipped, "suppressed");
        assert_eq!(twilio.messages().len(), 1);

        office.api.delete(&format!("/suppressions/{}", kept["id"].as_str().unwrap())).await.ok();
        assert_eq!(office.send("4", bob, hello()).await, SENT);
        office.report(&twilio.messages()[1]["StatusCallback"], "undelivered", "30006").await;
        assert_ended(office.send("5", bob, hello()).await, State::Skipped, "suppressed");
    }

    async fn stop_start_and_help_work_in_any_spelling(scratch: &Scratch) {
        let twilio = FakeTwilio::start(|form| (form["Body"] == "Blocked.").then_some((400, 21610)));
        let (office, ada) = open(scratch, &twilio.url()).await;
        for (stop, start) in [("stopall", "START"), (" Stop. ", "unstop"), ("opt out", "Yes"), ("CANCEL", "start!")] {
            assert_eq!(office.text(stop, ADA, stop).await, "<Response/>");
            assert_ended(office.send(stop, ada, hello()).await, State::Skipped, "unsubscribed from SMS");
            office.text(start, ADA, start).await;
            assert_eq!(office.send(start, ada, hello()).await, SENT);
        }
        // Twilio sends an old STOP again.
        office.text("stopall", ADA, "stopall").await;
        office.text("a", ADA, "Don't stop sending these").await;
        assert_eq!(office.send("still", ada, hello()).await, SENT);
        let help = "<Response><Message>Sample Shop &lt;help&gt; &amp; more</Message></Response>";
        let mut answers = join_all([office.text("b", ADA, "help"), office.text("b", ADA, "help")]).await;
        answers.sort();
        assert_eq!(answers, ["<Response/>", help]);
        assert_eq!(office.events(ada, "message_received").await, 6, "all but the STOPs");

        // A YES is no opt-in, and a STOP from a stranger binds whoever gets the number.
        let bob = office.person("bob", json!({"phone": "+12025550102"})).await;
        office.text("c", "+12025550102", "yes").await;
        assert_ended(office.send("bob", bob, hello()).await, State::Skipped, "no recorded opt-in");
        office.text("d", "+12025550103", "STOP").await;
        let cy = office.person("cy", json!({"phone": "+12025550103", "sms_subscribe": "opted_in"})).await;
        assert_ended(office.send("cy", cy, hello()).await, State::Skipped, "replied STOP");

        assert_ended(office.send("blocked", ada, json!({"body": "Blocked."})).await, State::Failed, "21610");
        assert_ended(office.send("after", ada, hello()).await, State::Skipped, "unsubscribed from SMS");
        let page = office.api.get("/suppressions?limit=1").await.ok();
        let rest = office.list(&format!("/suppressions?cursor={}", page["next_cursor"].as_str().unwrap())).await;
        assert!(rest.len() == 1 && rest[0]["id"] != page["items"][0]["id"]);
    }

    async fn whatsapp_is_sent_free_text_only_within_a_day_of_their_last_message(scratch: &Scratch) {
        let twilio = FakeTwilio::start(|_| None);
        let (office, ada) = open(scratch, &twilio.url()).await;
        office.api.apply(&channel("out", &twilio.url(), "from: 'whatsapp:+15005550006'")).await;
        office.text("a", ADA, "By SMS").await;
        assert_ended(office.send("1", ada, hello()).await, State::Failed, "only a template");
        office.text("b", &format!("whatsapp:{ADA}"), "Where is my tent?").await;
        office.set_clock(time("2027-01-06T11:59Z"));
        assert_eq!(office.send("2", ada, hello()).await, SENT);
        office.set_clock(time("2027-01-06T13:00Z"));
        assert_ended(office.send("3", ada, hello()).await, State::Failed, "only a template");
        assert_eq!(office.send("4", ada, json!({"body": "Hi", "content_sid": format!("HX{:032}", 0)})).await, SENT);
        assert_eq!(twilio.messages().len(), 2);
    }

    async fn a_text_that_is_cut_off_is_unknown_and_never_repeated_unasked(scratch: &Scratch) {
        let twilio = FakeTwilio::slow(Duration::from_millis(500), |_| None);
        let (office, ada) = open(scratch, &twilio.url()).await;
        let mut paths = Vec::new();
        for (n, key) in ["retried", "dismissed"].into_iter().enumerate() {
            cut_off(office.send(key, ada, hello()), || twilio.messages().len() > n).await;
            for _ in 0..2 {
                assert_ended(office.send(key, ada, hello()).await, State::Unknown, "stopped while it was being sent");
            }
            paths.push(format!("/deliveries/{}", office.latest().await["id"].as_str().unwrap()));
        }
        assert_eq!((twilio.messages().len(), office.list("/deliveries?state=unknown").await.len()), (2, 2));

        assert_eq!(office.api.post(&format!("{}/dismiss", paths[1]), json!({})).await.ok()["state"], "dismissed");
        let retry = format!("{}/retry", paths[0]);
        let twice = join_all([office.api.post(&retry, json!({})), office.api.post(&retry, json!({}))]).await;
        assert_eq!(twice.iter().filter(|answer| answer.status == 202).count(), 1);
        assert_eq!(office.api.until(&paths[0], |it| it["state"] == "sent").await["attempts"], 2);
        assert_eq!((twilio.messages().len(), office.list("/deliveries?state=unknown").await.len()), (3, 0));
    }

    async fn a_report_settles_an_unknown_text_and_a_bad_token_is_waited_out(scratch: &Scratch) {
        let failed_once = AtomicBool::new(false);
        let twilio = FakeTwilio::start(move |_| (!failed_once.swap(true, Relaxed)).then_some((500, 20500)));
        let (office, ada) = open(scratch, &twilio.url()).await;
        assert_ended(office.send("1", ada, hello()).await, State::Unknown, "answered 500");
        assert_eq!(office.report(&twilio.messages()[0]["StatusCallback"], "delivered", "").await["state"], "delivered");

        let yaml = channel("out", &twilio.url(), "from: '+15005550006'");
        office.api.apply(&yaml.replace(FakeTwilio::TOKEN, "stale")).await;
        office.set_clock(later(office.send("2", ada, hello()).await));
        let test = office.api.post("/channels/out/test", json!({"address": "+1 202 555 0109"})).await.ok();
        assert!(test["reason"].as_str().unwrap().contains("401"));
        office.api.apply(&yaml).await;
        assert_eq!(office.send("2", ada, hello()).await, SENT);
    }
}
