//! Rows of a file that cannot be items.

use std::{collections::HashSet, io::Write};

use errand_store::{Conn, Db, batch, params};
use errand_tabular::{Cell, Column, Field, Format, Kind, Layout, WriteOptions, Writer};
use serde::{Deserialize, Serialize};

use crate::{
    Catalog, Result,
    places::{self, Place, Span, Table, lines},
};

#[derive(Serialize, Deserialize)]
pub(super) struct Rejection {
    pub line: u64,
    /// The id of the item that it would have been.
    pub key: Option<String>,
    pub reason: String,
    pub cells: Vec<Cell>,
}

impl Rejection {
    pub fn table(import: i64) -> Table {
        Table::new("rejections", import)
    }

    pub async fn keep(tx: &mut Conn, staged: &mut Catalog, rejections: &[Self]) -> Result<()> {
        let mut rows = Vec::new();
        for rejection in rejections {
            staged.contents.rejected += 1;
            rows.extend(params![
                places::id(staged.import, staged.contents.rejected),
                serde_json::to_string(rejection)?
            ]);
        }
        Ok(batch::execute(tx, "INSERT INTO rejections (id, rejection) VALUES {rows}", 2, &rows).await?)
    }

    /// Those after the first `after`, in the order of their lines.
    pub async fn read(db: &Db, import: i64, after: Place, count: Place) -> Result<Vec<Self>> {
        let span = Span::Between(after, after.saturating_add(count));
        let text = Self::table(import).read(&mut *db.reader().acquire().await?, &["rejection"], span).await?;
        let mut all: Vec<Self> =
            lines(&text).map(|(_, [text])| serde_json::from_str(text)).collect::<Result<_, _>>()?;
        all.sort_by_key(|rejection| rejection.line);
        Ok(all)
    }

    pub async fn keys(db: &Db, staged: &Catalog) -> Result<HashSet<String>> {
        let (mut keys, size) = (HashSet::new(), staged.chunk_size());
        for after in (0..staged.contents.rejected).step_by(size) {
            keys.extend(
                Self::read(db, staged.import, after, size as Place)
                    .await?
                    .into_iter()
                    .filter_map(|row| row.key),
            );
        }
        Ok(keys)
    }

    /// As CSV: each row's line and reason, and then the row.
    pub async fn export(db: &Db, staged: &Catalog, out: Box<dyn Write + Send>) -> Result<()> {
        let own = staged.layout().columns.iter().cloned();
        let ours = ["line", "reason"].map(|name| Column::new(staged.free_name(name, &[]), Kind::String));
        let layout = Layout { columns: ours.into_iter().chain(own).collect(), ..Layout::default() };
        let options = WriteOptions { format: Format::Csv, guard_own_cells: true, ..WriteOptions::default() };
        let (mut writer, size) = (Writer::to_stream(out, &layout, options)?, staged.chunk_size());
        for after in (0..staged.contents.rejected).step_by(size) {
            for Self { line, reason, cells, .. } in
                Self::read(db, staged.import, after, size as Place).await?
            {
                let mut row: Vec<_> =
                    [line.to_string().into(), reason.into()].into_iter().chain(cells).collect();
                row.resize(layout.columns.len(), Cell::Blank);
                writer.write_row(line, &row.iter().map(Field::Own).collect::<Vec<_>>())?;
            }
        }
        Ok(writer.finish()?)
    }
}
