//! A backup is whole, or it is refused.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::PermissionsExt,
};

use errand_backup::NewFile;
use errand_store::migrate;
use errand_testkit::{database::Scratch, on_both_databases};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};

use crate::{USUAL, assert_refused, backup, beside, connect, numbers, open, restore, run};

fn unzip(file: &[u8]) -> String {
    let mut text = String::new();
    GzDecoder::new(file).read_to_string(&mut text).unwrap();
    text
}

fn zip(text: &str) -> Vec<u8> {
    let mut file = GzEncoder::new(Vec::new(), Compression::fast());
    file.write_all(text.as_bytes()).unwrap();
    file.finish().unwrap()
}

fn without_end(text: &str) -> &str {
    &text[..text.rfind(r#"{"blake3""#).unwrap()]
}

/// With a checksum that fits.
fn resealed(text: &str) -> Vec<u8> {
    let body = without_end(text);
    zip(&format!("{body}{{\"blake3\":\"{}\"}}\n", blake3::hash(body.as_bytes())))
}

async fn sample(scratch: &Scratch) -> Vec<u8> {
    let db = open(&beside(scratch, "first.db")).await;
    run(&db, "INSERT INTO triggers VALUES ('one', 'sample'), ('two', ''); INSERT INTO upload_parts VALUES (1, 1, x'abcdef')").await;
    backup(&db).await
}

on_both_databases!(
    async fn a_faulty_file_is_refused_and_leaves_the_target_empty(scratch: &Scratch) {
        let (file, db) = (sample(scratch).await, connect(&scratch.location).await);
        let text = unzip(&file);
        let newer = text.replacen(&format!(r#""format":{}"#, migrate::LATEST), r#""format":99"#, 1);
        for (faulty, words) in [
            (Vec::new(), "not an Errand backup"),
            (b"SQLite format 3\0".repeat(9), "not an Errand backup"),
            (zip("id,name\n"), "not an Errand backup"),
            (file[..file.len() - 1].to_vec(), "cut short"),
            ([&file[..], b"more"].concat(), "altered"),
            (file.repeat(2), "something follows"),
            (zip(without_end(&text)), "it stops after line"),
            (zip(&text.replace("sample", "simple")), "checksum"),
            (zip(&text.replace(r#"["two""#, r#"["one""#)), "checksum"),
            (resealed(&newer), "upgrade Errand"),
            (resealed(&text.replace(r#""table":"waivers""#, r#""table":"other""#)), "table other"),
            (resealed(&text.replace(r#"["two","""#, r#"["two",2"#)), "column standing has the wrong type"),
            // The database takes these digits, and gives others back.
            (
                resealed(&text.replace(r#""abcdef""#, r#""ABCDEF""#)),
                "table upload_parts: the 1 rows read back differ",
            ),
        ] {
            assert_refused(restore(&db, &faulty, USUAL).await, words);
        }
        restore(&db, &file, USUAL).await.unwrap();
        assert_eq!(numbers(&db, "SELECT COUNT(*) FROM triggers").await, [2]);
    }
);

#[tokio::test]
async fn a_cut_or_a_changed_byte_anywhere_is_found() {
    let scratch = &Scratch::sqlite().unwrap().unwrap();
    let (file, db, mut random) =
        (sample(scratch).await, connect(&scratch.location).await, fastrand::Rng::with_seed(9));
    for _ in 0..12 {
        // The first bytes of gzip's own header mean nothing to a reader.
        let (mut changed, at) = (file.clone(), random.usize(10..file.len()));
        changed[at] ^= 0xff;
        assert_refused(restore(&db, &changed, USUAL).await, "backup");
        assert_refused(restore(&db, &file[..at], USUAL).await, "backup");
    }
}

#[tokio::test]
async fn a_full_disk_fails_the_backup() {
    let scratch = &Scratch::sqlite().unwrap().unwrap();
    let written =
        errand_backup::backup(&open(&scratch.location).await, io::Cursor::new([0; 200]), &drop).await;
    assert_refused(written, "cannot write the backup");
}

#[test]
fn a_file_appears_only_when_whole_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("backup.gz");
    drop(NewFile::create(&path).unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    let file = NewFile::create(&path).unwrap();
    file.writer().unwrap().write_all(b"whole").unwrap();
    assert!(!path.exists());
    assert_eq!(file.finish().unwrap(), 5);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_refused(NewFile::create(&path), "there already");
    assert_eq!(fs::read(path).unwrap(), b"whole");
}
