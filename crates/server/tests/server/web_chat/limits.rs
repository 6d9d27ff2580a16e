//! What one visitor, and one address, can spend. These limits run on the real clock, so only floors are exact.

use errand_testkit::on_both_databases;

use super::*;

async fn limited_to(scratch: &Scratch, per_minute: u32) -> Shop {
    let mut options = Options::default();
    options.guard.chat_rate_limit = per_minute.try_into().unwrap();
    options.guard.trusted_proxies = vec!["127.0.0.1".parse().unwrap()];
    Shop::open_with(scratch, options, || Play::text("At your service.")).await
}

/// How many requests succeed before the first 429, and what that says.
async fn until_limited(request: impl AsyncFn() -> Answer) -> (usize, String) {
    for passed in 0..200 {
        let answer = request().await;
        if answer.status >= 300 {
            assert!(answer.headers.contains_key("retry-after"), "{}", answer.text());
            assert_eq!(answer.headers["access-control-allow-origin"], ORIGIN);
            return (passed, answer.refused(429).into());
        }
    }
    panic!("never limited");
}

on_both_databases! {
    async fn a_hasty_writer_is_stopped_before_their_office_is(scratch: &Scratch) {
        let shop = limited_to(scratch, 30).await;
        let (hasty, colleague) = (shop.stranger().await, shop.stranger().await);
        let (passed, why) = until_limited(async || shop.say(&hasty, "Hello").await).await;
        assert!(passed >= 3 && why.contains("too fast"), "{passed} {why}");
        assert_eq!(shop.written(&hasty).await.len(), passed);
        shop.say(&colleague, "Hello").await.ok();

        let anew = async || shop.say(&shop.customer("ada", ADAS_TOKEN).await, "Hello").await;
        assert!(until_limited(anew).await.1.contains("too fast"));
    }

    async fn an_address_gets_only_so_many_sessions_messages_and_codes(scratch: &Scratch) {
        let shop = limited_to(scratch, 5).await;
        let (passed, why) = until_limited(async || shop.knock(json!({})).await).await;
        assert!(passed >= 5 && why.contains("new sessions"), "{passed} {why}");

        let elsewhere = || format!("2001:db8:{:x}:{:x}::1", fastrand::u16(..), fastrand::u16(..));
        let with_new_sessions = async || {
            let knock = shop.request(Method::POST, "site/sessions").header("x-forwarded-for", elsewhere());
            shop.say(&session_of(send(knock.json(&json!({}))).await), "Hello").await
        };
        let (passed, why) = until_limited(with_new_sessions).await;
        assert!(passed >= 5 && why.contains("too many messages"), "{passed} {why}");

        let ask = async || {
            let address = format!("{}@example.com", fastrand::u64(..));
            send(shop.request(Method::POST, "site/codes").json(&json!({"address": address}))).await
        };
        assert_eq!(until_limited(ask).await.0, 1);
    }

    async fn an_address_holds_only_so_many_streams(scratch: &Scratch) {
        let shop = limited_to(scratch, 2).await;
        let (session, other) = (shop.customer("ada", ADAS_TOKEN).await, shop.customer("ada", ADAS_TOKEN).await);
        let mut streams = Vec::new();
        for _ in 0..20 {
            streams.push(shop.follow(&session, "").await);
        }
        assert!(send(shop.within(&session, Method::GET, "site/events")).await.refused(429).contains("are open"));

        // A stream that ends gives its place back before its client sees the end.
        shop.api.app.engine.visitors.end(&session).await.unwrap();
        shop.say(&other, "Hello").await.ok();
        let mut last = streams.pop().unwrap();
        while last.next().await.is_some() {}
        assert!(shop.holds(&other).await);
    }
}
