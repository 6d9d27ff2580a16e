//! An empty database, filled and verified in one transaction.

use std::sync::Arc;

use errand_store::{Db, Hold, Secrets, Tx, migrate};
use futures_util::TryStreamExt;
use sqlx::AssertSqlSafe;
use tokio::sync::mpsc::Receiver;

use crate::{
    Contents, Error, Progress, Result,
    parts::{Digest, Header, Heading, Part},
    schema::{self, SECRETS, Table},
};

/// What opens the secrets that arrive.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// The value of `ERRAND_SECRET_KEY`. Without one, it is the key file beside the target.
    Given(Option<&'a str>),
    /// Nothing does, so they are left out.
    Lost,
}

pub(crate) struct Target<'a> {
    pub tx: Tx,
    db: &'a Db,
}

impl<'a> Target<'a> {
    /// Fails if the database holds any of a workspace's data. Empty tables, which any command leaves, make way.
    pub async fn begin(db: &'a Db) -> Result<Self> {
        let mut tx = db.begin().await?;
        schema::take_time(db, &mut tx).await?;
        Hold::Alone.take(&mut tx, migrate::LOCK).await?;
        let format = match migrate::found(&mut tx).await {
            Err(errand_store::Error::Moved { .. } | errand_store::Error::NewerFormat { .. }) => {
                return Err(Error::Occupied("another workspace".into()));
            }
            found => found?,
        };
        if format > 0 {
            let (tables, mut occupied) = (schema::tables(format).await?, Vec::new());
            for Table { name, .. } in &tables {
                let any = sqlx::query(AssertSqlSafe(format!("SELECT 1 FROM {name} LIMIT 1")));
                occupied.extend(any.fetch_optional(&mut *tx).await?.map(|_| name.clone()));
            }
            if !occupied.is_empty() {
                return Err(Error::Occupied(format!("rows in {}", occupied.join(", "))));
            }
            for name in tables.iter().rev().map(|table| table.name.as_str()).chain(["errand_format"]) {
                sqlx::raw_sql(AssertSqlSafe(format!("DROP TABLE {name}"))).execute(&mut *tx).await?;
            }
        }
        Ok(Self { tx, db })
    }

    /// Makes the tables of the header's format, and fills them.
    pub async fn load(
        &mut self,
        header: &Header,
        parts: &mut Receiver<Part>,
        key: Key<'_>,
        progress: Progress<'_>,
    ) -> Result<Contents> {
        if header.format > migrate::LATEST {
            return Err(Error::NewerBackup { found: header.format, known: migrate::LATEST });
        }
        migrate::apply(&mut self.tx, 0, header.format).await?;
        let (mut awaited, mut contents) = (schema::tables(header.format).await?, Contents::new(header));

        let mut part = parts.recv().await;
        while let Some(Part::Table(heading)) = part {
            let table = take_table(&mut awaited, &heading)?;
            table.set_last_id(self.db, &mut self.tx, heading.last_id).await?;
            let mut digest = Digest::default();
            part = parts.recv().await;
            while let Some(Part::Rows(rows)) = part {
                rows.iter().for_each(|row| digest.add(row));
                table.insert(self.db, &mut self.tx, rows).await?;
                progress(contents.rows() + digest.rows);
                part = parts.recv().await;
            }
            self.verify(&table, &digest, heading.last_id).await?;
            if table.name == SECRETS {
                self.try_key(key).await?;
            }
            contents.tables.push((table.name, digest.rows));
        }
        if !matches!(part, Some(Part::End)) {
            return Err(Error::Stopped);
        }
        if let Some(missing) = awaited.first() {
            return Err(Error::in_table(&missing.name, "it is missing"));
        }
        // The processes that had these jobs have stayed behind.
        let free = "UPDATE jobs SET holder = NULL, token = token + 1 WHERE holder IS NOT NULL;
            UPDATE jobs SET owner = 0 WHERE owner > 0";
        sqlx::raw_sql(free).execute(&mut *self.tx).await?;
        Ok(contents)
    }

    /// Reads the table back.
    async fn verify(&mut self, table: &Table, sent: &Digest, last_id: Option<i64>) -> Result<()> {
        let add = async |mut digest: Digest, row| {
            digest.add(&row);
            Ok(digest)
        };
        let found = table.rows(self.db, &mut self.tx).try_fold(Digest::default(), add).await?;
        if found != *sent || table.last_id(self.db, &mut self.tx).await? != last_id {
            let cause =
                format!("the {} rows read back differ from the {} that were written", found.rows, sent.rows);
            return Err(Error::in_table(&table.name, cause));
        }
        Ok(())
    }

    async fn try_key(&mut self, key: Key<'_>) -> Result<()> {
        let Key::Given(key) = key else {
            sqlx::query("DELETE FROM secrets").execute(&mut *self.tx).await?;
            return Ok(());
        };
        let secrets = Secrets::unchecked(self.db, key, Arc::new(|_| None))?;
        let names: Vec<String> =
            sqlx::query_scalar("SELECT name FROM secrets").fetch_all(&mut *self.tx).await?;
        for name in names {
            match secrets.get(&mut self.tx, &name).await {
                Err(errand_store::Error::Secret(_)) => return Err(Error::Key),
                opened => drop(opened?),
            }
        }
        Ok(())
    }
}

fn take_table(awaited: &mut Vec<Table>, heading: &Heading) -> Result<Table> {
    let fits = |table: &Table| table.name == heading.table && table.column_names() == heading.columns;
    let place = awaited.iter().position(fits);
    Ok(awaited.remove(place.ok_or_else(|| Error::in_table(&heading.table, "its format has no such table"))?))
}
