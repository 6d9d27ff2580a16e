//! The in-app feed.

use errand_testkit::on_both_databases;
use reqwest::Method;

use super::*;
use crate::harness::send;

const CHANNEL: &str = "{kind: channel, name: out, type: in_app, secret: a-sample-secret-of-some-length}";
/// For `ada`, until 2027-01-05T13:00Z. Made with Python's `hmac`.
const TOKEN: &str = "1799154000.5d09cf09aeafd743312d5324cf2b9c867f475efce1ede521ee937e68d17f57d4";

on_both_databases! {
    async fn a_token_opens_one_persons_feed_until_it_expires(scratch: &Scratch) {
        let office = Office::open(scratch, CHANNEL).await;
        let (ada, bob) = (office.person("ada", json!({})).await, office.person("bob", json!({})).await);
        office.send("1", ada, json!({"subject": "Welcome", "body": "One & <two>", "link": "shop://home"})).await;
        office.send("2", ada, json!({"body": "Newer"})).await;
        office.send("3", ada, json!({"body": "{{ nothing }}"})).await;
        office.send("4", bob, hello()).await;
        let call = async |method, path: &str, who: &str| {
            let url = format!("{}/feeds/out{path}?external_id={who}&token={TOKEN}", office.api.url);
            let answer = send(office.api.client.request(method, url).header("origin", "https://shop.example")).await;
            assert_eq!(answer.headers["access-control-allow-origin"], "*");
            answer
        };

        let items = call(Method::GET, "", "ada").await.ok()["items"].as_array().unwrap().clone();
        assert_eq!(items.iter().map(|item| &item["body"]).collect::<Vec<_>>(), ["Newer", "One & <two>"]);
        assert_eq!([&items[1]["title"], &items[1]["link"]], ["Welcome", "shop://home"]);
        let read = |item: &Value| format!("/{}/read", item["id"].as_str().unwrap());
        call(Method::POST, &read(&items[1]), "ada").await.ok();
        let by_key = office.list("/feeds/out?external_id=ada").await;
        assert_eq!(by_key.iter().map(|item| &item["is_read"]).collect::<Vec<_>>(), [false, true]);

        let bobs = office.list("/feeds/out?external_id=bob").await.remove(0);
        call(Method::GET, "", "bob").await.refused(403);
        call(Method::POST, &read(&bobs), "ada").await.refused(404);
        office.api.post(&format!("/feeds/out{}?external_id=bob", read(&bobs)), json!({})).await.ok();
        assert_eq!(office.list("/deliveries?state=read").await.len(), 2);
        assert!(office.list("/feeds/out?external_id=stranger").await.is_empty());
        office.api.get("/feeds/other?external_id=ada").await.refused(404);

        office.set_clock(time("2027-01-05T13:00Z"));
        call(Method::GET, "", "ada").await.refused(403);
    }
}
