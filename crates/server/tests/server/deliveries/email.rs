//! Email, at a real SMTP server, and the links in it.

use errand_testkit::{Mailpit, on_both_databases};
use reqwest::{Client, Method, redirect::Policy};

use super::*;
use crate::harness::send;

const NAME: &str = "<b>O'Neil & Co</b> Zoë";

pub(super) fn channel(mailpit: &Mailpit, more: &str) -> String {
    let port = mailpit.smtp_port;
    format!(
        "{{kind: channel, name: out, type: smtp, host: 127.0.0.1, port: {port}, from: 'Sample Shop <hello@shop.example>', {more}}}"
    )
}

pub(super) fn client() -> Client {
    Client::builder().no_proxy().redirect(Policy::none()).build().unwrap()
}

pub(super) async fn ask(mailpit: &Mailpit, path: &str) -> Value {
    client().get(format!("{}{path}", mailpit.api)).send().await.unwrap().json().await.unwrap()
}

fn mail() -> Value {
    json!({"subject": "News", "body": "Hello."})
}

pub(super) fn hrefs(html: &str) -> Vec<&str> {
    html.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

on_both_databases! {
    async fn an_email_arrives_with_both_parts_and_its_values_as_text(scratch: &Scratch) {
        let Some(mailpit) = Mailpit::start(&["--smtp-auth-accept-any", "--smtp-auth-allow-insecure"]).unwrap() else { return };
        let more = "security: none, username: shop, password: sample, reply_to: care@shop.example";
        let office = Office::open(scratch, &channel(&mailpit, more)).await;
        let attributes = json!({"email": "ada@example.com", "first_name": NAME, "note": "x\r\nBcc: eve@example.com"});
        let ada = office.person("ada", attributes).await;
        let message = json!({
            "subject": "For {{${first_name}}} {{custom_attribute.${note}}}",
            "body": "Hi {{${first_name}}},\n\n.\n\nIt shipped.\nEnjoy it.",
        });
        assert_eq!(office.send("1", ada, message).await, SENT);

        let (got, delivery) = (ask(&mailpit, "/message/latest").await, office.latest().await);
        let subject = got["Subject"].as_str().unwrap();
        assert!(subject.starts_with(&format!("For {NAME} x ")) && subject.ends_with("Bcc: eve@example.com"), "{subject}");
        assert_eq!((&got["To"][0]["Address"], &got["Bcc"]), (&json!("ada@example.com"), &json!([])));
        assert_eq!([&got["From"]["Name"], &got["ReplyTo"][0]["Address"], &got["Username"]], ["Sample Shop", "care@shop.example", "shop"]);
        assert_eq!(got["MessageID"], format!("{}@shop.example", delivery["id"].as_str().unwrap()));
        let (html, text) = (got["HTML"].as_str().unwrap(), got["Text"].as_str().unwrap().replace('\r', ""));
        assert!(html.contains("<p>Hi &lt;b&gt;O&#39;Neil &amp; Co&lt;/b&gt; Zoë,</p>"), "{html}");
        assert!(html.contains("<p>It shipped.<br>Enjoy it.</p>"), "{html}");
        assert_eq!(text.trim(), format!("Hi {NAME},\n\n.\n\nIt shipped.\nEnjoy it.\n\nUnsubscribe: {}", hrefs(html)[0]));

        let laid_out = json!({"subject": "Hi", "body": "<html><body><h1>For {{${first_name}}}</h1><p>Soon.</p></body></html>"});
        assert_eq!(office.send("2", ada, laid_out).await, SENT);
        let text = office.latest().await["content"]["body"].as_str().unwrap().to_owned();
        assert!(text.starts_with(&format!("For {NAME}\n\nSoon.\n\nUnsubscribe: ")), "{text}");
    }

    async fn one_click_unsubscribes_and_opening_the_link_does_not(scratch: &Scratch) {
        let Some(mailpit) = Mailpit::start(&[]).unwrap() else { return };
        let office = Office::open(scratch, &channel(&mailpit, "security: none")).await;
        let ada = office.person("ada", json!({"email": "ada@example.com"})).await;
        office.send("1", ada, mail()).await;
        let headers = ask(&mailpit, "/message/latest/headers").await;
        assert_eq!(headers["List-Unsubscribe-Post"], json!(["List-Unsubscribe=One-Click"]));
        let link = headers["List-Unsubscribe"][0].as_str().unwrap().trim_matches(['<', '>']);
        assert!(link.starts_with(&format!("{}/unsubscribe/", office.api.url)), "{link}");

        // Neither the log nor the delivery's id gives the link away.
        let (delivery, token) = (office.latest().await, link.rsplit('/').next().unwrap());
        assert!(!delivery.to_string().contains(token));
        let id = delivery["id"].as_str().unwrap();
        for wrong in [id, &id.repeat(2), "preview", "é"] {
            assert_eq!(send(client().post(link.replace(token, wrong))).await.status, 404, "{wrong}");
        }
        assert!(send(client().get(link)).await.text().contains("<form method=\"post\">"));
        assert_eq!(office.send("2", ada, mail()).await, SENT);

        for _ in 0..2 {
            let answer = send(client().post(link).body("List-Unsubscribe=One-Click")).await;
            assert!(answer.status == 200 && answer.text().contains("You are unsubscribed"));
        }
        assert_ended(office.send("3", ada, mail()).await, State::Skipped, "unsubscribed from email");
        assert_eq!(office.events(ada, "unsubscribed").await, 1);
        assert_eq!(ask(&mailpit, "/messages").await["total"], 2);
    }

    async fn a_tracked_link_leads_where_its_author_said_and_counts_once(scratch: &Scratch) {
        let Some(mailpit) = Mailpit::start(&[]).unwrap() else { return };
        let office = Office::open(scratch, &channel(&mailpit, "security: none")).await;
        let ada = office.person("ada", json!({"email": "ada@example.com", "first_name": "A&B"})).await;
        let body = "<p><a href=\"https://shop.example/é?a=1&amp;n={{${first_name}}}\">Shop</a> \
                    <a href=\"mailto:care@shop.example\">Write</a> <a href=\"{{ unsubscribe_url }}\">Leave</a></p>";
        office.send("1", ada, json!({"subject": "Hi", "body": body})).await;
        let got = ask(&mailpit, "/message/latest").await;
        let [tracked, mailto, leave] = hrefs(got["HTML"].as_str().unwrap())[..] else { panic!("{got}") };
        assert!(tracked.starts_with(&office.api.url) && mailto.starts_with("mailto:") && leave.contains("/unsubscribe/"));

        for (method, clicks) in [(Method::HEAD, 0), (Method::GET, 1), (Method::GET, 1)] {
            let answer = send(client().request(method, tracked)).await;
            assert_eq!(answer.status, 302);
            assert_eq!(answer.headers["location"], "https://shop.example/%C3%A9?a=1&n=A%26B");
            assert_eq!(office.events(ada, "message_clicked").await, clicks);
        }
        assert_eq!(office.latest().await["is_clicked"], true);
        for wrong in [format!("{tracked}99"), format!("{}/0", leave.replace("/unsubscribe/", "/click/"))] {
            assert_eq!(send(client().get(wrong)).await.status, 404);
        }

        // The email outlives our copy of it, and so do its links.
        office.api.apply("{kind: workspace, name: default, retention_days: {messages: 1}}").await;
        office.set_clock(super::time("2027-02-01T12:00Z"));
        errand_privacy::retention::apply(office.api.app.db()).await.unwrap();
        assert_eq!(office.latest().await["content"], Value::Null);
        assert_eq!([send(client().get(tracked)).await.status, send(client().get(leave)).await.status], [302, 200]);

        office.api.apply(&channel(&mailpit, "security: none, track_clicks: false")).await;
        office.send("2", ada, json!({"subject": "Hi", "body": body})).await;
        assert!(hrefs(ask(&mailpit, "/message/latest").await["HTML"].as_str().unwrap())[0].starts_with("https://shop.example/"));
    }

    async fn only_a_refused_mailbox_is_suppressed_and_a_passing_fault_is_waited_out(scratch: &Scratch) {
        let Some(mailpit) = Mailpit::start(&["--enable-chaos", "--smtp-allowed-recipients", "^ada@"]).unwrap() else { return };
        let office = Office::open(scratch, &channel(&mailpit, "")).await;
        let ada = office.person("ada", json!({"email": "ada@example.com"})).await;
        let bob = office.person("bob", json!({"email": "bob@example.com"})).await;
        let refuse = async |stage: &str, code: u16, percent: u8| {
            let trigger = json!({stage: {"ErrorCode": code, "Probability": percent}});
            client().put(format!("{}/chaos", mailpit.api)).json(&trigger).send().await.unwrap().error_for_status().unwrap();
        };

        // Nothing goes in the clear unless the channel says so.
        office.set_clock(later(office.send("1", ada, mail()).await));
        assert!(office.latest().await["reason"].as_str().unwrap().contains("STARTTLS"));
        office.api.apply(&channel(&mailpit, "security: none")).await;
        for (stage, code) in [("Recipient", 451), ("Sender", 550)] {
            refuse(stage, code, 100).await;
            office.set_clock(later(office.send("1", ada, mail()).await));
        }
        refuse("Recipient", 530, 100).await;
        assert_ended(office.send("2", ada, mail()).await, State::Failed, "530");
        refuse("Recipient", 451, 0).await;
        assert_eq!(office.send("1", ada, mail()).await, SENT);

        assert_ended(office.send("3", bob, mail()).await, State::Failed, "550");
        assert_ended(office.send("4", bob, mail()).await, State::Skipped, "suppressed");
        let suppressed = office.list("/suppressions").await;
        assert_eq!(suppressed.iter().map(|it| &it["address"]).collect::<Vec<_>>(), ["bob@example.com"]);
        let nobody = office.person("cy", json!({})).await;
        assert_ended(office.send("5", nobody, mail()).await, State::Skipped, "no email address");
        assert_eq!(ask(&mailpit, "/messages").await["total"], 1);
    }
}
