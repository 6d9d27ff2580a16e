//! The order in which chats, journeys and triggers lock the rows that everyone shares.

use errand_runs::log::RunId;

use super::*;

const ON_AN_ORDER: &str = "{kind: journey, name: j, state: live, entry: {type: event, event: ordered},
    steps: [{id: wait, type: delay, for: 1d}]}\n---
{kind: trigger, name: t, when: {type: event, event: ordered}, agent: concierge, objective: Thank them.}";

impl Shop {
    /// Fails if `work` holds any such row by the time that it waits for the ids of runs.
    async fn waits_with_nothing_shared<T>(&self, work: impl Future<Output = T>) {
        let db = self.api.app.db();
        self.sent().await;
        let mut other = db.begin().await.unwrap();
        RunId::hold(&mut other).await.unwrap();
        let pid: i32 = sqlx::query_scalar("SELECT pg_backend_pid()").fetch_one(&mut *other).await.unwrap();
        let go_on = async {
            let start = Instant::now();
            while self
                .count(&format!("pg_locks WHERE NOT granted AND {pid} = ANY (pg_blocking_pids(pid))"))
                .await
                == 0
            {
                assert!(start.elapsed() < Duration::from_secs(60), "nothing waits for the ids of runs");
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            for rows in ["sequences WHERE name = 'conversations'", "chat_turns", "journey_tallies"] {
                let lock =
                    sqlx::query(sqlx::AssertSqlSafe(format!("SELECT 1 FROM {rows} FOR UPDATE NOWAIT")));
                assert!(!lock.fetch_all(&mut *other).await.unwrap().is_empty(), "{rows}");
            }
            other.rollback().await.unwrap();
        };
        tokio::join!(work, go_on);
    }

    async fn order(&self, who: &str) {
        let events = json!({"events": [{"external_id": who, "name": "ordered"}]});
        self.api.braze(Method::POST, "/users/track", events).await.ok();
    }
}

on_both_databases! {
    async fn the_ids_of_runs_are_locked_before_other_shared_rows(scratch: &Scratch) {
        // SQLite has one writer, and so no order to keep.
        if scratch.is_postgres() {
            let shop = Shop::open(scratch, "", ON_AN_ORDER).await;
            shop.text(ADA, "hello").await;
            shop.order("ada").await;
            shop.waits_with_nothing_shared(shop.text(BOB, "a new chat")).await;
            shop.waits_with_nothing_shared(shop.text(ADA, "a second turn")).await;
            shop.waits_with_nothing_shared(shop.order("bob")).await;
        }
    }
}
