use errand_store::{
    Db, Error, Result,
    definitions::{self, Key, Save, State},
};
use errand_testkit::{database::Scratch, on_both_databases};
use serde_json::{Value, json};

use crate::open;

async fn save(db: &Db, key: &Key, body: Value, after: Option<i64>) -> Result<i64> {
    let mut tx = definitions::begin(db).await?;
    let version =
        definitions::save(&mut tx, Save { key, body: &body, author: "sample", at: db.clock.now(), after })
            .await?;
    tx.commit().await?;
    Ok(version)
}

on_both_databases!(
    async fn a_save_is_a_draft_until_published_and_old_versions_stay(scratch: &Scratch) {
        let (db, key) = (open(scratch).await, Key::new("agent", "a"));
        assert_eq!(save(&db, &key, json!({"n": 1}), None).await.unwrap(), 1);
        assert_eq!(save(&db, &key, json!({"n": 1}), None).await.unwrap(), 1);
        assert_eq!(save(&db, &key, json!({"n": 2}), None).await.unwrap(), 2);

        let mut tx = definitions::begin(&db).await.unwrap();
        assert!(definitions::require(&mut tx, &key).await.unwrap_err().to_string().contains("only a draft"));
        definitions::publish(&mut tx, &key, 1, &[]).await.unwrap();
        assert_eq!(definitions::require(&mut tx, &key).await.unwrap().body, json!({"n": 1}));
        assert_eq!(definitions::version(&mut tx, &key, 2).await.unwrap().body, json!({"n": 2}));
    }

    async fn of_two_saves_over_one_version_the_second_conflicts(scratch: &Scratch) {
        let (db, key) = (open(scratch).await, Key::new("agent", "a"));
        save(&db, &key, json!(1), Some(0)).await.unwrap();
        match tokio::join!(save(&db, &key, json!(2), Some(1)), save(&db, &key, json!(3), Some(1))) {
            (Ok(2), Err(Error::Conflict(_))) | (Err(Error::Conflict(_)), Ok(2)) => {}
            other => panic!("{other:?}"),
        }
    }

    async fn what_is_in_use_cannot_be_archived(scratch: &Scratch) {
        let (db, agent, brand) = (open(scratch).await, Key::new("agent", "a"), Key::new("brand", "b"));
        save(&db, &agent, json!({}), None).await.unwrap();
        save(&db, &brand, json!({}), None).await.unwrap();
        let mut tx = definitions::begin(&db).await.unwrap();
        definitions::publish(&mut tx, &brand, 1, &[]).await.unwrap();
        definitions::publish(&mut tx, &agent, 1, std::slice::from_ref(&brand)).await.unwrap();

        let refusal = definitions::set_state(&mut tx, &brand, State::Archived).await.unwrap_err();
        assert!(refusal.to_string().contains("used by agent/a"), "{refusal}");
        definitions::set_state(&mut tx, &agent, State::Archived).await.unwrap();
        definitions::set_state(&mut tx, &brand, State::Archived).await.unwrap();
        assert!(definitions::published(&mut tx, &brand).await.unwrap().is_none());
    }
);
