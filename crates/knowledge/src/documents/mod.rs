//! A source's uploaded documents. Only their passages are kept, not the files.

mod passages;
mod pdf;
mod read;

use errand_catalogs::{Record, changes};
use errand_store::{Clock, Conn, Error, Result, Spec, Time, Tx, batch, params, take_ids};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Knowledge, KnowledgeSpec, cache, off_thread, plan};

/// The fields of a passage, of which the first two are searched.
pub(crate) const FIELDS: [&str; 4] = ["heading", "text", "document", "page"];
pub(crate) const SEARCHED: usize = 2;
const LARGEST: usize = 20_000_000;
const LONGEST_NAME: usize = 200;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "KnowledgeDocument")]
pub struct Document {
    pub name: String,
    pub passages: i64,
    /// The size of its file.
    pub bytes: i64,
    pub author: String,
    #[schemars(with = "Time")]
    pub added_at: Timestamp,
}

/// Call it as a file's bytes come in.
pub fn check_size(name: &str, bytes: usize) -> Result<()> {
    if bytes > LARGEST {
        return Err(Error::Invalid(format!("{name}: a document holds at most {} MB", LARGEST / 1_000_000)));
    }
    Ok(())
}

impl Knowledge {
    /// In the order of their names.
    pub async fn documents(&self, source: &str) -> Result<Vec<Document>> {
        let conn = &mut *self.db.reader().acquire().await?;
        KnowledgeSpec::require(conn, source).await?;
        let query =
            sqlx::query_as("SELECT name, passages, bytes, author, added_at FROM documents WHERE source = $1");
        let mut rows: Vec<(String, i64, i64, String, i64)> = query.bind(source).fetch_all(conn).await?;
        rows.sort_unstable();
        let document = |(name, passages, bytes, author, at)| Document {
            name,
            passages,
            bytes,
            author,
            added_at: Clock::timestamp(at),
        };
        Ok(rows.into_iter().map(document).collect())
    }

    /// It takes the place of any document of that name.
    pub async fn add_document(
        &self,
        source: &str,
        name: &str,
        file: Vec<u8>,
        author: &str,
    ) -> Result<Document> {
        if !(1..=LONGEST_NAME).contains(&name.len())
            || name.contains(|c: char| c.is_control() || "/\\".contains(c))
        {
            return Err(Error::Invalid(format!(
                "file: a name such as returns.md, of at most {LONGEST_NAME} bytes"
            )));
        }
        check_size(name, file.len())?;
        if let Some(catalog) =
            KnowledgeSpec::require(&mut *self.db.reader().acquire().await?, source).await?.catalog
        {
            return Err(Error::Conflict(format!(
                "{source:?} searches the catalog {catalog:?}, so it takes no documents"
            )));
        }
        let (bytes, owned) = (file.len() as i64, name.to_owned());
        let read = off_thread(move || read::passages(&owned, &file)).await;
        let read = read.unwrap_or_else(|_| Err("it is damaged".into()));
        let passages = read.map_err(|fault| Error::Invalid(format!("cannot read {name}: {fault}")))?;

        let (mut tx, first) = self.change_documents(source, passages.len()).await?;
        remove(&mut tx, source, name).await?;
        let row = |(number, passage): (i64, &passages::Passage)| {
            let heading = Some(&passage.heading).filter(|heading| !heading.is_empty());
            let record = json!([format!("{name}#{number}"), [heading, passage.text, name, passage.page]]);
            params![source, first + number - 1, record.to_string()]
        };
        let rows: Vec<_> = (1..).zip(&passages).flat_map(row).collect();
        batch::execute(&mut tx, "INSERT INTO passages (source, place, passage) VALUES {rows}", 3, &rows)
            .await?;
        let (passages, now) = (passages.len() as i64, self.db.clock.millis());
        let sql =
            "INSERT INTO documents (source, name, first, passages, bytes, author, added_at) VALUES {rows}";
        batch::execute(&mut tx, sql, 7, &params![source, name, first, passages, bytes, author, now]).await?;
        tx.commit().await?;
        Ok(Document {
            name: name.to_owned(),
            passages,
            bytes,
            author: author.to_owned(),
            added_at: Clock::timestamp(now),
        })
    }

    pub async fn delete_document(&self, source: &str, name: &str) -> Result<()> {
        let (mut tx, _) = self.change_documents(source, 1).await?;
        if !remove(&mut tx, source, name).await? {
            return Err(Error::NotFound(format!("the knowledge source {source:?} has no document {name:?}")));
        }
        Ok(tx.commit().await?)
    }

    /// Takes places, which makes changes take turns and shows every index that it is behind. Returns the first.
    async fn change_documents(&self, source: &str, places: usize) -> Result<(Tx, i64)> {
        let mut tx = self.db.begin().await?;
        let first = take_ids(&mut tx, &sequence(source), places).await?;
        changes::wake(&mut tx, KnowledgeSpec::KIND, source, self.db.clock.millis()).await?;
        Ok((tx, first))
    }
}

fn sequence(source: &str) -> String {
    format!("passages/{source}")
}

async fn remove(tx: &mut Conn, source: &str, name: &str) -> Result<bool> {
    let delete =
        sqlx::query_as("DELETE FROM documents WHERE source = $1 AND name = $2 RETURNING first, passages");
    let found: Option<(i64, i64)> = delete.bind(source).bind(name).fetch_optional(&mut *tx).await?;
    let Some((first, count)) = found else { return Ok(false) };
    let delete = sqlx::query("DELETE FROM passages WHERE source = $1 AND place >= $2 AND place < $3");
    delete.bind(source).bind(first).bind(first + count).execute(tx).await?;
    Ok(true)
}

pub(crate) async fn last_place(conn: &mut Conn, source: &str) -> Result<i64> {
    plan::taken(conn, &sequence(source)).await
}

/// Those that are there, in order.
pub(crate) async fn records(
    conn: &mut Conn,
    source: &str,
    places: &[u32],
) -> Result<Vec<Record<Vec<Value>>>> {
    let sql = "SELECT place, passage FROM passages WHERE source = ? AND place IN ({list})";
    let mut rows: Vec<(i64, String)> =
        batch::fetch(conn, sql, &params![source], 1, &cache::list(places)).await?;
    rows.sort_unstable();
    let record = |(place, passage): (i64, String)| {
        let (id, values) = serde_json::from_str(&passage)?;
        Ok(Record { place: place as u32, id, values })
    };
    rows.into_iter().map(record).collect()
}
