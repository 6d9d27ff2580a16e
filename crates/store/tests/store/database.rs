use errand_store::{Clock, Db, Statement, Writes, batch, params, take_ids};
use errand_testkit::{database::Scratch, on_both_databases};

use crate::open;

on_both_databases!(
    async fn ids_are_never_handed_out_twice(scratch: &Scratch) {
        let db = open(scratch).await;
        let take =
            async |count| take_ids(&mut db.writer().acquire().await.unwrap(), "things", count).await.unwrap();
        assert_eq!([take(10).await, take(1).await, take(5).await], [1, 11, 12]);
    }

    async fn any_number_of_rows_goes_in_and_deltas_add_up(scratch: &Scratch) {
        static COUNT: Statement = Statement::deltas(
            1,
            "INSERT INTO sequences (name, next) VALUES {rows} ON CONFLICT (name) DO UPDATE SET next = sequences.next + excluded.next",
        );
        let db = open(scratch).await;
        let mut writes = Writes::default();
        for n in 0..3 * 777_i64 {
            writes.add(&COUNT, params![format!("it's ?\0{}", n % 777), n]);
        }
        let mut tx = db.begin().await.unwrap();
        writes.apply(&mut tx).await.unwrap();
        let names: Vec<_> = (0..777).map(|n| format!("it's ?{n}").into()).collect();
        let sql = "SELECT next FROM sequences WHERE next > ? AND name IN ({list})";
        let mut sums: Vec<(i64,)> = batch::fetch(&mut tx, sql, &params![0_i64], 1, &names).await.unwrap();
        sums.sort();
        assert_eq!(sums, (0..777).map(|n| (3 * n + 3 * 777,)).collect::<Vec<_>>());
    }

    async fn rows_keep_every_text_number_and_null(scratch: &Scratch) {
        type Row = (i64, Option<String>, Option<i64>);
        const PIECES: [&str; 14] =
            ["\"", "\\", ",", "{", "}", "NULL", " ", "\n", "\t", "'", "?", "$1", "é", "😀"];
        let (db, mut random) = (open(scratch).await, fastrand::Rng::with_seed(1));
        let conn = &mut *db.reader().acquire().await.unwrap();
        for count in (1..12).chain([300, 5000]) {
            let row = |id| {
                let text = (0..random.usize(..5)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
                let number = [None, Some(i64::MIN), Some(i64::MAX), Some(random.i64(..))][random.usize(..4)];
                // In some, a whole column is null.
                (id, (count % 3 != 1 && random.u8(..8) > 0).then_some(text), number)
            };
            let rows: Vec<Row> = (0..count).map(row).collect();
            let values: Vec<_> =
                rows.iter().cloned().flat_map(|(id, text, number)| params![id, text, number]).collect();
            let sql = "SELECT column1 + ?, column2, column3 FROM (VALUES {rows}) AS v";
            let mut found: Vec<Row> = batch::fetch(conn, sql, &params![0_i64], 3, &values).await.unwrap();
            found.sort();
            assert_eq!(found, rows);
        }
    }
);

#[tokio::test]
async fn a_file_of_any_name_opens_and_a_missing_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("50% off? #1 é.db");
    Db::open(file.to_str().unwrap(), Clock::default()).await.unwrap().close().await;
    assert!(file.metadata().unwrap().len() > 0);

    let missing = folder.path().join("absent/errand.db");
    let error = Db::open(missing.to_str().unwrap(), Clock::default()).await.err().unwrap();
    assert!(error.to_string().contains("absent/errand.db"), "{error}");
}
