use errand_store::{Clock, Db, Error, migrate};
use errand_testkit::{database::Scratch, on_both_databases};
use sqlx::AssertSqlSafe;

use crate::open;

async fn of_format_1(scratch: &Scratch) -> Db {
    let db = Db::connect(&scratch.location, Clock::default()).await.unwrap();
    let mut tx = db.begin().await.unwrap();
    migrate::apply(&mut tx, 0, 1).await.unwrap();
    tx.commit().await.unwrap();
    db
}

async fn run(db: &Db, sql: &str) {
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(db.writer()).await.unwrap();
}

async fn formats(db: &Db) -> Vec<i64> {
    sqlx::query_scalar("SELECT version FROM errand_format ORDER BY 1").fetch_all(db.reader()).await.unwrap()
}

/// Every table, with its columns, and on SQLite every index.
async fn shape(db: &Db) -> Vec<String> {
    let sql = db.pick(
        "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY 1",
        "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1",
    );
    sqlx::query_scalar(sql).fetch_all(db.reader()).await.unwrap()
}

async fn refusal(scratch: &Scratch) -> Error {
    Db::open(&scratch.location, Clock::default()).await.err().unwrap()
}

on_both_databases!(
    async fn processes_that_start_together_make_a_database_once(scratch: &Scratch) {
        let (db, ..) = tokio::join!(open(scratch), open(scratch), open(scratch), open(scratch));
        assert_eq!(formats(&db).await, Vec::from_iter(1..=migrate::LATEST));
    }

    async fn processes_that_start_together_migrate_once(scratch: &Scratch) {
        let db = of_format_1(scratch).await;
        tokio::join!(open(scratch), open(scratch), open(scratch), open(scratch));
        assert_eq!(formats(&db).await, Vec::from_iter(1..=migrate::LATEST));
    }

    async fn a_migration_that_fails_at_its_end_changes_nothing(scratch: &Scratch) {
        let newest =
            Db::open(scratch.folder().join("newest.db").to_str().unwrap(), Clock::default()).await.unwrap();
        let last =
            sqlx::query_scalar("SELECT name FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid DESC");
        let last: String = last.fetch_one(newest.writer()).await.unwrap();
        let db = of_format_1(scratch).await;
        run(&db, &format!("CREATE TABLE {last} (n BIGINT)")).await;
        let before = shape(&db).await;

        let error = refusal(scratch).await.to_string();
        assert!(error.contains("so it is left as it was") && error.contains(&last), "{error}");
        assert_eq!((formats(&db).await, shape(&db).await), (vec![1], before));
        run(&db, &format!("DROP TABLE {last}")).await;
        assert_eq!(formats(&open(scratch).await).await.last(), Some(&migrate::LATEST));
    }

    async fn nothing_migrates_under_a_process_of_an_older_release(scratch: &Scratch) {
        let db = of_format_1(scratch).await;
        run(&db, &format!("INSERT INTO processes (lease_until) VALUES ({})", i64::MAX)).await;
        let sign_of_life = std::fs::File::create(scratch.folder().join("errand.db-process-1")).unwrap();
        sign_of_life.lock().unwrap();
        assert!(refusal(scratch).await.to_string().contains("an older Errand is still working on it"));
        assert_eq!(formats(&db).await, [1]);

        run(&db, "UPDATE processes SET lease_until = 0").await;
        drop(sign_of_life);
        assert_eq!(formats(&open(scratch).await).await.last(), Some(&migrate::LATEST));
    }

    async fn a_newer_format_is_refused(scratch: &Scratch) {
        run(&open(scratch).await, "INSERT INTO errand_format (version) VALUES (99)").await;
        let known = migrate::LATEST;
        assert_eq!(
            refusal(scratch).await.to_string(),
            format!(
                "the database has format 99, and this Errand knows formats up to {known}; upgrade Errand"
            )
        );
    }
);

#[test]
fn a_released_migration_is_never_edited() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations/0001")).unwrap();
    let mut files = Vec::from_iter(folder.map(|entry| entry.unwrap().path()));
    files.sort();
    let text = String::from_iter(files.iter().map(|file| std::fs::read_to_string(file).unwrap()));
    assert_eq!(&blake3::hash(text.as_bytes()).to_hex()[..16], "1a6f5d1c57466d50");
}
