//! Who a session stands for, and for how long.

use errand_testkit::on_both_databases;

use super::*;

const DAY: i64 = 24 * 60;

on_both_databases! {
    async fn a_token_lets_in_only_the_customer_whom_it_was_signed_for(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let later = ADAS_TOKEN.replace("1799154000", "1899154000");
        for (external_id, token) in [("bob", ADAS_TOKEN), ("ada", &later), ("ada", ""), ("ada", "1799154000.")] {
            shop.knock(json!({"external_id": external_id, "token": token})).await.refused(401);
        }
        shop.knock(json!({"external_id": "ada"})).await.refused(422);
        let admission = shop.knock(json!({"external_id": "ada", "token": ADAS_TOKEN})).await.ok();
        assert_eq!(admission["name"], "Ada");

        let session = admission["session"].as_str().unwrap();
        shop.say(session, "Hello").await.ok();
        let chat = &shop.api.get("/chats?view=all").await.ok()["items"][0];
        assert_eq!((&chat["profile"], &chat["is_verified"]), (&json!(shop.ada), &json!(true)));
        let (random, _) = session.split_once('.').unwrap();
        for altered in [random, &format!("{random}.{BOBS_TOKEN}"), ADAS_TOKEN, &shop.api.key] {
            assert!(!shop.holds(altered).await, "{altered}");
        }
        send(shop.request(Method::GET, "site/events").bearer_auth(&shop.api.key)).await.refused(401);
        send(shop.api.bare(Method::GET, "/chats").bearer_auth(session)).await.refused(401);
    }

    async fn a_tokens_session_ends_with_the_token_or_the_secret(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let (ada, stranger) = (shop.customer("ada", ADAS_TOKEN).await, shop.stranger().await);
        shop.api.apply(&channel("site", "secret: another-secret-of-quite-some-length")).await;
        assert_eq!([shop.holds(&ada).await, shop.holds(&stranger).await], [false, true]);

        shop.api.apply(&channel("site", SECRET)).await;
        let bob = shop.customer("bob", BOBS_TOKEN).await;
        shop.pass(59);
        assert!(shop.holds(&bob).await);
        shop.pass(1);
        shop.say(&bob, "Hello").await.refused(401);
    }

    async fn a_session_is_for_one_channel_and_a_strangers_lasts_while_they_write(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        shop.api.apply(&channel("other", SECRET)).await;
        let (quiet, writing) = (shop.stranger().await, shop.stranger().await);
        send(shop.within(&quiet, Method::GET, "other/events")).await.refused(401);
        shop.pass(2 * DAY);
        shop.say(&writing, "Still here").await.ok();
        shop.pass(DAY);
        assert_eq!([shop.holds(&quiet).await, shop.holds(&writing).await], [false, true]);
        errand_visitors::tidy(shop.api.app.db()).await.unwrap();
        assert_eq!(shop.rows("web_sessions").await, 1);

        shop.api.apply(&channel("site", &format!("{SECRET}, anonymous: false"))).await;
        assert!(!shop.holds(&writing).await);
        assert!(shop.knock(json!({})).await.refused(401).contains("sign in"));
    }

    async fn a_stream_tells_nothing_more_once_its_session_has_ended(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let (library, home) = (shop.customer("ada", ADAS_TOKEN).await, shop.customer("ada", ADAS_TOKEN).await);
        let mut left_open = shop.follow(&library, "").await;
        left_open.history().await;
        send(shop.within(&library, Method::DELETE, "site/session")).await.ok();
        shop.say(&library, "Hello").await.refused(401);

        shop.say(&home, "Something private").await.ok();
        assert_eq!(left_open.next().await, None);
    }

    async fn signing_in_takes_over_an_anonymous_chat_but_never_another_customers(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let sign_in = async |earlier: &str, external_id, token| {
            let proof = json!({"external_id": external_id, "token": token});
            send(shop.within(earlier, Method::POST, "site/sessions").json(&proof)).await
        };
        let stranger = shop.stranger().await;
        shop.say(&stranger, "Before signing in").await.ok();
        sign_in(&stranger, "bob", ADAS_TOKEN).await.refused(401);
        assert!(shop.holds(&stranger).await);

        let ada = session_of(sign_in(&stranger, "ada", ADAS_TOKEN).await);
        assert_eq!(shop.written(&ada).await, ["Before signing in"]);
        assert!(!shop.holds(&stranger).await);
        for earlier in [&ada, &stranger] {
            assert!(shop.written(&session_of(sign_in(earlier, "bob", BOBS_TOKEN).await)).await.is_empty());
        }
    }

    async fn the_sessions_of_someone_erased_or_merged_away_are_gone(scratch: &Scratch) {
        let shop = Shop::open(scratch).await;
        let people = &shop.api.app.engine.people;
        let (ada, bob) = (shop.customer("ada", ADAS_TOKEN).await, shop.customer("bob", BOBS_TOKEN).await);
        people.merge(shop.bob, shop.ada).await.unwrap();
        assert_eq!([shop.holds(&ada).await, shop.holds(&bob).await], [true, false]);

        people.erase(&[shop.ada]).await.unwrap();
        assert_eq!(shop.rows("web_sessions").await, 0);
        let refusal = shop.knock(json!({"external_id": "ada", "token": ADAS_TOKEN})).await;
        assert!(refusal.refused(401).contains("no profile"));
        assert_eq!(shop.rows("profiles").await, 0);
        set(&shop.api, "ada", json!({})).await;
        assert!(!shop.holds(&ada).await);
    }
}
