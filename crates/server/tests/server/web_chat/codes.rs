//! Signing in by a one-time code.

use errand_testkit::{Mailpit, on_both_databases};

use super::*;

struct Code {
    challenge: Value,
    digits: String,
}

impl Shop {
    async fn ask(&self, address: &str) -> Answer {
        send(self.request(Method::POST, "site/codes").json(&json!({"address": address}))).await
    }

    /// Asks for one, and reads it in the sandbox.
    async fn code(&self, address: &str) -> Code {
        let count = |list: &Value| list["items"].as_array().unwrap().len();
        let before = count(&self.api.get("/deliveries").await.ok());
        let challenge = self.ask(address).await.ok()["challenge"].clone();
        let list = self.api.until("/deliveries", |list| count(list) > before).await;
        let sent =
            self.api.get(&format!("/deliveries/{}", list["items"][0]["id"].as_str().unwrap())).await.ok();
        Code { challenge, digits: sent["content"]["body"].as_str().unwrap()[..6].into() }
    }

    async fn enter(&self, challenge: &Value, digits: &str) -> Answer {
        self.knock(json!({"challenge": challenge, "code": digits})).await
    }
}

on_both_databases! {
    async fn a_code_works_once_for_ten_minutes_and_only_with_its_challenge(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let (adas, bobs) = (shop.code(" ADA@example.com ").await, shop.code("bob@example.com").await);
        shop.enter(&json!("made-up"), &adas.digits).await.refused(401);
        let stored: Vec<(String, String, String)> =
            sqlx::query_as("SELECT hash, warrant, code FROM web_codes").fetch_all(shop.api.app.db().reader()).await.unwrap();
        for (hash, warrant, code) in stored {
            assert!(adas.challenge != hash && code != adas.digits && !warrant.contains('@'));
        }

        shop.pass(9);
        let spaced = format!("{} {}", &adas.digits[..3], &adas.digits[3..]);
        let admission = shop.enter(&adas.challenge, &spaced).await.ok();
        assert_eq!(admission["name"], "Ada");
        shop.enter(&adas.challenge, &adas.digits).await.refused(401);
        shop.pass(1);
        shop.enter(&bobs.challenge, &bobs.digits).await.refused(401);

        let session = admission["session"].as_str().unwrap();
        assert!(shop.holds(session).await);
        shop.pass(12 * 60);
        assert!(!shop.holds(session).await);
    }

    async fn a_known_address_and_an_unknown_one_meet_the_same_answers_and_limits(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let unknown = shop.ask("nobody@example.com").await.ok()["challenge"].clone();
        let known = shop.code("ada@example.com").await;
        assert_eq!(unknown.to_string().len(), known.challenge.to_string().len());
        let mut seen = Vec::new();
        for (address, challenge) in [("nobody@example.com", &unknown), ("Ada@example.com", &known.challenge)] {
            let mut answers = Vec::new();
            for _ in 0..5 {
                answers.push(shop.enter(challenge, "wrong").await.refused(401).to_owned());
            }
            answers.push(shop.enter(challenge, &known.digits).await.refused(429).into());
            shop.ask(address).await.ok();
            shop.ask(address).await.ok();
            answers.push(shop.ask(address).await.refused(429).into());
            seen.push(answers);
        }
        assert_eq!(seen[0], seen[1]);

        for _ in 3..10 {
            shop.pass(15);
            shop.ask("nobody@example.com").await.ok();
        }
        shop.pass(15);
        shop.ask("nobody@example.com").await.refused(429);
        assert!(shop.ask("ada").await.refused(422).contains("not an email address"));
    }

    async fn guesses_that_come_at_once_get_no_more_tries(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let code = shop.code("ada@example.com").await;
        let guesses = futures_util::future::join_all((0..20).map(|_| shop.enter(&code.challenge, "0"))).await;
        assert_eq!(guesses.iter().filter(|answer| answer.status == 401).count(), 5);
    }

    async fn a_code_and_its_session_go_with_the_address_or_the_person(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let (used, waiting) = (shop.code("ada@example.com").await, shop.code("ada@example.com").await);
        let session = session_of(shop.enter(&used.challenge, &used.digits).await);
        set(&shop.api, "ada", json!({"email": "new@example.com"})).await;
        assert!(!shop.holds(&session).await);
        shop.enter(&waiting.challenge, &waiting.digits).await.refused(401);

        let bobs = shop.code("bob@example.com").await;
        assert_eq!(shop.rows("web_codes").await, 1);
        shop.api.app.engine.people.erase(&[shop.bob]).await.unwrap();
        assert_eq!(shop.rows("web_codes").await, 0);
        shop.enter(&bobs.challenge, &bobs.digits).await.refused(401);
    }

    async fn an_address_that_two_customers_share_signs_in_neither(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        set(&shop.api, "twin", json!({"email": "ada@example.com"})).await;
        shop.ask("ada@example.com").await.ok();
        shop.code("bob@example.com").await;
        let sent = shop.api.get("/deliveries").await.ok();
        assert_eq!((shop.rows("web_codes").await, &sent["items"][0]["profile"]), (1, &json!(shop.bob)));
    }

    async fn a_code_arrives_by_real_mail_and_is_kept_in_no_delivery(scratch: &Scratch) {
        let Some(mailpit) = Mailpit::start(&[]).unwrap() else { return };
        let shop = Shop::open(scratch).await;
        let server = format!("host: 127.0.0.1, port: {}, security: none", mailpit.smtp_port);
        shop.api.apply(&format!("{{kind: channel, name: mail, type: smtp, {server}, from: hello@shop.example}}")).await;
        let challenge = shop.ask("bob@example.com").await.ok()["challenge"].clone();

        let arrived = async {
            loop {
                let latest = shop.api.client.get(format!("{}/message/latest", mailpit.api)).send().await.unwrap();
                if latest.status().is_success() {
                    return latest.json::<Value>().await.unwrap();
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        let mail = tokio::time::timeout(Duration::from_secs(60), arrived).await.unwrap();
        assert_eq!(mail["To"][0]["Address"], "bob@example.com");
        shop.enter(&challenge, &mail["Text"].as_str().unwrap()[..6]).await.ok();
        assert_eq!(shop.rows("deliveries").await, 0);
    }

    async fn codes_go_by_text_message_or_not_at_all(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let texts = "{kind: channel, name: texts, type: sandbox, medium: sms}";
        shop.api.apply(&format!("{texts}\n---\n{}", channel("site", "codes_by: texts"))).await;
        assert_eq!(send(shop.request(Method::GET, "site")).await.ok()["codes_to"], "phone");
        let code = shop.code("+1 (500) 555-0001").await;
        let session = session_of(shop.enter(&code.challenge, &code.digits).await);

        shop.api.apply(&channel("site", SECRET)).await;
        assert!(!shop.holds(&session).await);
        assert!(shop.ask("bob@example.com").await.refused(422).contains("codes_by"));
    }
}
