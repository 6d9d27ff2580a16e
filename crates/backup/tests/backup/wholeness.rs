//! What arrives is what there was.

use std::{cell::Cell, collections::BTreeMap, fs, sync::Arc};

use errand_backup::{Key, Restoring};
use errand_store::{Db, Secrets, migrate};
use errand_testkit::{database::Scratch, on_both_databases};
use sqlx::AssertSqlSafe;

use crate::{A_JOB, USUAL, assert_refused, backup, beside, connect, numbers, open, restore, run};

/// They have rules of their own.
const SPECIAL: &str = "'errand_format', 'sqlite_sequence', 'secrets', 'processes', 'locks', 'shares', 'jobs'";
const TEXTS: [&str; 7] =
    ["", "null", "007", "it's \"?\" $1 {rows}", "a\nb\r\t\\n\\", "é⛺\u{1f600}\u{2028}", " 1e3 "];

/// Each table of a SQLite database, with its columns' names and types, and whether they are required and a key.
async fn catalog(db: &Db) -> BTreeMap<String, Vec<(String, String, bool, bool)>> {
    let sql = format!(
        r#"SELECT t.name, c.name, c.type, c."notnull",
                  c.pk > 0 OR c.name IN (SELECT "from" FROM pragma_foreign_key_list(t.name))
           FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT IN ({SPECIAL})"#
    );
    let columns: Vec<(String, String, String, i64, i64)> =
        sqlx::query_as(AssertSqlSafe(sql)).fetch_all(db.reader()).await.unwrap();
    columns.into_iter().fold(BTreeMap::new(), |mut tables, (table, name, kind, required, key)| {
        tables.entry(table).or_default().push((name, kind, required == 1, key == 1));
        tables
    })
}

async fn fill_every_table(db: &Db) {
    let (mut random, mut sql) =
        (fastrand::Rng::with_seed(9), "BEGIN; PRAGMA defer_foreign_keys = ON;".to_owned());
    for (table, columns) in catalog(db).await {
        for row in 1..=if table == "audit" { 2500 } else { TEXTS.len() } {
            let mut value = |(_, kind, required, key): &(String, String, bool, bool)| match kind.as_str() {
                _ if !required && !key && random.bool() => "NULL".to_owned(),
                "TEXT" => format!("'{}'", TEXTS[row % TEXTS.len()].replace('\'', "''")),
                "BYTEA" => format!("x'{}'", "00ff7f".repeat(row - 1)),
                _ if *key => row.to_string(),
                _ if table == "sequences" => row.to_string(),
                _ => [0, i64::MIN, i64::MAX].get(row).copied().unwrap_or(random.i64(..)).to_string(),
            };
            sql += &format!(
                "INSERT INTO {table} VALUES ({});",
                Vec::from_iter(columns.iter().map(&mut value)).join(", ")
            );
        }
    }
    run(db, &(sql + "COMMIT")).await;
}

/// As SQLite itself spells the values.
async fn dump(db: &Db) -> BTreeMap<String, Vec<String>> {
    let mut tables = BTreeMap::new();
    for (table, columns) in catalog(db).await {
        let row =
            Vec::from_iter(columns.iter().map(|column| format!("quote({})", column.0))).join(" || ',' || ");
        let query = sqlx::query_scalar(AssertSqlSafe(format!("SELECT {row} FROM {table} ORDER BY 1")));
        tables.insert(table, query.fetch_all(db.reader()).await.unwrap());
    }
    tables
}

async fn secrets(db: &Db, key: &str) -> Secrets {
    Secrets::open(db, Some(key), Arc::new(|_| None)).await.unwrap()
}

on_both_databases!(
    async fn every_table_survives_a_copy_a_backup_and_a_restore(scratch: &Scratch) {
        let first = open(&beside(scratch, "first.db")).await;
        fill_every_table(&first).await;
        let before = dump(&first).await;
        assert!(before.len() > 60 && before.values().all(|rows| rows.len() >= TEXTS.len()));

        let (middle, last) = (connect(&scratch.location).await, connect(&beside(scratch, "last.db")).await);
        errand_backup::copy(&first, &middle, None, &drop).await.unwrap();
        restore(&last, &backup(&middle).await, USUAL).await.unwrap();
        run(&last, "DELETE FROM sequences WHERE name IN ('runs', 'entries', 'conversations', 'alerts', 'profiles', 'profiles gone')").await;
        assert_eq!(dump(&last).await, before);
    }

    async fn no_id_is_handed_out_again(scratch: &Scratch) {
        let (first, last) =
            (open(&beside(scratch, "first.db")).await, connect(&beside(scratch, "last.db")).await);
        run(&first, &format!("{A_JOB}; {A_JOB}; {A_JOB}; DELETE FROM jobs; INSERT INTO sequences VALUES ('entries', 50), ('profiles', 7)")).await;
        let middle = connect(&scratch.location).await;
        errand_backup::copy(&first, &middle, None, &drop).await.unwrap();
        assert_eq!(numbers(&middle, "SELECT next FROM sequences ORDER BY name").await, [50, 7]);
        run(&middle, A_JOB).await;
        assert_eq!(numbers(&middle, "SELECT id FROM jobs").await, [4]);
        run(&middle, "DELETE FROM jobs").await;

        restore(&last, &backup(&middle).await, USUAL).await.unwrap();
        run(&last, A_JOB).await;
        assert_eq!(numbers(&last, "SELECT id FROM jobs").await, [5]);
        // The original may have let people in since. There are still six profiles.
        let names = "'entries', 'profiles', 'profiles gone'";
        let next =
            numbers(&last, &format!("SELECT next FROM sequences WHERE name IN ({names}) ORDER BY name"))
                .await;
        assert!(next[0] > 100_000 && next[1] > 100_000 && next[1] - next[2] == 6, "{next:?}");
        assert!(numbers(&last, "SELECT next FROM sequences WHERE name = 'alerts'").await[0] > 100_000);
    }

    async fn a_backup_sees_one_moment_and_stops_no_writer(scratch: &Scratch) {
        let db = open(&scratch.location).await;
        let many = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)";
        run(
            &db,
            &format!(
                "{many} INSERT INTO arrivals SELECT 1, i FROM n; INSERT INTO waivers VALUES ('a', 'b', 'c')"
            ),
        )
        .await;
        let (path, has_written) = (beside(scratch, "backup.gz"), Cell::new(false));
        let write_amid_the_first_table = |_| {
            let write = async {
                run(&open(&scratch.location).await, "DELETE FROM arrivals; DELETE FROM waivers").await
            };
            let on_own_runtime = || tokio::runtime::Runtime::new().unwrap().block_on(write);
            std::thread::scope(|scope| scope.spawn(on_own_runtime).join()).unwrap();
            has_written.set(true);
        };
        errand_backup::backup(&db, fs::File::create(&path).unwrap(), &write_amid_the_first_table)
            .await
            .unwrap();
        assert!(has_written.get());

        let restored = connect(&beside(scratch, "restored.db")).await;
        restore(&restored, &fs::read(path).unwrap(), USUAL).await.unwrap();
        let counts = "SELECT COUNT(*) FROM arrivals UNION ALL SELECT COUNT(*) FROM waivers";
        assert_eq!(
            (numbers(&restored, counts).await, numbers(&db, counts).await),
            (vec![1500, 1], vec![0, 0])
        );
    }

    async fn secrets_arrive_only_with_their_key(scratch: &Scratch) {
        let (first, key) = (open(&beside(scratch, "first.db")).await, "a".repeat(64));
        let mut tx = first.begin().await.unwrap();
        secrets(&first, &key).await.put(&mut tx, "one", "sample-key").await.unwrap();
        tx.commit().await.unwrap();
        let (file, db) = (backup(&first).await, connect(&scratch.location).await);
        let other = "b".repeat(64);
        let with = |key| Restoring { key: Key::Given(Some(key)), ..USUAL };

        assert_refused(restore(&db, &file, USUAL).await, "set ERRAND_SECRET_KEY");
        assert_refused(restore(&db, &file, with(&other)).await, "--without-secrets");
        assert_eq!(restore(&db, &file, with(&key)).await.unwrap().secrets(), 1);
        let opened = secrets(&db, &key).await.get(&mut db.reader().acquire().await.unwrap(), "one").await;
        assert_eq!(opened.unwrap().as_deref(), Some("sample-key"));

        let keyless = connect(&beside(scratch, "keyless.db")).await;
        restore(&keyless, &file, Restoring { key: Key::Lost, ..USUAL }).await.unwrap();
        assert_eq!(numbers(&keyless, "SELECT COUNT(*) FROM secrets").await, [0]);
    }

    async fn an_older_format_is_backed_up_as_it_is_and_migrated_by_a_restore(scratch: &Scratch) {
        let old = connect(&beside(scratch, "old.db")).await;
        migrate::apply(&mut old.writer().acquire().await.unwrap(), 0, 1).await.unwrap();
        run(&old, A_JOB).await;
        let (file, format) = (backup(&old).await, "SELECT MAX(version) FROM errand_format");
        assert_eq!(numbers(&old, format).await, [1]);

        let (db, kept) = (connect(&scratch.location).await, connect(&beside(scratch, "kept.db")).await);
        assert_eq!(restore(&db, &file, USUAL).await.unwrap().format, 1);
        assert_eq!(numbers(&db, format).await, [migrate::LATEST]);
        restore(&kept, &file, Restoring { keep_format: true, ..USUAL }).await.unwrap();
        assert_eq!((errand_backup::resume(&kept).await.unwrap(), numbers(&kept, format).await), (1, vec![1]));
    }

    async fn a_text_that_postgres_cannot_hold_is_named_and_never_cut(scratch: &Scratch) {
        let (first, db) = (open(&beside(scratch, "first.db")).await, connect(&scratch.location).await);
        run(&first, "INSERT INTO triggers VALUES ('t', 'a' || char(0) || 'b')").await;
        let copied = errand_backup::copy(&first, &db, None, &drop).await;
        if scratch.is_postgres() {
            return assert_refused(copied, "table triggers: a text in the column standing has a NUL");
        }
        assert_eq!(numbers(&db, "SELECT octet_length(standing) FROM triggers").await, [3]);
    }
);
