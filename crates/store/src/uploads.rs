//! A file that someone has sent, kept in the database while they review what it would change. So any node
//! can read it, and read it again with other settings. Its feature decides what its standing holds.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::AsyncWriteExt;

use crate::{
    Conn, Db, Error, Once, Result, Tx, Writes,
    jobs::{Batch, INTERNAL, Lane, NewJob, Owner},
    take_ids,
};

/// How long an upload waits to be committed.
pub const KEPT_MILLIS: i64 = 24 * 3_600_000;
const PART_BYTES: usize = 1 << 20;
const LONGEST_NAME: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ImportState")]
pub enum State {
    Reading,
    /// It waits to be committed.
    Ready,
    Importing,
    Done,
    /// Other settings may mend it.
    Failed,
}

impl State {
    pub fn check_resettle(self) -> Result<()> {
        match self {
            Self::Importing | Self::Done => Err(Error::Conflict("the import has been committed".into())),
            _ => Ok(()),
        }
    }

    /// Whether a commit starts anything: asking twice does no harm.
    pub fn check_commit(self) -> Result<bool> {
        match self {
            Self::Ready => Ok(true),
            Self::Importing | Self::Done => Ok(false),
            Self::Reading => Err(Error::Conflict("the file is still being read".into())),
            Self::Failed => {
                Err(Error::Conflict("the file could not be imported; change its settings first".into()))
            }
        }
    }
}

/// Takes a file's bytes as they come. If it is dropped, they expire.
pub struct Receiver {
    pub id: i64,
    /// Its name, without any folder.
    pub file: String,
    db: Db,
    parts: i64,
    buffer: Vec<u8>,
    hasher: blake3::Hasher,
}

impl Receiver {
    /// `target` says what the file is for, such as `catalog/products`.
    pub async fn open(db: &Db, target: &str, file: &str) -> Result<Self> {
        let file = file.rsplit(['/', '\\']).next().unwrap_or_default();
        if !(1..=LONGEST_NAME).contains(&file.len())
            || file.contains(char::is_control)
            || file.trim_matches('.').is_empty()
        {
            return Err(Error::Invalid(format!(
                "file: a name such as products.csv, of at most {LONGEST_NAME} bytes"
            )));
        }
        let mut tx = db.begin().await?;
        let id = take_ids(&mut tx, "uploads", 1).await?;
        let insert = sqlx::query(
            "INSERT INTO uploads (id, target, turn, progress, expires_at) VALUES ($1, $2, 0, 0, $3)",
        );
        insert.bind(id).bind(target).bind(db.clock.millis() + KEPT_MILLIS).execute(&mut *tx).await?;
        tx.commit().await?;
        let (file, hasher) = (file.to_owned(), blake3::Hasher::new());
        Ok(Self { id, file, db: db.clone(), parts: 0, buffer: Vec::new(), hasher })
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= PART_BYTES { self.flush().await } else { Ok(()) }
    }

    async fn flush(&mut self) -> Result<()> {
        let insert = sqlx::query("INSERT INTO upload_parts (upload, part, bytes) VALUES ($1, $2, $3)");
        insert
            .bind(self.id)
            .bind(self.parts)
            .bind(std::mem::take(&mut self.buffer))
            .execute(self.db.writer())
            .await?;
        self.parts += 1;
        Ok(())
    }

    /// A transaction in which to [`start`] it; or, if `once` has been seen, the upload that it started.
    pub async fn finish(&mut self, once: Once) -> Result<(Tx, Option<i64>)> {
        self.flush().await?;
        let (mut tx, once) = (self.db.begin().await?, once.of(&self.hasher.finalize().to_hex().as_str())?);
        let earlier = once.earlier(&mut tx, self.id, self.db.clock.millis()).await?;
        Ok((tx, earlier))
    }
}

/// Its progress and standing, once the whole file is in.
pub async fn load<T: DeserializeOwned>(conn: &mut Conn, target: &str, id: i64) -> Result<Option<(u64, T)>> {
    let sql = "SELECT progress, standing FROM uploads WHERE id = $1 AND target = $2 AND standing IS NOT NULL";
    let found: Option<(i64, String)> = sqlx::query_as(sql).bind(id).bind(target).fetch_optional(conn).await?;
    found.map(|(progress, text)| Ok((progress.unsigned_abs(), serde_json::from_str(&text)?))).transpose()
}

/// The id, progress and standing of each, newest first.
pub async fn list<T: DeserializeOwned>(db: &Db, target: &str) -> Result<Vec<(i64, u64, T)>> {
    let sql = "SELECT id, progress, standing FROM uploads WHERE target = $1 AND standing IS NOT NULL ORDER BY id DESC";
    let rows: Vec<(i64, i64, String)> = sqlx::query_as(sql).bind(target).fetch_all(db.reader()).await?;
    rows.into_iter()
        .map(|(id, progress, text)| Ok((id, progress.unsigned_abs(), serde_json::from_str(&text)?)))
        .collect()
}

/// A transaction in which nobody else changes it.
pub async fn begin(db: &Db, id: i64) -> Result<Tx> {
    let mut tx = db.begin().await?;
    sqlx::query("UPDATE uploads SET turn = turn WHERE id = $1").bind(id).execute(&mut *tx).await?;
    Ok(tx)
}

/// Saves its standing, with a job of the kind `job` that takes over from any earlier one. The job's payload
/// is a [`Turn`].
pub async fn start(
    tx: &mut Conn,
    id: i64,
    standing: &impl Serialize,
    job: &'static str,
    now: i64,
) -> Result<()> {
    let sql = "UPDATE uploads SET standing = $2, progress = 0, turn = turn + 1, expires_at = $3 WHERE id = $1
               RETURNING target, turn";
    let update = sqlx::query_as(sql).bind(id).bind(serde_json::to_string(standing)?).bind(now + KEPT_MILLIS);
    let (target, turn) = update.fetch_one(&mut *tx).await?;
    let (payload, mut writes) = (serde_json::to_string(&Turn { target, id, turn })?, Writes::default());
    let (batch, owner) = (Batch::NONE, Owner::SHARED);
    writes.enqueue(NewJob { kind: job, queue: INTERNAL, lane: Lane::Bulk, due: now, payload, batch, owner });
    writes.apply(tx).await
}

/// Saves its standing, and ends the turn of any job.
pub async fn stop(tx: &mut Conn, id: i64, standing: &impl Serialize) -> Result<()> {
    let update = sqlx::query("UPDATE uploads SET standing = $2, turn = turn + 1 WHERE id = $1");
    update.bind(id).bind(serde_json::to_string(standing)?).execute(tx).await?;
    Ok(())
}

/// One job's right to work on an upload, until a later one is started.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub target: String,
    pub id: i64,
    turn: i64,
}

impl Turn {
    /// Says whether the turn still holds.
    pub async fn report(&self, db: &Db, progress: u64) -> Result<bool> {
        let update = sqlx::query("UPDATE uploads SET progress = $3 WHERE id = $1 AND turn = $2");
        let update = update.bind(self.id).bind(self.turn).bind(progress as i64);
        Ok(update.execute(db.writer()).await?.rows_affected() > 0)
    }

    /// Says whether the turn still held. If not, drop the transaction.
    pub async fn save(
        &self,
        tx: &mut Conn,
        standing: &impl Serialize,
        progress: u64,
        ends: bool,
    ) -> Result<bool> {
        let sql =
            "UPDATE uploads SET standing = $3, progress = $4, turn = turn + $5 WHERE id = $1 AND turn = $2";
        let update = sqlx::query(sql).bind(self.id).bind(self.turn).bind(serde_json::to_string(standing)?);
        Ok(update.bind(progress as i64).bind(i64::from(ends)).execute(tx).await?.rows_affected() > 0)
    }
}

/// An upload as a file, for as long as this lives.
pub struct Unpacked {
    pub path: PathBuf,
    name: String,
    _folder: tempfile::TempDir,
}

impl Unpacked {
    /// A message about the file, with the name that its sender knows in place of its path.
    pub fn as_sent(&self, message: &str) -> String {
        message.replace(&self.path.display().to_string(), &self.name)
    }
}

pub async fn unpack(db: &Db, id: i64, name: &str) -> Result<Unpacked> {
    let folder = tempfile::tempdir().map_err(no_room)?;
    let path = folder.path().join(name);
    let mut file = tokio::fs::File::create(&path).await.map_err(no_room)?;
    for part in parts(db, id).await? {
        let query = sqlx::query_scalar::<_, Vec<u8>>(
            "SELECT bytes FROM upload_parts WHERE upload = $1 AND part = $2",
        );
        file.write_all(&query.bind(id).bind(part).fetch_one(db.reader()).await?).await.map_err(no_room)?;
    }
    file.flush().await.map_err(no_room)?;
    Ok(Unpacked { path, name: name.to_owned(), _folder: folder })
}

async fn parts(db: &Db, id: i64) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar("SELECT part FROM upload_parts WHERE upload = $1 ORDER BY part");
    Ok(query.bind(id).fetch_all(db.reader()).await?)
}

fn no_room(cause: std::io::Error) -> Error {
    tracing::warn!("an upload could not be put in the temporary folder: {cause}");
    Error::Invalid(format!("the server could not put the file in its temporary folder: {}", cause.kind()))
}

/// Ends its job's turn, and lets it expire.
pub async fn abandon(db: &Db, id: i64) -> Result<()> {
    let sql = "UPDATE uploads SET standing = NULL, turn = turn + 1, expires_at = 0 WHERE id = $1";
    sqlx::query(sql).bind(id).execute(db.writer()).await?;
    Ok(())
}

/// Those whose target starts with `prefix`.
pub async fn expired(db: &Db, prefix: &str) -> Result<Vec<i64>> {
    let query = sqlx::query_scalar("SELECT id FROM uploads WHERE expires_at <= $1 AND target LIKE $2 || '%'");
    Ok(query.bind(db.clock.millis()).bind(prefix).fetch_all(db.reader()).await?)
}

/// Deletes the file's bytes, in short transactions.
pub async fn delete_file(db: &Db, id: i64) -> Result<()> {
    for last in parts(db, id).await?.chunks(16).filter_map(<[_]>::last) {
        let delete = sqlx::query("DELETE FROM upload_parts WHERE upload = $1 AND part <= $2");
        delete.bind(id).bind(last).execute(db.writer()).await?;
    }
    Ok(())
}

pub async fn delete(db: &Db, id: i64) -> Result<()> {
    delete_file(db, id).await?;
    sqlx::query("DELETE FROM uploads WHERE id = $1").bind(id).execute(db.writer()).await?;
    Ok(())
}

/// A number that differs after any change to those whose target starts with `prefix`.
pub async fn pulse(db: &Db, prefix: &str) -> Result<i64> {
    let sql = "SELECT COALESCE(CAST(SUM(progress + LENGTH(standing)) AS BIGINT), 0) FROM uploads WHERE target LIKE $1 || '%'";
    Ok(sqlx::query_scalar(sql).bind(prefix).fetch_one(db.reader()).await?)
}
