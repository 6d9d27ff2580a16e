//! A database, read in one transaction.

use errand_store::{Conn, Db, Hold, Process, Tx, jobs, migrate};
use futures_util::TryStreamExt;
use sqlx::AssertSqlSafe;
use tokio::sync::mpsc::Sender;

use crate::{
    Contents, Error, Progress, Result,
    parts::{Gatherer, Header, Heading, Part},
    schema::{self, Table},
};

pub(crate) struct Source<'a> {
    pub header: Header,
    db: &'a Db,
    tx: Tx,
    tables: Vec<Table>,
}

impl<'a> Source<'a> {
    /// As it is now, whatever others write meanwhile.
    pub async fn snapshot(db: &'a Db) -> Result<Self> {
        Self::new(db, db.snapshot().await?, Hold::Shared).await
    }

    /// With nobody at work on it, and nobody able to write to it.
    pub async fn frozen(db: &'a Db) -> Result<Self> {
        let mut source = Self::new(db, db.begin().await?, Hold::Alone).await?;
        if Process::any_lives(db, &mut source.tx).await? {
            return Err(Error::InUse);
        }
        schema::lock(db, &mut source.tx, &source.tables).await?;
        Ok(source)
    }

    async fn new(db: &'a Db, mut tx: Tx, hold: Hold) -> Result<Self> {
        let taken_at = errand_store::Clock::timestamp(db.clock.millis());
        schema::take_time(db, &mut tx).await?;
        hold.take(&mut tx, migrate::LOCK).await?;
        let format = format(&mut tx).await?;
        let header = Header { errand_backup: env!("CARGO_PKG_VERSION").into(), format, taken_at };
        Ok(Self { header, db, tx, tables: schema::tables(format).await? })
    }

    pub async fn send(&mut self, parts: Sender<Part>, progress: Progress<'_>) -> Result<Contents> {
        let send = async |part: Option<Part>| match part {
            Some(part) => parts.send(part).await.map_err(|_| Error::Stopped),
            None => Ok(()),
        };
        let mut contents = Contents::new(&self.header);
        for table in &self.tables {
            let last_id = table.last_id(self.db, &mut self.tx).await?;
            send(Some(Part::Table(Heading {
                table: table.name.clone(),
                columns: table.column_names(),
                last_id,
            })))
            .await?;
            if table.is_of_processes() {
                contents.tables.push((table.name.clone(), 0));
                continue;
            }

            let (mut rows, mut gatherer) = (table.rows(self.db, &mut self.tx), Gatherer::default());
            let (before, mut count) = (contents.rows(), 0);
            while let Some(row) = rows.try_next().await? {
                count += 1;
                if let part @ Some(_) = gatherer.add(row) {
                    send(part).await?;
                    progress(before + count);
                }
            }
            send(gatherer.rest()).await?;
            contents.tables.push((table.name.clone(), count));
        }
        send(Some(Part::End)).await?;
        Ok(contents)
    }

    /// Marks it as moved. A process that was only suspended, or that was let in just before, then finds
    /// no lease and no job.
    pub async fn close_for_good(mut self) -> Result<()> {
        migrate::mark_moved(&mut self.tx, self.db.clock.millis()).await?;
        jobs::hold_all(&mut self.tx).await?;
        for Table { name, .. } in self.tables.iter().filter(|table| table.is_of_processes()) {
            sqlx::raw_sql(AssertSqlSafe(format!("DELETE FROM {name}"))).execute(&mut *self.tx).await?;
        }
        Ok(self.tx.commit().await?)
    }
}

/// The format of a database that must hold a workspace.
pub(crate) async fn format(conn: &mut Conn) -> Result<i64> {
    Some(migrate::found(conn).await?).filter(|&format| format > 0).ok_or(Error::NoWorkspace)
}
