//! An import over HTTP: the file is staged and reviewed, and shows only once it is committed.

use std::io::Write;

use errand_store::{
    Conn, Db, Error, Once, Result,
    uploads::{self, Receiver, State},
};
use errand_tabular::{ReadOptions, ReadSettings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LINGER_MILLIS, Rejection, Report, Settings, UPLOAD_JOB, check_name};
use crate::{Catalog, Catalogs};

/// An upload's target is this, and then the catalog's name.
pub(crate) const TARGET: &str = "catalog/";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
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

/// What is stored of an upload.
#[derive(Serialize, Deserialize)]
pub(super) struct Standing {
    pub id: i64,
    pub upload: Upload,
    /// The import that holds its rows, once they are read.
    pub staged: Option<i64>,
    pub author: String,
}

impl Catalogs {
    pub async fn receive(&self, catalog: &str, file: &str) -> crate::Result<Receiver> {
        check_name(catalog)?;
        Ok(Receiver::open(&self.db, &format!("{TARGET}{catalog}"), file).await?)
    }

    /// Starts reading the file.
    pub async fn received(&self, catalog: &str, mut receiver: Receiver, once: Once) -> Result<Upload> {
        let (mut tx, earlier) = receiver.finish(once).await?;
        if let Some(earlier) = earlier {
            return Ok(Standing::load(&mut tx, catalog, earlier).await?.upload);
        }
        let upload = Upload {
            id: receiver.id.to_string(),
            catalog: catalog.to_owned(),
            file: receiver.file,
            state: State::Reading,
            rows: 0,
            error: None,
            settings: Settings::default(),
            report: None,
        };
        let standing = Standing { id: receiver.id, upload, staged: None, author: String::new() };
        standing.start(&mut tx, self.db.clock.millis()).await?;
        tx.commit().await?;
        Ok(standing.upload)
    }

    pub async fn upload(&self, catalog: &str, id: i64) -> Result<Upload> {
        Ok(Standing::load(&mut *self.db.reader().acquire().await?, catalog, id).await?.upload)
    }

    /// Those that are not done, newest first, each with its id.
    pub async fn uploads(&self, catalog: &str) -> Result<Vec<(i64, Upload)>> {
        let all = uploads::list::<Standing>(&self.db, &format!("{TARGET}{catalog}")).await?.into_iter();
        let all = all.map(|(id, rows, standing)| (id, Upload { rows, ..standing.upload }));
        Ok(all.filter(|(_, upload)| upload.state != State::Done).collect())
    }

    /// Reads the file again.
    pub async fn resettle_upload(&self, catalog: &str, id: i64, settings: Settings) -> Result<Upload> {
        settings.read_options()?;
        self.restart(catalog, id, |Standing { upload, staged, .. }| {
            upload.state.check_resettle()?;
            (upload.state, upload.settings, upload.report, *staged) = (State::Reading, settings, None, None);
            Ok(true)
        })
        .await
    }

    pub async fn commit_upload(&self, catalog: &str, id: i64, author: &str) -> Result<Upload> {
        self.restart(catalog, id, |standing| {
            let starts = standing.upload.state.check_commit()?;
            if starts {
                (standing.upload.state, standing.author) = (State::Importing, author.to_owned());
            }
            Ok(starts)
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
        let mut tx = uploads::begin(&self.db, id).await?;
        let mut standing = Standing::load(&mut tx, catalog, id).await?;
        if change(&mut standing)? {
            (standing.upload.error, standing.upload.rows) = (None, 0);
            standing.start(&mut tx, self.db.clock.millis()).await?;
        }
        tx.commit().await?;
        Ok(standing.upload)
    }

    /// An import that has not shown yet never will.
    pub async fn delete_upload(&self, catalog: &str, id: i64) -> Result<()> {
        self.upload(catalog, id).await?;
        uploads::abandon(&self.db, id).await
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
        let gone =
            || Error::NotFound(format!("the catalog {catalog:?} has no import {id}; one is kept for a day"));
        let found = uploads::load::<Self>(conn, &format!("{TARGET}{catalog}"), id).await?;
        let (rows, mut standing) = found.ok_or_else(gone)?;
        standing.upload.rows = rows;
        Ok(standing)
    }

    pub async fn staged(&self, conn: &mut Conn) -> Result<Catalog> {
        let staged = Catalog::of_import(conn, self.staged.unwrap_or(0)).await?;
        staged.ok_or_else(|| Error::Conflict("the file's rows are not at hand; read it again".into()))
    }

    async fn start(&self, tx: &mut Conn, now: i64) -> Result<()> {
        uploads::start(tx, self.id, self, UPLOAD_JOB, now).await?;
        let outdated =
            sqlx::query("UPDATE imports SET expires_at = $3 WHERE upload = $1 AND id <> $2").bind(self.id);
        outdated.bind(self.staged.unwrap_or(0)).bind(now + LINGER_MILLIS).execute(tx).await?;
        Ok(())
    }
}

impl Settings {
    pub(super) fn read_options(&self) -> Result<ReadOptions> {
        let Self { decimal, date_order, sheet, header_row, delimiter, encoding, .. } = self.clone();
        let reading = ReadSettings { decimal, date_order, sheet, header_row, delimiter, encoding };
        reading.options().map_err(Error::Invalid)
    }
}

/// Its imports go with the next expired ones, unless a catalog shows them.
pub(super) async fn delete(db: &Db, id: i64) -> Result<()> {
    let expire =
        sqlx::query_scalar("UPDATE imports SET expires_at = 0 WHERE upload = $1 RETURNING id").bind(id);
    for import in expire.fetch_all(db.writer()).await? {
        Rejection::table(import).delete_all(db).await?;
    }
    uploads::delete(db, id).await
}
