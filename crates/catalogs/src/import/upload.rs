//! A file that someone has sent, kept in the database while they review what it would change. So any node
//! can read it, and read it again with other settings.

use std::io::Write;

use errand_store::{
    Conn, Db, Error, Once, Result, Writes,
    jobs::{Batch, INTERNAL, Lane, NewJob, Owner},
    take_ids,
};
use errand_tabular::ReadOptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{KEPT_MILLIS, Rejection, Report, Settings, UPLOAD_JOB, check_name};
use crate::{
    Catalog, Catalogs,
    places::{self, Place, Table},
};

const PART_BYTES: usize = 1 << 20;
const LONGEST_NAME: usize = 200;

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Import")]
pub struct Upload {
    pub id: String,
    pub catalog: String,
    pub file: String,
    pub state: State,
    /// How many rows it has gone through in this state.
    pub rows: u64,
    pub error: Option<String>,
    pub settings: Settings,
    /// Once it is ready, what it would change; once it is done, what it changed.
    pub report: Option<Report>,
}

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

/// What is stored of an upload.
#[derive(Serialize, Deserialize)]
pub(super) struct Standing {
    #[serde(skip)]
    pub id: i64,
    #[serde(skip)]
    pub catalog: String,
    #[serde(skip)]
    pub progress: u64,
    pub file: String,
    pub parts: Place,
    pub state: State,
    pub error: Option<String>,
    pub settings: Settings,
    pub report: Option<Report>,
    /// The import that holds its rows, once they are read.
    pub staged: Option<i64>,
    pub author: String,
}

/// Takes a file's bytes as they come. If it is dropped, they expire.
pub struct Receiver {
    db: Db,
    standing: Standing,
    buffer: Vec<u8>,
    hasher: blake3::Hasher,
}

impl Receiver {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= PART_BYTES { self.flush().await } else { Ok(()) }
    }

    async fn flush(&mut self) -> Result<()> {
        self.standing.parts += 1;
        let insert = sqlx::query("INSERT INTO upload_parts (id, bytes) VALUES ($1, $2)");
        let insert = insert.bind(places::id(self.standing.id, self.standing.parts));
        insert.bind(std::mem::take(&mut self.buffer)).execute(self.db.writer()).await?;
        Ok(())
    }

    /// Starts reading the file.
    pub async fn finish(mut self, once: Once) -> Result<Upload> {
        self.flush().await?;
        let (Self { db, standing, hasher, .. }, now) = (&self, self.db.clock.millis());
        let mut tx = db.begin().await?;
        if let Some(earlier) =
            once.of(&hasher.finalize().to_hex().as_str())?.earlier(&mut tx, standing.id, now).await?
        {
            return Standing::load(&mut tx, &standing.catalog, earlier).await.map(Upload::from);
        }
        standing.start(&mut tx, now).await?;
        tx.commit().await?;
        Ok(self.standing.into())
    }
}

impl Catalogs {
    pub async fn receive(&self, catalog: &str, file: &str) -> crate::Result<Receiver> {
        check_name(catalog)?;
        let file = file.rsplit(['/', '\\']).next().unwrap_or_default();
        if !(1..=LONGEST_NAME).contains(&file.len())
            || file.contains(char::is_control)
            || file.trim_matches('.').is_empty()
        {
            return Err(crate::Error::invalid(format!(
                "file: a name such as products.csv, of at most {LONGEST_NAME} bytes"
            )));
        }
        let mut tx = self.db.begin().await?;
        let id = take_ids(&mut tx, "uploads", 1).await?;
        let insert = sqlx::query(
            "INSERT INTO uploads (id, catalog, turn, progress, expires_at) VALUES ($1, $2, 0, 0, $3)",
        );
        insert.bind(id).bind(catalog).bind(self.db.clock.millis() + KEPT_MILLIS).execute(&mut *tx).await?;
        tx.commit().await?;
        let standing = Standing {
            id,
            catalog: catalog.to_owned(),
            progress: 0,
            file: file.to_owned(),
            parts: 0,
            state: State::Reading,
            error: None,
            settings: Settings::default(),
            report: None,
            staged: None,
            author: String::new(),
        };
        Ok(Receiver { db: self.db.clone(), standing, buffer: Vec::new(), hasher: blake3::Hasher::new() })
    }

    pub async fn upload(&self, catalog: &str, id: i64) -> Result<Upload> {
        Standing::load(&mut *self.db.reader().acquire().await?, catalog, id).await.map(Upload::from)
    }

    /// Those that are not done, each with its id.
    pub async fn uploads(&self, catalog: &str) -> Result<Vec<(i64, Upload)>> {
        let sql = "SELECT id, progress, standing FROM uploads WHERE catalog = $1 AND standing IS NOT NULL";
        let rows: Vec<(i64, i64, String)> =
            sqlx::query_as(sql).bind(catalog).fetch_all(self.db.reader()).await?;
        let all = rows.into_iter().map(|(id, progress, text)| {
            Ok((id, Upload::from(Standing::parse(catalog, id, progress, &text)?)))
        });
        Ok(all
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .filter(|(_, upload)| upload.state != State::Done)
            .collect())
    }

    /// Reads the file again.
    pub async fn resettle_upload(&self, catalog: &str, id: i64, settings: Settings) -> Result<Upload> {
        settings.read_options()?;
        self.restart(catalog, id, |standing| match standing.state {
            State::Importing | State::Done => Err(Error::Conflict("the import has been committed".into())),
            _ => {
                (standing.state, standing.settings, standing.report, standing.staged) =
                    (State::Reading, settings, None, None);
                Ok(true)
            }
        })
        .await
    }

    /// Asking twice does no harm.
    pub async fn commit_upload(&self, catalog: &str, id: i64, author: &str) -> Result<Upload> {
        self.restart(catalog, id, |standing| match standing.state {
            State::Importing | State::Done => Ok(false),
            State::Reading => Err(Error::Conflict("the file is still being read".into())),
            State::Failed => {
                Err(Error::Conflict("the file could not be imported; change its settings first".into()))
            }
            State::Ready => {
                (standing.state, standing.author) = (State::Importing, author.to_owned());
                Ok(true)
            }
        })
        .await
    }

    /// `change` says whether there is new work.
    async fn restart(
        &self,
        catalog: &str,
        id: i64,
        change: impl FnOnce(&mut Standing) -> Result<bool>,
    ) -> Result<Upload> {
        let mut tx = self.db.begin().await?;
        sqlx::query("UPDATE uploads SET turn = turn WHERE id = $1").bind(id).execute(&mut *tx).await?;
        let mut standing = Standing::load(&mut tx, catalog, id).await?;
        if change(&mut standing)? {
            (standing.error, standing.progress) = (None, 0);
            standing.start(&mut tx, self.db.clock.millis()).await?;
        }
        tx.commit().await?;
        Ok(standing.into())
    }

    /// An import that has not shown yet never will.
    pub async fn delete_upload(&self, catalog: &str, id: i64) -> Result<()> {
        self.upload(catalog, id).await?;
        let sql = "UPDATE uploads SET standing = NULL, turn = turn + 1, expires_at = 0 WHERE id = $1";
        sqlx::query(sql).bind(id).execute(self.db.writer()).await?;
        Ok(())
    }

    pub async fn export_rejected(
        &self,
        catalog: &str,
        id: i64,
        out: Box<dyn Write + Send>,
    ) -> crate::Result<()> {
        let mut conn = self.db.reader().acquire().await?;
        let staged = Standing::load(&mut conn, catalog, id).await?.staged(&mut conn).await?;
        drop(conn);
        Rejection::export(&self.db, &staged, out).await
    }
}

impl Standing {
    pub async fn load(conn: &mut Conn, catalog: &str, id: i64) -> Result<Self> {
        let sql =
            "SELECT progress, standing FROM uploads WHERE id = $1 AND catalog = $2 AND standing IS NOT NULL";
        let found: Option<(i64, String)> =
            sqlx::query_as(sql).bind(id).bind(catalog).fetch_optional(conn).await?;
        let gone =
            || Error::NotFound(format!("the catalog {catalog:?} has no import {id}; one is kept for a day"));
        let (progress, text) = found.ok_or_else(gone)?;
        Self::parse(catalog, id, progress, &text)
    }

    fn parse(catalog: &str, id: i64, progress: i64, text: &str) -> Result<Self> {
        Ok(Self {
            id,
            catalog: catalog.to_owned(),
            progress: progress.unsigned_abs(),
            ..serde_json::from_str(text)?
        })
    }

    pub async fn staged(&self, conn: &mut Conn) -> Result<Catalog> {
        let staged = Catalog::of_import(conn, self.staged.unwrap_or(0)).await?;
        staged.ok_or_else(|| Error::Conflict("the file's rows are not at hand; read it again".into()))
    }

    /// Saves it, with a job that takes over from any earlier one.
    async fn start(&self, tx: &mut Conn, now: i64) -> Result<()> {
        let sql = "UPDATE uploads SET standing = $2, progress = 0, turn = turn + 1, expires_at = $3 WHERE id = $1 RETURNING turn";
        let update =
            sqlx::query_scalar(sql).bind(self.id).bind(serde_json::to_string(self)?).bind(now + KEPT_MILLIS);
        let turn: i64 = update.fetch_one(&mut *tx).await?;
        let outdated =
            sqlx::query("UPDATE imports SET expires_at = $3 WHERE upload = $1 AND id <> $2").bind(self.id);
        outdated.bind(self.staged.unwrap_or(0)).bind(now + super::LINGER_MILLIS).execute(&mut *tx).await?;

        let (payload, mut writes) =
            (serde_json::to_string(&(&self.catalog, self.id, turn))?, Writes::default());
        let (batch, owner) = (Batch::NONE, Owner::SHARED);
        writes.enqueue(NewJob {
            kind: UPLOAD_JOB,
            queue: INTERNAL,
            lane: Lane::Bulk,
            due: now,
            payload,
            batch,
            owner,
        });
        writes.apply(tx).await
    }

    pub fn parts(id: i64) -> Table {
        Table::new("upload_parts", id).of_large_rows()
    }
}

impl From<Standing> for Upload {
    fn from(Standing { id, catalog, progress, file, state, error, settings, report, .. }: Standing) -> Self {
        Self { id: id.to_string(), catalog, file, state, rows: progress, error, settings, report }
    }
}

impl Settings {
    pub(super) fn read_options(&self) -> Result<ReadOptions> {
        let delimiter = self.delimiter.as_deref().map(ReadOptions::delimiter).transpose();
        Ok(ReadOptions {
            format: None,
            encoding: self.encoding.clone(),
            delimiter: delimiter.map_err(|fault| Error::Invalid(format!("delimiter: {fault}")))?,
            sheet: self.sheet.clone(),
            header_row: self.header_row,
            decimal: self.decimal,
            date_order: self.date_order,
        })
    }
}

/// Its imports go with the next expired ones, unless a catalog shows them.
pub(super) async fn delete(db: &Db, id: i64) -> Result<()> {
    Standing::parts(id).delete_all(db).await?;
    let expire =
        sqlx::query_scalar("UPDATE imports SET expires_at = 0 WHERE upload = $1 RETURNING id").bind(id);
    for import in expire.fetch_all(db.writer()).await? {
        Rejection::table(import).delete_all(db).await?;
    }
    sqlx::query("DELETE FROM uploads WHERE id = $1").bind(id).execute(db.writer()).await?;
    Ok(())
}
