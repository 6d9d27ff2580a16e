//! Several processes on one database.

use std::time::Duration;

use errand_store::{
    Db, Hold, Node, Role,
    jobs::{Lane, Outcome, Owner, Worker},
};
use errand_testkit::{database::Scratch, on_both_databases};
use tokio::time::sleep;

use crate::{
    jobs::{BATCH, Fixed, enqueue, mark, marks, until_left, worker},
    open,
};

async fn node(db: &Db, role: Role) -> Worker {
    worker(
        db,
        role,
        Fixed(8, None),
        move |job| async move { Outcome::Done(mark(&job.payload, role.as_str())) },
    )
    .await
}

async fn until(mut holds: impl AsyncFnMut() -> bool) {
    while !holds().await {
        sleep(Duration::from_millis(20)).await;
    }
}

on_both_databases!(
    async fn an_api_node_leaves_jobs_to_a_worker_and_hears_of_their_commits(scratch: &Scratch) {
        let (db, other_db) = (open(scratch).await, open(scratch).await);
        let api = node(&db, Role::Api).await;
        enqueue(&db, Owner::SHARED, [("first", Lane::Chat)]).await;
        api.wake();
        let _worker = node(&other_db, Role::Worker).await;
        until_left(&db, &api, 0).await;
        assert_eq!(marks(&db).await, [("first".into(), "worker".into())]);
        let roles: Vec<_> = Node::all(&db).await.unwrap().iter().map(|node| node.role).collect();
        assert_eq!(roles, [Role::Api, Role::Worker]);

        // Nothing polls for this signal, so only a hint can have changed it.
        let (commits, mut jobs) = (api.commits(BATCH), 0..);
        until(async || {
            enqueue(&db, Owner::SHARED, [(jobs.next().unwrap(), Lane::Chat)]).await;
            api.wake();
            !scratch.is_postgres() || commits.has_changed().unwrap()
        })
        .await;
    }

    async fn a_node_that_was_taken_for_dead_claims_nothing_until_it_has_joined_again(scratch: &Scratch) {
        let db = open(scratch).await;
        let node = node(&db, Role::All).await;
        sqlx::query("DELETE FROM processes").execute(db.writer()).await.unwrap();
        enqueue(&db, Owner::SHARED, [("job", Lane::Chat)]).await;
        node.wake();
        until_left(&db, &node, 0).await;
        assert_eq!(Node::all(&db).await.unwrap()[0].id, node.process().id());
        assert!(node.is_working());
    }

    async fn a_worker_that_is_stopping_leaves_even_waiting_callers_to_others(scratch: &Scratch) {
        let db = open(scratch).await;
        let stopping = node(&db, Role::Worker).await;
        stopping.wind_down();
        enqueue(&db, Owner::SHARED, [("job", Lane::Chat)]).await;
        stopping.wake();
        sleep(Duration::from_millis(200)).await;
        until_left(&db, &node(&db, Role::All).await, 0).await;
        assert_eq!(marks(&db).await, [("job".into(), "all".into())]);
    }

    async fn a_node_stops_once_a_newer_release_has_migrated(scratch: &Scratch) {
        let db = open(scratch).await;
        let node = node(&db, Role::All).await;
        sqlx::query("INSERT INTO errand_format (version) VALUES (99)").execute(db.writer()).await.unwrap();
        assert!(node.fault().await.to_string().contains("has format 99"));
        assert!(!node.is_working());
    }
);

#[tokio::test(flavor = "multi_thread")]
async fn a_suspended_node_loses_its_locks_with_its_lease() {
    let Some(scratch) = Scratch::postgres().unwrap() else { return };
    let (db, suspended_db) = (open(&scratch).await, open(&scratch).await);
    // Dropping a worker stops its renewals, and leaves its row.
    drop(node(&suspended_db, Role::All).await);
    let mut stuck = suspended_db.begin().await.unwrap();
    sqlx::query("SET LOCAL idle_in_transaction_session_timeout = 0").execute(&mut *stuck).await.unwrap();
    Hold::Alone.take(&mut stuck, "wanted").await.unwrap();
    sqlx::query("UPDATE processes SET lease_until = 0").execute(db.writer()).await.unwrap();

    let _judge = node(&db, Role::All).await;
    db.begin_exclusive("wanted").await.unwrap().commit().await.unwrap();
    assert!(stuck.commit().await.is_err());
}
