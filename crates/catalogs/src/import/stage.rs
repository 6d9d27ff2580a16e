//! Reads a file into a new import, which nothing shows yet.

use std::{collections::HashMap, path::Path};

use errand_store::{Db, batch, params, take_ids};
use errand_tabular::{Cell, Format, Kind, Layout, ReadOptions, Reader};
use tokio::sync::mpsc;

use super::{
    Identity,
    keys::{Uniqueness, id_column, key_of},
};
use crate::{
    Catalog, Error, Result,
    catalog::{CHUNK_BYTES, CHUNK_ITEMS, Contents, item_id},
};

pub(super) struct NewItem {
    pub key: Option<String>,
    pub line: u64,
    cells: String,
}

impl NewItem {
    pub fn new(key: Option<String>, line: u64, cells: &[Cell]) -> Result<Self> {
        Ok(Self { key, line, cells: serde_json::to_string(cells)? })
    }
}

impl Catalog {
    pub(super) async fn begin_import(db: &Db, name: &str) -> Result<Self> {
        let mut tx = db.begin().await?;
        let import = take_ids(&mut tx, "imports", 1).await?;
        sqlx::query("INSERT INTO imports (id, catalog) VALUES ($1, $2)")
            .bind(import)
            .bind(name)
            .execute(&mut *tx)
            .await?;
        tx.commit().await?;
        Ok(Self { name: name.to_owned(), import, contents: Contents::default() })
    }

    pub(super) async fn append(&mut self, db: &Db, items: Vec<NewItem>) -> Result<()> {
        let ids = item_id(self.import, self.contents.items + 1)..;
        self.contents.items += items.len() as u64;
        self.contents.bytes += items.iter().map(|item| item.cells.len() as u64).sum::<u64>();
        let mut tx = db.begin().await?;
        let rows: Vec<_> = ids
            .zip(items)
            .flat_map(|(id, item)| params![id, self.import, item.key, item.line, item.cells])
            .collect();
        batch::execute(&mut tx, "INSERT INTO items (id, import, key, line, cells) VALUES {rows}", 5, &rows)
            .await?;
        Ok(tx.commit().await?)
    }
}

struct Chunk {
    items: Vec<NewItem>,
    keys_are_hashes: bool,
}

/// Without an `identity`, the items get no ids, and any rows will do.
pub(crate) async fn stage(
    db: &Db,
    name: &str,
    file: &Path,
    options: &ReadOptions,
    identity: Option<Identity>,
    progress: &(dyn Fn(u64) + Sync),
) -> Result<Catalog> {
    let mut catalog = Catalog::begin_import(db, name).await?;
    let mut uniqueness =
        identity.is_some().then(|| Uniqueness { file, import: catalog.import, repeats: HashMap::new() });
    let (sender, mut chunks) = mpsc::channel(1);
    let (path, options) = (file.to_owned(), options.clone());
    let reading = tokio::task::spawn_blocking(move || read(&path, &options, identity.as_ref(), &sender));
    while let Some(Chunk { mut items, keys_are_hashes }) = chunks.recv().await {
        if let Some(uniqueness) = &mut uniqueness {
            uniqueness.enforce(&mut *db.reader().acquire().await?, &mut items, keys_are_hashes).await?;
        }
        catalog.append(db, items).await?;
        progress(catalog.contents.items);
    }
    let read = reading.await.map_err(|panic| Error::invalid(format!("{}: {panic}", file.display())))?;
    (catalog.contents.layout, catalog.contents.id_column) = read?;
    Ok(catalog)
}

fn read(
    file: &Path,
    options: &ReadOptions,
    identity: Option<&Identity>,
    chunks: &mpsc::Sender<Chunk>,
) -> Result<(Layout, Option<usize>)> {
    let mut reader = Reader::open(file, options)?;
    let id_column = identity.map(|identity| id_column(identity, reader.layout())).transpose()?.flatten();
    loop {
        let (mut items, mut bytes) = (Vec::new(), 0);
        while items.len() < CHUNK_ITEMS
            && bytes < CHUNK_BYTES
            && let Some(mut row) = reader.next_row()?
        {
            // A catalog takes back its own exports. A file that is being enriched is never altered.
            if identity.is_some() && matches!(reader.layout().format, Format::Csv | Format::Tsv) {
                row.cells.iter_mut().for_each(Cell::unguard);
            }

            let key = identity.map(|_| key_of(&row, reader.layout(), id_column, file)).transpose()?;
            let item = NewItem::new(key, row.line, &row.cells)?;
            bytes += item.cells.len();
            items.push(item);
        }
        if items.is_empty()
            || chunks.blocking_send(Chunk { items, keys_are_hashes: id_column.is_none() }).is_err()
        {
            break;
        }
    }
    let mut layout = reader.finish();
    if let Some(column) = id_column {
        layout.columns[column].kind = Kind::String;
    }
    Ok((layout, id_column))
}
