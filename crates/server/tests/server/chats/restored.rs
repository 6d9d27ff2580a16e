//! A restore takes a chat back, so that its lines' numbers are given out again.

use std::collections::HashSet;

use super::*;
use crate::alerts::{drain, stream_to};

impl Shop {
    async fn standing(&self) -> Value {
        let query = sqlx::query_scalar::<_, String>("SELECT standing FROM chats");
        query.fetch_one(self.api.app.db().reader()).await.unwrap().parse().unwrap()
    }

    async fn go_back_to(&self, standing: &Value) {
        let query = sqlx::query("UPDATE chats SET standing = $1").bind(standing.to_string());
        query.execute(self.api.app.db().writer()).await.unwrap();
        self.pass(1);
    }
}

on_both_databases! {
    async fn lines_with_the_same_number_have_their_own_events_and_deliveries(scratch: &Scratch) {
        let pages = PageServer::start(|_| (200, String::new()));
        let stream = stream_to(&pages, "events: [chats]");
        let shop = Shop::open_at(scratch, "", &stream, pages).await;
        shop.ask(ADA, "first").await;
        let backup = shop.standing().await;
        for text in ["lost", "new"] {
            shop.go_back_to(&backup).await;
            assert_eq!(shop.ask(ADA, text).await, format!("Re: {text}"));
            drain(&shop.api).await;
        }
        let bodies = shop.pages.requests().into_iter().map(|it| it.body.parse::<Value>().unwrap());
        let events: Vec<_> = bodies.flat_map(|body| body["events"].as_array().unwrap().clone()).collect();
        let distinct = |at| events.iter().map(|it| it.pointer(at).unwrap()).collect::<HashSet<_>>().len();
        assert_eq!((distinct("/data/number"), distinct("/id")), (4, 6));
    }

    async fn a_line_that_format_1_was_sending_keeps_its_key(scratch: &Scratch) {
        let shop = Shop::open(scratch, "", "{kind: chat_settings, name: default}").await;
        shop.ask(ADA, "first").await;
        let (db, mut standing) = (shop.api.app.db(), shop.standing().await);
        let undate = r#"UPDATE conversation_messages SET body = REPLACE(body, ',"is_dated":true', '')
                        WHERE body LIKE '%is_dated%' RETURNING conversation, number"#;
        let (chat, line): (i64, i64) = sqlx::query_as(undate).fetch_one(db.writer()).await.unwrap();
        standing["outbox"] = json!([{"line": line, "is_staffs": false}]);
        shop.go_back_to(&standing).await;
        shop.ask(ADA, "second").await;
        let id = shop.api.app.engine.post.proof("delivery", &format!("chat {chat} {line} 0")).await.unwrap();
        assert_eq!(shop.api.get(&format!("/deliveries/{id}")).await.ok()["state"], "sent");
    }
}
