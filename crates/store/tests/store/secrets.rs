use std::sync::Arc;

use errand_store::{Db, Result, Secrets};
use errand_testkit::{database::Scratch, on_both_databases};

use crate::open;

async fn secrets(db: &Db, digit: Option<&str>) -> Result<Secrets> {
    Secrets::open(db, digit.map(|digit| digit.repeat(64)).as_deref(), Arc::new(|_| None)).await
}

on_both_databases!(
    async fn a_secret_opens_only_with_its_key_and_under_its_name(scratch: &Scratch) {
        let db = open(scratch).await;
        let ours = secrets(&db, Some("a")).await.unwrap();
        let mut conn = db.writer().acquire().await.unwrap();
        ours.put(&mut conn, "one", "sample-key").await.unwrap();
        assert_eq!(ours.get(&mut conn, "one").await.unwrap().as_deref(), Some("sample-key"));
        assert!(secrets(&db, Some("b")).await.err().unwrap().to_string().contains("another key"));

        sqlx::query("UPDATE secrets SET name = 'two'").execute(&mut *conn).await.unwrap();
        assert!(ours.get(&mut conn, "two").await.is_err());
    }

    async fn without_a_key_only_sqlite_makes_one(scratch: &Scratch) {
        let db = open(scratch).await;
        let put = secrets(&db, None)
            .await
            .unwrap()
            .put(&mut db.writer().acquire().await.unwrap(), "one", "sample-key")
            .await;
        if scratch.is_postgres() {
            return assert!(put.unwrap_err().to_string().contains("ERRAND_SECRET_KEY"));
        }
        let stored =
            secrets(&db, None).await.unwrap().get(&mut db.reader().acquire().await.unwrap(), "one").await;
        assert_eq!(stored.unwrap().as_deref(), Some("sample-key"));
        #[cfg(unix)]
        {
            let file = scratch.folder().join("errand.db.key").metadata().unwrap();
            assert_eq!(std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o777, 0o600);
        }
    }
);
